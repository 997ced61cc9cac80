//! `toolwire replay`.

use clap::FromArgMatches;
use toolwire::adapters::inert;
use toolwire::{Gateway, Target};
use toolwire_gateway::recording::{Difference, Recorded};

use super::print;
use super::serve::{gateway, named_target};
use crate::args::{GatewayArgs, ReplayArgs};
use crate::failure::{Failure, Status};
use crate::log_file::{self, Kind, Row};

/// All that shapes the gateway of a replay.
#[derive(PartialEq)]
struct Setup {
    upstream: String,
    options: Vec<String>,
    /// The recorded text of the target file that the options name.
    target_file: Option<String>,
}

/// `given` has the words for the gateway's arguments.
pub(crate) fn replay(args: &ReplayArgs, given: &[String]) -> Result<Status, Failure> {
    let (wanted, mut count, mut differing) = (args.only.or(args.cut), 0, 0);
    let mut latest: Option<(Setup, Gateway)> = None;
    log_file::read(&args.file, wanted, |row: Row<'_>| {
        let line = row.line;
        if row.kind != Kind::Recorded {
            let message = format_args!(
                "line {line} is of a log, which holds no bodies; record with --record"
            );
            return Err(Failure::usage(message));
        }
        count += 1;
        if args.cut.is_some() {
            return print_recording(row.text);
        }
        let recorded: Recorded = row.parse()?;
        let setup = Setup::new(&recorded, args.no_recorded_options, given);
        // The same gateway keeps its compiled tools.
        let gateway = match latest.take().filter(|(known, _)| *known == setup) {
            Some((_, gateway)) => gateway,
            None => setup.gateway(line)?,
        };
        let differences = recorded.replay(&latest.insert((setup, gateway)).1);
        differing += usize::from(!differences.is_empty());
        let doubt = if recorded.has_masked_key { ", perhaps since a key was hidden" } else { "" };
        differences.iter().try_for_each(|Difference { place, recorded, replayed }| {
            let [recorded, replayed] = [recorded, replayed].map(|excerpt| inert(excerpt));
            print(format_args!(
                "line {line}: {place} differs{doubt}\n  recorded: {recorded}\n  replayed: {replayed}"
            ))
        })
    })?;
    match (wanted, count) {
        (Some(line), 0) => return Err(Failure::usage(format_args!("line {line} has no exchange"))),
        _ if args.cut.is_some() => {}
        _ => print(format_args!("exchanges replayed: {count}; with a difference: {differing}"))?,
    }
    Ok(Status::unless(differing > 0))
}

/// It holds prompts, so a file that the shell has made for it gets a recording's permissions.
fn print_recording(line: &[u8]) -> Result<(), Failure> {
    #[cfg(unix)]
    std::os::fd::AsFd::as_fd(&std::io::stdout())
        .try_clone_to_owned()
        .and_then(|output| toolwire_http::make_private(&output.into()))
        .map_err(|error| Failure::io("standard output", &error))?;
    print(String::from_utf8_lossy(line))
}

impl Setup {
    /// A given option replaces a recorded one of the same name.
    fn new(recorded: &Recorded, only_given: bool, given: &[String]) -> Self {
        let stays =
            |word: &&String| !only_given && !given.iter().any(|own| name(own) == name(word));
        let kept = Vec::from_iter(recorded.options.iter().filter(stays));
        let has_own_target = kept.iter().any(|word| word.starts_with("--target="));
        Self {
            upstream: recorded.upstream.clone(),
            options: kept.into_iter().chain(given).cloned().collect(),
            target_file: recorded.target_file.clone().filter(|_| has_own_target),
        }
    }

    fn gateway(&self, line: usize) -> Result<Gateway, Failure> {
        let matches = GatewayArgs::command().try_get_matches_from(&self.options).map_err(|error| {
            let (options, cause) = (self.options.join(" "), error.kind());
            Failure::usage(format_args!("line {line} cannot be replayed with `{options}`: {cause}; see --no-recorded-options"))
        })?;
        let args = GatewayArgs::from_arg_matches(&matches)?;
        let target = match &self.target_file {
            Some(text) => Some(Target::parse(text)?),
            None => named_target(&args)?,
        };
        gateway(&args, target, &self.upstream)
    }
}

/// An option's name. `--provider` counts as `--target`, since the two exclude each other.
fn name(word: &str) -> &str {
    match word.split('=').next().unwrap_or_default() {
        "--provider" => "--target",
        own => own,
    }
}
