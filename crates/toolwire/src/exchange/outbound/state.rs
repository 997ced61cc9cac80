//! What an earlier translation has left in a history that now goes to a provider of the client's own API.

use super::Changes;
use crate::api::translation::Envelope;
use crate::conversation::{Call, Part, Request};
use crate::diagnostics::ChangeCode;

/// The provider would refuse such a seal or such an id in every later request.
pub(super) fn drop_envelopes(request: &mut Request, changes: &mut Changes) {
    let is_packed = |call: &Call| {
        call.id().and_then(Envelope::split_id).is_some()
            || call.signature.as_deref().is_some_and(Envelope::is_one)
    };
    let has_envelope = |part: &Part| match part {
        Part::Reasoning(own) => Envelope::is_one(own.seal.text()),
        Part::Call(call) => is_packed(call),
        Part::Result(result) => is_packed(&result.call),
        _ => false,
    };
    request.turns.retain_mut(|turn| {
        if !turn.parts.iter().any(|part| has_envelope(part)) {
            return true;
        }
        changes.note(ChangeCode::DroppedState, turn.position);
        turn.parts.retain(|part| !(part.is_reasoning() && has_envelope(part)));
        for part in turn.parts.iter_mut().filter(|part| has_envelope(part)) {
            let call = match &mut **part {
                Part::Call(call) => call,
                Part::Result(result) => &mut result.call,
                _ => continue,
            };
            call.id = call.id().map(|id| own_id(id).into());
            call.signature.take_if(|signature| Envelope::is_one(signature));
        }
        !turn.parts.is_empty()
    });
}

pub(super) fn own_id(id: &str) -> &str {
    Envelope::split_id(id).map_or(id, |(own, _)| own)
}
