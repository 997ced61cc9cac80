//! Decoding, in order: parse, restore, validate, and only on failure repair and try again.

mod codec;
mod feedback;
mod integers;
mod partial;
mod repair;
mod streamed;

use std::sync::OnceLock;

use crate::diagnostics::{Error, ErrorCode, Log, Problem, Repair, RepairCode};
use crate::json::in_prose::{self, Prose};
use crate::json::{Fault, Strictness, Value, parse_within};
use crate::limits::Limit;
use crate::lower::plan::{Plan, WireId};
use crate::lower::{Job, lower};
use crate::options::Options;
use crate::schema::Graph;
use crate::schema::shape::{Role, Shapes};
use crate::schema::validate::Validator;
use crate::targets::Capabilities;
use crate::util::Text;
pub use partial::Partial;
pub(crate) use partial::PartialText;
use repair::repair;
pub(crate) use repair::{ToolNames, plain_spelling, undecorated};
pub(crate) use streamed::StreamedText;

pub(crate) struct Decoder {
    graph: Graph,
    pub(crate) plan: Plan,
    is_verbatim: bool,
    options: Options,
    role: Role,
    /// The plan for a target that takes everything. It guides repair where the real plan has only
    /// JSON text, and is made when a call first needs it.
    source_plan: OnceLock<Option<Plan>>,
}

/// One reading of the arguments: a value on the wire, the value restored from it, and the verdict.
struct Candidate {
    wire: Value,
    value: Value,
    repairs: Vec<Repair>,
    /// The problems that restoring or repair found, before validation.
    problems: Vec<Problem>,
    is_valid: bool,
    has_undeclared_keys: bool,
}

impl Decoder {
    pub(crate) fn new(graph: Graph, plan: Plan, options: Options, role: Role) -> Self {
        let is_verbatim = plan[plan.root].is_verbatim;
        Self { graph, plan, is_verbatim, options, role, source_plan: OnceLock::new() }
    }

    pub(crate) fn decode(
        &self,
        text: &str,
        names: ToolNames<'_>,
    ) -> Result<(Value, Vec<Repair>), Error> {
        let (wire, mut repairs) = self.parse(text)?;
        if !repairs.is_empty()
            && text.get(..wire.span.start as usize).is_some_and(|lead| names.lead_names_other(lead))
        {
            let message = "the text before the arguments names another tool";
            return Err(Error::new(ErrorCode::InvalidJson, message)
                .suggest("send only the JSON".to_owned()));
        }
        if self.is_verbatim && self.is_beyond_doubt(&wire, text.len()) {
            return Ok((wire, repairs));
        }
        let (value, more) = self.decode_value(wire, text.len(), self.options.repair, names)?;
        repairs.extend(more);
        Ok((value, repairs))
    }

    /// The value of a text that [`decode`](Self::decode) refuses only because it fails validation,
    /// restored and repaired as far as it goes. Any validator of the source refuses it too.
    pub(crate) fn restore_invalid(
        &self,
        text: &str,
        names: ToolNames<'_>,
    ) -> Option<(Value, Vec<Repair>)> {
        let (mut wire, mut repairs) = self.parse(text).ok()?;
        if self.options.repair {
            let validator = self.validator(text.len());
            let reading = repair(&self.plan, self.plan.root, validator, names, &wire).ok()?;
            wire = reading.faults.is_empty().then_some(reading.value)?;
            repairs.extend(reading.repairs);
        }
        let value = codec::restore_misfits(&self.plan, &wire)?;
        (!self.validator(text.len()).is_valid(&value).ok()?).then_some((value, repairs))
    }

    /// Validates the value that was restored from this text, but for the patterns, formats and lengths of strings.
    pub(crate) fn validate_but_strings(&self, value: &Value, text: &str) -> Result<(), Error> {
        let mut validator = self.validator(text.len()).taking_any_string();
        if validator.is_valid(value)? {
            return Ok(());
        }
        let problems = validator.taking_any_string().problems(value);
        Err(feedback::refusal(&self.plan, &self.parse(text)?.0, problems))
    }

    pub(crate) fn with_plain_integers(&self, value: &Value) -> Value {
        integers::with_plain_integers(&self.graph, value)
    }

    pub(crate) fn encode(&self, value: &Value, size: usize) -> Result<Value, Error> {
        let validates = self.options.validate;
        if validates {
            self.validator(size).validate(value)?;
        }
        let wire =
            codec::encode(&self.plan, self.plan.root, self.validator(size), value, validates)?;
        // The result must decode without repair. It may not, if an undeclared key looks like a
        // misspelling, or if the schema needs a null that was encoded as absence.
        match self.decode_value(wire.clone(), size, false, ToolNames::default()) {
            Err(error) if validates => Err(error.with_code(ErrorCode::NotEncodable)),
            _ => Ok(wire),
        }
    }

    /// The fast path for a verbatim plan: a valid object with no undeclared key needs no restoring
    /// or repair.
    fn is_beyond_doubt(&self, value: &Value, size: usize) -> bool {
        let mut validator = self.validator(size);
        value.as_object().is_some()
            && validator.is_valid(value).is_ok_and(|is_valid| is_valid)
            && !validator.met_undeclared_key()
    }

    fn parse(&self, text: &str) -> Result<(Value, Vec<Repair>), Error> {
        let limits = &self.options.limits;
        limits.check(Limit::ArgumentBytes, text.len(), "the text")?;
        let text = Text::copy(text);
        let may_be_empty = || {
            self.options.repair
                && self.role == Role::Tool
                && !self.plan[self.plan.root].is_wrapper()
        };
        let parsed = match parse_within(&text, Strictness::Strict, limits) {
            _ if matches!(text.trim(), "" | "null" | "None" | "[]" | "\"\"") && may_be_empty() => {
                Ok((Value::empty_object(), vec![Repair::here(RepairCode::EmptyArguments)]))
            }
            Ok(value) => Ok((value, Vec::new())),
            Err(error)
                if self.options.repair
                    && !matches!(error.fault, Fault::Truncated | Fault::Past(..)) =>
            {
                in_prose::read(&text, Prose::Allowed, limits)
            }
            Err(error) => Err(error),
        };
        parsed.map_err(|error| feedback::syntax(&error, &text))
    }

    /// Restores and validates a value, and repairs it if that fails. A valid value with undeclared
    /// keys goes through repair too, because such a key may be a misspelling or a needless wrapper.
    fn decode_value(
        &self,
        wire: Value,
        size: usize,
        may_repair: bool,
        names: ToolNames<'_>,
    ) -> Result<(Value, Vec<Repair>), Error> {
        let exact = self.candidate(&self.plan, self.plan.root, wire, size)?;
        if exact.is_valid && !(exact.has_undeclared_keys && self.options.validate) {
            return Ok((exact.value, Vec::new()));
        }
        if !exact.is_valid && !may_repair {
            return Err(self.refusal(exact, size));
        }
        let repaired = self.repaired(&exact, size, names)?;
        let is_slip = |repair: &&Repair| {
            use RepairCode::{NeedlessWrapper, PathKeys, RespelledKey, SourceForm};
            matches!(repair.code, NeedlessWrapper | PathKeys | RespelledKey | SourceForm)
        };
        let slips: Vec<&Repair> = repaired.repairs.iter().filter(is_slip).collect();
        if exact.is_valid && slips.is_empty() && repaired.problems.is_empty() {
            Ok((exact.value, Vec::new()))
        } else if !may_repair {
            let problems = slips.into_iter().map(feedback::slip).chain(repaired.problems).collect();
            Err(self.refusal(Candidate { problems, ..exact }, size))
        } else if repaired.is_valid && repaired.repairs.is_empty() {
            // The value is valid without any repair, though restoring took it for a branch that
            // lowering made.
            Ok((repaired.value, vec![Repair::here(RepairCode::SourceForm)]))
        } else if repaired.is_valid {
            Ok((repaired.value, repaired.repairs))
        } else {
            Err(self.refusal(repaired, size))
        }
    }

    fn candidate(
        &self,
        plan: &Plan,
        start: WireId,
        wire: Value,
        size: usize,
    ) -> Result<Candidate, Error> {
        let restored = codec::restore(plan, start, &wire);
        let value = restored.value.unwrap_or(Value::NULL);
        let mut validator = self.validator(size);
        Ok(Candidate {
            is_valid: restored.problems.is_empty()
                && (!self.options.validate || validator.is_valid(&value)?),
            has_undeclared_keys: restored.has_undeclared_keys || validator.met_undeclared_key(),
            problems: restored.problems,
            repairs: Vec::new(),
            wire,
            value,
        })
    }

    /// Repairs by the real plan and, if that is not enough, again by the source plan, which also
    /// has nodes for the inside of JSON text.
    fn repaired(
        &self,
        exact: &Candidate,
        size: usize,
        names: ToolNames<'_>,
    ) -> Result<Candidate, Error> {
        let first = self.repair_by(&self.plan, self.plan.root, &exact.wire, size, names)?;
        let is_settled =
            first.is_valid && (!first.has_undeclared_keys || self.plan[self.plan.root].is_verbatim);
        let Some(plan) =
            (!is_settled && first.problems.is_empty()).then(|| self.source_plan()).flatten()
        else {
            return Ok(first);
        };
        let start = plan[plan.root].children().next().filter(|_| plan[plan.root].is_wrapper());
        let start = start.unwrap_or(plan.root);
        if !plan[start].is_verbatim {
            return Ok(first);
        }
        let second = self.repair_by(plan, start, &first.value, size, names)?;
        Ok(Candidate {
            wire: first.wire,
            repairs: [first.repairs, second.repairs].concat(),
            ..second
        })
    }

    fn repair_by(
        &self,
        plan: &Plan,
        start: WireId,
        wire: &Value,
        size: usize,
        names: ToolNames<'_>,
    ) -> Result<Candidate, Error> {
        let reading = repair(plan, start, self.validator(size), names, wire)?;
        let mut candidate = self.candidate(plan, start, reading.value, size)?;
        candidate.is_valid &= reading.faults.is_empty();
        candidate.problems = feedback::merge(reading.faults, candidate.problems);
        Ok(Candidate { repairs: reading.repairs, ..candidate })
    }

    fn source_plan(&self) -> Option<&Plan> {
        let make = || {
            let Self { graph, options, role, .. } = self;
            let shapes = Shapes::build(graph, *role, &mut Log::default()).ok()?;
            let job = Job {
                graph,
                shapes: &shapes,
                capabilities: &Capabilities::structural(),
                options,
                role: *role,
                saves_unions: false,
            };
            Some(lower(job).plan)
        };
        self.source_plan.get_or_init(make).as_ref()
    }

    fn refusal(&self, candidate: Candidate, size: usize) -> Error {
        let invalid = if self.options.validate {
            self.validator(size).problems(&candidate.value)
        } else {
            Vec::new()
        };
        feedback::refusal(&self.plan, &candidate.wire, feedback::merge(candidate.problems, invalid))
    }

    fn validator(&self, size: usize) -> Validator<'_> {
        Validator::new(&self.graph, self.options.check_formats, size)
    }
}
