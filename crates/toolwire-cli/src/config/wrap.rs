//! Puts the proxy in front of one server. `unwrap.rs` undoes each step.

use std::path::Path;

use clap::Parser;
use serde_json::json;
use toolwire::adapters::Client;
use toolwire::{Api, Options, Tools};
use toolwire_mcp::Audience;

use super::Edited;
use super::edit::{Edits, list, quoted};
use super::entry::{Address, Entry, is_toolwire, text};
use super::formats::{HIDDEN_TOOLS_KEYS, ONLY_TOOLS_KEYS};
use super::tree::Node;
use crate::args::{Cli, Command, McpArgs};
use crate::failure::Failure;

/// How the proxy is to be run.
pub(crate) struct Wrapper {
    pub(super) program: String,
    options: Vec<String>,
    audience: Audience,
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
        let audience = args.audience()?;
        let needs_client = audience.hides_profile();
        Ok(Self { program, options, audience, needs_client })
    }

    pub(super) fn wrap(&self, entry: &Entry<'_>, edits: &mut Edits<'_>) -> Edited {
        if entry.is_wrapped() {
            return Err("it is wrapped already".into());
        }
        self.check_filters(entry)?;
        match entry.address()? {
            Address::Program(words) => {
                self.wrap_program(entry, &words, edits).map(|()| String::new())
            }
            Address::Url(url) => Ok(self.wrap_url(entry, url, edits)?.unwrap_or_default().into()),
        }
    }

    /// A client hides tools by the names that it is shown, so it would offer one that is renamed.
    fn check_filters(&self, entry: &Entry<'_>) -> Result<(), String> {
        let lists =
            ONLY_TOOLS_KEYS.iter().chain(&HIDDEN_TOOLS_KEYS).filter_map(|key| entry.table.get(key));
        let tools: Vec<_> =
            lists.flat_map(Node::items).map(|name| json!({"name": text(name)})).collect();
        let Ok(tools) = Tools::from_value(&json!({"tools": tools})) else { return Ok(()) };
        let client = entry.client().and_then(|name| Client::named(name).ok());
        let client =
            self.audience.client.clone().or(client).map(|client| client.with_server(entry.name));
        let (target, options) =
            Audience { client, ..self.audience.clone() }.resolve(None, &Options::new());
        match tools
            .compile_with(&target, Api::Mcp, &options)
            .iter()
            .find(|tool| tool.name() != tool.wire_name())
        {
            None => Ok(()),
            Some(tool) => Err(format!(
                "it picks `{}` by a name that the proxy would change; use the proxy's --include or --exclude for that",
                tool.name()
            )),
        }
    }

    /// The words between the program and the server, as they are to be written.
    pub(super) fn first_words(&self, entry: &Entry<'_>) -> Vec<String> {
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
        match (entry.arguments(), entry.table.member("args"), entry.table.member("command")) {
            (Some(arguments), ..) => edits.prepend(arguments, &first),
            (None, Some(null), _) => edits.replace(&null.value, list(&first)),
            (None, None, Some(command)) => {
                edits.add_after(entry.table, command, "args", &list(&first))
            }
            (None, None, None) => {}
        }
        Ok(())
    }
}
