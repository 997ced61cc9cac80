//! An entry as it may be printed.
//!
//! Nothing is copied from the file's text. Each line is built from an entry's keys, and a value is
//! shown only if it has one of the few forms here that are plainly harmless.

use std::mem;

use toolwire_http::{REDACTED, credential};

use super::edit::{list, quoted};
use super::entry::{Address, Entry, is_toolwire, text};
use super::formats::{Format, TRANSPORT_KEYS, URL_KEYS};
use super::tree::{Member, Node, Syntax};
use super::wrap_url::URL_VARIABLE;

/// Options of launchers, which a package or an image follows and no secret.
const LAUNCHER_OPTIONS: [&str; 10] =
    ["--", "-y", "--yes", "-i", "--rm", "-m", "--from", "--with", "/c", "-jar"];
/// The proxy's options whose values are names.
const PROXY_OPTIONS: [&str; 12] = [
    "--bearer-env",
    "--client",
    "--exclude",
    "--header-env",
    "--include",
    "--keep-name",
    "--plain-header-env",
    "--query-env",
    "--server-name",
    "--unwrap-as",
    "--url-env",
    "-t",
];
const PATH_STEPS: [&str; 8] = ["", "api", "http", "mcp", "sse", "stream", "v1", "v2"];
/// The programs and subcommands after which a word names a package, a script or an image.
const LAUNCHERS: &str = "bun bunx deno dlx docker exec java node npm npx php pipx pnpm pnpx podman \
    python python3 ruby run uv uvx yarn";

impl Entry<'_> {
    /// Its command line, or its URL.
    pub(crate) fn shown_address(&self) -> Option<String> {
        Some(match self.address().ok()? {
            Address::Program(words) => command_line(self.format, &words).join(" "),
            Address::Url(member) => url(self.format, text(&member.value)),
        })
    }

    /// Its name, and then the keys that differ after a change: the old ones, and the new.
    pub(super) fn shown_change(&self, after: &Entry<'_>, syntax: Syntax) -> Vec<String> {
        let (old, new) = (self.shown_lines(syntax), after.shown_lines(syntax));
        let removed = old.iter().filter(|line| !new.contains(line)).map(|line| format!("- {line}"));
        let added = new.iter().filter(|line| !old.contains(line)).map(|line| format!("+ {line}"));
        std::iter::once(self.label()).chain(removed).chain(added).collect()
    }

    /// A line for each key that wrapping may change.
    fn shown_lines(&self, syntax: Syntax) -> Vec<String> {
        let line =
            |member: &Member| Some(syntax.pair(&member.key, &self.shown_value(member, syntax)?));
        self.table.members().iter().filter_map(line).collect()
    }

    fn shown_value(&self, Member { key, value, .. }: &Member, syntax: Syntax) -> Option<String> {
        let format = self.format;
        let table = |show: &dyn Fn(&Member) -> String| {
            let members = value.members().iter().map(|one| (&*one.key, quoted(&show(one))));
            syntax.table(&members.collect::<Vec<_>>())
        };
        let words = || match self.address() {
            Ok(Address::Program(words)) => {
                command_line(format, &words).iter().map(|word| quoted(word)).collect()
            }
            _ => Vec::new(),
        };
        let forwarding = format.forwarding.as_ref();
        Some(match &**key {
            "command" if format.command_is_list => list(&words()),
            "command" => words().first()?.clone(),
            "args" => list(words().get(1..)?),
            key if URL_KEYS.contains(&key) => quoted(&url(format, text(value))),
            key if TRANSPORT_KEYS.contains(&key) => quoted(name(text(value))),
            key if key == format.environment || key == format.headers => {
                table(&|one| match &*one.key {
                    URL_VARIABLE => url(format, text(&one.value)),
                    _ => reference(format, text(&one.value)).to_owned(),
                })
            }
            key if key == forwarding?.bearer => quoted(name(text(value))),
            key if key == forwarding?.headers => table(&|one| name(text(&one.value)).to_owned()),
            key if key == forwarding?.list => {
                list(&Vec::from_iter(value.items().iter().map(|one| quoted(name(text(one))))))
            }
            _ => return None,
        })
    }
}

fn shown_if(is_harmless: bool, text: &str) -> &str {
    if is_harmless { text } else { REDACTED }
}

/// What should be the name of a variable, a tool or a type, unless a key was put there by mistake.
fn name(text: &str) -> &str {
    let is_name = text.chars().all(|c| c.is_alphanumeric() || "_-.:=*?".contains(c));
    shown_if(is_name && !text.split('=').any(credential::looks_like_key), text)
}

/// A value that only refers to a variable, such as `Bearer ${TOKEN}`.
fn reference<'a>(format: &Format, text: &'a str) -> &'a str {
    let token = ["Bearer ", "Basic ", "Token "].iter().find_map(|scheme| text.strip_prefix(scheme));
    let token = token.unwrap_or(text);
    let found = format.variables.as_ref().and_then(|pattern| pattern.find(token));
    // A default may be a secret, and so may a password that happens to start with `$`.
    let is_name = !token.contains(":-")
        && (token.ends_with('}') || !token.contains(char::is_lowercase))
        && !format.references(token).any(credential::looks_like_key);
    shown_if(
        text.is_empty() || (is_name && found.is_some_and(|found| found.as_str() == token)),
        text,
    )
}

/// A URL with its host, the usual steps of its path, and the names in its query.
fn url(format: &Format, text: &str) -> String {
    let (address, query) = text.split_once('?').unwrap_or((text, ""));
    let (scheme, rest) = address.split_once("://").unwrap_or(("", address));
    // A password may have any character in it, so all before the last `@` is hidden.
    let (login, rest) = rest.rsplit_once('@').map_or(("", rest), |(_, rest)| ("[redacted]@", rest));
    let mut steps = rest.split('/');
    let host = steps.next().unwrap_or_default();
    let is_label = |label: &str| {
        label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
            && !credential::looks_like_key(label)
    };
    if query.contains('@') || !scheme.chars().all(|c| c.is_ascii_lowercase() || c == '+') {
        return REDACTED.to_owned();
    }
    let (labels, port) = host.split_once(':').filter(|_| !scheme.is_empty()).unwrap_or((host, ""));
    let is_host = !scheme.is_empty()
        && labels.split('.').all(is_label)
        && port.len() <= 5
        && port.chars().all(|c| c.is_ascii_digit());
    let mut shown = if scheme.is_empty() { String::new() } else { format!("{scheme}://{login}") };
    shown += if is_host { host } else { reference(format, host) };
    for step in steps {
        shown
            .extend(["/", if PATH_STEPS.contains(&step) { step } else { reference(format, step) }]);
    }
    for (position, pair) in query.split_terminator('&').enumerate() {
        shown.push(if position == 0 { '?' } else { '&' });
        match pair.split_once('=').filter(|(name, _)| credential::is_plain_words(name)) {
            Some((name, value)) => shown.extend([name, "=", reference(format, value)]),
            None => shown += REDACTED,
        }
    }
    shown
}

fn command_line(format: &Format, words: &[&Node]) -> Vec<String> {
    let words: Vec<&str> = words.iter().map(|word| text(word)).collect();
    let proxy = words.windows(2).position(|pair| is_toolwire(pair[0]) && pair[1] == "mcp");
    let Some(proxy) = proxy else { return program(format, &words, false) };
    // The server's own command line follows the proxy's.
    let server = words[proxy..].iter().position(|word| *word == "--");
    let (own, server) = words.split_at(server.map_or(words.len(), |at| proxy + at + 1));
    [program(format, own, true), program(format, server, false)].concat()
}

fn program(format: &Format, words: &[&str], is_proxy: bool) -> Vec<String> {
    let (mut shown, mut bare_words, mut awaits_package) = (Vec::new(), Vec::new(), false);
    for (position, word) in words.iter().enumerate() {
        let before = position.checked_sub(1).map(|before| words[before]);
        let option = before.filter(|before| takes_secret(before));
        let (own_name, own_value) = word.split_once('=').unwrap_or((word, ""));
        let follows_credential = before.is_some_and(|before| {
            !is_proxy
                && !before.contains(['=', '/'])
                && credential::is_named(before)
                && !is_variable(before)
                && position > 1
        });
        shown.push(match option {
            _ if follows_credential && !word.starts_with("--") => {
                reference(format, word).to_owned()
            }
            _ if LAUNCHER_OPTIONS.contains(word) || is_option(word) => (*word).to_owned(),
            _ if is_option(own_name) => {
                format!("{own_name}={}", option_value(format, own_name, own_value, is_proxy))
            }
            Some(option) => option_value(format, option, word, is_proxy),
            None if word.contains("://") => url(format, word),
            None if is_launcher(word) && (position == 0 || awaits_package) => {
                awaits_package = true;
                (*word).to_owned()
            }
            None if position == 0 => shown_if(is_program(word), word).to_owned(),
            None if is_path(word) => {
                awaits_package = false;
                (*word).to_owned()
            }
            None if mem::take(&mut awaits_package) && is_package(word) => (*word).to_owned(),
            None => {
                bare_words.push(position);
                reference(format, word).to_owned()
            }
        });
    }
    // A word alone is a subcommand or a folder. Two may be a user and a password.
    if let [only] = bare_words[..]
        && is_short_name(words[only])
    {
        shown[only] = words[only].to_owned();
    }
    shown
}

fn is_short_name(word: &str) -> bool {
    word.split('-').count() <= 2
        && word.len() <= 15
        && !word.starts_with('-')
        && word.chars().all(|c| c.is_ascii_lowercase() || c == '-')
}

fn option_value(format: &Format, option: &str, value: &str, is_proxy: bool) -> String {
    if is_proxy && PROXY_OPTIONS.contains(&option) {
        name(value).to_owned()
    } else if value.contains("://") && !credential::is_named(option) {
        url(format, value)
    } else if (credential::names_setting(option) && (is_package(value) || is_path(value)))
        || (matches!(option, "-e" | "--env") && is_variable(value))
    {
        value.to_owned()
    } else {
        reference(format, value).to_owned()
    }
}

/// Whether a word is an option whose value, the next word, may be a secret.
pub(super) fn takes_secret(word: &str) -> bool {
    word.starts_with('-') && !word.contains('=') && !LAUNCHER_OPTIONS.contains(&word)
}

fn is_launcher(word: &str) -> bool {
    let stem = word.rsplit(['/', '\\']).next().and_then(|name| name.split('.').next());
    is_program(word) && LAUNCHERS.split(' ').any(|known| Some(known) == stem)
}

fn is_variable(word: &str) -> bool {
    word.contains('_') && word.chars().all(|c| c.is_ascii_uppercase() || c == '_')
}

/// `--some-option` or `-x`. Something like `-psecret` is neither.
fn is_option(word: &str) -> bool {
    match word.strip_prefix("--") {
        Some(name) => name.starts_with(char::is_alphabetic) && credential::is_plain_words(name),
        None => matches!(word.as_bytes(), [b'-', letter] if letter.is_ascii_alphabetic()),
    }
}

/// Such as `notes` or `@scope/some-server@1.2`.
fn is_package(word: &str) -> bool {
    let (name, version) = word.trim_start_matches('@').split_once('@').unwrap_or((word, "latest"));
    let is_letter = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_./@".contains(c);
    word.chars().all(is_letter)
        && !word.starts_with('-')
        && !name.split('/').any(credential::looks_like_key)
        && (version == "latest" || version.starts_with(char::is_numeric))
}

fn is_path(word: &str) -> bool {
    let (_drive, path) = word.split_once(":\\").filter(|(drive, _)| drive.len() == 1).unzip();
    let path =
        path.or_else(|| ["/", "./", "../", "~/"].iter().find_map(|start| word.strip_prefix(start)));
    path.is_some_and(|path| {
        !path.contains(' ') && credential::is_plain_words(&path.replace('\\', "/"))
    })
}

/// A whole command line in one string is no program.
fn is_program(word: &str) -> bool {
    let word = word.replace("\\Program Files\\", "\\");
    word.chars().all(|c| c.is_alphanumeric() || "/\\:._-~@${}".contains(c))
        && !word.contains(":-")
        && !word.split(['/', '\\']).any(credential::looks_like_key)
}
