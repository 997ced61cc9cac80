//! Takes the proxy away from one server, by undoing each step of `wrap.rs`.

use super::Edited;
use super::edit::{Edits, quoted};
use super::entry::{Address, Entry, is_toolwire, text};
use super::tree::{Member, Node};
use super::wrap::parse_proxy;
use crate::args::McpArgs;

pub(super) fn unwrap(entry: &Entry<'_>, edits: &mut Edits<'_>) -> Edited {
    let (true, Address::Program(words), Some(command)) =
        (entry.is_wrapped(), entry.address()?, entry.table.member("command"))
    else {
        return Err("it is not wrapped".into());
    };
    if !is_toolwire(text(words[0])) {
        return Err("it runs the proxy through another program".into());
    }
    let args = parse_proxy(words[2..].iter().map(|word| text(word)))
        .map_err(|_| "the proxy's options are not valid")?;
    match args.server.command.len() {
        _ if args.openapi.is_some() => {
            return Err("the proxy itself serves it, from OpenAPI".into());
        }
        0 => unwrap_url(entry, command, &words, &args, edits)?,
        count => unwrap_program(entry, &words, words.len() - count, edits),
    }
    let hides_tools = !(args.selection.include.is_empty() && args.selection.exclude.is_empty());
    Ok(if hides_tools { "the tools that the proxy hid are offered again" } else { "" }.into())
}

/// `start` is the position of the server's own command among the words.
fn unwrap_program(entry: &Entry<'_>, words: &[&Node], start: usize, edits: &mut Edits<'_>) {
    let Some(arguments) = entry.arguments() else { return };
    if entry.format.command_is_list {
        return edits.drop_first(arguments, start);
    }
    edits.replace(words[0], edits.written(words[start]));
    match entry.table.member("args") {
        Some(emptied) if start + 1 == words.len() && !edits.may_hold_comment(emptied) => {
            edits.remove(entry.table, emptied)
        }
        _ => edits.drop_first(arguments, start),
    }
}

fn unwrap_url(
    entry: &Entry<'_>,
    command: &Member,
    words: &[&Node],
    args: &McpArgs,
    edits: &mut Edits<'_>,
) -> Result<(), String> {
    let (table, format, server) = (entry.table, entry.format, &args.server);
    let by_hand = || "its URL or headers are not as `wrap` writes them".to_owned();
    let environment = table.member(&format.environment);
    let variable = |name: &str| environment.and_then(|member| member.value.member(name));
    let url_variable = server.url_env.as_deref().and_then(variable);
    let in_words = || words.iter().copied().find(|word| word.text() == server.url.as_deref());
    let url = url_variable.map(|member| &member.value).or_else(in_words).ok_or_else(by_hand)?;

    let (mut renamed, mut forwarded) = (0, Vec::new());
    for pair in server.header_env.iter().chain(&server.plain_header_env) {
        let (header, name) = pair.split_once('=').ok_or_else(by_hand)?;
        let name = name.trim_end_matches('?');
        match variable(name) {
            Some(member) => {
                edits.rename(member, header);
                renamed += 1;
            }
            None => forwarded.push((header, quoted(name))),
        }
    }
    let is_all_ours = renamed + usize::from(url_variable.is_some())
        == entry.members_of(&format.environment).len();
    let forwards = !forwarded.is_empty() || server.bearer_env.is_some();
    let is_dotted = environment.is_some_and(|member| !edits.is_one_piece(&member.value));
    if !is_all_ours
        || is_dotted
        || !server.header.is_empty()
        || (forwards && format.forwarding.is_none())
    {
        return Err(by_hand());
    }

    let was = args.unwrap_as.as_deref().unwrap_or("url");
    let (key, kind) = was.split_once(':').unwrap_or((was, &format.remote_types[0]));
    edits.rename(command, key);
    edits.replace(&command.value, edits.written(url));
    table.get("type").into_iter().for_each(|node| edits.replace(node, quoted(kind)));
    table.member("args").into_iter().for_each(|member| edits.remove(table, member));
    if let Some(keys) = &format.forwarding {
        table.member(&keys.list).into_iter().for_each(|member| edits.remove(table, member));
        if let Some(name) = &server.bearer_env {
            edits.add_after(table, command, &keys.bearer, &quoted(name));
        }
        if !forwarded.is_empty() {
            edits.add_after(table, command, &keys.headers, &edits.table(&forwarded));
        }
    }
    match (environment, url_variable) {
        (Some(member), Some(_)) if renamed == 0 => edits.remove(table, member),
        (Some(member), _) => {
            edits.rename(member, &format.headers);
            url_variable.into_iter().for_each(|url| edits.remove(&member.value, url));
        }
        (None, _) => {}
    }
    Ok(())
}
