//! Which requests are not passed on.
//!
//! The upstream may be a server that only this machine can reach. So a web page must get at it
//! neither from its own origin, nor by pointing its own name at this address.

use std::net::IpAddr;

use hyper::header::{self, HeaderMap, HeaderName, HeaderValue};
use hyper::http::request::Parts;
use hyper::http::uri::Authority;
use hyper::{Method, StatusCode};

use crate::{Refusal, Response, whole_body};

pub(crate) struct Guard {
    pub(crate) hosts: Vec<String>,
    pub(crate) origins: Vec<String>,
}

impl Guard {
    /// `own` is the address that the client connected to.
    pub(crate) fn check(&self, request: &Parts, own: Option<IpAddr>) -> Result<(), Refusal> {
        let text = |name: HeaderName| {
            request.headers.get(name).map(|value| value.to_str().unwrap_or_default())
        };
        let refuse = |status, code, message: String| Err(Refusal::new(status, code, message));
        let host = host_name(text(header::HOST).unwrap_or_default());
        if !self.takes_host(&host, own) {
            return refuse(
                StatusCode::FORBIDDEN,
                "host-not-allowed",
                format!("the host `{host}` is not allowed; see --allow-host"),
            );
        }
        if let Some(origin) =
            text(header::ORIGIN).filter(|_| self.allowed_origin(&request.headers).is_none())
        {
            return refuse(
                StatusCode::FORBIDDEN,
                "origin-not-allowed",
                format!("the origin `{origin}` is not allowed; see --allow-origin"),
            );
        }
        if request.method == Method::CONNECT
            || request.uri.authority().is_some()
            || !request.uri.path().starts_with('/')
        {
            return refuse(
                StatusCode::BAD_REQUEST,
                "not-a-proxy",
                "this is no HTTP proxy; set it as the client's base URL".to_owned(),
            );
        }
        if text(header::UPGRADE)
            .is_some_and(|protocol| protocol.to_lowercase().contains("websocket"))
        {
            return refuse(
                StatusCode::UPGRADE_REQUIRED,
                "websocket",
                "WebSockets are not served; send a POST".to_owned(),
            );
        }
        Ok(())
    }

    fn takes_host(&self, name: &str, own: Option<IpAddr>) -> bool {
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>().ok();
        let is_own = |address: IpAddr| {
            address.is_loopback()
                || address.is_unspecified()
                || Some(address) == own.map(|own| own.to_canonical())
        };
        name == "localhost"
            || address.is_some_and(is_own)
            || self.hosts.iter().any(|allowed| allowed == "*" || host_name(allowed) == name)
    }

    /// The request's `Origin`, if it has one that was allowed.
    pub(crate) fn allowed_origin(&self, headers: &HeaderMap) -> Option<HeaderValue> {
        let origin = headers.get(header::ORIGIN)?;
        let is_same = |allowed: &String| {
            allowed == "*"
                || allowed.trim_end_matches('/').as_bytes().eq_ignore_ascii_case(origin.as_bytes())
        };
        self.origins.iter().any(is_same).then(|| origin.clone())
    }
}

/// A `Host` without its port.
fn host_name(host: &str) -> String {
    let authority = host.parse::<Authority>().ok().filter(|_| !host.contains('@'));
    authority.as_ref().map_or(host, Authority::host).to_lowercase()
}

/// The answer to a browser that asks what a page may send.
pub(crate) fn preflight(request: &Parts) -> Option<Response> {
    let method = request
        .headers
        .get(header::ACCESS_CONTROL_REQUEST_METHOD)
        .filter(|_| request.method == Method::OPTIONS)?;
    let mut response = Response::new(whole_body(""));
    *response.status_mut() = StatusCode::NO_CONTENT;
    let headers = request.headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS);
    response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_METHODS, method.clone());
    response
        .headers_mut()
        .extend(headers.map(|names| (header::ACCESS_CONTROL_ALLOW_HEADERS, names.clone())));
    Some(response)
}

/// Lets a page of this origin read the response.
pub(crate) fn share_with(origin: HeaderValue, response: &mut Response) {
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("*"));
    headers.append(header::VARY, HeaderValue::from_static("origin"));
}
