//! An earlier call, written as the model would have sent it.

use super::{Mender, Outcome, PastCall, Round};
use crate::conversation::Call;
use crate::diagnostics::ChangeCode;
use crate::json::{self, Strictness, Value, parse};
use crate::util::Text;

impl Mender<'_> {
    /// Mends the calls of a round, and lists those that need a result.
    pub(super) fn mend_calls(&mut self, round: &mut Round) {
        self.ids.next_turn();
        for (number, turn) in round.model_turns.iter_mut().enumerate() {
            for place in 0..turn.parts.len() {
                let Some(given) = turn.parts[place].as_call().cloned() else { continue };
                let mut sent = self.mended(&given, turn.position);
                // Of parallel calls, only the first is signed.
                if round.calls.is_empty()
                    && !sent.is_old_form
                    && sent.signature.is_none()
                    && self.signature.is_some()
                {
                    sent.signature = self.signature.map(Text::copy);
                    self.note(ChangeCode::AddedSignature, turn.position);
                }
                turn.set_call(place, sent.clone());
                if !sent.is_old_form {
                    round.calls.push(PastCall {
                        given,
                        sent,
                        turn: number,
                        result: Outcome::Missing,
                    });
                }
            }
        }
    }

    fn mended(&mut self, given: &Call, position: usize) -> Call {
        let mut call = Call { tool: self.wire_name(&given.tool), ..given.clone() };
        if call.tool != given.tool {
            self.note(ChangeCode::RenamedTool, position);
        }
        if !call.is_old_form && !self.can_keep_id(call.id()) {
            call.id = Some(self.ids.replace(call.id().unwrap_or_default()).into());
            self.note(ChangeCode::ReplacedId, position);
        }
        if call.is_custom() {
            return call;
        }
        let (arguments, code) = self.wire_arguments(given);
        let call = self.rules.with_arguments(call, arguments);
        if (&call.arguments, call.form) != (&given.arguments, given.form) {
            self.note(code, position);
        }
        call
    }

    fn can_keep_id(&mut self, id: Option<&str>) -> bool {
        let (rule, is_needed) = (&self.rules.ids, self.rules.needs_ids());
        match id {
            Some(id) if !rule.takes(id) || !self.target.history().takes_id(id, self.api) => false,
            Some(id) => !is_needed || self.ids.claim(id, rule.is_unique),
            None => !is_needed,
        }
    }

    /// The arguments to send, and what to call it if they differ from the call's own.
    fn wire_arguments(&self, call: &Call) -> (Text, ChangeCode) {
        let compiled =
            self.tools.and_then(|tools| tools.meant(&call.tool)).map(|tool| tool.compiled());
        let compiled = compiled.filter(|compiled| !compiled.is_verbatim());
        let encode = |value: &Value| compiled?.encode_value(value, call.arguments.len()).ok();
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
