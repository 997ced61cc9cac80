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
    /// The names of all tools, also in their [`plain`](spelling::plain) spelling.
    pub(crate) all: Option<&'a HashSet<Text>>,
}

impl ToolNames<'_> {
    pub(super) fn is_own(&self, name: &str) -> bool {
        let name = name.strip_prefix("functions.").unwrap_or(name);
        self.own.iter().any(|own| *own == name || spelling::plain(own) == name)
    }

    pub(super) fn is_other(&self, name: &str) -> bool {
        let last = name.rsplit(SEPARATORS).next().unwrap_or(name);
        let unprefixed = last.rsplit("__").next().unwrap_or(last);
        let is_offered = |name: &str| self.all.is_some_and(|all| all.contains(name));
        let names = [name, last, unprefixed];
        names.iter().any(|name| is_offered(name)) && !names.iter().any(|name| self.is_own(name))
    }

    /// Like [`is_other`](Self::is_other), also in another case or with other separators.
    pub(super) fn may_be_other(&self, name: &str) -> bool {
        let plain = spelling::plain(name);
        let is_own = self.own.iter().any(|own| spelling::plain(own) == plain);
        self.is_other(name) || (!is_own && self.all.is_some_and(|all| all.contains(plain.as_str())))
    }

    /// Whether the text before a value makes it a call to another tool, as `read_file(` does. The
    /// tool that its last few lines name last counts.
    pub(crate) fn lead_names_other(&self, lead: &str) -> bool {
        let lines =
            lead.lines().rev().filter(|line| !line.trim().is_empty() && !line.starts_with("```"));
        let last_named =
            |line| words(line).filter(|word| self.is_own(word) || self.is_other(word)).last();
        lines.take(3).find_map(last_named).is_some_and(|name| self.is_other(name))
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

/// Whether a key may turn the meaning of what it holds, as `exclude` or `keep_files` does.
pub(super) fn is_negating_key(key: &str) -> bool {
    const WHOLE_WORDS: [&str; 7] = ["not", "no", "non", "never", "dont", "old", "but"];
    const STEMS: [&str; 12] = [
        "exclu", "except", "without", "skip", "keep", "ignor", "omit", "unless", "avoid",
        "preserv", "previous", "exempt",
    ];
    let spaced: String =
        key.chars().flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain([c])).collect();
    let words = format!("{key} {spaced}").to_lowercase();
    let negates =
        |word: &str| WHOLE_WORDS.contains(&word) || STEMS.iter().any(|stem| word.starts_with(stem));
    key.starts_with(['$', '!']) || words.split(|c: char| !c.is_alphabetic()).any(negates)
}

/// Whether a whole call has this key beside its arguments.
pub(super) fn is_envelope_key(key: &str) -> bool {
    is_name_key(key) || matches!(key, "type" | "id" | "call_id")
}

/// A name without what chat templates leave around it.
pub(crate) struct Undecorated<'a> {
    /// The name with each possible namespace taken off, longest first.
    pub(crate) candidates: Vec<Candidate<'a>>,
    /// The words around the name. If one of them names another tool, the call could mean either.
    pub(crate) around: Vec<&'a str>,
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
    let before = &name[..name.trim_end().len().saturating_sub(rest.len())];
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
    Undecorated { candidates, around: words(before).chain(words(after)).collect() }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c));
    words.flat_map(|word| [word, word.rsplit('.').next().unwrap_or(word)])
}
