//! Which name each tool of a request has for the client, and which for the model.

use foldhash::{HashMap, HashSet};

use crate::facade::{Compiled, CompiledTools};
use crate::json::Value;
use crate::targets::NameRule;
use crate::util::Text;

/// A tool's name for the client.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct SourceName {
    pub(super) namespace: Option<Text>,
    pub(super) name: Text,
}

/// A tool as the model is offered it.
#[derive(Clone)]
pub(super) struct Offer {
    pub(super) wire_name: Text,
    /// `None` for a tool that is no function.
    pub(super) compiled: Option<Compiled>,
}

#[derive(Clone, Default)]
pub(super) struct Names {
    /// Without namespaces, a tool's own is joined to its name.
    pub(super) keeps_namespaces: bool,
    offers: HashMap<SourceName, Offer>,
    /// The first tool in a namespace that has each name, for a reference that names no namespace.
    in_namespaces: HashMap<Text, Offer>,
    /// The tools that are no functions, by their wire names.
    others: HashMap<Text, SourceName>,
}

impl SourceName {
    pub(super) fn new(namespace: Option<&str>, name: &str) -> Self {
        Self { namespace: namespace.map(Text::copy), name: name.into() }
    }

    /// The name after its namespace, for a target that has none.
    pub(super) fn flattened(&self) -> Text {
        let joined = |namespace| format!("{namespace}__{}", self.name).into();
        self.namespace.as_ref().map_or_else(|| self.name.clone(), joined)
    }
}

impl Names {
    pub(super) fn new(keeps_namespaces: bool) -> Self {
        Self { keeps_namespaces, ..Self::default() }
    }

    pub(super) fn of(tools: &CompiledTools, keeps_namespaces: bool) -> Self {
        let mut names = Self::new(keeps_namespaces);
        for tool in tools.iter() {
            let offer = Offer {
                wire_name: tool.wire_name().into(),
                compiled: Some(tool.compiled().clone()),
            };
            names.add(SourceName::new(None, tool.full_name()), offer.clone());
            if tool.namespace().is_some() {
                names.add(SourceName::new(tool.namespace(), tool.name()), offer);
            }
        }
        names
    }

    pub(super) fn add(&mut self, source: SourceName, offer: Offer) {
        if source.namespace.is_some() {
            self.in_namespaces.entry(source.name.clone()).or_insert_with(|| offer.clone());
        }
        if offer.compiled.is_none() {
            self.others.insert(offer.wire_name.clone(), source.clone());
        }
        self.offers.insert(source, offer);
    }

    pub(super) fn declared(&self, source: &SourceName) -> Option<&Offer> {
        self.offers.get(source)
    }

    /// The tool that the client means, though it may have left out its namespace, or named the
    /// default one.
    pub(super) fn meant(&self, source: &SourceName) -> Option<&Offer> {
        self.declared(source).or_else(|| match source.namespace.as_deref() {
            None => self.in_namespaces.get(&source.name),
            Some("functions") => self.declared(&SourceName::new(None, &source.name)),
            Some(_) => None,
        })
    }

    /// The tool that is no function and has this wire name.
    pub(super) fn other(&self, wire_name: &str) -> Option<&SourceName> {
        self.others.get(wire_name)
    }

    /// The name that the model knows a tool by. One that is not offered any more gets a legal name.
    pub(super) fn on_wire(&self, source: &SourceName, rule: &NameRule) -> Text {
        let wanted =
            || if self.keeps_namespaces { source.name.clone() } else { source.flattened() };
        let legal = || rule.first_free(&wanted(), &HashSet::default(), "tool");
        self.meant(source).map_or_else(legal, |offer| offer.wire_name.clone())
    }

    /// An object that names a tool at `path`, with this name and without a flattened namespace.
    pub(super) fn put(&self, holder: &Value, path: &str, wire_name: Text) -> Value {
        let holder = holder.having(path, wire_name.into());
        if self.keeps_namespaces { holder } else { holder.removed("namespace") }
    }
}
