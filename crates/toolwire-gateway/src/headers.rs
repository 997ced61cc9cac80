//! Headers on their way from one connection to the next.

use hyper::header::{self, HeaderMap, HeaderName, HeaderValue};
use toolwire::Headers;
use toolwire_http::credential;

/// The headers that belong to one connection.
const HOP_BY_HOP: [&str; 9] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// The headers that go on to the next connection.
pub(crate) fn end_to_end(headers: &HeaderMap) -> HeaderMap {
    let listed = headers.get_all(header::CONNECTION).iter().filter_map(|names| names.to_str().ok());
    let listed: Vec<&str> =
        listed.flat_map(|names| names.split(',')).map(str::trim).chain(HOP_BY_HOP).collect();
    let stays =
        |name: &HeaderName| !listed.iter().any(|listed| name.as_str().eq_ignore_ascii_case(listed));
    headers
        .iter()
        .filter(|(name, _)| stays(name))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

pub(crate) fn to_pairs(headers: &HeaderMap) -> Headers {
    let text = |value: &HeaderValue| value.as_bytes().iter().copied().map(char::from).collect();
    headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect()
}

pub(crate) fn from_pairs(pairs: &Headers) -> HeaderMap {
    let header = |(name, value): &(String, String)| {
        let bytes: Vec<u8> = value.chars().map(|character| character as u8).collect();
        Some((name.parse().ok()?, HeaderValue::from_bytes(&bytes).ok()?))
    };
    pairs.iter().filter_map(header).collect::<Vec<(HeaderName, _)>>().into_iter().collect()
}

/// The headers in which to look for the request's keys: all but those with the id of the agent's session.
///
/// The rule for credentials counts such an id, since it may open an MCP server. At a provider it opens
/// nothing, and it stands in prompts and paths. Only under another credential's name is it a key.
pub(crate) fn key_candidates(headers: &HeaderMap) -> impl Iterator<Item = (&str, &HeaderValue)> {
    let all = headers.iter().map(|(name, value)| (name.as_str(), value));
    let (session_ids, others): (Vec<_>, Vec<_>) =
        all.partition(|(name, _)| name.ends_with("session-id") || name.ends_with("session_id"));
    others.into_iter().filter(move |(name, value)| {
        session_ids.iter().all(|(_, id)| id != value) || credential::is_named(name)
    })
}
