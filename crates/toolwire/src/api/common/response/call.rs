//! One call, as the model made it.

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
    id: Option<Text>,
    name: Text,
    arguments: Text,
    is_complete: bool,
    is_custom: bool,
    namespace: Option<Text>,
    caller: Option<Json>,
    toolset_name: Option<Text>,
}

impl Call {
    /// A call that came some other way, such as in an event of the Copilot SDK.
    pub fn new(name: &str, arguments: &str) -> Self {
        let [name, arguments] = [name, arguments].map(Text::copy);
        let (id, namespace, caller, toolset_name) = Default::default();
        let (is_complete, is_custom) = (true, false);
        Self { id, name, arguments, is_complete, is_custom, namespace, caller, toolset_name }
    }

    /// Gives it an id.
    #[must_use]
    pub fn with_id(self, id: &str) -> Self {
        Self { id: unless_empty(id), ..self }
    }

    /// Gives it a [`namespace`](Self::namespace).
    #[must_use]
    pub fn with_namespace(self, namespace: &str) -> Self {
        Self { namespace: unless_empty(namespace), ..self }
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
        Self { is_custom: true, ..self }
    }

    /// Gemini and Ollama may give none. Where an API needs one and a server gave none, it is made up.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// The name that the model used.
    pub fn name(&self) -> &str {
        &self.name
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
        self.is_custom
    }

    /// The namespace of its tool, on the Responses API. Two namespaces may hold the same name.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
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

    /// Takes the namespace, the caller and the toolset from an object that has those keys.
    pub(in crate::api) fn with_routing(self, item: &Value) -> Self {
        self.with_namespace(item["namespace"].text())
            .with_caller(Json(item["caller"].clone()))
            .with_toolset_name(item["toolset_name"].text())
    }

    /// `arguments` is the model's text or, where the provider has parsed that, its value.
    pub(in crate::api) fn read(id: &Value, name: &Value, arguments: &Value) -> Self {
        let text = match arguments.as_str() {
            _ if arguments.is_null() => "{}".to_owned(),
            Some(text) => text.to_owned(),
            None => arguments.to_string(),
        };
        Self::new(name.text(), &text).with_id(id.text())
    }

    /// Some routers report a call that ran out of tokens as finished.
    pub(crate) fn is_cut_off(&self) -> bool {
        !self.is_custom
            && !self.arguments.trim().is_empty()
            && parse(&self.arguments, Strictness::Strict)
                .is_err_and(|error| matches!(error.fault, Fault::Truncated))
    }

    /// Whether both call one tool with the same arguments, however those are spaced.
    pub(super) fn asks_the_same(&self, other: &Self) -> bool {
        let parsed = |call: &Self| parse(&call.arguments, Strictness::Strict).ok();
        // Spacing does not make a text a hundred times as long. Without this bound, each of many
        // short calls with a long call's id would have the long one parsed again.
        self.arguments.len() / 100 <= other.arguments.len()
            && (&self.name, &self.namespace) == (&other.name, &other.namespace)
            && (self.arguments == other.arguments
                || parsed(self).is_some_and(|value| Some(value) == parsed(other)))
    }

    /// The name for the replayed turn. A model may invent one that its API refuses to take back,
    /// which would fail every later request. `also` has the characters that the API takes beside
    /// letters, digits, `_` and `-`.
    pub(in crate::api) fn replayed_name(&self, also: &str, longest: usize) -> Value {
        let is_legal = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c) || also.contains(c);
        let legal = self.name.chars().map(|c| if is_legal(c) { c } else { '_' }).take(longest);
        if self.name.is_empty() { "unnamed".into() } else { legal.collect::<String>().into() }
    }

    pub(crate) fn id_value(&self) -> Value {
        self.id.clone().map_or(Value::NULL, Value::from)
    }

    /// The arguments for the replayed turn, on APIs that take only an object.
    pub(crate) fn arguments_object(&self) -> Value {
        let mended = |_| {
            in_prose::read(&self.arguments, Prose::Allowed, &Limits::DEFAULT)
                .map(|(value, _)| value)
        };
        let parsed = parse(&self.arguments, Strictness::Strict).or_else(mended).ok();
        parsed.filter(|value| value.as_object().is_some()).unwrap_or_else(Value::empty_object)
    }

    /// The arguments for the replayed turn, on APIs that take them as text. They must spell an
    /// object, or a server that parses the history refuses every later request.
    pub(in crate::api) fn replayed_arguments(&self) -> Value {
        if !self.is_complete {
            return "{}".into();
        }
        match parse(&self.arguments, Strictness::Strict) {
            Ok(value) if value.as_object().is_some() => self.arguments.clone().into(),
            _ => self.arguments_object().to_string().into(),
        }
    }
}

/// The [`caller`](Call::caller) does not count: it says how a call came about, not what it asks for.
impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        (self.id(), self.name(), self.arguments()) == (other.id(), other.name(), other.arguments())
            && (self.is_complete, self.is_custom) == (other.is_complete, other.is_custom)
            && (self.namespace(), self.toolset_name()) == (other.namespace(), other.toolset_name())
    }
}

impl Eq for Call {}

fn unless_empty(text: &str) -> Option<Text> {
    (!text.is_empty()).then(|| Text::copy(text))
}
