//! Writes the request that carries some samples. `requests.jsonc` has each API's part.

use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::api::common::request::{FunctionDeclaration, OutputFormat, ToolDeclaration};
use crate::api::{Api, ToolChoice};
use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Value, data_file};
use crate::schema::map_subschemas;
use crate::schema::shape::Role;
use crate::util::Text;

static DATA: LazyLock<Value> = LazyLock::new(|| data_file(include_str!("requests.jsonc")));

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// How samples are sent.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    pub(super) role: Role,
    pub(super) is_strict: bool,
    pub(super) is_classic: bool,
    /// `false` for the output of a target that has only a JSON mode. The one question then is
    /// whether the endpoint takes a schema at all.
    pub(super) has_schema: bool,
}

impl Mode {
    /// What stands before the keys of its facts in a target file.
    pub(super) fn prefix(self) -> &'static str {
        if self.role == Role::Tool { "" } else { "output." }
    }
}

/// Where an API's requests go.
#[non_exhaustive]
pub struct Address {
    /// The usual start of the path, such as `/v1`.
    pub version: &'static str,
    /// The rest of the path.
    pub path: String,
    /// The header for a key, and what stands before the key in it.
    pub key_header: (&'static str, &'static str),
    /// Other headers that the API demands.
    pub headers: Vec<(&'static str, &'static str)>,
}

/// One tool of a request. An output is sent as its schema alone.
#[derive(Clone)]
pub(super) struct TrialTool {
    pub(super) name: Text,
    pub(super) description: Text,
    pub(super) schema: Value,
}

impl TrialTool {
    pub(super) fn new(schema: Value) -> Self {
        Self { name: "probe".into(), description: "A test.".into(), schema }
    }

    /// For an endpoint that refuses the keyword `additionalProperties`.
    pub(super) fn unclosed(self) -> Self {
        fn strip(schema: &Value) -> Value {
            let schema = map_subschemas(schema, |_, child| strip(child));
            let key = "additionalProperties";
            // `without` would turn a boolean schema into an object.
            if schema.has(key) { schema.without(&[key]) } else { schema }
        }
        Self { schema: strip(&self.schema), ..self }
    }
}

/// An object that even the strictest mode takes: closed, and with all of its properties required.
pub(super) fn closed_object(properties: impl IntoIterator<Item = (Text, Value)>) -> Value {
    let properties = Value::object(properties);
    let names = Value::array(properties.members().iter().map(|(name, _)| name.clone().into()));
    let object = Value::typed("object").with("properties", properties).with("required", names);
    object.with("additionalProperties", false.into())
}

pub(super) struct Requests {
    pub(super) api: Api,
    pub(super) model: String,
    facts: &'static Value,
}

impl Requests {
    pub(super) fn new(api: Api, model: &str) -> Result<Self, Error> {
        let facts = DATA.get(api.as_str()).ok_or_else(|| {
            Error::new(ErrorCode::Unsupported, format!("{api} has no model to probe"))
        })?;
        Ok(Self { api, model: model.to_owned(), facts })
    }

    pub(super) fn address(&self) -> Address {
        let facts = self.facts;
        // Gemini lists its models under names that repeat this step of the path.
        let model = utf8_percent_encode(self.model.trim_start_matches("models/"), IN_PATH);
        let headers = facts["headers"].members().iter();
        Address {
            version: facts["version"].text(),
            path: facts["path"].text().replace("{model}", &model.to_string()),
            key_header: (facts["key"][0].text(), facts["key"][1].text()),
            headers: headers.map(|(name, value)| (name.as_str(), value.text())).collect(),
        }
    }

    /// The ways to keep an answer short.
    pub(super) fn token_limits(&self) -> &'static [Value] {
        self.facts["token_limits"].items()
    }

    pub(super) fn body(
        &self,
        tools: &[TrialTool],
        mode: Mode,
        token_limit: &Value,
    ) -> Result<String, Error> {
        let Mode { is_strict, is_classic, .. } = mode;
        let fields = match tools {
            [TrialTool { name, schema, .. }] if mode.role != Role::Tool => {
                let output = OutputFormat { name, schema, is_strict, is_classic };
                self.api.requests().output_fields(&output)
            }
            _ => {
                let functions: Vec<_> = tools.iter().map(|tool| declaration(tool, mode)).collect();
                let entries = functions.iter().map(ToolDeclaration::Function);
                let list = self.api.requests().layout().tool_list(entries);
                self.api.tool_fields(list, ToolChoice::Auto)?
            }
        };
        let is_in_path = self.facts["path"].text().contains("{model}");
        let model = Value::sparse([("model", (!is_in_path).then(|| self.model.clone().into()))]);
        Ok([&self.facts["body"], token_limit, &fields].into_iter().fold(model, merged).to_string())
    }
}

fn declaration(tool: &TrialTool, mode: Mode) -> FunctionDeclaration {
    let is_empty = tool.schema["properties"].as_object().is_some_and(<[_]>::is_empty);
    FunctionDeclaration {
        name: tool.name.clone(),
        description: Some(tool.description.clone()),
        schema: tool.schema.clone(),
        has_parameters: !is_empty,
        is_strict: mode.is_strict,
        is_target_strict: mode.is_strict,
        is_classic: mode.is_classic,
        fields: Vec::new(),
        namespace: None,
    }
}

/// One object with the members of another. Where both have an object, those are merged too.
pub(super) fn merged(object: Value, other: &Value) -> Value {
    other.members().iter().fold(object, |object, (key, value)| match object.get(key) {
        Some(own) if own.as_object().and(value.as_object()).is_some() => {
            object.with(key, merged(own.clone(), value))
        }
        _ => object.with(key, value.clone()),
    })
}
