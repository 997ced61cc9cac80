//! Servers in Rust, Go and Java write null for what they leave unset. The official SDKs then refuse
//! a whole list.

use toolwire::adapters::Tree;

/// The members that the SDKs have types for. In a schema or in `_meta`, null is a value.
const TYPED: [&str; 7] =
    ["annotations", "arguments", "execution", "icons", "prompts", "resourceTemplates", "resources"];
/// More levels than those types have.
const DEEPEST: usize = 6;

/// A tool, or the result of a request for a list, without null in any typed part.
pub(super) fn without_nulls(json: &Tree) -> Tree {
    stripped(json, DEEPEST)
}

fn stripped(json: &Tree, depth: usize) -> Tree {
    if depth == 0 || !json.to_string().contains("null") {
        return json.clone();
    }
    if let Some(items) = json.items() {
        return Tree::array(
            items.filter(|item| !item.is_null()).map(|item| stripped(item, depth - 1)),
        );
    }
    let members = json.members().filter(|(_, value)| !value.is_null()).map(|(key, value)| {
        (key, if TYPED.contains(&key) { stripped(value, depth - 1) } else { value.clone() })
    });
    if json.is_object() { Tree::object(members) } else { json.clone() }
}
