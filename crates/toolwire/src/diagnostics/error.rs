//! Errors: a stable name, a place, a cause and, where there is one, a suggestion.

use std::fmt;

use super::Problem;
use crate::limits::{self, Exceeded};
use crate::util::{Span, inert, named_enum};

named_enum! {
    /// What went wrong. Programs may rely on these names; messages may be reworded.
    #[non_exhaustive]
    pub enum ErrorCode {
        /// The bytes are not UTF-8, UTF-16 or UTF-32.
        InvalidEncoding = "invalid-encoding",
        /// The text is not JSON.
        InvalidJson = "invalid-json",
        /// The text is not YAML, or has no JSON equivalent.
        InvalidYaml = "invalid-yaml",
        /// The text is not a property list.
        InvalidPlist = "invalid-plist",
        /// The source, or a shorthand object, has nothing in it.
        Empty = "empty",
        /// Shorthand: a bracket, brace or quote has no partner.
        UnbalancedBracket = "unbalanced-bracket",
        /// A shorthand field, or a tool, has no name.
        MissingName = "missing-name",
        /// Shorthand: two fields share a name.
        DuplicateField = "duplicate-field",
        /// Shorthand: words follow a type where no description may.
        UnexpectedText = "unexpected-text",
        /// Shorthand: an abbreviation fits two types.
        AmbiguousType = "ambiguous-type",
        /// No type has this name.
        UnknownType = "unknown-type",
        /// The source holds something other than what was asked for.
        UnsupportedSource = "unsupported-source",
        /// A keyword has a value that it cannot have.
        InvalidSchema = "invalid-schema",
        /// A `pattern` is not a regular expression.
        InvalidPattern = "invalid-pattern",
        /// A `$ref` points at nothing.
        DanglingRef = "dangling-ref",
        /// A `$ref` points into another document, which is never fetched.
        RemoteRef = "remote-ref",
        /// References go round in a circle without stepping into a property or an item.
        CircularRef = "circular-ref",
        /// The schema admits no value.
        Unsatisfiable = "unsatisfiable",
        /// The input is past one of the library's own limits.
        LimitExceeded = "limit-exceeded",
        /// No target has this name.
        UnknownTarget = "unknown-target",
        /// A target file has a key or a value that it cannot have.
        InvalidTarget = "invalid-target",
        /// No API has this name.
        UnknownApi = "unknown-api",
        /// No rule of `check` has this name.
        UnknownRule = "unknown-rule",
        /// There is no limit of this name.
        UnknownLimit = "unknown-limit",
        /// Options that were given as JSON have a key or a value that they cannot have.
        InvalidOptions = "invalid-options",
        /// An operation of an OpenAPI document is malformed.
        InvalidOperation = "invalid-operation",
        /// There is no absolute URL to send an operation's requests to.
        NoServer = "no-server",
        /// Two tools share a name.
        DuplicateTool = "duplicate-tool",
        /// A provider's built-in tool, such as its web search, was given to another provider's API.
        ForeignTool = "foreign-tool",
        /// There are more tools than the target takes in one request.
        TooManyTools = "too-many-tools",
        /// No tool has this name.
        UnknownTool = "unknown-tool",
        /// The model's JSON was cut off.
        Truncated = "truncated",
        /// The model's text holds several different objects, as when two calls were joined.
        MultipleObjects = "multiple-objects",
        /// A backslash starts no valid escape, so no backslash in the text has a certain meaning.
        AmbiguousEscape = "ambiguous-escape",
        /// A key has two different values.
        RepeatedKey = "repeated-key",
        /// A key or a value could be repaired in two ways.
        AmbiguousValue = "ambiguous-value",
        /// The value does not satisfy the schema.
        InvalidArguments = "invalid-arguments",
        /// The source admits the value, but the compiled schema shuts it out.
        NotEncodable = "not-encodable",
        /// The provider answered with an error, which the message quotes.
        ProviderError = "provider-error",
        /// The response stops short, is damaged, or belongs to another API.
        InvalidResponse = "invalid-response",
        /// The model refused to answer, or a filter stopped it.
        Refused = "refused",
        /// A tool's result is not in the form that it is said to be in.
        InvalidResult = "invalid-result",
        /// The API has no way to say this.
        Unsupported = "unsupported",
        /// The value does not fit the Rust type.
        TypeMismatch = "type-mismatch",
        /// The conversion would round a number.
        InexactNumber = "inexact-number",
        /// The model had to call a tool, and did not.
        MissingCall = "missing-call",
    }
}

/// Why something could not be read, compiled, encoded or decoded.
///
/// ```
/// use toolwire::{ErrorCode, Schema};
///
/// let compiled = Schema::parse("nights int")?.compile(&"anthropic".parse()?)?;
/// let error = compiled.decode(r#"{"nights": "a few"}"#).unwrap_err();
/// assert_eq!(error.code(), ErrorCode::InvalidArguments);
/// assert_eq!(error.problems()[0].path(), "/nights");
/// assert_eq!(error.feedback(), r#"/nights: expected an integer, got "a few""#);
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    code: ErrorCode,
    message: String,
    suggestion: Option<String>,
    tool: Option<String>,
    path: Option<String>,
    position: Option<(usize, usize)>,
    problems: Vec<Problem>,
    /// Inner stages know only the span. `Source::locate` turns it into a path and a position.
    span: Option<Span>,
}

impl Error {
    /// The kind of error.
    pub fn code(&self) -> ErrorCode {
        self.0.code
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What would work.
    pub fn suggestion(&self) -> Option<&str> {
        self.0.suggestion.as_deref()
    }

    /// The tool that the error is about.
    pub fn tool(&self) -> Option<&str> {
        self.0.tool.as_deref()
    }

    /// A JSON Pointer into the source. For a tool it starts at the tool: `/inputSchema/…`.
    pub fn path(&self) -> Option<&str> {
        self.0.path.as_deref()
    }

    /// The line in the text, from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.position.map(|(line, _)| line)
    }

    /// The column in the text, in characters from 1.
    pub fn column(&self) -> Option<usize> {
        self.0.position.map(|(_, column)| column)
    }

    /// What is wrong with a value, place by place.
    pub fn problems(&self) -> &[Problem] {
        &self.0.problems
    }

    /// What to tell the model whose answer was refused, in the names that it was shown.
    pub fn feedback(&self) -> String {
        match self.suggestion() {
            Some(suggestion) => format!("{}; {suggestion}", self.message()),
            None => self.message().to_owned(),
        }
    }

    pub(crate) fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            code,
            message: message.into(),
            suggestion: None,
            tool: None,
            path: None,
            position: None,
            problems: Vec::new(),
            span: None,
        }))
    }

    pub(crate) fn from_problems(code: ErrorCode, problems: Vec<Problem>) -> Self {
        let mut error = Self::new(code, lines_of(&problems).collect::<Vec<_>>().join("\n"));
        error.0.problems = problems;
        error
    }

    pub(crate) fn with_code(mut self, code: ErrorCode) -> Self {
        self.0.code = code;
        self
    }

    pub(crate) fn suggest(mut self, suggestion: impl Into<Option<String>>) -> Self {
        self.0.suggestion = suggestion.into();
        self
    }

    pub(crate) fn in_tool(mut self, tool: &str) -> Self {
        self.0.tool = Some(tool.to_owned());
        self
    }

    pub(crate) fn at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span);
        self
    }

    pub(crate) fn span(&self) -> Option<Span> {
        self.0.span
    }

    pub(crate) fn at_path(mut self, path: String) -> Self {
        self.0.path = Some(path);
        self
    }

    pub(crate) fn at_offset(self, text: &str, offset: usize) -> Self {
        let before = &text.as_bytes()[..offset.min(text.len())];
        let line_start = before.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        let column = String::from_utf8_lossy(&before[line_start..]).chars().count() + 1;
        self.at_position((line, column))
    }

    pub(crate) fn at_position(mut self, position: (usize, usize)) -> Self {
        self.0.position = Some(position);
        self
    }
}

/// For people and logs, so control characters in others' text are escaped. Only a list of problems
/// has several lines.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(tool) = self.tool() {
            write!(f, "tool `{}`: ", inert(tool))?;
        }
        if let Some(path) = self.path().filter(|path| !path.is_empty()) {
            write!(f, "{}: ", inert(path))?;
        }
        match self.problems() {
            [] => f.write_str(&inert(self.message()))?,
            problems => {
                let lines: Vec<String> = lines_of(problems).map(|line| inert(&line)).collect();
                f.write_str(&lines.join("\n"))?;
            }
        }
        if let Some((line, column)) = self.0.position {
            write!(f, " (line {line}, column {column})")?;
        }
        self.suggestion().map_or(Ok(()), |suggestion| write!(f, "; {}", inert(suggestion)))
    }
}

fn lines_of(problems: &[Problem]) -> impl Iterator<Item = String> {
    let more = (problems.len() == limits::PROBLEMS).then(|| "There may be more.".to_owned());
    problems.iter().map(Problem::to_string).chain(more)
}

impl std::error::Error for Error {}

impl From<Exceeded> for Error {
    fn from(Exceeded(message): Exceeded) -> Self {
        Self::new(ErrorCode::LimitExceeded, message)
    }
}
