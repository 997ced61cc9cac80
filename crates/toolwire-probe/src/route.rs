//! The URL and the headers of a probe's requests, and the secrets in them.

use std::fmt;

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use toolwire::adapters::probe::Address;
use toolwire_http::Secrets;

/// How much of a provider's text is kept.
const QUOTED_CHARACTERS: usize = 300;

/// Where requests go. It prints as its URL without the query.
pub struct Route {
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    secrets: Secrets,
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

        let mut secrets = Secrets::default();
        secrets.add(key.unwrap_or_default());
        own_headers.iter().for_each(|(name, value)| secrets.add_doubtful(name, value));
        url.query_pairs().for_each(|(name, value)| secrets.add_doubtful(&name, &value));
        secrets.add_from_path(url.as_str());
        Ok(Self { url, headers, secrets })
    }

    /// The host, with its port if that is not the usual one.
    pub fn host(&self) -> &str {
        self.url.authority()
    }

    /// The start of a provider's text on one line, without any part of a secret.
    pub(crate) fn quote(&self, text: &str) -> String {
        let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let line = self.secrets.hide_every_part(&line);
        let ellipsis = if line.chars().count() > QUOTED_CHARACTERS { "…" } else { "" };
        format!("{line:.QUOTED_CHARACTERS$}{ellipsis}")
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}{}", self.url.scheme(), self.host(), self.secrets.hide(self.url.path()))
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
