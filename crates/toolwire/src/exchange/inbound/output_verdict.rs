//! Restores, repairs and validates a structured output once all of it has come.

use crate::conversation::Answer;
use crate::decode::StreamedText;
use crate::diagnostics::{Error, ErrorCode};
use crate::exchange::{Fate, Outcome};
use crate::facade::Output;
use crate::json::in_prose::is_inside_sentence;
use crate::json::{Braces, Json, Value};

pub(super) enum ForClient {
    /// The model's own text.
    Same,
    Value(Value),
    /// As much of the text as can be restored.
    Start(String),
    Notice(String),
}

/// There is no outcome for a text that is no output, such as the words before a call. `is_last` says that no
/// other text follows it, so that it is this one which a limit may have cut off.
pub(super) fn judge(
    given: &str,
    is_last: bool,
    answer: &Answer,
    output: &Output,
) -> (ForClient, Option<Outcome>) {
    let has_calls = answer.calls().next().is_some() || answer.client_steps().next().is_some();
    let is_json = given.parse::<Json>().is_ok();
    // The client would take the wire form for its own.
    let wire_form = start_of_json(given, output).filter(|_| !output.compiled().is_verbatim());
    if given.trim().is_empty() || (has_calls && !is_json && wire_form.is_none()) {
        return (ForClient::Same, None);
    }
    // JSON that is whole is restored however the answer ends, since the client is told how it ends.
    let ending = if is_last && !is_json { answer.check_finished() } else { Ok(()) };
    let is_example = !is_json && is_inside_sentence(given);
    let decoded = match &ending {
        Err(error) => Err(error.clone()),
        Ok(()) if is_example => {
            Err(Error::new(ErrorCode::InvalidJson, "the JSON stands inside a sentence"))
        }
        Ok(()) => output.decode(given),
    };
    let outcome = |fate| Outcome {
        is_output: true,
        schema: Some(output.compiled().clone()),
        ..Outcome::new(fate)
    };
    let error = match decoded {
        Ok(decoded) => {
            let outcome = Outcome { repairs: decoded.repairs().to_vec(), ..outcome(Fate::Valid) };
            return (ForClient::Value(decoded.value().0.clone()), Some(outcome));
        }
        Err(_) if has_calls && wire_form.is_none() => return (ForClient::Same, None),
        Err(error) => error,
    };
    let in_sentence =
        wire_form.filter(|_| is_example).and_then(|start| restored_in_place(given, start, output));
    let (for_client, fate) = match (output.restore_invalid(given, &error), in_sentence, wire_form) {
        (Some(value), ..) => (ForClient::Value(value), Fate::Invalid),
        (_, Some(text), _) => (ForClient::Start(text), Fate::Invalid),
        (_, _, Some(start)) => {
            (in_place_of(&given[start..], &error, ending.is_ok(), output), Fate::Withheld)
        }
        _ => (ForClient::Same, Fate::Unchanged),
    };
    (for_client, (!has_calls).then(|| Outcome { error: Some(error), ..outcome(fate) }))
}

/// Where an output evidently begins: at a bracket that starts a line and no link, or at one of its own keys.
fn start_of_json(text: &str, output: &Output) -> Option<usize> {
    let keys = output.compiled().wire_properties();
    let mut line_start = 0;
    for (at, mark) in text.match_indices(['{', '[', '\n']) {
        let inside = || text[at + 1..].trim_start();
        let starts_line = || text[line_start..at].trim().trim_start_matches("```json").is_empty();
        let first_key = || inside().strip_prefix('"')?.split_once('"').map(|(key, _)| key);
        match mark.as_bytes()[0] {
            b'\n' => line_start = at,
            b'{' if starts_line() || first_key().is_some_and(|key| keys.has(key)) => {
                return Some(at);
            }
            b'[' if starts_line() && !inside().starts_with(char::is_alphabetic) => return Some(at),
            _ => {}
        }
    }
    None
}

/// The prose with the JSON in it restored, if that can be done.
fn restored_in_place(text: &str, start: usize, output: &Output) -> Option<String> {
    let mut braces = Braces::default();
    let end = start + 1 + text[start..].bytes().position(|byte| braces.closes(byte))?;
    Some(format!(
        "{}{}{}",
        &text[..start],
        output.decode(&text[start..end]).ok()?.value(),
        &text[end..]
    ))
}

fn in_place_of(json: &str, error: &Error, is_whole: bool, output: &Output) -> ForClient {
    let start = StreamedText::default().push(output.compiled().decoder(), json);
    if !is_whole && !start.is_empty() {
        return ForClient::Start(start);
    }
    ForClient::Notice(format!(
        "The answer was not passed on: {}",
        without_brackets(&error.feedback())
    ))
}

/// Feedback in which not even a lenient parser finds a value.
pub(super) fn without_brackets(feedback: &str) -> String {
    let named = feedback.replace("`}`", "a closing brace").replace("`]`", "a closing bracket");
    named.replace(['{', '['], "(").replace(['}', ']'], ")")
}
