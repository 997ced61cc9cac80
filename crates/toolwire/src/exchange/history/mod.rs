//! Mends a conversation's earlier calls and results, so that a target takes them.
//!
//! It works turn by turn. A turn depends on a later one only where the API itself takes a late
//! result, so when a client appends to its history, the mended history is appended to as well.
//!
//! A turn has two halves: what the model has *spoken* ([`calls`]), and what it has *heard* since
//! ([`results`]). Then [`arrange`] writes both in the order that the API wants.

mod arrange;
mod calls;
mod ids;
mod public;
mod results;

use foldhash::{HashMap, HashSet};

use super::dialect::Dialect;
use super::names::Names;
use crate::api::Call;
use crate::api::common::rewrite::Grouping;
use crate::diagnostics::{Change, ChangeCode};
use crate::json::Value;
use crate::targets::Target;
use ids::Ids;
pub use public::{History, Mended};
use results::Pairing;

pub(super) struct Mender<'a> {
    dialect: Dialect,
    target: &'a Target,
    names: &'a Names,
    /// The placeholder for a signature, if the model demands one.
    signature: Option<&'a str>,
    ids: Ids,
    /// Whether the provider has a part of the history, with calls and results that are not here.
    is_stored: bool,
    /// The calls of earlier turns that may still get a result, by the ids that the client gave them.
    lingering: HashMap<String, Vec<Call>>,
    /// The position of the entry that is being mended.
    position: usize,
    changes: &'a mut Vec<Change>,
}

/// A call of the turn that is being mended.
struct PastCall {
    /// As the client wrote it.
    given: Call,
    /// With the id and the name that are sent.
    sent: Call,
    /// The position of its entry.
    position: usize,
    /// Whether its result may come in a later turn.
    stays_open: bool,
}

impl<'a> Mender<'a> {
    pub(super) fn new(
        dialect: Dialect,
        target: &'a Target,
        model: &str,
        names: &'a Names,
        changes: &'a mut Vec<Change>,
    ) -> Self {
        let (ids, lingering) = Default::default();
        let signature = target.history().signature(model);
        Self {
            dialect,
            target,
            names,
            signature,
            ids,
            is_stored: false,
            lingering,
            position: 0,
            changes,
        }
    }

    /// The request with its history mended. If nothing had to be, the result is the request itself.
    pub(super) fn mend(mut self, request: &Value) -> Value {
        self.is_stored = (self.dialect.history.is_stored)(request);
        request.mapped(self.dialect.history.key, |history| {
            history.with_items(self.entries(history.one_or_many()))
        })
    }

    fn entries(&mut self, entries: &[Value]) -> Vec<Value> {
        let is_from_model = self.dialect.history.is_from_model;
        // A turn is the model's entries, and then all others up to its next.
        let turns =
            entries.chunk_by(|earlier, later| is_from_model(earlier) || !is_from_model(later));
        let answered = self.answered_items(turns.clone(), entries.len());
        let (mut mended, mut start) = (Vec::with_capacity(entries.len()), 0);
        for turn in turns {
            let (spoken, heard) =
                turn.split_at(turn.iter().take_while(|entry| is_from_model(entry)).count());
            let (spoken, mut calls) = self.spoken(spoken, start);
            calls.iter_mut().for_each(|call| call.stays_open |= answered.contains(&call.position));
            self.arrange(spoken, Pairing::new(calls), heard, start, &mut mended);
            start += turn.len();
        }
        mended
    }

    /// Where a result may stand anywhere after its call: the positions of the calls that have one.
    /// The turns have `end` entries together.
    fn answered_items<'v>(
        &self,
        turns: impl DoubleEndedIterator<Item = &'v [Value]>,
        mut end: usize,
    ) -> HashSet<usize> {
        let layout = &self.dialect.history;
        let (mut answered, mut unclaimed) = (HashSet::default(), HashMap::<&str, usize>::default());
        for turn in turns.rev().take_while(|_| matches!(layout.grouping, Grouping::Items)) {
            end -= turn.len();
            let ids = turn
                .iter()
                .filter_map(|entry| entry.at_path(layout.result_shape(entry)?.id?).as_str());
            ids.filter(|id| !id.is_empty()).for_each(|id| *unclaimed.entry(id).or_default() += 1);
            for (position, entry) in (end..).zip(turn) {
                if let Some(id) = layout.call_shape(entry).and_then(|shape| shape.id)
                    && let Some(count @ 1..) = unclaimed.get_mut(entry.at_path(id).text())
                {
                    *count -= 1;
                    answered.insert(position);
                }
            }
        }
        answered
    }

    fn note(&mut self, code: ChangeCode) {
        let path = format!("/{}/{}", self.dialect.history.key, self.position);
        self.changes.push(Change { code, tool: None, path, detail: String::new() });
    }
}
