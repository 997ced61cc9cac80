//! An operation's path. Generators leave their framework's notation for a parameter in it.

use std::sync::LazyLock;

use fancy_regex::Regex;

use crate::json::Value;
use crate::util::Text;

/// A parameter in braces or angle brackets, which may hold a pattern with braces of its own, or
/// after a colon that starts a segment or a part of one.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"\{(?:[^{}]|\{[^{}]*\})+\}|<[\w:]+>|[/.-]:[A-Za-z_]\w*(?:\([^()]*\))?[*+]?(?:\?$)?";
    Regex::new(pattern).expect("the pattern is valid")
});

pub(super) struct Template {
    /// The path, with each parameter as `{name}`.
    pub(super) text: String,
    /// The parameters that stand in it, as parameter objects whose `required` is settled.
    pub(super) parameters: Vec<Value>,
}

impl Template {
    /// `declared` are all parameters of the operation.
    pub(super) fn read(path: &str, declared: &[Value]) -> Self {
        let declared: Vec<&Value> =
            declared.iter().filter(|one| one["in"].text() == "path").collect();
        let (mut text, mut found, mut done) = (String::new(), Vec::new(), 0);
        for placeholder in PLACEHOLDER.find_iter(path).flatten() {
            let written = placeholder.as_str().trim_start_matches(['/', '.', '-']);
            let name = name_in(written, &declared);
            let named = |same: fn(&str, &str) -> bool| {
                declared.iter().position(|one| same(one["name"].text(), name))
            };
            let position = named(|own, name| own == name)
                .or_else(|| named(|own, name| letters(own).eq(letters(name))));
            // Beside parameters in braces, `/:batch` is more likely the name of an action.
            if name.is_empty()
                || (written.starts_with(':') && position.is_none() && path.contains('{'))
            {
                continue;
            }
            let parameter = position.map_or_else(
                || Value::object([("in", "path".into()), ("schema", Value::typed("string"))]),
                |position| declared[position].clone(),
            );
            let before = &path[done..placeholder.end() - written.len()];
            let is_optional = written.trim_end_matches('}').ends_with('?')
                && before.ends_with('/')
                && placeholder.end() == path.len()
                && parameter["required"].as_bool() != Some(true);
            text += &format!("{before}{{{name}}}");
            done = placeholder.end();
            let parameter = parameter.with("name", Text::copy(name).into());
            found.push((position, parameter.with("required", (!is_optional).into())));
        }
        found.sort_by_key(|(position, _)| *position);
        let mut names = foldhash::HashSet::default();
        found.retain(|(_, parameter)| names.insert(parameter["name"].text().to_owned()));
        let parameters = found.into_iter().map(|(_, parameter)| parameter).collect();
        Self { text: text + &path[done..], parameters }
    }
}

/// The name in `{id}`, `{id?}`, `{id:[0-9]+}`, `{id=items/*}`, `{+id}`, `{*id}`, `<int:id>` or `:id`.
fn name_in<'a>(written: &'a str, declared: &[&Value]) -> &'a str {
    let inner = match written.as_bytes()[0] {
        b':' => &written[1..],
        b'<' => written[1..written.len() - 1].rsplit(':').next().unwrap_or_default(),
        _ => &written[1..written.len() - 1],
    };
    // A gateway may declare the whole notation as the name, as in `proxy+`.
    if !inner.contains(['?', '#', '/', '{'])
        && declared.iter().any(|one| one["name"].text() == inner)
    {
        return inner;
    }
    let name = inner.trim_start_matches(['+', '*']);
    name.split([':', '=', '?', '*', '+', '(', '#', '/', '{']).next().unwrap_or_default().trim()
}

/// What `Depot ID` and `depotId` have in common.
fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}
