//! All that a target says, for one model or where none is named.

use super::glob::glob_matches;
use super::{Capabilities, Demands, HistoryFacts};
use crate::api::{Api, ToolChoice};
use crate::util::named_enum;

named_enum! {
    /// How far a request may force the model to call a tool.
    pub(crate) enum Forcing {
        /// It may demand a call, and name the tool.
        Tool = "tool",
        /// It may demand a call, but not name the tool.
        Call = "call",
        /// The model always decides.
        None = "none",
    }
}

impl Forcing {
    pub(crate) fn takes(self, choice: ToolChoice<'_>) -> bool {
        match choice {
            ToolChoice::Auto | ToolChoice::None => true,
            ToolChoice::Required => self != Self::None,
            ToolChoice::Tool(_) => self == Self::Tool,
        }
    }
}

#[derive(Clone)]
pub(super) struct Facts {
    /// The name to go by, where a client's facts lie over those of the file.
    pub(super) name: Option<String>,
    pub(super) api: Api,
    /// Patterns for the media types that the model takes. `None` when the file does not say.
    pub(super) media: Option<Vec<String>>,
    /// Likewise for those that it takes inside a tool's result.
    pub(super) media_in_results: Option<Vec<String>>,
    pub(super) forcing: Forcing,
    pub(super) history: HistoryFacts,
    /// For each API.
    pub(super) demands: [Demands; Api::ALL.len()],
    pub(super) tools: Capabilities,
    pub(super) output: Capabilities,
    /// Which of the file's layers for single models are included.
    pub(super) model_layers: Vec<usize>,
}

impl Default for Facts {
    fn default() -> Self {
        Self {
            name: None,
            api: Api::OpenAiChat,
            media: None,
            media_in_results: None,
            forcing: Forcing::Tool,
            history: HistoryFacts::default(),
            demands: Default::default(),
            tools: Capabilities::default(),
            output: Capabilities::default(),
            model_layers: Vec::new(),
        }
    }
}

/// Whether one of the patterns, if there are any, covers a media type. For media that is only a URL
/// or a file id (`is_elsewhere`) the exact type may be unknown, so its kind, such as `image`, is
/// enough.
pub(super) fn covers(patterns: Option<&[String]>, media_type: &str, is_elsewhere: bool) -> bool {
    let covers = |pattern: &String| {
        glob_matches(pattern, media_type)
            || (is_elsewhere && pattern.split('/').next() == media_type.split('/').next())
    };
    patterns.is_none_or(|patterns| patterns.iter().any(covers))
}
