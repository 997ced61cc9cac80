//! `toolwire config wrap` and `toolwire config unwrap`.

use std::env;

use toolwire::adapters::inert;

use crate::args::{EditArgs, WrapArgs};
use crate::commands::print;
use crate::config::{Change, Changed, Configuration, Wrapper};
use crate::failure::{Failure, Status, say};
use crate::findings::counted;

pub(super) fn wrapper(args: &WrapArgs) -> Result<Wrapper, Failure> {
    // The bare name keeps a project's file the same for everyone who shares it.
    let started_as =
        || which::which(env::args_os().next()?).ok()?.into_os_string().into_string().ok();
    let own = || if which::which("toolwire").is_ok() { None } else { started_as() };
    let program = args.program.clone().or_else(own).unwrap_or_else(|| "toolwire".into());
    Wrapper::new(program, args.options.clone(), args.edit.config.only.clone())
}

/// Prints the change on standard output, and what became of each server on standard error.
pub(super) fn edit(args: &EditArgs, change: Change<'_>) -> Result<Status, Failure> {
    let file = Configuration::read(&args.config.file)?;
    let entries = super::chosen(&file, &args.config)?;
    let Changed { text, outcomes, lines } = file.changed(&entries, change)?;
    let name = file.path.display().to_string();

    let changed = outcomes.iter().filter(|outcome| outcome.is_ok()).count();
    match lines.iter().map(|line| inert(line)).try_for_each(print) {
        // A reader that has seen enough must not keep the file from being written.
        Ok(()) | Err(Failure::ClosedPipe) => {}
        Err(failure) => return Err(failure),
    }
    for (entry, outcome) in entries.iter().zip(&outcomes) {
        match outcome {
            Ok(remark) if remark.is_empty() => {}
            Ok(remark) => say(format_args!("{}: {remark}", entry.label())),
            Err(reason) => say(format_args!("{} stays as it is: {reason}", entry.label())),
        }
    }
    let servers = counted(changed, "server");
    match changed {
        0 => say("Nothing to change."),
        _ if !args.write => say(format_args!("Add --write to change {servers} in {name}.")),
        _ => {
            file.write(&text)?;
            say(format_args!("Changed {servers} in {name}. Restart the client to use it."));
        }
    }
    Ok(Status::Done)
}
