//! `toolwire config`.

mod check;
mod edit;

use crate::args::{ConfigArgs, ConfigCommand};
use crate::config::{Change, Configuration, Entry};
use crate::failure::{Failure, Status};
use crate::selection::is_selected;

pub(crate) fn config(command: &ConfigCommand) -> Result<Status, Failure> {
    match command {
        ConfigCommand::Check(args) => check::check(args),
        ConfigCommand::Wrap(args) => edit::edit(&args.edit, Change::Wrap(&edit::wrapper(args)?)),
        ConfigCommand::Unwrap(args) => edit::edit(args, Change::Unwrap),
    }
}

/// The servers that the user chose. A misspelt name must not change the wrong ones.
fn chosen<'a>(file: &'a Configuration, args: &ConfigArgs) -> Result<Vec<Entry<'a>>, Failure> {
    let mut entries = file.entries()?;
    let is_unused = |pattern: &&String| {
        !entries.iter().any(|entry| is_selected(entry.name, std::slice::from_ref(pattern), &[]))
    };
    if let Some(pattern) = args.only.iter().chain(&args.skip).find(is_unused) {
        return Err(Failure::usage(format!("the file has no server `{pattern}`")));
    }
    entries.retain(|entry| is_selected(entry.name, &args.only, &args.skip));
    Ok(entries)
}
