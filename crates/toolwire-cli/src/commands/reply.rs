//! `toolwire reply`.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use toolwire::adapters::{any_mcp_result, missing_for_reply};
use toolwire::{Api, Call, Reply, ToolResult};

use super::print_json;
use crate::args::ReplyArgs;
use crate::failure::{Failure, Status, say};
use crate::lines;

type Line<'a> = HashMap<String, &'a RawValue>;

/// A line's `error`: the object that `decode` prints, or just a message.
#[derive(Deserialize)]
#[serde(untagged)]
enum Refusal {
    Decoded { message: String },
    Text(String),
}

pub(crate) fn reply(args: &ReplyArgs) -> Result<Status, Failure> {
    let api: Api = args.api.parse()?;
    let mut reply = Reply::new(api)
        .separate_media(args.separate_media)
        .max_text_bytes(args.max_text_bytes.unwrap_or(usize::MAX));
    if let Some(target) = args.target.optional()? {
        reply = reply.target(&target);
    }
    let mut answers = Vec::new();
    // A provider refuses a turn with an unanswered call, so one bad line fails the whole reply.
    for (number, line) in (1..).zip(lines::read()?) {
        let answer = read_line(api, &line?)
            .map_err(|cause| Failure::new("invalid-line", format!("line {number}: {cause}")))?;
        answer
            .1
            .left_out()
            .iter()
            .for_each(|what| say(format_args!("note: line {number}: left out {what}")));
        answers.push(answer);
    }
    print_json(&reply.messages(answers.iter().map(|(call, result)| (call, result))))?;
    Ok(Status::Done)
}

fn read_line(api: Api, bytes: &[u8]) -> Result<(Call, ToolResult), Box<dyn std::error::Error>> {
    let line: Line<'_> = serde_json::from_slice(bytes)?;
    let text = |key: &str| {
        let text =
            line.get(key).map(|raw| serde_json::from_str::<Option<String>>(raw.get())).transpose();
        text.map(Option::flatten).map_err(|_| format!("`{key}` must be a string"))
    };
    let (id, name) = (text("id")?.unwrap_or_default(), text("called_as")?.or(text("name")?));
    let mut call = Call::new(&name.unwrap_or_default(), "")
        .with_id(&id)
        .with_toolset_name(&text("toolset_name")?.unwrap_or_default());
    if let Some(caller) = line.get("caller") {
        call = call.with_caller(caller.get().parse()?);
    }
    if let Some(field) = missing_for_reply(api, &call) {
        return Err(format!("{api} needs the call's `{field}`").into());
    }
    let is_custom = line.get("custom").is_some_and(|flag| flag.get() == "true");
    let given = |key: &str| line.get(key).filter(|raw| raw.get() != "null");
    let result = match (given("value"), given("mcp"), given("copilot"), given("error")) {
        (Some(value), None, None, None) => ToolResult::from_value(value),
        (None, Some(result), None, None) => any_mcp_result(&result.get().parse()?)?,
        (None, None, Some(result), None) => ToolResult::from_copilot(result)?,
        (None, None, None, Some(error)) => match serde_json::from_str(error.get()) {
            Ok(Refusal::Decoded { message } | Refusal::Text(message)) => {
                ToolResult::failure(message)
            }
            Err(_) => return Err("`error` must be a string, or have a `message`".into()),
        },
        (None, None, None, None) if line.contains_key("value") => ToolResult::from_value(&()),
        _ => return Err("give exactly one of `value`, `mcp`, `copilot` and `error`".into()),
    };
    Ok((if is_custom { call.custom() } else { call }, result))
}
