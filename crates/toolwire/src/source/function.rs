//! One tool, as it was read.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Schema, Source};
use crate::api::Api;
use crate::api::common::tools::{BuiltInForm, read};
use crate::diagnostics::{Error, Log};
use crate::json::{Member, Value};
use crate::schema::upgrade;
use crate::util::{Text, estimate_tokens};

#[derive(Clone, Debug)]
pub(crate) enum Declaration {
    Function(Arc<Function>),
    BuiltIn(BuiltIn),
    /// A tool that could not be read. It is kept, to be reported when the others are compiled.
    Broken(Error),
}

impl Declaration {
    pub(crate) fn function(&self) -> Option<&Function> {
        if let Self::Function(function) = self { Some(function) } else { None }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub(crate) name: Text,
    pub(crate) prefix: Option<Text>,
    pub(crate) description: Option<Text>,
    pub(crate) parameters: Schema,
    /// The declaration's other fields, such as `annotations` or `outputSchema`.
    pub(crate) fields: Vec<Member>,
    /// The API whose form it was written in, if the form tells.
    pub(crate) origin: Option<Api>,
    /// The Responses API's namespace that the tool was declared in.
    pub(crate) namespace: Option<Value>,
    /// Whether a tool outside its namespace has the same name.
    pub(crate) shares_name: bool,
    pub(crate) source: Source,
    /// An OpenAPI operation's output schema, which is costly and so is worked out only when needed.
    pub(crate) output: Option<Lazy>,
    /// What reading changed.
    pub(crate) log: Log,
}

#[derive(Clone)]
pub(crate) struct Lazy(pub(crate) Arc<dyn Fn() -> Option<Value> + Send + Sync>);

impl std::fmt::Debug for Lazy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Lazy")
    }
}

impl Function {
    /// The object in the source that has the tool's name, inside any envelope.
    pub(crate) fn declared(&self) -> &Value {
        read::function(&self.source.root).0
    }

    /// The tool's other fields for MCP. The output schema is upgraded to draft 2020-12, the only
    /// draft that stricter clients take.
    pub(crate) fn mcp_fields(&self) -> Vec<Member> {
        let field = |(key, value): &Member| {
            (key.clone(), if *key == "outputSchema" { upgrade(value) } else { value.clone() })
        };
        let output = self.output.as_ref().and_then(|Lazy(work_out)| work_out());
        self.fields
            .iter()
            .map(field)
            .chain(output.map(|schema| ("outputSchema".into(), schema)))
            .collect()
    }

    /// About how many tokens a model reads for this tool. Its other fields reach no model.
    pub(crate) fn estimated_tokens(&self) -> usize {
        let declaration = Value::sparse([
            ("name", Some(self.full_name().into())),
            ("description", self.description.clone().map(Value::from)),
            ("parameters", Some(self.parameters.written().clone())),
        ]);
        estimate_tokens(&declaration.to_string())
    }

    pub(crate) fn namespace_name(&self) -> Option<&str> {
        self.namespace.as_ref()?["name"].as_str()
    }

    /// The name that tells it from every other tool: its prefixed name, after its namespace if
    /// that is needed.
    pub(crate) fn full_name(&self) -> Text {
        match self.namespace_name().filter(|_| self.shares_name) {
            Some(namespace) => format!("{namespace}__{}", self.prefixed_name()).into(),
            None => self.prefixed_name(),
        }
    }

    pub(crate) fn prefixed_name(&self) -> Text {
        self.prefix
            .as_ref()
            .map_or(self.name.clone(), |prefix| format!("{prefix}__{}", self.name).into())
    }
}

/// A tool that is not a function, such as a provider's own web search.
#[derive(Clone, Debug)]
pub(crate) struct BuiltIn {
    pub(crate) name: Text,
    pub(crate) form: BuiltInForm,
    pub(crate) declaration: Value,
}

/// Marks the functions whose name is also used in another namespace, or outside any.
pub(super) fn separate_namespaces(declarations: &mut [Declaration]) {
    let functions = || declarations.iter().filter_map(Declaration::function);
    if functions().all(|function| function.namespace.is_none()) {
        return;
    }
    // For each name, the first namespace that has it, and whether another has it too.
    let mut names: HashMap<Text, (Option<Text>, bool)> = HashMap::default();
    for function in functions() {
        let own = function.namespace_name().map(Text::copy);
        let (first, is_shared) =
            names.entry(function.prefixed_name()).or_insert((own.clone(), false));
        *is_shared |= *first != own;
    }
    for declaration in declarations {
        if let Declaration::Function(function) = declaration
            && names[&function.prefixed_name()].1
        {
            Arc::make_mut(function).shares_name = true;
        }
    }
}
