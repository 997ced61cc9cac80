//! The settings that name a server's tools. A tool that the proxy renamed would slip out from under
//! them, so `wrap` tells the proxy to keep those names.

use std::env;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use toolwire::adapters::Client;
use toolwire_mcp::Audience;

use super::start::workspace;
use super::tree::Node;
use super::{Configuration, Entry, nodes_at};

impl Configuration {
    /// The rules that name a tool with its prefix, in this file and in the others that the entry's
    /// client reads. They are the same for all entries of one format and project.
    pub(super) fn rules_for(&self, entry: &Entry<'_>) -> Vec<String> {
        let Some(permissions) = &entry.format.permissions else { return Vec::new() };
        // A server of the user's own file is used in any project, such as the current one.
        let (own, current) = (self.folder(), env::current_dir().unwrap_or_default());
        let projects =
            entry.project.map_or(vec![workspace(&own), &current], |own| vec![Path::new(own)]);
        let paths = |name: &String| match name.split_once('/').unwrap_or((name, "")) {
            ("~", rest) => Vec::from_iter(env::home_dir().map(|home| home.join(rest))),
            (first, rest) if first.starts_with('$') => {
                let start = env::var_os(&first[1..]).map(PathBuf::from);
                Vec::from_iter(start.map(|start| start.join(rest).components().collect()))
            }
            _ => projects.iter().map(|project| project.join(name)).collect(),
        };
        let paths: IndexSet<PathBuf> = permissions.files.iter().flat_map(paths).collect();
        let others: Vec<Self> = paths.iter().filter_map(|path| Self::read(path).ok()).collect();
        let mut rules = Vec::new();
        for file in std::iter::once(self).chain(&others) {
            for keys in &permissions.places {
                rules.extend(
                    nodes_at(&file.root, keys, None).iter().flat_map(|(_, node)| names_in(node)),
                );
            }
        }
        rules
    }
}

/// The patterns for `--keep-name`. `audience` has the entry's client, if that is known.
pub(super) fn names_to_keep(
    entry: &Entry<'_>,
    rules: &[String],
    audience: &Audience,
) -> IndexSet<String> {
    let client = audience.client.as_ref();
    if client.is_some_and(Client::mends_all_names) {
        return IndexSet::new();
    }
    // Two tools collide only if the client writes `_` for some character of a name.
    let may_be_renamed = |name: &str| {
        name.contains(['*', '?'])
            || client.is_some_and(|client| client.spell(name).contains('_'))
            || audience.listed_names(None, &[name]) != [name]
    };
    let lists = entry.format.tool_lists.iter().filter_map(|key| entry.table.get(key));
    let mut kept: IndexSet<String> =
        lists.flat_map(names_in).filter(|name| name != "*" && may_be_renamed(name)).collect();

    let prefix = client.map(|client| client.spell(&client.prefix())).unwrap_or_default();
    let names_some_tools = |rule: &&String| match rule.strip_prefix(&prefix) {
        Some(tool) => tool != "*" && may_be_renamed(tool),
        // A rule that ends in its only `*` covers all tools of this server, or none.
        None => rule
            .split_once(['*', '?'])
            .is_some_and(|(start, rest)| prefix.starts_with(start) && !rest.is_empty()),
    };
    kept.extend(rules.iter().filter(names_some_tools).cloned());
    kept
}

/// The keys of a table, or the items of a list: names, rules that have one as their `action`, or
/// hooks that have some as their `matcher`.
fn names_in(node: &Node) -> impl Iterator<Item = String> {
    let named = |item| ["action", "matcher"].iter().find_map(|key| Node::get(item, key));
    let items = node.items().iter().filter_map(move |item| named(item).unwrap_or(item).text());
    let keys = node.members().iter().map(|member| &*member.key);
    items.chain(keys).flat_map(|rule| rule.split('|')).map(|rule| {
        // What follows in brackets is a condition on the arguments.
        let rule = rule.split('(').next().unwrap_or(rule).trim_matches(['^', '$']);
        // Zed writes `mcp:SERVER:TOOL`.
        let after_server = rule.strip_prefix("mcp:").and_then(|rest| rest.split_once(':'));
        after_server.map_or(rule, |(_, tool)| tool).replace(".*", "*")
    })
}
