//! The one redactor. Servers repeat the secrets that they are sent in redirects, links and error
//! pages, from where they would reach a model, its provider or a terminal.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};
use reqwest::Url;

use crate::credential;

/// What stands in place of a secret.
pub const REDACTED: &str = "[redacted]";
/// A value that is shorter would be found in nearly any text, and protects nothing.
const SHORTEST: usize = 4;
/// A secret that is shorter may be part of an ordinary word, and so is hidden only as a whole word.
const LONG: usize = 12;
/// The shortest part of a secret that a quotation hides.
const SHORTEST_PART: usize = 6;

static NAMED_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"([A-Za-z][A-Za-z0-9_-]*)(?:=["']?|["'] *: *["'])([^"';,&]+)"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// The values that must reach neither a model nor a log.
#[derive(Clone, Default)]
pub struct Secrets {
    /// The longest comes first, so that a secret inside another leaves nothing of that one.
    all: Vec<Secret>,
}

#[derive(Clone)]
struct Secret {
    value: String,
    /// Finds it however it is escaped.
    pattern: Regex,
}

impl Secrets {
    /// Adds a value that is known to be a secret, such as a token.
    pub fn add(&mut self, value: &str) {
        let value = value.trim();
        if value.len() < SHORTEST || credential::is_placeholder(value) {
            return;
        }
        if let Ok(pattern) = Regex::new(&value.chars().map(spellings).collect::<String>()) {
            let position = self.all.partition_point(|secret| secret.value.len() >= value.len());
            self.all.insert(position, Secret { value: value.to_owned(), pattern });
        }
        if let Some((user, password)) = credential::login_in(value) {
            self.add(&password);
            // Some services take their key as the user.
            if password.is_empty() || credential::looks_like_key(&user) {
                self.add(&user);
            }
        }
    }

    /// Adds the credentials in the value of a header, a parameter or a variable.
    pub fn add_found(&mut self, name: &str, value: &str) {
        if name.eq_ignore_ascii_case("cookie") {
            let cookies = value.split(';').filter_map(|cookie| cookie.split_once('='));
            cookies.for_each(|(name, value)| self.add_doubtful(name.trim(), value));
        } else if let Some(found) = credential::find(name, value) {
            self.add(found);
        } else {
            self.add_from_url(value);
        }
        // A connection string, a JSON object or `Token token=…` has names of its own.
        for pair in NAMED_VALUE.captures_iter(value).filter(|pair| credential::is_named(&pair[1])) {
            self.add(credential::find(&pair[1], &pair[2]).unwrap_or_default());
        }
    }

    /// Like [`add_found`](Self::add_found), for a value that its owner keeps out of sight. It is a
    /// secret unless it is ordinary words.
    pub fn add_doubtful(&mut self, name: &str, value: &str) {
        let count = self.all.len();
        self.add_found(name, value);
        if self.all.len() == count && !credential::is_plain_words(value.trim()) {
            self.add(credential::without_scheme(value.trim()));
        }
    }

    /// Like [`add_doubtful`](Self::add_doubtful), for text that only a person will read. There even
    /// ordinary words are hidden, unless they are a setting's.
    pub fn add_unless_setting(&mut self, name: &str, value: &str) {
        self.add_doubtful(name, value);
        if !credential::names_setting(name) && credential::is_plain_words(value.trim()) {
            self.add(value);
        }
    }

    /// Adds a URL's login, and the credentials in its query.
    pub fn add_from_url(&mut self, url: &str) {
        let Some(url) = Url::parse(url).ok().filter(Url::has_host) else { return };
        let decoded = |part| percent_decode_str(part).decode_utf8_lossy();
        let user = decoded(url.username());
        match url.password().map(decoded) {
            Some(password) => self.add(&BASE64_STANDARD.encode(format!("{user}:{password}"))),
            None if credential::looks_like_key(&user) => self.add(&user),
            None => {}
        }
        for (name, value) in url.query_pairs() {
            self.add_found(&name, &value);
            self.add_found("", &name);
        }
    }

    /// Adds the steps of a URL's path that look like keys. They are hidden only in a path, since one
    /// may also be an id that tools take.
    pub fn add_from_path(&mut self, url: &str) {
        let Ok(url) = Url::parse(url) else { return };
        let keys = url.path().split('/').filter(|step| credential::looks_like_key(step));
        keys.for_each(|key| self.add(&format!("/{key}")));
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Only the secrets that cannot be mistaken for a word of a schema.
    #[must_use]
    pub fn long_ones(&self) -> Self {
        Self { all: self.all.iter().filter(|secret| secret.value.len() >= LONG).cloned().collect() }
    }

    /// Whether a text may hold one. This is quicker than [`hide`](Self::hide).
    pub fn may_be_in(&self, text: &str) -> bool {
        self.all.iter().any(|secret| secret.pattern.is_match(text))
    }

    /// Where the text has secrets. The places may overlap.
    pub fn places_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.all.iter().flat_map(|secret| {
            secret
                .pattern
                .find_iter(text)
                .map(|found| found.range())
                .filter(|place| secret.stands_at(text, place))
        })
    }

    /// The text without any secret.
    pub fn hide(&self, text: &str) -> String {
        self.all.iter().fold(text.to_owned(), |text, secret| secret.hide(&text).into_owned())
    }

    /// Like [`hide`](Self::hide), for another program's words in a message to the user. There a
    /// secret may be cut short or spread over lines, and hiding too much does no harm.
    pub fn hide_every_part(&self, text: &str) -> String {
        let letters: Vec<Vec<char>> =
            self.all.iter().map(|one| one.value.chars().collect()).collect();
        let parts: HashSet<&[char]> =
            letters.iter().flat_map(|one| one.windows(SHORTEST_PART)).collect();
        let text: Vec<char> = self.hide(text).chars().collect();
        let (mut shown, mut hidden_until) = (String::new(), None);
        for (at, letter) in text.iter().enumerate() {
            let is_in_part = hidden_until.is_some_and(|end| at < end);
            if text.get(at..at + SHORTEST_PART).is_some_and(|part| parts.contains(part)) {
                shown += if is_in_part { "" } else { REDACTED };
                hidden_until = Some(at + SHORTEST_PART);
            } else if !is_in_part {
                shown.push(*letter);
            }
        }
        shown
    }
}

impl Secret {
    fn hide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.pattern.replace_all(text, |found: &Captures<'_>| {
            let found = found.get_match();
            if self.stands_at(text, &found.range()) { REDACTED } else { found.as_str() }.to_owned()
        })
    }

    /// Whether a match of its pattern is the secret, and not a part of an ordinary word.
    fn stands_at(&self, text: &str, place: &Range<usize>) -> bool {
        let (before, after) = (&text[..place.start], &text[place.end..]);
        let follows_escape =
            before.bytes().nth_back(2) == Some(b'%') || before.bytes().nth_back(1) == Some(b'\\');
        let is_in_word = (before.ends_with(char::is_alphanumeric) && !follows_escape)
            || after.starts_with(char::is_alphanumeric);
        self.value.len() >= LONG || !is_in_word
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
