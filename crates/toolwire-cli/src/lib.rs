//! The `toolwire` command. It only adapts the library to files, pipes and exit codes.
//!
//! It is a library so that the Python package can embed it, and promises no Rust API.

mod args;
mod changes;
mod commands;
mod config;
mod costs;
mod failure;
mod findings;
mod input;
mod judge;
mod launch;
mod lines;
mod log_file;
mod selection;
mod server;

use std::ffi::OsString;

use clap::{ArgMatches, CommandFactory, FromArgMatches};

use args::{Cli, Command, GatewayArgs};
use failure::{Failure, Status};

/// Runs a command line, which starts with the program's name, and gives the exit status.
pub fn main(args: impl IntoIterator<Item = OsString>) -> u8 {
    let outcome = match Cli::command().try_get_matches_from(args) {
        Ok(matches) => run(&matches),
        Err(error)
            if !error.use_stderr()
                || error.kind()
                    == clap::error::ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand =>
        {
            error.exit()
        }
        Err(error) => Err(Failure::from(error)),
    };
    match outcome {
        Ok(Status::Done) | Err(Failure::ClosedPipe) => 0,
        Ok(Status::SomethingFailed) => 1,
        Ok(Status::OfClient(status)) => status,
        Err(failure) => {
            failure.print();
            2
        }
    }
}

fn run(matches: &ArgMatches) -> Result<Status, Failure> {
    let gateway_words =
        || matches.subcommand().map(|(_, own)| GatewayArgs::words(own)).unwrap_or_default();
    match Cli::from_arg_matches(matches)?.command {
        Command::Compile(args) => commands::compile(&args),
        Command::Schema(args) => commands::schema(&args),
        Command::Decode(args) => commands::decode(&args),
        Command::Encode(args) => commands::encode(&args),
        Command::Extract(args) => commands::extract(&args),
        Command::Calls(args) => commands::calls(&args),
        Command::Reply(args) => commands::reply(&args),
        Command::Check(args) => commands::check(&args),
        Command::Explain(args) => commands::explain(&args),
        Command::Mcp(args) => commands::mcp(&args),
        Command::Config(command) => commands::config(&command),
        Command::Serve(args) => commands::serve(args, gateway_words()),
        Command::Report(args) => commands::report(&args),
        Command::Replay(args) => commands::replay(&args, &gateway_words()),
        Command::Probe(args) => commands::probe(&args),
        Command::Targets(args) => commands::targets(&args),
    }
}
