//! Targets: what one provider's mode accepts, as data.

mod builtin;
mod capabilities;
mod choose;
mod client;
mod demands;
mod facts;
mod file;
mod glob;
mod history;
mod names;
mod objection;
mod provider;
mod withholding;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::api::Api;
use crate::diagnostics::{Error, ErrorCode};
use crate::schema::shape::Role;
use crate::util::did_you_mean;
pub(crate) use capabilities::{Capabilities, OutputMode, Quota, Structure};
pub(crate) use choose::{Chosen, is_provider, provider_names};
pub use client::{Client, listed_names};
pub(crate) use demands::{Demands, Feature};
use facts::Facts;
pub(crate) use facts::Forcing;
use file::File;
pub(crate) use history::HistoryFacts;
pub(crate) use names::NameRule;
pub(crate) use objection::{Fact, NameKind, Objection};
pub(crate) use provider::Provider;
pub(crate) use withholding::Withholding;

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
pub struct Target {
    file: Arc<File>,
    facts: Arc<Facts>,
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

    /// The built-in target that serves a model, with [that model's facts](Self::with_model).
    ///
    /// A host that the name gives decides first, as in `groq/llama-3.3-70b` or `qwen3:8b`, and then
    /// the model itself. If neither is known, it is `portable`. It is never a strict target.
    pub fn for_model(model: &str) -> Self {
        Self::for_provider("", model)
    }

    /// Like [`for_model`](Self::for_model), but a provider that is known decides first. Give its
    /// URL, or its name as routers write it. The model may be empty.
    ///
    /// ```
    /// use toolwire::Target;
    ///
    /// assert_eq!(Target::for_provider("https://api.groq.com/openai/v1", "kimi-k2").name(), "groq");
    /// assert_eq!(Target::for_provider("openrouter", "kimi-k2").name(), "moonshot");
    /// ```
    pub fn for_provider(provider: &str, model: &str) -> Self {
        Chosen::new(provider, None, model).target
    }

    /// This target, with what its file says of one model: whether that takes media inside a result,
    /// an output schema, or a forced call.
    #[must_use]
    pub fn with_model(&self, model: &str) -> Self {
        // Every layer was tried when the file was read, so none can fail now.
        let facts = self.file.facts(self.file.layers_of(model));
        Self { file: self.file.clone(), facts: facts.unwrap_or_else(|_| self.facts.clone()) }
    }

    /// Reads a target file.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::InvalidTarget`], with the place and, for a misspelt key, the nearest one.
    pub fn parse(file: impl AsRef<[u8]>) -> Result<Self, Error> {
        File::read(file.as_ref()).map(|(file, facts)| Self { file: Arc::new(file), facts })
    }

    /// Every built-in target.
    pub fn all() -> impl Iterator<Item = Self> {
        builtin::names().filter_map(|name| Self::named(name).ok())
    }

    /// Its name.
    pub fn name(&self) -> &str {
        self.facts.name.as_ref().unwrap_or(&self.file.name)
    }

    /// What it is for, in one line.
    pub fn summary(&self) -> &str {
        &self.file.summary
    }

    /// When its facts were last checked, as `YYYY-MM-DD`.
    pub fn date(&self) -> &str {
        &self.file.date
    }

    /// The API that it is usually sent through.
    pub fn api(&self) -> Api {
        self.facts.api
    }

    /// The text of its file.
    pub fn file(&self) -> &str {
        &self.file.text
    }

    /// Whether the model takes this media type. `is_elsewhere` is for a URL or a file id.
    pub(crate) fn takes_media(&self, media_type: &str, is_elsewhere: bool) -> bool {
        facts::covers(self.facts.media.as_deref(), media_type, is_elsewhere)
    }

    /// Like [`takes_media`](Self::takes_media), inside a tool's result.
    pub(crate) fn takes_in_result(&self, media_type: &str, is_elsewhere: bool) -> bool {
        facts::covers(self.facts.media_in_results.as_deref(), media_type, is_elsewhere)
    }

    pub(crate) fn forcing(&self) -> Forcing {
        self.facts.forcing
    }

    /// The keys of the facts that it has for the model that was named.
    pub(crate) fn model_facts(&self) -> Vec<&str> {
        self.file.keys_in(&self.facts.model_layers)
    }

    pub(crate) fn history(&self) -> &HistoryFacts {
        &self.facts.history
    }

    pub(crate) fn demands(&self, api: Api) -> &Demands {
        &self.facts.demands[api as usize]
    }

    pub(crate) fn tool_capabilities(&self) -> &Capabilities {
        &self.facts.tools
    }

    pub(crate) fn capabilities(&self, role: Role) -> &Capabilities {
        if role == Role::Tool { &self.facts.tools } else { &self.facts.output }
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
