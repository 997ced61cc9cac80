//! The JSON tree that every stage shares. It keeps number text, key order and spans.

mod number;
mod parse;
mod path;
mod public;
mod scan;
mod slips;
mod strings;
mod text;
mod value;
mod write;

pub(crate) use number::{Decimal, is_number};
pub(crate) use parse::{
    Dialect, Fault, SyntaxError, keys_surely_differ, parse, parse_slips, parse_within,
};
pub(crate) use path::{Path, pointer_to, unescape_step};
pub use public::Json;
pub(crate) use public::serialise;
pub(crate) use text::{Text, word};
pub(crate) use value::{Data, Identity, Member, Span, Value};
pub(crate) use write::quoted;
