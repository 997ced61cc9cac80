//! A request's output schema, compiled in its place. For a target with only a JSON mode, it goes into
//! the system text.

use foldhash::HashSet;

use super::Destination;
use crate::conversation::{OutputFormat, OutputSchema, Request};
use crate::diagnostics::Error;
use crate::facade::Output;
use crate::json::{Strictness, parse_within};
use crate::source::{Source, wrapped_array};
use crate::util::Text;

const ANY_JSON: &str = "Answer with one JSON object and nothing else.";

/// Compiles the request's output schema, if it has one. After an error the request is unchanged.
pub(super) fn compile(
    request: &mut Request,
    to: &Destination<'_>,
) -> Result<Option<Output>, Error> {
    let Some(OutputFormat::Schema(own)) = &request.output else { return Ok(None) };
    let (target, options) = (
        to.provider.target_for(own.is_strict, own.is_classic && !to.is_translated()),
        &to.gateway.options,
    );
    let text = Text::copy(&own.schema.verbatim_text());
    let schema = parse_within(&text, Strictness::File, &options.limits)
        .map_err(|error| error.in_text(&text))?;
    // Compiling an array puts the same wrapper on again, and decoding takes it off.
    let array = to.gateway.unwraps_items.then(|| wrapped_array(&schema, own.is_classic));
    let schema = array.flatten().unwrap_or(schema);
    let output =
        Source::made(schema).holding_tools(false).schema()?.output_with(target, options)?;
    // The description stays in its field only while the client's own JSON holds the schema.
    let mut description = own.description.clone();
    let moved = description.take_if(|_| to.is_translated() || output.has_only_json_mode());
    if output.has_only_json_mode() {
        request.output = Some(OutputFormat::AnyJson);
    } else {
        let legal = |name: &Text| {
            target.tool_capabilities().tool_names.first_free(name, &HashSet::default(), "schema")
        };
        let name = own.name.as_ref().map(legal);
        request.output =
            Some(OutputFormat::Schema(OutputSchema { name, description, ..output.schema() }));
    }
    if let Some(description) = moved {
        request.instruct(&about_answer(&description));
    }
    Ok(Some(output))
}

fn about_answer(description: &str) -> String {
    format!("The JSON answer: {description}")
}

/// Takes the request's output format away, and gives the words that ask for it while leaving room for a call.
pub(super) fn take_as_words(request: &mut Request, output: Option<&Output>) -> Option<String> {
    let format = request.output.take()?;
    let mut demand = output.map_or_else(|| ANY_JSON.to_owned(), Output::demand);
    if let OutputFormat::Schema(OutputSchema { description: Some(own), .. }) = format {
        demand = format!("{demand}\n{}", about_answer(&own));
    }
    Some(format!("When you call no tool: {demand}"))
}

/// A plain JSON mode tells the model nothing of the schema. Some APIs have no such mode, and others demand
/// that the prompt asks for JSON too.
pub(super) fn describe(request: &mut Request, output: Option<&Output>, to: &Destination<'_>) {
    match output {
        _ if !matches!(request.output, Some(OutputFormat::AnyJson)) => {}
        Some(output) if output.has_only_json_mode() => request.instruct(&output.demand()),
        None if to.is_translated() && !to.gateway.prompts_tools => request.instruct(ANY_JSON),
        _ => {}
    }
}
