//! What the client gets for a structured output.

use std::mem;

use crate::conversation::{Answer, Event, EventKind, Part, PartId};
use crate::diagnostics::{Error, ErrorCode};
use crate::exchange::{Expected, Fate, Outcome};
use crate::facade::Output;
use crate::json::in_prose::is_inside_sentence;
use crate::json::{Json, Value};

pub(super) struct OutputRestorer {
    /// Whether the text must be whole before the client can have any of it: to restore an output,
    /// or since it may stand in the place of a call.
    holds_text: bool,
    /// The events since the text began.
    held: Vec<Event>,
    held_bytes: usize,
}

impl OutputRestorer {
    pub(super) fn new(expected: &Expected, may_be_retried: bool) -> Self {
        let holds_text = (expected.must_call && may_be_retried)
            || expected.output.as_ref().is_some_and(|output| !output.compiled().is_verbatim());
        Self { holds_text, held: Vec::new(), held_bytes: 0 }
    }

    /// A whole body loses nothing by waiting.
    pub(super) fn hold_all(&mut self) {
        self.holds_text = true;
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.held_bytes
    }

    /// `answer` has these events already.
    pub(super) fn apply(
        &mut self,
        mut events: Vec<Event>,
        answer: &Answer,
        expected: &Expected,
        outcomes: &mut Vec<Outcome>,
    ) -> Vec<Event> {
        let begins_text = |event: &Event| matches!(event.kind(), EventKind::PartStart(_, part) if part.prose().is_some());
        let first =
            if self.held.is_empty() { events.iter().position(begins_text) } else { Some(0) };
        let Some(first) = first.filter(|_| self.holds_text) else { return events };
        let ends = events.iter().any(Event::ends_answer);
        self.held_bytes += events[first..].iter().map(Event::size).sum::<usize>();
        self.held.extend(events.drain(first..));
        if ends {
            if let Some(output) = &expected.output {
                self.restore(answer, output, outcomes);
            }
            events.append(&mut self.held);
            self.held_bytes = 0;
        }
        events
    }

    /// Puts the whole restored output into the first event that had a piece of it.
    fn restore(&mut self, answer: &Answer, output: &Output, outcomes: &mut Vec<Outcome>) {
        // The model may have written other text before it used one of the provider's own tools.
        let last =
            answer.parts.iter().rposition(|part| matches!(**part, Part::Text(_))).unwrap_or(0);
        let is_last_alone = last > 0
            && answer.text().parse::<Json>().is_err()
            && output.decode(&answer.text_from(last)).is_ok();
        let start = if is_last_alone { last } else { 0 };
        let Some((for_client, outcome)) = judge(&answer.text_from(start), answer, output) else {
            return;
        };
        outcomes.push(outcome);
        let Some(restored) = for_client else { return };
        let is_output = |id: &PartId| {
            answer
                .position(*id)
                .is_some_and(|at| at >= start && matches!(*answer.parts[at], Part::Text(_)))
        };
        let (mut first_part, mut unsent) = (None, restored.as_str());
        for event in &mut self.held {
            let Some(id) = event.part_id().filter(is_output) else { continue };
            match event.kind() {
                EventKind::Delta(..) if event.text().is_some() => {
                    first_part.get_or_insert(id);
                    event.set_text(mem::take(&mut unsent));
                }
                EventKind::PartEnd(..) if first_part == Some(id) => event.set_text(&restored),
                _ => event.set_text(""),
            }
        }
    }
}

/// What becomes of a text that should be the output, and the client's text unless that is the same.
/// It is `None` for an answer that has no output.
fn judge(given: &str, answer: &Answer, output: &Output) -> Option<(Option<String>, Outcome)> {
    let has_calls = answer.calls().next().is_some() || answer.client_steps().next().is_some();
    let written = given.parse::<Json>().ok().map(|json| json.0);
    if given.trim().is_empty() || (has_calls && written.is_none()) {
        return None;
    }
    let mut outcome = Outcome { is_output: true, ..Outcome::new(Fate::Valid) };
    let decoded = answer.check_finished().and_then(|()| match written {
        // Such JSON is an example, as in a refusal.
        None if is_inside_sentence(given) => {
            Err(Error::new(ErrorCode::InvalidJson, "the JSON stands inside a sentence"))
        }
        _ => output.decode(given),
    });
    let value: Option<Value> = match decoded {
        Ok(decoded) => {
            outcome.repairs = decoded.repairs().to_vec();
            Some(decoded.value().0.clone())
        }
        Err(_) if has_calls => return None,
        Err(error) => {
            let value = output.restore_invalid(given, &error);
            outcome.fate = match value {
                Some(_) => Fate::Invalid,
                // The client would take the wire form for its own.
                None if written.is_some() && !output.compiled().is_verbatim() => Fate::Withheld,
                None => Fate::Unchanged,
            };
            outcome.error = Some(error);
            value
        }
    };
    let for_client = match &outcome.error {
        Some(error) if outcome.fate == Fate::Withheld => {
            Some(format!("The answer was not passed on: {}", without_brackets(error)))
        }
        _ => value.filter(|value| Some(value) != written.as_ref()).map(|value| value.to_string()),
    };
    Some((for_client, outcome))
}

/// An error's feedback, in which not even a lenient parser finds a value.
pub(super) fn without_brackets(error: &Error) -> String {
    let named =
        error.feedback().replace("`}`", "a closing brace").replace("`]`", "a closing bracket");
    named.replace(['{', '['], "(").replace(['}', ']'], ")")
}
