//! Tells an MCP client's configuration from a schema. It names servers, and has no tools itself.

use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;

/// The keys under which clients list their servers.
const SERVER_LISTS: [&str; 7] =
    ["mcpServers", "mcp_servers", "servers", "mcp", "mcp.servers", "context_servers", "extensions"];
/// The keys that say how to reach a server.
const ADDRESSES: [&str; 5] = ["command", "url", "httpUrl", "serverUrl", "cmd"];

pub(super) fn is_configuration(root: &Value) -> bool {
    // A plugin's file may be the list of servers alone.
    let is_bare_list =
        !root.members().is_empty() && root.members().iter().all(|(_, one)| is_server(one));
    let is_one_server = is_server(root) && root["args"].as_array().is_some() && !root.has("name");
    !root.has("properties") && (is_bare_list || is_one_server || lists_servers(root, 3))
}

pub(super) fn refusal() -> Error {
    let message = "the source is a client's configuration, which names servers and holds no tools";
    Error::new(ErrorCode::UnsupportedSource, message).suggest(
        "use `toolwire config check`, or give one server as `-- COMMAND` or `--url URL`".to_owned(),
    )
}

/// Some clients keep a list for each project, so this looks `depth` levels down.
fn lists_servers(value: &Value, depth: usize) -> bool {
    value.members().iter().any(|(key, list)| {
        let servers = list.members().iter().map(|(_, server)| server).chain(list.items());
        // No schema has this word for a key, whatever stands before it or under it.
        let is_surely_list =
            key.ends_with(SERVER_LISTS[0]) && list.is_container() && !list.has("type");
        let is_list = is_surely_list
            || (SERVER_LISTS.contains(&key.as_str()) && servers.clone().any(is_server));
        is_list || (depth > 1 && *key != "properties" && lists_servers(list, depth - 1))
    })
}

fn is_server(value: &Value) -> bool {
    let is_address = |address: &Value| {
        address.as_str().is_some()
            || !address.items().is_empty()
            || address["path"].as_str().is_some()
    };
    ADDRESSES.iter().any(|key| is_address(&value[*key]))
}
