//! Finds the tool that a call names.

use foldhash::{HashMap, HashSet};

use super::CompiledTool;
use crate::conversation::ToolName;
use crate::decode::{plain_spelling, undecorated};
use crate::util::Text;

/// The positions of a request's tools, by each name that a call may use.
#[derive(Clone, Debug, Default)]
pub(super) struct Directory {
    by_wire_name: HashMap<Text, Vec<Listing>>,
    by_full_name: HashMap<Text, Listing>,
    /// The tools of a namespace, by that and by their name in it.
    by_namespace: HashMap<Text, HashMap<Text, usize>>,
    /// The tools of namespaces, by their names for the client. The first with each name also stands
    /// for that name alone.
    by_source_name: HashMap<ToolName, usize>,
    /// Every name of every tool, even of those that were set aside.
    names: HashSet<Text>,
}

#[derive(Clone, Copy, Debug)]
struct Listing {
    position: usize,
    is_in_namespace: bool,
}

impl Directory {
    pub(super) fn new<'a>(
        tools: impl Iterator<Item = (usize, &'a CompiledTool)>,
        set_aside: impl Iterator<Item = &'a Text>,
    ) -> Self {
        let mut directory = Self { names: set_aside.cloned().collect(), ..Self::default() };
        for (position, tool) in tools {
            let listing = Listing { position, is_in_namespace: tool.namespace().is_some() };
            let [wire, full, own] =
                [tool.wire_name(), tool.full_name(), tool.name()].map(Text::copy);
            if let Some(namespace) = tool.namespace() {
                let members = directory.by_namespace.entry(namespace.into()).or_default();
                directory.by_source_name.insert(tool.source_name(), position);
                directory.by_source_name.entry(own.clone().into()).or_insert(position);
                members.entry(own).or_insert(position);
                members.insert(wire.clone(), position);
            }
            directory.names.extend([wire.clone(), full.clone(), plain_spelling(&full).into()]);
            directory.by_wire_name.entry(wire).or_default().push(listing);
            directory.by_full_name.insert(full, listing);
        }
        directory
    }

    pub(super) fn names(&self) -> &HashSet<Text> {
        &self.names
    }

    pub(super) fn by_full_name(&self, name: &str) -> Option<usize> {
        self.by_full_name.get(name).map(|listing| listing.position)
    }

    /// The tool that a client means, though it may have left out the namespace, or named the default one.
    pub(super) fn in_source(&self, tool: &ToolName) -> Option<usize> {
        let (in_namespace, alone) =
            (self.by_source_name.get(tool).copied(), self.by_full_name(&tool.name));
        match tool.namespace.as_deref() {
            None => alone.or(in_namespace),
            Some("functions") => in_namespace.or(alone),
            Some(_) => in_namespace,
        }
    }

    /// The tool that has this very name, on the wire or else in its source.
    pub(super) fn exact(&self, name: &str, namespace: Option<&str>) -> Option<usize> {
        if let Some(members) = namespace.and_then(|namespace| self.by_namespace.get(namespace)) {
            return members.get(name).copied();
        }
        let listing = match self.by_wire_name.get(name).map(Vec::as_slice) {
            Some([only]) => only,
            Some(several) => several.iter().find(|listing| !listing.is_in_namespace)?,
            None => self.by_full_name.get(name)?,
        };
        // A namespace that was not declared here may be one that the caller put around the tools.
        (namespace.is_none() || !listing.is_in_namespace).then_some(listing.position)
    }

    fn is_in_namespace(&self, name: &str, position: usize) -> bool {
        let mut listings = self.by_wire_name.get(name).into_iter().flatten();
        listings.any(|listing| listing.position == position && listing.is_in_namespace)
    }

    /// The one tool that fits a name once what stands around it is taken off.
    pub(super) fn undecorated(&self, name: &str, namespace: Option<&str>) -> Option<usize> {
        let undecorated = undecorated(name);
        let mut fitting = HashSet::default();
        for candidate in &undecorated.candidates {
            let (qualifier, name) = (candidate.namespace, candidate.name);
            let is_declared = self.by_namespace.contains_key(qualifier);
            let is_generic = matches!(qualifier, "" | "functions" | "default_api" | "tools");
            let found = self.exact(name, namespace.or(is_declared.then_some(qualifier)));
            let found = found.or_else(|| self.by_full_name(&format!("{qualifier}__{name}")));
            // The call may be meant for a tool that was set aside, or that its qualifier names.
            let is_doubtful = match found {
                Some(_) if is_declared => namespace.is_some_and(|namespace| namespace != qualifier),
                Some(position) => {
                    self.names.contains(qualifier)
                        || (!is_generic && self.is_in_namespace(name, position))
                }
                None => self.names.contains(name) && !is_declared && !qualifier.is_empty(),
            };
            if is_doubtful {
                return None;
            }
            fitting.extend(found);
        }
        if !fitting.is_empty() {
            fitting
                .extend(undecorated.around.iter().filter_map(|word| self.exact(word, namespace)));
        }
        fitting.iter().next().copied().filter(|_| fitting.len() == 1)
    }
}
