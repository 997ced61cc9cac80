//! Takes secrets out of a server's messages.

use serde_json::json;
use toolwire_http::Secrets;

use crate::message::{Message, pieces};

/// The message without any secret in the strings of its content.
pub(crate) fn redacted(message: Message, secrets: &Secrets) -> Message {
    if !secrets.may_be_in(&message.text) {
        return message;
    }
    let body = message.body();
    let parts = [("params", body.params), ("result", body.result), ("error", body.error)];
    let hidden: Vec<_> = parts
        .into_iter()
        .filter_map(|(key, json)| Some((key, hide_in_json(json?.get(), secrets))))
        .collect();
    hidden.iter().fold(message, |message, (key, json)| message.with(key, json))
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
