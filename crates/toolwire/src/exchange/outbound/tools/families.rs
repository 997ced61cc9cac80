//! Which tools are hidden when there are too many: whole families, the largest first.

use std::cmp::Reverse;
use std::sync::LazyLock;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::conversation::ToolName;
use crate::json::{Value, data_file};

static CORE_TOOLS: LazyLock<Value> = LazyLock::new(|| data_file(include_str!("core_tools.jsonc")));

/// About 10,000 tokens.
const MOST_BYTES: usize = 40_000;

/// Fewer tools that start alike, such as `read_file` and `read_url`, are likely to be the client's own.
const SMALLEST_FAMILY: usize = 4;

/// How many tools one search finds.
pub(super) const FOUND: usize = 5;

/// The places that are left free for the search and for what it finds.
const MOST_SPARE: usize = 40;

pub(super) struct Candidate<'a> {
    pub(super) name: &'a ToolName,
    pub(super) bytes: usize,
}

/// The families to hide, each with its name and the positions of its tools. Tools that start like no other are
/// under an empty name. `others` is the number of tools that stay anyway.
pub(super) fn to_hide<'a>(
    tools: &[Candidate<'a>],
    others: usize,
    most: usize,
) -> Vec<(&'a str, Vec<usize>)> {
    let mut families: IndexMap<&str, Vec<usize>, RandomState> = IndexMap::default();
    for (position, tool) in tools.iter().enumerate() {
        families.entry(family_of(tool.name)).or_default().push(position);
    }
    let mut plain = families.shift_remove("").unwrap_or_default();
    plain.sort_by_key(|position| !is_core(tools[*position].name));
    families.sort_by_key(|_, members| Reverse((members.len(), members[0])));

    let (mut count, mut bytes) =
        (tools.len() + others, tools.iter().map(|tool| tool.bytes).sum::<usize>());
    let spare = (most / 3).clamp(FOUND + 1, MOST_SPARE);
    let mut hidden = Vec::new();
    for (name, members) in families {
        let is_in_the_way = match members.len() {
            SMALLEST_FAMILY.. => count + spare > most || bytes > MOST_BYTES,
            _ => count + FOUND + 1 > most,
        };
        if is_in_the_way {
            count -= members.len();
            bytes -= members.iter().map(|position| tools[*position].bytes).sum::<usize>();
            hidden.push((name, members));
        }
    }
    // The search itself and one tool that it finds must fit. If tools must go for that, make room for all five.
    if count + 2 > most {
        hidden.push(("", plain[plain.len().saturating_sub(count + FOUND + 1 - most)..].to_vec()));
    }
    hidden
}

fn is_core(tool: &ToolName) -> bool {
    CORE_TOOLS.items().iter().any(|own| own.text().eq_ignore_ascii_case(&tool.name))
}

/// Its namespace, or the start of its name, which clients make of a server's name. It is empty for a plain word.
fn family_of(tool: &ToolName) -> &str {
    // OpenAI's default namespace has the client's own tools.
    if let Some(namespace) = tool.namespace.as_deref().filter(|own| *own != "functions") {
        return namespace;
    }
    let name = if is_core(tool) { "" } else { tool.name.as_str() };
    let rest = ["mcp__", "mcp_"].iter().find_map(|start| name.strip_prefix(start)).unwrap_or(name);
    let end = ["__", "_", ".", "/", "-"].iter().find_map(|separator| rest.find(separator));
    end.map_or("", |end| &name[..name.len() - rest.len() + end])
}
