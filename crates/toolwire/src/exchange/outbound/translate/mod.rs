//! A request for a provider with another API.
//!
//! The client's reader has made a [`Request`] of it. Here its nodes lose the client's JSON, so that the
//! provider's writer writes all of it anew. The passes in between are those of any request.

mod parts;
mod turns;

use foldhash::HashSet;

use super::state::own_id;
use super::{Changes, Destination, Obstacle, Original, Recipient, mend};
use crate::api::Api;
use crate::api::framing::Framing;
use crate::conversation::{Cause, Failure, Part, Request, Storage, Thinking};
use crate::diagnostics::{Error, ErrorCode};
use crate::exchange::Translation;
use crate::facade::CompiledTools;
use crate::json::Value;
use crate::targets::Feature;
use crate::util::{fingerprint, listed};

/// How the ids start that toolwire gives to calls which came without one.
pub(in crate::exchange) const MADE_ID: &str = "call_tw";

/// Refuses a request that would mean something else to the provider, and notes the fields that are left out.
pub(super) fn begin(
    request: &mut Request,
    original: &Original,
    to: &Destination<'_>,
    changes: &mut Changes,
) -> Result<Translation, Obstacle> {
    let Some(carrier) = to.client.carrier() else {
        let clients = listed(
            Api::all().filter(|api| api.carrier().is_some()).map(|api| api.to_string()),
            "or",
        );
        let message = format!(
            "a request in {} cannot be translated into {}, but only one in {clients}",
            to.client, to.api
        );
        return Err(Error::new(ErrorCode::Unsupported, message).into());
    };
    let Storage { has_history, has_tools, keeps_tools, resumes_answer, .. } = request.storage;
    if has_history || has_tools || keeps_tools || resumes_answer {
        let error = stored("a history or a prompt", to.api);
        let refusal =
            Failure { cause: Some(Cause::Stored), ..Failure::new(400, error.to_string()) };
        return Err(Obstacle { error, refusal: Some(refusal.into()) });
    }
    let client = to.client.model()?;
    for field in to.client.unread_fields(client, &request.json) {
        if to.client.cannot_do_without(&field) {
            let message = format!("the field `{field}` has no counterpart in {}", to.api);
            return Err(Error::new(ErrorCode::Unsupported, message).into());
        }
        changes.leave_out(&field);
    }
    if let Some(field) = to.client.refused_value_in(&request.json) {
        return Err(Error::new(
            ErrorCode::Unsupported,
            format!("this value of `{field}` has no counterpart in {}", to.api),
        )
        .into());
    }
    let ids = request.turns.iter().flat_map(|turn| turn.calls()).filter_map(|call| call.id());
    let used_ids: HashSet<_> = ids.map(|id| own_id(id).into()).collect();
    let last_turn = request.turns.last().map(|turn| turn.json().to_string());
    (request.json, request.storage) = (Value::NULL, Storage::default());
    Ok(Translation {
        provider: to.api,
        carrier,
        framing: match (request.is_streamed, original.route.streams_as_array) {
            (false, _) => Framing::JsonLines,
            (true, true) => Framing::JsonArray,
            (true, false) => client.answer_layout().framing,
        },
        checksum: fingerprint(&last_turn.unwrap_or_default(), request.turns.len() as u32),
        used_ids,
    })
}

fn stored(what: &str, api: Api) -> Error {
    let message = format!(
        "the request relies on {what} that its API's maker has stored, which a provider of {api} lacks; send all of it each time"
    );
    Error::new(ErrorCode::Unsupported, message)
}

/// Turns the system text and the history into the provider's, and mends them.
pub(in crate::exchange) fn convert_history(
    request: &mut Request,
    tools: Option<&CompiledTools>,
    to: Recipient<'_>,
    changes: &mut Changes,
) -> Result<(), Error> {
    turns::convert(request, to, changes)?;
    mend(request, tools, to, changes);
    request.edit_parts(
        |part| matches!(part, Part::Call(_) | Part::Result(_)),
        |part| {
            let call = match &mut **part {
                Part::Call(call) => call,
                Part::Result(result) => {
                    result.is_named = to.rules.names_results;
                    &mut result.call
                }
                _ => return,
            };
            // A provider that gives no ids may refuse them.
            call.id.take_if(|id| !to.rules.needs_ids() && id.starts_with(MADE_ID));
        },
    );
    // With a budget, Claude refuses to go on with a loop that did not begin with its own thinking.
    if request.thinking.budget.is_some()
        && to.demands.refuses(Feature::MovedReasoning)
        && turns::is_in_loop_without_thoughts(request)
    {
        request.thinking = Thinking::default();
        changes.leave_out("thinking");
    }
    Ok(())
}
