//! One call, as the model made it.

use crate::json::in_prose::{self, Prose};
use crate::json::{Dialect, Fault, Value, parse};
use crate::limits::Limits;
use crate::util::Text;

/// A call in a model's response, not yet decoded.
///
/// ```
/// let call = toolwire::Call::new("weather", r#"{"city": "Oslo"}"#).with_id("call_1");
/// assert!(call.is_complete());
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    id: Option<Text>,
    name: Text,
    arguments: Text,
    is_complete: bool,
    is_custom: bool,
}

impl Call {
    /// A call that came some other way, such as in an event of the Copilot SDK.
    pub fn new(name: &str, arguments: &str) -> Self {
        let [name, arguments] = [name, arguments].map(Text::copy);
        Self { id: None, name, arguments, is_complete: true, is_custom: false }
    }

    /// Gives it an id.
    #[must_use]
    pub fn with_id(self, id: &str) -> Self {
        Self { id: (!id.is_empty()).then(|| Text::copy(id)), ..self }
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
    pub(in crate::api) fn is_cut_off(&self) -> bool {
        !self.is_custom
            && !self.arguments.trim().is_empty()
            && parse(&self.arguments, Dialect::Strict)
                .is_err_and(|error| matches!(error.fault, Fault::Truncated))
    }

    pub(crate) fn id_value(&self) -> Value {
        self.id.clone().map_or(Value::NULL, Value::from)
    }

    /// For APIs that take back only an object.
    pub(in crate::api) fn arguments_object(&self) -> Value {
        let mended = |_| {
            in_prose::read(&self.arguments, Prose::Allowed, &Limits::DEFAULT)
                .map(|(value, _)| value)
        };
        let parsed = parse(&self.arguments, Dialect::Strict).or_else(mended).ok();
        parsed.filter(|value| value.as_object().is_some()).unwrap_or_else(Value::empty_object)
    }

    /// For those that take back text. Servers that parse the history refuse every later request
    /// for what is no object.
    pub(in crate::api) fn replayed_arguments(&self) -> Value {
        if !self.is_complete {
            return "{}".into();
        }
        match parse(&self.arguments, Dialect::Strict) {
            Ok(value) if value.as_object().is_some() => self.arguments.clone().into(),
            _ => self.arguments_object().to_string().into(),
        }
    }
}
