//! Reads the facts in one table of a target file, with their evidence.

use std::ops::RangeInclusive;

use super::values::{
    Read, boolean, check_keys, choice, expected, invalid, string, strings, table, unknown_key,
};
use crate::api::Api;
use crate::json::Value;
use crate::options::Refs;
use crate::schema::{PatternFeature, is_keyword, keyword_names};
use crate::targets::capabilities::Verdict;
use crate::targets::glob::ModelPatterns;
use crate::targets::history::{HistoryFacts, Ids, Signature};
use crate::targets::names::Class;
use crate::targets::objection::{Caution, Evidence};
use crate::targets::{
    Capabilities, Facts, Forcing, NameRule, OutputMode, Quota, Structure, builtin,
};

const EVIDENCE_KEYS: &[&str] = &["source", "error", "cautious", "note"];

pub(super) struct FactReader<'a> {
    /// The ids that facts may cite.
    pub(super) sources: &'a [String],
}

impl FactReader<'_> {
    /// Applies the facts in a table of the file, all but those under `output`.
    pub(super) fn apply(&self, facts: &mut Facts, table: &Value) -> Read<()> {
        for (key, value) in table.members() {
            match &**key {
                "api" => facts.api = choice(value, Api::ALL, Api::as_str)?,
                "media" => facts.media = Some(strings(self.fact(value, "value")?)?),
                "media-in-results" => {
                    facts.media_in_results = Some(strings(self.fact(value, "value")?)?)
                }
                "forcing" => {
                    let value = self.fact(value, "value")?;
                    facts.forcing = choice(value, Forcing::ALL, Forcing::as_str)?
                }
                "history" => self.history(&mut facts.history, value)?,
                "request" => self.demands(&mut facts.demands, value)?,
                _ => {}
            }
        }
        self.capabilities(&mut facts.tools, table)
    }

    pub(super) fn capabilities(&self, capabilities: &mut Capabilities, file: &Value) -> Read<()> {
        keep_evidence(capabilities, file);
        for (key, value) in file.members() {
            match &**key {
                "strict" => capabilities.strict = boolean(value)?,
                "classic" => capabilities.classic = boolean(value)?,
                "mode" => {
                    let mode = self.fact(value, "value")?;
                    capabilities.mode = choice(mode, OutputMode::ALL, OutputMode::as_str)?
                }
                "refs" => {
                    let names = [(Refs::Keep, "keep"), (Refs::Inline, "inline")];
                    capabilities.refs = choice(self.fact(value, "value")?, &names, |r| r.1)?.0
                }
                "fallback" if value.as_bool() == Some(false) => capabilities.fallback = None,
                // Keep only the name. Loading the fallback here could recurse, if it extends this
                // file.
                "fallback" => {
                    let names: Vec<&str> = builtin::names().collect();
                    capabilities.fallback = Some(choice(value, &names, |name| name)?.to_owned());
                }
                "formats" => {
                    let formats = self.fact(value, "value")?;
                    capabilities.formats =
                        (formats.as_str() != Some("any")).then(|| strings(formats)).transpose()?;
                }
                "keywords" => self.keywords(capabilities, value)?,
                "structure" => {
                    self.verdicts(&mut capabilities.structures, value, Structure::names())?
                }
                "patterns" => {
                    self.verdicts(&mut capabilities.patterns, value, PatternFeature::names())?
                }
                "limits" => self.limits(capabilities, value)?,
                "names" => self.names(capabilities, value)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// A fact is its bare value, or a table with the value under `key` and its evidence.
    fn fact<'v>(&self, fact: &'v Value, key: &str) -> Read<&'v Value> {
        if fact.as_object().is_none() {
            return Ok(fact);
        }
        self.evidence(fact, &[key])?;
        fact.get(key).ok_or_else(|| invalid(format!("this fact needs `{key}`"), fact))
    }

    pub(super) fn evidence(&self, fact: &Value, own_keys: &[&str]) -> Read<()> {
        check_keys(fact, &[own_keys, EVIDENCE_KEYS])?;
        let sources: Vec<&str> = self.sources.iter().map(String::as_str).collect();
        fact.members().iter().try_for_each(|(key, value)| match &**key {
            "source" => choice(value, &sources, |id| id).map(drop),
            "error" | "note" => string(value).map(drop),
            "cautious" => caution(value).map(drop),
            _ => Ok(()),
        })
    }

    fn verdict(&self, fact: &Value) -> Read<Verdict> {
        choice(self.fact(fact, "verdict")?, Verdict::ALL, Verdict::as_str)
    }

    fn keywords(&self, capabilities: &mut Capabilities, keywords: &Value) -> Read<()> {
        for (keyword, fact) in table(keywords)? {
            let verdict = self.verdict(fact)?;
            match &**keyword {
                "other" => capabilities.other_keywords = verdict,
                "unknown" => capabilities.unknown_keywords = verdict,
                _ if is_keyword(keyword) || keyword.starts_with("x-") => {
                    capabilities.set_keyword(keyword, verdict)
                }
                _ => {
                    return Err(unknown_key(
                        keyword,
                        fact,
                        keyword_names().chain(["other", "unknown"]),
                    ));
                }
            }
        }
        Ok(())
    }

    fn verdicts(
        &self,
        verdicts: &mut [Verdict],
        facts: &Value,
        names: impl Iterator<Item = &'static str> + Clone,
    ) -> Read<()> {
        for (name, fact) in table(facts)? {
            let index = names.clone().position(|known| *name == known);
            verdicts[index.ok_or_else(|| unknown_key(name, fact, names.clone()))?] =
                self.verdict(fact)?;
        }
        Ok(())
    }

    fn limits(&self, capabilities: &mut Capabilities, limits: &Value) -> Read<()> {
        for (name, fact) in table(limits)? {
            let limit =
                Quota::from_name(name).ok_or_else(|| unknown_key(name, fact, Quota::names()))?;
            let value = self.fact(fact, "value")?;
            let count =
                if value.as_str() == Some("none") { Some(usize::MAX) } else { value.as_count() };
            capabilities.limits[limit as usize] =
                count.ok_or_else(|| expected("a whole number or \"none\"", value))?;
        }
        Ok(())
    }

    fn history(&self, history: &mut HistoryFacts, facts: &Value) -> Read<()> {
        check_keys(facts, &[&["namespaces", "ids", "signature"]])?;
        if let Some(fact) = facts.get("namespaces") {
            history.namespaces = boolean(self.fact(fact, "value")?)?;
        }
        if let Some(fact) = facts.get("ids") {
            self.evidence(fact, &["characters", "shortest", "longest", "api"])?;
            let length = |key: &str, range: RangeInclusive<usize>| {
                let wanted = format!("a length that leaves room for {}", HistoryFacts::ID_LENGTH);
                let read = |value: &Value| {
                    value
                        .as_count()
                        .filter(|length| range.contains(length))
                        .ok_or_else(|| expected(&wanted, value))
                };
                fact.get(key).map(read).transpose()
            };
            history.ids = Ids {
                characters: fact.get("characters").map(string).transpose()?.map(Class::parse),
                shortest: length("shortest", 0..=HistoryFacts::ID_LENGTH)?.unwrap_or(0),
                longest: length("longest", HistoryFacts::ID_LENGTH..=usize::MAX)?,
                api: fact.get("api").map(|api| choice(api, Api::ALL, Api::as_str)).transpose()?,
            };
        }
        if let Some(fact) = facts.get("signature") {
            self.evidence(fact, &["placeholder", "models", "except"])?;
            let patterns = |key: &str| fact.get(key).map_or(Ok(Vec::new()), strings);
            let placeholder = fact
                .get("placeholder")
                .ok_or_else(|| invalid("this fact needs `placeholder`", fact));
            let placeholder = string(placeholder?)?.to_owned();
            let models = ModelPatterns::new(&patterns("models")?, &patterns("except")?);
            history.signature = Some(Signature { placeholder, models });
        }
        Ok(())
    }

    fn names(&self, capabilities: &mut Capabilities, names: &Value) -> Read<()> {
        check_keys(names, &[&["tool", "property", "enum"]])?;
        for (kind, fact) in names.members() {
            self.evidence(fact, &NameRule::KEYS)?;
            let rule = match &**kind {
                "tool" => &mut capabilities.tool_names,
                "property" => &mut capabilities.property_names,
                _ => &mut capabilities.enum_strings,
            };
            for (key, value) in fact.members() {
                match &**key {
                    key if value.as_bool() == Some(false) => rule.lift(key),
                    "characters" => rule.characters = Some(Class::parse(string(value)?)),
                    "first" => rule.first = Some(Class::parse(string(value)?)),
                    "refused" => rule.refused = Some(Class::listing(string(value)?)),
                    "reserved" => rule.reserved = strings(value)?,
                    "length" => {
                        let length =
                            value.as_count().filter(|length| *length >= NameRule::SHORTEST);
                        let wanted = format!("a length of at least {}", NameRule::SHORTEST);
                        rule.length = Some(length.ok_or_else(|| expected(&wanted, value))?);
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

/// Records each fact's evidence. A fact that is overridden loses the evidence that it had.
fn keep_evidence(capabilities: &mut Capabilities, file: &Value) {
    let tables = Capabilities::TABLES.into_iter();
    let facts = tables.flat_map(|table| {
        file[table].members().iter().map(move |(name, fact)| (format!("{table}.{name}"), fact))
    });
    for (key, fact) in facts.chain(file.get("formats").map(|fact| ("formats".to_owned(), fact))) {
        let error = fact["error"].as_str().map(str::to_owned);
        capabilities
            .evidence
            .insert(key, Evidence { error, caution: caution(&fact["cautious"]).ok().flatten() });
    }
}

fn caution(value: &Value) -> Read<Option<Caution>> {
    match value.as_bool() {
        Some(is_cautious) => Ok(is_cautious.then_some(Caution::Whole)),
        None => {
            let parts = [
                (Caution::Length, "length"),
                (Caution::Characters, "characters"),
                (Caution::Numbers, "numbers"),
            ];
            Ok(Some(choice(value, &parts, |part| part.1)?.0))
        }
    }
}
