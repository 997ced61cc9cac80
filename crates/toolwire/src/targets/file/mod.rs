//! Reads a target file. `docs/target-files.md` describes the format.
//!
//! A file is a stack of layers: those of the target that it extends, its own facts, and then its
//! `[[model]]` tables. A later layer overrides an earlier one.

mod demands;
mod profile;
mod reader;
mod syntax;
mod values;

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use super::glob::ModelPatterns;
use super::{Facts, Target};
use crate::json::{Member, Value};
use crate::source::read_text;
pub(super) use profile::Profile;
use reader::FactReader;
use values::{Read, check_keys, choice, expected, invalid, string, strings, table};

const VERSION: usize = 1;
const HEAD_KEYS: &[&str] =
    &["version", "name", "extends", "summary", "date", "models", "sources", "model", "models-as"];
const FACT_KEYS: &[&str] =
    &["api", "media", "media-in-results", "forcing", "history", "request", "output"];
const RULE_KEYS: &[&str] = &[
    "strict",
    "fallback",
    "classic",
    "refs",
    "keywords",
    "formats",
    "structure",
    "patterns",
    "limits",
    "names",
];
const CONFIDENCES: &[&str] =
    &["documentation", "sdk", "report", "library", "recording", "inference"];

pub(super) struct File {
    pub(super) name: String,
    pub(super) summary: String,
    pub(super) date: String,
    /// Patterns for the names of the models that it serves.
    pub(super) models: Vec<String>,
    pub(super) text: String,
    /// The ids that facts may cite.
    sources: Arc<[String]>,
    layers: Vec<Layer>,
    /// The facts that have been asked for, by the `[[model]]` layers that they include.
    known: Mutex<HashMap<Vec<usize>, Arc<Facts>>>,
}

#[derive(Clone)]
struct Layer {
    table: Value,
    sources: Arc<[String]>,
    /// The models for which it holds, or `None` for all.
    models: Option<ModelPatterns>,
}

impl File {
    /// Also gives the facts that hold where no model is named.
    pub(super) fn read(bytes: &[u8]) -> Read<(Self, Arc<Facts>)> {
        let text = read_text(bytes)?;
        let source = syntax::parse(&text)?;
        let read = Self::from_table(source.root(), &text).and_then(|file| {
            // A fault in any layer must show now, and not when its model is first named.
            let for_models = file.layers.iter().filter(|layer| layer.models.is_some());
            Layer::stacked(for_models)?;
            let facts = file.facts(Vec::new())?;
            Ok((file, facts))
        });
        read.map_err(|error| source.locate(error))
    }

    fn from_table(root: &Value, text: &str) -> Read<Self> {
        check_keys(root, &[HEAD_KEYS, FACT_KEYS, RULE_KEYS])?;
        check_version(root)?;
        let parent = root.get("extends").map(built_in).transpose()?.map(|target| target.file);
        let parent = parent.as_deref();
        let own_or = |key: &str, default: Option<&str>| {
            Read::Ok(root.get(key).map(string).transpose()?.or(default).unwrap_or("").to_owned())
        };

        let own_sources = root.get("sources").map_or(Ok(Vec::new()), read_sources)?;
        let inherited = parent.iter().flat_map(|parent| parent.sources.iter().cloned());
        let sources: Arc<[String]> = inherited.chain(own_sources).collect();

        let mut layers = parent.map(|parent| parent.layers.clone()).unwrap_or_default();
        let sibling = root.get("models-as").map(built_in).transpose()?;
        let (for_models, for_all): (Vec<&Layer>, _) = sibling
            .iter()
            .flat_map(|own| &own.file.layers)
            .partition(|layer| layer.models.is_some());
        layers.extend(
            for_all
                .into_iter()
                .map(|layer| Layer { table: layer.table.only(&["request"]), ..layer.clone() }),
        );
        layers.push(Layer { table: root.clone(), sources: sources.clone(), models: None });
        layers.extend(for_models.into_iter().cloned());
        for table in root.get("model").map_or(&[][..], Value::one_or_many) {
            layers.push(Layer::for_models(table, &sources)?);
        }
        Ok(Self {
            name: own_or("name", Some("custom"))?,
            summary: own_or("summary", parent.map(|parent| &*parent.summary))?,
            date: own_or("date", parent.map(|parent| &*parent.date))?,
            models: root.get("models").map_or(Ok(Vec::new()), strings)?,
            text: text.to_owned(),
            sources,
            layers,
            known: Mutex::default(),
        })
    }

    /// The positions of the `[[model]]` layers that hold for this model.
    pub(super) fn layers_of(&self, model: &str) -> Vec<usize> {
        let holds = |layer: &Layer| layer.models.as_ref().is_some_and(|names| names.contain(model));
        (0..self.layers.len()).filter(|&position| holds(&self.layers[position])).collect()
    }

    /// The keys of the facts that these layers state.
    pub(super) fn keys_in(&self, positions: &[usize]) -> Vec<&str> {
        let has = |key: &&&str| positions.iter().any(|&at| self.layers[at].table.has(key));
        FACT_KEYS.iter().chain(RULE_KEYS).filter(has).copied().collect()
    }

    /// The facts for a model, given [its layers](Self::layers_of).
    pub(super) fn facts(&self, model_layers: Vec<usize>) -> Read<Arc<Facts>> {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(facts) = known().get(&model_layers) {
            return Ok(facts.clone());
        }
        let layers = self.layers.iter().enumerate();
        let layers =
            layers.filter(|(at, layer)| layer.models.is_none() || model_layers.contains(at));
        let facts = Layer::stacked(layers.map(|(_, layer)| layer))?;
        let facts = Arc::new(Facts { model_layers: model_layers.clone(), ..facts });
        known().insert(model_layers, facts.clone());
        Ok(facts)
    }
}

impl Layer {
    fn for_models(table: &Value, sources: &Arc<[String]>) -> Read<Self> {
        let own_keys = [&["matches", "except"], FACT_KEYS, RULE_KEYS].concat();
        FactReader { sources }.evidence(table, &own_keys)?;
        let matches =
            table.get("matches").ok_or_else(|| invalid("a `[[model]]` needs `matches`", table))?;
        if matches.as_array().is_some_and(<[_]>::is_empty) {
            return Err(expected("at least one pattern", matches));
        }
        let except = table.get("except").map_or(Ok(Vec::new()), strings)?;
        let models = Some(ModelPatterns::new(&strings(matches)?, &except));
        Ok(Self { table: table.clone(), sources: sources.clone(), models })
    }

    fn stacked<'a>(layers: impl Iterator<Item = &'a Self> + Clone) -> Read<Facts> {
        let mut facts = Facts::default();
        for Self { table, sources, .. } in layers.clone() {
            FactReader { sources }.apply(&mut facts, table)?;
        }
        // An output has the facts of tools, except where an `[output]` table says otherwise.
        facts.output = facts.tools.clone();
        for Self { table, sources, .. } in layers {
            let Some(output) = table.get("output") else { continue };
            check_keys(output, &[&["extends", "mode"], RULE_KEYS])?;
            if let Some(name) = output.get("extends") {
                facts.output = built_in(name)?.facts.output.clone();
            }
            FactReader { sources }.capabilities(&mut facts.output, output)?;
        }
        Ok(facts)
    }
}

fn check_version(root: &Value) -> Read<()> {
    match root.get("version") {
        Some(version) if version.as_count() == Some(VERSION) => Ok(()),
        Some(version) => {
            Err(invalid(format!("this release reads version {VERSION}, not {version}"), version))
        }
        None => {
            Err(invalid("the file has no version", root)
                .suggest(format!("add `version = {VERSION}`")))
        }
    }
}

fn built_in(name: &Value) -> Read<Target> {
    Target::named(string(name)?).map_err(|error| error.at(name.span))
}

fn read_sources(sources: &Value) -> Read<Vec<String>> {
    let read = |(id, source): &Member| {
        check_keys(source, &[&["where", "date", "confidence"]])?;
        let field =
            |key| source.get(key).ok_or_else(|| invalid(format!("a source needs `{key}`"), source));
        string(field("where")?)?;
        string(field("date")?)?;
        choice(field("confidence")?, CONFIDENCES, |name| name)?;
        Ok(id.to_string())
    };
    table(sources)?.iter().map(read).collect()
}
