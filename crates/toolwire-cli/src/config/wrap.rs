//! Puts the proxy in front of one server. `unwrap.rs` undoes each step.

use std::path::Path;

use clap::Parser;
use toolwire::adapters::Client;
use toolwire_mcp::Secrets;

use super::Outcome;
use super::edit::{Edits, list, quoted};
use super::entry::{Entry, Reach, is_toolwire, text};
use super::formats::{HIDDEN_TOOLS_KEYS, LOGIN_KEYS, ONLY_TOOLS_KEYS};
use super::tree::{Member, Node};
use crate::args::{Cli, Command, McpArgs};
use crate::failure::Failure;

/// The variable for a URL that must not stand on a command line.
const URL_VARIABLE: &str = "TOOLWIRE_URL";

/// How the proxy is to be run.
pub(crate) struct Wrapper {
    program: String,
    options: Vec<String>,
    /// A target turns off the proxy's own look at the client, which must then be named.
    needs_client: bool,
}

/// Reads the words after `toolwire mcp`.
pub(super) fn parse_proxy<'a>(words: impl Iterator<Item = &'a str>) -> Result<McpArgs, Failure> {
    match Cli::try_parse_from(["toolwire", "mcp"].into_iter().chain(words))?.command {
        Command::Mcp(args) => Ok(args),
        _ => unreachable!("the command line starts with `mcp`"),
    }
}

impl Wrapper {
    pub(crate) fn new(program: String, options: Vec<String>) -> Result<Self, Failure> {
        if !is_toolwire(&program) {
            return Err(Failure::usage(
                "--program must be a file called toolwire, by which a wrapped server is known",
            ));
        }
        let args = parse_proxy(options.iter().map(String::as_str).chain(["--", "server"]))?;
        if args.server.command.len() > 1 || args.server_name.is_some() {
            return Err(Failure::usage("after -- give only options that suit every server"));
        }
        args.client.as_deref().map(Client::named).transpose()?;
        let needs_client =
            args.wire.target.optional()?.is_some_and(|target| target.name() != "portable")
                && args.client.is_none();
        Ok(Self { program, options, needs_client })
    }

    pub(super) fn wrap(&self, entry: &Entry<'_>, edits: &mut Edits<'_>) -> Outcome {
        if entry.is_wrapped() {
            return Err("it is wrapped already".into());
        }
        let mut remarks = Vec::from_iter(remark_on_filters(entry));
        match entry.reach()? {
            Reach::Program(words) => self.wrap_program(entry, &words, edits)?,
            Reach::Url(url) => remarks.extend(self.wrap_url(entry, url, edits)?),
        }
        Ok(remarks.join("; "))
    }

    /// The words between the program and the server, as they are to be written.
    fn first_words(&self, entry: &Entry<'_>) -> Vec<String> {
        let mut words = vec!["mcp".to_owned()];
        if let Some(client) = entry.client().and_then(|name| Client::named(name).ok()) {
            words.extend(self.needs_client.then(|| format!("--client={}", client.name())));
            words.extend(
                client.hides_server_name().then(|| format!("--server-name={}", entry.name)),
            );
        }
        words.iter().chain(&self.options).map(|word| quoted(word)).collect()
    }

    fn wrap_program(
        &self,
        entry: &Entry<'_>,
        words: &[&Node],
        edits: &mut Edits<'_>,
    ) -> Result<(), String> {
        let command = words[0];
        if words.len() == 1 && text(command).contains(' ') && !Path::new(text(command)).exists() {
            return Err("its command is a whole line; put the arguments into a list".into());
        }
        let mut first = [self.first_words(entry), vec![quoted("--")]].concat();
        if entry.format.command_is_list {
            first.insert(0, quoted(&self.program));
        } else {
            first.push(edits.written(command));
            edits.replace(command, quoted(&self.program));
        }
        match (entry.arguments(), entry.table.member("command")) {
            (Some(arguments), _) => edits.prepend(arguments, &first),
            (_, Some(command)) => edits.add_after(entry.table, command, "args", &list(&first)),
            _ => {}
        }
        Ok(())
    }

    /// The headers become the proxy's environment, in which the client expands variables as before.
    /// So no secret comes to stand on a command line.
    fn wrap_url(
        &self,
        entry: &Entry<'_>,
        url: &Member,
        edits: &mut Edits<'_>,
    ) -> Result<Option<&'static str>, String> {
        let (table, format, address) = (entry.table, entry.format, text(&url.value));
        let kind = table.get("type");
        check_is_within_reach(entry, address, kind.map(text))?;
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
        for header in headers {
            let variable = format!(
                "HEADER_{}",
                header.key.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
            );
            let is_secret =
                Secrets::is_credential(&header.key) || format.has_variable(text(&header.value));
            add(
                if is_secret { "--header-env" } else { "--plain-header-env" },
                quoted(&format!("{}={variable}", header.key)),
            );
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

fn check_is_within_reach(entry: &Entry<'_>, url: &str, kind: Option<&str>) -> Result<(), String> {
    let is_off = |login: &&Member| login.value.flag() == Some(false);
    let path = url.split('?').next().unwrap_or_default().trim_end_matches('/');
    if kind == Some("sse") || path.ends_with("/sse") || url.starts_with("ws") {
        Err("the proxy speaks only stdio and Streamable HTTP".into())
    } else if let Some(login) = entry.any_of(&LOGIN_KEYS).filter(|login| !is_off(login)) {
        Err(format!("it has `{}`, and only the client can log in", login.key))
    } else if entry.table.get(&entry.format.environment).is_some()
        || entry.table.get("args").is_some()
    {
        Err("it has an environment or arguments beside its URL".into())
    } else {
        Ok(())
    }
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
            add("--header-env", quoted(&format!("{}={}", header.key, text(&header.value))));
        }
        edits.remove(entry.table, headers);
    }
    Ok(variables)
}

/// The client goes by the names that it is shown, so a list misses a tool that the proxy renames.
fn remark_on_filters(entry: &Entry<'_>) -> Option<&'static str> {
    let is_plain = |name: &str| {
        name.len() <= 40 && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    let lists =
        ONLY_TOOLS_KEYS.iter().chain(&HIDDEN_TOOLS_KEYS).filter_map(|key| entry.table.get(key));
    (!lists.flat_map(Node::items).map(text).all(is_plain))
        .then_some("it names tools that the proxy may rename; hide those with the proxy's --include or --exclude")
}
