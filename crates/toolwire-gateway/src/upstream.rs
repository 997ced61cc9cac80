//! The one server that requests go to.

use std::error::Error as StdError;
use std::net::SocketAddr;

use hyper::header::{self, HeaderMap};
use hyper::http::request::Parts;
use hyper::{Method, StatusCode};
use reqwest::{Client, Url};
use toolwire_http::with_causes;

use crate::headers::end_to_end;
use crate::{Error, Refusal};

#[derive(Clone)]
pub(crate) struct Upstream {
    client: Client,
    base: Url,
}

/// Sends one client's request to the upstream, perhaps several times.
pub(crate) struct Outgoing {
    upstream: Upstream,
    method: Method,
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

    pub(crate) fn base(&self) -> &str {
        self.base.as_str()
    }

    /// The URL for a path with its query.
    pub(crate) fn url(&self, target: &str) -> Url {
        let (path, query) =
            target.split_once('?').map_or((target, None), |(path, query)| (path, Some(query)));
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path().trim_end_matches('/')));
        let queries: Vec<&str> = self.base.query().into_iter().chain(query).collect();
        url.set_query((!queries.is_empty()).then(|| queries.join("&")).as_deref());
        url
    }

    pub(crate) fn outgoing(&self, request: &Parts) -> Result<Outgoing, Refusal> {
        let (url, root) = (self.url(request.uri.path()), self.base.path().trim_end_matches('/'));
        if !url.path().strip_prefix(root).is_some_and(|rest| rest.starts_with('/')) {
            return Err(Refusal::new(
                StatusCode::BAD_REQUEST,
                "invalid-path",
                "the path leads out of the upstream's",
            ));
        }
        Ok(Outgoing { upstream: self.clone(), method: request.method.clone() })
    }
}

impl Outgoing {
    pub(crate) fn send(
        &self,
        target: &str,
        headers: &HeaderMap,
        body: reqwest::Body,
    ) -> impl Future<Output = Result<reqwest::Response, Refusal>> + use<> {
        let mut headers = end_to_end(headers);
        for answered_here in [header::HOST, header::ORIGIN, header::EXPECT] {
            headers.remove(answered_here);
        }
        let request = self.upstream.client.request(self.method.clone(), self.upstream.url(target));
        let response = request.headers(headers).body(body).send();
        async {
            response
                .await
                .map_err(|error| failed("the upstream gave no answer", &error.without_url()))
        }
    }
}

pub(crate) const BROKE_OFF: &str = "the upstream's answer broke off";

/// The refusal for a failure of the connection to the upstream.
pub(crate) fn failed(what: &str, error: &dyn StdError) -> Refusal {
    let cause = with_causes(error);
    let refusal =
        Refusal::new(StatusCode::BAD_GATEWAY, "upstream-failed", format_args!("{what}: {cause}"));
    Refusal { cause: Some(cause), ..refusal }
}
