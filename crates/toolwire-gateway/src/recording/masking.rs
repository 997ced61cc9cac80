//! Writes stars over the keys in a recording. Lengths stay, so the offsets of keep-alives remain valid.

use std::collections::HashMap;
use std::iter;
use std::ops::Range;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use toolwire_http::Secrets;

/// The member in which Bedrock's `InvokeModel` has each event.
const ENCODED_EVENT: &str = "bytes";

/// A member of a JSON object whose value is a string.
static STRING_MEMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""([a-zA-Z_]+)": ?"((?:[^"\\]|\\.)*)""#).expect("the pattern is valid")
});

pub(super) fn masked(text: &str, secrets: &Secrets) -> String {
    let mut bytes = text.as_bytes().to_vec();
    mask(&mut bytes, secrets);
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Says whether there was a key.
pub(super) fn mask(bytes: &mut [u8], secrets: &Secrets) -> bool {
    let places = Vec::from_iter(secrets.places_in(&as_text(bytes)).flatten());
    write_stars(bytes, &places)
}

/// Like [`mask`], for an answer. A stream may spell a key over several events, each with the next piece
/// of a text under the same name.
pub(super) fn mask_answer(bytes: &mut [u8], secrets: &Secrets) -> bool {
    let text = as_text(bytes);
    let mut pieces: HashMap<&str, Vec<Range<usize>>> = HashMap::new();
    for member in STRING_MEMBER.captures_iter(&text) {
        if let (Some(name), Some(value)) = (member.get(1), member.get(2)) {
            pieces.entry(name.as_str()).or_default().push(value.range());
        }
    }
    let mut places = Vec::from_iter(secrets.places_in(&text).flatten());
    let was_encoded =
        pieces.get(ENCODED_EVENT).is_some_and(|own| mask_encoded(bytes, own, secrets));
    for pieces in pieces.into_values() {
        let joined: String = pieces.iter().map(|piece| &text[piece.clone()]).collect();
        if secrets.may_be_in(&joined) {
            let origins = Vec::from_iter(pieces.into_iter().flatten());
            places.extend(secrets.places_in(&joined).flatten().map(|place| origins[place]));
        }
    }
    write_stars(bytes, &places) || was_encoded
}

/// Masks the events that stand at these places in base64.
fn mask_encoded(bytes: &mut [u8], places: &[Range<usize>], secrets: &Secrets) -> bool {
    let decode = |place: &Range<usize>| {
        Some((place.clone(), BASE64_STANDARD.decode(&bytes[place.clone()]).ok()?))
    };
    let (places, events): (Vec<_>, Vec<_>) = places.iter().filter_map(decode).unzip();
    let mut joined = events.concat();
    let has_key = mask_answer(&mut joined, secrets);
    let mut start = 0;
    for (place, event) in places.into_iter().zip(events) {
        _ = BASE64_STANDARD.encode_slice(&joined[start..start + event.len()], &mut bytes[place]);
        start += event.len();
    }
    has_key
}

/// Slashes stay, so that a path keeps its steps.
fn write_stars(bytes: &mut [u8], places: &[usize]) -> bool {
    for &place in places {
        if bytes[place] != b'/' {
            bytes[place] = b'*';
        }
    }
    !places.is_empty()
}

/// A text with the same offsets as the bytes, which need not be UTF-8.
fn as_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(iter::repeat_n(' ', chunk.invalid().len()));
    }
    text
}
