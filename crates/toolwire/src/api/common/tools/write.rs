//! Writes compiled tools by an API's [`Layout`].

use foldhash::HashMap;

use super::{Layout, OtherFields, StrictFlag, ToolChoice};
use crate::api::Api;
use crate::api::common::request::merged;
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Member, Value};
use crate::util::{Text, word};

/// A compiled function, in no API's form yet.
#[derive(Clone, Debug)]
pub(crate) struct FunctionDeclaration {
    pub(crate) name: Text,
    pub(crate) description: Option<Text>,
    pub(crate) schema: Value,
    pub(crate) has_parameters: bool,
    pub(crate) is_strict: bool,
    pub(crate) is_target_strict: bool,
    pub(crate) is_classic: bool,
    pub(crate) fields: Vec<Member>,
    /// The namespace's own entry, without its functions.
    pub(crate) namespace: Option<Value>,
}

impl FunctionDeclaration {
    /// A function that asks for nothing special.
    pub(crate) fn plain(name: Text, description: Option<Text>, schema: Value) -> Self {
        Self {
            name,
            description,
            schema,
            has_parameters: true,
            is_strict: false,
            is_target_strict: false,
            is_classic: false,
            fields: Vec::new(),
            namespace: None,
        }
    }

    /// Arguments that show how it is called.
    pub(crate) fn examples(&self) -> Option<&Value> {
        self.fields.iter().find(|(key, _)| *key == EXAMPLES).map(|(_, examples)| examples)
    }
}

pub(super) const EXAMPLES: &str = "input_examples";

pub(crate) enum ToolDeclaration<'a> {
    Function(&'a FunctionDeclaration),
    BuiltIn(&'a Value),
}

impl Layout {
    /// The value of the request's `tools` field.
    pub(crate) fn tool_list<'a>(&self, tools: impl Iterator<Item = ToolDeclaration<'a>>) -> Value {
        // Each is an entry of the list, with the functions that go inside it if it is a group.
        let mut entries: Vec<(Value, Vec<Value>)> = Vec::new();
        let mut groups: HashMap<Value, usize> = HashMap::default();
        for tool in tools {
            match tool {
                ToolDeclaration::BuiltIn(entry) => entries.push((entry.clone(), Vec::new())),
                ToolDeclaration::Function(function) => match self.group_of(function) {
                    None => entries.push((self.entry(function), Vec::new())),
                    Some(group) => {
                        let index = *groups.entry(group.clone()).or_insert_with(|| {
                            entries.push((group, Vec::new()));
                            entries.len() - 1
                        });
                        entries[index].1.push(self.entry(function));
                    }
                },
            }
        }
        let list = Value::array(entries.into_iter().map(|(entry, functions)| match &self.group {
            Some(group) if !functions.is_empty() => {
                let others = entry[group.lists[0]].items().iter().cloned();
                entry.with(group.lists[0], Value::array(functions.into_iter().chain(others)))
            }
            _ => entry,
        }));
        if self.is_listing { Value::nested("tools", list) } else { list }
    }

    fn group_of(&self, function: &FunctionDeclaration) -> Option<Value> {
        match self.group.as_ref()?.namespace_type {
            Some(_) => function.namespace.clone(),
            None => Some(Value::empty_object()),
        }
    }

    /// One function's entry in a list of tools.
    pub(crate) fn entry(&self, function: &FunctionDeclaration) -> Value {
        let kind = self.has_type.then(|| (word!("type"), word!("function").into()));
        let own = [
            Some((word!("name"), function.name.clone().into())),
            function.description.clone().map(|text| (word!("description"), text.into())),
            self.schema_member(function),
            self.strict_flag(function).map(|flag| (word!("strict"), flag.into())),
        ];
        let (own, others) = (own.into_iter().flatten(), function.fields.iter().cloned());
        let Some(wrapper) = self.wrapper else {
            return Value::object(kind.into_iter().chain(own).chain(others));
        };
        // Routers read `cache_control` beside `function`, not inside it.
        let (outer, inner): (Vec<Member>, Vec<Member>) =
            others.partition(|(key, _)| self.has_type && *key == "cache_control");
        let wrapped = (wrapper.into(), Value::object(own.chain(inner)));
        Value::object(kind.into_iter().chain([wrapped]).chain(outer))
    }

    pub(super) fn schema_member(&self, function: &FunctionDeclaration) -> Option<Member> {
        let schema = function.schema.clone();
        match (self.classic_schema, self.schemas[0].split_once('.')) {
            // The classic field refuses an object without properties.
            (Some(key), _) if function.is_classic => {
                function.has_parameters.then(|| (key.into(), schema))
            }
            (_, Some((key, inner))) => Some((key.into(), Value::nested(inner, schema))),
            (_, None) => Some((self.schemas[0].into(), schema)),
        }
    }

    /// The value of `strict`, if the function gets that field.
    pub(super) fn strict_flag(&self, function: &FunctionDeclaration) -> Option<bool> {
        let is_stated = match self.strict {
            StrictFlag::Never => false,
            StrictFlag::WhenTrue => function.is_strict,
            StrictFlag::OnStrictTargets => function.is_target_strict,
            StrictFlag::Always => true,
        };
        is_stated.then_some(function.is_strict)
    }

    /// Whether a field of a tool that was written in the form of `origin` has a place here.
    pub(crate) fn takes_field(&self, field: &str, origin: Option<Api>) -> bool {
        match self.other_fields {
            OtherFields::Any => true,
            OtherFields::Only { known, form } => known.contains(&field) || origin == form,
        }
    }
}

impl Api {
    /// The request's fields for these tools. `choice` names a tool as the model sees it.
    pub(crate) fn tool_fields(self, tools: Value, choice: ToolChoice<'_>) -> Result<Value, Error> {
        // Providers refuse an empty list, and a choice without one.
        if tools.as_array().is_some_and(<[_]>::is_empty) && choice != ToolChoice::Required {
            return Ok(Value::empty_object());
        }
        let chosen = self.tools().choice_fields(&choice.to_choice()).ok_or_else(|| {
            let message = format!("the {self} API cannot express the tool choice {choice:?}");
            Error::new(ErrorCode::Unsupported, message)
        })?;
        let layout = self.layout();
        let listed =
            if layout.is_listing { tools } else { Value::nested(layout.tool_lists[0], tools) };
        Ok(merged(&listed, &chosen))
    }
}
