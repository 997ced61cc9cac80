//! An operation's parameters: where each goes, and which are not for the model.

use super::body::BodyFormat;
use super::document::{Document, Version};
use super::schemas::Conversion;
use super::style::{Format, ParameterStyle};
use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;
use crate::util::{NameMap, Text, named_enum};

named_enum! {
    pub(super) enum Location {
        Path = "path",
        Query = "query",
        Header = "header",
        Cookie = "cookie",
        /// The whole query.
        QueryString = "querystring",
    }
}

#[derive(Debug)]
pub(super) struct Parameter {
    pub(super) name: Text,
    pub(super) location: Location,
    pub(super) format: Format,
    pub(super) is_required: bool,
    /// The parameter's keys, if it is an object that lists all of them.
    pub(super) keys: Option<Vec<Text>>,
}

/// The parameters of the path item and of the operation. The operation's override the item's.
pub(super) fn declared(
    document: &Document,
    item: &Value,
    operation: &Value,
) -> Result<Vec<Value>, Error> {
    let mut all: NameMap<Value> = NameMap::default();
    for parameter in item["parameters"].items().iter().chain(operation["parameters"].items()) {
        let parameter = document.resolve_described(parameter)?;
        let (name, location) = (parameter["name"].text(), parameter["in"].text());
        if name.is_empty()
            || (Location::from_name(location).is_none() && !matches!(location, "body" | "formData"))
        {
            let message = "a parameter needs a `name`, and an `in` that says where it goes";
            return Err(Error::new(ErrorCode::InvalidOperation, message).at(parameter.span));
        }
        let key = format!(
            "{location} {}",
            if location == "header" { name.to_lowercase() } else { name.to_owned() }
        );
        all.insert(key.into(), parameter);
    }
    Ok(all.into_values().collect())
}

/// Whether it is a credential, or a header that the HTTP layer owns.
pub(super) fn is_hidden(document: &Document, parameter: &Value) -> bool {
    let (name, location) = (parameter["name"].text().to_lowercase(), parameter["in"].text());
    let root = document.root();
    let components = document.resolved(&root["components"]);
    let sections = [&components["securitySchemes"], &root["securityDefinitions"]];
    let schemes = sections.into_iter().flat_map(|section| document.resolved(section).members());
    let mut schemes = schemes.filter_map(|(_, scheme)| document.resolve(scheme).ok());
    let words: Vec<&str> = name.split(['-', '_']).collect();
    let has = |any: &[&str]| words.iter().any(|word| any.contains(word));
    let is_known = matches!(
        &*words.concat(),
        "accesstoken" | "apikey" | "apitoken" | "authtoken" | "clientsecret" | "xapikey"
    );
    match location {
        "path" | "body" | "querystring" => false,
        _ if is_known
            || schemes.any(|scheme| {
                scheme["in"].text() == location && scheme["name"].text().to_lowercase() == name
            }) =>
        {
            true
        }
        "header" => {
            let owned = [
                "accept",
                "content-type",
                "content-length",
                "cookie",
                "host",
                "connection",
                "transfer-encoding",
                "upgrade",
            ];
            owned.contains(&&*name)
                || has(&["authorization", "auth", "apikey", "secret", "password", "forwarded"])
                || name.ends_with("api-key")
                || (has(&["token"])
                    && !has(&["next", "page", "continuation", "idempotency", "sync"]))
        }
        _ => name == "token" && parameter["description"].text().to_lowercase().contains("auth"),
    }
}

/// Reads how a parameter is sent, and its schema.
pub(super) fn read(
    document: &Document,
    conversion: &mut Conversion<'_>,
    parameter: &Value,
    location: Location,
) -> Result<(Parameter, Value), Error> {
    let content = parameter["content"].members().first();
    let written = match content {
        _ if document.version == Version::Swagger && !parameter.has("schema") => {
            swagger_schema(parameter)
        }
        Some((_, media)) => document.resolve(media)?["schema"].clone(),
        None => parameter["schema"].clone(),
    };
    let default = if matches!(location, Location::Path | Location::Header) {
        ParameterStyle::Simple
    } else {
        ParameterStyle::Form
    };
    let is_json = content.is_some_and(|(media_type, _)| media_type.contains("json"));
    let location = match (location, content) {
        (Location::QueryString, Some((name, _))) if BodyFormat::of(name) == BodyFormat::Form => {
            Location::Query
        }
        _ => location,
    };
    let format = match content {
        Some(_) => Format { is_json, ..Format::of(parameter, default) },
        None if document.version == Version::Swagger => Format::of_swagger(parameter, default),
        None => Format::of(parameter, default),
    };
    let names = || {
        let parts = document.parts(&written).into_iter();
        parts
            .flat_map(|part| part["properties"].members())
            .map(|(name, _)| name.clone())
            .collect::<Vec<_>>()
    };
    let is_map = document
        .keyword(&written, "additionalProperties")
        .is_some_and(|others| others.as_bool() != Some(false));
    let keys = Some(names()).filter(|names| !names.is_empty() && !is_map);
    let schema = if written.is_null() {
        Value::typed("string").at(parameter.span)
    } else {
        conversion.convert(&written)
    };
    let name = Text::copy(parameter["name"].text());
    let is_required = parameter["required"].as_bool() == Some(true);
    Ok((Parameter { name, location, format, is_required, keys }, described(&schema, parameter)))
}

/// In Swagger 2.0 a parameter is its own schema.
pub(super) fn swagger_schema(parameter: &Value) -> Value {
    parameter.without(&["name", "in", "required", "collectionFormat", "allowEmptyValue"])
}

/// The schema, with the description and deprecation of the parameter or body that holds it.
pub(super) fn described(schema: &Value, holder: &Value) -> Value {
    let schema = if schema.as_object().is_some() {
        schema.clone()
    } else {
        Value::object([("allOf", Value::array([schema.clone()]))])
    };
    let texts = [holder, &schema].map(|value| {
        value["description"].as_text().filter(|text| !text.trim().is_empty()).cloned()
    });
    let [outer, inner] = texts;
    let schema = match crate::schema::shape::join_descriptions(outer, inner) {
        Some(text) => schema.with("description", text.into()),
        None => schema,
    };
    if holder["deprecated"].as_bool() == Some(true) {
        schema.with("deprecated", true.into())
    } else {
        schema
    }
}
