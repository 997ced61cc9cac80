//! Finds a request's API keys, so that no line of a log repeats one.

use hyper::header::{HeaderMap, HeaderValue};
use hyper::http::request::Parts;
use toolwire_http::{REDACTED, credential};

use crate::upstream::Upstream;

/// A shorter key may also be an ordinary word of a line.
const SHORTEST_KEY: usize = 12;

/// The keys in a request's headers and query. Its path may have one too, and the provider may repeat one.
///
/// Every request has these, so they are plain strings. A recording's [`Secrets`](toolwire_http::Secrets) find
/// more spellings, but compile a pattern for each key.
pub(crate) struct Keys(Vec<String>);

impl Keys {
    pub(crate) fn of(request: &Parts, upstream: &Upstream) -> Self {
        let url = upstream.url(request.uri.path_and_query().map_or("/", |own| own.as_str()));
        let query = Vec::from_iter(url.query_pairs());
        let values = key_candidates(&request.headers)
            .filter_map(|(name, value)| Some((name, value.to_str().ok()?)))
            .chain(query.iter().map(|(name, value)| (&**name, &**value)));
        let long = values.filter(|(_, value)| value.len() >= SHORTEST_KEY);
        let keys = long.filter_map(|(name, value)| credential::find(name, value));
        let keys = keys.filter(|key| key.len() >= SHORTEST_KEY && !credential::is_placeholder(key));
        Self(keys.map(str::to_owned).collect())
    }

    pub(crate) fn hide(&self, text: String) -> String {
        self.0.iter().fold(text, |text, key| text.replace(key, REDACTED))
    }

    /// Looks for each key as JSON spells it. So a key with quotes is found, and cannot match the text's own punctuation.
    pub(crate) fn hide_in_json(&self, json: String) -> String {
        self.0.iter().fold(json, |json, key| {
            let quoted = serde_json::Value::from(key.as_str()).to_string();
            json.replace(&quoted[1..quoted.len() - 1], REDACTED)
        })
    }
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
