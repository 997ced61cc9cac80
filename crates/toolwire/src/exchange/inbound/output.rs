//! Gives the client a structured output in its own form, as far as possible while it streams.

use std::mem;
use std::ops::Range;

use super::output_verdict::{ForClient, judge};
use crate::conversation::{Answer, Event, EventKind, Growth, Part, PartId};
use crate::decode::StreamedText;
use crate::exchange::{Expected, Fate, Outcome};
use crate::facade::Output;
use crate::json::{self, Braces, Json};

#[derive(Default)]
pub(super) struct OutputRestorer {
    /// Whether the client gets no text before the answer has ended.
    holds_all: bool,
    streamed: StreamedText,
    /// The text that the client has had.
    sent: String,
    /// Whether the text is prose that passes as it is.
    is_prose: bool,
    /// All events since the first that could not go on.
    held: Vec<Event>,
    held_bytes: usize,
}

impl OutputRestorer {
    /// Text that is asked for again must not have gone to the client.
    pub(super) fn new(expected: &Expected, may_be_retried: bool) -> Self {
        Self {
            holds_all: may_be_retried && (expected.must_call || expected.output.is_some()),
            ..Self::default()
        }
    }

    /// A whole body loses nothing by waiting.
    pub(super) fn hold_all(&mut self) {
        self.holds_all = true;
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.held_bytes
    }

    /// `answer` has these events already.
    pub(super) fn apply(
        &mut self,
        events: Vec<Event>,
        answer: &Answer,
        expected: &Expected,
        outcomes: &mut Vec<Outcome>,
    ) -> Vec<Event> {
        if expected.output.is_none() && !self.holds_all {
            return events;
        }
        let (mut out, ends) =
            (Vec::with_capacity(events.len()), events.iter().any(Event::ends_answer));
        // A payload that brings a text and also ends it cannot go in two halves.
        let last_end = events.iter().rfind(|event| ends_text(event)).cloned();
        let is_restored =
            expected.output.as_ref().is_some_and(|output| !output.compiled().is_verbatim());
        for mut event in events {
            let waits = is_restored
                && event.text().is_some()
                && last_end.as_ref().is_some_and(|end| end.has_source_of(&event));
            let is_text = event
                .part_id()
                .and_then(|id| answer.part(id))
                .is_some_and(|part| matches!(**part, Part::Text(_)));
            if self.held.is_empty() && (!is_text || (!waits && self.passes(&mut event, expected))) {
                out.push(event);
            } else {
                self.held_bytes += event.size();
                self.held.push(event);
            }
        }
        if ends && !self.held.is_empty() {
            if let Some(output) = &expected.output {
                self.finish(answer, output, outcomes);
            }
            out.append(&mut self.held);
            self.held_bytes = 0;
        }
        out
    }

    /// Restores an event of the text, and says whether it can go on now.
    fn passes(&mut self, event: &mut Event, expected: &Expected) -> bool {
        let Some(compiled) =
            expected.output.as_ref().map(Output::compiled).filter(|_| !self.holds_all)
        else {
            return false;
        };
        let Some(text) = event.text().cloned() else {
            let ends = ends_text(event);
            if !ends && !compiled.is_verbatim() {
                event.set_text("");
            }
            return compiled.is_verbatim() || !ends;
        };
        let restored = self.streamed.push(compiled.decoder(), &text);
        if !compiled.is_verbatim() {
            if !self.streamed.is_in_doubt() {
                self.sent += &restored;
                event.set_text(&restored);
            }
            return !self.streamed.is_in_doubt();
        }
        // The client has asked for this very form, so it loses nothing if it gets prose at once.
        let begins_as_prose =
            self.sent.trim().is_empty() && text.trim_start().starts_with(char::is_alphabetic);
        self.is_prose |= begins_as_prose && !expected.is_output_in_words;
        if self.is_prose || !self.streamed.is_in_doubt() {
            self.sent += &text;
        }
        self.is_prose || !self.streamed.is_in_doubt()
    }

    /// An answer may have prose and several outputs, each in parts of its own. Only the last output's outcome counts.
    fn finish(&mut self, answer: &Answer, output: &Output, outcomes: &mut Vec<Outcome>) {
        let (passages, mut sent, mut outcome) = (passages(answer), mem::take(&mut self.sent), None);
        for (number, (positions, text)) in passages.iter().enumerate() {
            // Restored text never goes past its first part, but text that passes as it is may.
            let length = if output.compiled().is_verbatim() {
                text.len().min(sent.len())
            } else {
                sent.len()
            };
            self.sent = sent.drain(..length).collect();
            let own = self.settle(text, positions, number + 1 == passages.len(), answer, output);
            if outcome.is_none() || text.contains(['{', '[']) {
                outcome = own.or(outcome);
            }
        }
        outcomes.extend(outcome);
    }

    /// Rewrites the held events of the parts at these positions, which have this text.
    fn settle(
        &mut self,
        given: &str,
        positions: &Range<usize>,
        is_last: bool,
        answer: &Answer,
        output: &Output,
    ) -> Option<Outcome> {
        let is_verbatim = output.compiled().is_verbatim();
        let (for_client, mut outcome) = judge(given, is_last, answer, output);
        let sent = if is_verbatim { json::compact_start(&self.sent) } else { self.sent.clone() };
        let rest = match for_client {
            ForClient::Same if is_verbatim || sent.is_empty() => return outcome,
            ForClient::Value(value)
                if is_verbatim && given.parse::<Json>().is_ok_and(|own| own.0 == value) =>
            {
                return outcome;
            }
            ForClient::Value(value) => value.to_string().strip_prefix(&sent).map(str::to_owned),
            ForClient::Start(start) => {
                Some(start.strip_prefix(&sent).unwrap_or_default().to_owned())
            }
            ForClient::Notice(notice) => {
                Some(format!("\n{notice}").split_off(usize::from(sent.is_empty())))
            }
            ForClient::Same => None,
        };
        // What the client has had cannot be taken back. It gets the rest as it came, or else none of it.
        if rest.is_none()
            && let Some(outcome) = &mut outcome
        {
            outcome.fate = if is_verbatim { Fate::Unchanged } else { Fate::Withheld };
        }
        if rest.is_some() || !is_verbatim {
            let is_own = |id: &PartId| {
                answer.position(*id).is_some_and(|at| {
                    positions.contains(&at) && matches!(*answer.parts[at], Part::Text(_))
                })
            };
            self.replace_held(&rest.unwrap_or_default(), is_own);
        }
        outcome
    }

    /// Puts the rest of the text into the first of these parts, and leaves the others empty.
    fn replace_held(&mut self, rest: &str, is_own: impl Fn(&PartId) -> bool) {
        let own = |event: &Event| event.part_id().filter(&is_own);
        let Some(first) = self.held.iter().find_map(own) else { return };
        let has_delta =
            self.held.iter().any(|event| event.text().is_some() && event.part_id() == Some(first));
        if !has_delta {
            let place = self.held.iter().position(|event| {
                own(event).is_some() && !matches!(event.kind(), EventKind::PartStart(..))
            });
            self.held.insert(
                place.unwrap_or_default(),
                Event::made(EventKind::Delta(first, Growth::Text("".into()))),
            );
        }
        let (whole, mut rest) = (self.sent.clone() + rest, rest);
        for event in self.held.iter_mut().filter(|event| own(event).is_some()) {
            match event.kind_mut() {
                EventKind::Delta(id, Growth::Text(_)) if *id == first => {
                    event.set_text(mem::take(&mut rest))
                }
                EventKind::PartEnd(id, _) if *id == first => event.set_text(&whole),
                _ => event.set_text(""),
            }
        }
    }
}

fn ends_text(event: &Event) -> bool {
    matches!(event.kind(), EventKind::PartEnd(..) | EventKind::Delta(_, Growth::Repeat))
}

/// The answer's texts with the positions of their parts. A part joins the one before if that ends inside JSON.
fn passages(answer: &Answer) -> Vec<(Range<usize>, String)> {
    let (mut passages, mut braces) = (Vec::<(Range<usize>, String)>::new(), Braces::default());
    for (position, part) in answer.parts.iter().enumerate() {
        let Part::Text(text) = &**part else { continue };
        let goes_on = |(_, earlier): &&mut (_, String)| {
            braces.is_open()
                || earlier.trim().is_empty()
                || (earlier.starts_with(['[', '"']) && earlier.parse::<Json>().is_err())
        };
        match passages.last_mut().filter(goes_on) {
            Some((positions, earlier)) => {
                positions.end = position + 1;
                *earlier += text.text();
            }
            None => {
                passages.push((position..position + 1, text.text().to_owned()));
                braces = Braces::default();
            }
        }
        let text = text.text();
        let start = if braces.is_open() { 0 } else { text.find('{').unwrap_or(text.len()) };
        _ = text[start..].bytes().any(|byte| braces.closes(byte));
    }
    passages
}
