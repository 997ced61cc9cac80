//! When two spellings are one name.

/// A name in lower case and without separators between words, for comparing spellings. A sign or a
/// separator between digits means something, so `-name` is not `name`, `UTC-5` is not `UTC5`, and
/// `1-2` is not `12`.
pub(crate) fn plain(name: &str) -> String {
    let name = name.trim();
    let is_separator = |c: char| matches!(c, '_' | '-' | ' ');
    let mut plain = String::with_capacity(name.len());
    for (at, character) in name.char_indices() {
        let neighbours = name[..at].chars().next_back().zip(name[at..].chars().nth(1));
        let joins_words = neighbours.is_some_and(|(before, after)| {
            before.is_alphanumeric()
                && after.is_alphanumeric()
                && !(after.is_numeric() && (before.is_numeric() || character == '-'))
        });
        if !(is_separator(character) && joins_words) {
            plain.extend(character.to_lowercase());
        }
    }
    plain
}
