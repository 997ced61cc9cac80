//! `toolwire targets`.

use toolwire::Target;
use toolwire::adapters::choose_target;

use super::print;
use crate::args::TargetsArgs;
use crate::failure::{Failure, Status, say};
use crate::input::load_target;

pub(crate) fn targets(args: &TargetsArgs) -> Result<Status, Failure> {
    match (&args.name, &args.provider, &args.model) {
        (Some(name), ..) => print(load_target(name)?.file().trim_end())?,
        (None, None, None) => {
            for target in Target::all() {
                print(format_args!(
                    "{:<17} {:<17} {}  {}",
                    target.name(),
                    target.api(),
                    target.date(),
                    target.summary()
                ))?;
            }
        }
        (None, provider, model) => {
            let (target, reason) =
                choose_target(provider.as_deref(), model.as_deref().unwrap_or(""))?;
            say(reason);
            print(target.name())?;
        }
    }
    Ok(Status::Done)
}
