//! The `toolwire` binary, end to end.

#![allow(clippy::unwrap_used, reason = "a helper's panic is its test's failure")]

mod support;

mod check;
mod compile;
mod config;
mod config_permissions;
mod config_secrets;
mod costs;
mod decode;
#[cfg(unix)]
mod manual;
mod neighbours;
mod recordings;
mod replies;
