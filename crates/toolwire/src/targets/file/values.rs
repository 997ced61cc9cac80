//! Reads single values of a target file, and says what is wrong with one.

use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Data, Member, Value};
use crate::util::{did_you_mean, listed};

pub(super) type Read<T> = Result<T, Error>;

pub(super) fn check_keys(value: &Value, groups: &[&[&str]]) -> Read<()> {
    let known = groups.iter().flat_map(|group| group.iter().copied());
    match table(value)?.iter().find(|(key, _)| !known.clone().any(|name| *key == name)) {
        Some((key, value)) => Err(unknown_key(key, value, known)),
        None => Ok(()),
    }
}

pub(super) fn unknown_key<'a>(
    key: &str,
    value: &Value,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Error {
    let all = || format!("the keys here are {}", listed(known.clone(), "and"));
    invalid(format!("there is no key `{key}`"), value)
        .suggest(did_you_mean(key, known.clone()).unwrap_or_else(all))
}

pub(super) fn choice<'a, T: Copy>(
    value: &Value,
    options: &[T],
    name: impl Fn(T) -> &'a str,
) -> Read<T> {
    let text = string(value)?;
    options.iter().copied().find(|option| name(*option) == text).ok_or_else(|| {
        let names = || options.iter().map(|option| name(*option));
        let wanted = if options.is_empty() {
            "an id from `[sources]`".into()
        } else {
            listed(names(), "or")
        };
        expected(&wanted, value).suggest(did_you_mean(text, names()))
    })
}

pub(super) fn table(value: &Value) -> Read<&[Member]> {
    value.as_object().ok_or_else(|| expected("a table", value))
}

pub(super) fn string(value: &Value) -> Read<&str> {
    value.as_str().ok_or_else(|| expected("a string", value))
}

pub(super) fn strings(value: &Value) -> Read<Vec<String>> {
    match &value.data {
        Data::Array(items) => items.iter().map(|item| string(item).map(str::to_owned)).collect(),
        _ => Err(expected("a list of strings", value)),
    }
}

pub(super) fn boolean(value: &Value) -> Read<bool> {
    value.as_bool().ok_or_else(|| expected("true or false", value))
}

pub(super) fn expected(what: &str, found: &Value) -> Error {
    invalid(format!("expected {what}, got {}", found.excerpt()), found)
}

pub(super) fn invalid(message: impl Into<String>, place: &Value) -> Error {
    Error::new(ErrorCode::InvalidTarget, message).at(place.span)
}
