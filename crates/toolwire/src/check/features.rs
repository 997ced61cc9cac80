//! What a schema uses, as it is written. Whether a target takes it is for the target's file to say.

use foldhash::HashSet;

use super::Rule;
use crate::json::{Value, quoted};
use crate::schema::{ConstraintKind, Pattern, constrains, subschemas};
use crate::targets::{Fact, NameKind, Quota, Structure};
use crate::util::{Span, Text};

/// One use of something that a target may object to.
pub(super) struct Feature {
    pub(super) fact: Fact,
    pub(super) rule: Rule,
    pub(super) place: Mark,
    /// The message names no place, so that repeated findings can be grouped.
    pub(super) message: String,
    /// The evidence for the fact covers only a simpler case, so the finding is at most a warning.
    pub(super) is_doubtful: bool,
}

impl Feature {
    pub(super) fn new(fact: Fact, rule: Rule, place: Mark, message: impl Into<String>) -> Self {
        Self { fact, rule, place, message: message.into(), is_doubtful: false }
    }
}

/// A value's span, and whether to underline the value or its key.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    Value(Span),
    Key(Span),
}

pub(super) fn of_schema(root: &Value) -> Vec<Feature> {
    let mut finder = FeatureFinder { found: Vec::new() };
    finder.root(root);
    finder.node(root, "", 1);
    finder.found
}

struct FeatureFinder {
    found: Vec<Feature>,
}

fn has_type(schema: &Value, name: &str) -> bool {
    let names = schema["type"].as_array().unwrap_or(std::slice::from_ref(&schema["type"]));
    names.iter().any(|own| own.text().eq_ignore_ascii_case(name))
}

pub(super) fn at_key(schema: &Value, key: &str) -> Mark {
    Mark::Key(schema.get(key).unwrap_or(schema).span)
}

impl FeatureFinder {
    fn add(&mut self, fact: Fact, rule: Rule, place: Mark, message: impl Into<String>) {
        self.found.push(Feature::new(fact, rule, place, message));
    }

    fn structure(
        &mut self,
        structure: Structure,
        rule: Rule,
        place: Mark,
        message: impl Into<String>,
    ) {
        self.add(Fact::Structure(structure), rule, place, message);
    }

    fn root(&mut self, root: &Value) {
        if !root["type"].text().eq_ignore_ascii_case("object") {
            self.structure(
                Structure::NonObjectRoot,
                Rule::RootNotObject,
                at_key(root, "type"),
                "the root is not of type `object`",
            );
        }
        for keyword in ["anyOf", "oneOf", "allOf", "enum", "not"]
            .into_iter()
            .filter(|keyword| root.has(keyword))
        {
            self.structure(
                Structure::RootUnion,
                Rule::RootUnion,
                at_key(root, keyword),
                format!("`{keyword}` stands at the root"),
            );
        }
        let required: HashSet<&str> = root["required"].items().iter().map(Value::text).collect();
        let mut late = root["properties"].members().iter().skip(required.len());
        if let Some((_, property)) = late.find(|(name, _)| required.contains(&**name)) {
            self.structure(
                Structure::RequiredAfterOptional,
                Rule::RequiredOrder,
                Mark::Key(property.span),
                "a required property comes after an optional one",
            );
        }
        self.add(
            Fact::Limit(Quota::DescribedBytes, root.to_string().len()),
            Rule::LostDescription,
            Mark::Key(root.span),
            "a schema is too large to keep its descriptions",
        );
    }

    /// Lists the features of a schema and its subschemas. `holder` is the keyword that the schema
    /// stands under, and `repetitions` the product of the array bounds around it.
    fn node(&mut self, schema: &Value, holder: &str, mut repetitions: usize) {
        let here = || Mark::Key(schema.span);
        if schema.as_bool().is_some()
            && !matches!(
                holder,
                "additionalProperties" | "unevaluatedProperties" | "additionalItems"
            )
        {
            self.structure(
                Structure::BooleanSchema,
                Rule::UntypedNode,
                here(),
                "a schema is `true` or `false`",
            );
        }
        if schema.as_object().is_none() {
            return;
        }
        let says_what = ["type", "anyOf", "oneOf", "allOf", "any_of", "$ref"]
            .iter()
            .any(|keyword| schema.has(keyword));
        if !says_what && !holder.is_empty() {
            let is_listed = schema.has("enum") || schema.has("const");
            let structure = if is_listed { Structure::UntypedEnum } else { Structure::UntypedNode };
            self.structure(structure, Rule::UntypedNode, here(), "a schema has no `type`");
            if !is_listed && schema.has("description") {
                self.structure(
                    Structure::DescribedUntypedNode,
                    Rule::LostDescription,
                    at_key(schema, "description"),
                    "a schema without a `type` has a description",
                );
            }
        }
        if schema["type"].as_array().is_some() {
            self.structure(
                Structure::TypeList,
                Rule::TypeList,
                at_key(schema, "type"),
                "`type` is a list",
            );
        }
        if has_type(schema, "array") && !schema.has("items") {
            self.structure(
                Structure::ArrayWithoutItems,
                Rule::ArrayWithoutItems,
                at_key(schema, "type"),
                "an array has no `items`",
            );
        }
        let first_of =
            |keywords: [&'static str; 2]| keywords.into_iter().find(|one| schema.has(one));
        if let Some((length, pattern)) =
            first_of(["minLength", "maxLength"]).zip(first_of(["pattern", "format"]))
        {
            self.structure(
                Structure::BoundedPattern,
                Rule::UnsupportedKeyword,
                at_key(schema, length),
                format!("`{length}` is not supported beside `{pattern}`"),
            );
        }
        if has_type(schema, "object") {
            self.object(schema, holder.is_empty());
        }
        self.properties(schema);
        self.required(schema, holder);
        self.siblings(schema);
        self.members(schema);
        schema
            .members()
            .iter()
            .for_each(|(keyword, value)| self.keyword(schema, keyword, value, repetitions));
        repetitions = repetitions.saturating_mul(schema["maxItems"].as_count().unwrap_or(1).max(1));
        subschemas(schema).for_each(|(keyword, child)| self.node(child, keyword, repetitions));
    }

    fn keyword(&mut self, schema: &Value, keyword: &Text, value: &Value, repetitions: usize) {
        let place = || at_key(schema, keyword);
        let judged_as = match &**keyword {
            "items" if value.as_array().is_some() => "prefixItems".into(),
            "$defs" | "definitions" => "$ref".into(),
            name if value.is_null() && name != "default" && name != "const" => return,
            _ => keyword.clone(),
        };
        let shown = if *keyword == "items" {
            "a list under `items`".to_owned()
        } else {
            format!("`{keyword}`")
        };
        self.add(
            Fact::Keyword(judged_as),
            Rule::UnsupportedKeyword,
            place(),
            format!("{shown} is not supported"),
        );
        match (ConstraintKind::from_name(keyword), value.as_text(), value.as_count()) {
            (Some(ConstraintKind::Format), Some(format), _) => {
                self.add(
                    Fact::Format { name: format.clone(), is_on_string: has_type(schema, "string") },
                    Rule::UnsupportedFormat,
                    place(),
                    format!("the format {} is not supported", quoted(format)),
                );
            }
            (Some(ConstraintKind::Pattern), Some(source), _) => {
                for feature in Pattern::new(source, 0).features {
                    self.add(
                        Fact::Pattern(feature),
                        Rule::UnsupportedPattern,
                        place(),
                        format!("a pattern has an unsupported feature: {feature}"),
                    );
                }
            }
            (Some(kind), _, Some(count)) if kind.is_size() => {
                let bound = Fact::Bound(keyword.clone(), count.saturating_mul(repetitions));
                self.add(
                    bound,
                    Rule::OverLimit,
                    place(),
                    format!("`{keyword}` makes the grammar too large"),
                );
                if kind == ConstraintKind::MinItems {
                    self.add(
                        Fact::Limit(Quota::MinItems, count),
                        Rule::OverLimit,
                        place(),
                        "`minItems` is too large",
                    );
                }
            }
            _ => {}
        }
    }

    fn object(&mut self, schema: &Value, is_root: bool) {
        let (place, is_empty) =
            (|| at_key(schema, "type"), schema["properties"].members().is_empty());
        let others = schema.get("additionalProperties");
        if others.and_then(Value::as_bool) != Some(false) {
            let place =
                if others.is_some() { at_key(schema, "additionalProperties") } else { place() };
            self.structure(
                Structure::OpenObject,
                Rule::OpenObject,
                place,
                "an object is not closed",
            );
        }
        if others.is_none() && is_empty && !is_root {
            self.structure(
                Structure::ImplicitlyOpenObject,
                Rule::OpenObject,
                place(),
                "a free-form object is taken as closed",
            );
        }
        if is_empty {
            let structure = if is_root { Structure::EmptyRoot } else { Structure::EmptyObject };
            self.structure(
                structure,
                Rule::EmptyObject,
                place(),
                "an object declares no properties",
            );
        }
        if !schema.has("properties") {
            let structure = if is_root {
                Structure::RootWithoutProperties
            } else {
                Structure::ObjectWithoutProperties
            };
            self.structure(
                structure,
                Rule::EmptyObject,
                place(),
                "an object lacks the keyword `properties`",
            );
        }
        if !is_empty && schema["required"].items().is_empty() {
            self.structure(
                Structure::AllOptionalObject,
                Rule::OptionalProperty,
                place(),
                "no property is required",
            );
        }
    }

    fn properties(&mut self, schema: &Value) {
        let required: HashSet<&str> = schema["required"].items().iter().map(Value::text).collect();
        for (name, property) in schema["properties"].members() {
            let place = || Mark::Key(property.span);
            self.add(
                Fact::Name(NameKind::Property, name.clone()),
                Rule::PropertyName,
                place(),
                "a property's name is not allowed",
            );
            if !required.contains(&**name) {
                self.structure(
                    Structure::OptionalProperty,
                    Rule::OptionalProperty,
                    place(),
                    "a property is optional",
                );
            }
        }
    }

    fn required(&mut self, schema: &Value, holder: &str) {
        let is_part = matches!(
            holder,
            "anyOf" | "oneOf" | "allOf" | "if" | "then" | "else" | "not" | "dependentSchemas"
        );
        let message = if is_part {
            "a part of a schema requires a property that it does not declare itself"
        } else {
            UNDECLARED
        };
        for name in undeclared(schema) {
            let feature = Feature::new(
                Fact::Structure(Structure::UndeclaredRequired),
                Rule::UndeclaredRequired,
                Mark::Value(name.span),
                message,
            );
            self.found.push(Feature { is_doubtful: is_part, ..feature });
        }
        let mut seen = HashSet::default();
        for name in schema["required"].items().iter().filter(|name| !seen.insert(name.text())) {
            self.structure(
                Structure::InvalidSchema,
                Rule::InvalidSchema,
                Mark::Value(name.span),
                "not valid in 2020-12: a name is required twice",
            );
        }
    }

    fn siblings(&mut self, schema: &Value) {
        let others = |keyword: &'static str| {
            schema.members().iter().filter(move |(key, _)| {
                *key != keyword && !key.starts_with('$') && *key != "definitions"
            })
        };
        if schema.has("anyOf") && others("anyOf").next().is_some() {
            let is_typed = others("anyOf").any(|(key, _)| constrains(key));
            let structures = [Structure::AnnotatedUnion]
                .into_iter()
                .chain(is_typed.then_some(Structure::TypedUnion));
            structures.for_each(|structure| {
                self.structure(
                    structure,
                    Rule::UnionSiblings,
                    at_key(schema, "anyOf"),
                    "`anyOf` has other keywords beside it",
                )
            });
        }
        let Some(reference) = schema["$ref"].as_str() else { return };
        if others("$ref").next().is_some() {
            self.structure(
                Structure::AnnotatedRef,
                Rule::UnsupportedRef,
                at_key(schema, "$ref"),
                "`$ref` has other keywords beside it",
            );
        }
        let name = reference.strip_prefix("#/$defs/").or(reference.strip_prefix("#/definitions/"));
        if reference != "#" && name.is_none_or(|name| name.contains('/')) {
            self.structure(
                Structure::PointerRef,
                Rule::UnsupportedRef,
                at_key(schema, "$ref"),
                "a reference points elsewhere than at a definition",
            );
        }
    }

    fn members(&mut self, schema: &Value) {
        let keyword = if schema.has("enum") { "enum" } else { "const" };
        let Some(listed) = schema.get(keyword) else { return };
        let members = if keyword == "enum" { listed.items() } else { std::slice::from_ref(listed) };
        type Test = fn(&Value) -> bool;
        let kinds: [(Structure, &str, Test); 4] = [
            (Structure::NumberEnum, "a number", |member| member.as_decimal().is_some()),
            (Structure::BooleanEnum, "a boolean", |member| member.as_bool().is_some()),
            (Structure::CompositeEnum, "an array or an object", Value::is_container),
            (Structure::EmptyStringEnum, "the empty string", |member| member.as_str() == Some("")),
        ];
        for (structure, what, is_one) in kinds {
            if let Some(member) = members.iter().find(|member| is_one(member)) {
                self.structure(
                    structure,
                    Rule::UnsupportedEnum,
                    Mark::Value(member.span),
                    format!("an enum has {what}"),
                );
            }
        }
        if keyword == "enum" && schema["type"].items().len() > 1 {
            self.structure(
                Structure::MultiTypedEnum,
                Rule::UnsupportedEnum,
                at_key(schema, "enum"),
                "an enum stands beside a list of types",
            );
        }
        for (member, text) in members.iter().filter_map(|member| Some((member, member.as_text()?)))
        {
            self.add(
                Fact::Name(NameKind::Enum, text.clone()),
                Rule::UnsupportedEnum,
                Mark::Value(member.span),
                "an enum's member has a character that is not allowed",
            );
        }
    }
}

pub(super) const UNDECLARED: &str = "a required property is not declared";

pub(super) fn undeclared(schema: &Value) -> Vec<&Value> {
    let declared: HashSet<&str> =
        schema["properties"].members().iter().map(|(name, _)| &**name).collect();
    schema["required"].items().iter().filter(|name| !declared.contains(name.text())).collect()
}
