//! `toolwire calls`.

use std::fs;
use std::path::Path;

use toolwire::adapters::call_row;
use toolwire::{Api, Call, Response};

use super::{print, print_json};
use crate::args::CallsArgs;
use crate::failure::{Failure, Status};
use crate::input::{narrowed, read_stdin};

pub(crate) fn calls(args: &CallsArgs) -> Result<Status, Failure> {
    let api: Api = args.api.parse()?;
    let bytes = match args.file.as_deref().filter(|file| *file != Path::new("-")) {
        Some(file) => fs::read(file).map_err(|error| Failure::io(file.display(), &error))?,
        None => read_stdin()?,
    };
    let response = Response::parse(api, narrowed(bytes)?)?;
    if args.turn {
        print_json(&response.turn())?;
    } else {
        response.calls().iter().try_for_each(|call| print(call_row(api, call)))?;
    }
    Ok(Status::unless(!response.calls().iter().all(Call::is_complete)))
}
