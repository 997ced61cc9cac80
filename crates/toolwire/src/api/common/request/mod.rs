//! Tools and structured output in a request.
//!
//! An API says where they stand in a [`Layout`]. Both [`read`] and [`write`](mod@write) go by
//! that, so whatever toolwire writes it can also read.

pub(crate) mod read;
mod write;

use crate::api::Api;
use crate::json::Value;
use crate::util::Text;
pub(crate) use write::{FunctionDeclaration, ToolDeclaration};

pub(crate) trait RequestFormat: Sync {
    fn layout(&self) -> &'static Layout;

    /// The request's fields for this list of tools, or `None` if the API cannot express the choice.
    fn tool_fields(&self, tools: Value, choice: ToolChoice<'_>) -> Option<Value>;

    /// The request's fields that ask for an answer with this schema.
    fn output_fields(&self, output: &OutputFormat<'_>) -> Value;

    /// The request's fields that ask for JSON of any shape. They are empty where the API has no
    /// such mode, and the prompt alone must do.
    fn json_mode_fields(&self, output: &OutputFormat<'_>) -> Value;

    /// The request's fields that hold these instructions.
    fn system_fields(&self, text: Value) -> Value;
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
    /// The type of the item with which the model asks for them.
    pub(crate) search_type: &'static str,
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

/// A compiled structured output.
pub(crate) struct OutputFormat<'a> {
    pub(crate) name: &'a Text,
    pub(crate) schema: &'a Value,
    pub(crate) is_strict: bool,
    pub(crate) is_classic: bool,
}

impl OutputFormat<'_> {
    /// `{"name", "schema", "strict"}`, as OpenAI has it.
    pub(crate) fn described(&self) -> Value {
        Value::object([
            ("name", self.name.clone().into()),
            ("schema", self.schema.clone()),
            ("strict", self.is_strict.into()),
        ])
    }
}

/// `{"tools": tools}`, with the choice beside it under `key` if there is one to state.
pub(crate) fn tools_and_choice(tools: Value, key: &'static str, choice: Option<Value>) -> Value {
    Value::sparse([("tools", Some(tools)), (key, choice)])
}
