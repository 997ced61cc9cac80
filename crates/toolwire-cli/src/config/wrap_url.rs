//! Puts the proxy in front of a server that the client reaches by its URL.

use std::collections::HashSet;
use std::env;

use toolwire_http::credential;

use super::Wrapper;
use super::edit::{Edits, list, quoted};
use super::entry::{Entry, text};
use super::formats::{Format, LOGIN_KEYS, TRANSPORT_KEYS};
use super::tree::Member;

/// The variable for a URL that must not stand on a command line.
pub(super) const URL_VARIABLE: &str = "TOOLWIRE_URL";
/// The client reached the server by these, and so must the proxy.
const NETWORK_VARIABLES: [&str; 4] = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"];

impl Wrapper {
    /// The headers become the proxy's environment, in which the client expands variables as before.
    /// So no secret comes to stand on a command line.
    pub(super) fn wrap_url(
        &self,
        entry: &Entry<'_>,
        url: &Member,
        mut words: Vec<String>,
        edits: &mut Edits<'_>,
    ) -> Result<(), String> {
        let (table, format, address) = (entry.table, entry.format, text(&url.value));
        let kind = table.get("type");
        if may_log_in(entry, address) && !self.named.iter().any(|name| name == entry.name) {
            return Err("it has no credential, so the client may log in to it, which the proxy \
                cannot do; if it needs no login, name it with --only"
                .into());
        }
        make_room(entry, edits)?;
        let mut add = |option: &str, value: String| words.extend([quoted(option), value]);

        let hides_url = address.contains(['?', '@', '#'])
            || address.split(['/', '.']).any(credential::looks_like_key)
            || format.references(address).next().is_some();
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
            add(header_option(format, header), quoted(&format!("{}={variable}", header.key)));
            edits.rename(header, &variable);
        }
        let forwarded = forward_variables(entry, edits, &mut add)?;
        match kind.map(text).filter(|kind| *kind != format.remote_types[0]) {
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
        kind.into_iter().for_each(|kind| edits.replace(kind, quoted(&format.local_types[0])));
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
        Ok(())
    }
}

/// Clients start OAuth by themselves when a server asks for it, and keep the token elsewhere.
fn may_log_in(entry: &Entry<'_>, url: &str) -> bool {
    let format = entry.format;
    // What only looks random may be a tenant's id, and `auth=oauth` is a setting.
    let has_credential = |name: &str, value: &str| {
        let is_key = |found: &str| !found.is_empty() && !found.to_lowercase().starts_with("oauth");
        (credential::is_named(name) && credential::find(name, value).is_some_and(is_key))
            || credential::has_known_start(value)
            || value.starts_with("Bearer ")
            || format.references(value).any(credential::is_named)
    };
    let in_header = |header: &Member| has_credential(&header.key, text(&header.value));
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let in_url = path.split('/').nth(2).is_some_and(|host| host.contains('@'))
        || path.split('/').skip(3).any(|step| has_credential("", step))
        || query
            .split('&')
            .filter_map(|pair| pair.split_once('='))
            .any(|(name, value)| has_credential(name, value));
    let is_forwarded = format.forwarding.as_ref().is_some_and(|keys| {
        let is_named =
            |header: &Member| in_header(header) || credential::is_named(text(&header.value));
        entry.table.get(&keys.bearer).is_some()
            || entry.members_of(&keys.headers).iter().any(is_named)
    });
    // Of these keys, only one that is `false` gets here.
    let login_is_off = entry.any_of(&LOGIN_KEYS).is_some();
    !(in_url
        || is_forwarded
        || login_is_off
        || entry.members_of(&format.headers).iter().any(in_header))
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

/// A header is a secret if its name says so, or that of a variable in its value. The proxy still
/// hides any other value that turns out to be a credential.
fn header_option(format: &Format, header: &Member) -> &'static str {
    let is_secret = credential::is_named(&header.key)
        || format.references(text(&header.value)).any(credential::is_named);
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
            // The client leaves out a header whose variable is not set.
            let pair = format!("{}={}?", header.key, text(&header.value));
            let is_secret =
                [&header.key, text(&header.value)].into_iter().any(credential::is_named);
            add(if is_secret { "--header-env" } else { "--plain-header-env" }, quoted(&pair));
        }
        edits.remove(entry.table, headers);
    }
    let network =
        NETWORK_VARIABLES.iter().flat_map(|name| [(*name).to_owned(), name.to_lowercase()]);
    variables.extend(network.filter(|name| env::var_os(name).is_some()).map(|name| quoted(&name)));
    Ok(variables)
}
