//! One function for each command.

mod calls;
mod check;
mod compile;
mod config;
mod decode;
mod mcp;
mod probe;
mod replay;
mod reply;
mod report;
mod schema;
mod serve;
mod targets;

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use toolwire_http::LineFile;

use crate::failure::Failure;
pub(crate) use calls::calls;
pub(crate) use check::{check, explain};
pub(crate) use compile::compile;
pub(crate) use config::config;
pub(crate) use decode::{decode, encode};
pub(crate) use mcp::mcp;
pub(crate) use probe::probe;
pub(crate) use replay::replay;
pub(crate) use reply::reply;
pub(crate) use report::report;
pub(crate) use schema::{extract, schema};
pub(crate) use serve::serve;
pub(crate) use targets::targets;

/// Writes a line and flushes it, so that a program at the other end of a pipe need not wait.
fn print(data: impl Display) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    let mut text = format!("{data}\n");
    // JSON lets these control characters stand raw in a string, and some terminals obey them.
    let is_raw_control = |c: char| c.is_control() && c > ' ';
    if stdout.is_terminal() && text.contains(is_raw_control) {
        let escaped =
            |c: char| if is_raw_control(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
        text = text.chars().map(escaped).collect();
    }
    stdout.write_all(text.as_bytes())?;
    Ok(stdout.flush()?)
}

fn print_json(value: &impl serde::Serialize) -> Result<(), Failure> {
    print(serde_json::to_string(value).map_err(io::Error::from)?)
}

fn open_log(file: &Path) -> Result<LineFile, Failure> {
    LineFile::open(file).map_err(|error| Failure::io(file.display(), &error))
}
