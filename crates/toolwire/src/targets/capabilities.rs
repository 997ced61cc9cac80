//! The questions that lowering may ask of a target.

use foldhash::HashMap;

use super::NameRule;
use super::objection::Evidence;
use crate::options::Refs;
use crate::schema::{PatternFeature, is_keyword};
use crate::util::named_enum;

named_enum! {
    /// What a provider does with a keyword or a structure.
    pub(crate) enum Verdict {
        /// The provider constrains the model's output by it.
        Enforced = "enforced",
        /// The model sees it, and may still get it wrong.
        Hint = "hint",
        /// It is taken, but models overlook it. So a constraint is sent, and also put into words.
        Ignored = "ignored",
        /// The request succeeds, but it has no effect.
        Dropped = "dropped",
        /// The request fails.
        Rejected = "rejected",
    }
}

impl Verdict {
    pub(super) fn is_taken(self) -> bool {
        matches!(self, Self::Enforced | Self::Hint | Self::Ignored)
    }
}

named_enum! {
    /// Things that a schema can have, other than single keywords. `docs/target-files.md` explains each.
    pub(crate) enum Structure {
        OptionalProperty = "optional-property",
        AllOptionalObject = "all-optional-object",
        OpenObject = "open-object",
        ImplicitlyOpenObject = "implicitly-open-object",
        EmptyObject = "empty-object",
        EmptyRoot = "empty-root",
        ObjectWithoutProperties = "object-without-properties",
        ObjectWithoutRequired = "object-without-required",
        UndeclaredRequired = "undeclared-required",
        ArrayWithoutItems = "array-without-items",
        UntypedNode = "untyped-node",
        BooleanSchema = "boolean-schema",
        TypeList = "type-list",
        NullType = "null-type",
        AnnotatedUnion = "annotated-union",
        TypedUnion = "typed-union",
        SharedFirstKey = "shared-first-key",
        AnnotatedRef = "annotated-ref",
        Recursion = "recursion",
        RequiredRecursion = "required-recursion",
        NumberEnum = "number-enum",
        BooleanEnum = "boolean-enum",
        CompositeEnum = "composite-enum",
        CaseVariantEnum = "case-variant-enum",
        EmptyStringEnum = "empty-string-enum",
        BoundedPattern = "bounded-pattern",
        NullAmongBranches = "null-among-branches",
        RequiredAfterOptional = "required-after-optional",
        DescribedUntypedNode = "described-untyped-node",
        // Compiled schemas never have the following, so only `check` asks about them.
        InvalidSchema = "invalid-schema",
        NonObjectRoot = "non-object-root",
        RootUnion = "root-union",
        RootWithoutProperties = "root-without-properties",
        PointerRef = "pointer-ref",
        UntypedEnum = "untyped-enum",
        MultiTypedEnum = "multi-typed-enum",
        EmptyDescription = "empty-description",
    }
}

named_enum! {
    /// A provider's limits. `docs/target-files.md` explains each.
    pub(crate) enum Quota {
        ObjectDepth = "object-depth",
        SchemaDepth = "schema-depth",
        Properties = "properties",
        Characters = "characters",
        EnumValues = "enum-values",
        EnumCharacters = "enum-characters",
        UnionBranches = "union-branches",
        MinItems = "min-items",
        Repetitions = "repetitions",
        DescriptionLength = "description-length",
        DescribedBytes = "described-bytes",
        Tools = "tools",
        StrictTools = "strict-tools",
        OptionalParameters = "optional-parameters",
        UnionParameters = "union-parameters",
    }
}

named_enum! {
    /// How a request asks for a structured output.
    pub(crate) enum OutputMode {
        /// The request has a field for the schema.
        Schema = "schema",
        /// The request has a field for the schema, and it constrains the output, but the model
        /// never reads it.
        Grammar = "grammar",
        /// The request can only ask for JSON of any shape.
        Json = "json",
    }
}

/// What a target takes, for tools or for structured outputs. Anything that its file does not
/// mention is taken, and has no limit.
#[derive(Clone)]
pub(crate) struct Capabilities {
    pub(crate) strict: bool,
    /// The target for a tool that is past a limit of strict mode.
    pub(crate) fallback: Option<String>,
    /// Whether the schema goes in Gemini's protobuf fields rather than its JSON Schema fields.
    pub(crate) classic: bool,
    pub(crate) refs: Refs,
    pub(crate) mode: OutputMode,
    pub(crate) tool_names: NameRule,
    pub(crate) property_names: NameRule,
    pub(crate) enum_strings: NameRule,
    pub(super) keywords: HashMap<String, Verdict>,
    /// The verdict on the standard keywords that `keywords` does not list.
    pub(super) other_keywords: Verdict,
    /// The verdict on keywords that neither JSON Schema nor OpenAPI defines.
    pub(super) unknown_keywords: Verdict,
    pub(super) formats: Option<Vec<String>>,
    pub(super) structures: [Verdict; Structure::ALL.len()],
    pub(super) patterns: [Verdict; PatternFeature::ALL.len()],
    pub(super) limits: [usize; Quota::ALL.len()],
    /// The evidence for each fact, by the fact's key in the file, such as `keywords.minimum`.
    pub(super) evidence: HashMap<String, Evidence>,
}

impl Default for Capabilities {
    fn default() -> Self {
        Self {
            strict: false,
            fallback: None,
            classic: false,
            refs: Refs::Keep,
            mode: OutputMode::Schema,
            tool_names: NameRule::default(),
            property_names: NameRule::default(),
            enum_strings: NameRule::default(),
            keywords: HashMap::default(),
            other_keywords: Verdict::Hint,
            unknown_keywords: Verdict::Hint,
            formats: None,
            structures: [Verdict::Hint; Structure::ALL.len()],
            patterns: [Verdict::Hint; PatternFeature::ALL.len()],
            limits: [usize::MAX; Quota::ALL.len()],
            evidence: HashMap::default(),
        }
    }
}

impl Capabilities {
    /// The tables of a target file in which each key is one fact.
    pub(crate) const TABLES: [&str; 5] = ["names", "keywords", "structure", "patterns", "limits"];

    /// A target that takes everything, so that its plan mirrors the source's structure. Only
    /// `patternProperties` is dropped: kept as written, its subschemas would get no plan nodes.
    pub(crate) fn structural() -> Self {
        let mut capabilities = Self::default();
        capabilities.set_keyword("patternProperties", Verdict::Dropped);
        capabilities
    }

    pub(crate) fn takes(&self, structure: Structure) -> bool {
        self.structures[structure as usize].is_taken()
    }

    pub(crate) fn takes_keyword(&self, keyword: &str) -> bool {
        self.verdict(keyword).is_taken()
    }

    pub(crate) fn enforces(&self, keyword: &str) -> bool {
        self.verdict(keyword) == Verdict::Enforced
    }

    pub(crate) fn ignores(&self, keyword: &str) -> bool {
        self.verdict(keyword) == Verdict::Ignored
    }

    /// A target that lists its formats takes each only on the type that it is meant for.
    pub(crate) fn takes_format(&self, format: &str, suits_type: bool) -> bool {
        self.formats
            .as_ref()
            .is_none_or(|formats| suits_type && formats.iter().any(|known| known == format))
    }

    pub(crate) fn takes_pattern(&self, features: &[PatternFeature]) -> bool {
        features.iter().all(|feature| self.patterns[*feature as usize].is_taken())
    }

    pub(crate) fn limit(&self, limit: Quota) -> usize {
        self.limits[limit as usize]
    }

    pub(super) fn lists(&self, keyword: &str) -> bool {
        self.keywords.contains_key(keyword)
    }

    pub(super) fn verdict(&self, keyword: &str) -> Verdict {
        match self.keywords.get(keyword) {
            Some(verdict) => *verdict,
            None if is_keyword(keyword) => self.other_keywords,
            None => self.unknown_keywords,
        }
    }

    /// Makes every keyword a dropped one, but for those in `kept`, which keep their verdicts.
    pub(super) fn drop_keywords_but(&mut self, kept: &[String]) {
        self.keywords = kept.iter().map(|name| (name.clone(), self.verdict(name))).collect();
        (self.other_keywords, self.unknown_keywords) = (Verdict::Dropped, Verdict::Dropped);
        self.evidence.retain(|key, _| {
            key.strip_prefix("keywords.").is_none_or(|name| kept.iter().any(|one| one == name))
        });
    }

    pub(super) fn set_keyword(&mut self, keyword: &str, verdict: Verdict) {
        self.keywords.insert(keyword.to_owned(), verdict);
    }
}
