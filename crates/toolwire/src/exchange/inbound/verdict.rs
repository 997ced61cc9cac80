//! Restores, repairs and validates one call.

use crate::conversation::{Answer, ArgumentForm, Call, CallKind, StandIn, Stop, ToolKind};
use crate::diagnostics::Error;
use crate::exchange::outbound::Toolset;
use crate::exchange::{Expected, Fate, Outcome};
use crate::facade::CompiledTool;
use crate::json::{self, Strictness, Value, parse};

pub(super) struct Verdict {
    /// In the client's terms, as far as it could be restored.
    pub(super) call: Call,
    /// For a call that is withheld.
    pub(super) stand_in: Option<StandIn>,
    pub(super) outcome: Outcome,
}

pub(super) fn judge(
    given: &Call,
    answer: &Answer,
    tools: &Toolset,
    expected: &Expected,
) -> Verdict {
    let mut verdict =
        Verdict { call: given.clone(), stand_in: None, outcome: Outcome::new(Fate::Unchanged) };
    // Where no hidden attempt can answer a search, the client's answer to a stand-in brings the model back.
    if let Some(found) = tools.search(given) {
        let (tool, error) =
            (given.tool.name.clone(), format!("the search took a turn of its own. {found}").into());
        let stand_in = Some(StandIn { tool, error, text: given.arguments.clone() });
        return Verdict {
            stand_in,
            outcome: Outcome { is_search: true, ..Outcome::new(Fate::Withheld) },
            ..verdict
        };
    }
    if tools.compiled.is_built_in(&given.tool) || given.toolset_name().is_some() {
        verdict.outcome.tool = given.toolset_name().is_none().then(|| given.name().to_owned());
        // Whatever its tool, a call that was cut off must not run.
        return if given.is_complete() {
            verdict
        } else {
            verdict.withheld(why_incomplete(answer))
        };
    }
    let rules = expected.client.rules();
    let tool = match tools.compiled.tool_of(given) {
        Ok((tool, _)) => tool,
        Err(error) if given.name().is_empty() && given.is_complete() => {
            return verdict.withheld(error);
        }
        // A provider may call a call malformed only for its unknown name.
        Err(_)
            if !given.is_complete()
                && (answer.stop() != Some(Stop::Malformed) || given.is_cut_off()) =>
        {
            return verdict.withheld(why_incomplete(answer));
        }
        // The client has an answer of its own for a name that it does not know, but needs an object.
        Err(error) => {
            verdict.outcome.error =
                Some(error).filter(|_| !expected.has_unseen_tools && !given.is_custom());
            if rules.arguments == ArgumentForm::Value && !json::is_object(&given.arguments) {
                verdict.call.arguments = given.arguments_object().to_string().into();
            }
            return verdict;
        }
    };
    verdict.name(tool);
    if !given.is_complete() {
        return verdict.withheld(why_incomplete(answer));
    }
    let takes_free_text = tools.kind_of(tool) == ToolKind::FreeText;
    if given.is_custom() {
        return verdict;
    }
    if takes_free_text && let Some(text) = only_string(given) {
        let call = Call {
            kind: CallKind::FreeText,
            arguments: text.into(),
            form: ArgumentForm::Text,
            ..verdict.call
        };
        return Verdict { call, ..verdict };
    }
    let value = match tools.compiled.decode(given) {
        Ok((_, decoded)) => {
            (verdict.outcome.fate, verdict.outcome.repairs) =
                (Fate::Valid, decoded.repairs().to_vec());
            decoded.value().0.clone()
        }
        Err(error) => {
            match tools.compiled.restore_invalid(given, &error).filter(|_| !takes_free_text) {
                Some(value) => {
                    (verdict.outcome.fate, verdict.outcome.error) = (Fate::Invalid, Some(error));
                    value
                }
                None => return verdict.withheld(error),
            }
        }
    };
    verdict.call = match value.members() {
        [(_, text)] if takes_free_text => {
            Call { kind: CallKind::FreeText, arguments: text.text().into(), ..verdict.call }
        }
        _ => rules.with_arguments(verdict.call, written(&value, given).into()),
    };
    if tools.kind_of(tool) == ToolKind::Search {
        verdict.call.kind = CallKind::Search;
    }
    verdict
}

impl Verdict {
    fn name(&mut self, tool: &CompiledTool) {
        let (source, own) = (tool.source_name(), &mut self.call.tool);
        self.outcome.schema = Some(tool.compiled().clone());
        self.outcome.tool = Some(source.flattened().to_string());
        (own.namespace, own.name) = (source.namespace.or(own.namespace.take()), source.name);
    }

    fn withheld(mut self, error: Error) -> Self {
        let tool = self.outcome.tool.as_deref().unwrap_or(self.call.name()).into();
        self.stand_in = Some(StandIn {
            tool,
            error: error.feedback().into(),
            text: self.call.arguments.clone(),
        });
        (self.outcome.fate, self.outcome.error) = (Fate::Withheld, Some(error));
        self
    }
}

fn why_incomplete(answer: &Answer) -> Error {
    match (answer.stop(), answer.check_finished()) {
        (Some(Stop::Refused | Stop::Malformed | Stop::Unknown), Err(error)) => error,
        _ => Call::cut_off(),
    }
}

/// Text that says the same keeps its own spacing.
fn written(value: &Value, given: &Call) -> String {
    match parse(&given.arguments, Strictness::Strict) {
        Ok(own) if own == *value => given.arguments().to_owned(),
        _ => value.to_string(),
    }
}

/// A function that stands for a tool with free text has that text as its only argument, by any name.
fn only_string(call: &Call) -> Option<String> {
    match parse(&call.arguments, Strictness::Strict).ok()?.members() {
        [(_, input)] => input.as_str().map(str::to_owned),
        _ => None,
    }
}
