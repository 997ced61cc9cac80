//! `not`, `if` and the like: kept as keywords where the target takes all of them, else described.

use super::Lowering;
use crate::diagnostics::ChangeCode;
use crate::json::{Member, Value};
use crate::lower::describe::describe_rule;
use crate::lower::plan::{Form, Wire};
use crate::schema::shape::{Plain, Rule};
use crate::schema::{NodeId, Types, Writer, subschemas};
use crate::targets::Structure;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// No provider takes a union or `not` there.
    Root,
    Nested,
}

impl Lowering<'_> {
    pub(super) fn add_rules(&mut self, wire: &mut Wire, plain: &Plain, place: Place) {
        for rule in &plain.rules {
            let is_on_the_entries = matches!((rule, &wire.form), (Rule::Keys(_), Form::Entries(_)));
            if is_on_the_entries || self.keep_rule(wire, rule, place) {
                continue;
            }
            if let Some(keyword) = keyword_of(rule) {
                self.log.note(ChangeCode::Described, wire.span, keyword);
            }
            let sentence = describe_rule(rule, self.shapes, self.graph);
            self.progress.bytes += sentence.len();
            wire.words.notes.extend((!sentence.is_empty()).then(|| sentence.into()));
        }
    }

    fn keep_rule(&self, wire: &mut Wire, rule: &Rule, place: Place) -> bool {
        if !self.attempt.keeps_subschemas
            || !keyword_of(rule).is_some_and(|keyword| self.rules.takes_keyword(keyword))
        {
            return false;
        }
        let (mut writer, mut keywords) = (Writer::new(self.graph), Vec::new());
        let takes_union =
            self.rules.takes(Structure::TypedUnion) && !matches!(wire.form, Form::Union(_));
        match (rule, place) {
            (Rule::Union { branches, is_exclusive }, Place::Nested) if takes_union => {
                keywords.push((
                    if *is_exclusive { "oneOf" } else { "anyOf" }.into(),
                    writer.list(branches),
                ));
            }
            (Rule::Not(schema), Place::Nested) => {
                keywords.push(("not".into(), writer.schema(*schema)))
            }
            (Rule::Keys(schema), _) => {
                keywords.push(("propertyNames".into(), writer.schema(*schema)))
            }
            (Rule::Condition(condition), _) => writer.condition(&mut keywords, *condition),
            (Rule::Contains(contains), _) => writer.contains(&mut keywords, *contains),
            (Rule::Dependencies(holder), _) => {
                self.graph[*holder]
                    .object
                    .iter()
                    .for_each(|object| writer.dependencies(&mut keywords, object));
            }
            _ => return false,
        }
        writer.is_exact && self.keep(wire, keywords)
    }

    /// Tries to keep a node's `patternProperties` and `additionalProperties` as they are.
    pub(super) fn keep_patterns(&self, wire: &mut Wire, holder: NodeId) -> bool {
        if !self.attempt.keeps_subschemas || !self.rules.takes_keyword("patternProperties") {
            return false;
        }
        let (mut writer, mut keywords) = (Writer::new(self.graph), Vec::new());
        self.graph[holder]
            .object
            .iter()
            .for_each(|object| writer.other_keys(&mut keywords, object));
        writer.is_exact && self.keep(wire, keywords)
    }

    fn keep(&self, wire: &mut Wire, keywords: Vec<Member>) -> bool {
        let is_kept = !keywords.iter().any(|(keyword, _)| wire.has_keyword(keyword))
            && self.takes_as_written(&Value::object(keywords.iter().cloned()));
        if is_kept {
            wire.has_raw_subschemas = true;
            wire.keywords.extend(keywords);
        }
        is_kept
    }

    /// Whether the target takes a subschema that nothing has lowered.
    fn takes_as_written(&self, schema: &Value) -> bool {
        let rules = self.rules;
        let takes_pattern = |source: &str| {
            let mut patterns = self.graph.patterns.ids().map(|id| &self.graph.patterns[id]);
            patterns
                .find(|pattern| pattern.source == source)
                .is_some_and(|pattern| rules.takes_pattern(&pattern.features))
        };
        let is_declared = |name: &Value| {
            schema.get("properties").zip(name.as_str()).is_some_and(|(all, name)| all.has(name))
        };
        let takes_member = |(keyword, value): &Member| {
            rules.takes_keyword(keyword)
                && match &**keyword {
                    "pattern" => value.as_str().is_some_and(takes_pattern),
                    "patternProperties" => {
                        value.members().iter().all(|(source, _)| takes_pattern(source))
                    }
                    "properties" => {
                        value.members().iter().all(|(name, _)| rules.property_names.takes(name))
                    }
                    "required" => {
                        rules.takes(Structure::UndeclaredRequired)
                            || value.items().iter().all(is_declared)
                    }
                    "format" => rules.takes_format(value.as_str().unwrap_or_default(), true),
                    "enum" | "anyOf" | "oneOf" => !value.items().is_empty(),
                    "type" => {
                        let types = value.as_array().unwrap_or(std::slice::from_ref(value));
                        let has = |one: Types| types.contains(&one.to_value());
                        (types.len() == 1 || rules.takes(Structure::TypeList))
                            && (!has(Types::ARRAY)
                                || schema.has("items")
                                || rules.takes(Structure::ArrayWithoutItems))
                            && (!has(Types::OBJECT)
                                || schema.has("properties")
                                || rules.takes(Structure::ObjectWithoutProperties))
                    }
                    _ => true,
                }
        };
        rules.takes(Structure::UntypedNode)
            && schema.members().iter().all(takes_member)
            && subschemas(schema).all(|(keyword, child)| match child.as_bool() {
                Some(_) => {
                    keyword == "additionalProperties" || rules.takes(Structure::BooleanSchema)
                }
                None => self.takes_as_written(child),
            })
    }
}

fn keyword_of(rule: &Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::Union { is_exclusive: true, .. } => "oneOf",
        Rule::Union { .. } => "anyOf",
        Rule::Not(_) => "not",
        Rule::Condition(_) => "if",
        Rule::Dependencies(_) => "dependentRequired",
        Rule::Contains(_) => "contains",
        Rule::Keys(_) => "propertyNames",
        Rule::Unevaluated(_) => "unevaluatedProperties",
        Rule::Combinations(_) => return None,
    })
}
