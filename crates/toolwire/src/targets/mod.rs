//! Targets: what one provider's mode accepts, as data.

mod builtin;
mod capabilities;
mod facts;
mod file;
mod history;
mod names;
mod provider;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::api::Api;
use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;
use crate::schema::shape::Role;
use crate::util::did_you_mean;
pub(crate) use capabilities::{Capabilities, OutputMode, Quota, Structure};
pub(crate) use facts::{Fact, NameKind, Objection};
pub(crate) use history::HistoryFacts;
pub(crate) use names::NameRule;
pub(crate) use provider::Provider;

/// The facts about one provider's mode, such as OpenAI's strict tools.
///
/// ```
/// use toolwire::Target;
///
/// assert_eq!(Target::for_model("google/gemini-3-pro").name(), "gemini");
///
/// let mine = Target::parse(r#"
///     version = 1
///     extends = "anthropic-strict"
///     keywords.minLength = "enforced"
/// "#)?;
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone)]
pub struct Target(Arc<Facts>);

#[derive(Clone)]
struct Facts {
    name: String,
    summary: String,
    date: String,
    api: Api,
    models: Vec<String>,
    /// Patterns for the media types that its models take. `None` when the file does not say.
    media: Option<Vec<String>>,
    history: HistoryFacts,
    /// The ids that facts may cite.
    sources: Vec<String>,
    file: String,
    tools: Capabilities,
    output: Capabilities,
    /// The `[output]` tables that turned `tools` into `output`. They are applied again when a file
    /// that extends this target changes `tools`.
    output_tables: Vec<Value>,
}

impl Target {
    /// A built-in target.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::UnknownTarget`], with the nearest name.
    pub fn named(name: &str) -> Result<Self, Error> {
        builtin::named(name).unwrap_or_else(|| {
            let all =
                || format!("the targets are {}", builtin::names().collect::<Vec<_>>().join(", "));
            Err(Error::new(ErrorCode::UnknownTarget, format!("there is no target `{name}`"))
                .suggest(did_you_mean(name, builtin::names()).unwrap_or_else(all)))
        })
    }

    /// The built-in target that serves a model, also under a router's name for it. For a model
    /// that no target lists, it is `portable`.
    pub fn for_model(model: &str) -> Self {
        let model = model.trim().to_lowercase();
        let starts = std::iter::once(0).chain(model.match_indices('/').map(|(slash, _)| slash + 1));
        // The earliest step of the name that matches wins, since it names the host: `azure/gpt-5`
        // is Azure's.
        let best = |name: &str| {
            let fit = |target: Self| {
                let patterns = target.0.models.iter().filter(|pattern| glob_matches(pattern, name));
                Some((patterns.map(String::len).max()?, target))
            };
            Self::all().filter_map(fit).max_by_key(|(specificity, _)| *specificity)
        };
        starts
            .map(|start| &model[start..])
            .find_map(best)
            .map_or_else(builtin::portable, |(_, target)| target)
    }

    /// Reads a target file.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::InvalidTarget`], with the place and, for a misspelt key, the nearest one.
    pub fn parse(file: impl AsRef<[u8]>) -> Result<Self, Error> {
        file::read(file.as_ref()).map(|facts| Self(Arc::new(facts)))
    }

    /// Every built-in target.
    pub fn all() -> impl Iterator<Item = Self> {
        builtin::names().filter_map(|name| Self::named(name).ok())
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What it is for, in one line.
    pub fn summary(&self) -> &str {
        &self.0.summary
    }

    /// When its facts were last checked, as `YYYY-MM-DD`.
    pub fn date(&self) -> &str {
        &self.0.date
    }

    /// The API that it is usually sent through.
    pub fn api(&self) -> Api {
        self.0.api
    }

    /// The text of its file.
    pub fn file(&self) -> &str {
        &self.0.file
    }

    /// Whether the target's models take this media type. For media that is only a URL or a file id
    /// (`is_elsewhere`) the exact type may be unknown, so its kind, such as `image`, is enough.
    pub(crate) fn takes_media(&self, media_type: &str, is_elsewhere: bool) -> bool {
        let kind = |name: &str| name.split('/').next().map(str::to_owned);
        let covers = |pattern: &String| {
            glob_matches(pattern, media_type) || (is_elsewhere && kind(pattern) == kind(media_type))
        };
        self.0.media.as_ref().is_none_or(|patterns| patterns.iter().any(covers))
    }

    pub(crate) fn history(&self) -> &HistoryFacts {
        &self.0.history
    }

    pub(crate) fn tool_capabilities(&self) -> &Capabilities {
        &self.0.tools
    }

    pub(crate) fn capabilities(&self, role: Role) -> &Capabilities {
        if role == Role::Tool { &self.0.tools } else { &self.0.output }
    }
}

/// A built-in target, by its name.
impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::named(name)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Target").field(&self.name()).finish()
    }
}

/// `*` stands for any run of characters within one step of a path, or at the end for anything.
fn glob_matches(pattern: &str, name: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(head).is_some_and(|rest| {
        let skippable = rest.char_indices().take_while(|(_, c)| *c != '/');
        tail.is_empty()
            || skippable.into_iter().any(|(start, _)| glob_matches(tail, &rest[start..]))
    })
}
