//! Words for messages.

use std::fmt::Display;

/// Suggests the candidate that `found` is most likely a misspelling of.
pub(crate) fn did_you_mean<'a>(
    found: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    // Edit distance is quadratic, and nobody mistypes a name this long.
    const LONGEST: usize = 200;
    let found = (found.len() <= LONGEST).then(|| found.to_lowercase())?;
    let allowed = (found.chars().count() / 3).max(1);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(found.len()) <= 4 * allowed)
        .map(|candidate| (strsim::osa_distance(&found, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, nearest)| format!("did you mean `{nearest}`?"))
}

/// `a`, `a or b`, `a, b or c`.
pub(crate) fn listed(items: impl IntoIterator<Item = impl Display>, conjunction: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, others @ [_, ..])) => format!("{} {conjunction} {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// The text with each control character escaped, so that it can neither command a terminal nor
/// start a line of a log. The marks that reverse the direction of text count as such.
pub fn inert(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control()
            || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
        {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}
