//! Puts the proxy in front of a server that the client reaches by its URL.

use std::collections::HashSet;

use toolwire_mcp::Secrets;

use super::Wrapper;
use super::edit::{Edits, list, quoted};
use super::entry::{Entry, text};
use super::formats::{LOGIN_KEYS, TRANSPORT_KEYS};
use super::tree::Member;

/// The variable for a URL that must not stand on a command line.
const URL_VARIABLE: &str = "TOOLWIRE_URL";

impl Wrapper {
    /// The headers become the proxy's environment, in which the client expands variables as before.
    /// So no secret comes to stand on a command line.
    pub(super) fn wrap_url(
        &self,
        entry: &Entry<'_>,
        url: &Member,
        edits: &mut Edits<'_>,
    ) -> Result<Option<&'static str>, String> {
        let (table, format, address) = (entry.table, entry.format, text(&url.value));
        let kind = table.get("type");
        check_proxy_can_connect(entry, address)?;
        make_room(entry, edits)?;
        let mut words = self.first_words(entry);
        let mut add = |option: &str, value: String| words.extend([quoted(option), value]);

        // A long word in a URL is likely a key.
        let has_long_word = address.split(['/', '.']).any(|word| word.len() >= 24);
        let hides_url =
            address.contains(['?', '@']) || has_long_word || format.has_variable(address);
        if hides_url {
            add("--url-env", quoted(URL_VARIABLE))
        } else {
            add("--url", edits.written(&url.value))
        }
        let headers = entry.members_of(&format.headers);
        let mut variables = HashSet::new();
        for header in headers {
            let name = header.key.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let mut variable = format!("HEADER_{name}");
            while !variables.insert(variable.clone()) {
                variable.push('_');
            }
            add(header_option(header), quoted(&format!("{}={variable}", header.key)));
            edits.rename(header, &variable);
        }
        let forwarded = forward_variables(entry, edits, &mut add)?;
        match kind.map(text).filter(|kind| *kind != format.remote_type) {
            Some(kind) => add("--unwrap-as", quoted(&format!("{}:{kind}", url.key))),
            None if url.key != "url" => add("--unwrap-as", quoted(&url.key)),
            None => {}
        }

        edits.rename(url, "command");
        if format.command_is_list {
            edits.replace(&url.value, list(&[vec![quoted(&self.program)], words].concat()));
        } else {
            edits.replace(&url.value, quoted(&self.program));
            edits.add_after(table, url, "args", &list(&words));
        }
        if let Some(keys) = format.forwarding.as_ref().filter(|_| !forwarded.is_empty()) {
            edits.add_after(table, url, &keys.list, &list(&forwarded));
        }
        kind.into_iter().for_each(|kind| edits.replace(kind, quoted(&format.local_type)));
        let environment = table.member(&format.headers);
        environment.into_iter().for_each(|member| edits.rename(member, &format.environment));
        if hides_url {
            let written = edits.written(&url.value);
            let alone = edits.table(&[(URL_VARIABLE, written.clone())]);
            match (environment, headers.last()) {
                (Some(member), Some(last)) => {
                    edits.add_after(&member.value, last, URL_VARIABLE, &written)
                }
                (Some(empty), None) => edits.replace(&empty.value, alone),
                (None, _) => edits.add_after(table, url, &format.environment, &alone),
            }
        }
        let has_key = hides_url
            || !forwarded.is_empty()
            || headers.iter().any(|one| Secrets::is_credential(&one.key));
        Ok((!has_key && address.starts_with("https:"))
            .then_some("if the client logs in to it with OAuth, leave it out with --skip"))
    }
}

fn check_proxy_can_connect(entry: &Entry<'_>, url: &str) -> Result<(), String> {
    let is_off = |login: &&Member| login.value.flag() == Some(false);
    let path = url.split('?').next().unwrap_or_default().trim_end_matches('/');
    let says_sse = TRANSPORT_KEYS
        .iter()
        .filter_map(|key| entry.table.get(key))
        .any(|kind| text(kind) == "sse");
    if says_sse || path.ends_with("/sse") || url.starts_with("ws") {
        return Err("the proxy speaks only stdio and Streamable HTTP".into());
    }
    match entry.any_of(&LOGIN_KEYS).filter(|login| !is_off(login)) {
        Some(login) => Err(format!("it has `{}`, and only the client can log in", login.key)),
        None => Ok(()),
    }
}

/// Frees the keys that a program needs, and makes sure that the headers can be moved.
fn make_room(entry: &Entry<'_>, edits: &mut Edits<'_>) -> Result<(), String> {
    let format = entry.format;
    let is_needed = |key: &str| {
        ["command", "args", &format.environment].contains(&key)
            || TRANSPORT_KEYS[1..].contains(&key)
    };
    for member in entry.table.members().iter().filter(|member| is_needed(&member.key)) {
        if !member.value.is_empty() {
            return Err(format!("it has `{}` beside its URL", member.key));
        }
        edits.remove(entry.table, member);
    }
    let tables =
        [&format.headers].into_iter().chain(format.forwarding.as_ref().map(|keys| &keys.headers));
    match tables
        .into_iter()
        .find(|key| entry.table.get(key).is_some_and(|table| !edits.is_one_piece(table)))
    {
        Some(key) => Err(format!("write its headers as `{key} = {{ … }}`")),
        None => Ok(()),
    }
}

/// A header is a secret if its name says so, or that of a variable in its value.
fn header_option(header: &Member) -> &'static str {
    let is_secret =
        Secrets::is_credential(&header.key) || Secrets::is_credential(text(&header.value));
    if is_secret { "--header-env" } else { "--plain-header-env" }
}

/// Turns the keys that name the client's variables into options. Gives those variables, as written.
fn forward_variables(
    entry: &Entry<'_>,
    edits: &mut Edits<'_>,
    mut add: impl FnMut(&str, String),
) -> Result<Vec<String>, String> {
    let mut variables = Vec::new();
    let Some(keys) = &entry.format.forwarding else { return Ok(variables) };
    if let Some(bearer) = entry.table.member(&keys.bearer) {
        variables.push(edits.written(&bearer.value));
        add("--bearer-env", edits.written(&bearer.value));
        edits.remove(entry.table, bearer);
    }
    if let Some(headers) = entry.table.member(&keys.headers) {
        if edits.may_hold_comment(headers) {
            return Err(format!("a comment in its `{}` would be lost", keys.headers));
        }
        for header in headers.value.members() {
            variables.push(edits.written(&header.value));
            add(header_option(header), quoted(&format!("{}={}", header.key, text(&header.value))));
        }
        edits.remove(entry.table, headers);
    }
    Ok(variables)
}
