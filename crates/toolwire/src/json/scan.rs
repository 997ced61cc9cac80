//! Finds the ends of strings and of white space, eight bytes at a time. Most of a request is
//! strings, so this is the inner loop of both parsing and printing.

/// Sets the top bit of the first byte that is `quote`, a backslash or a control character. Later
/// bytes may be marked wrongly, so only the first mark counts.
fn marks(bytes: [u8; 8], quote: u8) -> u64 {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    // A byte below the bound borrows, which sets its top bit.
    let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word;
    let word = u64::from_le_bytes(bytes);
    let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    (below(word, b' ') | equal(quote) | equal(b'\\')) & (ONES << 7)
}

fn is_special(byte: u8, quote: u8) -> bool {
    byte == quote || byte == b'\\' || byte < b' '
}

/// How many bytes come before the first `quote`, backslash or control character.
pub(super) fn plain_length(bytes: &[u8], quote: u8) -> usize {
    let (words, tail) = bytes.as_chunks();
    for (index, &word) in words.iter().enumerate() {
        if let found @ 1.. = marks(word, quote) {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|&&byte| !is_special(byte, quote)).count()
}

/// Whether a string needs no escaping. The last bytes are also read as one word, which may overlap
/// bytes that were already checked.
pub(super) fn is_plain(bytes: &[u8]) -> bool {
    match (bytes.last_chunk(), bytes.first_chunk().zip(bytes.last_chunk())) {
        (Some(&last), _) => {
            bytes.as_chunks().0.iter().fold(marks(last, b'"'), |all, &word| all | marks(word, b'"'))
                == 0
        }
        (_, Some((&[a, b, c, d], &[e, f, g, h]))) => marks([a, b, c, d, e, f, g, h], b'"') == 0,
        _ => !bytes.iter().any(|&byte| is_special(byte, b'"')),
    }
}

/// The length of the white space at the start of `bytes`.
pub(super) fn blank_length(bytes: &[u8]) -> usize {
    let mut length = 0;
    while let Some(b' ' | b'\t' | b'\n' | b'\r') = bytes.get(length) {
        length += 1;
        // Indentation is a run of spaces, so skip up to eight of them at once.
        if let Some(&word) = bytes[length..].first_chunk() {
            length += (u64::from_le_bytes(word) ^ u64::from_ne_bytes([b' '; 8])).trailing_zeros()
                as usize
                / 8;
        }
    }
    length
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_give_what_a_loop_over_the_bytes_gives() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let common = *random.choice(b"a ").unwrap();
            let mut byte = || if random.u8(..8) == 0 { random.u8(..) } else { common };
            let bytes: Vec<u8> = (0..byte() % 4 + byte() % 31).map(|_| byte()).collect();
            for start in 0..bytes.len() {
                let bytes = &bytes[start..];
                let plain = bytes.iter().take_while(|&&byte| !is_special(byte, b'"')).count();
                let blank = bytes.iter().take_while(|byte| b" \t\n\r".contains(byte)).count();
                assert_eq!(
                    (plain_length(bytes, b'"'), is_plain(bytes)),
                    (plain, plain == bytes.len())
                );
                assert_eq!(blank_length(bytes), blank);
            }
        }
    }
}
