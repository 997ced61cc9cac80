//! Bounds on our own work, so that no input exhausts time, memory or the stack.
//!
//! A provider's limits are not here: they are facts in its target file.

use crate::util::named_enum;

named_enum! {
    /// A bound on toolwire's own work. [`Options::limit`](crate::Options::limit) changes a limit,
    /// and an [`ErrorCode::LimitExceeded`](crate::ErrorCode::LimitExceeded) names the limit that
    /// was exceeded.
    #[non_exhaustive]
    pub enum Limit {
        /// The size of a source: 64 MiB.
        SourceBytes = "source-bytes",
        /// The size of a call's arguments, or of a structured output: 16 MiB.
        ArgumentBytes = "argument-bytes",
        /// Nested arrays and objects in a source: 192. The stack allows no more.
        SourceNesting = "source-nesting",
        /// Nested arrays and objects in arguments: 128. The stack allows no more.
        ArgumentNesting = "argument-nesting",
        /// The values in a source, with YAML's aliases written out, or in arguments: 2,000,000.
        Values = "values",
        /// The subschemas of one schema, before and after `allOf` is multiplied out: 200,000.
        Subschemas = "subschemas",
        /// The steps spent on multiplying out `allOf` and unions: 2,000,000.
        ExpansionSteps = "expansion-steps",
        /// The combinations of branches when several unions apply to one value: 64. Further unions
        /// are only described to the model, and still validated.
        UnionProduct = "union-product",
        /// The bytes that inlining references may add to a schema: 100,000. Past this, references
        /// are kept, or deep parts travel as JSON text.
        InlinedBytes = "inlined-bytes",
        /// The steps of validating or repairing a value: 2,000,000, and 20 more for each byte.
        ValidationSteps = "validation-steps",
        /// The size of one schema's patterns, with their repetitions written out: 1,000,000.
        PatternSize = "pattern-size",
        /// The backtracking steps of one match of a pattern: 1,000,000. All matches on one value
        /// may take 16 times that.
        PatternSteps = "pattern-steps",
        /// The values in the schemas of all tools from one OpenAPI document, where each tool has
        /// its own copy of the components that it reaches: 1,000,000.
        OpenApiValues = "openapi-values",
    }
}

impl Limit {
    const fn default(self) -> u32 {
        match self {
            Self::SourceBytes => 64 << 20,
            Self::ArgumentBytes => 16 << 20,
            Self::SourceNesting => SOURCE_NESTING as u32,
            Self::ArgumentNesting => VALUE_NESTING as u32,
            Self::UnionProduct => 64,
            Self::InlinedBytes => 100_000,
            Self::Subschemas => 200_000,
            Self::PatternSize | Self::PatternSteps | Self::OpenApiValues => 1_000_000,
            Self::Values | Self::ExpansionSteps | Self::ValidationSteps => 2_000_000,
        }
    }

    fn ceiling(self) -> u32 {
        match self {
            Self::SourceNesting | Self::ArgumentNesting => self.default(),
            // Spans have 32 bits, and a text may grow when it is turned into UTF-8.
            _ => 1 << 30,
        }
    }
}

/// A message that says which limit was exceeded. `?` turns it into the library's `Error`.
pub(crate) struct Exceeded(pub(crate) String);

/// The value of each [`Limit`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits([u32; Limit::ALL.len()]);

impl Limits {
    pub(crate) const DEFAULT: Self = {
        let (mut values, mut index) = ([0; Limit::ALL.len()], 0);
        while index < values.len() {
            values[index] = Limit::ALL[index].default();
            index += 1;
        }
        Self(values)
    };

    pub(crate) fn with(mut self, limit: Limit, value: usize) -> Self {
        self.0[limit as usize] = value.min(limit.ceiling() as usize) as u32;
        self
    }

    pub(crate) fn get(&self, limit: Limit) -> usize {
        self.0[limit as usize] as usize
    }

    /// Fails if `count` is over the limit. `subject` names what was measured, for the message.
    pub(crate) fn check(&self, limit: Limit, count: usize, subject: &str) -> Result<(), Exceeded> {
        if count <= self.get(limit) {
            return Ok(());
        }
        Err(Exceeded(self.message(limit, subject)))
    }

    /// The message for an exceeded limit.
    pub(crate) fn message(&self, limit: Limit, subject: &str) -> String {
        format!("{subject} is past the limit `{limit}` of {}", self.get(limit))
    }
}

// The remaining limits guard the stack or shape the output, and users cannot change them.

/// The size of a provider's response, a tool's result, or any other text.
pub const INPUT_BYTES: usize = 256 << 20;
/// What an exchange holds back of one answer, unless its gateway says otherwise.
pub(crate) const HELD_BYTES: usize = 64 << 20;
/// The tools that a gateway keeps compiled, by the size of their JSON text.
pub(crate) const CACHED_BYTES: usize = 2 << 20;
/// Arrays and objects inside one another, in a source.
pub const SOURCE_NESTING: usize = 192;
pub(crate) const VALUE_NESTING: usize = 128;
/// References and combinators that apply, one inside another, to a single value.
pub(crate) const COMBINATOR_NESTING: usize = 64;
/// The most branches of a union at the root that are merged into one object. A larger union is
/// wrapped in a property instead.
pub(crate) const ROOT_BRANCHES: usize = 256;
/// The bytes that a schema may grow by unrolling a recursion, or by inlining a reference that the
/// target would also take as `$ref`.
pub(crate) const REPEATED_BYTES: usize = 2_000;
/// Levels of subschemas in a compiled schema. Deeper values travel as JSON text.
pub(crate) const COMPILED_NESTING: usize = 40;
/// The depth of nested subschemas that validation may reach.
pub(crate) const VALIDATION_NESTING: usize = 512;
/// What each byte of a value adds to [`Limit::ValidationSteps`].
pub(crate) const VALIDATION_STEPS_PER_BYTE: usize = 20;
/// The depth of nested plan nodes that repair may reach. It has the same step limit as validation.
pub(crate) const REPAIR_NESTING: usize = 300;
/// All pattern matches on one value may together take this many times [`Limit::PatternSteps`].
pub(crate) const COSTLY_MATCHES: usize = 16;
/// The depth of nested shapes that lowering may reach. Deeper values travel as JSON text.
pub(crate) const LOWERING_NESTING: usize = 100;
/// The steps and the depth allowed for comparing a union's branches. Past either, the branches are
/// assumed to look alike, and one of them gets a tag.
pub(crate) const OVERLAP_STEPS: usize = 500_000;
pub(crate) const OVERLAP_NESTING: usize = 48;
/// The subschemas, and their levels, that a description of JSON text spells out.
pub(crate) const NOTATION_SUBSCHEMAS: usize = 5_000;
pub(crate) const NOTATION_NESTING: usize = 64;
/// The most schemas that are followed through `$ref` and `allOf` from one OpenAPI schema.
#[cfg(feature = "openapi")]
pub(crate) const OPENAPI_PARTS: usize = 64;
/// The size of the regex that one pattern is built into.
pub(crate) const REGEX_BYTES: usize = 64 << 20;
/// Up to this length, a list is searched in place. A longer one gets a hash table, so that the work
/// stays linear.
pub(crate) const SHORT_LIST: usize = 24;
/// Calls that run at the same time. A model may repeat a call hundreds of times.
pub(crate) const CONCURRENT_CALLS: usize = 16;
/// Problems listed in one error.
pub(crate) const PROBLEMS: usize = 20;

pub(crate) fn check_size(input: impl AsRef<[u8]>) -> Result<(), Exceeded> {
    check_length(input.as_ref().len())
}

pub(crate) fn check_length(length: usize) -> Result<(), Exceeded> {
    if length <= INPUT_BYTES {
        return Ok(());
    }
    Err(Exceeded(format!("the input exceeds the limit of {} MiB", INPUT_BYTES >> 20)))
}
