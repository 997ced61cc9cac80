//! The targets for one request.

use super::choose::{Chosen, Row, named, rows};
use super::{Target, builtin};
use crate::api::Api;

/// The modes of one provider. Each tool of a request gets the one that it asks for.
#[derive(Clone, Debug)]
pub(crate) struct Provider {
    pub(crate) target: Target,
    strict: Option<Target>,
    classic: Option<Target>,
}

impl Provider {
    /// For a target that the user has named. If it is built in and has a strict mode, a tool may
    /// still ask for that.
    pub(crate) fn of(target: &Target) -> Self {
        let is_built_in = Target::named(target.name()).is_ok_and(|own| own.file() == target.file());
        let is_its = |row: &Row| row["target"].text() == target.name();
        // `portable` is no provider's: it stands for one that is not known.
        let row = rows().find(is_its).filter(|_| target.name() != builtin::portable().name());
        let strict = row.filter(|_| is_built_in).and_then(|row| named(&row["strict"]));
        Self { target: target.clone(), strict, classic: None }
    }

    pub(crate) fn choose(host: &str, api: Api, model: &str) -> Self {
        let Chosen { target, row, .. } = Chosen::new(host, Some(api), model);
        let [strict, classic] = ["strict", "classic"].map(|key| named(&row?[key]));
        Self { target, strict, classic }.with_model(model)
    }

    /// With the facts of a request's model. A target that the user gave the facts of a model keeps
    /// them, since the request may name that by an alias.
    pub(crate) fn with_model(&self, model: &str) -> Self {
        let adapt = |target: &Target| match target.facts.model_layers[..] {
            [] => target.with_model(model),
            _ => target.clone(),
        };
        let [strict, classic] = [&self.strict, &self.classic].map(|mode| mode.as_ref().map(adapt));
        Self { target: adapt(&self.target), strict, classic }
    }

    /// The target for a schema that asks for strict mode, or stands in Gemini's classic field.
    pub(crate) fn target_for(&self, asks_for_strict: bool, is_classic: bool) -> &Target {
        let strict = self.strict.as_ref().filter(|_| asks_for_strict);
        strict.or(self.classic.as_ref().filter(|_| is_classic)).unwrap_or(&self.target)
    }

    /// What tells it from any other that one gateway chooses.
    pub(crate) fn key(&self) -> String {
        let targets = [Some(&self.target), self.strict.as_ref(), self.classic.as_ref()];
        let key = |target: &Target| format!("{}{:?}", target.name(), target.facts.model_layers);
        targets.map(|target| target.map(key).unwrap_or_default()).join(" ")
    }
}
