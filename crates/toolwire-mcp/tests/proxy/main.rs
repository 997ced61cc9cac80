//! The proxy between a scripted client and scripted servers. `e2e/mcp` has the official SDKs.

#![allow(clippy::unwrap_used, reason = "a helper's panic is its test's failure")]

mod support;

mod http;
mod lists;
#[cfg(unix)]
mod stdio;
