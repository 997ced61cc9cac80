//! One call, as the model made it.

use super::ToolName;
use crate::diagnostics::{Error, ErrorCode};
use crate::json::in_prose::{self, Prose};
use crate::json::{Fault, Json, Strictness, Value, parse};
use crate::limits::Limits;
use crate::util::Text;

/// A call in a model's response, not yet decoded.
///
/// ```
/// let call = toolwire::Call::new("weather", r#"{"city": "Oslo"}"#).with_id("call_1");
/// assert!(call.is_complete());
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Call {
    pub(crate) id: Option<Text>,
    pub(crate) tool: ToolName,
    /// As JSON text, unless its tool takes free text.
    pub(crate) arguments: Text,
    pub(crate) form: ArgumentForm,
    pub(crate) kind: CallKind,
    pub(crate) is_complete: bool,
    pub(crate) caller: Option<Json>,
    pub(crate) toolset_name: Option<Text>,
    /// The opaque state that the provider wants back with it.
    pub(crate) signature: Option<Text>,
    /// The id under which the provider has stored it, beside the one that its result repeats.
    pub(crate) item_id: Option<Text>,
    /// Whether it, or its result, says that a result may still come in a later turn.
    pub(crate) stays_open: bool,
    /// Whether it has the old form without ids, in which a result stays where it is.
    pub(crate) is_old_form: bool,
}

/// How a call's JSON has its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ArgumentForm {
    Text,
    Value,
    Missing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CallKind {
    Function,
    FreeText,
    /// A call to the client's own search for tools.
    Search,
}

impl Call {
    /// A call that came some other way, such as in an event of the Copilot SDK.
    pub fn new(name: &str, arguments: &str) -> Self {
        Self::of(name.into(), arguments.into())
    }

    pub(crate) fn of(name: Text, arguments: Text) -> Self {
        Self {
            id: None,
            tool: name.into(),
            arguments,
            form: ArgumentForm::Text,
            kind: CallKind::Function,
            is_complete: true,
            caller: None,
            toolset_name: None,
            signature: None,
            item_id: None,
            stays_open: false,
            is_old_form: false,
        }
    }

    /// Gives it an id.
    #[must_use]
    pub fn with_id(self, id: &str) -> Self {
        Self { id: unless_empty(id), ..self }
    }

    /// Gives it a [`namespace`](Self::namespace).
    #[must_use]
    pub fn with_namespace(self, namespace: &str) -> Self {
        Self { tool: ToolName { namespace: unless_empty(namespace), ..self.tool }, ..self }
    }

    /// Gives it a [`caller`](Self::caller).
    #[must_use]
    pub fn with_caller(self, caller: Json) -> Self {
        Self { caller: Some(caller).filter(|caller| !caller.is_null()), ..self }
    }

    /// Gives it a [`toolset_name`](Self::toolset_name).
    #[must_use]
    pub fn with_toolset_name(self, name: &str) -> Self {
        Self { toolset_name: unless_empty(name), ..self }
    }

    /// Marks it as one that the provider did not finish.
    #[must_use]
    pub fn incomplete(self) -> Self {
        Self { is_complete: false, ..self }
    }

    /// Marks it as a call to one of OpenAI's custom tools, whose input is free text.
    #[must_use]
    pub fn custom(self) -> Self {
        Self { kind: CallKind::FreeText, ..self }
    }

    /// Gemini and Ollama may give none. Where an API needs one and a server gave none, it is made up.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// The name that the model used.
    pub fn name(&self) -> &str {
        &self.tool.name
    }

    /// The model's text.
    pub fn arguments(&self) -> &str {
        &self.arguments
    }

    /// A call that is not complete must be answered, but never run.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Whether it calls a custom tool.
    pub fn is_custom(&self) -> bool {
        self.kind == CallKind::FreeText
    }

    /// The namespace of its tool, on the Responses API. Two namespaces may hold the same name.
    pub fn namespace(&self) -> Option<&str> {
        self.tool.namespace.as_deref()
    }

    /// Who made the call, such as a program that the model wrote. On the Responses API its result
    /// repeats this, so that the program goes on.
    pub fn caller(&self) -> Option<&Json> {
        self.caller.as_ref()
    }

    /// The Anthropic toolset that its tool belongs to. Its result repeats this.
    pub fn toolset_name(&self) -> Option<&str> {
        self.toolset_name.as_deref()
    }

    /// The error for a call that is not [complete](Self::is_complete).
    pub(crate) fn cut_off() -> Error {
        let error = Error::new(ErrorCode::Truncated, "the call was cut off before it was finished");
        error.suggest("send all of it again, in smaller parts if it is long".to_owned())
    }

    /// Some routers report a call that ran out of tokens as finished.
    pub(crate) fn is_cut_off(&self) -> bool {
        !self.is_custom()
            && !self.arguments.trim().is_empty()
            && parse(&self.arguments, Strictness::Strict)
                .is_err_and(|error| matches!(error.fault, Fault::Truncated))
    }

    /// Whether both call one tool with the same arguments, however those are spaced.
    pub(crate) fn asks_the_same(&self, other: &Self) -> bool {
        let parsed = |call: &Self| parse(&call.arguments, Strictness::Strict).ok();
        // Spacing does not make a text a hundred times as long. Without this bound, each of many
        // short calls with a long call's id would have the long one parsed again.
        self.arguments.len() / 100 <= other.arguments.len()
            && self.tool == other.tool
            && (self.arguments == other.arguments
                || parsed(self).is_some_and(|value| Some(value) == parsed(other)))
    }

    /// Whether a writer would make the same of both.
    pub(super) fn is_written_as(&self, other: &Self) -> bool {
        (&self.id, &self.tool, &self.arguments) == (&other.id, &other.tool, &other.arguments)
            && (self.form, self.kind, self.is_complete)
                == (other.form, other.kind, other.is_complete)
            && (&self.signature, &self.item_id) == (&other.signature, &other.item_id)
            && self.is_old_form == other.is_old_form
    }

    pub(crate) fn id_value(&self) -> Value {
        self.id.clone().map_or(Value::NULL, Value::from)
    }

    /// The object that its arguments spell, after repairs to their syntax, or else an empty one.
    pub(crate) fn arguments_object(&self) -> Value {
        let mended = |_| {
            in_prose::read(&self.arguments, Prose::Allowed, &Limits::DEFAULT)
                .map(|(value, _)| value)
        };
        let parsed = parse(&self.arguments, Strictness::Strict).or_else(mended).ok();
        parsed.filter(|value| value.as_object().is_some()).unwrap_or_else(Value::empty_object)
    }
}

/// The [`caller`](Call::caller) does not count: it says how a call came about, not what it asks for.
impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        (self.id(), self.name(), self.arguments()) == (other.id(), other.name(), other.arguments())
            && (self.is_complete, self.kind) == (other.is_complete, other.kind)
            && (self.namespace(), self.toolset_name()) == (other.namespace(), other.toolset_name())
    }
}

impl Eq for Call {}

fn unless_empty(text: &str) -> Option<Text> {
    (!text.is_empty()).then(|| Text::copy(text))
}
