//! The report: every rewrite and loss, as data.

use std::fmt;

use crate::util::{Span, Text, named_enum};

named_enum! {
    /// What was done. Programs may rely on these names.
    #[non_exhaustive]
    pub enum ChangeCode {
        /// Something that is invalid in JSON Schema 2020-12 was corrected while reading.
        Mended = "mended",
        /// Something from another dialect, such as OpenAPI's `nullable`, was rewritten as JSON
        /// Schema.
        Translated = "translated",
        /// Something that is valid but cannot be what the author meant was read as intended.
        ReadAsMeant = "read-as-meant",
        /// A keyword that means nothing where it stands was left out.
        IgnoredKeyword = "ignored-keyword",
        /// A root that is not an object became the one property of an object.
        WrappedRoot = "wrapped-root",
        /// A union at the root became one object with the properties of all its branches.
        MergedRootUnion = "merged-root-union",
        /// `allOf`, or keywords beside a reference or a union, became one schema.
        Intersected = "intersected",
        /// A reference was replaced by what it points at.
        InlinedRef = "inlined-ref",
        /// A reference was kept, because inlining it would have exceeded the size limit.
        KeptRef = "kept-ref",
        /// `oneOf`, or a list of types, became `anyOf`.
        RewrittenUnion = "rewritten-union",
        /// A union's branch got a wrapper, to tell it from a branch that looks the same on the
        /// wire.
        TaggedBranch = "tagged-branch",
        /// A branch's discriminating property, or the required ones, were moved to the front.
        ReorderedProperties = "reordered-properties",
        /// An optional property became required, with null for its absence.
        NullForAbsent = "null-for-absent",
        /// A required property became optional on the wire, so that a recursion can end.
        RelaxedRequired = "relaxed-required",
        /// An object without properties got a placeholder.
        AddedPlaceholder = "added-placeholder",
        /// A map, or an object's other keys, became a list of keys and values.
        MapAsEntries = "map-as-entries",
        /// A tuple became an object with a property for each position.
        TupleAsObject = "tuple-as-object",
        /// A value travels as JSON text inside a string.
        JsonText = "json-text",
        /// `const`, or a union of constants, became `enum`.
        RewrittenEnum = "rewritten-enum",
        /// Members of an enum travel under other spellings.
        AliasedEnum = "aliased-enum",
        /// A property travels under another name.
        RenamedProperty = "renamed-property",
        /// A tool travels under another name.
        RenamedTool = "renamed-tool",
        /// A keyword moved into the description. A constraint is still checked on the way back.
        Described = "described",
        /// A keyword that the target does not take was left out.
        DroppedKeyword = "dropped-keyword",
        /// The end of a tool's long description moved into its schema's description, or
        /// descriptions that a client would delete from the schema moved into the tool's.
        MovedDescription = "moved-description",
        /// A field of a tool was left out, because the API has no place for it.
        DroppedField = "dropped-field",
        /// A credential, or a header that the HTTP layer owns, is no parameter of the tool.
        HiddenParameter = "hidden-parameter",
        /// A tool that is not a function was sent as it came.
        PassedThrough = "passed-through",
        /// The tool is past a limit of strict mode, and was sent without it.
        NotStrict = "not-strict",
        /// A request's forced tool choice, which its model refuses, became a demand in its system text.
        ChoiceInWords = "choice-in-words",
        /// In a history, a call's arguments were written as the model would have sent them.
        EncodedCall = "encoded-call",
        /// In a history, a call and its result got an id that the provider takes.
        ReplacedId = "replaced-id",
        /// In a history, arguments that were no JSON object were mended, or became `{}`.
        MendedArguments = "mended-arguments",
        /// In a history, a call without a result got one that says so.
        AddedResult = "added-result",
        /// In a history, a result without a call became text.
        ResultAsText = "result-as-text",
        /// In a history, results were moved up to their calls.
        MovedResults = "moved-results",
        /// In a history, a call without a signature got the provider's placeholder.
        AddedSignature = "added-signature",
        /// A request's output format, which its model refuses beside tools, became a demand in its system text.
        OutputInWords = "output-in-words",
        /// A request lost an empty list or an empty text.
        DroppedEmpty = "dropped-empty",
        /// In a history, the model's turn got a placeholder for its reasoning.
        AddedReasoning = "added-reasoning",
        /// In a history, a turn was split, joined, moved, added or given another role.
        RearrangedTurn = "rearranged-turn",
        /// In a history, a result's media was moved after it, or its flag for errors became text.
        RewrittenResult = "rewritten-result",
        /// In a history, an item lost its id, or something that refers to nothing was left out.
        DroppedReference = "dropped-reference",
        /// In a history, a stand-in became the withheld call again, with the reason as its result.
        RestoredCall = "restored-call",
        /// In a history, calls and results became text, since the request has no tools.
        CallsAsText = "calls-as-text",
        /// In a history, what toolwire had packed into a field for another API was taken out.
        DroppedState = "dropped-state",
        /// No change, but a notice of an exchange: the client's schema admits only `{}` here.
        AlwaysEmpty = "always-empty",
        /// Narrows: an object that said nothing about other keys was closed to them.
        ClosedObject = "closed-object",
        /// Narrows: a node without `type` was taken as an object or an array.
        AssumedType = "assumed-type",
        /// Narrows: under `default: null`, null decodes to absence.
        NullIsAbsent = "null-is-absent",
    }
}

/// One thing that reading or compiling changed.
///
/// ```
/// use toolwire::Schema;
///
/// let report = Schema::parse("note?")?.compile(&"openai-strict".parse()?)?.report();
/// assert!(report.iter().any(|change| change.to_string() == "null-for-absent at /properties/note"));
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub(crate) code: ChangeCode,
    pub(crate) tool: Option<String>,
    pub(crate) path: String,
    pub(crate) detail: String,
}

impl Change {
    /// The kind of change.
    pub fn code(&self) -> ChangeCode {
        self.code
    }

    /// The tool that was changed.
    pub fn tool(&self) -> Option<&str> {
        self.tool.as_deref()
    }

    /// A JSON Pointer into the source. For a tool it starts at the tool: `/inputSchema/…`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The keyword, the new name or the reason. It may be empty, and may be reworded.
    pub fn detail(&self) -> &str {
        &self.detail
    }

    /// Whether the change makes the compiled schema refuse, or merge, values that the source
    /// admits.
    pub fn narrows(&self) -> bool {
        use ChangeCode::{AssumedType, ClosedObject, NullIsAbsent};
        matches!(self.code, ClosedObject | AssumedType | NullIsAbsent)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.code)?;
        if !self.path.is_empty() {
            write!(f, " at {}", self.path)?;
        }
        if !self.detail.is_empty() {
            write!(f, ": {}", self.detail)?;
        }
        Ok(())
    }
}

/// The changes that the stages have recorded, by span. Spans become paths only when a caller asks
/// for the report.
#[derive(Clone, Debug, Default)]
pub(crate) struct Log(Vec<(Span, ChangeCode, Text)>);

impl Log {
    pub(crate) fn note(&mut self, code: ChangeCode, span: Span, detail: impl Into<Text>) {
        // A schema with one change usually has several.
        if self.0.is_empty() {
            self.0.reserve(12);
        }
        self.0.push((span, code, detail.into()));
    }

    pub(crate) fn entries(&self, wanted: ChangeCode) -> impl Iterator<Item = (Span, &Text)> {
        self.0
            .iter()
            .filter(move |(_, code, _)| *code == wanted)
            .map(|(span, _, detail)| (*span, detail))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn append(&mut self, mut other: Self) {
        if self.0.is_empty() { *self = other } else { self.0.append(&mut other.0) }
    }

    /// The changes in source order. Duplicates are removed, because a definition may be inlined
    /// many times.
    pub(crate) fn changes(&self, path_to: impl Fn(Span) -> String) -> Vec<Change> {
        let mut entries: Vec<_> = self.0.iter().collect();
        entries.sort_by_key(|(span, code, detail)| (*span, *code as u8, detail.as_str()));
        entries.dedup();
        let change = |(span, code, detail): &(Span, ChangeCode, Text)| Change {
            code: *code,
            tool: None,
            path: path_to(*span),
            detail: detail.to_string(),
        };
        entries.into_iter().map(change).collect()
    }
}
