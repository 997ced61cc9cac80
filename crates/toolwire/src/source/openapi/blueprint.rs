//! One object of arguments for an operation, and where each of them goes in the request.

use super::body::{Body, DeclaredBody};
use super::document::Document;
use super::parameters::{self, Location, Parameter};
use super::schemas::{Conversion, Schemas, Unfinished};
use super::template::Template;
use crate::diagnostics::{ChangeCode, Error, Log};
use crate::json::Value;
use crate::util::{NameMap, Text};

/// An operation's schema of arguments, and where each argument goes in the request.
pub(super) struct Blueprint {
    /// The path, with each parameter as `{name}`.
    pub(super) template: String,
    pub(super) schema: Unfinished,
    pub(super) log: Log,
    /// By the name of the argument.
    pub(super) parameters: NameMap<Parameter>,
    /// The names of the parameters that the model does not see.
    pub(super) hidden: Vec<Text>,
    /// The body, and the argument that holds it. If no argument does, the body is made of all the
    /// arguments that are not parameters.
    pub(super) body: Option<(Body, Option<Text>)>,
}

impl Blueprint {
    pub(super) fn new(
        document: &Document,
        schemas: &mut Schemas,
        path: &str,
        item: &Value,
        operation: &Value,
    ) -> Result<Self, Error> {
        let (hidden, shown): (Vec<Value>, Vec<Value>) =
            parameters::declared(document, item, operation)?
                .into_iter()
                .partition(|declared| parameters::is_hidden(document, declared));
        let mut log = Log::default();
        for parameter in &hidden {
            log.note(
                ChangeCode::HiddenParameter,
                parameter.span,
                Text::copy(parameter["name"].text()),
            );
        }
        let mut arguments = Arguments {
            conversion: schemas.start(document),
            properties: Vec::new(),
            required: Vec::new(),
            parameters: NameMap::default(),
        };
        let template = Template::read(path, &shown);
        // Path parameters come first, so that they keep their names in a collision.
        let others = shown.iter().filter(|parameter| parameter["in"].text() != "path");
        for parameter in template.parameters.iter().chain(others) {
            arguments.add_parameter(document, parameter)?;
        }
        let (body, rules) = match DeclaredBody::find(document, operation, &shown)? {
            Some(body) => arguments.add_body(document, body),
            None => (None, closed()),
        };
        let Arguments { conversion, properties, required, parameters } = arguments;
        let root = Value::typed("object")
            .with("properties", Value::object(properties))
            .with("required", Value::array(required));
        Ok(Self {
            template: template.text,
            schema: conversion.end(root.joined(&rules).at(operation.span))?,
            log,
            parameters,
            hidden: hidden.iter().map(|parameter| Text::copy(parameter["name"].text())).collect(),
            body,
        })
    }
}

/// An operation's arguments, as they are gathered.
struct Arguments<'a> {
    conversion: Conversion<'a>,
    properties: Vec<(Text, Value)>,
    required: Vec<Value>,
    parameters: NameMap<Parameter>,
}

impl Arguments<'_> {
    fn add_parameter(&mut self, document: &Document, declared: &Value) -> Result<(), Error> {
        let Some(location) = Location::from_name(declared["in"].text()) else { return Ok(()) };
        let (parameter, schema) =
            parameters::read(document, &mut self.conversion, declared, location)?;
        let name = self.free_name(&parameter.name, location.as_str());
        self.add(&name, schema, parameter.is_required);
        self.parameters.insert(name, parameter);
        Ok(())
    }

    /// Adds the body's arguments, and returns [`Blueprint::body`] and the further keywords that the
    /// root schema needs.
    fn add_body(
        &mut self,
        document: &Document,
        declared: DeclaredBody,
    ) -> (Option<(Body, Option<Text>)>, Value) {
        let Some(flat) = declared
            .flat(document, &mut self.conversion, |name| !self.parameters.contains_key(name))
        else {
            let (name, schema) =
                (self.free_name("body", "request"), declared.whole(document, &mut self.conversion));
            self.add(&name, schema, declared.body.is_required);
            return (Some((declared.body, Some(name))), closed());
        };
        let mut needed = None;
        if declared.body.is_required {
            self.required.extend(flat.required);
        } else if !flat.required.is_empty() {
            // An optional body's required properties are needed once any part of it is given.
            let required = Value::array(flat.required);
            let causes =
                flat.properties.keys().filter(|name| required.items() != [(*name).clone().into()]);
            needed = Some(Value::object(causes.map(|name| (name.clone(), required.clone()))));
        }
        self.properties.extend(flat.properties);
        let rules =
            Value::sparse([("dependentRequired", needed), ("additionalProperties", flat.others)]);
        (Some((declared.body, None)), rules)
    }

    fn free_name(&self, name: &str, prefix: &str) -> Text {
        let mut name = name.to_owned();
        while self.parameters.contains_key(name.as_str()) {
            name = format!("{prefix}_{name}");
        }
        name.into()
    }

    fn add(&mut self, name: &Text, schema: Value, is_required: bool) {
        self.properties.push((name.clone(), schema));
        self.required.extend(is_required.then(|| name.clone().into()));
    }
}

fn closed() -> Value {
    Value::object([("additionalProperties", false.into())])
}
