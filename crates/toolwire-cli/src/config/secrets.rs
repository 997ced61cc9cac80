//! Keeps the secrets that are written in a configuration off the terminal.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use toolwire_mcp::Secrets;

use super::Configuration;

/// A value of an entry's environment that is shorter may be an ordinary word of the file.
const SHORTEST_VALUE: usize = 8;

/// A value after a name, as in `KEY=…`, `"key": "…"`, `"--key", "…"` or `Key: Bearer …`.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    let option = r#"--[\w-]+(?:["']\s*,[\s+-]*["']| )"#;
    let key = r#"[\w-]*(?i:key|token|secret|pass|pwd|auth)[\w-]*[\\"']* *[:=] *[\\"']*"#;
    let value = r#"[\w$!%*+/@^~][\w$!%*+/@^~#.:={}-]{3,}"#;
    let pattern = format!("(?-u)(?<name>{option}|{key})(?:Bearer |Basic )?(?<value>{value})");
    Regex::new(&pattern).expect("the pattern is valid")
});
/// A password in a URL, or a word that is long enough for a key.
static UNNAMED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(://[^:/@ ]*:)[^@/ ]+(@)|[A-Za-z0-9_]{24,}").expect("the pattern is valid")
});

/// What a configuration's text must not show.
pub(crate) struct Mask(Secrets);

impl Configuration {
    pub(crate) fn mask(&self) -> Mask {
        let mut secrets = Secrets::default();
        for entry in self.entries().unwrap_or_default() {
            let tables = [&entry.format.environment, &entry.format.headers];
            for member in tables.into_iter().flat_map(|key| entry.members_of(key)) {
                match member.value.text().filter(|value| !names_a_variable(value)) {
                    Some(value) if value.len() >= SHORTEST_VALUE => secrets.add(value),
                    Some(value) => secrets.add_if_credential(&member.key, value),
                    None => {}
                }
            }
        }
        Mask(secrets)
    }
}

impl Mask {
    pub(crate) fn hide(&self, text: &str) -> String {
        let named = |found: &Captures<'_>| {
            let is_secret = Secrets::is_credential(&found["name"])
                && !names_a_variable(&found["value"])
                && !found["name"].contains("-env");
            let lead = found[0].strip_suffix(&found["value"]).filter(|_| is_secret);
            lead.map_or_else(|| found[0].to_owned(), |lead| format!("{lead}[redacted]"))
        };
        let unnamed = |found: &Captures<'_>| match found.get(1) {
            Some(user) => format!("{}[redacted]@", user.as_str()),
            None if found[0].contains(|c: char| c.is_ascii_digit()) => "[redacted]".to_owned(),
            None => found[0].to_owned(),
        };
        UNNAMED.replace_all(&NAMED.replace_all(&self.0.hide(text), named), unnamed).into_owned()
    }
}

/// Whether a value is like `SHOP_TOKEN`, `Bearer $TOKEN`, `${input:key}` or `{env:KEY}`.
fn names_a_variable(value: &str) -> bool {
    let word = value.rsplit(' ').next().unwrap_or_default().trim_start_matches('$');
    (word.starts_with('{') && word.ends_with('}') && !word.contains('"') && !word.contains(":-"))
        || word.chars().all(|c| c.is_ascii_uppercase() || c == '_')
}
