//! What a client gets in place of a call that must not run.
//!
//! It calls a tool that nobody has, so the client answers with an error and goes on. The next request
//! has it in its history, where it is turned back. Clients store it, so its form must stay readable.

use super::{Call, CallKind};
use crate::json::{Strictness, Value, is_object, parse};
use crate::util::Text;

/// opencode keeps a call to an unknown tool only under this name.
const NAME: &str = "invalid";
/// What makes its arguments unreadable, for a client that must get the tool's own name.
const LEAD: &str = "Not run: ";
const KEYS: [&str; 3] = ["tool", "error", "text"];

#[derive(Clone)]
pub(crate) struct StandIn {
    /// The client's name for the tool that was called, after its namespace.
    pub(crate) tool: Text,
    /// Why the call was not passed on, for the model.
    pub(crate) error: Text,
    /// The arguments as the model wrote them.
    pub(crate) text: Text,
}

impl StandIn {
    /// A call that stands in for `call`, under a name that `is_taken` leaves free.
    pub(crate) fn call(&self, call: Call, is_taken: impl Fn(&str) -> bool) -> Call {
        let mut name = NAME.to_owned();
        while is_taken(&name) {
            name.push('_');
        }
        let call = Call { tool: Text::from(name).into(), toolset_name: None, ..call };
        Call { arguments: self.json().into(), kind: CallKind::Function, is_complete: true, ..call }
    }

    /// The call itself, with arguments that do not parse.
    pub(crate) fn unreadable(&self, call: Call) -> Call {
        Call { arguments: format!("{LEAD}{}", self.json()).into(), is_complete: true, ..call }
    }

    /// What a call of a history stands in for, if anything.
    pub(crate) fn of(call: &Call) -> Option<Self> {
        let json = match call.arguments.strip_prefix(LEAD) {
            Some(rest) => rest.into(),
            None => call
                .name()
                .strip_prefix(NAME)?
                .bytes()
                .all(|byte| byte == b'_')
                .then(|| call.arguments.clone())?,
        };
        let value = parse(&json, Strictness::Strict)
            .ok()
            .filter(|own| own.members().len() == KEYS.len())?;
        let [tool, error, text] = KEYS.map(|key| value[key].as_text().cloned());
        Some(Self { tool: tool?, error: error?, text: text? })
    }

    /// The arguments for the model's history.
    pub(crate) fn arguments(&self) -> Text {
        if is_object(&self.text) { self.text.clone() } else { "{}".into() }
    }

    /// The result for the model's history, with what it wrote if the arguments cannot show that.
    pub(crate) fn reason(&self) -> Text {
        if is_object(&self.text) || matches!(self.text.trim(), "" | "{") {
            return self.error.clone();
        }
        format!("{}\nThe call was not run. Its arguments were:\n{}", self.error, self.text).into()
    }

    fn json(&self) -> String {
        let values = [&self.tool, &self.error, &self.text].map(|text| Value::from(text.clone()));
        Value::object(KEYS.into_iter().zip(values)).to_string()
    }
}
