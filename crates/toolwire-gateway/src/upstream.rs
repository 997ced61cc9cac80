//! The one server that requests go to.

use std::error::Error as StdError;
use std::net::SocketAddr;

use hyper::header::{self, HeaderMap, HeaderName};
use hyper::http::request::Parts;
use hyper::{Method, StatusCode};
use reqwest::{Client, Url};
use toolwire::adapters::BODY_HEADERS;
use toolwire_http::with_causes;

use crate::{Error, Refusal};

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

pub(crate) struct Upstream {
    client: Client,
    base: Url,
}

/// A request to the upstream without its body, which can be sent again with another.
pub(crate) struct Outgoing {
    client: Client,
    method: Method,
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
}

impl Upstream {
    pub(crate) fn new(url: &str) -> Result<Self, Error> {
        // The URL is not quoted, since it may hold a key.
        let unusable = |why: &str| Error::new("usage", format_args!("--upstream {why}"));
        let base = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let base =
            base.ok_or_else(|| unusable("must be a URL that starts with https:// or http://"))?;
        if !base.username().is_empty() || base.password().is_some() {
            return Err(unusable("must hold no credentials: the client sends its own"));
        }
        let client = toolwire_http::client().build();
        let client = client.map_err(|error| {
            Error::new("io", format_args!("cannot set up HTTP: {}", with_causes(&error)))
        })?;
        Ok(Self { client, base })
    }

    /// Each request would come round again and again.
    pub(crate) fn refuse_to_be(&self, own: SocketAddr) -> Result<(), Error> {
        let names = ["localhost", "127.0.0.1", &own.ip().to_string()];
        if names.contains(&self.base.host_str().unwrap_or_default().trim_matches(['[', ']']))
            && self.base.port_or_known_default() == Some(own.port())
        {
            return Err(Error::new(
                "usage",
                "--upstream is the address that the gateway itself listens on",
            ));
        }
        Ok(())
    }

    pub(crate) fn outgoing(&self, request: &Parts) -> Result<Outgoing, Refusal> {
        let (mut url, root) = (self.base.clone(), self.base.path().trim_end_matches('/'));
        url.set_path(&format!("{root}{}", request.uri.path()));
        if !url.path().strip_prefix(root).is_some_and(|rest| rest.starts_with('/')) {
            return Err(Refusal::new(
                StatusCode::BAD_REQUEST,
                "invalid-path",
                "the path leads out of the upstream's",
            ));
        }
        let queries: Vec<&str> = self.base.query().into_iter().chain(request.uri.query()).collect();
        url.set_query((!queries.is_empty()).then(|| queries.join("&")).as_deref());
        let mut headers = end_to_end(&request.headers);
        for answered_here in [header::HOST, header::ORIGIN, header::EXPECT] {
            headers.remove(answered_here);
        }
        Ok(Outgoing { client: self.client.clone(), method: request.method.clone(), url, headers })
    }
}

impl Outgoing {
    pub(crate) fn send(
        &self,
        body: reqwest::Body,
    ) -> impl Future<Output = Result<reqwest::Response, Refusal>> + use<> {
        let request = self.client.request(self.method.clone(), self.url.clone());
        let response = request.headers(self.headers.clone()).body(body).send();
        async {
            response
                .await
                .map_err(|error| failed("the upstream gave no answer", &error.without_url()))
        }
    }
}

/// The refusal for a failure of the connection to the upstream.
pub(crate) fn failed(what: &str, error: &dyn StdError) -> Refusal {
    let cause = with_causes(error);
    let refusal =
        Refusal::new(StatusCode::BAD_GATEWAY, "upstream-failed", format_args!("{what}: {cause}"));
    Refusal { cause: Some(cause), ..refusal }
}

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

/// Removes what is no longer true of a body that was decompressed or rewritten.
pub(crate) fn forget_bytes(headers: &mut HeaderMap) {
    for name in BODY_HEADERS {
        headers.remove(name);
    }
}
