//! An earlier call, written as the model would have sent it.

use super::{Mender, PastCall};
use crate::api::Call;
use crate::api::common::reply::ResultKey;
use crate::api::common::rewrite::CallShape;
use crate::diagnostics::ChangeCode;
use crate::exchange::names::SourceName;
use crate::json::{Strictness, Value, parse};

impl Mender<'_> {
    /// The model's entries of one turn, which begin at `start`, and those of their calls that need
    /// a result.
    pub(super) fn spoken(
        &mut self,
        entries: &[Value],
        start: usize,
    ) -> (Vec<Value>, Vec<PastCall>) {
        let (dialect, mut calls, mut mended) = (self.dialect, Vec::new(), Vec::new());
        self.ids.next_turn();
        for (position, entry) in (start..).zip(entries) {
            self.position = position;
            mended.extend(dialect.history.edit_calls(entry, |shape, item| {
                let given = shape.read(item);
                let mut sent = self.call(shape, item, &given);
                if shape.id.is_some() {
                    // Of parallel calls, only the first is signed.
                    if calls.is_empty() {
                        sent = self.signed(sent, entry);
                    }
                    let stays_open = (dialect.history.stays_open)(item);
                    calls.push(PastCall { given, sent: shape.read(&sent), position, stays_open });
                }
                Some(sent)
            }));
        }
        (mended, calls)
    }

    fn call(&mut self, shape: &CallShape, item: &Value, call: &Call) -> Value {
        let source = SourceName::new(call.namespace(), call.name());
        let wire_name = self.names.on_wire(&source, &self.target.tool_capabilities().tool_names);
        let mut sent = self.names.put(item, shape.name, wire_name);
        if !sent.is(item) {
            self.note(ChangeCode::RenamedTool);
        }
        if let Some(path) = shape.id
            && let Some(id) = self.new_id(call.id())
        {
            self.note(ChangeCode::ReplacedId);
            sent = sent.with_path(path, id.into());
        }
        if shape.is_custom { sent } else { self.with_wire_arguments(shape, sent, call, &source) }
    }

    /// `None` if the id can stay as it is.
    fn new_id(&mut self, id: Option<&str>) -> Option<String> {
        let (api, rule) = (self.dialect.api, &self.dialect.history.ids);
        let is_needed = api.protocol().result_key() == ResultKey::Id;
        let can_stay = match id {
            Some(id) if !rule.takes(id) || !self.target.history().takes_id(id, api) => false,
            Some(id) => !is_needed || self.ids.claim(id, rule.is_unique),
            None => !is_needed,
        };
        (!can_stay).then(|| self.ids.replace(id.unwrap_or_default()))
    }

    fn with_wire_arguments(
        &mut self,
        shape: &CallShape,
        item: Value,
        call: &Call,
        source: &SourceName,
    ) -> Value {
        let compiled = self.names.meant(source).and_then(|offer| offer.compiled.as_ref());
        let compiled = compiled.filter(|compiled| !compiled.is_verbatim());
        let encode = |value: &Value| compiled?.encode_value(value, call.arguments().len()).ok();
        let given = parse(&call.arguments().into(), Strictness::Strict).ok();
        let (wire, code) = match (given.as_ref().and_then(encode), &given) {
            (Some(encoded), _) => (encoded, ChangeCode::EncodedCall),
            (None, Some(given)) if given.as_object().is_some() => {
                (given.clone(), ChangeCode::MendedArguments)
            }
            (None, _) => {
                let mended = call.arguments_object();
                (encode(&mended).unwrap_or(mended), ChangeCode::MendedArguments)
            }
        };
        // Text that says the same keeps its own spacing.
        let is_text = self.dialect.responses.has_text_arguments()
            && item.at_path(shape.arguments).as_str().is_some();
        if is_text && given.as_ref() == Some(&wire) {
            return item;
        }
        let sent = shape.with_arguments(&item, self.dialect.arguments(wire));
        if !sent.is(&item) {
            self.note(code);
        }
        sent
    }

    /// Some routers put a call's signature on its message.
    fn signed(&mut self, item: Value, entry: &Value) -> Value {
        let paths = self.dialect.history.signatures;
        let is_signed =
            |holder: &Value| paths.iter().any(|path| !holder.at_path(path).text().is_empty());
        match (self.signature, paths.first()) {
            (Some(placeholder), Some(path)) if !is_signed(&item) && !is_signed(entry) => {
                self.note(ChangeCode::AddedSignature);
                item.with_path(path, placeholder.into())
            }
            _ => item,
        }
    }
}
