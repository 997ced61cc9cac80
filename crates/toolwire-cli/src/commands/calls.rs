//! `toolwire calls`.

use std::fs;
use std::path::Path;

use toolwire::adapters::{call_row, has_unread_call, lacks_announced_call};
use toolwire::{Api, Call, CompiledTools, Json, Response, Stop, Target, Tools};

use super::{print, print_json};
use crate::args::{CallsArgs, SelectionArgs};
use crate::failure::{Failure, Status, say};
use crate::input::{Input, narrowed, read_stdin};

pub(crate) fn calls(args: &CallsArgs) -> Result<Status, Failure> {
    let api: Api = args.api.parse()?;
    let file = args.file.as_deref().filter(|file| *file != Path::new("-"));
    if file.is_none() && args.text_calls.iter().any(|source| source == Path::new("-")) {
        return Err(Failure::usage("standard input holds the response, so SOURCE must be a file"));
    }
    let tools = (!args.text_calls.is_empty()).then(|| offered_tools(args, api)).transpose()?;
    let bytes = match file {
        Some(file) => fs::read(file).map_err(|error| Failure::io(file.display(), &error))?,
        None => read_stdin()?,
    };
    let response = match &tools {
        Some(tools) => Response::parse_with_text_calls(api, narrowed(bytes)?, tools)?,
        None => Response::parse(api, narrowed(bytes)?)?,
    };
    if tools.is_none() && has_unread_call(&response) {
        say("note: the answer has a call written as text, which --text-calls SOURCE would read");
    }
    if args.turn {
        print_json(&response.turn())?;
    } else {
        response.calls().iter().try_for_each(|call| print(call_row(api, call)))?;
    }
    let failures = failures(&response);
    failures.iter().for_each(Failure::print);
    Ok(Status::unless(!failures.is_empty() || !response.calls().iter().all(Call::is_complete)))
}

/// The tools as the model was shown them.
fn offered_tools(args: &CallsArgs, api: Api) -> Result<CompiledTools, Failure> {
    let (options, mut tools) = (args.wire.options(&args.limits), Tools::new());
    for source in &args.text_calls {
        tools =
            tools.join(Input::read(source)?.tools(None, &SelectionArgs::default(), &options)?);
    }
    // This target changes little, so it also suits tools that were not compiled.
    let target = args.wire.target.optional()?.map_or_else(|| Target::named("openai"), Ok)?;
    Ok(tools.compile_with(&target, api, &options))
}

/// What the printed calls do not show, but a loop must not overlook.
fn failures(response: &Response) -> Vec<Failure> {
    let waiting = |item: &Json| {
        let text = |key| item.get(key).and_then(Json::as_str);
        let [kind, id] =
            [text("type"), text("call_id").or(text("id"))].map(Option::unwrap_or_default);
        let message =
            format!("the `{kind}` item `{id}` waits for an answer, and is no function call");
        Failure::new("client-item", message)
    };
    let mut failures: Vec<Failure> = response.client_items().iter().map(waiting).collect();
    let reason = response.stop_reason();
    match response.stop() {
        Stop::Unknown => {
            let message =
                format!("the answer ended with `{reason}`, which is not known to mean success");
            failures.push(Failure::new("provider-error", message));
        }
        Stop::Finished if failures.is_empty() && lacks_announced_call(response) => {
            let message =
                format!("the answer ended with `{reason}`, but has no call in a known form");
            failures.push(Failure::new("invalid-response", message));
        }
        Stop::Finished => {}
        Stop::Refused => {
            say(format_args!("note: the answer is a refusal; it ended with `{reason}`"))
        }
        _ => say(format_args!("note: the answer is not a finished one; it ended with `{reason}`")),
    }
    failures
}
