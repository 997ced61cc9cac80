//! JSON-RPC messages. What the proxy does not edit keeps its text.

use std::fmt::Display;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::json;
use toolwire::adapters::Tree;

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

#[derive(Clone)]
pub(crate) struct Message {
    pub(crate) json: Tree,
    /// The id as JSON, with a string's escapes normalised so that ids can be compared.
    pub(crate) id: Option<String>,
    pub(crate) method: Option<String>,
}

/// Why a text is no message: a JSON-RPC error code, and the cause.
pub(crate) type Unreadable = (i32, String);

impl Message {
    /// One message, or those of a batch.
    pub(crate) fn parse_all(text: &str) -> Result<Vec<Self>, Unreadable> {
        let json = parse_line(text)?;
        let batch = json.items().map_or(vec![&json], Iterator::collect);
        batch.into_iter().map(Self::read).collect()
    }

    /// Like [`Self::parse_all`], but reads the `NaN` and `Infinity` that Python writes as null.
    /// Otherwise the client would wait forever for such an answer.
    pub(crate) fn parse_from_server(text: &str) -> Result<Vec<Self>, Unreadable> {
        Self::parse_all(text).or_else(|_| Self::parse_all(&with_finite_numbers(text)))
    }

    pub(crate) fn parse(text: &str) -> Result<Self, Unreadable> {
        Self::read(&parse_line(text)?)
    }

    fn read(json: &Tree) -> Result<Self, Unreadable> {
        // With two of these, a peer might read the message differently than we do.
        let is_repeated = |key: &&str| json.members().filter(|(own, _)| own == key).count() > 1;
        let fault = match ["jsonrpc", "id", "method"].into_iter().find(is_repeated) {
            Some(key) => format!("`{key}` is given twice"),
            None if json["jsonrpc"].as_str() != Some("2.0") => "`jsonrpc` must be \"2.0\"".into(),
            None if json["method"].as_str().is_none() && !json["method"].is_null() => {
                "`method` must be a string".into()
            }
            None => return Ok(Self::of(json.clone())),
        };
        Err((INVALID_REQUEST, fault))
    }

    fn of(json: Tree) -> Self {
        let (id, method) = (id_text(&json["id"]), json["method"].as_str().map(str::to_owned));
        Self { json, id, method }
    }

    pub(crate) fn request(id: Option<&str>, method: &str, params: Tree) -> Self {
        let id = id.and_then(|id| Some(("id", Tree::parse(id).ok()?)));
        let rest = [("method", method.into()), ("params", params)];
        Self::of(Tree::object([("jsonrpc", "2.0".into())].into_iter().chain(id).chain(rest)))
    }

    pub(crate) fn result(id: &str, result: Tree) -> Self {
        Self::response(id, "result", result)
    }

    pub(crate) fn error(id: &str, code: i32, message: impl Display) -> Self {
        let error = json!({"code": code, "message": message.to_string()});
        Self::response(id, "error", Tree::of(&error))
    }

    pub(crate) fn response(id: &str, key: &str, value: Tree) -> Self {
        let id = Tree::parse(id).unwrap_or_else(|_| Tree::of(&()));
        Self::of(Tree::object([("jsonrpc", "2.0".into()), ("id", id), (key, value)]))
    }

    /// The response to this request. In the revision without a handshake, a result needs
    /// `resultType`.
    pub(crate) fn answer(&self, result: impl Into<Tree>) -> Self {
        let mut result = result.into();
        if self.revision().is_some() {
            result = result.with("resultType", "complete");
        }
        Self::result(self.id.as_deref().unwrap_or("null"), result)
    }

    /// The whole message, on one line.
    pub(crate) fn text(&self) -> String {
        self.json.to_string()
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

    pub(crate) fn params(&self) -> &Tree {
        &self.json["params"]
    }

    /// The name that the client gives itself, in its handshake or with each request.
    pub(crate) fn client_name(&self) -> Option<&str> {
        let in_handshake = self.params().get("clientInfo").filter(|_| self.is("initialize"));
        in_handshake.unwrap_or(&self.params()["_meta"][CLIENT_KEY])["name"].as_str()
    }

    /// The protocol revision that the request states. Only revisions without a handshake state one.
    pub(crate) fn revision(&self) -> Option<&str> {
        self.params()["_meta"][REVISION_KEY].as_str()
    }

    /// The id of the request that this notification cancels.
    pub(crate) fn cancelled_id(&self) -> Option<String> {
        self.is("notifications/cancelled").then(|| id_text(&self.params()["requestId"]))?
    }

    pub(crate) fn with(self, key: &str, value: Tree) -> Self {
        Self { json: self.json.with(key, value), ..self }
    }
}

/// In JSON a raw line break can only stand between tokens, so a space may replace it.
fn parse_line(text: &str) -> Result<Tree, Unreadable> {
    let parsed = Tree::parse(&text.replace(['\n', '\r'], " "));
    parsed.map_err(|error| (PARSE_ERROR, error.to_string()))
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

fn id_text(id: &Tree) -> Option<String> {
    let normalised = id.as_str().map(Tree::from);
    (!id.is_null()).then(|| normalised.as_ref().unwrap_or(id).to_string())
}
