//! Where a client's request goes, and with which headers.

use super::{Gateway, Headers};
use crate::api::{Api, Route};

/// What a driver must know of the request that was written for the provider.
#[derive(Clone)]
pub(super) struct Asked {
    pub(super) api: Api,
    pub(super) model: String,
    pub(super) is_streamed: bool,
    pub(super) loosens_binding: bool,
}

impl Gateway {
    /// The path with its query, and the headers. `keeps_start` says that the client has addressed the
    /// provider itself, so that what stands before its API's own path is the provider's too.
    pub(super) fn forwarded(
        &self,
        upstream: &str,
        path: &str,
        headers: Headers,
        asked: &Asked,
        keeps_start: bool,
    ) -> (String, Headers) {
        let Some(route) = Route::of(path) else { return (path.to_owned(), headers) };
        if !self.translates(route.api) {
            let path = self
                .upstream_model
                .as_ref()
                .map_or(path.to_owned(), |model| route.with_model(path, model));
            return (self.with_one_version(upstream, &path).to_owned(), headers);
        }
        let (own, query) = path.split_once('?').unwrap_or((path, ""));
        let start = if keeps_start { route.start_of(own) } else { "" };
        let start = start.strip_suffix(route.api.address("", false).version).unwrap_or(start);
        let mut address = asked.api.address(&asked.model, asked.is_streamed);
        address.headers.extend(asked.api.binding_header().filter(|_| asked.loosens_binding));
        let base = format!("{}{start}", path_of(upstream));
        let version = if has_version(&base) || base.ends_with(address.version) {
            ""
        } else {
            address.version
        };
        (
            format!("{start}{version}{}", address.path),
            route.api.headers_for(&address, &headers, query),
        )
    }

    /// The path at which a request that asks no model is passed on. It is `None` for one of another API than
    /// the provider's, which could only leak its key and its body.
    pub(crate) fn other_path<'a>(
        &self,
        upstream: &str,
        path: &'a str,
        headers: &Headers,
    ) -> Option<&'a str> {
        self.upstream_api
            .is_none_or(|api| api.may_serve(path, headers))
            .then(|| self.with_one_version(upstream, path))
    }

    /// With an upstream API, one URL serves the clients of every API, whether or not it has a version.
    fn with_one_version<'a>(&self, upstream: &str, path: &'a str) -> &'a str {
        let second_step = path.match_indices('/').nth(1).map_or(0, |(at, _)| at);
        let (first, rest) = path.split_at(second_step);
        if self.upstream_api.is_some() && has_version(path_of(upstream)) && has_version(first) {
            rest
        } else {
            path
        }
    }
}

fn path_of(url: &str) -> &str {
    let rest =
        url.split('?').next().unwrap_or_default().split_once("://").map_or("", |(_, rest)| rest);
    rest.find('/').map_or("", |at| rest[at..].trim_end_matches('/'))
}

/// Whether a step of it is like `v1`, `v4` or `v1beta`.
fn has_version(path: &str) -> bool {
    let is_version = |rest: &str| {
        rest.starts_with(|c: char| c.is_ascii_digit())
            && rest.chars().all(|c| c.is_ascii_alphanumeric())
    };
    path.split('/').filter_map(|step| step.strip_prefix('v')).any(is_version)
}
