//! Tools offered by prompt, for a model or a server without a tool API. It takes a request that is
//! compiled and mended already, and leaves nothing of that API in it.

mod constraint;
mod history;
mod words;

use super::dialect::Dialect;
use super::request::{Choice, Mode, Toolset, fields};
use crate::facade::Output;
use crate::json::Value;
use crate::options::Options;
use crate::targets::Target;
use constraint::Form;
pub(super) use history::as_text;

/// The most stop sequences that OpenAI takes.
const STOPS: usize = 4;

/// A tool as the prompt lists it.
struct Listed {
    name: Value,
    description: Option<Value>,
    schema: Value,
    examples: Option<Value>,
}

pub(super) struct Prompt<'a> {
    pub(super) dialect: Dialect,
    pub(super) target: &'a Target,
    pub(super) options: &'a Options,
    pub(super) choice: &'a Choice,
}

impl Prompt<'_> {
    pub(super) fn apply(
        &self,
        request: &Value,
        tools: Option<&Toolset>,
        output: Option<&Output>,
    ) -> Value {
        let dialect = self.dialect;
        let mut request = request.mapped(dialect.history.key, |history| {
            history.with_items(as_text(history.one_or_many(), dialect))
        });
        let native =
            dialect.api.requests().layout().tool_lists.iter().chain(dialect.request.beside_tools);
        request = native.fold(request, |request, path| request.removed(path));

        let listed = tools.map(|tools| self.listed(tools)).unwrap_or_default();
        if listed.is_empty() {
            return request;
        }
        let is_required = self.choice.mode == Mode::Required;
        // A server that holds the answer to a schema, or to JSON, would leave no room for a call.
        let asks_for_json =
            |path: &&str| fields::spelled(&request, path).to_string().contains("json");
        let demand = match output.filter(|output| !output.has_only_json_mode()) {
            Some(output) => Some(output.demand()),
            None => {
                dialect.text.formats.iter().any(asks_for_json).then(|| words::ANY_JSON.to_owned())
            }
        };
        if is_required || demand.is_some() {
            request = fields::without(request, dialect.text.formats);
        }
        let form = if is_required { Form::for_call(&listed, self) } else { Form::Tags };
        let text = words::instructions(&listed, self.choice, &form);
        request = fields::with_system_text(&request, &text, dialect);
        if let Some(demand) = demand.filter(|_| !is_required) {
            request = fields::with_system_text(&request, &words::unless_calling(&demand), dialect);
        }
        match (form, dialect.text.stops) {
            (Form::Json { fields, .. }, _) => fields::merged(&request, &fields),
            (Form::Tags, Some(path)) if fields::spelled(&request, path).items().len() < STOPS => {
                fields::merged(&request, &Value::nested(path, Value::array([words::RESULT.into()])))
            }
            (Form::Tags, _) => request,
        }
    }

    /// The tools that the model may call.
    fn listed(&self, tools: &Toolset) -> Vec<Listed> {
        let functions = tools.compiled.iter().map(|tool| Listed {
            name: tool.parts().name.clone().into(),
            description: tool.parts().description.clone().map(Value::from),
            schema: tool.parts().schema.clone(),
            examples: tool
                .parts()
                .fields
                .iter()
                .find(|(key, _)| *key == "input_examples")
                .map(|(_, examples)| examples.clone()),
        });
        let custom = tools.custom.iter().map(|tool| Listed {
            name: tool["name"].clone(),
            description: tool.get("description").cloned(),
            schema: words::free_text_schema(tool),
            examples: None,
        });
        let Choice { mode, names, .. } = self.choice;
        let is_allowed = |tool: &Listed| {
            *mode != Mode::Forbidden
                && (names.is_empty() || names.iter().any(|name| *name == tool.name.text()))
        };
        functions.chain(custom).filter(is_allowed).collect()
    }
}
