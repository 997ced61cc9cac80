//! Puts the proxy in front of one server. `unwrap.rs` undoes each step.

use std::path::Path;

use clap::Parser;
use toolwire::adapters::Client;
use toolwire_mcp::Audience;

use super::edit::{Edits, list, quoted};
use super::entry::{Address, Entry, is_toolwire, text};
use super::permissions::names_to_keep;
use super::tree::Node;
use super::{Edited, understood};
use crate::args::{Cli, Command, McpArgs};
use crate::failure::Failure;

/// How the proxy is to be run.
pub(crate) struct Wrapper {
    pub(super) program: String,
    options: Vec<String>,
    audience: Audience,
    /// The values of `--only`.
    pub(super) named: Vec<String>,
}

/// Reads the words after `toolwire mcp`.
pub(super) fn parse_proxy<'a>(words: impl Iterator<Item = &'a str>) -> Result<McpArgs, Failure> {
    match Cli::try_parse_from(["toolwire", "mcp"].into_iter().chain(words))?.command {
        Command::Mcp(args) => Ok(args),
        _ => unreachable!("the command line starts with `mcp`"),
    }
}

impl Wrapper {
    pub(crate) fn new(
        program: String,
        options: Vec<String>,
        named: Vec<String>,
    ) -> Result<Self, Failure> {
        if !is_toolwire(&program) {
            return Err(Failure::usage(
                "--program must be a file called toolwire, by which a wrapped server is known",
            ));
        }
        let args = parse_proxy(options.iter().map(String::as_str).chain(["--", "server"]))?;
        if args.server.command.len() > 1 || args.server_name.is_some() {
            return Err(Failure::usage("after -- give only options that suit every server"));
        }
        Ok(Self { program, options, audience: args.audience()?, named })
    }

    /// `rules` are the client's permissions outside the entry.
    pub(super) fn wrap(
        &self,
        entry: &Entry<'_>,
        rules: &[String],
        edits: &mut Edits<'_>,
    ) -> Edited {
        if entry.is_wrapped() {
            return Err("it is wrapped already".into());
        }
        let address = entry.address()?;
        understood::check(entry, &address)?;
        let first_words = self.first_words(entry, rules);
        match address {
            Address::Program(words) => self.wrap_program(entry, &words, first_words, edits)?,
            Address::Url(url) => self.wrap_url(entry, url, first_words, edits)?,
        }
        Ok(String::new())
    }

    /// The words between the program and the server, as they are to be written.
    fn first_words(&self, entry: &Entry<'_>, rules: &[String]) -> Vec<String> {
        let mut words = vec!["mcp".to_owned()];
        let evident = entry.client().and_then(|name| Client::named(name).ok());
        if let Some(client) = &evident {
            // A target turns off the proxy's own look at the client, which must then be named.
            if self.audience.hides_profile() {
                words.push(format!("--client={}", client.name()));
            }
            if client.hides_server_name() {
                words.push(format!("--server-name={}", entry.name));
            }
        }
        let client =
            self.audience.client.clone().or(evident).map(|one| one.with_server(entry.name));
        let kept = names_to_keep(entry, rules, &Audience { client, ..self.audience.clone() });
        words.extend(kept.iter().map(|pattern| format!("--keep-name={pattern}")));
        words.iter().chain(&self.options).map(|word| quoted(word)).collect()
    }

    /// Clients look for a program on the `PATH` that the entry gives it, which may not lead to ours.
    fn program_for(&self, entry: &Entry<'_>) -> Result<String, String> {
        let variables = entry.members_of(&entry.format.environment);
        let own_path = variables.iter().rfind(|variable| variable.key.eq_ignore_ascii_case("PATH"));
        let is_found = own_path.map(|variable| text(&variable.value)).is_none_or(|path| {
            entry.format.references(path).any(|name| name.trim_start_matches("env:") == "PATH")
                || which::which_in(&self.program, Some(path), ".").is_ok()
        });
        if is_found || self.program.contains(['/', '\\']) {
            return Ok(self.program.clone());
        }
        let found = which::which(&self.program).ok();
        found.and_then(|path| path.into_os_string().into_string().ok()).ok_or_else(|| {
            "toolwire is not on its `PATH`; give the whole path with --program".to_owned()
        })
    }

    fn wrap_program(
        &self,
        entry: &Entry<'_>,
        words: &[&Node],
        first_words: Vec<String>,
        edits: &mut Edits<'_>,
    ) -> Result<(), String> {
        let command = words[0];
        let has_variable = entry.format.references(text(command)).next().is_some();
        let may_be_path = has_variable || Path::new(text(command)).exists();
        if words.len() == 1 && text(command).contains(' ') && !may_be_path {
            return Err("its command is a whole line; put the arguments into a list".into());
        }
        let program = quoted(&self.program_for(entry)?);
        let mut first = [first_words, vec![quoted("--")]].concat();
        if entry.format.command_is_list {
            first.insert(0, program);
        } else {
            first.push(edits.written(command));
            edits.replace(command, program);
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
