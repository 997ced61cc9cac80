//! The answer's own text in a body or an event, without reasoning.

use crate::api::common::rewrite::AnswerLayout;
use crate::json::Value;

/// Each piece of text at these paths.
pub(super) fn texts(holder: &Value, paths: &[&str], layout: &AnswerLayout) -> Vec<Value> {
    let mut texts = Vec::new();
    for path in paths {
        map_texts(holder, path, layout, &mut |text| {
            texts.push(text.clone());
            text.clone()
        });
    }
    texts
}

pub(super) fn joined_text(holder: &Value, paths: &[&str], layout: &AnswerLayout) -> String {
    texts(holder, paths, layout).iter().map(Value::text).collect()
}

/// The holder with this text in its first piece, and nothing in the others.
pub(super) fn with_text(
    holder: &Value,
    paths: &[&str],
    layout: &AnswerLayout,
    mut text: &str,
) -> Value {
    paths.iter().fold(holder.clone(), |holder, path| {
        map_texts(&holder, path, layout, &mut |old| {
            if old.text().is_empty() { old.clone() } else { std::mem::take(&mut text).into() }
        })
    })
}

/// The holder with `new` in place of its last pieces of text, if those add up to `old`.
pub(super) fn with_last_text(
    holder: &Value,
    paths: &[&str],
    layout: &AnswerLayout,
    old: &str,
    mut new: &str,
) -> Value {
    let joined = joined_text(holder, paths, layout);
    let Some(mut before) = joined.strip_suffix(old).map(str::len) else { return holder.clone() };
    paths.iter().fold(holder.clone(), |holder, path| {
        map_texts(&holder, path, layout, &mut |piece| {
            if before > 0 || piece.text().is_empty() {
                before = before.saturating_sub(piece.text().len());
                return piece.clone();
            }
            std::mem::take(&mut new).into()
        })
    })
}

fn map_texts(
    value: &Value,
    path: &str,
    layout: &AnswerLayout,
    map: &mut dyn FnMut(&Value) -> Value,
) -> Value {
    match path.split_once('.').unwrap_or((path, "")) {
        _ if (layout.is_aside)(value) => value.clone(),
        ("", _) if value.as_str().is_some() => map(value),
        ("", _) => value.clone(),
        (step, rest) => value.mapped(step, |inner| map_texts(inner, rest, layout, map)),
    }
}
