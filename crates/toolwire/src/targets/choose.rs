//! Chooses a built-in target: by the host, and then by the model. `providers.jsonc` has the facts.

use std::sync::LazyLock;

use fancy_regex::Regex;

use super::glob::{glob_matches, model_name};
use super::{Target, builtin};
use crate::api::Api;
use crate::json::{Value, data_file};

static DATA: LazyLock<Value> = LazyLock::new(|| data_file(include_str!("providers.jsonc")));

/// The rows that know their host by the form of a model's name, each with that form.
static ID_FORMS: LazyLock<Vec<(Row, Regex)>> = LazyLock::new(|| {
    let form = |row: Row| Regex::new(row["ids"].as_str()?).ok().map(|form| (row, form));
    rows().filter_map(form).collect()
});

/// One provider in `providers.jsonc`.
pub(super) type Row = &'static Value;

pub(crate) struct Chosen {
    pub(crate) target: Target,
    /// `None` if the provider is not known.
    pub(super) row: Option<Row>,
    /// Whether only the API speaks for it.
    pub(super) is_guess: bool,
    /// Why, as a clause for the user.
    pub(crate) reason: String,
}

impl Chosen {
    /// `provider` is a URL, a host or a router's name for one, and may be empty like `model`.
    pub(crate) fn new(provider: &str, api: Option<Api>, model: &str) -> Self {
        let name = model_name(model);
        let by_api = |key: &str, what: &str| {
            let api = api?;
            let row = rows().find(|row| lists(row, key, |own| own == api.as_str()))?;
            Some(Self::of(row, format!("the API {api} {what}")))
        };
        let host = by_provider(provider).or_else(|| by_api("own_apis", "has one provider"));
        let chosen = match host {
            Some(host) => host.or_its_model(&name),
            None => by_name(&name)
                .or_else(|| {
                    Some(Self { is_guess: true, ..by_api("default_for", "has a default")? })
                })
                .unwrap_or_else(|| Self::unknown(provider, &name)),
        };
        Self { target: chosen.target.with_model(model), ..chosen }
    }

    fn of(row: Row, reason: String) -> Self {
        Self {
            target: named(&row["target"]).unwrap_or_else(builtin::portable),
            row: Some(row),
            is_guess: false,
            reason,
        }
    }

    fn unknown(provider: &str, name: &str) -> Self {
        // The provider is not quoted: a URL that is not understood may have a key anywhere.
        let subject = match (provider, name) {
            ("", _) => "this model",
            (_, "") => "this provider",
            _ => "this provider, or this model",
        };
        let reason = format!("no target is known to serve {subject}");
        Self { target: builtin::portable(), row: None, is_guess: true, reason }
    }

    /// A host decides, except for the models that it serves by their makers' rules.
    fn or_its_model(self, name: &str) -> Self {
        let Some(row) = self.row.filter(|row| row.has("leaves_to")) else { return self };
        let is_left = |own: &Self| lists(row, "leaves_to", |target| target == own.target.name());
        let mut parts = name.split(['/', ':']);
        parts.find_map(|part| by_model(part).filter(is_left)).unwrap_or(self)
    }
}

/// Whether [`Chosen::new`] can tell anything from this text, be it only that it is a URL or a router.
pub(crate) fn is_provider(provider: &str) -> bool {
    provider.contains(['.', ':', '/']) || provider_names().any(|name| is_spelt(name, provider))
}

/// The names by which routers know providers and each other.
pub(crate) fn provider_names() -> impl Iterator<Item = &'static str> + Clone {
    let own = rows().flat_map(|row| row["prefixes"].items());
    own.chain(DATA["routers"].items()).map(|prefix| prefix.text().trim_end_matches([':', '/']))
}

pub(super) fn rows() -> impl Iterator<Item = Row> + Clone {
    DATA["providers"].items().iter()
}

pub(super) fn named(name: &Value) -> Option<Target> {
    Target::named(name.as_str()?).ok()
}

fn by_provider(provider: &str) -> Option<Chosen> {
    let host = host_of(provider);
    let without_port = host.rsplit_once(':').map_or(&*host, |(name, _)| name);
    let is_its =
        |pattern: &str| glob_matches(pattern, without_port) || glob_matches(pattern, &host);
    let is_named = |prefix: &str| is_spelt(prefix.trim_end_matches(':'), &host);
    let row = rows().find(|row| lists(row, "hosts", is_its) || lists(row, "prefixes", is_named))?;
    Some(Chosen::of(row, format!("the provider is {host}")))
}

/// A URL's host and port. Its other parts may hold a key, and so are never repeated.
fn host_of(url: &str) -> String {
    let rest = url.trim().split_once("://").map_or(url.trim(), |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    model_name(authority.rsplit('@').next().unwrap_or_default())
}

/// Goes through a name from its start, since the first host in it is the one that gets the request:
/// `azure/gpt-5` is Azure's.
fn by_name(whole: &str) -> Option<Chosen> {
    // Hugging Face's router names the host last, as in `moonshotai/kimi-k2:groq`. After a server
    // whose models have tags, as in `ollama/dolphin:mistral`, the same place holds the tag.
    let has_tags =
        by_prefix(whole).and_then(|host| host.row).is_some_and(|row| row.has("has_tags"));
    let last = whole.split_once('/').and_then(|(_, rest)| rest.rsplit_once(':'));
    if let Some(host) = last.filter(|_| !has_tags).and_then(|(_, suffix)| by_provider(suffix)) {
        return Some(host);
    }
    let mut name = whole;
    loop {
        // `mistral:7b` is an Ollama tag, though `mistral:` is also a prefix.
        if let Some(host) = by_id_form(name).or_else(|| by_prefix(name)) {
            return Some(host.or_its_model(name));
        }
        let mut routers = DATA["routers"].items().iter();
        let after_router = routers.find_map(|router| after_prefix(name, router.text()));
        match after_router.or_else(|| Some(name.split_once('/')?.1)) {
            Some(rest) => name = rest,
            None => match by_model(name) {
                None => name = name.split_once(':')?.1,
                chosen => return chosen,
            },
        }
    }
}

fn by_id_form(name: &str) -> Option<Chosen> {
    let (row, _) = ID_FORMS.iter().find(|(_, form)| form.is_match(name).unwrap_or(false))?;
    Some(Chosen::of(row, format!("the name has the form of {}", row["id_name"].text())))
}

fn by_prefix(name: &str) -> Option<Chosen> {
    rows().find_map(|row| {
        let rest = row["prefixes"].items().iter().find_map(|own| after_prefix(name, own.text()))?;
        let prefix = &name[..name.len() - rest.len()];
        Some(Chosen::of(row, format!("the prefix `{prefix}` names the provider")))
    })
}

/// The target whose file has the longest pattern for the model's own name.
fn by_model(name: &str) -> Option<Chosen> {
    let fit = |target: Target| {
        let patterns = target.file.models.iter().filter(|pattern| glob_matches(pattern, name));
        Some((patterns.max_by_key(|pattern| pattern.len())?.clone(), target))
    };
    let (pattern, target) =
        Target::all().filter_map(fit).max_by_key(|(pattern, _)| pattern.len())?;
    let is_its =
        |row: &Row| ["target", "classic"].iter().any(|key| row[*key].text() == target.name());
    let reason = format!("the model matches `{pattern}`");
    Some(Chosen { row: rows().find(is_its), is_guess: false, target, reason })
}

/// What follows a prefix and its `/` or `:`. A prefix that ends in `:` or `/` takes only that, and
/// one that ends in `-` is followed by nothing else.
fn after_prefix<'a>(name: &'a str, prefix: &str) -> Option<&'a str> {
    if prefix.ends_with([':', '/', '-']) {
        return name.strip_prefix(prefix);
    }
    let (first, rest) = name.split_once(['/', ':'])?;
    is_spelt(prefix, first).then_some(rest)
}

/// Routers write `lm_studio`, `lm-studio` and `lmstudio` for the same.
fn is_spelt(prefix: &str, text: &str) -> bool {
    let letters = |text| str::chars(text).filter(|c| !matches!(c, '-' | '_' | '.' | ' '));
    letters(prefix).eq(letters(text).map(|c| c.to_ascii_lowercase()))
}

fn lists(row: &Value, key: &str, fits: impl Fn(&str) -> bool) -> bool {
    row[key].items().iter().any(|entry| fits(entry.text()))
}
