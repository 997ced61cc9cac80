//! What a request's path says: its API, and perhaps its model and whether it streams.

use percent_encoding::percent_decode_str;

use crate::api::Api;
use crate::api::common::rewrite::Streaming;
use crate::exchange::dialect::Dialect;
use crate::json::Value;
use crate::targets::Target;

pub(in crate::exchange) struct Route {
    pub(in crate::exchange) api: Api,
    dialect: Dialect,
    /// The path before its endpoint.
    head: String,
    endpoint: &'static str,
}

impl Route {
    pub(in crate::exchange) fn of(path: &str) -> Option<Self> {
        let path = percent_decode_str(path.split('?').next()?).decode_utf8_lossy();
        Api::all().filter_map(Dialect::of).find_map(|dialect| {
            dialect.request.endpoints.iter().find_map(|endpoint| {
                let head = path.trim_end_matches('/').strip_suffix(endpoint)?.to_owned();
                Some(Self { api: dialect.api, dialect, head, endpoint })
            })
        })
    }

    /// Of two APIs that share a path, the target tells which is meant.
    pub(super) fn dialect_for(&self, target: &Target) -> Dialect {
        let own = Dialect::of(target.api());
        own.filter(|own| own.request.endpoints.contains(&self.endpoint)).unwrap_or(self.dialect)
    }

    pub(super) fn model<'a>(&'a self, request: &'a Value) -> &'a str {
        let in_path = self.dialect.request.model_after.and_then(|mark| self.head.rsplit_once(mark));
        in_path.map_or(request["model"].text(), |(_, model)| model)
    }

    pub(super) fn is_streamed(&self, request: &Value) -> bool {
        match self.dialect.request.streaming {
            Streaming::Endpoint(endpoint) => endpoint == self.endpoint,
            Streaming::Field { default } => request["stream"].as_bool().unwrap_or(default),
        }
    }
}
