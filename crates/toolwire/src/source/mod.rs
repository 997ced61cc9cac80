//! Reading a source: bytes to text, text to JSON, and JSON to a schema or to tools.

mod configuration;
mod declarations;
mod encoding;
mod event_stream;
mod function;
mod items_wrapper;
mod lines;
#[cfg(feature = "openapi")]
pub(crate) mod openapi;
mod parameters;
mod schema;
mod syntax;
mod tools;

use std::sync::Arc;

use serde::Serialize;

use crate::diagnostics::{Error, ErrorCode};
use crate::json::{self, Value};
use crate::limits::{Limit, Limits};
use crate::options::Options;
use crate::util::{Span, Text};
pub(crate) use declarations::read_function;
pub use encoding::decode_text;
use encoding::read_source;
pub(crate) use encoding::read_text;
#[cfg(feature = "openapi")]
pub(crate) use function::Lazy;
pub(crate) use function::{BuiltIn, Declaration, Function};
pub(crate) use items_wrapper::wrapped_array;
use lines::Lines;
pub use schema::Schema;
pub use syntax::Syntax;
pub use tools::Tools;
pub(crate) use tools::unknown_tool;

/// A parsed document that holds a schema or tools.
///
/// [`Schema::parse`] and [`Tools::parse`] are shortcuts. Use this type to name the syntax or set
/// limits, or when the document may hold either.
///
/// ```
/// use toolwire::{Options, Source, Syntax};
///
/// let source = Source::parse_with("city, nights int", Some(Syntax::Shorthand), &Options::new())?;
/// assert!(!source.holds_tools());
/// let schema = source.schema()?;
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Source {
    root: Value,
    /// The text that the spans index, if the author wrote it and we did not generate it.
    text: Option<Arc<Lines>>,
    /// Set when the caller has said whether the document holds tools, which overrides detection.
    holds_tools: Option<bool>,
    /// The limits that it was read under.
    limits: Limits,
}

impl Source {
    /// Reads UTF-8, UTF-16 or UTF-32 text, and detects its syntax.
    ///
    /// # Errors
    ///
    /// When the text is malformed. The error has the line and column.
    pub fn parse(input: impl AsRef<[u8]>) -> Result<Self, Error> {
        Self::parse_with(input, None, &Options::new())
    }

    /// Like [`parse`](Self::parse), within the options' limits. A given `syntax` replaces
    /// detection.
    ///
    /// # Errors
    ///
    /// When the text is malformed. The error has the line and column.
    pub fn parse_with(
        input: impl AsRef<[u8]>,
        syntax: Option<Syntax>,
        options: &Options,
    ) -> Result<Self, Error> {
        let (input, limits) = (input.as_ref(), &options.limits);
        limits.check(Limit::SourceBytes, input.len(), "the source")?;
        let mut text = read_source(input)?;
        if matches!(syntax, None | Some(Syntax::Json))
            && let Some(json) = event_stream::payloads(&text)
        {
            text = json.into();
        }
        Self::from_text(syntax.unwrap_or_else(|| Syntax::detect(&text)), text, limits)
    }

    fn from_text(syntax: Syntax, text: Text, limits: &Limits) -> Result<Self, Error> {
        if text.trim().is_empty() {
            return Err(Error::new(ErrorCode::Empty, "the source is empty"));
        }
        let root = syntax.parse(&text, limits)?;
        // The spans of a shorthand's schema index the JSON that it was expanded to.
        let text = (!syntax.expands(&text)).then(|| Lines::of(text));
        Ok(Self { root, text, holds_tools: None, limits: *limits })
    }

    /// Takes a `serde_json::Value`, or anything else that serialises as JSON, within the options'
    /// limits. With no text, later errors have a path but no line.
    ///
    /// # Errors
    ///
    /// When it does not serialise as JSON, or is past a limit.
    pub fn from_value(value: &impl Serialize, options: &Options) -> Result<Self, Error> {
        let root = syntax::parse_generated(json::serialise(value)?, &options.limits)?;
        Ok(Self { limits: options.limits, ..Self::made(root) })
    }

    /// A source for JSON that toolwire built, which has no text.
    pub(crate) fn made(root: Value) -> Self {
        Self { root, text: None, holds_tools: None, limits: Limits::DEFAULT }
    }

    /// Whether it holds tool declarations rather than a bare schema.
    pub fn holds_tools(&self) -> bool {
        self.holds_tools.unwrap_or_else(|| declarations::looks_like_tools(&self.root))
    }

    /// Whether it is an OpenAPI or Swagger document.
    pub fn is_openapi(&self) -> bool {
        self.holds_tools != Some(false) && declarations::is_openapi(&self.root)
    }

    /// Overrides detection: the document is tools, or with `false` a bare schema.
    #[must_use]
    pub fn holding_tools(self, holds_tools: bool) -> Self {
        Self { holds_tools: Some(holds_tools), ..self }
    }

    /// The source as a schema: a bare one, or the one in a structured-output envelope or request.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::UnsupportedSource`] when it holds tools instead.
    pub fn schema(&self) -> Result<Schema, Error> {
        declarations::schema(self)
    }

    /// The source as tools. A bare schema becomes one tool, named after its title or else `tool`.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::UnsupportedSource`] when it is neither. A fault in one tool is no error here:
    /// that tool is set aside when the others are compiled.
    pub fn tools(&self) -> Result<Tools, Error> {
        if self.is_openapi() {
            #[cfg(feature = "openapi")]
            return openapi::OpenApi::from_source(self)
                .and_then(|api| api.check_size().map(|()| api.tools()));
            #[cfg(not(feature = "openapi"))]
            return Err(Error::new(
                ErrorCode::UnsupportedSource,
                "reading OpenAPI needs toolwire's `openapi` feature",
            ));
        }
        declarations::tools(self).map(Tools::from_declarations)
    }

    pub(crate) fn root(&self) -> &Value {
        &self.root
    }

    pub(crate) fn text(&self) -> Option<&Text> {
        self.text.as_ref().map(|lines| &lines.text)
    }

    /// A part of this source, such as one tool, as the root from which paths start.
    fn part(&self, root: &Value) -> Self {
        Self { root: root.clone(), holds_tools: None, ..self.clone() }
    }

    pub(crate) fn path_to(&self, span: Span) -> String {
        json::pointer_to(&self.root, span)
    }

    /// Turns the error's span into a path, a line and a column.
    pub(crate) fn locate(&self, error: Error) -> Error {
        let span = error.span().unwrap_or_default();
        self.locate_at(error, span)
    }

    pub(crate) fn locate_at(&self, error: Error, span: Span) -> Error {
        let span = if span.len() == 0 { self.root.span } else { span };
        let error = error.at_path(self.path_to(span));
        match &self.text {
            Some(lines) => error.at_position(lines.position(span.start as usize)),
            None => error,
        }
    }

    /// The line and the column of an offset, if there is a text.
    pub(crate) fn position(&self, offset: usize) -> Option<(usize, usize)> {
        self.text.as_ref().map(|lines| lines.position(offset))
    }

    pub(crate) fn with_text(root: Value, text: Text) -> Self {
        Self { text: Some(Lines::of(text)), ..Self::made(root) }
    }
}
