//! One operation as a tool: one object of arguments, and where each of them goes.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use super::body::{Body, BodyFormat, DeclaredBody};
use super::document::{Document, Version};
use super::parameters::{self, Location, Parameter};
use super::schemas::{Conversion, Schemas};
use crate::api::Api;
use crate::diagnostics::{ChangeCode, Error, Log};
use crate::json::{Json, Value};
use crate::schema::upgrade;
use crate::source::{Function, Lazy, Schema};
use crate::util::{NameMap, Text};

/// An operation of an OpenAPI document.
#[derive(Clone)]
pub struct Operation {
    pub(super) shared: Arc<Shared>,
    pub(super) name: Text,
    pub(super) method: &'static str,
    pub(super) path: Text,
    pub(super) item: Value,
    pub(super) declared: Value,
    pub(super) blueprint: Result<Arc<Blueprint>, Error>,
}

pub(super) struct Shared {
    pub(super) document: Document,
    pub(super) outputs: Mutex<Schemas>,
}

/// An operation's schema of arguments, and where each argument goes in the request.
pub(super) struct Blueprint {
    /// The path, with each parameter as `{name}`.
    pub(super) template: String,
    schema: Value,
    log: Log,
    /// By the name of the argument.
    pub(super) parameters: NameMap<Parameter>,
    /// The names of the parameters that the model does not see.
    pub(super) hidden: Vec<Text>,
    /// The body, and the argument that holds it. If no argument does, the body is made of all the
    /// arguments that are not parameters.
    pub(super) body: Option<(Body, Option<Text>)>,
}

impl Operation {
    /// Its `operationId`, or else a name made of its method and path. It is unique in the document.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its HTTP method, in upper case.
    pub fn method(&self) -> &str {
        self.method
    }

    /// Its path, as in the document.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Whether it could be read. If not, its tool is set aside with the cause.
    pub fn is_imported(&self) -> bool {
        self.blueprint.is_ok()
    }

    /// Its tags.
    pub fn tags(&self) -> impl Iterator<Item = &str> {
        self.declared["tags"].items().iter().filter_map(Value::as_str)
    }

    /// The schema of its results' data, in draft 2020-12, if every success has the same JSON body.
    /// A body that is not an object becomes the property `result`.
    pub fn output_schema(&self) -> Option<Json> {
        let document = &self.shared.document;
        let successes = self.declared["responses"]
            .members()
            .iter()
            .filter(|(status, _)| status.starts_with('2'));
        let mut schemas = successes.map(|(_, response)| {
            let response = document.resolve(response).ok()?;
            let is_json = |(name, _): &&(Text, Value)| BodyFormat::of(name) == BodyFormat::Json;
            match document.version {
                Version::Swagger => response.get("schema"),
                _ => response["content"].members().iter().find(is_json)?.1.get("schema"),
            }
        });
        let first = schemas.next()??;
        let kind = document
            .keyword(first, "type")
            .map_or(document.keyword(first, "properties").map(|_| "object"), Value::as_str);
        let kind =
            kind.filter(|kind| *kind != "file" && schemas.all(|other| other == Some(first)))?;

        let mut outputs = self.shared.outputs.lock().unwrap_or_else(PoisonError::into_inner);
        let mut conversion = outputs.start(document);
        let root = match kind {
            "object" if first.has("$ref") => {
                Value::typed("object").with("allOf", Value::array([conversion.convert(first)]))
            }
            "object" => conversion.convert(first).with("type", "object".into()),
            _ => Value::typed("object")
                .with("properties", Value::object([("result", conversion.convert(first))])),
        };
        conversion.finish(root).ok().map(|schema| Json(upgrade(&schema)))
    }

    pub(super) fn function(&self, has_output: bool) -> Result<Function, Error> {
        let (blueprint, source) = (self.blueprint.clone()?, &self.shared.document.source);
        let text = |key: &str| {
            self.declared.get(key).or(self.item.get(key)).map_or("", |text| text.text().trim())
        };
        let summary =
            Some(text("summary")).filter(|summary| !text("description").starts_with(*summary));
        let deprecated =
            (self.declared["deprecated"].as_bool() == Some(true)).then_some("Deprecated.");
        let texts: Vec<&str> = [deprecated, summary, Some(text("description"))]
            .into_iter()
            .flatten()
            .filter(|text| !text.is_empty())
            .collect();
        let description = if texts.is_empty() {
            format!("{} {}", self.method, self.path)
        } else {
            texts.join("\n\n")
        };
        let read_only = || {
            (
                "annotations".into(),
                Value::object([("readOnlyHint", true.into())]).at(self.declared.span),
            )
        };
        let operation = self.clone();
        Ok(Function {
            name: self.name.clone(),
            description: Some(description.into()),
            fields: matches!(self.method, "GET" | "HEAD").then(read_only).into_iter().collect(),
            origin: Some(Api::Mcp),
            output: has_output
                .then(|| Lazy(Arc::new(move || operation.output_schema().map(|schema| schema.0)))),
            log: blueprint.log.clone(),
            ..Schema::in_source(&blueprint.schema, source).into_function()
        })
    }
}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} {})", self.name, self.method, self.path)
    }
}

impl Blueprint {
    pub(super) fn new(
        document: &Document,
        schemas: &mut Schemas,
        path: &str,
        item: &Value,
        operation: &Value,
    ) -> Result<Self, Error> {
        let mut blueprint = Self {
            template: String::new(),
            schema: Value::NULL,
            log: Log::default(),
            parameters: NameMap::default(),
            hidden: Vec::new(),
            body: None,
        };
        let (hidden, shown): (Vec<&Value>, Vec<&Value>) =
            parameters::declared(document, item, operation)?
                .into_iter()
                .partition(|declared| parameters::is_hidden(document, declared));
        for parameter in hidden {
            let name = Text::copy(parameter["name"].text());
            blueprint.log.note(ChangeCode::HiddenParameter, parameter.span, name.clone());
            blueprint.hidden.push(name);
        }
        let mut arguments = Arguments {
            conversion: schemas.start(document),
            properties: Vec::new(),
            required: Vec::new(),
        };
        let template = parameters::template(path, &shown);
        blueprint.add_parameters(document, &mut arguments, &template, &shown);
        blueprint.template = template;
        let rules = match DeclaredBody::find(document, operation, &shown)? {
            Some(body) => blueprint.add_body(document, &mut arguments, body),
            None => closed(),
        };
        let Arguments { conversion, properties, required } = arguments;
        let root = Value::typed("object")
            .with("properties", Value::object(properties))
            .with("required", Value::array(required));
        blueprint.schema = conversion.finish(root.joined(&rules).at(operation.span))?;
        Ok(blueprint)
    }

    fn add_parameters(
        &mut self,
        document: &Document,
        arguments: &mut Arguments<'_>,
        path: &str,
        declared: &[&Value],
    ) {
        let in_path: Vec<&str> =
            path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)).collect();
        let forgotten =
            in_path.iter().filter(|name| !parameters::is_in_path(declared, name)).map(|name| {
                Value::object([
                    ("name", Text::copy(name).into()),
                    ("in", "path".into()),
                    ("schema", Value::typed("string")),
                ])
            });
        let mut all: Vec<Value> = forgotten.chain(declared.iter().copied().cloned()).collect();
        // Path parameters come first, so that they keep their names in a collision.
        all.sort_by_key(|parameter| parameter["in"].text() != "path");
        for parameter in &all {
            let Some(location) = Location::from_name(parameter["in"].text()) else { continue };
            if location == Location::Path && !in_path.contains(&parameter["name"].text()) {
                continue;
            }
            let (read, schema) =
                parameters::read(document, &mut arguments.conversion, parameter, location);
            let name = self.free_name(&read.name, location.as_str());
            arguments.add(
                &name,
                schema,
                location == Location::Path || parameter["required"].as_bool() == Some(true),
            );
            self.parameters.insert(name, read);
        }
    }

    /// Adds the body's arguments, and returns the further keywords that the root schema needs.
    fn add_body(
        &mut self,
        document: &Document,
        arguments: &mut Arguments<'_>,
        declared: DeclaredBody,
    ) -> Value {
        let Some(flat) = declared
            .flat(document, &mut arguments.conversion, |name| !self.parameters.contains_key(name))
        else {
            let (name, schema) = (
                self.free_name("body", "request"),
                declared.whole(document, &mut arguments.conversion),
            );
            arguments.add(&name, schema, declared.body.is_required);
            self.body = Some((declared.body, Some(name)));
            return closed();
        };
        let mut needed = None;
        if declared.body.is_required {
            arguments.required.extend(flat.required);
        } else if !flat.required.is_empty() {
            // An optional body's required properties are needed once any part of it is given.
            let required = Value::array(flat.required);
            let causes =
                flat.properties.keys().filter(|name| required.items() != [(*name).clone().into()]);
            needed = Some(Value::object(causes.map(|name| (name.clone(), required.clone()))));
        }
        arguments.properties.extend(flat.properties);
        self.body = Some((declared.body, None));
        Value::sparse([("dependentRequired", needed), ("additionalProperties", flat.others)])
    }

    fn free_name(&self, name: &str, prefix: &str) -> Text {
        let mut name = name.to_owned();
        while self.parameters.contains_key(name.as_str()) {
            name = format!("{prefix}_{name}");
        }
        name.into()
    }
}

struct Arguments<'a> {
    conversion: Conversion<'a>,
    properties: Vec<(Text, Value)>,
    required: Vec<Value>,
}

impl Arguments<'_> {
    fn add(&mut self, name: &Text, schema: Value, is_required: bool) {
        self.properties.push((name.clone(), schema));
        self.required.extend(is_required.then(|| name.clone().into()));
    }
}

fn closed() -> Value {
    Value::object([("additionalProperties", false.into())])
}
