//! Mending a history on its own, without an exchange.

use std::fmt;

use super::outbound::{Changes, Recipient, mend};
use crate::api::Api;
use crate::conversation::Request;
use crate::diagnostics::{Change, Error};
use crate::facade::CompiledTools;
use crate::json::{Json, Value};
use crate::targets::Target;

/// Mends a conversation for a target, for an agent that changes its model on the way. The API stays
/// the same.
///
/// Ids and names become legal, every call gets a result, a result without a call becomes text,
/// arguments become objects, and a missing signature gets its placeholder.
///
/// ```
/// use toolwire::{Api, History, Json};
///
/// let messages: Json = r#"[{"role": "assistant", "content": [
///     {"type": "tool_use", "id": "functions.weather:0", "name": "weather", "input": {}}
/// ]}]"#.parse()?;
/// let mended = History::new(Api::Anthropic, &"anthropic".parse()?).mend(messages.items())?;
/// assert_eq!(mended.messages().len(), 2);
/// assert_eq!(mended.changes()[0].to_string(), "replaced-id at /messages/0");
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct History {
    api: Api,
    target: Target,
    model: String,
    tools: Option<CompiledTools>,
}

/// A history that its target takes.
#[derive(Clone, Debug)]
pub struct Mended {
    messages: Vec<Json>,
    changes: Vec<Change>,
}

impl History {
    /// For messages or items of this API, which will be sent to this target.
    pub fn new(api: Api, target: &Target) -> Self {
        Self { api, target: target.clone(), model: String::new(), tools: None }
    }

    /// Names the model, since only some of Gemini's demand signatures.
    pub fn model(self, model: &str) -> Self {
        Self { model: model.to_owned(), ..self }
    }

    /// Also writes each call to one of these tools as their model would have sent it. The calls must
    /// then be in the source's terms: with the tools' own names, and with decoded arguments.
    pub fn tools(self, tools: &CompiledTools) -> Self {
        Self { tools: Some(tools.clone()), ..self }
    }

    /// Mends the messages. Those that need nothing stay as they are.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](crate::ErrorCode::Unsupported) for an API that has no conversations, such as MCP.
    pub fn mend<'a>(&self, messages: impl IntoIterator<Item = &'a Json>) -> Result<Mended, Error> {
        let format = self.api.model()?;
        let key = format.places().history;
        let given =
            Value::nested(key, Value::array(messages.into_iter().map(|message| message.0.clone())));
        let mut request = Request { model: self.model.as_str().into(), ..format.read(&given) };
        // Compiled tools have their namespaces wherever the API does.
        let keeps_namespaces = self.api.layout().has_namespaces()
            && (self.tools.is_some() || self.target.history().namespaces);
        let (api, target, mut changes) = (self.api, &self.target, Changes::new(format));
        let to = Recipient {
            api,
            rules: format.rules(),
            target,
            demands: target.demands(api),
            keeps_namespaces,
            keeps_free_text: true,
        };
        mend(&mut request, self.tools.as_ref(), to, &mut changes);
        let messages = format.write(&request)[key]
            .items()
            .iter()
            .map(|message| Json(message.built()))
            .collect();
        Ok(Mended { messages, changes: changes.list })
    }
}

impl Mended {
    /// The messages or items to send.
    pub fn messages(&self) -> &[Json] {
        &self.messages
    }

    /// What was changed. Each path leads to a given message, as it would stand in a request.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("History")
            .field("api", &self.api)
            .field("target", &self.target)
            .finish_non_exhaustive()
    }
}
