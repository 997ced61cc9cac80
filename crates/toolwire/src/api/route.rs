//! What a request's path says, and the path of an API. `addresses.jsonc` has the facts.

use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::Api;
use crate::json::{Value, data_file};
use crate::util::Text;

static ADDRESSES: LazyLock<Value> = LazyLock::new(|| data_file(include_str!("addresses.jsonc")));
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
const MODEL: &str = "{model}";

pub(crate) struct Route {
    pub(crate) api: Api,
    /// `None` where the body names the model, and says whether to stream.
    in_path: Option<(Text, bool)>,
    /// Whether it is a cloud's path, which takes the bodies of other APIs too.
    pub(crate) is_shared: bool,
    /// Whether it asks for a stream as one JSON array, and not as server-sent events.
    pub(crate) streams_as_array: bool,
    /// The path's end, as `addresses.jsonc` has it.
    form: &'static str,
}

/// Where an API's requests go.
#[non_exhaustive]
pub struct Address {
    /// The usual start of the path, such as `/v1`.
    pub version: &'static str,
    /// The rest of the path.
    pub path: String,
    /// The header for a key, and what stands before the key in it.
    pub key_header: (&'static str, &'static str),
    /// Other headers that the API demands.
    pub headers: Vec<(&'static str, &'static str)>,
}

impl Route {
    /// The end of a path tells its API.
    pub(crate) fn of(path: &str) -> Option<Self> {
        let (path, query) = path.split_once('?').unwrap_or((path, ""));
        let path = percent_decode_str(path).decode_utf8_lossy();
        let path = path.trim_end_matches('/');
        ADDRESSES.members().iter().find_map(|(name, facts)| {
            let version = if facts.has("needs_version") { facts["version"].text() } else { "" };
            let hosts = std::iter::once(facts).chain(facts["clouds"].items());
            let mut forms =
                hosts.flat_map(|host| [(host, "path", false), (host, "stream_path", true)]);
            forms.find_map(|(host, key, is_streamed)| {
                let form = &host[key];
                let in_path = match form.as_str()?.split_once(MODEL) {
                    Some((before, after)) => {
                        let head = path.strip_suffix(after)?;
                        let model = head.rsplit_once(before).map_or("", |(_, model)| model);
                        Some((model.into(), is_streamed))
                    }
                    None => path.strip_suffix(form.text())?.ends_with(version).then_some(None)?,
                };
                Some(Self {
                    api: Api::from_name(name)?,
                    in_path,
                    is_shared: !host.is(facts),
                    streams_as_array: is_streamed && !query.contains(facts["stream_query"].text()),
                    form: form.text(),
                })
            })
        })
    }

    /// Whether this request is one of the route's API.
    pub(crate) fn fits(&self, request: &Value) -> bool {
        let keys = ADDRESSES[self.api.as_str()]["cloud_keys"].items();
        !self.is_shared || keys.iter().all(|key| request.has(key.text()))
    }

    /// The model that the path names, or else the request.
    pub(crate) fn model(&self, request: &Value) -> Text {
        self.in_path
            .as_ref()
            .map_or_else(|| request["model"].text().into(), |(model, _)| model.clone())
    }

    /// `None` if the request says that.
    pub(crate) fn is_streamed(&self) -> Option<bool> {
        self.in_path.as_ref().map(|(_, is_streamed)| *is_streamed)
    }

    /// What stands before the API's own part of a path that has no query, such as `/openai/v1`.
    pub(crate) fn start_of<'a>(&self, path: &'a str) -> &'a str {
        let own = self.form.split(MODEL).next().unwrap_or_default();
        &path[..path.rfind(own).unwrap_or_default()]
    }

    /// The same path for another model.
    pub(crate) fn with_model(&self, path: &str, model: &str) -> String {
        let (own, query) = path.split_at(path.find('?').unwrap_or(path.len()));
        match self.in_path {
            Some(_) => format!("{}{}{query}", self.start_of(own), with_model(self.form, model)),
            None => path.to_owned(),
        }
    }
}

fn with_model(form: &str, model: &str) -> String {
    // Gemini lists its models under names that repeat this step of the path.
    form.replace(
        MODEL,
        &utf8_percent_encode(model.trim_start_matches("models/"), IN_PATH).to_string(),
    )
}

impl Api {
    /// Of two APIs that share a path, a target's own is meant.
    pub(crate) fn as_spoken_by(self, target_s: Self) -> Self {
        let path = |api: Api| ["version", "path"].map(|key| &ADDRESSES[api.as_str()][key]);
        if path(target_s) == path(self) { target_s } else { self }
    }

    pub(crate) fn address(self, model: &str, is_streamed: bool) -> Address {
        let facts = &ADDRESSES[self.as_str()];
        let form = facts.get("stream_path").filter(|_| is_streamed).unwrap_or(&facts["path"]);
        let mut path = with_model(form.text(), model);
        if let Some(query) = facts["stream_query"].as_str().filter(|_| is_streamed) {
            path = format!("{path}?{query}");
        }
        let headers = facts["headers"].members().iter();
        Address {
            version: facts["version"].text(),
            path,
            key_header: (facts["key"][0].text(), facts["key"][1].text()),
            headers: headers.map(|(name, value)| (name.as_str(), value.text())).collect(),
        }
    }
}
