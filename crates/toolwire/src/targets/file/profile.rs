//! Reads a client's profile. Its facts are written as a target's are, and override them.

use std::sync::Arc;

use super::reader::FactReader;
use super::values::{Read, check_keys, choice, string, strings};
use super::{File, RULE_KEYS, VERSION, built_in, read_sources, syntax};
use crate::api::Api;
use crate::json::Value;
use crate::targets::client::{Collisions, Naming};
use crate::targets::names::Class;
use crate::targets::{Capabilities, Target};
use crate::util::Text;

const HEAD_KEYS: &[&str] = &[
    "aliases",
    "introduces-as",
    "prefix",
    "usual-targets",
    "default",
    "sources",
    "naming",
    "api",
    "launch",
];

pub(in crate::targets) struct Profile {
    pub(in crate::targets) text: &'static str,
    pub(in crate::targets) aliases: Vec<String>,
    /// The name in its `clientInfo`.
    pub(in crate::targets) introduction: String,
    pub(in crate::targets) prefix: String,
    pub(in crate::targets) naming: Naming,
    pub(in crate::targets) usual_targets: Vec<Target>,
    pub(in crate::targets) default: Target,
    sources: Vec<String>,
    layers: Vec<Layer>,
}

struct Layer {
    table: Value,
    /// It holds for the targets of these APIs, or for all if there are none.
    apis: Vec<Api>,
    /// The target that the client's requests really meet.
    instead: Option<Target>,
    /// The only keywords that the client passes on, besides those that every target takes.
    keeps: Option<Vec<String>>,
}

impl Profile {
    pub(in crate::targets) fn read(text: &'static str) -> Read<Self> {
        let source = syntax::parse(&Text::from(text))?;
        let root = source.root();
        let sources = read_sources(&root["sources"])?;
        let for_apis = root["api"].items().iter().map(|table| (table, &["matches", "instead"][..]));
        let layers = [(root, HEAD_KEYS)].into_iter().chain(for_apis);
        let layers = layers.map(|(table, own_keys)| Layer::read(table, own_keys, &sources));

        let default = &root["default"];
        let default = default.with("version", Value::integer(VERSION as u64));
        let default = File::from_table(&default.with("name", default["extends"].clone()), "")?;
        Ok(Self {
            text,
            aliases: root.get("aliases").map_or(Ok(Vec::new()), strings)?,
            introduction: string(&root["introduces-as"])?.to_owned(),
            prefix: string(&root["prefix"])?.to_owned(),
            naming: read_naming(&root["naming"])?,
            usual_targets: root["usual-targets"]
                .items()
                .iter()
                .map(built_in)
                .collect::<Read<_>>()?,
            default: Target { facts: default.facts(Vec::new())?, file: Arc::new(default) },
            layers: layers.collect::<Read<_>>()?,
            sources,
        })
    }

    pub(in crate::targets) fn instead_of(&self, target: &Target) -> Option<&Target> {
        self.layers_for(target).find_map(|layer| layer.instead.as_ref())
    }

    /// The target's facts about tools, with the client's over them.
    pub(in crate::targets) fn applied_to(&self, target: &Target) -> Capabilities {
        let mut capabilities = target.tool_capabilities().clone();
        for layer in self.layers_for(target) {
            // Every layer was tried when the profile was read, so none can fail now.
            _ = FactReader { sources: &self.sources }.capabilities(&mut capabilities, &layer.table);
            if let Some(kept) = &layer.keeps {
                capabilities.drop_keywords_but(kept);
            }
        }
        capabilities
    }

    fn layers_for(&self, target: &Target) -> impl Iterator<Item = &Layer> {
        let api = target.api();
        self.layers.iter().filter(move |layer| layer.apis.is_empty() || layer.apis.contains(&api))
    }
}

/// A client without this table sends names as they are.
fn read_naming(table: &Value) -> Read<Naming> {
    if !table.is_null() {
        check_keys(table, &[&["keeps", "shortens", "longest", "collisions"]])?;
    }
    let collisions = |value| choice(value, Collisions::ALL, Collisions::as_str);
    Ok(Naming {
        keeps: table.get("keeps").map(string).transpose()?.map(Class::parse),
        shortens: table["shortens"].as_bool() == Some(true),
        longest: table["longest"].as_count(),
        collisions: table.get("collisions").map_or(Ok(Collisions::ToldApart), collisions)?,
    })
}

impl Layer {
    fn read(table: &Value, own_keys: &[&str], sources: &[String]) -> Read<Self> {
        check_keys(table, &[own_keys, &["keeps"], RULE_KEYS])?;
        FactReader { sources }.capabilities(&mut Capabilities::default(), table)?;
        let apis = table["matches"].items().iter().map(|api| choice(api, Api::ALL, Api::as_str));
        Ok(Self {
            table: table.clone(),
            apis: apis.collect::<Read<_>>()?,
            instead: table.get("instead").map(built_in).transpose()?,
            keeps: table.get("keeps").map(strings).transpose()?,
        })
    }
}
