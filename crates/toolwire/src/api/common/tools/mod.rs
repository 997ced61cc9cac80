//! How an API declares tools and asks for structured output.
//!
//! An API says where they stand in a [`Layout`]. Both [`read`] and [`write`](mod@write) go by
//! that, so whatever toolwire writes it can also read.

mod entry;
mod list;
pub(crate) mod read;
mod write;

use crate::api::Api;
use crate::conversation::{Choice, Mode, OutputSchema, ToolName};
use crate::json::Value;
pub(crate) use write::{FunctionDeclaration, ToolDeclaration};

pub(crate) trait ToolFormat: Sync {
    fn layout(&self) -> &'static Layout;

    /// The request's fields for a choice, or `None` if the API cannot express it.
    fn choice_fields(&self, choice: &Choice) -> Option<Value>;

    /// The request's fields that ask for an answer with this schema.
    fn output_fields(&self, output: &OutputSchema) -> Value;
}

/// Where things stand in an API's request. A path is keys with dots between them. Of several, the
/// first is the one that is written.
pub(crate) struct Layout {
    /// The paths to the list of tools.
    pub(crate) tool_lists: &'static [&'static str],
    pub(crate) later_tools: Option<LaterTools>,
    /// Whether the list is a document of its own, `{"tools": […]}`, and no field of a request. A
    /// client reads such a listing, so its tools also get their output schemas.
    pub(crate) is_listing: bool,
    /// The entry of the list that holds several functions, if the API has one.
    pub(crate) group: Option<GroupLayout>,
    /// Whether a function's entry says `"type": "function"`.
    pub(crate) has_type: bool,
    /// The key under which an entry holds its function, unless the entry is the function.
    pub(crate) wrapper: Option<&'static str>,
    /// The paths from a function to its schema.
    pub(crate) schemas: &'static [&'static str],
    /// The key for a schema in Gemini's classic dialect, where that has a key of its own.
    pub(crate) classic_schema: Option<&'static str>,
    pub(crate) strict: StrictFlag,
    pub(crate) other_fields: OtherFields,
    /// What the API's tools that are no functions look like.
    pub(crate) built_in: Option<BuiltInForm>,
    /// The paths to an output schema, or to the object that holds it under `schema`.
    pub(crate) outputs: &'static [&'static str],
}

/// Where the history of a request declares further tools, each time under `tools`.
pub(crate) struct LaterTools {
    pub(crate) history: &'static str,
    pub(crate) item_types: &'static [&'static str],
}

pub(crate) struct GroupLayout {
    /// The `type` of a named group. Without one, all functions go into a single group.
    pub(crate) namespace_type: Option<&'static str>,
    /// The keys under which a group lists its tools.
    pub(crate) lists: &'static [&'static str],
}

/// When a function gets the field `strict`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StrictFlag {
    Never,
    WhenTrue,
    OnStrictTargets,
    Always,
}

/// Which fields a function may have beside its name, description and schema.
pub(crate) enum OtherFields {
    Any,
    /// Those in `known`, and any field of a tool that was written in the form of this API.
    Only {
        known: &'static [&'static str],
        form: Option<Api>,
    },
}

/// The forms of tools that are no functions, such as a provider's own web search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BuiltInForm {
    /// `{"type": "web_search"}`
    Typed,
    /// `{"type": "web_search_20250305"}`
    Dated,
    /// `{"googleSearch": {}}`
    Keyed,
    /// `{"cachePoint": {…}}`
    Converse,
}

/// Whether the model must call a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolChoice<'a> {
    /// It decides.
    Auto,
    /// It must not.
    None,
    /// It must call some tool.
    Required,
    /// It must call the tool that has this name in its source.
    Tool(&'a str),
}

impl ToolChoice<'_> {
    pub(crate) fn to_choice(self) -> Choice {
        let (mode, name) = match self {
            Self::Auto => (Mode::Auto, None),
            Self::None => (Mode::Forbidden, None),
            Self::Required => (Mode::Required, None),
            Self::Tool(name) => (Mode::Required, Some(ToolName::new(None, name))),
        };
        Choice { mode, names: Vec::from_iter(name), is_one_call: false }
    }
}

/// `{"name", "schema", "strict"}`, as OpenAI has it.
pub(crate) fn described(output: &OutputSchema) -> Value {
    Value::object([
        ("name", output_name(output)),
        ("schema", output.schema.clone()),
        ("strict", output.is_strict.into()),
    ])
}

pub(crate) fn output_name(output: &OutputSchema) -> Value {
    output.name.clone().unwrap_or("response_schema".into()).into()
}

/// The fields of an API in which the model always decides.
pub(crate) fn no_choice(choice: &Choice) -> Option<Value> {
    (choice.mode == Mode::Auto && choice.names.is_empty()).then(Value::empty_object)
}
