//! The JSON tree that every stage shares. It keeps number text, key order and spans.

mod braces;
mod edit;
pub(crate) mod in_prose;
mod index;
mod json_text;
mod locate;
mod number;
mod parse;
mod public;
mod reasoning;
mod scan;
mod slips;
mod strings;
mod syntax_error;
mod value;
mod verbatim;
mod write;

pub(crate) use braces::Braces;
pub(crate) use index::ValueIndex;
pub(crate) use json_text::{is_escaped_too_little, to_json_text};
pub(crate) use locate::pointer_to;
pub(crate) use number::{Decimal, is_number};
pub(crate) use parse::{Strictness, keys_surely_differ, parse, parse_slips, parse_within};
pub use public::Json;
pub(crate) use public::serialise;
pub(crate) use reasoning::reasoning_tags;
pub(crate) use syntax_error::{Fault, SyntaxError};
pub(crate) use value::{Data, Identity, Member, Value};
pub(crate) use verbatim::{is_object, parse_verbatim};
pub(crate) use write::{compact_start, quoted};

/// Reads a file of facts that is compiled into the library.
pub(crate) fn data_file(text: &str) -> Value {
    let parsed = parse(&text.into(), Strictness::File).map_err(|error| error.to_string());
    parsed.expect("the built-in files parse, which tests check")
}
