//! Which syntax a text is in.

use super::Syntax;
use crate::schema::Types;

pub(super) fn syntax(text: &str) -> Syntax {
    let start = after_comments(text);
    let opens_json = |rest: &str| after_comments(rest).starts_with(['{', '[', ']', '"']);
    if start.starts_with('{')
        || start.strip_prefix('[').is_some_and(opens_json)
        || matches!(start.trim_end(), "true" | "false")
    {
        Syntax::Json
    } else if start.trim_start_matches(['\'', '`']).starts_with('(') {
        Syntax::Plist
    } else if has_document_keys(start) {
        Syntax::Yaml
    } else {
        Syntax::Shorthand
    }
}

fn after_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let end = if text.starts_with("/*") {
            "*/"
        } else if text.starts_with(['#', ';']) || text.starts_with("//") {
            "\n"
        } else {
            return text;
        };
        text = text.split_once(end).map_or("", |(_, rest)| rest);
    }
}

/// Whether a text is YAML. Shorthand with descriptions is valid YAML too, so this looks for the
/// keys of a schema, a tool or an OpenAPI document, with values that cannot be descriptions.
fn has_document_keys(text: &str) -> bool {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_content = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let lines = text.lines().filter(is_content);
    let following = lines.clone().skip(1).chain([""]);
    text.starts_with("---")
        || text.starts_with("%YAML")
        || text.starts_with("- ")
        || lines.zip(following).any(|(line, next)| {
            let Some((key, value)) = line.split_once(':') else { return false };
            let value =
                value.split(" #").next().unwrap_or_default().trim().trim_matches(['"', '\'']);
            let opens_block = value.starts_with(['{', '[', '&', '*'])
                || (value.is_empty() && (indent(next) > indent(line) || next.starts_with("- ")));
            match key.trim().trim_matches(['"', '\'']) {
                "$schema" | "$ref" => value.contains(['#', '/']),
                "openapi" | "swagger" => value.starts_with(|c: char| c.is_ascii_digit()),
                "type" => {
                    Types::named(&value.to_lowercase()).is_some()
                        || value == "function"
                        || opens_block
                }
                "tools"
                | "mcpServers"
                | "mcp_servers"
                | "inputSchema"
                | "input_schema"
                | "parameters"
                | "functionDeclarations"
                | "properties"
                | "items"
                | "anyOf"
                | "oneOf"
                | "allOf"
                | "enum" => opens_block,
                _ => false,
            }
        })
}
