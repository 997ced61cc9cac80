//! One function for each command.

mod calls;
mod check;
mod compile;
mod decode;
mod mcp;
mod reply;
mod schema;
mod targets;

use std::fmt::Display;
use std::io::{self, Write};

use crate::failure::Failure;
pub(crate) use calls::calls;
pub(crate) use check::{check, explain};
pub(crate) use compile::compile;
pub(crate) use decode::{decode, encode};
pub(crate) use mcp::mcp;
pub(crate) use reply::reply;
pub(crate) use schema::{extract, schema};
pub(crate) use targets::targets;

/// Writes a line and flushes it, so that a program at the other end of a pipe need not wait.
fn print(data: impl Display) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(format!("{data}\n").as_bytes())?;
    Ok(stdout.flush()?)
}

fn print_json(value: &impl serde::Serialize) -> Result<(), Failure> {
    print(serde_json::to_string(value).map_err(io::Error::from)?)
}
