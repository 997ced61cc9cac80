//! The URL and the headers of a probe's requests, and the secrets in them.

use std::fmt;

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use toolwire::adapters::probe::Address;

/// How much of a provider's text is kept.
const QUOTED_CHARACTERS: usize = 300;
/// Hiding shorter pieces, such as a value `json` or `1`, would garble every text.
const SHORTEST_SECRET: usize = 6;

/// Where requests go. It prints as its URL without the query.
pub struct Route {
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    secrets: Vec<String>,
}

impl Route {
    /// `upstream` may end before the API's version, after it, or with the whole path.
    ///
    /// # Errors
    ///
    /// What is wrong with the URL or a header. It quotes no value.
    pub fn new(
        upstream: &str,
        address: &Address,
        key: Option<&str>,
        own_headers: &[(String, String)],
    ) -> Result<Self, String> {
        let url = Url::parse(upstream).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or("--upstream must be a URL that starts with https:// or http://")?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("--upstream must hold no credentials: use --key-env or -H".to_owned());
        }
        url.set_path(&whole_path(url.path().trim_end_matches('/'), address));

        let (key_name, before_key) = address.key_header;
        let key_value = key.map(|key| format!("{before_key}{key}"));
        let usual =
            [("content-type", "application/json")].into_iter().chain(address.headers.clone());
        let own = own_headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let mut headers = HeaderMap::new();
        for (name, value) in usual.chain(key_value.as_deref().map(|key| (key_name, key))).chain(own)
        {
            let name = HeaderName::try_from(name).map_err(|_| "a header's name is not valid")?;
            let value = HeaderValue::try_from(value)
                .map_err(|_| format!("the value for the header `{name}` is not valid"))?;
            headers.insert(name, value);
        }

        let in_headers = own_headers.iter().flat_map(|(_, value)| value.split_whitespace());
        let in_query = url.query().unwrap_or_default().split('&');
        let in_query = in_query.filter_map(|pair| Some(pair.split_once('=')?.1));
        let decoded = url.query_pairs().map(|(_, value)| value.into_owned());
        let secrets: Vec<String> = key
            .into_iter()
            .chain(in_headers)
            .chain(in_query)
            .map(str::to_owned)
            .chain(decoded)
            .collect();
        Ok(Self { url, headers, secrets })
    }

    /// The host, with its port if that is not the usual one.
    pub fn host(&self) -> &str {
        self.url.authority()
    }

    /// The start of a provider's text on one line, with stars for any part of a secret in it.
    pub(crate) fn quote(&self, text: &str) -> String {
        let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let shown: Vec<char> = line.chars().take(QUOTED_CHARACTERS).collect();
        let mut is_hidden = vec![false; shown.len()];
        for (start, piece) in shown.windows(SHORTEST_SECRET).enumerate() {
            let piece = String::from_iter(piece);
            if self.secrets.iter().any(|secret| secret.contains(&piece)) {
                is_hidden[start..start + SHORTEST_SECRET].fill(true);
            }
        }
        let masked =
            shown.iter().zip(is_hidden).map(|(own, hidden)| if hidden { '*' } else { *own });
        masked.chain(line.chars().nth(QUOTED_CHARACTERS).map(|_| '…')).collect()
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}{}", self.url.scheme(), self.host(), self.url.path())
    }
}

fn whole_path(given: &str, address: &Address) -> String {
    let is_version = |step: &str| {
        step.strip_prefix('v').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let Address { version, path, .. } = address;
    if given.ends_with(path) {
        given.to_owned()
    } else if given.ends_with(version) || given.split('/').any(is_version) {
        format!("{given}{path}")
    } else {
        format!("{given}{version}{path}")
    }
}
