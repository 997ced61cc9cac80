//! Mending a history on its own, without an exchange.

use std::fmt;

use super::outbound::{Changes, Recipient, convert_history, fit, lower_deferred, mend};
use crate::api::Api;
use crate::conversation::{Node, Request, Turn};
use crate::diagnostics::{Change, Error, ErrorCode};
use crate::facade::CompiledTools;
use crate::json::{Json, Value};
use crate::targets::Target;

/// Mends a conversation for a target, for an agent that changes its model on the way. With
/// [`from_api`](Self::from_api) it also converts one from another API.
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
    from_api: Api,
    target: Target,
    model: String,
    tools: Option<CompiledTools>,
}

/// A history that its target takes.
#[derive(Clone, Debug)]
pub struct Mended {
    messages: Vec<Json>,
    system: Option<String>,
    changes: Vec<Change>,
    left_out: Vec<String>,
}

impl History {
    /// For messages or items of this API, which will be sent to this target.
    pub fn new(api: Api, target: &Target) -> Self {
        Self { api, from_api: api, target: target.clone(), model: String::new(), tools: None }
    }

    /// Says that the messages are in another API, from which they are to be converted. Only its own
    /// provider can read a model's reasoning, so that is dropped.
    pub fn from_api(self, from_api: Api) -> Self {
        Self { from_api, ..self }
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
    /// [`Unsupported`](crate::ErrorCode::Unsupported) for an API that has no conversations, such as MCP, for a message that
    /// is evidently in another API than the one named, and for one that cannot be converted.
    pub fn mend<'a>(&self, messages: impl IntoIterator<Item = &'a Json>) -> Result<Mended, Error> {
        let (format, from) = (self.api.model()?, self.from_api.model()?);
        let messages = Value::array(messages.into_iter().map(|message| message.0.clone()));
        self.check_api(messages.items())?;
        let mut request = Request {
            model: self.model.as_str().into(),
            ..from.read(&Value::nested(from.places().history, messages))
        };
        let (api, target, mut changes) = (self.api, &self.target, Changes::new(from));
        let is_same = self.from_api == api;
        let to = Recipient {
            client: self.from_api,
            api,
            rules: format.rules(),
            target,
            demands: target.demands(api),
            // Compiled tools have their namespaces wherever the API does.
            keeps_namespaces: api.layout().has_namespaces()
                && (self.tools.is_some() || target.history().namespaces),
            keeps_free_text: is_same,
        };
        if is_same {
            mend(&mut request, self.tools.as_ref(), to, &mut changes);
        } else {
            request.json = Value::NULL;
            lower_deferred(&mut request, self.tools.as_ref(), false);
            convert_history(&mut request, self.tools.as_ref(), to, &mut changes)?;
            fit(&mut request, to, &mut changes);
        }
        let system = request.system.take_if(|_| format.places().system.is_some());
        let texts = |turn: Node<Turn>| {
            Vec::from_iter(turn.parts.iter().filter_map(|part| part.prose()?.as_str())).join("\n\n")
        };
        let written = format.write(&request);
        Ok(Mended {
            messages: written[format.places().history]
                .items()
                .iter()
                .map(|message| Json(message.built()))
                .collect(),
            system: system.map(texts),
            changes: changes.list,
            left_out: Vec::from_iter(changes.left_out),
        })
    }

    fn check_api(&self, messages: &[Value]) -> Result<(), Error> {
        let other = messages
            .iter()
            .enumerate()
            .find_map(|(at, own)| Some((at, self.from_api.other_api_of(own)?)));
        let Some((position, other)) = other else { return Ok(()) };
        let message = format!(
            "message {position} is not in the form of {}, but looks like one of {other}",
            self.from_api
        );
        Err(Error::new(ErrorCode::Unsupported, message)
            .suggest("name the history's own API as the one to convert from".to_owned()))
    }
}

impl Mended {
    /// The messages or items to send.
    pub fn messages(&self) -> &[Json] {
        &self.messages
    }

    /// The text of the system messages that began a converted history, where the new API has a field for it.
    pub fn system(&self) -> Option<&str> {
        self.system.as_deref()
    }

    /// The kinds of content that the new API has no counterpart for.
    pub fn left_out(&self) -> &[String] {
        &self.left_out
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
