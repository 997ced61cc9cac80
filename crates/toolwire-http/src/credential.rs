//! The one rule for what is a credential: by a whole word of its name, by its scheme, or by its look.

use base64::prelude::{BASE64_STANDARD, Engine};

/// Each of these marks a credential as a whole word of a name.
const WORDS: &str = "appid auth authentication authorization bearer cookie credential credentials \
    creds jwt key keys pass passphrase pat pw pwd session sid sig signature";
/// These do so also at the end of a word, as in `PGPASSWORD`.
const ENDINGS: &str = "accesskey apikey appkey authkey passwd password privatekey secret \
    secretkey sessionid token";
/// These mark what a person has chosen, which may be an ordinary word.
const CHOSEN: &str = "pass passphrase passwd password pw pwd secret";
/// After one of these, `key` is no credential, as in `sort_key`.
const KINDS_OF_KEY: &str = "board cache file foreign group idempotency issue partition primary \
    project public row sort space";
/// Likewise for `token`, as in `X-Page-Token`.
const KINDS_OF_TOKEN: &str = "continuation idempotency max next page";
/// A name that ends in one of these is of a setting or an id: `X-Auth-Type`, `X-Workspace-Id`.
const SETTINGS: &str = "account address bucket cluster commit count database dir directory email \
    env expiry file folder format header home host id ids lang language level limit locale method \
    mode model name org organization port profile project provider ref region repo revision root \
    scheme scope sha sock team tenant timeout transport ttl type uri url user username version \
    workspace";
/// What people write where a server wants some key and checks none.
const PLACEHOLDERS: &str = "admin anonymous any anything api-key content default demo dummy empty \
    example false guest image llama-cpp lm-studio lmstudio local no-key none not-needed null ollama \
    placeholder public sk-no-key-required test text token toolwire-has-no-key true unused vllm";
const SCHEMES: &str = "api-key apikey bearer oauth ssws token";
/// How the keys of well-known services start.
const KEY_STARTS: &str = "-----BEGIN AIza AKIA eyJ gho_ ghp_ ghs_ ghu_ github_pat_ glpat- hf_ \
    ntn_ sk- sk_ xoxb- xoxp-";

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The words of a name such as `X-Api-Key`, `apiKey` or `KEY2`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        if before.is_lowercase() && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// The position of the last word that marks a credential.
fn mark(words: &[String]) -> Option<usize> {
    (0..words.len()).rfind(|&position| {
        let (before, word) = (words[..position].last().map_or("", |word| word), &words[position]);
        match word.as_str() {
            "key" | "keys" => !is_in(KINDS_OF_KEY, before),
            "token" => !is_in(KINDS_OF_TOKEN, before),
            _ => is_in(WORDS, word) || ENDINGS.split(' ').any(|ending| word.ends_with(ending)),
        }
    })
}

/// Whether a header, a parameter, an option or a variable has the name of a credential.
pub fn is_named(name: &str) -> bool {
    let words = words(name);
    let is_session_id = words.ends_with(&["session".to_owned(), "id".to_owned()]);
    is_session_id || (name != "PWD" && !names_setting(name) && mark(&words).is_some())
}

/// Whether a name is that of a setting or an id, such as `--log-level` or `X-Team-Id`.
pub fn names_setting(name: &str) -> bool {
    words(name).last().is_some_and(|last| is_in(SETTINGS, last) || last.ends_with("path"))
}

/// The credential in the value of something with this name, without its scheme.
pub fn find<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    let value = value.trim();
    if is_named(name) && !is_about_credential(name, value) {
        return Some(without_scheme(value));
    }
    // `X-Vault-Secret-Id` is the name of an id, but of one that opens something.
    let is_id = name == "PWD" || (names_setting(name) && mark(&words(name)).is_none());
    let has_look = has_known_start(value) || (looks_random(value) && !is_id);
    after_known_scheme(value).or(has_look.then_some(value))
}

/// Whether a name only mentions a credential, as those of `X-Auth-Role: editor` and
/// `X-Jira-Key: SHOP` do.
fn is_about_credential(name: &str, value: &str) -> bool {
    let words = words(name);
    let Some(mark) = mark(&words) else { return false };
    if words.iter().any(|word| CHOSEN.split(' ').any(|chosen| word.ends_with(chosen))) {
        return false;
    }
    match &words[mark..] {
        [only] if only == "key" && !words.iter().any(|word| word == "api") => {
            value.len() <= 6 && value.chars().all(|c| c.is_ascii_uppercase())
        }
        [_, next, ..] => next != "for" && next != "id" && is_plain_words(value),
        _ => false,
    }
}

/// A value without the word before it, as in `Bearer …`.
pub(crate) fn without_scheme(value: &str) -> &str {
    match value.split_once(' ') {
        Some((scheme, token)) if is_plain_words(scheme) && !token.trim().contains(' ') => {
            token.trim()
        }
        _ => value,
    }
}

fn after_known_scheme(value: &str) -> Option<&str> {
    let (scheme, token) = value.split_once(' ')?;
    let (scheme, token) = (scheme.to_lowercase(), token.trim());
    let is_known = is_in(SCHEMES, &scheme) || (scheme == "basic" && login_in(token).is_some());
    (!token.contains(' ') && (is_known || looks_like_key(token))).then_some(token)
}

/// The user and the password in a token of the scheme `Basic`.
pub(crate) fn login_in(token: &str) -> Option<(String, String)> {
    let login = String::from_utf8(BASE64_STANDARD.decode(token).ok()?).ok()?;
    login.split_once(':').map(|(user, password)| (user.to_owned(), password.to_owned()))
}

/// Whether a value is one that people write in place of a key.
pub fn is_placeholder(value: &str) -> bool {
    is_in(PLACEHOLDERS, &value.to_lowercase())
}

/// Whether a text looks like a key, whatever it is called.
pub fn looks_like_key(text: &str) -> bool {
    has_known_start(text) || looks_random(text)
}

/// Whether a text starts as the keys of a well-known service do.
pub fn has_known_start(text: &str) -> bool {
    text.len() >= 16 && KEY_STARTS.split(' ').any(|start| text.starts_with(start))
}

/// Whether letters and digits are mixed as in no name that a person chose.
fn looks_random(text: &str) -> bool {
    let is_token = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_+/=.~".contains(c));
    let runs = || text.split(|c: char| !c.is_ascii_alphanumeric());
    let is_long =
        |run: &str| run.len() >= 32 || (run.len() >= 24 && run.contains(char::is_numeric));
    let is_uuid = runs().map(str::len).eq([8, 4, 4, 4, 12]);
    // A name such as `prod-k8s-eu1-a2b` is mixed too, but in short pieces of unlike length.
    let is_grouped = runs().any(|run| run.len() >= 8)
        || runs().all(|run| Some(run.len()) == runs().next().map(str::len));
    let is_mixed = is_grouped && runs().map(breaks).sum::<usize>() * 5 >= text.len();
    is_token && text.len() >= 16 && (is_uuid || runs().any(is_long) || is_mixed)
}

/// How often a run changes between letters and digits, or has a capital that starts no word.
fn breaks(run: &str) -> usize {
    let bytes = run.as_bytes();
    let breaks_at = |&at: &usize| {
        let starts_word =
            bytes[at + 1..].iter().take(2).filter(|c| c.is_ascii_lowercase()).count() == 2;
        bytes[at - 1].is_ascii_digit() != bytes[at].is_ascii_digit()
            || (bytes[at - 1].is_ascii_lowercase()
                && bytes[at].is_ascii_uppercase()
                && !starts_word)
    };
    (1..bytes.len()).filter(breaks_at).count()
}

/// Whether a text is only ordinary words and small numbers, such as `maria` or `eu-north-1`.
pub fn is_plain_words(text: &str) -> bool {
    let is_plain = |piece: &str| {
        let number = piece.strip_prefix('v').unwrap_or(piece);
        let is_word = piece.chars().all(char::is_alphabetic) && piece.chars().count() <= 20;
        (is_word && breaks(piece) == 0)
            || (number.len() <= 8 && number.chars().all(char::is_numeric))
    };
    text.split([' ', '-', '_', '.', ',', '/', '@']).all(is_plain)
}
