//! What an exchange must know of an API to rewrite a whole request and its answer in place.
//!
//! A path is keys with dots between them, in which `*` stands for each item of a list.

mod answer;
mod history;
mod paths;
mod text;

use crate::json::Value;
pub(crate) use answer::{AnswerLayout, CallOrder, EventWriter, SentCall, Split, event_name};
pub(crate) use history::{CallShape, Grouping, HistoryLayout, IdRule, ResultShape};
pub(crate) use paths::TextPaths;
pub(crate) use text::{TextLayout, appended};

pub(crate) struct Rewriting {
    pub(crate) request: RequestPlaces,
    pub(crate) history: HistoryLayout,
    pub(crate) answer: AnswerLayout,
    pub(crate) text: TextLayout,
    pub(crate) events: &'static dyn EventWriter,
}

pub(crate) struct RequestPlaces {
    /// How the URL's path ends.
    pub(crate) endpoints: &'static [&'static str],
    /// What stands before the model's name in the URL's path, unless the body names the model.
    pub(crate) model_after: Option<&'static str>,
    pub(crate) streaming: Streaming,
    /// Where tools are named outside their declarations and calls: the path to an object and the
    /// key in it, or the path to a string and no key.
    pub(crate) tool_names: &'static [(&'static str, &'static str)],
    /// The fields that are refused in a request without tools.
    pub(crate) beside_tools: &'static [&'static str],
    pub(crate) outputs: &'static [OutputPlace],
    pub(crate) choice: ChoicePlaces,
    /// The flag that has the client fetch the answer later, with a request that has no tools.
    pub(crate) background: Option<&'static str>,
    /// The field that names tools which the provider has stored.
    pub(crate) stored_tools: Option<&'static str>,
}

/// Where a request says which tools the model must or may call.
pub(crate) struct ChoicePlaces {
    /// The paths to the fields that hold all of the following but the flag.
    pub(crate) fields: &'static [&'static str],
    /// The paths to a word such as `auto` or `none`. An empty object stands for its own key.
    pub(crate) modes: &'static [&'static str],
    /// The paths to the names of the only tools that may be called.
    pub(crate) names: &'static [&'static str],
    /// The path to a flag, with the value of it that forbids parallel calls.
    pub(crate) one_call: Option<(&'static str, bool)>,
}

impl ChoicePlaces {
    pub(crate) const NONE: Self = Self { fields: &[], modes: &[], names: &[], one_call: None };
}

/// How a request asks for a stream.
pub(crate) enum Streaming {
    Endpoint(&'static str),
    /// By its field `stream`.
    Field {
        default: bool,
    },
}

/// Where a request has an output schema.
pub(crate) struct OutputPlace {
    /// The path to the object that has these keys.
    pub(crate) holder: &'static str,
    pub(crate) key: &'static str,
    /// The key for a schema in Gemini's classic dialect.
    pub(crate) classic_key: Option<&'static str>,
    /// The key that may ask for something other than JSON.
    pub(crate) media_type_key: Option<&'static str>,
    pub(crate) has_strict_flag: bool,
}

impl OutputPlace {
    pub(crate) const fn at(holder: &'static str, key: &'static str) -> Self {
        Self { holder, key, classic_key: None, media_type_key: None, has_strict_flag: false }
    }
}

/// For a question that an API always answers with no.
pub(crate) fn never(_: &Value) -> bool {
    false
}
