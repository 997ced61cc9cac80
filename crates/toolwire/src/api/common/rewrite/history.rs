//! Where a conversation has its calls and their results.

use crate::api::Call;
use crate::json::Value;

pub(crate) struct HistoryLayout {
    /// The request's key for its list of messages or items, which are called entries here.
    pub(crate) key: &'static str,
    pub(crate) grouping: Grouping,
    pub(crate) calls: &'static [CallShape],
    pub(crate) results: &'static [ResultShape],
    pub(crate) ids: IdRule,
    pub(crate) is_from_model: fn(&Value) -> bool,
    /// Whether a request leaves a part of its history with the provider.
    pub(crate) is_stored: fn(&Value) -> bool,
    /// Whether a call or a result says that a result may still come in a later turn.
    pub(crate) stays_open: fn(&Value) -> bool,
    /// The paths from a call to its signature. The first is the one that is written.
    pub(crate) signatures: &'static [&'static str],
    /// The parts of a result that a user's message takes too, by their `type` or their key.
    pub(crate) media: &'static [&'static str],
    /// The user's entry with this text and these media.
    pub(crate) user_entry: fn(&str, Vec<Value>) -> Value,
    /// The model's entry that must stand between results and the user's next words.
    pub(crate) filler: Option<fn() -> Value>,
}

#[derive(Clone, Copy)]
pub(crate) enum Grouping {
    /// A message lists its calls, and a message for each result follows it at once.
    Messages,
    /// Calls are blocks in the list `key` of the model's message, and all their results are blocks
    /// of the next message.
    Blocks {
        key: &'static str,
        /// Whether results must come before the message's other blocks.
        results_first: bool,
        /// Whether two messages of the user may not follow one another.
        alternates: bool,
    },
    /// Each call and each result is an entry, and a result may stand anywhere after its call.
    Items,
}

/// One form of a call. Its paths start at the call.
pub(crate) struct CallShape {
    /// The path from an entry to the values that may be such a call.
    pub(crate) within: &'static str,
    pub(crate) fits: fn(&Value) -> bool,
    /// `None` for a form that has no ids, whose results are left where they are.
    pub(crate) id: Option<&'static str>,
    pub(crate) name: &'static str,
    pub(crate) arguments: &'static str,
    /// Whether its arguments are free text, as those of a custom tool.
    pub(crate) is_custom: bool,
    pub(crate) may_omit_arguments: bool,
}

/// One form of a result. Its paths start at the result.
pub(crate) struct ResultShape {
    pub(crate) fits: fn(&Value) -> bool,
    /// As for [`CallShape::id`].
    pub(crate) id: Option<&'static str>,
    pub(crate) name: &'static str,
    pub(crate) content: &'static [&'static str],
}

/// What the API itself demands of a call's id. A target may demand more.
pub(crate) struct IdRule {
    /// What an id may have beside letters and digits, unless it may have anything.
    pub(crate) punctuation: Option<&'static str>,
    pub(crate) longest: usize,
    /// Whether ids must differ in the whole conversation, and not only within a turn.
    pub(crate) is_unique: bool,
}

impl IdRule {
    pub(crate) const ANY: Self = Self { punctuation: None, longest: usize::MAX, is_unique: false };

    pub(crate) fn takes(&self, id: &str) -> bool {
        let has_only =
            |also: &str| id.chars().all(|c| c.is_ascii_alphanumeric() || also.contains(c));
        id.len() <= self.longest && self.punctuation.is_none_or(has_only)
    }
}

impl CallShape {
    pub(crate) fn read(&self, item: &Value) -> Call {
        let id = self.id.map_or(Value::NULL, |path| item.at_path(path).clone());
        let call = Call::read(&id, item.at_path(self.name), item.at_path(self.arguments));
        if self.is_custom { call.custom() } else { call }.with_routing(item)
    }

    /// The call with these arguments. Empty ones that were left out stay so, where they may.
    pub(crate) fn with_arguments(&self, item: &Value, arguments: Value) -> Value {
        let is_omitted = self.may_omit_arguments && item.at_path(self.arguments).is_null();
        if is_omitted && arguments == Value::empty_object() {
            return item.clone();
        }
        item.having(self.arguments, arguments)
    }
}

impl HistoryLayout {
    /// Replaces each call in an entry, or removes it for `None`.
    pub(crate) fn edit_calls(
        &self,
        entry: &Value,
        mut edit: impl FnMut(&'static CallShape, &Value) -> Option<Value>,
    ) -> Option<Value> {
        // Shapes that share a list are tried together, so that calls are met in their order.
        let mut lists = self.calls.chunk_by(|one, other| one.within == other.within);
        lists.try_fold(entry.clone(), |entry, shapes| {
            entry.edited(shapes[0].within, &mut |item| match shapes
                .iter()
                .find(|shape| (shape.fits)(item))
            {
                Some(shape) => edit(shape, item),
                None => Some(item.clone()),
            })
        })
    }

    pub(crate) fn has_calls(&self, entry: &Value) -> bool {
        self.calls.iter().any(|shape| entry.all_at(shape.within).into_iter().any(shape.fits))
    }

    /// All that a result holds: as text, but for the media that a user's message takes.
    pub(crate) fn content_of(&self, shape: &ResultShape, result: &Value) -> (String, Vec<Value>) {
        let is_media = |part: &Value| {
            self.media.iter().any(|kind| part["type"].text() == *kind || part.has(kind))
        };
        // Ollama has images beside the content.
        let (mut lines, mut media) = (Vec::new(), result["images"].items().to_vec());
        for content in shape.content.iter().flat_map(|path| result.all_at(path)) {
            let Some(parts) = content.as_array() else {
                lines.push(content.as_str().map_or_else(|| content.to_string(), str::to_owned));
                continue;
            };
            for part in parts {
                match part["text"].as_str() {
                    Some(text) => lines.push(text.to_owned()),
                    None if is_media(part) => media.push(part.clone()),
                    None => lines.push(part.to_string()),
                }
            }
        }
        (lines.join("\n"), media)
    }

    pub(crate) fn call_shape(&self, item: &Value) -> Option<&'static CallShape> {
        self.calls.iter().find(|shape| (shape.fits)(item))
    }

    pub(crate) fn result_shape(&self, item: &Value) -> Option<&'static ResultShape> {
        self.results.iter().find(|shape| (shape.fits)(item))
    }
}
