//! Reads a target file. `docs/targets.md` describes the format.

use std::ops::RangeInclusive;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::capabilities::Verdict;
use super::facts::{Caution, Evidence};
use super::history::{HistoryFacts, Ids, Signature};
use super::names::Class;
use super::{Capabilities, Facts, NameRule, OutputMode, Quota, Structure, Target, builtin};
use crate::api::Api;
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Data, Member, Value};
use crate::options::Refs;
use crate::schema::{PatternFeature, is_keyword, keyword_names};
use crate::source::{Source, read_text};
use crate::util::{Span, Text, did_you_mean, listed};

const VERSION: usize = 1;
const HEAD_KEYS: &[&str] = &[
    "version", "name", "extends", "summary", "date", "api", "models", "media", "sources", "output",
    "history",
];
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
const EVIDENCE_KEYS: &[&str] = &["source", "error", "cautious", "note"];
const CONFIDENCES: &[&str] =
    &["documentation", "sdk", "report", "library", "recording", "inference"];

type Read<T> = Result<T, Error>;

pub(super) fn read(bytes: &[u8]) -> Read<Facts> {
    let text = read_text(bytes)?;
    let source =
        if text.trim_start().starts_with('{') { Source::parse(bytes)? } else { parse_toml(&text)? };
    read_facts(source.root(), &text).map_err(|error| source.locate(error))
}

fn parse_toml(text: &Text) -> Read<Source> {
    let table = DeTable::parse(text).map_err(|error| {
        let offset = error.span().unwrap_or_default().start;
        Error::new(ErrorCode::InvalidTarget, error.message()).at_offset(text, offset)
    })?;
    Ok(Source::with_text(from_table(table.get_ref()).at(Span::new(0, text.len())), text.clone()))
}

fn from_table(table: &DeTable<'_>) -> Value {
    let member = |(key, value): (&Spanned<std::borrow::Cow<'_, str>>, _)| {
        let value = from_toml(value);
        // A message about a key should point at the key.
        let span = Span::new(
            key.span().start.min(value.span.start as usize),
            key.span().end.max(value.span.end as usize),
        );
        (Text::copy(key.get_ref()), value.at(span))
    };
    Value::object(table.iter().map(member))
}

fn from_toml(item: &Spanned<DeValue<'_>>) -> Value {
    let value = match item.get_ref() {
        DeValue::String(text) => Text::copy(text).into(),
        DeValue::Integer(n) => {
            i128::from_str_radix(n.as_str(), n.radix()).map_or(Value::NULL, Value::integer)
        }
        DeValue::Float(number) => Text::copy(number.as_str()).into(),
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Datetime(date) => date.to_string().into(),
        DeValue::Array(items) => Value::array(items.iter().map(from_toml)),
        DeValue::Table(table) => from_table(table),
    };
    // A `[table]`'s own span is only its header.
    let ends = value.members().iter().map(|(_, member)| member.span.end as usize);
    let end = ends.fold(item.span().end, usize::max);
    value.at(Span::new(item.span().start, end))
}

fn read_facts(file: &Value, text: &str) -> Read<Facts> {
    check_keys(file, &[HEAD_KEYS, RULE_KEYS])?;
    match file.get("version") {
        Some(version) if version.as_count() == Some(VERSION) => {}
        Some(version) => {
            return Err(invalid(
                format!("this release reads version {VERSION}, not {version}"),
                version,
            ));
        }
        None => {
            return Err(invalid("the file has no version", file)
                .suggest(format!("add `version = {VERSION}`")));
        }
    }
    let mut facts = match file.get("extends") {
        Some(name) => {
            Facts { name: "custom".into(), models: Vec::new(), ..Facts::clone(&built_in(name)?.0) }
        }
        None => Facts {
            name: "custom".into(),
            summary: String::new(),
            date: String::new(),
            api: Api::OpenAiChat,
            models: Vec::new(),
            media: None,
            history: HistoryFacts::default(),
            sources: Vec::new(),
            file: String::new(),
            tools: Capabilities::default(),
            output: Capabilities::default(),
            output_tables: Vec::new(),
        },
    };
    facts.file = text.to_owned();
    for (key, value) in file.members() {
        match &**key {
            "name" => facts.name = string(value)?.to_owned(),
            "summary" => facts.summary = string(value)?.to_owned(),
            "date" => facts.date = string(value)?.to_owned(),
            "api" => facts.api = choice(value, Api::ALL, Api::as_str)?,
            "models" => facts.models = strings(value)?,
            "media" => facts.media = Some(strings(value)?),
            "sources" => facts.sources.extend(read_sources(value)?),
            "output" => facts.output_tables.push(value.clone()),
            _ => {}
        }
    }
    let parser = CapabilityParser { sources: &facts.sources };
    parser.apply(&mut facts.tools, file)?;
    if let Some(history) = file.get("history") {
        parser.history(&mut facts.history, history)?;
    }
    facts.output = facts.tools.clone();
    for table in &facts.output_tables {
        check_keys(table, &[&["extends", "mode"], RULE_KEYS])?;
        if let Some(name) = table.get("extends") {
            facts.output = built_in(name)?.0.output.clone();
        }
        parser.apply(&mut facts.output, table)?;
    }
    Ok(facts)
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

struct CapabilityParser<'a> {
    sources: &'a [String],
}

impl CapabilityParser<'_> {
    fn apply(&self, capabilities: &mut Capabilities, file: &Value) -> Read<()> {
        keep_evidence(capabilities, file);
        for (key, value) in file.members() {
            match &**key {
                "strict" => capabilities.strict = boolean(value)?,
                "classic" => capabilities.classic = boolean(value)?,
                "mode" => capabilities.mode = choice(value, OutputMode::ALL, OutputMode::as_str)?,
                "refs" => {
                    capabilities.refs =
                        choice(value, &[(Refs::Keep, "keep"), (Refs::Inline, "inline")], |r| r.1)?.0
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

    fn evidence(&self, fact: &Value, own_keys: &[&str]) -> Read<()> {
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
            history.signature = Some(Signature {
                placeholder,
                models: patterns("models")?,
                except: patterns("except")?,
            });
        }
        Ok(())
    }

    fn names(&self, capabilities: &mut Capabilities, names: &Value) -> Read<()> {
        check_keys(names, &[&["tool", "property", "enum"]])?;
        for (kind, fact) in names.members() {
            self.evidence(fact, &["characters", "first", "refused", "length", "reserved"])?;
            let rule = match &**kind {
                "tool" => &mut capabilities.tool_names,
                "property" => &mut capabilities.property_names,
                _ => &mut capabilities.enum_strings,
            };
            for (key, value) in fact.members() {
                match &**key {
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
    let tables = ["keywords", "structure", "patterns", "limits", "names"].into_iter();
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
            let parts = [(Caution::Length, "length"), (Caution::Numbers, "numbers")];
            Ok(Some(choice(value, &parts, |part| part.1)?.0))
        }
    }
}

fn check_keys(value: &Value, groups: &[&[&str]]) -> Read<()> {
    let known = groups.iter().flat_map(|group| group.iter().copied());
    match table(value)?.iter().find(|(key, _)| !known.clone().any(|name| *key == name)) {
        Some((key, value)) => Err(unknown_key(key, value, known)),
        None => Ok(()),
    }
}

fn unknown_key<'a>(
    key: &str,
    value: &Value,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Error {
    let all = || format!("the keys here are {}", listed(known.clone(), "and"));
    invalid(format!("there is no key `{key}`"), value)
        .suggest(did_you_mean(key, known.clone()).unwrap_or_else(all))
}

fn choice<'a, T: Copy>(value: &Value, options: &[T], name: impl Fn(T) -> &'a str) -> Read<T> {
    let text = string(value)?;
    options.iter().copied().find(|option| name(*option) == text).ok_or_else(|| {
        let names = || options.iter().map(|option| name(*option));
        let wanted = if options.is_empty() {
            "an id from `[sources]`".into()
        } else {
            listed(names(), "or")
        };
        expected(&wanted, value).suggest(did_you_mean(text, names()))
    })
}

fn table(value: &Value) -> Read<&[Member]> {
    value.as_object().ok_or_else(|| expected("a table", value))
}

fn string(value: &Value) -> Read<&str> {
    value.as_str().ok_or_else(|| expected("a string", value))
}

fn strings(value: &Value) -> Read<Vec<String>> {
    match &value.data {
        Data::Array(items) => items.iter().map(|item| string(item).map(str::to_owned)).collect(),
        _ => Err(expected("a list of strings", value)),
    }
}

fn boolean(value: &Value) -> Read<bool> {
    value.as_bool().ok_or_else(|| expected("true or false", value))
}

fn expected(what: &str, found: &Value) -> Error {
    invalid(format!("expected {what}, got {}", found.excerpt()), found)
}

fn invalid(message: impl Into<String>, place: &Value) -> Error {
    Error::new(ErrorCode::InvalidTarget, message).at(place.span)
}
