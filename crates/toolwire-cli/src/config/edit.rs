//! Changes to a configuration's text. Each replaces a few bytes, so all else stays as it was typed.

use std::ops::Range;

use super::tree::{Member, Node, Syntax};

pub(super) struct Edits<'a> {
    text: &'a str,
    syntax: Syntax,
    changes: Vec<(Range<usize>, String)>,
}

/// A string as both JSON and TOML write it.
pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub(super) fn list(items: &[String]) -> String {
    format!("[{}]", items.join(", "))
}

impl<'a> Edits<'a> {
    pub(super) fn new(text: &'a str, syntax: Syntax) -> Self {
        Self { text, syntax, changes: Vec::new() }
    }

    pub(super) fn append(&mut self, more: Self) {
        self.changes.extend(more.changes);
    }

    /// The text with all changes. Those at one place come in the order in which they were made.
    pub(super) fn apply(mut self) -> String {
        self.changes.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut text, mut done) = (String::new(), 0);
        for (range, new) in &self.changes {
            text += self.text.get(done..range.start).unwrap_or_default();
            text += new;
            done = done.max(range.end);
        }
        text + &self.text[done..]
    }

    /// A value as it is written, with its own quotes and escapes.
    pub(super) fn written(&self, node: &Node) -> String {
        self.text[node.span.clone()].to_owned()
    }

    pub(super) fn table(&self, members: &[(&str, String)]) -> String {
        self.syntax.table(members)
    }

    pub(super) fn replace(&mut self, node: &Node, value: String) {
        self.changes.push((node.span.clone(), value));
    }

    pub(super) fn rename(&mut self, member: &Member, key: &str) {
        let was_quoted = self.text[member.key_span.clone()].starts_with('"');
        let key = if was_quoted { quoted(key) } else { self.syntax.key(key) };
        self.changes.push((member.key_span.clone(), key));
    }

    /// Puts written values at the start of a list.
    pub(super) fn prepend(&mut self, list: &Node, values: &[String]) {
        let (at, gap) = match list.items().first() {
            Some(first) => (first.span.start, ", "),
            None => (list.span.start + 1, ""),
        };
        self.changes.push((at..at, values.join(", ") + gap));
    }

    /// Takes one or more values off the start of a list.
    pub(super) fn drop_first(&mut self, list: &Node, count: usize) {
        let items = list.items();
        let end = items.get(count).map_or(items[count - 1].span.end, |next| next.span.start);
        let comma = usize::from(count == items.len() && self.text[end..].starts_with(','));
        self.changes.push((items[0].span.start..end + comma, String::new()));
    }

    /// Adds a member to a table, laid out like the member that it follows.
    pub(super) fn add_after(&mut self, table: &Node, before: &Member, key: &str, value: &str) {
        let (line_end, lead) = self.line_before(before.key_span.start);
        let gap = match self.has_commas(table) {
            // In TOML, what leads a key may be the names of its tables: `servers.files.`.
            false => format!("{line_end}{lead}"),
            true if lead.trim().is_empty() => format!(",{line_end}{lead}"),
            true => ", ".to_owned(),
        };
        let at = before.value.span.end;
        self.changes.push((at..at, gap + &self.syntax.pair(key, value)));
    }

    /// Removes a member with the comma or the line end that sets it apart. Comments around it stay.
    pub(super) fn remove(&mut self, table: &Node, member: &Member) {
        let (start, end) = (member.key_span.start, end_of(&member.value));
        let earlier = table.members().iter().take_while(|one| one.key_span.start < start).last();
        // A member before it that was removed with its comma counts as gone.
        let is_first_left =
            self.changes.iter().any(|(range, new)| range.end == start && new.is_empty());
        let earlier_end = earlier.map(|earlier| earlier.value.span.end).filter(|_| !is_first_left);
        let after = self.text[end..].trim_start();
        let range = match earlier_end {
            _ if !self.has_commas(table)
                && self.text[end..].trim_start_matches([' ', '\t']).starts_with('#') =>
            {
                start..end
            }
            _ if !self.has_commas(table) => {
                let (line_end, lead) = self.line_before(start);
                start.saturating_sub(lead.len() + line_end.len())..end
            }
            Some(earlier) if self.text[earlier..start].trim() == "," => earlier..end,
            _ if after.starts_with(',') => start..self.text.len() - after[1..].trim_start().len(),
            // It is the last, and a comment stands between it and its comma.
            _ => {
                let comma = earlier_end.filter(|&at| self.text[at..].starts_with(','));
                self.changes.extend(comma.map(|at| (at..at + 1, String::new())));
                start..end
            }
        };
        self.changes.push((range, String::new()));
    }

    /// Whether removing this member could take a comment with it.
    pub(super) fn may_hold_comment(&self, member: &Member) -> bool {
        let (mut start, mut gaps) = (member.key_span.end, String::new());
        for value in
            member.value.items().iter().chain(member.value.members().iter().map(|one| &one.value))
        {
            gaps += self.text.get(start..value.span.start).unwrap_or_default();
            start = value.span.end;
        }
        (gaps + self.text.get(start..end_of(&member.value)).unwrap_or_default())
            .contains(['#', '/'])
    }

    /// Whether a table stands in one piece, and not as TOML's dotted keys or as an empty header.
    pub(super) fn is_one_piece(&self, table: &Node) -> bool {
        self.has_commas(table)
            || (self.text[table.span.clone()].starts_with('[') && !table.members().is_empty())
    }

    fn has_commas(&self, table: &Node) -> bool {
        self.text[table.span.clone()].starts_with('{')
    }

    /// The line end before a place, and what stands between the two.
    fn line_before(&self, at: usize) -> (&'static str, &'a str) {
        let (before, lead) = self.text[..at].rsplit_once('\n').unwrap_or(("", &self.text[..at]));
        (if before.ends_with('\r') { "\r\n" } else { "\n" }, lead)
    }
}

impl Syntax {
    /// An inline table of these keys and written values.
    pub(super) fn table(self, members: &[(&str, String)]) -> String {
        let members: Vec<_> = members.iter().map(|(key, value)| self.pair(key, value)).collect();
        format!("{{ {} }}", members.join(", "))
    }

    fn key(self, key: &str) -> String {
        let is_bare = key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
        if self == Self::Toml && is_bare { key.to_owned() } else { quoted(key) }
    }

    pub(super) fn pair(self, key: &str, value: &str) -> String {
        format!("{}{}{value}", self.key(key), if self == Self::Toml { " = " } else { ": " })
    }
}

/// Where a value ends, even if it is a TOML `[table]`.
fn end_of(node: &Node) -> usize {
    node.members().iter().map(|member| member.value.span.end).fold(node.span.end, usize::max)
}
