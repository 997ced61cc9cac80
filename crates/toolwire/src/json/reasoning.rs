//! Finds where a model's reasoning ends. Reasoning may hold drafts, which are no answer.

use std::sync::LazyLock;

use super::{Fault, Value, data_file, parse_slips};
use crate::limits::Limits;
use crate::util::Text;

static TAGS: LazyLock<Value> = LazyLock::new(|| data_file(include_str!("reasoning_tags.jsonc")));

/// Each opening tag with its closing tag, in lower case.
pub(crate) fn reasoning_tags() -> impl Iterator<Item = (&'static str, &'static str)> {
    TAGS.items().iter().map(|pair| (pair[0].text(), pair[1].text()))
}

/// The offset at which the answer starts, or `None` if the reasoning was cut off.
///
/// A chat template may write the opening tag itself, so all before a closing tag is reasoning too.
/// A tag inside a JSON value is data.
pub(super) fn answer_start(text: &Text, limits: &Limits) -> Option<usize> {
    let lower = text.to_ascii_lowercase();
    let (mut start, mut at, mut has_value) = (0, 0, false);
    while let Some((offset, mark)) = lower[at..].match_indices(['<', '[', '◁', '{', '`']).next() {
        at += offset;
        let rest = &lower[at..];
        if let Some((_, close)) = reasoning_tags().find(|(open, _)| rest.starts_with(open)) {
            if has_value {
                break;
            }
            at += rest.find(close)? + close.len();
            start = at;
        } else if let Some((_, close)) = reasoning_tags().find(|(_, close)| rest.starts_with(close))
        {
            at += close.len();
            (start, has_value) = (at, false);
        } else if matches!(mark, "{" | "[") {
            // Going on from the fault, and not from the bracket, keeps the search linear.
            at = match parse_slips(text, at, limits) {
                Ok((value, _)) => {
                    has_value = true;
                    value.span.end as usize
                }
                Err(error) if matches!(error.fault, Fault::Truncated) => break,
                Err(error) => resumed(text, at, error.offset),
            };
        } else {
            at += mark.len();
        }
    }
    Some(start)
}

/// Where to search on after the bracket at `start` has led to a fault at `fault`.
pub(super) fn resumed(text: &str, start: usize, fault: usize) -> usize {
    (fault.max(start + 1)..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len())
}
