//! An operation's body: which of its media types to send, and its schema.

use super::document::{Document, Version};
use super::parameters::{described, swagger_schema};
use super::schemas::{Conversion, as_file, is_file};
use super::style::{Format, ParameterStyle};
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Member, Value};
use crate::limits;
use crate::schema::constrains;
use crate::util::{NameMap, Text};

const FORM: &str = "application/x-www-form-urlencoded";
pub(super) const MULTIPART: &str = "multipart/form-data";
/// How OpenAPI 3.2 describes a body that is a stream, or that has parts without names.
const SEQUENCE_KEYS: [&str; 3] = ["itemSchema", "prefixEncoding", "itemEncoding"];

#[derive(Debug)]
pub(super) struct Body {
    pub(super) media_type: Text,
    pub(super) kind: BodyFormat,
    pub(super) is_required: bool,
    /// For a form, how each field is encoded.
    pub(super) fields: Vec<(Text, FormField)>,
}

/// The kinds of body, in order of preference when an operation offers several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum BodyFormat {
    Json,
    Form,
    Multipart,
    Text,
    Binary,
}

#[derive(Debug, Default)]
pub(super) struct FormField {
    pub(super) format: Option<Format>,
    pub(super) media_type: Option<Text>,
    pub(super) is_file: bool,
}

/// A body as the OpenAPI document declares it.
pub(super) struct DeclaredBody {
    pub(super) body: Body,
    schema: Value,
    /// The request body object or Swagger parameter, which has `description` and `required`.
    holder: Value,
}

/// The properties of a body that become arguments of their own, beside the parameters.
#[derive(Default)]
pub(super) struct Flat {
    pub(super) properties: NameMap<Value>,
    pub(super) required: Vec<Value>,
    pub(super) others: Option<Value>,
}

impl BodyFormat {
    pub(super) fn of(media_type: &str) -> Self {
        match media_type.split(';').next().unwrap_or_default().trim() {
            FORM => Self::Form,
            MULTIPART => Self::Multipart,
            name if name == "*/*" || name.ends_with("/json") || name.ends_with("+json") => {
                Self::Json
            }
            name if name.starts_with("text/")
                || ["xml", "yaml", "sdp", "graphql"].iter().any(|end| name.ends_with(end)) =>
            {
                Self::Text
            }
            _ => Self::Binary,
        }
    }
}

/// The preferred media type among those offered. JSON Patch ranks last among JSON types: it is a
/// list, but documents that offer it beside a merge patch describe an object.
fn best<'a, T>(offers: impl Iterator<Item = (&'a str, T)>) -> Option<(&'a str, T)> {
    offers.min_by_key(|(name, _)| {
        (BodyFormat::of(name), name.contains("json-patch"), *name != "application/json")
    })
}

impl DeclaredBody {
    /// The operation's body, if it has one. `parameters` are those that the model may see, among
    /// which Swagger declares the body.
    pub(super) fn find(
        document: &Document,
        operation: &Value,
        parameters: &[Value],
    ) -> Result<Option<Self>, Error> {
        // Documents that were converted by hand keep Swagger's way.
        if document.version == Version::Swagger || !operation.has("requestBody") {
            return Ok(Self::in_swagger(document, operation, parameters));
        }
        let holder = document.resolve_described(&operation["requestBody"])?;
        let offers = holder["content"].members().iter().map(|(name, media)| (name.as_str(), media));
        let Some((media_type, media)) = best(offers) else { return Ok(None) };
        let media = document.resolve(media)?;
        if let Some((key, part)) =
            media.members().iter().find(|(key, _)| SEQUENCE_KEYS.contains(&&**key))
        {
            let message =
                format!("a body with `{key}` is a sequence of items, which cannot be sent");
            return Err(Error::new(ErrorCode::InvalidOperation, message).at(part.span));
        }
        let has_raw_parts = document.version == Version::V3_1
            && BodyFormat::of(media_type) == BodyFormat::Multipart;
        let format = |name: &str| {
            let encoding = &media["encoding"][name];
            (encoding.has("style") || encoding.has("explode"))
                .then(|| Format::of(encoding, ParameterStyle::Form))
        };
        let field = |(name, schema): &Member| {
            let media_type = media["encoding"][&**name]["contentType"]
                .as_text()
                .filter(|text| !text.contains([',', '*']))
                .cloned();
            (
                name.clone(),
                FormField {
                    format: format(name),
                    is_file: holds(document, schema, is_file, 3)
                        || (has_raw_parts && is_raw_part(document, schema, media_type.as_deref())),
                    media_type,
                },
            )
        };
        let parts = document.parts(&media["schema"]);
        let branches =
            parts.iter().flat_map(|part| part["oneOf"].items().iter().chain(part["anyOf"].items()));
        let all = parts.iter().copied().chain(branches.flat_map(|branch| document.parts(branch)));
        let is_form =
            matches!(BodyFormat::of(media_type), BodyFormat::Form | BodyFormat::Multipart);
        let fields = all
            .filter(|_| is_form)
            .flat_map(|part| part["properties"].members())
            .map(field)
            .collect();
        Ok(Some(Self::new(media_type, &holder, &media["schema"], fields)))
    }

    fn in_swagger(document: &Document, operation: &Value, parameters: &[Value]) -> Option<Self> {
        let consumes = operation.get("consumes").unwrap_or(&document.root()["consumes"]).items();
        let located = |location| {
            parameters.iter().filter(move |parameter| parameter["in"].text() == location)
        };
        if let Some(body) = located("body").next() {
            let offers = consumes.iter().map(|name| (name.text(), ()));
            let fallback = if is_file(&body["schema"]) {
                "application/octet-stream"
            } else {
                "application/json"
            };
            let offer = best(offers.filter(|(name, ())| {
                !is_file(&body["schema"]) || BodyFormat::of(name) == BodyFormat::Binary
            }));
            return Some(Self::new(
                offer.map_or(fallback, |(name, ())| name),
                body,
                &body["schema"],
                Vec::new(),
            ));
        }
        let first = located("formData").next()?;
        let name = |field: &Value| Text::copy(field["name"].text());
        let properties =
            Value::object(located("formData").map(|field| (name(field), swagger_schema(field))));
        let required =
            located("formData").filter(|field| field["required"].as_bool() == Some(true));
        let required = Value::array(required.map(|field| field["name"].clone()));
        let holder = Value::object([("required", (!required.items().is_empty()).into())]);
        let schema =
            Value::typed("object").with("properties", properties).with("required", required);
        let field = |field: &Value| {
            let format =
                field.has("items").then(|| Format::of_swagger(field, ParameterStyle::Form));
            (name(field), FormField { format, media_type: None, is_file: is_file(field) })
        };
        let offers = |wanted: &str| consumes.iter().any(|name| name.text() == wanted);
        let is_multipart = located("formData").any(is_file) || (offers(MULTIPART) && !offers(FORM));
        let schema = schema.with("additionalProperties", false.into()).at(first.span);
        Some(Self::new(
            if is_multipart { MULTIPART } else { FORM },
            &holder,
            &schema,
            located("formData").map(field).collect(),
        ))
    }

    fn new(
        media_type: &str,
        holder: &Value,
        schema: &Value,
        fields: Vec<(Text, FormField)>,
    ) -> Self {
        let kind = if is_file(schema) && media_type == "*/*" {
            BodyFormat::Binary
        } else {
            BodyFormat::of(media_type)
        };
        let media_type = if kind == BodyFormat::Json && media_type.contains('*') {
            "application/json"
        } else {
            media_type
        };
        let body = Body {
            media_type: Text::copy(media_type),
            kind,
            is_required: holder["required"].as_bool() == Some(true),
            fields,
        };
        Self { body, schema: schema.clone(), holder: holder.clone() }
    }

    /// The schema of the body as one argument.
    pub(super) fn whole(&self, document: &Document, conversion: &mut Conversion<'_>) -> Value {
        let is_string =
            document.keyword(&self.schema, "type").is_some_and(|name| name.text() == "string");
        let schema = match self.body.kind {
            BodyFormat::Binary => as_file(&self.schema),
            BodyFormat::Text if !is_string || is_file(&self.schema) => {
                Value::typed("string").with("contentMediaType", self.body.media_type.clone().into())
            }
            BodyFormat::Form | BodyFormat::Multipart if self.schema.is_null() => {
                Value::typed("object")
            }
            _ if self.schema.is_null() => Value::empty_object(),
            _ => conversion.convert(&self.schema),
        };
        described(&schema, &self.holder)
    }

    /// The body's properties as separate arguments. `None` unless the body is an object that only
    /// lists properties, and `is_free` accepts each of their names.
    pub(super) fn flat(
        &self,
        document: &Document,
        conversion: &mut Conversion<'_>,
        is_free: impl Fn(&str) -> bool,
    ) -> Option<Flat> {
        let parts = document.parts(&self.schema);
        let with_properties = parts.iter().filter(|part| part.has("properties")).count();
        let is_simple = |(keyword, value): &Member| match &**keyword {
            "type" => {
                value.text() == "object"
                    || value.items().iter().all(|name| matches!(name.text(), "object" | "null"))
                        && value.is_container()
            }
            "$ref" => document.target(value).is_ok(),
            "additionalProperties" => with_properties == 1,
            "properties" | "required" | "allOf" => true,
            _ => !constrains(keyword),
        };
        let declared = || parts.iter().flat_map(|part| part["properties"].members());
        let required = || parts.iter().flat_map(|part| part["required"].items());
        let can_be_flat = self.body.kind < BodyFormat::Text
            && parts.len() < limits::OPENAPI_PARTS
            && !self.schema.get("$ref").is_some_and(|reference| conversion.has_subtypes(reference))
            && parts
                .iter()
                .all(|part| part.as_object().is_some_and(|members| members.iter().all(is_simple)))
            && declared().next().is_some()
            && declared()
                .map(|(name, _)| name.as_str())
                .chain(required().map(Value::text))
                .all(is_free);
        if !can_be_flat {
            return None;
        }
        let hidden: Vec<&str> = declared()
            .filter(|(_, schema)| conversion.is_hidden(schema))
            .map(|(name, _)| &**name)
            .collect();
        let mut flat = Flat::default();
        for (name, schema) in declared().filter(|(name, _)| !hidden.contains(&&**name)) {
            let schema = self.property(document, conversion, name, schema);
            match flat.properties.get_mut(name) {
                Some(earlier) => {
                    *earlier = Value::object([("allOf", Value::array([earlier.clone(), schema]))])
                        .at(earlier.span)
                }
                None => _ = flat.properties.insert(name.clone(), schema),
            }
        }
        for name in required().filter(|name| !hidden.contains(&name.text())) {
            flat.required.extend((!flat.required.contains(name)).then(|| name.clone()));
        }
        flat.others = parts
            .iter()
            .find_map(|part| part.get("additionalProperties"))
            .map(|others| conversion.convert(others));
        Some(flat)
    }

    /// A property's schema. Some say that they are files only by being parts of this body.
    fn property(
        &self,
        document: &Document,
        conversion: &mut Conversion<'_>,
        name: &str,
        schema: &Value,
    ) -> Value {
        let is_part = self.body.fields.iter().any(|(own, field)| field.is_file && *own == name);
        match document.keyword(schema, "items") {
            _ if !is_part || holds(document, schema, is_file, 3) => conversion.convert(schema),
            Some(items) => schema
                .only(&["description", "minItems", "maxItems"])
                .with("type", "array".into())
                .with("items", as_file(items)),
            None => as_file(schema),
        }
    }
}

/// Whether a schema passes a test, or one of its branches or its items does.
fn holds(document: &Document, schema: &Value, test: fn(&Value) -> bool, depth: usize) -> bool {
    document.parts(schema).into_iter().any(|part| {
        let mut inner =
            part["oneOf"].items().iter().chain(part["anyOf"].items()).chain(part.get("items"));
        test(part) || (depth > 0 && inner.any(|inner| holds(document, inner, test, depth - 1)))
    })
}

/// Whether a part of a multipart body is a file, as OpenAPI 3.1 writes one: with a media type that
/// is not text and no encoding, or with no type at all. `sent_as` is the part's own content type.
fn is_raw_part(document: &Document, schema: &Value, sent_as: Option<&str>) -> bool {
    let is_binary = |part: &Value| {
        part["contentMediaType"]
            .as_str()
            .is_some_and(|name| BodyFormat::of(name) == BodyFormat::Binary)
            && !part.has("contentEncoding")
    };
    let one = document.resolved(document.keyword(schema, "items").unwrap_or(schema));
    let says_nothing =
        |(keyword, _): &Member| *keyword == "contentMediaType" || !constrains(keyword);
    let is_untyped = one.as_object().is_some_and(|members| members.iter().all(says_nothing));
    let is_json = sent_as.is_some_and(|name| BodyFormat::of(name) == BodyFormat::Json);
    holds(document, schema, is_binary, 3) || (is_untyped && !is_json && !one.has("contentEncoding"))
}
