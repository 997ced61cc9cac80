//! The JSON tree that every stage shares. It keeps number text, key order and spans.

mod number;
mod parse;
mod path;
mod printed;
mod printer;
mod public;
mod scan;
mod sink;
mod slips;
mod strings;
mod tape;
mod text;
mod value;
mod write;

pub(crate) use number::{Decimal, is_number};
pub(crate) use parse::{
    Dialect, Fault, SyntaxError, keys_surely_differ, parse, parse_slips, parse_within,
};
pub(crate) use path::{Path, pointer_to, unescape_step};
pub(crate) use printed::Printed;
pub use printer::Printer;
pub use public::Json;
pub use sink::{Container, Sink, Word};
pub use tape::Tape;
pub(crate) use text::{Text, word};
pub(crate) use value::{Data, Identity, Member, Span, Value};
pub(crate) use write::quoted;
