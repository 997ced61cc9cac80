//! What the client gets for a structured output.

use super::verdict::without_brackets;
use crate::api::Response;
use crate::diagnostics::{Error, ErrorCode};
use crate::exchange::report::{Fate, Outcome};
use crate::facade::Output;
use crate::json::in_prose::is_inside_sentence;
use crate::json::{Json, Value};

pub(super) struct OutputVerdict<'a> {
    /// The end of the answer's text that is the output.
    pub(super) given: &'a str,
    /// `None` if that can stay as it is.
    pub(super) for_client: Option<String>,
    pub(super) outcome: Outcome,
}

impl<'a> OutputVerdict<'a> {
    /// `None` for a response that has no output.
    pub(super) fn of(response: &'a Response, output: &Output) -> Option<Self> {
        // The model may have written other text before it used one of the provider's own tools.
        let (last, all) = (response.last_text(), response.text());
        let given = if last.len() < all.len() && output.decode(last).is_ok() { last } else { all };
        let has_calls = !response.calls().is_empty() || !response.client_items().is_empty();
        let written = given.parse::<Json>().ok().map(|json| json.0);
        if given.trim().is_empty() || (has_calls && written.is_none()) {
            return None;
        }
        let mut outcome = Outcome { is_output: true, ..Outcome::new(Fate::Valid) };
        let decoded = response.answer().and_then(|_| match written {
            // Such JSON is an example, as in a refusal.
            None if is_inside_sentence(given) => {
                Err(Error::new(ErrorCode::InvalidJson, "the JSON stands inside a sentence"))
            }
            _ => output.decode(given),
        });
        let value: Option<Value> = match decoded {
            Ok(decoded) => {
                outcome.repairs = decoded.repairs().to_vec();
                Some(decoded.value().0.clone())
            }
            Err(_) if has_calls => return None,
            Err(error) => {
                let value = output.restore_invalid(given, &error);
                outcome.fate = match value {
                    Some(_) => Fate::Invalid,
                    // The client would take the wire form for its own.
                    None if written.is_some() && !output.compiled().is_verbatim() => Fate::Withheld,
                    None => Fate::Unchanged,
                };
                outcome.error = Some(error);
                value
            }
        };
        let for_client = match &outcome.error {
            Some(error) if outcome.fate == Fate::Withheld => {
                Some(format!("The answer was not passed on: {}", without_brackets(error)))
            }
            _ => {
                value.filter(|value| Some(value) != written.as_ref()).map(|value| value.to_string())
            }
        };
        Some(Self { given, for_client, outcome })
    }
}
