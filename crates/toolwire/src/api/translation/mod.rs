//! What translation must know of each API, beyond its readers and writers. `facts.jsonc` has the facts.

mod envelope;
mod headers;

use std::sync::LazyLock;

pub(crate) use envelope::{Carrier, Envelope, State};

use super::common::request::spelled;
use super::{Api, ModelApi};
use crate::conversation::{Node, Part, ThinkingForm};
use crate::json::{Value, data_file};
use crate::util::Text;

static FACTS: LazyLock<Value> = LazyLock::new(|| data_file(include_str!("facts.jsonc")));

/// The bounds that an API puts on a request's settings.
pub(crate) struct Bounds {
    pub(crate) default_output_tokens: Option<usize>,
    pub(crate) least_output_tokens: usize,
    pub(crate) most_temperature: Option<usize>,
    pub(crate) most_stops: usize,
}

impl Api {
    fn fact(self, key: &str) -> &'static Value {
        &FACTS["apis"][self.as_str()][key]
    }

    fn words(self, key: &str) -> impl Iterator<Item = &'static str> + Clone + use<> {
        self.fact(key).items().iter().map(Value::text)
    }

    /// `None` for an API whose requests cannot be translated.
    pub(crate) fn carrier(self) -> Option<Carrier> {
        Carrier::from_name(self.fact("state_in").text())
    }

    /// `None` for an API into which no request can be translated.
    pub(crate) fn usual_thinking(self) -> Option<ThinkingForm> {
        ThinkingForm::from_name(self.fact("thinking").text())
    }

    pub(crate) fn bounds(self) -> Bounds {
        let count = |key| self.fact(key).as_count();
        Bounds {
            default_output_tokens: count("default_output_tokens"),
            least_output_tokens: count("least_output_tokens").unwrap_or(1),
            most_temperature: count("most_temperature"),
            most_stops: count("most_stops").unwrap_or(usize::MAX),
        }
    }

    pub(crate) fn shares_files_with(self, other: Self) -> bool {
        self.fact("file_store").is_string() && self.fact("file_store") == other.fact("file_store")
    }

    /// Whether a system text is for the servers of this API's maker, and not for the model.
    pub(crate) fn is_note_for_maker(self, text: &Value) -> bool {
        self.words("maker_notes").any(|start| text.text().starts_with(start))
    }

    /// What a block of media says about itself, for the model.
    pub(crate) fn caption_of(self, block: &Value) -> Option<Text> {
        block[self.fact("caption").as_str()?].word()
    }

    /// Whether the provider takes this reasoning of its own back.
    pub(crate) fn takes_back(self, reasoning: &Node<Part>) -> bool {
        let has_text = |path| !reasoning.json().all_at(path).is_empty();
        reasoning.is_sealed() || self.fact("plain_reasoning").as_str().is_some_and(has_text)
    }

    pub(crate) fn without_thinking(self, request: Value) -> Value {
        let request = self
            .words("thinking_fields")
            .fold(request, |request, path| request.removed(&spelled(&request, path)));
        // Anthropic refuses to clear thinking that was not asked for.
        let mut unless_about_thinking = |edit: &Value| {
            (!edit["type"].text().starts_with("clear_thinking")).then(|| edit.clone())
        };
        request.edited("context_management.edits.*", &mut unless_about_thinking).unwrap_or(request)
    }

    /// Whether a request would mean something else without the field, or the type of item, of this name.
    pub(crate) fn cannot_do_without(self, name: &str) -> bool {
        self.words("refused").any(|own| own == name)
    }

    /// The path to a field whose value in this request has no counterpart in another API.
    pub(crate) fn refused_value_in(self, request: &Value) -> Option<&'static str> {
        let mut refused = self.fact("refused_values").members().iter();
        refused
            .find(|(path, value)| request.at_path(&spelled(request, path)) == value)
            .map(|(path, _)| path.as_str())
    }

    /// The paths to the fields of a request that its reader passes over, or whose meaning no other API has.
    pub(crate) fn unread_fields(self, format: &dyn ModelApi, request: &Value) -> Vec<String> {
        let places = format.places();
        let mut read = vec!["model", "stream", places.history];
        read.extend(places.system.iter().map(|system| system.path));
        read.extend(places.choice.one_call.map(|(path, _)| path));
        read.extend(places.settings.iter().map(|(_, path)| *path));
        read.extend([format.layout().tool_lists, places.choice.fields, places.formats].concat());
        read.extend(self.words("unsaid").chain(self.words("thinking_fields")));
        read.retain(|path| !self.cannot_do_without(path));
        let read = Vec::from_iter(read.into_iter().map(|path| spelled(request, path)));
        let mut unread = Vec::new();
        add_unread(request, "", &read, &mut unread);
        let inner = self.words("inner_fields").map(|path| spelled(request, path));
        unread.extend(inner.filter(|path| !request.all_at(path).is_empty()));
        unread
    }

    /// An API that this message is evidently written in, unless it may be written in this one.
    pub(crate) fn other_api_of(self, message: &Value) -> Option<Self> {
        FACTS["marks"].items().iter().find_map(|mark| {
            let (words, apis) = (mark["words"].items(), mark["apis"].items());
            let found = message.all_at(mark["path"].text());
            let has_mark = found.iter().any(|value| words.is_empty() || words.contains(value));
            let is_own = apis.iter().any(|api| api.text() == self.as_str());
            Self::from_name(apis[0].text()).filter(|_| has_mark && !is_own)
        })
    }
}

fn add_unread(holder: &Value, start: &str, read: &[String], unread: &mut Vec<String>) {
    for (key, value) in holder.members().iter().filter(|(_, value)| !value.is_null()) {
        let (path, inner) = (format!("{start}{key}"), format!("{start}{key}."));
        if read.contains(&path) {
            continue;
        }
        match read.iter().any(|own| own.starts_with(&inner)) {
            true => add_unread(value, &inner, read, unread),
            false => unread.push(path),
        }
    }
}

/// What its API calls a block or an item.
pub(crate) fn type_of(block: &Value) -> &str {
    let first_key = || block.members().first().map_or("content", |(key, _)| key);
    block["type"].as_str().unwrap_or_else(first_key)
}

/// The text in a block that no other API has, which may be empty.
pub(crate) fn text_in(block: &Value) -> Value {
    let found = FACTS["texts"].items().iter().flat_map(|path| block.all_at(path.text()));
    Value::joined_strings(&Vec::from_iter(found.filter(|own| own.is_string()).cloned()), "\n")
}

/// A result's data without the object that Gemini's API demands around it, and whether it tells of an error.
pub(crate) fn unwrapped(data: &Value) -> (&Value, bool) {
    match data.members() {
        [(key, inner)] if matches!(key.as_str(), "output" | "error") => (inner, *key == "error"),
        _ => (data, false),
    }
}
