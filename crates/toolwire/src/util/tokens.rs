//! Estimates a text's tokens without a vocabulary.
//!
//! Tokenizers cut a text into words, numbers and punctuation before they look anything up, and most
//! of those pieces are one token. So counting pieces comes much nearer than counting bytes.
//! `bench/tokens.mjs` measures how near.

/// About how many tokens a model reads for this text.
pub(crate) fn estimate_tokens(text: &str) -> usize {
    let runs = text.as_bytes().chunk_by(|&before, &next| continues(before, next));
    let of_ascii: usize = runs.map(tokens_of_run).sum();
    // The scripts that take more bytes in UTF-8 also say more with a character.
    let thirds: usize = text.chars().map(|character| character.len_utf8() - 1).sum();
    of_ascii + thirds.div_ceil(3)
}

/// Whether two bytes belong to one run. A capital after a small letter starts a new word.
fn continues(before: u8, next: u8) -> bool {
    match before {
        b'A'..=b'Z' => next.is_ascii_alphabetic(),
        b'a'..=b'z' => next.is_ascii_lowercase(),
        b'0'..=b'9' => next.is_ascii_digit(),
        _ => before.is_ascii_punctuation() && next.is_ascii_punctuation(),
    }
}

fn tokens_of_run(run: &[u8]) -> usize {
    match run.first() {
        Some(first) if first.is_ascii_alphabetic() => run.len().div_ceil(12),
        Some(first) if first.is_ascii_digit() => run.len().div_ceil(3),
        Some(first) if first.is_ascii_punctuation() => run.len().div_ceil(4),
        // A space joins the word after it, and what is not ASCII is counted by the character.
        _ => 0,
    }
}
