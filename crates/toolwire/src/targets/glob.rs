//! The patterns by which target files name models, hosts and media types.

/// `*` stands for any run of characters within one step of a path, or at the end for anything.
pub(super) fn glob_matches(pattern: &str, name: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(head).is_some_and(|rest| {
        let skippable = rest.char_indices().take_while(|(_, c)| *c != '/');
        tail.is_empty()
            || skippable.into_iter().any(|(start, _)| glob_matches(tail, &rest[start..]))
    })
}

/// Some models, however a host writes their names. A pattern may start at any word of a name, and
/// `4.1` is the same as `4-1`.
#[derive(Clone)]
pub(super) struct ModelPatterns {
    matches: Vec<String>,
    except: Vec<String>,
}

impl ModelPatterns {
    pub(super) fn new(matches: &[String], except: &[String]) -> Self {
        let plain = |patterns: &[String]| patterns.iter().map(|one| plain(one)).collect();
        Self { matches: plain(matches), except: plain(except) }
    }

    pub(super) fn contain(&self, model: &str) -> bool {
        let name = plain(model);
        let breaks = name.match_indices(|c: char| c.is_ascii_punctuation()).map(|(at, _)| at + 1);
        let ends: Vec<&str> = std::iter::once(0).chain(breaks).map(|at| &name[at..]).collect();
        let is_in = |patterns: &[String]| {
            patterns.iter().any(|pattern| ends.iter().any(|end| glob_matches(pattern, end)))
        };
        is_in(&self.matches) && !is_in(&self.except)
    }
}

fn plain(name: &str) -> String {
    model_name(name).replace('.', "-")
}

/// A name in lower case. No real one is longer than is kept here, and matching a longer one would
/// take quadratic time.
pub(super) fn model_name(name: &str) -> String {
    name.trim().chars().take(300).flat_map(char::to_lowercase).collect()
}
