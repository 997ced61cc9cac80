//! The words of a text, in the form in which they are compared.

/// English endings, each with what takes its place. The first that fits counts.
const ENDINGS: [(&str, &str); 10] = [
    ("ies", "y"),
    ("sses", "ss"),
    ("ss", "ss"),
    ("ions", ""),
    ("ion", ""),
    ("ing", ""),
    ("ed", ""),
    ("es", ""),
    ("s", ""),
    ("e", ""),
];
const SHORTEST_STEM: usize = 3;

/// Splits identifiers too, as in `getHTTPStatus`. In a script without spaces, each two letters in a row are a word,
/// and so is each letter.
pub(super) fn for_each_word(text: &str, mut take: impl FnMut(&str)) {
    let (mut word, mut previous) = (String::new(), ' ');
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let is_before_lowercase =
            letters.peek().is_some_and(|next| next.is_lowercase() && *next != 's');
        let starts_anew =
            letter.is_uppercase() && (!previous.is_uppercase() || is_before_lowercase);
        if starts_anew || !letter.is_alphanumeric() || is_unspaced(letter) {
            end_word(&mut word, &mut take);
        }
        if is_unspaced(letter) {
            take(letter.encode_utf8(&mut [0; 4]));
            if is_unspaced(previous) {
                take(&String::from_iter([previous, letter]));
            }
        } else if letter.is_ascii_alphanumeric() {
            word.push(letter.to_ascii_lowercase());
        } else if letter.is_alphanumeric() {
            word.extend(letter.to_lowercase());
        }
        previous = letter;
    }
    end_word(&mut word, &mut take);
}

fn end_word(word: &mut String, take: &mut impl FnMut(&str)) {
    let fits = |(ending, _): &&(&str, &str)| {
        word.len() >= ending.len() + SHORTEST_STEM && word.ends_with(ending)
    };
    if let Some((ending, replacement)) = ENDINGS.iter().find(fits) {
        word.truncate(word.len() - ending.len());
        word.push_str(replacement);
    }
    if !word.is_empty() {
        take(word);
        word.clear();
    }
}

/// Thai, Lao, Burmese, Khmer, Japanese and Chinese, and Korean, whose words take endings.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}' | '\u{3040}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}')
}
