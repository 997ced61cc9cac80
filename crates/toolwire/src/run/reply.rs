//! Results to the messages that answer a turn's calls.

use crate::api::Api;
use crate::api::common::results::Placer;
use crate::conversation::Call;
use crate::json::Json;
use crate::result::{Media, ToolResult};
use crate::targets::Target;

/// Writes results in an API's form.
///
/// Media goes inside the result where the API takes it there, in a user message after the results
/// where it takes it only there, and otherwise as a short notice.
///
/// ```
/// use toolwire::{Api, Call, Reply, ToolResult};
///
/// let call = Call::new("weather", "{}").with_id("call_1");
/// let messages = Reply::new(Api::OpenAiChat).messages([(&call, &ToolResult::text("Rain."))]);
/// assert_eq!(messages[0].to_string(), r#"{"role":"tool","tool_call_id":"call_1","content":"Rain."}"#);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Reply {
    api: Api,
    target: Option<Target>,
    max_text_bytes: usize,
    separate_media: bool,
}

impl Reply {
    /// Sends whatever media the API takes, and text of any length.
    pub fn new(api: Api) -> Self {
        Self { api, target: None, max_text_bytes: usize::MAX, separate_media: false }
    }

    /// Sends only the media that this target's model takes, and only where it takes it.
    pub fn target(self, target: &Target) -> Self {
        Self { target: Some(target.clone()), ..self }
    }

    /// Cuts each result's text at this size, and says so in the result.
    pub fn max_text_bytes(self, max_text_bytes: usize) -> Self {
        Self { max_text_bytes, ..self }
    }

    /// Never puts media inside a result. A target that was given its model knows where that is needed.
    pub fn separate_media(self, separate_media: bool) -> Self {
        Self { separate_media, ..self }
    }

    /// The messages or items to append after the model's turn. For MCP and Copilot, one result
    /// object for each call.
    pub fn messages<'a>(
        &self,
        answers: impl IntoIterator<Item = (&'a Call, &'a ToolResult)>,
    ) -> Vec<Json> {
        let target_allows = |rule: fn(&Target, &str, bool) -> bool, media: &Media| {
            let is_elsewhere = !media.is_inline();
            self.target.as_ref().is_none_or(|target| rule(target, &media.media_type, is_elsewhere))
        };
        let takes_media = |media: &Media| target_allows(Target::takes_media, media);
        let takes_in_result =
            |media: &Media| !self.separate_media && target_allows(Target::takes_in_result, media);
        let room = self.max_text_bytes;
        let answers = answers.into_iter().map(|(call, result)| (call, result.capped(room)));
        let Ok(api) = self.api.model() else {
            let write =
                if self.api == Api::Mcp { ToolResult::to_mcp } else { ToolResult::to_copilot };
            return answers.map(|(_, result)| write(&result)).collect();
        };
        let mut placer = Placer::new(api.rules(), &takes_media, &takes_in_result);
        let results = answers.map(|(call, result)| placer.answer(call, &result, room)).collect();
        api.write_turns(&placer.turns(results)).into_iter().map(Json).collect()
    }
}
