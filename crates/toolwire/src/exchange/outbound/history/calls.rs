//! An earlier call, written as the model would have sent it.

use super::{Mender, Outcome, PastCall, Round};
use crate::conversation::{Call, StandIn, ToolName};
use crate::diagnostics::ChangeCode;
use crate::exchange::outbound::tools::as_function;
use crate::json::{self, Strictness, Value, parse};
use crate::util::Text;

impl Mender<'_> {
    /// Mends the calls of a round, and lists those that need a result.
    pub(super) fn mend_calls(&mut self, round: &mut Round) {
        self.ids.next_turn();
        for (number, turn) in round.model_turns.iter_mut().enumerate() {
            for place in 0..turn.parts.len() {
                let Some(given) = turn.parts[place].as_call().cloned() else { continue };
                let is_client_s =
                    self.tools.is_some_and(|tools| tools.meant(&given.tool).is_some());
                // A stand-in has a name that no tool has, unless its arguments do not parse.
                let stand_in = StandIn::of(&given)
                    .filter(|_| !is_client_s || !json::is_object(&given.arguments));
                let mut sent = self.mended(&given, stand_in.as_ref(), turn.position);
                // Of parallel calls, only the first is signed.
                if round.calls.is_empty()
                    && !sent.is_old_form
                    && sent.signature.is_none()
                    && self.signature.is_some()
                {
                    sent.signature = self.signature.map(Text::copy);
                    self.changes.note(ChangeCode::AddedSignature, turn.position);
                }
                turn.set_call(place, sent.clone());
                if !sent.is_old_form {
                    round.calls.push(PastCall {
                        given,
                        sent,
                        reason: stand_in.map(|own| own.reason()),
                        turn: number,
                        result: Outcome::Missing,
                    });
                }
            }
        }
    }

    fn mended(&mut self, given: &Call, stand_in: Option<&StandIn>, position: usize) -> Call {
        let mut call = match stand_in {
            Some(stand_in) => self.withheld(given, stand_in),
            None => Call { tool: self.wire_name(&given.tool), ..given.clone() },
        };
        if call.tool != given.tool || stand_in.is_some() {
            self.changes.note(
                if stand_in.is_some() { ChangeCode::RestoredCall } else { ChangeCode::RenamedTool },
                position,
            );
        }
        if !call.is_old_form
            && let Some(id) = self.ids.other_for(&call, self.to)
        {
            call.id = Some(id.into());
            self.changes.note(ChangeCode::ReplacedId, position);
        }
        if stand_in.is_some() {
            return call;
        }
        if call.is_custom() {
            return if self.to.keeps_free_text { call } else { as_function(call, self.to.rules) };
        }
        let (arguments, code) = self.wire_arguments(given);
        let call = self.to.rules.with_arguments(call, arguments);
        if (&call.arguments, call.form) != (&given.arguments, given.form) {
            self.changes.note(code, position);
        }
        call
    }

    /// The call that a stand-in stands for. Arguments that do not parse would fail the request, so the model
    /// finds those in the result.
    fn withheld(&self, given: &Call, stand_in: &StandIn) -> Call {
        let named = self.tools.and_then(|tools| {
            tools.iter().find(|tool| tool.source_name().flattened() == stand_in.tool)
        });
        let tool =
            named.map_or_else(|| ToolName::from(stand_in.tool.clone()), |tool| tool.source_name());
        let call = Call { tool: self.wire_name(&tool), ..given.clone() };
        self.to.rules.with_arguments(call, stand_in.arguments())
    }

    /// The arguments to send, and what to call it if they differ from the call's own.
    fn wire_arguments(&self, call: &Call) -> (Text, ChangeCode) {
        let compiled =
            self.tools.and_then(|tools| tools.meant(&call.tool)).map(|tool| tool.compiled());
        let compiled = compiled.filter(|compiled| !compiled.is_verbatim());
        let encode = |value: &Value| compiled?.encode_past(value, call.arguments.len());
        let given = compiled.and_then(|_| parse(&call.arguments, Strictness::Strict).ok());
        match given.as_ref().and_then(encode) {
            Some(encoded) if given.as_ref() != Some(&encoded) => {
                (encoded.to_string().into(), ChangeCode::EncodedCall)
            }
            // Text that says the same keeps its own spacing.
            _ if json::is_object(&call.arguments) => {
                (call.arguments.clone(), ChangeCode::MendedArguments)
            }
            _ => {
                let mended = call.arguments_object();
                (encode(&mended).unwrap_or(mended).to_string().into(), ChangeCode::MendedArguments)
            }
        }
    }
}
