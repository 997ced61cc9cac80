//! A request's output schema, compiled in its place. For a target with only a JSON mode, it goes into
//! the system text.

use foldhash::HashSet;

use super::Destination;
use crate::conversation::{OutputFormat, OutputSchema, Request};
use crate::diagnostics::Error;
use crate::facade::Output;
use crate::json::{Strictness, parse_within};
use crate::source::Source;
use crate::util::Text;

/// Compiles the request's output schema, if it has one. After an error the request is unchanged.
pub(super) fn compile(
    request: &mut Request,
    to: &Destination<'_>,
) -> Result<Option<Output>, Error> {
    let Some(OutputFormat::Schema(own)) = &request.output else { return Ok(None) };
    let (target, options) =
        (to.provider.target_for(own.is_strict, own.is_classic), &to.gateway.options);
    let text = Text::copy(&own.schema.verbatim_text());
    let schema = parse_within(&text, Strictness::File, &options.limits)
        .map_err(|error| error.in_text(&text))?;
    let output =
        Source::made(schema).holding_tools(false).schema()?.output_with(target, options)?;
    if output.has_only_json_mode() {
        request.output = Some(OutputFormat::AnyJson);
    } else {
        let legal = |name: &Text| {
            target.tool_capabilities().tool_names.first_free(name, &HashSet::default(), "schema")
        };
        let name = own.name.as_ref().map(legal);
        request.output = Some(OutputFormat::Schema(OutputSchema { name, ..output.schema() }));
    }
    Ok(Some(output))
}

/// Takes the request's output format away, and gives the words that ask for it while leaving room for a call.
pub(super) fn take_as_words(request: &mut Request, output: Option<&Output>) -> Option<String> {
    request.output.take()?;
    let demand = output
        .map_or_else(|| "Answer with one JSON object and nothing else.".to_owned(), Output::demand);
    Some(format!("When you call no tool: {demand}"))
}

/// A plain JSON mode tells the model nothing of the schema.
pub(super) fn describe(request: &mut Request, output: Option<&Output>) {
    if let Some(output) = output.filter(|output| {
        output.has_only_json_mode() && matches!(request.output, Some(OutputFormat::AnyJson))
    }) {
        request.instruct(&output.demand());
    }
}
