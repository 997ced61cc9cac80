//! JSON-RPC messages, kept as their text.

use std::fmt::Display;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

pub(crate) const INVALID_REQUEST: i32 = -32600;
pub(crate) const METHOD_NOT_FOUND: i32 = -32601;
pub(crate) const INVALID_PARAMS: i32 = -32602;
pub(crate) const INTERNAL_ERROR: i32 = -32603;
pub(crate) const PARSE_ERROR: i32 = -32700;
pub(crate) const UNSUPPORTED_REVISION: i32 = -32022;

/// MCP's last revision with the `initialize` handshake, and the first without it.
pub(crate) const OLD_REVISION: &str = "2025-11-25";
pub(crate) const NEW_REVISION: &str = "2026-07-28";
pub(crate) const REVISION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub(crate) const CLIENT_KEY: &str = "io.modelcontextprotocol/clientInfo";

/// An object whose values stay as they were written.
pub(crate) type Object<'a> = IndexMap<String, &'a RawValue>;

#[derive(Clone)]
pub(crate) struct Message {
    /// The whole message, on one line.
    pub(crate) text: String,
    /// The id as JSON, with a string's escapes normalised so that ids can be compared.
    pub(crate) id: Option<String>,
    pub(crate) method: Option<String>,
}

/// The fields that route a message. Giving one twice is an error, so that no peer can read the
/// message differently than we do.
#[derive(Deserialize)]
struct Head<'a> {
    #[serde(borrow)]
    jsonrpc: &'a RawValue,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: Option<String>,
}

#[derive(Default, Deserialize)]
pub(crate) struct Body<'a> {
    #[serde(borrow)]
    pub(crate) params: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(crate) result: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(crate) error: Option<&'a RawValue>,
}

impl Message {
    /// One message, or those of a batch.
    pub(crate) fn parse_all(text: &str) -> serde_json::Result<Vec<Self>> {
        if !text.trim_start().starts_with('[') {
            return Ok(vec![Self::parse(text)?]);
        }
        serde_json::from_str::<Vec<&RawValue>>(text)?
            .into_iter()
            .map(|item| Self::parse(item.get()))
            .collect()
    }

    /// Like [`Self::parse_all`], but reads the `NaN` and `Infinity` that Python writes as null.
    /// Otherwise the client would wait forever for such an answer.
    pub(crate) fn parse_from_server(text: &str) -> serde_json::Result<Vec<Self>> {
        Self::parse_all(text).or_else(|_| Self::parse_all(&with_finite_numbers(text)))
    }

    pub(crate) fn parse(text: &str) -> serde_json::Result<Self> {
        let Head { jsonrpc, id, method } = serde_json::from_str(text)?;
        if jsonrpc.get() != "\"2.0\"" {
            return Err(serde::de::Error::custom("`jsonrpc` must be \"2.0\""));
        }
        // In JSON a raw line break can only stand between tokens, so a space may replace it.
        Ok(Self { text: text.trim().replace(['\n', '\r'], " "), id: id.map(id_text), method })
    }

    pub(crate) fn request(id: Option<&str>, method: &str, params: impl Display) -> Self {
        let id_member = id.map(|id| format!("\"id\":{id},")).unwrap_or_default();
        let text = format!(
            r#"{{"jsonrpc":"2.0",{id_member}"method":{},"params":{params}}}"#,
            json!(method)
        );
        Self { text, id: id.map(str::to_owned), method: Some(method.to_owned()) }
    }

    pub(crate) fn result(id: &str, result: impl Display) -> Self {
        Self::response(id, "result", result)
    }

    pub(crate) fn error(id: &str, code: i32, message: impl Display) -> Self {
        Self::response(id, "error", json!({"code": code, "message": message.to_string()}))
    }

    pub(crate) fn response(id: &str, key: &str, value: impl Display) -> Self {
        let text = format!(r#"{{"jsonrpc":"2.0","id":{id},"{key}":{value}}}"#);
        Self { text, id: Some(id.to_owned()), method: None }
    }

    /// The response to this request. In the revision without a handshake, a result needs
    /// `resultType`.
    pub(crate) fn answer(&self, result: &impl Serialize) -> Self {
        let mut text = serde_json::to_string(result).unwrap_or_default();
        if self.revision().is_some() {
            text = with(&text, [("resultType", "\"complete\"")]);
        }
        Self::result(self.id.as_deref().unwrap_or("null"), text)
    }

    pub(crate) fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    pub(crate) fn request_id(&self) -> Option<&str> {
        self.id.as_deref().filter(|_| self.method.is_some())
    }

    pub(crate) fn response_id(&self) -> Option<&str> {
        self.id.as_deref().filter(|_| self.method.is_none())
    }

    pub(crate) fn body(&self) -> Body<'_> {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    pub(crate) fn params(&self) -> Object<'_> {
        object(self.body().params)
    }

    /// The name that the client gives itself, in its handshake or with each request.
    pub(crate) fn client_name(&self) -> Option<String> {
        let params = self.params();
        let meta = object(params.get("_meta").copied());
        let in_handshake = params.get("clientInfo").filter(|_| self.is("initialize"));
        string(&object(in_handshake.or(meta.get(CLIENT_KEY)).copied()), "name")
    }

    /// The protocol revision that the request states. Only revisions without a handshake state one.
    pub(crate) fn revision(&self) -> Option<String> {
        string(&object(self.params().get("_meta").copied()), REVISION_KEY)
    }

    /// The id of the request that this notification cancels.
    pub(crate) fn cancelled_id(&self) -> Option<String> {
        self.is("notifications/cancelled")
            .then(|| self.params().get("requestId").copied().map(id_text))?
    }

    pub(crate) fn with(self, key: &str, json: &str) -> Self {
        Self { text: with(&self.text, [(key, json)]), ..self }
    }
}

/// A JSON id for a request of our own. It is random, because the client may be a toolwire too.
pub(crate) fn own_id() -> String {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    format!("{}{}\"", *OWN_ID_START, NEXT.fetch_add(1, Ordering::Relaxed))
}

pub(crate) fn is_own_id(id: &str) -> bool {
    id.starts_with(&*OWN_ID_START)
}

static OWN_ID_START: LazyLock<String> =
    LazyLock::new(|| format!("\"toolwire-{:x}-", RandomState::new().hash_one(())));

fn with_finite_numbers(text: &str) -> String {
    let finite = |piece: &str| {
        let words =
            if piece.starts_with('"') { &[][..] } else { &["NaN", "-Infinity", "Infinity"] };
        words.iter().fold(piece.to_owned(), |piece, word| piece.replace(word, "null"))
    };
    pieces(text).map(finite).collect()
}

/// Cuts JSON text into its strings, with their quotes, and what stands between them.
pub(crate) fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut is_escaped = false;
        let closes = |byte: u8| {
            let was_escaped = std::mem::replace(&mut is_escaped, false);
            is_escaped = byte == b'\\' && !was_escaped;
            byte == b'"' && !was_escaped
        };
        let end = match rest.strip_prefix('"') {
            Some(inside) => inside.bytes().position(closes).map(|end| end + 2),
            None => rest.find('"'),
        };
        let piece;
        (piece, rest) = rest.split_at(end.unwrap_or(rest.len()));
        Some(piece).filter(|piece| !piece.is_empty())
    })
}

fn id_text(id: &RawValue) -> String {
    serde_json::from_str::<String>(id.get())
        .map_or_else(|_| id.get().to_owned(), |text| Value::from(text).to_string())
}

/// An object's members, or none if the JSON is not an object.
pub(crate) fn object(json: Option<&RawValue>) -> Object<'_> {
    json.and_then(|json| serde_json::from_str(json.get()).ok()).unwrap_or_default()
}

pub(crate) fn string(object: &Object<'_>, key: &str) -> Option<String> {
    serde_json::from_str(object.get(key)?.get()).ok()
}

/// An object's text, with some members set to other JSON.
pub(crate) fn with<'a>(
    text: &'a str,
    members: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> String {
    let written: Object<'_> = serde_json::from_str(text).unwrap_or_default();
    let mut all: IndexMap<&str, &str> =
        written.iter().map(|(key, value)| (key.as_str(), value.get())).collect();
    members.into_iter().for_each(|(key, value)| _ = all.insert(key, value));
    let members: Vec<String> =
        all.into_iter().map(|(key, value)| format!("{}:{value}", json!(key))).collect();
    format!("{{{}}}", members.join(","))
}

pub(crate) fn text(object: &Object<'_>) -> String {
    serde_json::to_string(object).unwrap_or_default()
}
