//! The tools that a request declares. Their schemas are for the compiler to read.

use std::sync::Arc;

use foldhash::HashMap;

use crate::json::Value;
use crate::util::Text;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ToolName {
    pub(crate) namespace: Option<Text>,
    pub(crate) name: Text,
}

/// The wire name of each tool that has another for the client, or `None` for one that is not sent.
pub(crate) type Renames = Arc<HashMap<Text, Option<Text>>>;

#[derive(Clone, Debug)]
pub(crate) struct ToolList {
    /// Where a request has the list, in its API's terms. It is empty for a list in the history.
    pub(crate) place: &'static str,
    /// The list as it was read, or null.
    pub(crate) json: Value,
    pub(crate) tools: Vec<Tool>,
    /// The id of the search that has found these tools.
    pub(crate) search: Option<Text>,
}

#[derive(Clone, Debug)]
pub(crate) struct Tool {
    pub(crate) name: ToolName,
    pub(crate) kind: ToolKind,
    /// Its declaration, which is sent as it is.
    pub(crate) json: Value,
    /// The entry of the list that holds it together with others, or null.
    pub(crate) group: Value,
    /// Whether the model is to see it only once a search has found it.
    pub(crate) is_deferred: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ToolKind {
    Function,
    /// Its input is any text, perhaps with a grammar.
    FreeText,
    /// The client's own search for deferred tools.
    Search,
    /// The provider's own search for deferred tools.
    ServerSearch,
    /// One of the provider's own, which calls name as it is named here.
    BuiltIn,
    /// One of the provider's own, which may bring functions of any name.
    Nameless,
    /// No tool, but a mark for the prompt cache or an empty group.
    Mark,
}

impl ToolName {
    pub(crate) fn new(namespace: Option<&str>, name: &str) -> Self {
        Self { namespace: namespace.map(Text::copy), name: name.into() }
    }

    /// The name after its namespace, for a target that has none.
    pub(crate) fn flattened(&self) -> Text {
        let joined = |namespace| format!("{namespace}__{}", self.name).into();
        self.namespace.as_ref().map_or_else(|| self.name.clone(), joined)
    }
}

impl From<Text> for ToolName {
    fn from(name: Text) -> Self {
        Self { namespace: None, name }
    }
}

impl ToolList {
    pub(crate) fn has_tools(&self) -> bool {
        self.tools.iter().any(|tool| tool.kind != ToolKind::Mark)
    }
}
