//! Bounds on our own work, so that no input exhausts time, memory or the stack.
//!
//! A provider's limits are not here: they are facts in its target file.

use crate::{Error, ErrorCode};

/// The size of one source, or of one call's arguments.
pub(crate) const INPUT_BYTES: usize = 256 << 20;
/// Nested arrays and objects in a source.
pub(crate) const SOURCE_NESTING: usize = 192;
/// Nested arrays and objects in arguments.
pub(crate) const VALUE_NESTING: usize = 128;
/// Values that YAML aliases may add to a source.
#[cfg(feature = "yaml")]
pub(crate) const ALIASED_VALUES: usize = 1_000_000;
/// Subschemas in one schema, before and after `allOf` and unions are multiplied out.
pub(crate) const SCHEMA_NODES: usize = 200_000;
/// Steps spent on multiplying them out.
pub(crate) const EXPANSION_STEPS: usize = 2_000_000;
/// References and combinators that apply, one inside another, to a single value.
pub(crate) const COMBINATOR_NESTING: usize = 64;
/// Branches that several unions on one value may multiply to. Past it they are only described.
pub(crate) const UNION_PRODUCT: usize = 64;
/// Branches of a union at the root that are merged into one object. Past it the root is wrapped.
pub(crate) const ROOT_BRANCHES: usize = 256;
/// What inlining may add to a schema, in bytes.
pub(crate) const INLINED_BYTES: usize = 100_000;
/// What repeating a recursion may add, on a target that takes none.
pub(crate) const UNROLLED_BYTES: usize = 2_000;
/// Levels of subschemas in a compiled schema. Deeper values travel as JSON text.
pub(crate) const COMPILED_NESTING: usize = 40;
/// Subschemas that validation may be inside at once.
pub(crate) const VALIDATION_NESTING: usize = 512;
/// Subschemas that validation may apply to the smallest value.
pub(crate) const VALIDATION_STEPS: usize = 2_000_000;
/// What each byte of the value adds to that.
pub(crate) const VALIDATION_STEPS_PER_BYTE: usize = 20;
/// Nodes that repair may be inside at once. It may take as many steps as validation.
pub(crate) const REPAIR_NESTING: usize = 300;
/// Backtracking steps for one match of a pattern with lookaround or backreferences.
pub(crate) const PATTERN_BACKTRACKING: usize = 1_000_000;
/// Problems listed in one error.
pub(crate) const PROBLEMS: usize = 20;

pub(crate) fn check_size(input: impl AsRef<[u8]>) -> Result<(), Error> {
    check_length(input.as_ref().len())
}

pub(crate) fn check_length(length: usize) -> Result<(), Error> {
    if length <= INPUT_BYTES {
        return Ok(());
    }
    let message = format!("the input exceeds the limit of {} MiB", INPUT_BYTES >> 20);
    Err(Error::new(ErrorCode::LimitExceeded, message))
}
