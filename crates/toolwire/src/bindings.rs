//! Lets the Python package's values cross with no text in between.
//!
//! This is no part of the API, and may change in any release.

pub use crate::compile::Planned;
pub use crate::json::{Container, Printer, Sink, Tape, Word};
use crate::{Error, Options, Source};

/// Like [`Source::parse_with`]. With no text, later errors have a path but no line.
///
/// # Errors
///
/// When it is past a limit.
pub fn source(tape: &Tape, options: &Options) -> Result<Source, Error> {
    tape.to_value(&options.limits).map(Source::made)
}
