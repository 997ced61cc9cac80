//! A tool that takes free text, as a function with one string.

use crate::api::common::Rules;
use crate::conversation::{Call, CallKind};
use crate::exchange::outbound::prompt::closed_object;
use crate::json::Value;

const INPUT: &str = "input";

pub(super) fn schema(grammar: Option<&str>) -> Value {
    let description =
        grammar.map(|grammar| format!("It must follow this grammar:\n{grammar}").into());
    let input = Value::sparse([("type", Some("string".into())), ("description", description)]);
    closed_object([(INPUT, input)])
}

pub(in crate::exchange::outbound) fn as_function(call: Call, rules: &Rules) -> Call {
    let arguments = Value::nested(INPUT, call.arguments.clone()).to_string();
    // An item's id tells its type.
    rules.with_arguments(Call { kind: CallKind::Function, item_id: None, ..call }, arguments.into())
}
