//! Tools' names: what models put around them, and where they turn up among the arguments.

use foldhash::HashSet;

use super::spelling;
use crate::util::Text;

/// The names of the tools that were offered, so that repair never gives one tool's arguments to
/// another. A bare schema has none.
#[derive(Clone, Copy, Default)]
pub(crate) struct ToolNames<'a> {
    /// The names of the tool that was called: in its source, and on the wire.
    pub(crate) own: &'a [&'a str],
    pub(crate) all: Option<&'a HashSet<Text>>,
}

impl ToolNames<'_> {
    pub(super) fn is_own(&self, name: &str) -> bool {
        self.own.contains(&name.strip_prefix("functions.").unwrap_or(name))
    }

    pub(super) fn is_other(&self, name: &str) -> bool {
        let last = name.rsplit(SEPARATORS).next().unwrap_or(name);
        let is_offered = |name: &str| self.all.is_some_and(|all| all.contains(name));
        [name, last].iter().any(|name| is_offered(name)) && !self.is_own(name)
    }

    /// Whether the text before a value makes it a call to another tool, as `read_file(` does.
    pub(crate) fn lead_names_other(&self, lead: &str) -> bool {
        let last_lines = lead.lines().rev().filter(|line| !line.starts_with("```")).take(1);
        last_lines.flat_map(words).any(|word| self.is_other(word))
    }
}

/// What stands between a namespace and a name.
const SEPARATORS: [char; 3] = ['.', ':', '/'];

/// Whether a call, in some API or chat template, has its tool's name under this key.
pub(super) fn is_name_key(key: &str) -> bool {
    ["name", "tool", "toolname", "function", "functionname", "recipientname", "action", "method"]
        .contains(&spelling::plain(key).as_str())
}

pub(super) fn is_arguments_key(key: &str) -> bool {
    matches!(key, "arguments" | "args" | "kwargs" | "parameters" | "params" | "input")
}

/// Whether a whole call has this key beside its arguments.
pub(super) fn is_envelope_key(key: &str) -> bool {
    is_name_key(key) || matches!(key, "type" | "id" | "call_id")
}

/// A name without what chat templates leave around it.
pub(crate) struct Undecorated<'a> {
    /// The name with each possible namespace taken off, longest first.
    pub(crate) candidates: Vec<Candidate<'a>>,
    /// The words after the name. If one of them names another tool, the call could mean either.
    pub(crate) trailing: Vec<&'a str>,
}

pub(crate) struct Candidate<'a> {
    /// The word before the name. It may be empty.
    pub(crate) namespace: &'a str,
    pub(crate) name: &'a str,
}

/// Takes off white space, control tokens such as `<|channel|>` with all that follows them, Kimi's
/// counter as in `functions.ls:0`, and namespaces.
pub(crate) fn undecorated(name: &str) -> Undecorated<'_> {
    const LONGEST: usize = 512;
    let mut rest = if name.len() <= LONGEST { name.trim() } else { "" };
    while let Some((_, after)) = [('<', '>'), ('[', ']')]
        .into_iter()
        .find_map(|(open, close)| rest.strip_prefix(open)?.split_once(close))
    {
        rest = after.trim_start();
    }
    let (name, after) = rest.split_at(rest.find(['<', '[']).unwrap_or(rest.len()));
    let name = name.trim_end().trim_start_matches("to=");
    let is_counter = |digits: &str| digits.parse::<u32>().is_ok();
    let uncounted = name.rsplit_once(':').filter(|(_, end)| is_counter(end)).map(|(name, _)| name);
    let mut candidates = Vec::new();
    for name in [name].into_iter().chain(uncounted) {
        candidates.push(Candidate { namespace: "", name });
        candidates.extend(name.match_indices(SEPARATORS).map(|(at, _)| Candidate {
            namespace: name[..at].rsplit(SEPARATORS).find(|word| !word.is_empty()).unwrap_or(""),
            name: &name[at + 1..],
        }));
    }
    candidates.retain(|candidate| !candidate.namespace.contains(char::is_whitespace));
    Undecorated { candidates, trailing: words(after).collect() }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c));
    words.flat_map(|word| [word, word.rsplit('.').next().unwrap_or(word)])
}
