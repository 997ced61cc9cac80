//! Finds each result's call, and makes up for a result or a call that is missing.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::{Mender, PastCall};
use crate::api::Call;
use crate::api::common::reply::ResultKey;
use crate::api::common::rewrite::ResultShape;
use crate::diagnostics::ChangeCode;
use crate::exchange::names::SourceName;
use crate::json::Value;
use crate::result::ToolResult;
use crate::run::Reply;

const NO_RESULT: &str = "no result was recorded for this call, so it may or may not have run.";

/// The calls of one turn, and the results that have been found for them.
pub(super) struct Pairing {
    pub(super) calls: Vec<PastCall>,
    pub(super) results: Vec<Option<Value>>,
    /// The positions of the calls that each key may mean, in their order.
    waiting: HashMap<Key, VecDeque<usize>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Id(String),
    Name(String),
    Any,
}

/// What an entry or a block after the model's turn has become.
pub(super) enum Heard {
    /// The result of a call of this turn.
    Result(Value),
    /// The user's entry that stands for a result without a call.
    Stray(Value),
    Other(Value),
}

impl Pairing {
    pub(super) fn new(calls: Vec<PastCall>) -> Self {
        let mut waiting: HashMap<Key, VecDeque<usize>> = HashMap::default();
        for (position, PastCall { given, .. }) in calls.iter().enumerate() {
            let id = given.id().map(|id| Key::Id(id.to_owned()));
            for key in id.into_iter().chain([Key::Name(given.name().to_owned()), Key::Any]) {
                waiting.entry(key).or_default().push_back(position);
            }
        }
        Self { results: vec![None; calls.len()], calls, waiting }
    }

    /// The first call with this key that has no result yet.
    fn take(&mut self, key: Key) -> Option<usize> {
        let waiting = self.waiting.get_mut(&key)?;
        std::iter::from_fn(|| waiting.pop_front())
            .find(|&position| self.results[position].is_none())
    }
}

impl Mender<'_> {
    pub(super) fn hear(&mut self, item: &Value, pairing: &mut Pairing) -> Heard {
        let Some(shape) = self.dialect.history.result_shape(item) else {
            return Heard::Other(item.clone());
        };
        let Some(id) = shape.id.map(|path| item.at_path(path).text()) else {
            return Heard::Other(self.renamed(shape, item));
        };
        let name = item.at_path(shape.name).text();
        let goes_by_id =
            self.dialect.api.protocol().result_key() == ResultKey::Id && !id.is_empty();
        let by_name = if name.is_empty() { Key::Any } else { Key::Name(name.to_owned()) };
        let position = pairing
            .take(Key::Id(id.to_owned()))
            .or_else(|| (!goes_by_id).then(|| pairing.take(by_name))?);
        let stays_open = (self.dialect.history.stays_open)(item);
        if let Some(position) = position {
            let PastCall { given, sent, .. } = &pairing.calls[position];
            let result = self.tied(shape, item, sent, given.id() != sent.id());
            if stays_open {
                self.lingering.entry(id.to_owned()).or_default().push(sent.clone());
            }
            pairing.results[position] = Some(result.clone());
            return Heard::Result(result);
        }
        let waiting = self.lingering.get_mut(id);
        let earlier =
            waiting.and_then(|calls| if stays_open { calls.last().cloned() } else { calls.pop() });
        match earlier {
            Some(sent) => Heard::Other(self.tied(shape, item, &sent, true)),
            None if self.is_stored => Heard::Other(self.renamed(shape, item)),
            None => Heard::Stray(self.stray_entry(shape, item)),
        }
    }

    /// The entry with a result for a call that has none, unless one may still come.
    pub(super) fn missing_result(&mut self, call: &PastCall) -> Option<Value> {
        if call.stays_open || self.is_stored {
            self.lingering
                .entry(call.given.id().unwrap_or_default().to_owned())
                .or_default()
                .push(call.sent.clone());
            return None;
        }
        self.position = call.position;
        self.note(ChangeCode::AddedResult);
        let entries =
            Reply::new(self.dialect.api).messages([(&call.sent, &ToolResult::failure(NO_RESULT))]);
        entries.into_iter().next().map(|entry| entry.0)
    }

    /// The result with the name and the id that its call is sent with.
    fn tied(&self, shape: &ResultShape, item: &Value, call: &Call, has_new_id: bool) -> Value {
        let is_named = !item.at_path(shape.name).text().is_empty();
        let result = if is_named {
            self.names.put(item, shape.name, call.name().into())
        } else {
            item.clone()
        };
        let needs_id = has_new_id || self.dialect.api.protocol().result_key() == ResultKey::Id;
        shape
            .id
            .filter(|_| needs_id)
            .map_or_else(|| result.clone(), |path| result.having(path, call.id_value()))
    }

    /// A result whose call is not here, with its tool's wire name.
    fn renamed(&self, shape: &ResultShape, item: &Value) -> Value {
        let Some(name) = item.at_path(shape.name).as_str().filter(|name| !name.is_empty()) else {
            return item.clone();
        };
        let source = SourceName::new(item["namespace"].as_str(), name);
        self.names.put(
            item,
            shape.name,
            self.names.on_wire(&source, &self.target.tool_capabilities().tool_names),
        )
    }

    fn stray_entry(&mut self, shape: &ResultShape, item: &Value) -> Value {
        self.note(ChangeCode::ResultAsText);
        let layout = &self.dialect.history;
        let (text, media) = layout.content_of(shape, item);
        let lead = match item.at_path(shape.name).text() {
            "" => "The result of an earlier tool call:".to_owned(),
            name => format!("The result of an earlier call to the tool {name}:"),
        };
        (layout.user_entry)(format!("{lead}\n{text}").trim_end_matches('\n'), media)
    }
}
