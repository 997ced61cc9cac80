//! What the client gets for each call.

use super::output::without_brackets;
use crate::conversation::{
    ArgumentForm, Call, CallKind, Event, EventKind, Node, Part, PartId, Tool, ToolKind, ToolList,
};
use crate::diagnostics::{Error, ErrorCode};
use crate::exchange::outbound::Toolset;
use crate::exchange::{Expected, Fate, Outcome};
use crate::json::{self, Strictness, Value, parse};

#[derive(Default)]
pub(super) struct CallRestorer {
    has_sent_call: bool,
    /// How many calls have become text.
    notices: usize,
}

impl CallRestorer {
    pub(super) fn apply(
        &mut self,
        events: Vec<Event>,
        expected: &Expected,
        outcomes: &mut Vec<Outcome>,
    ) -> Vec<Event> {
        let mut out = Vec::with_capacity(events.len());
        for mut event in events {
            match event.kind() {
                EventKind::Call(part, seen) => {
                    let Some(given) = part.as_call() else { continue };
                    let (call, outcome) = restored(given, expected);
                    self.send(call, &outcome, part.clone(), seen, expected, &mut out);
                    outcomes.push(outcome);
                    continue;
                }
                EventKind::PartStart(_, part) | EventKind::PartEnd(_, part)
                    if matches!(**part, Part::Tools(_)) =>
                {
                    if let (
                        Some(tools),
                        EventKind::PartStart(_, part) | EventKind::PartEnd(_, part),
                    ) = (&expected.tools, event.kind_mut())
                        && let Part::Tools(list) = &mut **part
                    {
                        restore_found(list, tools);
                    }
                }
                // A client that is told of calls and finds none may loop or fail.
                EventKind::Stop(reason)
                    if reason.announces_calls && self.notices > 0 && !self.has_sent_call =>
                {
                    if let EventKind::Stop(reason) = event.kind_mut() {
                        reason.announce_calls(false);
                    }
                }
                _ => {}
            }
            out.push(event);
        }
        out
    }

    fn send(
        &mut self,
        mut call: Call,
        outcome: &Outcome,
        mut part: Node<Part>,
        seen: &[Value],
        expected: &Expected,
        out: &mut Vec<Event>,
    ) {
        let rules = expected.format.rules();
        if let Some(error) = outcome.error().filter(|_| outcome.fate == Fate::Withheld) {
            let tool = if outcome.tool.is_some() { call.name() } else { "a tool" };
            let notice = format!("A call to {tool} was not passed on: {}", without_brackets(error));
            match rules.arguments {
                // Free text has no form that cannot run. The answer's reason to end tells why it is gone.
                _ if call.is_custom() => return,
                ArgumentForm::Text => call = rules.with_arguments(call, notice.into()),
                _ => {
                    self.notices += 1;
                    return out
                        .extend(Event::of_part(PartId::MAX - self.notices, Part::saying(notice)));
                }
            }
        }
        part.set_call(call);
        self.has_sent_call = true;
        out.push(Event::made(EventKind::Call(part, seen.to_vec())));
    }
}

/// The call in the client's terms, as far as it can be restored.
fn restored(given: &Call, expected: &Expected) -> (Call, Outcome) {
    let (mut call, mut outcome) = (given.clone(), Outcome::new(Fate::Unchanged));
    let Some(tools) = &expected.tools else { return (call, outcome) };
    let is_built_in = tools.compiled.is_built_in(&given.tool);
    let tool = tools.compiled.tool_of(given).ok().map(|(tool, _)| tool);
    let tool = tool.filter(|_| !is_built_in && given.toolset_name().is_none());
    if let Some(tool) = tool {
        let source = tool.source_name();
        outcome.tool = Some(source.flattened().to_string());
        (call.tool.namespace, call.tool.name) =
            (source.namespace.or(call.tool.namespace), source.name);
    } else if is_built_in {
        outcome.tool = Some(call.name().to_owned());
    }
    // Whatever its tool, a call that was cut off must not run.
    if (is_built_in || given.is_custom() || given.toolset_name().is_some()) && given.is_complete() {
        return (call, outcome);
    }
    let takes_free_text = tool.is_some_and(|tool| tools.kind_of(tool) == ToolKind::FreeText);
    if let Some(text) = only_string(given).filter(|_| takes_free_text && given.is_complete()) {
        return (
            Call {
                kind: CallKind::FreeText,
                arguments: text.into(),
                form: ArgumentForm::Text,
                ..call
            },
            outcome,
        );
    }
    let value = match tools.compiled.decode(given) {
        Ok((_, decoded)) => {
            (outcome.fate, outcome.repairs) = (Fate::Valid, decoded.repairs().to_vec());
            Some(decoded.value().0.clone())
        }
        Err(error) => judge_error(given, error, &mut outcome, tools, expected),
    };
    let rules = expected.format.rules();
    let arguments = match value {
        Some(value)
            if parse(&given.arguments, Strictness::Strict).ok().as_ref() != Some(&value) =>
        {
            value.to_string().into()
        }
        // Nothing repairs a call to an unknown tool, and the client needs an object.
        None if rules.arguments == ArgumentForm::Value && !json::is_object(&given.arguments) => {
            given.arguments_object().to_string().into()
        }
        _ => given.arguments.clone(),
    };
    (rules.with_arguments(call, arguments), outcome)
}

/// Gives the arguments of a call that is only invalid.
fn judge_error(
    call: &Call,
    error: Error,
    outcome: &mut Outcome,
    tools: &Toolset,
    expected: &Expected,
) -> Option<Value> {
    let is_unknown = outcome.tool.is_none() && error.code() != ErrorCode::Truncated;
    let value = tools.compiled.restore_invalid(call, &error);
    outcome.fate = match value {
        Some(_) => Fate::Invalid,
        None if is_unknown && expected.has_unseen_tools => return None,
        // The client has an answer of its own for a name that it does not know.
        None if is_unknown => Fate::Unchanged,
        None => Fate::Withheld,
    };
    outcome.error = Some(error);
    value
}

/// A function that stands for a tool with free text has that text as its only argument.
fn only_string(call: &Call) -> Option<String> {
    match call.arguments_object().members() {
        [(_, input)] => input.as_str().map(str::to_owned),
        _ => None,
    }
}

/// Gives the tools that the provider's own search has found their client's declarations.
fn restore_found(list: &mut ToolList, tools: &Toolset) {
    for found in &mut list.tools {
        let call = Call { tool: found.name.clone(), ..Call::new("", "") };
        let declared = tools
            .compiled
            .tool_of(&call)
            .ok()
            .and_then(|(tool, _)| tools.declared(&tool.source_name()));
        if let Some(own) = declared {
            let group = if found.group.is_null() { &own.group } else { &found.group };
            *found = Tool { group: group.clone(), ..own.clone() };
        }
    }
}
