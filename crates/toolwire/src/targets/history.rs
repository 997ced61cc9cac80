//! What a target demands of the earlier calls in a conversation.

use super::glob::ModelPatterns;
use super::names::Class;
use crate::api::Api;

/// The table `[history]` of a target file.
#[derive(Clone, Default)]
pub(crate) struct HistoryFacts {
    /// Whether tools and calls may have a namespace, on an API that has them.
    pub(crate) namespaces: bool,
    pub(super) ids: Ids,
    pub(super) signature: Option<Signature>,
}

/// What a call's id must look like, beyond what its API demands.
#[derive(Clone, Default)]
pub(super) struct Ids {
    pub(super) characters: Option<Class>,
    pub(super) shortest: usize,
    pub(super) longest: Option<usize>,
    /// The one API on which this holds, if it does not on all.
    pub(super) api: Option<Api>,
}

/// What stands in for the signature of a call that another model made.
#[derive(Clone)]
pub(super) struct Signature {
    pub(super) placeholder: String,
    /// The models that demand a signature.
    pub(super) models: ModelPatterns,
}

impl HistoryFacts {
    /// The length of an id that toolwire makes up. Every target must take so many letters and digits.
    pub(crate) const ID_LENGTH: usize = 9;

    pub(crate) fn takes_id(&self, id: &str, api: Api) -> bool {
        let Ids { characters, shortest, longest, api: only_on } = &self.ids;
        only_on.is_some_and(|only_on| only_on != api)
            || ((*shortest..=longest.unwrap_or(usize::MAX)).contains(&id.len())
                && characters.as_ref().is_none_or(|class| class.has_all(id, true)))
    }

    /// The placeholder, if this model demands a signature.
    pub(crate) fn signature(&self, model: &str) -> Option<&str> {
        let Signature { placeholder, models } = self.signature.as_ref()?;
        models.contain(model).then_some(placeholder)
    }
}
