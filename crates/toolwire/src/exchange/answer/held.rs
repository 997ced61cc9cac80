//! The calls of a stream that the client has not been sent yet.

use foldhash::{HashMap, HashSet};

use super::restorer::Restorer;
use super::verdict::Trust;
use crate::api::common::rewrite::{SentCall, event_name};
use crate::api::common::stream::{Calls, Event};
use crate::exchange::request::Asked;
use crate::json::Value;

/// More kinds of event than any API has for one call.
const KINDS: usize = 8;

#[derive(Default)]
pub(super) struct HeldCalls {
    calls: Calls,
    /// The first event of each kind, by the index of its call.
    seen: HashMap<usize, Vec<Value>>,
    latest: usize,
    /// The indexes of the calls that have begun and not ended.
    open: HashSet<usize>,
    /// How many times a call was announced.
    pub(super) starts: usize,
    pub(super) bytes: usize,
}

impl HeldCalls {
    pub(super) fn is_empty(&self) -> bool {
        self.seen.is_empty()
    }

    pub(super) fn have_ended(&self) -> bool {
        self.open.is_empty()
    }

    /// Takes what a payload of `size` bytes says about calls.
    pub(super) fn follow(&mut self, payload: &Value, size: usize, events: &[Event]) {
        // Most payloads add a few letters, and their envelope is not kept.
        self.bytes +=
            match events.iter().filter(|event| event.is_about_call()).collect::<Vec<_>>()[..] {
                [Event::Arguments(piece)] if piece.arguments.as_str().is_some() => {
                    piece.arguments.text().len()
                }
                _ => size,
            };
        for event in events.iter().filter(|event| event.is_about_call()) {
            self.calls.follow(event, &mut Vec::new());
            match event {
                Event::CallStart(piece) | Event::Arguments(piece) => {
                    self.latest = piece.index.unwrap_or_default();
                    self.seen.entry(self.latest).or_default();
                }
                Event::CallEnd { index, .. } => {
                    self.latest = *index;
                    self.open.remove(index);
                }
                _ => {}
            }
            if let Event::CallStart(_) = event {
                self.open.insert(self.latest);
                self.starts += 1;
            }
            let is_new = |seen: &&mut Vec<Value>| {
                seen.len() < KINDS && seen.iter().all(|old| kind(old) != kind(payload))
            };
            self.seen
                .get_mut(&self.latest)
                .filter(is_new)
                .into_iter()
                .for_each(|seen| seen.push(payload.clone()));
        }
    }

    /// Judges each call, and gives the events that send it. `sent` calls have gone before them.
    pub(super) fn into_events(
        self,
        sent: usize,
        trust: &Trust<'_>,
        restorer: &mut Restorer,
        asked: &Asked,
    ) -> Vec<Vec<Value>> {
        let (dialect, mut calls) = (asked.dialect, Vec::new());
        for streamed in self.calls.settled() {
            let item = dialect.events.item(&streamed);
            // Pieces that no call was announced for cannot be sent.
            let Some(shape) = dialect
                .history
                .call_shape(&item)
                .filter(|shape| !item.at_path(shape.name).text().is_empty())
            else {
                continue;
            };
            let call = trust.settle(shape.read(&item), streamed.is_ended);
            let verdict = restorer.judge(&call, asked);
            let call_to_send = SentCall {
                index: streamed.index,
                number: sent + calls.len(),
                item: &verdict.apply(&item, shape, dialect),
                arguments: &verdict.arguments,
                seen: self.seen.get(&streamed.index).map_or(&[], Vec::as_slice),
            };
            let notice =
                verdict.notice().and_then(|text| dialect.events.notice(&call_to_send, text));
            calls.push(match notice {
                Some((_, events)) => events,
                None if verdict.is_left_out(shape) => Vec::new(),
                None => dialect.events.call(&call_to_send),
            });
        }
        calls
    }
}

/// Where events have no name, as on Bedrock, their first key tells them apart.
fn kind(event: &Value) -> Option<&str> {
    event_name(event).or_else(|| Some(&event.members().first()?.0))
}
