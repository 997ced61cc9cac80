//! The one table of the names that tools have on the wire.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use crate::source::Function;
use crate::targets::NameRule;
use crate::util::Text;

/// Within one list, a legal name never changes. A later list changes no name of an earlier one, since
/// a model may still call a tool by the name that it was shown.
#[derive(Clone, Debug, Default)]
pub(super) struct WireNames {
    /// Without namespaces, all names must differ. With them, only those in one namespace.
    pub(super) keeps_namespaces: bool,
    by_full_name: HashMap<Text, Text>,
    taken: HashMap<Option<Text>, HashSet<Text>>,
}

impl WireNames {
    /// Fixes a tool's wire name, even if that tool is gone.
    pub(super) fn keep(&mut self, full_name: &str, wire_name: &str) {
        self.by_full_name.insert(full_name.into(), wire_name.into());
        self.taken.entry(None).or_default().insert(wire_name.into());
    }

    /// Names the functions of a list. `reserved` has the names of its other tools. The names do not
    /// depend on which tools compile, so fixing one tool renames no other.
    pub(super) fn add<'a>(
        &mut self,
        functions: impl Iterator<Item = &'a Function>,
        reserved: &[Text],
        rule: &NameRule,
    ) {
        let mut scopes: IndexMap<Option<Text>, IndexMap<Text, Text, RandomState>, RandomState> =
            IndexMap::default();
        for function in functions {
            let (full_name, scope) = match function.namespace_name() {
                Some(namespace) if self.keeps_namespaces => {
                    (function.full_name(), Some(namespace.into()))
                }
                _ => (function.full_name(), None),
            };
            let wanted = if scope.is_some() { function.prefixed_name() } else { full_name.clone() };
            if let Some(known) = self.by_full_name.get(&full_name) {
                self.taken.entry(scope.clone()).or_default().insert(known.clone());
            }
            scopes.entry(scope).or_default().insert(full_name, wanted);
        }
        for (scope, wanted) in scopes {
            let proposals =
                rule.assign(&Vec::from_iter(wanted.values().cloned()), reserved, "tool");
            let taken = self.taken.entry(scope).or_default();
            for (full_name, proposal) in wanted.into_keys().zip(proposals) {
                let name = self.by_full_name.entry(full_name).or_insert_with(|| {
                    if taken.contains(&proposal) {
                        rule.first_free(&proposal, taken, "tool")
                    } else {
                        proposal
                    }
                });
                taken.insert(name.clone());
            }
        }
        self.taken.entry(None).or_default().extend(reserved.iter().cloned());
    }

    pub(super) fn of(&self, full_name: &Text) -> Text {
        self.by_full_name.get(full_name).unwrap_or(full_name).clone()
    }
}
