//! Takes secrets out of a server's messages.

use serde_json::json;
use toolwire::adapters::Tree;
use toolwire_http::{REDACTED, Secrets};

use crate::message::{Message, pieces};

/// The message without any secret in the strings of its content.
pub(crate) fn redacted(mut message: Message, secrets: &Secrets) -> Message {
    if secrets.is_empty() || !secrets.may_be_in(&message.text()) {
        return message;
    }
    for key in ["params", "result", "error"] {
        if let Some(content) = message.json.get(key) {
            let hidden = Tree::parse(&hide_in_json(&content.to_string(), secrets));
            message = message.with(key, hidden.unwrap_or_else(|_| REDACTED.into()));
        }
    }
    message
}

/// Goes string by string, since a replacement that cut through an escape would break the JSON.
fn hide_in_json(json: &str, secrets: &Secrets) -> String {
    let hide = |piece: &str| {
        // A string with half of a surrogate pair can only be searched as it is written.
        let Ok(text) = serde_json::from_str::<String>(piece) else { return secrets.hide(piece) };
        let hidden = secrets.hide(&text);
        if hidden == text { piece.to_owned() } else { json!(hidden).to_string() }
    };
    pieces(json)
        .map(|piece| if piece.starts_with('"') { hide(piece) } else { piece.to_owned() })
        .collect()
}
