//! A provider's whole answer, for a program that runs the calls itself.

use super::ModelApi;
use crate::conversation::{Answer, ArgumentForm, Call, Node, Part, Reason, StepKind, Stop, Usage};
use crate::diagnostics::Error;
use crate::json::{self, Json, Strictness, Value, parse};

/// A model's answer.
///
/// ```
/// use toolwire::{Api, Response};
///
/// let body = r#"{"type": "message", "role": "assistant", "stop_reason": "tool_use", "content": [
///     {"type": "tool_use", "id": "toolu_1", "name": "weather", "input": {"city": "Oslo"}}
/// ]}"#;
/// let response = Response::parse(Api::Anthropic, body)?;
/// assert_eq!(response.calls()[0].arguments(), r#"{"city":"Oslo"}"#);
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Response {
    calls: Vec<Call>,
    client_items: Vec<Json>,
    text: String,
    turn: Vec<Json>,
    reason: Reason,
    usage: Option<Usage>,
}

impl Response {
    /// The calls that the client must answer, in order. Those that ran on the server are left out.
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// The items other than function calls that the client must answer, as they came: a
    /// `shell_call` or an `mcp_approval_request` of the Responses API, for example. They are in the
    /// [`turn`](Self::turn) too, and the provider refuses the next request unless they are answered.
    pub fn client_items(&self) -> &[Json] {
        &self.client_items
    }

    /// The answer's text, without reasoning.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The messages or items to append to the conversation, with signatures, reasoning and
    /// unknown fields as they came.
    pub fn turn(&self) -> &[Json] {
        &self.turn
    }

    /// Why the model stopped.
    pub fn stop(&self) -> Stop {
        self.reason.stop
    }

    /// Why the model stopped, in the provider's words, such as `tool_use`. It may be empty.
    pub fn stop_reason(&self) -> &str {
        &self.reason.word
    }

    /// The tokens that the provider counted, if it said.
    pub fn usage(&self) -> Option<&Usage> {
        self.usage.as_ref()
    }

    /// The text, unless it is no whole answer.
    pub(crate) fn answer(&self) -> Result<&str, Error> {
        self.reason.check_finished().map(|()| &*self.text)
    }

    pub(crate) fn announces_calls(&self) -> bool {
        self.reason.announces_calls
    }

    pub(super) fn new(api: &dyn ModelApi, answer: &Answer, mut reason: Reason) -> Self {
        if !reason.is_as_read {
            reason.word = api.answer_layout().reasons.word(&reason).text().into();
        }

        let is_takeover = |part: &Node<Part>| matches!(&**part, Part::Step(step) if step.kind == StepKind::Takeover);
        let parts = &answer.parts[answer.parts.iter().rposition(is_takeover).unwrap_or(0)..];
        let answered = answer.answered_ids();
        let calls = parts.iter().filter_map(|part| part.as_call());
        let calls = calls.filter(|call| call.id().is_none_or(|id| !answered.contains(id)));
        // A call that text has followed was given out before the reason was known.
        let may_run = matches!(reason.stop, Stop::Finished | Stop::Length | Stop::Paused);
        let built = |json: &Value| Json(json.built());
        Self {
            calls: calls.map(|call| compact(call.clone(), may_run)).collect(),
            client_items: answer.client_steps().map(|part| built(part.json())).collect(),
            text: answer.text(),
            turn: api.entries_of(answer, &reason).iter().map(built).collect(),
            usage: answer.usage.clone(),
            reason,
        }
    }
}

fn compact(mut call: Call, may_run: bool) -> Call {
    if call.form == ArgumentForm::Value
        && let Ok(value) = parse(&call.arguments, Strictness::File)
    {
        call.arguments = value.to_string().into();
    }
    call.is_complete &= may_run;
    call
}

impl dyn ModelApi + '_ {
    /// The entries that an answer adds to a history. Each call has a legal name, and an object for
    /// its arguments: otherwise a server that parses the history refuses every later request.
    pub(crate) fn entries_of(&self, answer: &Answer, reason: &Reason) -> Vec<Value> {
        let (rules, mut parts) = (self.rules(), answer.parts.clone());
        for part in &mut parts {
            let Some(mut call) = part.as_call().cloned() else { continue };
            (call.tool.name, call.is_old_form) = (rules.legal_name(call.name()), false);
            let arguments = match call.arguments.clone() {
                given if call.is_custom() => given,
                _ if !call.is_complete && rules.arguments == ArgumentForm::Text => "{}".into(),
                given if json::is_object(&given) => given,
                _ => call.arguments_object().to_string().into(),
            };
            part.set_call(if call.is_custom() {
                call
            } else {
                rules.with_arguments(call, arguments)
            });
        }
        self.replay(parts, reason)
    }
}
