//! The `toolwire` binary, end to end.

#![allow(clippy::unwrap_used, reason = "a helper's panic is its test's failure")]

mod support;

mod calls;
mod compile;
#[cfg(unix)]
mod manual;
