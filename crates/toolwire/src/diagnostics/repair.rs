//! Repairs, as data.

use std::fmt;

use crate::util::named_enum;

named_enum! {
    /// What was repaired. Programs may rely on these names.
    #[non_exhaustive]
    pub enum RepairCode {
        /// Empty text, `null` or `[]` stood for no arguments.
        EmptyArguments = "empty-arguments",
        /// The JSON stood in a Markdown code fence.
        CodeFence = "code-fence",
        /// Prose or tags stood around the JSON.
        SurroundingText = "surrounding-text",
        /// A stream had joined `{}`, a second copy or a stray closing bracket to the JSON.
        StreamDebris = "stream-debris",
        /// A string stood in single quotes.
        SingleQuotes = "single-quotes",
        /// `True`, `False`, `None` or a tuple.
        PythonLiteral = "python-literal",
        /// A key had no quotes.
        UnquotedKey = "unquoted-key",
        /// A comma followed the last item.
        TrailingComma = "trailing-comma",
        /// The JSON had a comment.
        Comment = "comment",
        /// A string held a raw line break, tab or other control character.
        ControlCharacter = "control-character",
        /// An object or an array came as a string of JSON.
        Stringified = "stringified",
        /// A number, a boolean or null came in quotes.
        QuotedScalar = "quoted-scalar",
        /// `null` or `""` stood for an optional property that takes no such value.
        Placeholder = "placeholder",
        /// One value stood for a list of it.
        LoneValue = "lone-value",
        /// The value stood inside an object or a list that the schema does not have.
        NeedlessWrapper = "needless-wrapper",
        /// A key differed from a declared one only in case and separators.
        RespelledKey = "respelled-key",
        /// A value differed from a member of its enum only in case, separators or quotes.
        RespelledEnum = "respelled-enum",
        /// The model ignored a lowering, and sent what the source schema declares.
        SourceForm = "source-form",
        /// The tool's name had a namespace, white space or a control token around it.
        DecoratedName = "decorated-name",
        /// A nested value came as keys that spell its path, such as `stops[0].town`.
        PathKeys = "path-keys",
        /// A plain integer stood for the string of its digits.
        IntegerAsString = "integer-as-string",
        /// `[]` stood for an empty object, as PHP writes it.
        EmptyListAsObject = "empty-list-as-object",
        /// A list of `{"key", "value"}` stood for a map.
        EntriesAsMap = "entries-as-map",
    }
}

/// One thing that was repaired in a model's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    pub(crate) code: RepairCode,
    pub(crate) path: String,
}

impl Repair {
    pub(crate) fn here(code: RepairCode) -> Self {
        Self { code, path: String::new() }
    }

    pub(crate) fn at(code: RepairCode, path: impl ToString) -> Self {
        Self { code, path: path.to_string() }
    }

    /// The kind of repair.
    pub fn code(&self) -> RepairCode {
        self.code
    }

    /// A JSON Pointer into the decoded value. For a repair of syntax, it points at the whole value
    /// that was parsed from the text.
    pub fn path(&self) -> &str {
        &self.path
    }
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path() {
            "" => write!(f, "{}", self.code),
            path => write!(f, "{} at {path}", self.code),
        }
    }
}
