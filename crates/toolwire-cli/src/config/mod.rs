//! An MCP client's configuration: its servers, how to start them, and how to wrap them in the proxy.

mod edit;
mod entry;
mod environment;
mod formats;
mod permissions;
mod show;
mod start;
mod tree;
mod understood;
mod unwrap;
mod wrap;
mod wrap_url;
mod write;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{self, Path, PathBuf};

use indexmap::IndexMap;

use crate::failure::Failure;
use edit::Edits;
pub(crate) use entry::Entry;
use formats::{FORMATS, Format};
use tree::{Data, Node, Syntax};
pub(crate) use wrap::Wrapper;

const INVALID: &str = "invalid-configuration";

pub(crate) struct Configuration {
    /// As the user wrote it.
    pub(crate) path: PathBuf,
    bytes: Vec<u8>,
    text: String,
    syntax: Syntax,
    root: Node,
}

/// For a server that was changed, a remark, which may be empty. For any other, why it stays as it is.
pub(crate) type Edited = Result<String, String>;

/// What a change makes of a file.
pub(crate) struct Changed {
    pub(crate) text: String,
    /// What became of each entry.
    pub(crate) outcomes: Vec<Edited>,
    /// The change as it may be printed.
    pub(crate) lines: Vec<String>,
}

/// A change to all servers.
#[derive(Clone, Copy)]
pub(crate) enum Change<'a> {
    Wrap(&'a Wrapper),
    Unwrap,
}

impl Configuration {
    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let bytes = fs::read(path).map_err(|error| Failure::io(path.display(), &error))?;
        let text = toolwire::decode_text(&bytes)
            .map_err(|error| Failure::in_input(&error, &path.display().to_string(), &bytes))?;
        Self::parse(path, bytes, text)
    }

    fn parse(path: &Path, bytes: Vec<u8>, text: String) -> Result<Self, Failure> {
        let is_toml = path
            .file_name()
            .is_some_and(|name| name.to_string_lossy().to_lowercase().contains(".toml"));
        let syntax = if is_toml { Syntax::Toml } else { Syntax::Json };
        // The line itself is not shown, since it may hold a secret.
        let root = Node::parse(&text, syntax).map_err(|(cause, at)| {
            let lines = text.get(..at).unwrap_or_default().split('\n');
            let (line, column) = (
                lines.clone().count(),
                lines.clone().next_back().unwrap_or_default().chars().count() + 1,
            );
            let syntax = if is_toml { "TOML" } else { "JSON" };
            Failure::new(
                INVALID,
                format_args!("{}:{line}:{column}: not valid {syntax}: {cause}", path.display()),
            )
        })?;
        Ok(Self { path: path.to_owned(), bytes, text, syntax, root })
    }

    /// The servers of all its lists. It fails if the file has no list, not even an empty one.
    pub(crate) fn entries(&self) -> Result<Vec<Entry<'_>>, Failure> {
        let path = path::absolute(&self.path).unwrap_or_default();
        let (mut entries, mut seen, mut has_list) = (Vec::new(), HashSet::new(), false);
        for format in FORMATS.iter().filter(|format| format.holds_for(&path)) {
            for keys in &format.lists {
                // The whole file is a list only if it holds no other.
                let lists = if keys.is_empty() && has_list {
                    Vec::new()
                } else {
                    nodes_at(&self.root, keys, None)
                };
                for (project, list) in lists {
                    let found = entries_in(list, project, format, &seen);
                    has_list |= !found.is_empty()
                        || (!keys.is_empty() && matches!(list.data, Data::Table(_)));
                    if !found.is_empty() && seen.insert(std::ptr::from_ref(list)) {
                        entries.extend(found);
                    }
                }
            }
        }
        let keys = "`mcpServers`, `servers`, `mcp_servers`, `context_servers` or `mcp`";
        let message =
            format!("{}: there is no table of MCP servers under {keys}", self.path.display());
        has_list.then_some(entries).ok_or_else(|| Failure::new(INVALID, message))
    }

    /// Works out a change to these entries. Nothing is written.
    pub(crate) fn changed(
        &self,
        entries: &[Entry<'_>],
        change: Change<'_>,
    ) -> Result<Changed, Failure> {
        let (mut all, mut rules) = (Edits::new(&self.text, self.syntax), HashMap::new());
        let mut outcomes = Vec::new();
        for entry in entries {
            let mut own = Edits::new(&self.text, self.syntax);
            let outcome = match change {
                Change::Wrap(wrapper) => {
                    let rules = rules.entry((entry.client(), entry.project));
                    wrapper.wrap(entry, rules.or_insert_with(|| self.rules_for(entry)), &mut own)
                }
                Change::Unwrap => unwrap::unwrap(entry, &mut own),
            };
            outcomes.push(outcome.inspect(|_| all.append(own)));
        }
        let text = all.apply();

        // A layout that the edits did not foresee must never give a broken file.
        let after = Self::parse(&self.path, Vec::new(), text.clone());
        let after = after.as_ref().ok().and_then(|after| after.entries().ok()).unwrap_or_default();
        let is_right = |entry: &&Entry<'_>| {
            entry.address().is_ok() && (entry.is_wrapped() || matches!(change, Change::Unwrap))
        };
        let right: HashMap<_, _> =
            after.iter().filter(is_right).map(|one| (one.label(), one)).collect();
        let mut lines = Vec::new();
        for (entry, _) in entries.iter().zip(&outcomes).filter(|(_, outcome)| outcome.is_ok()) {
            let Some(after) = right.get(&entry.label()) else {
                let cause = "or a later server is laid out in a way that cannot be edited; leave it out with --skip";
                let message = format_args!("{}: `{}` {cause}", self.path.display(), entry.name);
                return Err(Failure::new(INVALID, message));
            };
            lines.extend(entry.shown_change(after, self.syntax));
        }
        Ok(Changed { text, outcomes, lines })
    }

    fn folder(&self) -> PathBuf {
        let path = path::absolute(&self.path).unwrap_or_default();
        path.parent().map(Path::to_owned).unwrap_or_default()
    }
}

/// The entries of a table, or none if no server is among them.
fn entries_in<'a>(
    list: &'a Node,
    project: Option<&'a str>,
    format: &'static Format,
    other_lists: &HashSet<*const Node>,
) -> Vec<Entry<'a>> {
    let tables: IndexMap<&str, &Node> =
        list.members().iter().map(|one| (&*one.key, &one.value)).collect();
    let tables = tables.into_iter().filter(|(_, table)| {
        !table.members().is_empty() && !other_lists.contains(&std::ptr::from_ref(*table))
    });
    let found: Vec<_> =
        tables.map(|(name, table)| Entry { name, project, table, format }).collect();
    let is_server =
        |entry: &Entry<'_>| entry.table.get("command").is_some() || entry.address().is_ok();
    let has_own_type = |entry: &Entry<'_>| {
        let kind = entry.table.get("type").and_then(Node::text);
        let mut types = format.local_types.iter().chain(&format.remote_types);
        types.any(|own| Some(&**own) == kind)
            || !entry.table.get("command").map_or(&[][..], Node::items).is_empty()
    };
    let fits = !format.is_told_by_type || found.iter().any(has_own_type);
    if fits && found.iter().any(is_server) { found } else { Vec::new() }
}

/// The nodes that these keys lead to, each with the key that a `*` among them stood for.
fn nodes_at<'a>(
    node: &'a Node,
    keys: &[String],
    project: Option<&'a str>,
) -> Vec<(Option<&'a str>, &'a Node)> {
    match keys {
        [] => vec![(project, node)],
        [key, rest @ ..] if key == "*" => node
            .members()
            .iter()
            .flat_map(|one| nodes_at(&one.value, rest, Some(&one.key)))
            .collect(),
        [key, rest @ ..] => {
            node.get(key).map(|inner| nodes_at(inner, rest, project)).unwrap_or_default()
        }
    }
}
