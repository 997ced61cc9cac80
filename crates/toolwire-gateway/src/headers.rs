//! Headers on their way from one connection to the next.

use hyper::header::{self, HeaderMap, HeaderName, HeaderValue};
use toolwire::Headers;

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
