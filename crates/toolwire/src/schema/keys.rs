//! `propertyNames` that asks for numbers, as generators write it for a map with numeric keys.

use super::{ConstraintKind, Node, NodeId, Types};
use crate::json::Value;
use crate::util::Arena;

/// Keys are always strings, so this gives a schema for the text of the numbers that `names` admits.
/// `None` if `names` is not numeric, or says more than a pattern or an enum can.
pub(super) fn as_text(nodes: &Arena<Node>, names: NodeId) -> Option<Value> {
    let node = match nodes[names].logic.as_ref().map(|logic| &logic.references[..]) {
        Some([target]) if !nodes[names].has_assertions() => &nodes[*target],
        _ => &nodes[names],
    };
    let is_unsigned = node.source.get("minimum").and_then(Value::as_count) == Some(0);
    let is_plain = node.constraints.iter().all(|constraint| {
        constraint.kind == ConstraintKind::Format
            || (constraint.kind == ConstraintKind::Minimum && is_unsigned)
    });
    if !is_plain || node.logic.is_some() || node.constant.is_some() {
        return None;
    }
    let sign = if is_unsigned { "" } else { "-?" };
    let rule = match (node.values.as_ref().map(|all| all.items()), node.types) {
        (Some(values), types) if !values.is_empty() && !is_unsigned => {
            let text = |value: &Value| {
                (value.as_decimal().is_some() && types.admits(value))
                    .then(|| value.to_string().into())
            };
            ("enum", Value::array(values.iter().map(text).collect::<Option<Vec<_>>>()?))
        }
        (None, Types::INTEGER) => ("pattern", format!("^{sign}[0-9]+$").into()),
        (None, Types::NUMBER) => ("pattern", format!(r"^{sign}[0-9]+(\.[0-9]+)?$").into()),
        _ => return None,
    };
    Some(Value::object([("type", "string".into()), rule]).at(nodes[names].span()))
}
