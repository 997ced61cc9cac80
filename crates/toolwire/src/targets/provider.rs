//! The targets for one request.

use super::choose::{Chosen, Row, named, rows};
use super::{Demands, Target, builtin};
use crate::api::Api;

/// The modes of one provider. Each tool of a request gets the one that it asks for.
#[derive(Clone, Debug)]
pub(crate) struct Provider {
    pub(crate) target: Target,
    strict: Option<Target>,
    classic: Option<Target>,
    /// What stands for a host that is not known, and so is not held to the demands of the API's maker.
    unknown_host: Option<Target>,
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
        Self { target: target.clone(), strict, classic: None, unknown_host: None }
    }

    pub(crate) fn choose(host: &str, api: Option<Api>, model: &str) -> Self {
        let Chosen { target, row, is_guess, .. } = Chosen::new(host, api, model);
        // One schema for all providers gives up much that the request's own provider takes.
        let target = if target.name() == builtin::portable().name() {
            builtin::compatible()
        } else {
            target
        };
        let [strict, classic] = ["strict", "classic"].map(|key| named(&row?[key]));
        Self { target, strict, classic, unknown_host: is_guess.then(builtin::compatible) }
            .with_model(model)
    }

    /// With the facts of a request's model. A target that the user gave the facts of a model keeps
    /// them, since the request may name that by an alias.
    pub(crate) fn with_model(&self, model: &str) -> Self {
        let adapt = |target: &Target| match target.facts.model_layers[..] {
            [] => target.with_model(model),
            _ => target.clone(),
        };
        let [strict, classic, unknown_host] =
            [&self.strict, &self.classic, &self.unknown_host].map(|mode| mode.as_ref().map(adapt));
        Self { target: adapt(&self.target), strict, classic, unknown_host }
    }

    pub(crate) fn demands(&self, api: Api) -> &Demands {
        self.unknown_host.as_ref().unwrap_or(&self.target).demands(api)
    }

    /// For tools that cannot have strict mode.
    pub(crate) fn without_strict(&self) -> Self {
        let own = self.target.tool_capabilities();
        let fallback =
            own.fallback.as_ref().filter(|_| own.strict).and_then(|name| Target::named(name).ok());
        Self {
            target: fallback.unwrap_or_else(|| self.target.clone()),
            strict: None,
            ..self.clone()
        }
    }

    /// The target for a schema that asks for strict mode, or stands in Gemini's classic field.
    pub(crate) fn target_for(&self, asks_for_strict: bool, is_classic: bool) -> &Target {
        let strict = self.strict.as_ref().filter(|_| asks_for_strict);
        strict.or(self.classic.as_ref().filter(|_| is_classic)).unwrap_or(&self.target)
    }

    /// What tells it from any other that one gateway chooses.
    pub(crate) fn key(&self) -> String {
        let targets = [
            Some(&self.target),
            self.strict.as_ref(),
            self.classic.as_ref(),
            self.unknown_host.as_ref(),
        ];
        let key = |target: &Target| format!("{}{:?}", target.name(), target.facts.model_layers);
        targets.map(|target| target.map(key).unwrap_or_default()).join(" ")
    }
}
