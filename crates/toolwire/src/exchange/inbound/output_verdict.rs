//! Restores, repairs and validates a structured output once all of it has come.

use crate::conversation::Answer;
use crate::decode::StreamedText;
use crate::diagnostics::{Error, ErrorCode};
use crate::exchange::{Fate, Outcome};
use crate::facade::Output;
use crate::json::in_prose::is_inside_sentence;
use crate::json::{Json, Value};

pub(super) enum ForClient {
    /// The model's own text.
    Same,
    Value(Value),
    /// As much of an output that was cut off as can be restored.
    Start(String),
    Notice(String),
}

/// There is no outcome for a text that is no output, such as the words before a call.
pub(super) fn judge(given: &str, answer: &Answer, output: &Output) -> (ForClient, Option<Outcome>) {
    let has_calls = answer.calls().next().is_some() || answer.client_steps().next().is_some();
    let is_json = given.parse::<Json>().is_ok();
    if given.trim().is_empty() || (has_calls && !is_json) {
        return (ForClient::Same, None);
    }
    // JSON that is whole is restored however the answer ends, since the client is told how it ends.
    let decoded = match answer.check_finished() {
        _ if is_json => output.decode(given),
        Err(error) => Err(error),
        // Such JSON is an example, as in a refusal.
        Ok(()) if is_inside_sentence(given) => {
            Err(Error::new(ErrorCode::InvalidJson, "the JSON stands inside a sentence"))
        }
        Ok(()) => output.decode(given),
    };
    let outcome = |fate| Outcome { is_output: true, ..Outcome::new(fate) };
    let error = match decoded {
        Ok(decoded) => {
            let outcome = Outcome { repairs: decoded.repairs().to_vec(), ..outcome(Fate::Valid) };
            return (ForClient::Value(decoded.value().0.clone()), Some(outcome));
        }
        Err(_) if has_calls => return (ForClient::Same, None),
        Err(error) => error,
    };
    let (for_client, fate) = match (output.restore_invalid(given, &error), start_of_json(given)) {
        (Some(value), _) => (ForClient::Value(value), Fate::Invalid),
        // The client would take the wire form for its own.
        (None, Some(json)) if !output.compiled().is_verbatim() => {
            (in_place_of(json, &error, answer, output), Fate::Withheld)
        }
        (None, _) => (ForClient::Same, Fate::Unchanged),
    };
    (for_client, Some(Outcome { error: Some(error), ..outcome(fate) }))
}

/// The text from its first bracket on, if that starts a line.
fn start_of_json(text: &str) -> Option<&str> {
    let (before, json) = text.split_at(text.find(['{', '['])?);
    before.rsplit('\n').next()?.trim().trim_start_matches("```json").is_empty().then_some(json)
}

fn in_place_of(json: &str, error: &Error, answer: &Answer, output: &Output) -> ForClient {
    let start = StreamedText::default().push(output.compiled().decoder(), json);
    if !answer.is_finished() && !start.is_empty() {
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
