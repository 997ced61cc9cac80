//! The facts in `formats.toml`.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use wildmatch::WildMatch;

/// The keys under which any client writes a server's URL.
pub(super) const URL_KEYS: [&str; 3] = ["httpUrl", "url", "serverUrl"];
/// The keys under which they name its transport.
pub(super) const TRANSPORT_KEYS: [&str; 3] = ["type", "transport", "transportType"];
/// The keys that tell a client to log in to a server.
pub(super) const LOGIN_KEYS: [&str; 7] = [
    "oauth",
    "auth",
    "authProviderType",
    "scopes",
    "oauth_resource",
    "headersHelper",
    "http_headers_helper",
];
/// The keys of the only tools that a client offers, and of those that it hides.
pub(super) const ONLY_TOOLS_KEYS: [&str; 2] = ["includeTools", "enabled_tools"];
pub(super) const HIDDEN_TOOLS_KEYS: [&str; 3] = ["excludeTools", "disabled_tools", "disabledTools"];

pub(super) static FORMATS: LazyLock<Vec<Format>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        default: Map<String, Value>,
        format: Vec<Map<String, Value>>,
    }
    let file: File = toml::from_str(include_str!("formats.toml")).expect("tests read the file");
    let read = |own: Map<String, Value>| {
        let whole = file.default.clone().into_iter().chain(own).collect();
        serde_json::from_value(Value::Object(whole)).expect("tests read each format")
    };
    file.format.iter().cloned().map(read).collect()
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Format {
    /// The keys that lead to each list of servers. `*` stands for the folder of a project.
    pub(super) lists: Vec<Vec<String>>,
    /// Patterns for the paths of the only files that have this format.
    files: Option<Vec<String>>,
    /// Whether a list has this format only if a server in it has one of the format's types, or a list
    /// for its command.
    #[serde(default)]
    pub(super) is_told_by_type: bool,
    /// Whether its servers can only be listed, since too little is known to change them.
    #[serde(default)]
    pub(super) is_unknown: bool,
    /// The profile of the client that writes this format.
    pub(super) client: Option<String>,
    /// What the client expands. The first group that matches holds the variable.
    #[serde(deserialize_with = "regex_unless_empty")]
    pub(super) variables: Option<Regex>,
    /// Whether `command` also holds the arguments, which are otherwise under `args`.
    pub(super) command_is_list: bool,
    /// The keys of a server's environment, and of its headers.
    pub(super) environment: String,
    pub(super) headers: String,
    /// The keys of a URL that may speak Streamable HTTP.
    pub(super) url_keys: Vec<String>,
    /// The values of `type` for a program, and for Streamable HTTP. The first is the usual one, and
    /// the empty one stands for none.
    pub(super) local_types: Vec<String>,
    pub(super) remote_types: Vec<String>,
    /// Further keys that mean the same behind the proxy: those of a program, and those of any entry.
    pub(super) program_keys: Vec<String>,
    pub(super) other_keys: Vec<String>,
    /// The keys of an entry whose items, or whose own keys, are names of its tools.
    pub(super) tool_lists: Vec<String>,
    pub(super) permissions: Option<Permissions>,
    pub(super) forwarding: Option<Forwarding>,
    pub(super) inherits: Inheritance,
}

/// Where a client has rules that name tools together with their prefix.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Permissions {
    /// Further files with rules, from the project's folder, from `~` or from a `$VARIABLE`.
    pub(super) files: Vec<String>,
    /// The keys that lead to the rules in each file.
    pub(super) places: Vec<Vec<String>>,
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

/// Which of its own variables a client gives a program. Without any of these keys, it gives all.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Inheritance {
    pub(super) only: Option<Vec<String>>,
    pub(super) credentials: Option<bool>,
    #[serde(default, deserialize_with = "regex_unless_empty")]
    pub(super) except: Option<Regex>,
}

impl Format {
    pub(super) fn holds_for(&self, file: &Path) -> bool {
        let path = file.to_string_lossy().replace('\\', "/");
        let matches = |pattern: &String| WildMatch::new(pattern).matches(&path);
        self.files.as_ref().is_none_or(|patterns| patterns.iter().any(matches))
    }

    /// The variables that a text refers to.
    pub(super) fn references<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> {
        let found = self.variables.iter().flat_map(move |pattern| pattern.captures_iter(text));
        found.filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str()))
    }
}

fn regex_unless_empty<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Regex>, D::Error> {
    let pattern = Some(String::deserialize(from)?).filter(|pattern| !pattern.is_empty());
    pattern.map(|pattern| Regex::new(&pattern).map_err(serde::de::Error::custom)).transpose()
}
