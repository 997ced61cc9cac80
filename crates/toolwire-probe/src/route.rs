//! The URL and the headers of a probe's requests, and the secrets in them.

use std::cmp::Reverse;
use std::fmt;

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use toolwire::adapters::probe::Address;

/// How much of a provider's text is kept.
const QUOTED_CHARACTERS: usize = 300;
/// A shorter value, such as `json` or `1`, is no key, and hiding it would garble every text.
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
        let mut secrets: Vec<String> = key
            .into_iter()
            .chain(in_headers)
            .chain(in_query)
            .map(str::to_owned)
            .chain(decoded)
            .collect();
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        Ok(Self { url, headers, secrets })
    }

    /// The host, with its port if that is not the usual one.
    pub fn host(&self) -> &str {
        self.url.authority()
    }

    /// The start of a provider's text on one line, without any secret that it repeats.
    pub(crate) fn quote(&self, text: &str) -> String {
        let hide = |text: String, secret: &String| text.replace(secret, "[hidden]");
        let text = self.secrets.iter().fold(text.to_owned(), hide);
        let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
        match line.char_indices().nth(QUOTED_CHARACTERS) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line,
        }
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
    match address {
        Address { path, .. } if given.ends_with(path) => given.to_owned(),
        Address { path, .. } if given.split('/').any(is_version) => format!("{given}{path}"),
        Address { version, path, .. } => format!("{given}{version}{path}"),
    }
}
