//! `toolwire calls`.

use std::fs;
use std::path::Path;

use serde::Serialize;
use toolwire::{Api, Call, Json, Response};

use super::print_json;
use crate::args::CallsArgs;
use crate::failure::{Failure, Status};
use crate::input::read_stdin;

#[derive(Serialize)]
struct Line<'a> {
    id: Option<&'a str>,
    name: &'a str,
    arguments: Arguments<'a>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    incomplete: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    custom: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Arguments<'a> {
    Value(Json),
    Text(&'a str),
}

pub(crate) fn calls(args: &CallsArgs) -> Result<Status, Failure> {
    let api: Api = args.api.parse()?;
    let bytes = match args.file.as_deref().filter(|file| *file != Path::new("-")) {
        Some(file) => fs::read(file).map_err(|error| Failure::io(file.display(), &error))?,
        None => read_stdin()?,
    };
    let response = read_response(api, bytes)?;
    if args.turn {
        print_json(&response.turn())?;
    } else {
        response.calls().iter().try_for_each(|call| print_json(&line(api, call)))?;
    }
    Ok(Status::unless(!response.calls().iter().all(Call::is_complete)))
}

/// PowerShell saves what it is sent as UTF-16.
pub(super) fn read_response(api: Api, bytes: Vec<u8>) -> Result<Response, toolwire::Error> {
    match bytes[..] {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Response::parse(api, toolwire::decode_text(bytes)?),
        _ => Response::parse(api, bytes),
    }
}

fn line(api: Api, call: &Call) -> Line<'_> {
    let sends_text =
        matches!(api, Api::OpenAiChat | Api::OpenAiResponses | Api::Mistral | Api::Cohere);
    let is_object = !sends_text && call.arguments().trim_start().starts_with('{');
    let value = is_object.then(|| call.arguments().parse().ok()).flatten();
    Line {
        id: call.id(),
        name: call.name(),
        arguments: value.map_or(Arguments::Text(call.arguments()), Arguments::Value),
        incomplete: !call.is_complete(),
        custom: call.is_custom(),
    }
}
