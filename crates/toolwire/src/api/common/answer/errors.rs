//! The errors that providers answer with.

use std::sync::LazyLock;

use fancy_regex::Regex;

use crate::conversation::{Cause, Failure, Room};
use crate::json::{Strictness, Value, data_file, parse_verbatim};

static CAUSES: LazyLock<Value> = LazyLock::new(|| data_file(include_str!("causes.jsonc")));

static ROOMS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    CAUSES["rooms"].items().iter().filter_map(|own| Regex::new(own.text()).ok()).collect()
});

/// With less room for an answer, it is the history that must get shorter. Claude Code asks for no less.
const LEAST_ROOM: usize = 4000;

/// Routers and proxies answer in one another's forms, so every form is known on every API.
pub(crate) fn failure_in(value: &Value) -> Option<Failure> {
    let exception = value.members().iter().find(|(key, _)| key.ends_with("Exception"));
    let nested = [&value["error"], &value["choices"][0]["error"], &value["x_groq"]["error"]];
    let error = nested.into_iter().find(|error| !is_blank(error));
    match (error, exception) {
        (Some(error), _) => Some(read_failure(error)),
        (None, Some((name, error))) => {
            Some(Failure { kind: name.to_string(), ..read_failure(error) })
        }
        (None, None) => is_error(value).then(|| read_failure(value)),
    }
}

/// Whether the payload as a whole is an error.
fn is_error(value: &Value) -> bool {
    let has_message = ["message", "Message"].iter().any(|key| value[*key].is_string())
        || !value["detail"].is_null();
    // Some servers put `"code": 0, "message": "Success"` on every good answer.
    let is_answer = ["choices", "candidates", "output", "content", "steps"]
        .iter()
        .any(|key| !value[*key].one_or_many().is_empty())
        || value["code"].as_count() == Some(0);
    ["type", "object", "event_type"].iter().any(|key| value[*key].text() == "error")
        || (has_message && !is_answer)
}

/// Whether an error's field was only left at its default, as serialisers of typed structs write it.
fn is_blank(error: &Value) -> bool {
    error.as_bool() != Some(true)
        && error.text().is_empty()
        && error.as_decimal().is_none_or(|_| error.as_count() == Some(0))
        && error.items().iter().all(is_blank)
        && error.members().iter().all(|(_, member)| is_blank(member))
}

/// An error object, or only a message.
pub(crate) fn read_failure(error: &Value) -> Failure {
    let message = [error, &error["message"], &error["Message"]].into_iter().find_map(Value::as_str);
    let message = message.map_or_else(|| error.to_string(), str::to_owned);
    let word = |keys: &[&str]| {
        let mut words = keys.iter().map(|key| error[*key].text());
        words.find(|word| !matches!(*word, "" | "error")).unwrap_or_default().to_owned()
    };
    let status = error["code"].as_count().filter(|code| (400..600).contains(code)).unwrap_or(500);
    let kind = without_namespace(&word(&["status", "type", "__type"])).to_owned();
    let code = word(&["code", "error_type"]);
    let cause = cause_in(&format!("{kind} {code} {message:.2000}").to_lowercase());
    let delay = error.all_at("details.*.retryDelay").first().map_or("", |delay| delay.text());
    let wait =
        delay.trim_end_matches('s').parse::<f64>().ok().map(|seconds| seconds.ceil() as usize);
    Failure {
        kind,
        code,
        cause,
        wait,
        field: word(&["param"]),
        ..Failure::new(status as u16, message)
    }
}

/// An error's type, where the provider gives that in a header.
pub(crate) fn type_in_headers(headers: &[(String, String)]) -> Option<&str> {
    let (_, kind) =
        headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(CAUSES["type_header"].text()))?;
    Some(without_namespace(kind.split(':').next()?))
}

/// AWS may write a type as `com.amazon.coral.validate#ValidationException`.
fn without_namespace(kind: &str) -> &str {
    kind.rsplit('#').next().unwrap_or(kind)
}

fn cause_in(words: &str) -> Option<Cause> {
    let is_told = |cause: &&Cause| {
        CAUSES[cause.as_str()].items().iter().any(|own| words.contains(own.text()))
    };
    Cause::ALL.iter().find(is_told).copied()
}

/// What the body of a response with an error status says.
pub(crate) fn failure_of_response(status: u16, body: &[u8]) -> Failure {
    let text = String::from_utf8_lossy(body);
    let json = parse_verbatim(&text.trim().into(), Strictness::File).ok();
    // Gemini puts some errors into a list.
    let payload = json.as_ref().and_then(|values| values.first()?.one_or_many().first());
    Failure {
        status,
        ..payload
            .and_then(failure_in)
            .unwrap_or_else(|| read_failure(&format!("{:.2000}", text.trim()).into()))
    }
}

/// The index of the tool that an error points at, and then its index in a group, as in `tools[0].function_declarations[3]`.
pub(crate) fn place_of_tool(failure: &Failure) -> Option<(usize, usize)> {
    static PLACE: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(CAUSES["tool_place"].text()).ok());
    let text = format!("{} {:.2000}", failure.field, failure.message);
    let found = PLACE.as_ref()?.captures(&text).ok()??;
    let index = |group| found.get(group)?.as_str().parse().ok();
    Some((index(1)?, index(2).unwrap_or_default()))
}

/// A provider's error with what a client of another API needs to act on it.
pub(crate) fn explained(mut failure: Failure) -> Failure {
    let words = format!("{} {}", failure.kind, failure.code).to_lowercase();
    let is_told =
        |(_, phrases): &&(_, Value)| phrases.items().iter().any(|own| words.contains(own.text()));
    let told = CAUSES["statuses"]
        .members()
        .iter()
        .find(is_told)
        .and_then(|(status, _)| status.parse().ok());
    failure.status = told.filter(|_| failure.status == 500).unwrap_or(failure.status);
    if failure.status == 429 {
        // A limit on the tokens of a minute may be worded like an overflow.
        failure.cause.take_if(|cause| *cause == Cause::Overflow);
    } else {
        failure.room = room_in(&format!("{:.2000}", failure.message));
    }
    if failure.cause == Some(Cause::Overflow) || failure.room.is_some() {
        failure.status = 400;
    }
    failure
}

fn room_in(message: &str) -> Option<Room> {
    let found = ROOMS.iter().find_map(|form| form.captures(message).ok()?)?;
    let count = |name| found.name(name)?.as_str().parse::<usize>().ok();
    let (most, output) = (count("most")?, count("output"));
    let input = count("input").or_else(|| count("total")?.checked_sub(output?)).unwrap_or_default();
    let room = most.checked_sub(input).filter(|room| *room >= LEAST_ROOM)?;
    Some(Room { input, output: output.unwrap_or(room.saturating_add(1)), most })
}
