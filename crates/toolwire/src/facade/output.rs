//! Structured output.

use super::compiled::Prepared;
use crate::api::{Api, Response};
use crate::conversation::OutputSchema;
use crate::decode::ToolNames;
use crate::diagnostics::Error;
use crate::facade::{Compiled, Decoded};
use crate::json::{Json, Value};
use crate::options::Options;
use crate::schema::shape::Role;
use crate::source::Schema;
use crate::targets::{OutputMode, Target};
use crate::util::Text;

/// A schema compiled as a structured output.
///
/// ```
/// use toolwire::{Api, Schema, Target};
///
/// let output = Schema::parse("[title, year int]")?.output(&Target::named("anthropic")?)?;
/// let fields = output.fields(Api::Anthropic); // merge these into the request
///
/// let films = output.decode(r#"{"items": [{"title": "Stalker", "year": 1979}]}"#)?;
/// assert_eq!(films.value().to_string(), r#"[{"title":"Stalker","year":1979}]"#);
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Output {
    compiled: Compiled,
    name: Text,
    mode: OutputMode,
    is_classic: bool,
}

impl Output {
    pub(super) fn new(schema: &Schema, target: &Target, options: &Options) -> Result<Self, Error> {
        let capabilities = target.capabilities(Role::Output);
        let name = schema.name.clone().unwrap_or("response_schema".into());
        Ok(Self {
            compiled: Prepared::new(schema, Role::Output, options)?.compile(target, |_| None)?,
            name: target.tool_capabilities().tool_names.assign(&[name], &[], "schema").remove(0),
            mode: capabilities.mode,
            is_classic: capabilities.classic,
        })
    }

    /// The compiled schema, with its report.
    pub fn compiled(&self) -> &Compiled {
        &self.compiled
    }

    /// What a request asks for.
    pub(crate) fn schema(&self) -> OutputSchema {
        OutputSchema {
            name: Some(self.name.clone()),
            description: None,
            schema: self.compiled.schema().0.clone(),
            is_strict: self.compiled.is_strict(),
            is_classic: self.is_classic,
        }
    }

    /// For a text that [`decode`](Self::decode) refused with this error: its value, if that is only
    /// invalid.
    pub(crate) fn restore_invalid(&self, text: &str, error: &Error) -> Option<Value> {
        Some(self.compiled.restore_invalid(text, error, ToolNames::default())?.value().0.clone())
    }

    /// An object of the fields to add to the request.
    ///
    /// For a provider with only a plain JSON mode, they ask for that mode and have system text that
    /// states the schema. On the chat API that text is in `messages`: put your own after it.
    pub fn fields(&self, api: Api) -> Json {
        Json(match self.mode {
            OutputMode::Json => api.fields_in_words(&self.schema(), &self.demand()),
            OutputMode::Schema | OutputMode::Grammar => api.tools().output_fields(&self.schema()),
        })
    }

    /// Text that states the schema, on a target whose model is not shown it as a schema. With only a
    /// JSON mode, the [`fields`](Self::fields) have this text already.
    pub fn prompt(&self) -> Option<String> {
        (self.mode != OutputMode::Schema).then(|| self.demand())
    }

    pub(crate) fn demand(&self) -> String {
        let demand =
            "Answer with one JSON object and nothing else. It must satisfy this JSON Schema:";
        format!("{demand}\n{}", self.compiled.schema())
    }

    pub(crate) fn has_only_json_mode(&self) -> bool {
        self.mode == OutputMode::Json
    }

    /// Unwraps, restores and validates the model's answer.
    ///
    /// # Errors
    ///
    /// As for [`Compiled::decode`].
    pub fn decode(&self, text: &str) -> Result<Decoded, Error> {
        self.compiled.decode(text)
    }

    /// Like [`decode`](Self::decode), for a whole response.
    ///
    /// # Errors
    ///
    /// Also [`ErrorCode::Refused`](crate::ErrorCode::Refused), and
    /// [`ErrorCode::Truncated`](crate::ErrorCode::Truncated) for an answer that ran out of tokens.
    pub fn decode_response(&self, response: &Response) -> Result<Decoded, Error> {
        self.decode(response.answer()?)
    }
}
