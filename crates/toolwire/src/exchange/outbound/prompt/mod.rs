//! Tools offered by prompt, for a model or a server without a tool API. It takes a request that is
//! compiled and mended already, and leaves nothing of that API in it.

mod constraint;
mod history;
mod words;

use std::mem;

use super::{Destination, output};
use crate::api::common::tools::FunctionDeclaration;
use crate::conversation::{Mode, Request, Setting};
use crate::facade::{CompiledTool, CompiledTools, Output};
use crate::json::Value;
use constraint::Form;
pub(super) use constraint::closed_object;
pub(super) use history::as_text;
pub(super) use words::as_quoted;

/// The most stop sequences that OpenAI takes.
const MOST_STOPS: usize = 4;

pub(super) fn apply(
    request: &mut Request,
    tools: Option<&CompiledTools>,
    output: Option<&Output>,
    to: &Destination<'_>,
) {
    request.turns = history::as_text(mem::take(&mut request.turns));
    let listed = tools.map(|tools| allowed(tools, request)).unwrap_or_default();
    let choice = request.choice.clone();
    request.remove_tools();
    if listed.is_empty() {
        return;
    }
    // A server that holds the answer to a schema, or to JSON, would leave no room for a call.
    let demand = output::take_as_words(request, output);
    let is_required = choice.mode == Mode::Required;
    let form = if is_required { Form::for_call(&listed, &choice, to) } else { Form::Tags };
    request.instruct(&words::instructions(&listed, &choice, &form));
    if let Some(demand) = demand.filter(|_| !is_required) {
        request.instruct(&demand);
    }
    match form {
        Form::Json { format, .. } => request.output = Some(format),
        Form::Tags => stop_at_result(request),
    }
}

/// The tools that the model may call.
fn allowed<'a>(tools: &'a CompiledTools, request: &Request) -> Vec<&'a FunctionDeclaration> {
    let choice = &request.choice;
    let is_allowed = |tool: &&FunctionDeclaration| {
        choice.mode != Mode::Forbidden
            && (choice.names.is_empty() || choice.names.iter().any(|own| own.name == tool.name))
    };
    let listed = request.tool_lists().flat_map(|list| &list.tools);
    listed
        .filter_map(|tool| tools.with_wire_name(&tool.name))
        .map(CompiledTool::parts)
        .filter(is_allowed)
        .collect()
}

fn stop_at_result(request: &mut Request) {
    let stops = request.stops();
    if stops.len() < MOST_STOPS {
        request
            .set(Setting::Stops, Value::array(stops.iter().cloned().chain([words::RESULT.into()])));
    }
}
