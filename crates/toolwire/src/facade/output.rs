//! Structured output.

use super::compiled::Prepared;
use crate::api::common::request::OutputFormat;
use crate::api::{Api, Response};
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

    pub(crate) fn is_classic(&self) -> bool {
        self.is_classic
    }

    /// For a text that [`decode`](Self::decode) refused with this error: its value, if that is only
    /// invalid.
    pub(crate) fn restore_invalid(&self, text: &str, error: &Error) -> Option<Value> {
        self.compiled.restore_invalid(text, error, ToolNames::default())
    }

    /// An object of the fields to add to the request.
    ///
    /// For a provider with only a plain JSON mode, the fields ask for that mode, and
    /// [`prompt`](Self::prompt) must go into the request too.
    pub fn fields(&self, api: Api) -> Json {
        let output = OutputFormat {
            name: &self.name,
            schema: &self.compiled.schema().0,
            is_strict: self.compiled.is_strict(),
            is_classic: self.is_classic,
        };
        Json(match self.mode {
            OutputMode::Json => api.requests().json_mode_fields(&output),
            OutputMode::Schema | OutputMode::Grammar => api.requests().output_fields(&output),
        })
    }

    /// Text that states the schema, on a target where the model would otherwise never see it.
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

    /// Like [`fields`](Self::fields), but in a plain JSON mode also with the prompt, as the
    /// request's system text.
    pub fn fields_with_prompt(&self, api: Api) -> Json {
        let fields = self.fields(api);
        match self.prompt().filter(|_| self.has_only_json_mode()) {
            Some(prompt) => Json(fields.0.joined(&api.requests().system_fields(prompt.into()))),
            None => fields,
        }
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
