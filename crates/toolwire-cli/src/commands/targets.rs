//! `toolwire targets`.

use toolwire::Target;

use super::print;
use crate::args::TargetsArgs;
use crate::failure::{Failure, Status};
use crate::input::load_target;

pub(crate) fn targets(args: &TargetsArgs) -> Result<Status, Failure> {
    match (&args.name, &args.model) {
        (Some(name), _) => print(load_target(name)?.file().trim_end())?,
        (_, Some(model)) => print(Target::for_model(model).name())?,
        _ => {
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
    }
    Ok(Status::Done)
}
