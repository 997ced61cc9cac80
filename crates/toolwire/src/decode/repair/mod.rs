//! Repair: from what a model sent to the wire form that it evidently meant.
//!
//! It walks the plan, and changes a part only if that part does not fit as it stands. The result
//! is restored and validated like any other input, so no fault here can make decoding unsound.

mod choices;
mod keys;
mod lists;
mod names;
mod objects;
mod paths;
mod placeholders;
mod scalars;
mod spelling;
mod unions;

use foldhash::HashMap;

use crate::decode::codec;
use crate::diagnostics::{Error, ErrorCode, Problem, Repair, RepairCode};
use crate::json::in_prose::{self, Prose};
use crate::json::{Fault, Identity, SyntaxError, Value, is_escaped_too_little};
use crate::limits;
use crate::lower::plan::{Form, Plan, StandsFor, WireId};
use crate::schema::validate::Validator;
use crate::util::Path;
use choices::Spellings;
pub(crate) use names::{ToolNames, undecorated};
pub(crate) use spelling::plain as plain_spelling;

/// Repairs a value on the wire by the node `start`. It has the same step limit as the validator.
pub(crate) fn repair(
    plan: &Plan,
    start: WireId,
    validator: Validator<'_>,
    names: ToolNames<'_>,
    value: &Value,
) -> Result<Reading, Error> {
    let budget = validator.step_limit();
    let (known, spellings) = Default::default();
    let mut repairer =
        Repairer { plan, validator, names, known, spellings, steps: 0, depth: 0, budget };
    let reading = repairer.read(start, value, Within::Other);
    if repairer.steps > budget {
        let message =
            format!("repair nests too deeply, or is past the limit `validation-steps` at {budget}");
        return Err(Error::new(ErrorCode::LimitExceeded, message));
    }
    Ok(reading)
}

/// One way to understand a value. Paths start at that value, in the source's terms.
#[derive(Clone)]
pub(crate) struct Reading {
    pub(crate) value: Value,
    pub(crate) repairs: Vec<Repair>,
    /// Problems that only repair can see, such as JSON text that was cut off.
    pub(crate) faults: Vec<Problem>,
    fit: Fit,
}

impl Reading {
    /// Whether the value fits as it stands.
    pub(crate) fn is_exact(&self) -> bool {
        self.fit == Fit::Whole && self.repairs.is_empty() && self.faults.is_empty()
    }
}

/// How well a reading matches a node's structure. Constraints are left to the validator.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    None,
    /// It is the right kind of value, but something in it is wrong.
    Partial,
    Whole,
}

/// What holds the value that is being read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Within {
    /// A list, whose items are never wrapped in lists of their own: `[1, 2]` for a list of lists
    /// could mean `[[1, 2]]` or `[[1], [2]]`.
    List,
    Other,
}

struct Repairer<'a> {
    plan: &'a Plan,
    validator: Validator<'a>,
    names: ToolNames<'a>,
    /// Readings by union and value, so that no union is tried twice on one value. Each entry keeps
    /// its value alive, so that no other value can get the same identity.
    known: HashMap<(WireId, Identity, Within), (Value, Reading)>,
    /// For each enum that a value has missed, its members by their plain spelling.
    spellings: HashMap<WireId, Spellings>,
    steps: usize,
    depth: usize,
    budget: usize,
}

impl Repairer<'_> {
    /// The best reading of a value as this node's form on the wire.
    fn read(&mut self, id: WireId, value: &Value, within: Within) -> Reading {
        self.steps = if self.depth < limits::REPAIR_NESTING {
            self.steps.saturating_add(1)
        } else {
            usize::MAX
        };
        if self.steps > self.budget {
            return Reading::of(value, Fit::None);
        }
        self.depth += 1;
        let id = self.plan.resolve(id);
        let reading = self.source_form(id, value).unwrap_or_else(|| self.form(id, value, within));
        self.depth -= 1;
        reading
    }

    fn form(&mut self, id: WireId, value: &Value, within: Within) -> Reading {
        let wire = &self.plan[id];
        match &wire.form {
            Form::Union(union) => self.union(id, union, value, within),
            Form::Choice(choice) => self.choice(id, choice, value),
            Form::Text => self.json_text(id, value),
            Form::Object(object) if wire.is_wrapper() => self.wrapper(id, object, value, within),
            Form::List(list) => self.list(id, list, value, within),
            _ if value.as_str().is_some_and(in_prose::opens_json)
                && !wire.types().admits(value) =>
            {
                self.stringified(id, value)
            }
            Form::Entries(entry) => self.entries(*entry, value),
            Form::Object(object) if object.stands_for == StandsFor::Tuple => {
                self.tuple(object, value)
            }
            Form::Object(object) => self.object(object, value),
            _ => self.typed(id, value),
        }
    }

    /// For a model that sent a real map or tuple in place of its lowered form. If the source admits
    /// the value, all of it is taken to be in the source's form, and is encoded.
    fn source_form(&mut self, id: WireId, value: &Value) -> Option<Reading> {
        let wire = &self.plan[id];
        let is_reshaped = match &wire.form {
            Form::Entries(_) => value.as_object().is_some() && !lists::is_entry(value),
            Form::Object(object) => {
                object.stands_for == StandsFor::Tuple && value.as_array().is_some()
            }
            _ => false,
        };
        if !is_reshaped || !self.admits(id, value) {
            return None;
        }
        let encoded = codec::encode(self.plan, id, self.validator.fresh(), value, true).ok()?;
        Some(Reading::of(&encoded, Fit::Whole).after(RepairCode::SourceForm))
    }

    /// Reads an object or array that was sent as a string of JSON.
    fn stringified(&mut self, id: WireId, value: &Value) -> Reading {
        match self.parse(value) {
            Ok(parsed) => {
                let mut reading = self.read(id, &parsed.value, Within::List);
                if reading.fit == Fit::None && reading.faults.is_empty() {
                    return Reading::of(value, Fit::None);
                }
                reading.repairs.splice(0..0, parsed.repairs);
                reading.after(RepairCode::Stringified)
            }
            Err(refusal) => refusal,
        }
    }

    /// Leniently parses the JSON in a string. The error is the unchanged string, with the reason.
    fn parse(&mut self, value: &Value) -> Result<Reading, Reading> {
        let text = value.as_text().ok_or_else(|| Reading::of(value, Fit::None))?;
        self.steps = self.steps.saturating_add(text.len() / 8);
        let strict = self.plan.parse(text);
        let parsed = strict.map(|value| (value, Vec::new())).or_else(|error| match error.fault {
            Fault::Truncated | Fault::Past(..) => Err(error),
            _ => in_prose::read(text, Prose::Refused, &self.plan.limits),
        });
        match parsed {
            Ok(_) if is_escaped_too_little(text) => {
                Err(Reading::refusal(value, SyntaxError::ESCAPED_TOO_LITTLE.in_string(value, "")))
            }
            Ok((value, repairs)) => Ok(Reading { repairs, ..Reading::of(&value, Fit::Whole) }),
            Err(error) => Err(Reading::refusal(value, error.in_string(value, ""))),
        }
    }

    /// Whether this node's source admits a value, which must be in the source's form.
    fn admits(&mut self, id: WireId, value: &Value) -> bool {
        self.admits_by(self.validator.fresh(), id, value)
    }

    fn admits_by(&mut self, mut validator: Validator<'_>, id: WireId, value: &Value) -> bool {
        let verdict =
            self.plan[id].sources.iter().all(|&node| validator.verdict(node, value) == Some(true));
        self.steps = self.steps.saturating_add(validator.steps());
        verdict
    }
}

impl Reading {
    fn of(value: &Value, fit: Fit) -> Self {
        Self { value: value.clone(), repairs: Vec::new(), faults: Vec::new(), fit }
    }

    fn refusal(value: &Value, fault: Problem) -> Self {
        Self { faults: vec![fault], ..Self::of(value, Fit::None) }
    }

    fn ambiguous(value: &Value, first: &Value, second: &Value) -> Self {
        let [found, first, second] = [value, first, second].map(Value::excerpt);
        let message = format!("{found} could mean {first} or {second}; send exactly one of those");
        Self::refusal(value, Problem::new("", message).coded(ErrorCode::AmbiguousValue))
    }

    fn has_repair(&self, code: RepairCode) -> bool {
        self.repairs.iter().any(|repair| repair.code == code)
    }

    /// The same reading, with this repair listed first.
    fn after(mut self, code: RepairCode) -> Self {
        self.repairs.insert(0, Repair::here(code));
        self
    }

    /// Takes over the fit, repairs and faults of the child at `step`, and returns the child's
    /// value.
    fn absorb(&mut self, step: Path<'_>, child: Self) -> Value {
        self.fit = self.fit.min(child.fit.max(Fit::Partial));
        if !child.repairs.is_empty() {
            let step = step.to_string();
            let moved = |repair: Repair| Repair { path: [&*step, &repair.path].concat(), ..repair };
            self.repairs.extend(child.repairs.into_iter().map(moved));
        }
        let room = limits::PROBLEMS.saturating_sub(self.faults.len());
        self.faults.extend(child.faults.into_iter().take(room).map(|fault| fault.under(step)));
        child.value
    }
}
