//! Chooses the targets for one request.

use std::sync::LazyLock;

use super::{Target, builtin, glob_matches};
use crate::api::Api;
use crate::json::{Value, data_file};

static ROWS: LazyLock<Value> = LazyLock::new(|| data_file(include_str!("providers.jsonc")));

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
        let row =
            ROWS.items().iter().find(|row| is_built_in && row["target"].text() == target.name());
        let strict = row.filter(|_| !is_portable(target)).and_then(|row| named(&row["strict"]));
        Self { target: target.clone(), strict, classic: None }
    }

    pub(crate) fn choose(host: &str, api: Api, model: &str) -> Self {
        let rows = || ROWS.items().iter();
        let listing = |key: &str, name: &str| {
            rows().find(|row| {
                row[key].items().iter().any(|pattern| glob_matches(pattern.text(), name))
            })
        };
        let by_model = || {
            let target = Some(Target::for_model(model)).filter(|target| !is_portable(target))?;
            rows().find(|row| row.members().iter().any(|(_, name)| name.text() == target.name()))
        };
        let row = (listing("hosts", host).or_else(|| listing("own_apis", api.as_str())))
            .or_else(by_model)
            .or_else(|| listing("default_for", api.as_str()));
        let [target, strict, classic] =
            ["target", "strict", "classic"].map(|key| named(&row?[key]));
        Self { target: target.unwrap_or_else(builtin::portable), strict, classic }
    }

    /// The target for a schema that asks for strict mode, or stands in Gemini's classic field.
    pub(crate) fn target_for(&self, asks_for_strict: bool, is_classic: bool) -> &Target {
        let strict = self.strict.as_ref().filter(|_| asks_for_strict);
        strict.or(self.classic.as_ref().filter(|_| is_classic)).unwrap_or(&self.target)
    }

    /// The names of its targets, which tell it from any other that one gateway chooses.
    pub(crate) fn names(&self) -> [&str; 3] {
        [Some(&self.target), self.strict.as_ref(), self.classic.as_ref()]
            .map(|target| target.map_or("", Target::name))
    }
}

/// `portable` is no provider's: it stands for one that is not known.
fn is_portable(target: &Target) -> bool {
    target.name() == builtin::portable().name()
}

fn named(name: &Value) -> Option<Target> {
    Target::named(name.as_str()?).ok()
}
