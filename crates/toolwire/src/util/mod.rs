//! Small tools that know nothing of schemas.

mod arena;
mod cycles;
mod named;
mod pointer;
mod row;
mod span;
mod suggest;
mod text;
mod tokens;

pub(crate) use arena::{Arena, Id};
pub(crate) use cycles::{Cycles, Edges};
pub(crate) use named::named_enum;
pub(crate) use pointer::{Path, unescape_step};
pub(crate) use row::row;
pub(crate) use span::Span;
pub use suggest::inert;
pub(crate) use suggest::{did_you_mean, listed};
pub(crate) use text::{Text, word};
pub(crate) use tokens::estimate_tokens;

/// A map from names that keeps insertion order.
pub(crate) type NameMap<T> = indexmap::IndexMap<Text, T, foldhash::fast::RandomState>;
/// A set of names that keeps insertion order.
pub(crate) type NameSet = indexmap::IndexSet<Text, foldhash::fast::RandomState>;

/// What must be escaped in a part of a URI: all but the unreserved characters.
pub(crate) const URI_COMPONENT: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A hash that is the same in every release (FNV-1a). The standard library's hasher may change.
pub(crate) fn fingerprint(text: &str, salt: u32) -> u32 {
    text.bytes()
        .fold(0x811C_9DC5 ^ salt, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
