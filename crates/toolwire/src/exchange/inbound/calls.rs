//! Gives the client each call in its own terms, or what is safe for it in place of one.

use super::output_verdict::without_brackets;
use super::streamed_call::StreamedCall;
use super::verdict::{Verdict, judge};
use crate::api::common::answer::Reader;
use crate::conversation::{
    Answer, ArgumentForm, Call, Event, EventKind, Node, Part, PartId, StandIn, Tool, ToolName,
};
use crate::exchange::outbound::Toolset;
use crate::exchange::{Expected, Outcome};
use crate::json::Value;
use crate::targets::Withholding;

#[derive(Default)]
pub(super) struct CallRestorer {
    /// The call that is going to the client in pieces.
    streamed: Option<StreamedCall>,
    /// How many calls have been judged, and how many of those have become text.
    count: usize,
    notices: usize,
}

impl CallRestorer {
    pub(super) fn has_sent_call(&self) -> bool {
        self.count > self.notices
    }

    /// Turns the progress of a call into pieces for the client, if its tool is one whose calls stream.
    pub(super) fn stream(
        &mut self,
        events: &mut Vec<Event>,
        reader: &Reader,
        expected: &Expected,
        may_stream: bool,
    ) {
        let mut out = Vec::with_capacity(events.len());
        for event in events.drain(..) {
            let EventKind::CallProgress(number, name, text) = event.kind() else {
                out.push(event);
                continue;
            };
            match &mut self.streamed {
                _ if *number != self.count => {}
                Some(streamed) => out.extend(streamed.push(text)),
                None if may_stream => {
                    self.streamed = StreamedCall::start(name, reader, expected, &mut out)
                }
                None => {}
            }
        }
        *events = out;
    }

    /// `answer` has these events already.
    pub(super) fn apply(
        &mut self,
        events: Vec<Event>,
        answer: &Answer,
        expected: &Expected,
        outcomes: &mut Vec<Outcome>,
    ) -> Vec<Event> {
        let Some(tools) = &expected.tools else {
            self.count +=
                events.iter().filter(|event| matches!(event.kind(), EventKind::Call(..))).count();
            return events;
        };
        let mut out = Vec::with_capacity(events.len());
        for mut event in events {
            match event.kind() {
                EventKind::Call(part, seen) => {
                    let Some(given) = part.as_call() else { continue };
                    let verdict = judge(given, answer, tools, expected);
                    self.count += 1;
                    outcomes.push(match self.streamed.take() {
                        Some(streamed) => streamed.finish(verdict, part.clone(), seen, &mut out),
                        None => self.send(verdict, part.clone(), seen, expected, &mut out),
                    });
                }
                EventKind::PartStart(_, part) | EventKind::PartEnd(_, part)
                    if names_tools(part) =>
                {
                    if let EventKind::PartStart(_, part) | EventKind::PartEnd(_, part) =
                        event.kind_mut()
                    {
                        restore_found(part, tools);
                    }
                    out.push(event);
                }
                _ => out.push(event),
            }
        }
        out
    }

    fn send(
        &mut self,
        verdict: Verdict,
        mut part: Node<Part>,
        seen: &[Value],
        expected: &Expected,
        out: &mut Vec<Event>,
    ) -> Outcome {
        let (Verdict { call, stand_in, outcome }, rules) = (verdict, expected.client.rules());
        let is_taken =
            |name: &str| expected.tools.as_ref().is_some_and(|tools| tools.has_name(name));
        let has_text_arguments = rules.arguments == ArgumentForm::Text && !call.is_custom();
        let call = match (&stand_in, expected.withholding) {
            (None, _) => call,
            (Some(stand_in), Withholding::StandIn) => {
                Call { form: rules.arguments, ..stand_in.call(call, is_taken) }
            }
            (Some(stand_in), Withholding::Unreadable)
                if has_text_arguments && outcome.tool.is_some() =>
            {
                Call { form: rules.arguments, ..stand_in.unreadable(call) }
            }
            (Some(stand_in), _) => {
                self.notices += 1;
                out.extend(Event::of_part(
                    PartId::MAX - self.notices,
                    Part::saying(notice(stand_in)),
                ));
                return outcome;
            }
        };
        part.set_call(call);
        out.push(Event::made(EventKind::Call(part, seen.to_vec())));
        outcome
    }
}

fn notice(stand_in: &StandIn) -> String {
    let tool = if stand_in.tool.is_empty() { "a tool" } else { &stand_in.tool };
    format!("A call to {tool} was not passed on: {}", without_brackets(&stand_in.error))
}

fn names_tools(part: &Part) -> bool {
    matches!(part, Part::Tools(_)) || matches!(part, Part::Step(step) if !step.found.is_empty())
}

/// Gives the tools that the provider's own search has found their client's names and declarations.
fn restore_found(part: &mut Part, tools: &Toolset) {
    let declared = |name: &ToolName| {
        let (tool, _) =
            tools.compiled.tool_of(&Call { tool: name.clone(), ..Call::new("", "") }).ok()?;
        tools.declared(&tool.source_name())
    };
    match part {
        Part::Step(step) => step
            .found
            .iter_mut()
            .for_each(|name| *name = declared(name).map_or(&*name, |own| &own.name).clone()),
        Part::Tools(list) => {
            for found in &mut list.tools {
                let Some(own) = declared(&found.name) else { continue };
                let group = if found.group.is_null() { &own.group } else { &found.group };
                *found = Tool { group: group.clone(), ..own.clone() };
            }
        }
        _ => {}
    }
}
