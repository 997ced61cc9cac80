//! Text calls in the API's own form.

use foldhash::HashSet;

use super::Setting;
use crate::api::common::rewrite::SentCall;
use crate::api::{Call, Stop};
use crate::json::{Strictness, Value, parse};
use crate::text_calls::grammar::TextCall;
use crate::util::fingerprint;

/// Every API's reader takes these for arguments that were cut off.
const CUT_OFF: &str = "{";

impl Setting {
    /// The calls to add to an answer that has the `native` ones already.
    pub(super) fn calls(&self, found: Vec<TextCall>, native: &[Call]) -> Vec<Call> {
        let mut ids: HashSet<String> =
            native.iter().filter_map(Call::id).map(str::to_owned).collect();
        // Some servers read a call, and leave it in the text as well.
        let content = |call: &Call| (call.name().to_owned(), call.arguments_object());
        let repeated: HashSet<_> = native.iter().map(content).collect();
        let mut calls = Vec::new();
        for TextCall { name, id, arguments } in found {
            let call = Call::new(&name, arguments.as_deref().unwrap_or(CUT_OFF));
            if repeated.is_empty() || !repeated.contains(&content(&call)) {
                let id = self.free_id(id, &call, &mut ids);
                calls.push(self.as_custom(&call).unwrap_or(call).with_id(&id));
            }
        }
        if self.tools.is_one_call {
            calls.truncate(if native.is_empty() { 1 } else { 0 });
        }
        calls
    }

    /// The model's own id if it will do, since Kimi's template takes the tool's name from it. Else
    /// one that every target takes.
    fn free_id(&self, mut id: String, call: &Call, taken: &mut HashSet<String>) -> String {
        let mut attempt = taken.len() as u32;
        while id.is_empty() || !self.rewriting.history.ids.takes(&id) || !taken.insert(id.clone()) {
            id = format!(
                "c{:08x}",
                fingerprint(&[&self.seed, call.name(), call.arguments()].concat(), attempt)
            );
            attempt += 1;
        }
        id
    }

    /// No family has a form for free text, so a custom tool's input comes as its only argument.
    fn as_custom(&self, call: &Call) -> Option<Call> {
        match self.tools.is_custom(call.name()).then(|| call.arguments_object())?.members() {
            [(_, input)] => Some(Call::new(call.name(), input.as_str()?).custom()),
            _ => None,
        }
    }

    pub(super) fn item(&self, call: &Call) -> Value {
        let is_text = self.responses.has_text_arguments() || call.is_custom();
        let parsed =
            (!is_text).then(|| parse(&call.arguments().into(), Strictness::Strict).ok()).flatten();
        let arguments = match parsed.filter(|value| value.as_object().is_some()) {
            Some(object) => object,
            // Nothing will repair a call to an unknown tool, and the client needs an object.
            None if !is_text && self.tools.function(call.name()).is_none() => {
                call.arguments_object()
            }
            None => call.arguments().into(),
        };
        (self.rewriting.text.call_item)(call, arguments)
    }

    /// The events that send a call at this index, in a stream whose latest event is `like`.
    pub(super) fn events(&self, call: &Call, index: usize, like: &Value) -> Vec<Value> {
        let seen = [(self.rewriting.text.call_start)(like, Value::integer(index as u64))];
        let sent = SentCall {
            index,
            number: index,
            item: &self.item(call),
            arguments: call.arguments(),
            seen: &seen,
        };
        self.rewriting.events.call(&sent)
    }

    /// A body or an event, with the reason that announces calls in place of a plain end.
    pub(super) fn with_reason(&self, holder: Value) -> Value {
        let (paths, for_calls) = self.rewriting.text.reason;
        let replace = |reason: &Value| match reason
            .as_str()
            .filter(|reason| !reason.is_empty())
            .map(Stop::of)
        {
            Some(Ok(Stop::Finished)) if reason.text() != for_calls => for_calls.into(),
            _ => reason.clone(),
        };
        paths.iter().fold(holder, |holder, path| holder.mapped(path, replace))
    }
}
