//! Writes the request that carries some samples.

use crate::api::common::request::merged;
use crate::api::common::tools::{FunctionDeclaration, ToolDeclaration};
use crate::api::{Address, Api, ModelApi, ToolChoice};
use crate::conversation::{OutputSchema, Request, Role as Speaker, Setting, Turn};
use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;
use crate::schema::map_subschemas;
use crate::schema::shape::Role;
use crate::util::Text;

/// The most tokens that an answer may have. Some APIs take no lower limit.
const ANSWER_TOKENS: u8 = 16;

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
    format: &'static dyn ModelApi,
}

impl Requests {
    pub(super) fn new(api: Api, model: &str) -> Result<Self, Error> {
        let unsupported =
            |_| Error::new(ErrorCode::Unsupported, format!("{api} has no model to probe"));
        Ok(Self { api, model: model.to_owned(), format: api.model().map_err(unsupported)? })
    }

    pub(super) fn address(&self) -> Address {
        self.api.address(&self.model, false)
    }

    /// The paths to the fields that keep an answer short. An endpoint may take only one of them.
    pub(super) fn token_limits(&self) -> Vec<&'static str> {
        let settings = self.format.places().settings.iter();
        settings
            .filter(|(setting, _)| *setting == Setting::OutputTokens)
            .map(|(_, path)| *path)
            .collect()
    }

    pub(super) fn body(
        &self,
        tools: &[TrialTool],
        mode: Mode,
        token_limit: &str,
    ) -> Result<String, Error> {
        let Mode { is_strict, is_classic, .. } = mode;
        let fields = match tools {
            [TrialTool { name, schema, .. }] if mode.role != Role::Tool => {
                let (name, schema) = (Some(name.clone()), schema.clone());
                self.format.output_fields(&OutputSchema {
                    name,
                    description: None,
                    schema,
                    is_strict,
                    is_classic,
                })
            }
            _ => {
                let functions: Vec<_> = tools.iter().map(|tool| declaration(tool, mode)).collect();
                let list =
                    self.api.layout().tool_list(functions.iter().map(ToolDeclaration::Function));
                self.api.tool_fields(list, ToolChoice::Auto)?
            }
        };
        let turns = vec![Turn::saying(Speaker::User, "Answer in JSON.")];
        let request = self.format.write(&Request {
            model: self.model.as_str().into(),
            turns,
            ..Request::default()
        });
        Ok(merged(&request.with_path(token_limit, Value::integer(ANSWER_TOKENS)), &fields)
            .to_string())
    }
}

fn declaration(tool: &TrialTool, mode: Mode) -> FunctionDeclaration {
    let TrialTool { name, description, schema } = tool.clone();
    FunctionDeclaration {
        has_parameters: !schema["properties"].as_object().is_some_and(<[_]>::is_empty),
        is_strict: mode.is_strict,
        is_target_strict: mode.is_strict,
        is_classic: mode.is_classic,
        ..FunctionDeclaration::plain(name, Some(description), schema)
    }
}
