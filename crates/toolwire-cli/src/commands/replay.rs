//! `toolwire replay`.

use clap::FromArgMatches;
use toolwire::Gateway;
use toolwire::adapters::inert;
use toolwire_gateway::recording::{Difference, Recorded};

use super::print;
use super::serve::gateway;
use crate::args::{GatewayArgs, ReplayArgs};
use crate::failure::{Failure, Status};
use crate::rows::{self, Row};

/// `given` has the words for the gateway's arguments.
pub(crate) fn replay(args: &ReplayArgs, given: &[String]) -> Result<Status, Failure> {
    let (wanted, mut count, mut differing) = (args.only.or(args.cut), 0, 0);
    let mut latest: Option<((String, Vec<String>), Gateway)> = None;
    rows::read(&args.file, |row: Row<'_>| {
        if !row.is_recorded {
            return Err(Failure::usage(format_args!(
                "line {} is of a log, which holds no bodies; record with --record",
                row.line
            )));
        }
        if wanted.is_some_and(|line| line != row.line) {
            return Ok(());
        }
        count += 1;
        if args.cut.is_some() {
            return print(String::from_utf8_lossy(row.text));
        }
        let recorded: Recorded = row.parse()?;
        let own = if args.no_recorded_options { &[][..] } else { &recorded.options };
        let settings = (recorded.upstream.clone(), laid_over(own, given));
        // The same gateway keeps its compiled tools.
        let gateway = match latest.take().filter(|(known, _)| *known == settings) {
            Some((_, gateway)) => gateway,
            None => gateway(
                &GatewayArgs::from_arg_matches(
                    &GatewayArgs::command().try_get_matches_from(&settings.1)?,
                )?,
                &settings.0,
            )?,
        };
        let differences = recorded.replay(&latest.insert((settings, gateway)).1);
        differing += usize::from(!differences.is_empty());
        differences.iter().try_for_each(|Difference { place, recorded, replayed }| {
            print(format_args!(
                "line {}: {place} differs\n  recorded: {}\n  replayed: {}",
                row.line,
                inert(recorded),
                inert(replayed)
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

/// A given option replaces a recorded one of the same name.
fn laid_over(recorded: &[String], given: &[String]) -> Vec<String> {
    // These two exclude each other.
    let name = |word: &String| {
        word.split('=').next().unwrap_or_default().replace("--provider", "--target")
    };
    let stays = |word: &&String| !given.iter().any(|own| name(own) == name(word));
    recorded.iter().filter(stays).chain(given).cloned().collect()
}
