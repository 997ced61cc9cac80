//! The JSON tree that every stage shares. It keeps number text, key order and spans.

mod braces;
pub(crate) mod in_prose;
mod locate;
mod number;
mod parse;
mod public;
mod scan;
mod slips;
mod strings;
mod syntax_error;
mod value;
mod write;

pub(crate) use braces::Braces;
pub(crate) use locate::pointer_to;
pub(crate) use number::{Decimal, is_number};
pub(crate) use parse::{Dialect, keys_surely_differ, parse, parse_slips, parse_within};
pub use public::Json;
pub(crate) use public::serialise;
pub(crate) use syntax_error::{Fault, SyntaxError};
pub(crate) use value::{Data, Identity, Member, Value};
pub(crate) use write::quoted;
