//! Patterns in Go's, Java's or PHP's syntax, which JavaScript refuses or reads as something else.

use super::Mending;
use crate::json::Value;
use crate::util::Text;

const POSIX_CLASSES: [(&str, &str); 14] = [
    ("[:alnum:]", "0-9A-Za-z"),
    ("[:alpha:]", "A-Za-z"),
    ("[:ascii:]", r"\x00-\x7F"),
    ("[:blank:]", r"\t "),
    ("[:cntrl:]", r"\x00-\x1F\x7F"),
    ("[:digit:]", "0-9"),
    ("[:graph:]", "!-~"),
    ("[:lower:]", "a-z"),
    ("[:print:]", " -~"),
    ("[:punct:]", r"!-/:-@\[-`{-~"),
    ("[:space:]", r"\t-\r "),
    ("[:upper:]", "A-Z"),
    ("[:word:]", "0-9A-Za-z_"),
    ("[:xdigit:]", "0-9A-Fa-f"),
];

pub(super) fn foreign_syntax(node: &mut Mending<'_, '_>) {
    const WHAT: &str = "a pattern in another language's syntax";
    if let Some(written) = node.get("pattern")
        && let Some(meant) = in_javascript(written.text())
    {
        node.read_as_meant(written.span, WHAT);
        node.set("pattern", meant.into());
    }
    if let Some(map) = node.get("patternProperties").cloned()
        && map.members().iter().any(|(pattern, _)| in_javascript(pattern).is_some())
    {
        let members = map.members().iter().map(|(pattern, schema)| {
            (in_javascript(pattern).unwrap_or_else(|| pattern.clone()), schema.clone())
        });
        node.read_as_meant(map.span, WHAT);
        node.set("patternProperties", Value::object(members));
    }
}

/// Rewrites `\Q…\E` and POSIX classes in JavaScript's syntax. `None` if the pattern has neither.
fn in_javascript(pattern: &str) -> Option<Text> {
    let (mut rest, mut out, mut is_in_class) = (pattern, String::new(), false);
    while let Some(first) = rest.chars().next() {
        let posix = || POSIX_CLASSES.iter().find(|(name, _)| rest.starts_with(name));
        if let Some(after) = rest.strip_prefix(r"\Q") {
            let (literal, after) = after.split_once(r"\E").unwrap_or((after, ""));
            for character in literal.chars() {
                let special = if is_in_class { r"\^]-" } else { r"\^$.|?*+()[]{}" };
                out.extend(special.contains(character).then_some('\\'));
                out.push(character);
            }
            rest = after;
        } else if let Some((name, members)) = is_in_class.then(posix).flatten() {
            out.push_str(members);
            rest = &rest[name.len()..];
        } else {
            let length = rest.chars().take(if first == '\\' { 2 } else { 1 }).map(char::len_utf8);
            let (piece, after) = rest.split_at(length.sum());
            is_in_class = first == '[' || (is_in_class && first != ']');
            out.push_str(piece);
            rest = after;
        }
    }
    (out != pattern).then(|| out.into())
}
