//! A schema as its author wrote it.

use std::str::FromStr;

use serde::Serialize;

use crate::diagnostics::{Change, ChangeCode, Error, Log};
use crate::json::{Json, Strictness, Value, parse_within};
use crate::options::Options;
use crate::schema::{Draft, Graph, mend};
use crate::source::{Function, Source};
use crate::util::{Span, Text};

/// One schema, not yet compiled: a tool's parameters, or the shape of a structured output.
///
/// ```
/// use toolwire::{Schema, Target};
///
/// let schema = Schema::parse("city, nights? int")?;
/// let compiled = schema.compile(&Target::named("openai-strict")?)?;
///
/// let decoded = compiled.decode(r#"{"city": "Oslo", "nights": null}"#)?;
/// assert_eq!(decoded.value().to_string(), r#"{"city":"Oslo"}"#);
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Schema {
    written: Value,
    /// Where paths start: the tool, or else the whole document.
    source: Source,
    /// The name that came with it, for APIs that want one for a structured output.
    pub(crate) name: Option<Text>,
}

impl Schema {
    /// Reads JSON Schema, an OpenAPI or Gemini schema object, the shorthand, or a plist.
    ///
    /// # Errors
    ///
    /// When the text is malformed. Faults in the schema itself show when it is compiled.
    pub fn parse(input: impl AsRef<[u8]>) -> Result<Self, Error> {
        Source::parse(input)?.schema()
    }

    /// Takes a `serde_json::Value`, or anything else that serialises as a schema.
    ///
    /// # Errors
    ///
    /// When it does not serialise as JSON.
    pub fn from_value(value: &impl Serialize) -> Result<Self, Error> {
        let source = Source::from_value(value, &Options::for_own_values())?;
        Ok(Self::in_source(source.root(), &source))
    }

    /// The schema of a Rust type.
    #[cfg(feature = "schemars")]
    pub fn of<T: schemars::JsonSchema>() -> Self {
        // Only a type nested past our limits could fail, and that shows when it is compiled.
        Self::from_value(&schemars::schema_for!(T)).unwrap_or_else(|_| Self::made(false.into()))
    }

    pub(crate) fn without_parameters() -> Self {
        Self::made(Value::typed("object"))
    }

    fn made(schema: Value) -> Self {
        Self::in_source(&schema, &Source::made(schema.clone()))
    }

    /// The schema as it is understood, with its generator's faults corrected.
    ///
    /// # Errors
    ///
    /// When it is invalid in a way that has no single correction.
    pub fn mended(&self) -> Result<(Json, Vec<Change>), Error> {
        let mut log = Log::default();
        self.graph(&Options { limits: self.source.limits, ..Options::new() }, &mut log)?;
        let value = self.value(&mut Log::default());
        let mended = mend(&value, Draft::of(&value), &mut Log::default());
        Ok((Json(mended), log.changes(|span| self.path_to(span))))
    }

    pub(crate) fn written(&self) -> &Value {
        &self.written
    }

    pub(crate) fn in_source(written: &Value, source: &Source) -> Self {
        Self { written: written.clone(), source: source.clone(), name: None }
    }

    pub(crate) fn named(self, name: Option<&Text>) -> Self {
        Self { name: name.cloned(), ..self }
    }

    pub(crate) fn into_function(self) -> Function {
        let title =
            self.written.get("title").and_then(Value::as_text).filter(|title| !title.is_empty());
        Function {
            name: self.name.as_ref().or(title).cloned().unwrap_or("tool".into()),
            prefix: None,
            description: None,
            fields: Vec::new(),
            origin: None,
            namespace: None,
            shares_name: false,
            source: self.source.clone(),
            output: None,
            log: Log::default(),
            parameters: self,
        }
    }

    pub(crate) fn graph(&self, options: &Options, log: &mut Log) -> Result<Graph, Error> {
        Graph::read(&self.value(log), options, log).map_err(|error| self.locate(error))
    }

    /// The schema's JSON, parsed first if it came as a string, which is how some clients store it.
    fn value(&self, log: &mut Log) -> Value {
        let inner = self
            .written
            .as_text()
            .and_then(|text| parse_within(text, Strictness::File, &self.source.limits).ok())
            .filter(Value::is_container);
        if inner.is_some() {
            log.note(ChangeCode::Mended, Span::default(), "the schema is JSON text");
        }
        inner.unwrap_or_else(|| self.written.clone())
    }

    /// The span to report. Spans inside a schema that came as a string do not index the source, so
    /// the whole schema's span stands in for them, and for empty spans.
    fn own_span(&self, span: Span) -> Span {
        if span.len() == 0 || self.written.as_text().is_some() { self.written.span } else { span }
    }

    pub(crate) fn path_to(&self, span: Span) -> String {
        self.source.path_to(self.own_span(span))
    }

    pub(crate) fn locate(&self, error: Error) -> Error {
        let span = self.own_span(error.span().unwrap_or_default());
        self.source.locate_at(error, span)
    }
}

impl FromStr for Schema {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text)
    }
}
