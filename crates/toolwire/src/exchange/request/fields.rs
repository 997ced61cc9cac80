//! Adds fields to a request that may have them already, in camel case or in snake case.

use crate::api::common::reply::text_part;
use crate::exchange::dialect::Dialect;
use crate::json::Value;

/// The request with this text after its own instructions.
pub(in crate::exchange) fn with_system_text(
    request: &Value,
    text: &str,
    dialect: Dialect,
) -> Value {
    let (fields, key) = (dialect.api.requests().system_fields(text.into()), dialect.history.key);
    let Some(message) = fields[key].items().first() else { return merged(request, &fields) };
    // Many templates take one system message only, and only at the start.
    let mut messages = request[key].items().to_vec();
    match messages
        .first_mut()
        .filter(|first| matches!(first["role"].text(), "system" | "developer"))
    {
        Some(first) => *first = merged(first, &message.only(&["content"])),
        None => messages.insert(0, message.clone()),
    }
    request.with(key, Value::array(messages))
}

/// Objects are merged, and text and lists are appended to.
pub(in crate::exchange) fn merged(own: &Value, added: &Value) -> Value {
    match (own.as_str(), added.as_str()) {
        _ if own.is_null() => added.clone(),
        (Some(own), Some(added)) => format!("{own}\n\n{added}").trim_start().into(),
        (None, Some(added)) => {
            Value::array(own.one_or_many().iter().cloned().chain([text_part(added)]))
        }
        _ if added.as_array().is_some() => {
            let own = own.as_array().unwrap_or(std::slice::from_ref(own));
            Value::array(own.iter().chain(added.items()).cloned())
        }
        _ if own.as_object().is_some() => {
            added.members().iter().fold(own.clone(), |own, (key, added)| {
                let key = spelling(&own, key);
                own.with(&key, merged(&own[key.as_str()], added))
            })
        }
        _ => own.clone(),
    }
}

/// The value at a path, however the request spells it.
pub(in crate::exchange) fn spelled<'a>(request: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(request, |holder, key| &holder[spelling(holder, key).as_str()])
}

pub(in crate::exchange) fn without(request: Value, paths: &[&str]) -> Value {
    paths.iter().fold(request, |request, path| {
        let mut holder = &request;
        let mut own_key = |key| {
            let key = spelling(holder, key);
            holder = &holder[key.as_str()];
            key
        };
        request.removed(&path.split('.').map(&mut own_key).collect::<Vec<_>>().join("."))
    })
}

/// The key as this object has it.
fn spelling(holder: &Value, key: &str) -> String {
    let mut keys = holder.members().iter().map(|(own, _)| own.as_str());
    keys.find(|own| own.replace('_', "").eq_ignore_ascii_case(key)).unwrap_or(key).to_owned()
}
