//! A request's fields, which Gemini takes in camel case and in snake case alike.

use crate::json::Value;

/// A path in camel case, with each key as this request spells it.
pub(crate) fn spelled(request: &Value, path: &str) -> String {
    if !path.contains(|letter: char| letter.is_ascii_uppercase()) {
        return path.to_owned();
    }
    let (mut holder, mut keys) = (request, Vec::new());
    for key in path.split('.') {
        let key = spelling(holder, key);
        holder =
            if key == "*" { holder.one_or_many().first().unwrap_or(holder) } else { &holder[key] };
        keys.push(key);
    }
    keys.join(".")
}

fn spelling<'a>(holder: &'a Value, key: &'a str) -> &'a str {
    let letters = |key: &'a str| key.bytes().filter(|byte| *byte != b'_').map(|byte| byte | 0x20);
    let mut keys = holder.members().iter().map(|(own, _)| own.as_str());
    if holder.has(key) {
        key
    } else {
        keys.find(|own| letters(own).eq(letters(key))).unwrap_or(key)
    }
}

/// One object with the members of another. Where both have an object, those are merged too.
pub(crate) fn merged(own: &Value, added: &Value) -> Value {
    added.members().iter().fold(own.clone(), |all, (key, added)| {
        let key = spelling(own, key);
        all.with(
            key,
            if own[key].is_object() && added.is_object() {
                merged(&own[key], added)
            } else {
                added.clone()
            },
        )
    })
}

pub(super) fn without(request: Value, paths: &[&str]) -> Value {
    paths.iter().fold(request, |request, path| request.removed(&spelled(&request, path)))
}
