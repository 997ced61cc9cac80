//! `not`, `if` and the like: kept as keywords where the target takes everything inside them, and
//! otherwise described in words.

use super::Lowering;
use crate::diagnostics::ChangeCode;
use crate::json::{Member, Value};
use crate::lower::describe::describe_applicator;
use crate::lower::plan::{Form, Wire};
use crate::schema::shape::{Applicator, Plain};
use crate::schema::{Additional, NodeId, Types, Writer, subschemas};
use crate::targets::Structure;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    /// No provider takes a union or `not` at the root.
    Root,
    Nested,
}

impl Lowering<'_> {
    pub(super) fn add_applicators(&mut self, wire: &mut Wire, plain: &Plain, position: Position) {
        for applicator in &plain.applicators {
            let form_says_it = match (applicator, &wire.form) {
                (Applicator::Keys(_), Form::Entries(_)) => true,
                (Applicator::Keys(_), Form::Object(object)) => {
                    plain.object().declares_every_key && object.additional == Additional::Forbidden
                }
                _ => false,
            };
            if form_says_it || self.keep_applicator(wire, applicator, position) {
                continue;
            }
            if let Some(keyword) = keyword_of(applicator) {
                self.log.note(ChangeCode::Described, wire.span, keyword);
            }
            let sentence = describe_applicator(applicator, self.shapes, self.graph);
            self.progress.bytes += sentence.len();
            wire.words.notes.extend((!sentence.is_empty()).then(|| sentence.into()));
        }
    }

    fn keep_applicator(
        &self,
        wire: &mut Wire,
        applicator: &Applicator,
        position: Position,
    ) -> bool {
        if !self.attempt.keeps_subschemas
            || !keyword_of(applicator)
                .is_some_and(|keyword| self.capabilities.takes_keyword(keyword))
        {
            return false;
        }
        let (mut writer, mut keywords) = (Writer::new(self.graph), Vec::new());
        let takes_union =
            self.capabilities.takes(Structure::TypedUnion) && !matches!(wire.form, Form::Union(_));
        match (applicator, position) {
            (Applicator::Union { branches, is_exclusive }, Position::Nested) if takes_union => {
                keywords.push((
                    if *is_exclusive { "oneOf" } else { "anyOf" }.into(),
                    writer.list(branches),
                ));
            }
            (Applicator::Not(schema), Position::Nested) => {
                keywords.push(("not".into(), writer.schema(*schema)))
            }
            (Applicator::Keys(schema), _) => {
                keywords.push(("propertyNames".into(), writer.schema(*schema)))
            }
            (Applicator::Condition(condition), _) => writer.condition(&mut keywords, *condition),
            (Applicator::Contains(contains), _) => writer.contains(&mut keywords, *contains),
            (Applicator::Dependencies(holder), _) => {
                self.graph[*holder]
                    .object
                    .iter()
                    .for_each(|object| writer.dependencies(&mut keywords, object));
            }
            _ => return false,
        }
        writer.is_exact && self.keep(wire, keywords)
    }

    /// Tries to keep a node's `patternProperties` and `additionalProperties` as written.
    pub(super) fn keep_patterns(&self, wire: &mut Wire, holder: NodeId) -> bool {
        if !self.attempt.keeps_subschemas || !self.capabilities.takes_keyword("patternProperties") {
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

    /// Whether the target takes a subschema exactly as written, without lowering.
    fn takes_as_written(&self, schema: &Value) -> bool {
        let capabilities = self.capabilities;
        let takes_pattern = |source: &str| {
            let mut patterns = self.graph.patterns.ids().map(|id| &self.graph.patterns[id]);
            patterns
                .find(|pattern| pattern.source == source)
                .is_some_and(|pattern| capabilities.takes_pattern(&pattern.features))
        };
        let is_declared = |name: &Value| {
            schema.get("properties").zip(name.as_str()).is_some_and(|(all, name)| all.has(name))
        };
        let takes_member = |(keyword, value): &Member| {
            capabilities.takes_keyword(keyword)
                && match &**keyword {
                    "pattern" => value.as_str().is_some_and(takes_pattern),
                    "patternProperties" => {
                        value.members().iter().all(|(source, _)| takes_pattern(source))
                    }
                    "properties" => value
                        .members()
                        .iter()
                        .all(|(name, _)| capabilities.property_names.takes(name)),
                    "required" => {
                        capabilities.takes(Structure::UndeclaredRequired)
                            || value.items().iter().all(is_declared)
                    }
                    "format" => capabilities.takes_format(value.as_str().unwrap_or_default(), true),
                    "enum" | "anyOf" | "oneOf" => !value.items().is_empty(),
                    "type" => {
                        let types = value.as_array().unwrap_or(std::slice::from_ref(value));
                        let has = |one: Types| types.contains(&one.to_value());
                        (types.len() == 1 || capabilities.takes(Structure::TypeList))
                            && (!has(Types::ARRAY)
                                || schema.has("items")
                                || capabilities.takes(Structure::ArrayWithoutItems))
                            && (!has(Types::OBJECT)
                                || schema.has("properties")
                                || capabilities.takes(Structure::ObjectWithoutProperties))
                    }
                    _ => true,
                }
        };
        capabilities.takes(Structure::UntypedNode)
            && schema.members().iter().all(takes_member)
            && subschemas(schema).all(|(keyword, child)| match child.as_bool() {
                Some(_) => {
                    keyword == "additionalProperties"
                        || capabilities.takes(Structure::BooleanSchema)
                }
                None => self.takes_as_written(child),
            })
    }
}

fn keyword_of(applicator: &Applicator) -> Option<&'static str> {
    Some(match applicator {
        Applicator::Union { is_exclusive: true, .. } => "oneOf",
        Applicator::Union { .. } => "anyOf",
        Applicator::Not(_) => "not",
        Applicator::Condition(_) => "if",
        Applicator::Dependencies(_) => "dependentRequired",
        Applicator::Contains(_) => "contains",
        Applicator::Keys(_) => "propertyNames",
        Applicator::Unevaluated(_) => "unevaluatedProperties",
        Applicator::Combinations(_) => return None,
    })
}
