//! Keeps configured secrets out of what a server says. Servers repeat them in redirects, links and
//! error pages, from where they would reach the model and its provider.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};
use reqwest::Url;
use serde_json::json;

use crate::message::Message;

const STAND_IN: &str = "[redacted]";
/// A value that is shorter would be found in nearly any text, and protects nothing.
const SHORTEST: usize = 4;
/// A secret that is shorter may be part of an ordinary word, and so is hidden only as a whole word.
const LONG: usize = 12;
/// These are no secrets, and hiding them would break the messages.
const PROTOCOL_WORDS: [&str; 6] = ["true", "false", "null", "text", "image", "content"];
/// The words that mark a header, a parameter or a variable as a credential.
const CREDENTIAL_WORDS: [&str; 11] = [
    "auth",
    "key",
    "token",
    "secret",
    "pass",
    "pwd",
    "cookie",
    "credential",
    "session",
    "sig",
    "appid",
];

/// The values that must reach neither a model nor a log.
#[derive(Clone, Default)]
pub struct Secrets {
    /// The longest comes first, so that a secret inside another leaves nothing of that one.
    all: Vec<Secret>,
}

#[derive(Clone)]
struct Secret {
    length: usize,
    /// Finds it however it is escaped.
    pattern: Regex,
}

impl Secrets {
    /// Adds a secret.
    pub fn add(&mut self, value: &str) {
        let value = value.trim();
        let pattern: String = value.chars().map(spellings).collect();
        if let (SHORTEST.., Ok(pattern)) = (value.len(), Regex::new(&pattern))
            && !PROTOCOL_WORDS.contains(&value)
        {
            self.all.push(Secret { length: value.len(), pattern });
            self.all.sort_by_key(|secret| usize::MAX - secret.length);
        }
    }

    /// Whether a header, a parameter or a variable has the name of a credential.
    pub fn is_credential(name: &str) -> bool {
        let name = name.to_lowercase();
        CREDENTIAL_WORDS.iter().any(|word| name.contains(word))
    }

    /// Adds the value of a header, a parameter or a variable, if its name is that of a credential.
    pub fn add_if_credential(&mut self, name: &str, value: &str) {
        if name.eq_ignore_ascii_case("cookie") {
            let cookies = value.split(';').filter_map(|cookie| cookie.split_once('='));
            cookies.for_each(|(_, value)| self.add(value));
        } else if Self::is_credential(name) {
            self.add_credential(value);
        }
    }

    /// Adds a value that may start with its scheme, as `Bearer …` does.
    pub fn add_credential(&mut self, value: &str) {
        let (scheme, token) = value
            .trim()
            .split_once(' ')
            .filter(|(scheme, token)| {
                scheme.chars().all(char::is_alphabetic) && !token.contains(' ')
            })
            .unwrap_or(("", value));
        self.add(token);
        let login = BASE64_STANDARD.decode(token).ok().filter(|_| scheme == "Basic");
        if let Some((_, password)) =
            String::from_utf8_lossy(&login.unwrap_or_default()).split_once(':')
        {
            self.add(password);
        }
    }

    /// Adds a URL's password, and the credentials in its query.
    pub fn add_from_url(&mut self, url: &str) {
        let Ok(url) = Url::parse(url) else { return };
        if let Some(password) = url.password() {
            let [user, password] =
                [url.username(), password].map(|part| percent_decode_str(part).decode_utf8_lossy());
            self.add_credential(&format!(
                "Basic {}",
                BASE64_STANDARD.encode(format!("{user}:{password}"))
            ));
        }
        url.query_pairs().for_each(|(name, value)| self.add_if_credential(&name, &value));
    }

    /// Adds the steps of a URL's path that look like keys. They are hidden only in a path, since one
    /// may also be an id that tools take.
    pub fn add_from_path(&mut self, url: &str) {
        let Ok(url) = Url::parse(url) else { return };
        let is_key = |step: &&str| step.len() >= 24 && step.contains(|c: char| c.is_ascii_digit());
        url.path().split('/').filter(is_key).for_each(|step| self.add(&format!("/{step}")));
    }

    /// The text without any secret.
    pub fn hide(&self, text: &str) -> String {
        self.all.iter().fold(text.to_owned(), |text, secret| secret.hide(&text).into_owned())
    }

    /// Only the secrets that cannot be mistaken for a word of a schema.
    pub(crate) fn long_ones(&self) -> Self {
        Self { all: self.all.iter().filter(|secret| secret.length >= LONG).cloned().collect() }
    }

    /// The message without any secret in the strings of its content.
    pub(crate) fn hide_in(&self, message: Message) -> Message {
        if !self.all.iter().any(|secret| secret.pattern.is_match(&message.text)) {
            return message;
        }
        let body = message.body();
        let parts = [("params", body.params), ("result", body.result), ("error", body.error)];
        let hidden: Vec<_> = parts
            .into_iter()
            .filter_map(|(key, json)| Some((key, self.hide_in_json(json?.get()))))
            .collect();
        hidden.iter().fold(message, |message, (key, json)| message.with(key, json))
    }

    /// Goes string by string, since a replacement that cut through an escape would break the JSON.
    fn hide_in_json(&self, json: &str) -> String {
        let hide = |piece: &str| {
            // A string with half of a surrogate pair can only be searched as it is written.
            let Ok(text) = serde_json::from_str::<String>(piece) else { return self.hide(piece) };
            let hidden = self.hide(&text);
            if hidden == text { piece.to_owned() } else { json!(hidden).to_string() }
        };
        crate::message::pieces(json)
            .map(|piece| if piece.starts_with('"') { hide(piece) } else { piece.to_owned() })
            .collect()
    }
}

impl Secret {
    fn hide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.pattern.replace_all(text, |found: &Captures<'_>| {
            let found = found.get_match();
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            let follows_escape = before.bytes().nth_back(2) == Some(b'%');
            let is_in_word = (before.ends_with(char::is_alphanumeric) && !follows_escape)
                || after.starts_with(char::is_alphanumeric);
            if self.length < LONG && is_in_word { found.as_str() } else { STAND_IN }.to_owned()
        })
    }
}

/// A regex for a character as it is, or escaped for a URL, for JSON or for HTML, perhaps twice.
fn spellings(character: char) -> String {
    let plain = regex::escape(&character.to_string());
    if character.is_ascii_alphanumeric() {
        return plain;
    }
    let in_url: String =
        character.to_string().bytes().map(|byte| format!("%(?:25)*(?i-u:{byte:02x})")).collect();
    let in_json = format!(r"\\+u(?i-u:{:04x})", u32::from(character));
    let in_form = if character == ' ' { r"|\+" } else { "" };
    format!(r"(?:{in_url}|{in_json}|&#?[0-9A-Za-z]+;|\\*{plain}{in_form})")
}
