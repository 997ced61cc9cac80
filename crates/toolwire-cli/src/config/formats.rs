//! The facts in `formats.toml`.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Deserializer};

/// The keys under which clients write a server's URL.
pub(super) const URL_KEYS: [&str; 3] = ["httpUrl", "url", "serverUrl"];
/// The keys under which they name its transport.
pub(super) const TRANSPORT_KEYS: [&str; 3] = ["type", "transport", "transportType"];
/// The keys that tell a client to log in to a server.
pub(super) const LOGIN_KEYS: [&str; 6] =
    ["oauth", "auth", "authProviderType", "scopes", "oauth_resource", "headersHelper"];
/// The keys of the only tools that a client offers, and of those that it hides.
pub(super) const ONLY_TOOLS_KEYS: [&str; 2] = ["includeTools", "enabled_tools"];
pub(super) const HIDDEN_TOOLS_KEYS: [&str; 3] = ["excludeTools", "disabled_tools", "disabledTools"];

pub(super) static FORMATS: LazyLock<Vec<Format>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        format: Vec<Format>,
    }
    toml::from_str::<File>(include_str!("formats.toml"))
        .expect("the file parses, which a test checks")
        .format
});

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Format {
    pub(super) lists: Vec<Vec<String>>,
    pub(super) folder: Option<String>,
    pub(super) file: Option<String>,
    pub(super) client: Option<String>,
    #[serde(deserialize_with = "regex_unless_empty")]
    pub(super) variables: Option<Regex>,
    /// Whether `command` also holds the arguments, which are otherwise under `args`.
    pub(super) command_is_list: bool,
    /// The keys of a server's environment, and of its headers.
    pub(super) environment: String,
    pub(super) headers: String,
    /// The values of `type` for a program, and for Streamable HTTP.
    pub(super) local_type: String,
    pub(super) remote_type: String,
    pub(super) forwarding: Option<Forwarding>,
}

/// The keys of a client that expands nothing, and instead names its own environment's variables.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Forwarding {
    /// The variables that a program gets.
    pub(super) list: String,
    /// The variable with a bearer token.
    pub(super) bearer: String,
    /// The variable for each header.
    pub(super) headers: String,
}

impl Default for Format {
    fn default() -> Self {
        Self {
            lists: Vec::new(),
            folder: None,
            file: None,
            client: None,
            variables: Regex::new(r"\$\{([^}]+)\}").ok(),
            command_is_list: false,
            environment: "env".into(),
            headers: "headers".into(),
            local_type: "stdio".into(),
            remote_type: "http".into(),
            forwarding: None,
        }
    }
}

impl Format {
    pub(super) fn has_variable(&self, text: &str) -> bool {
        self.variables.as_ref().is_some_and(|pattern| pattern.is_match(text))
    }
}

fn regex_unless_empty<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Regex>, D::Error> {
    let pattern = Some(String::deserialize(from)?).filter(|pattern| !pattern.is_empty());
    pattern.map(|pattern| Regex::new(&pattern).map_err(serde::de::Error::custom)).transpose()
}
