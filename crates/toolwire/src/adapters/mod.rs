//! Helpers that toolwire's own command, proxy and bindings share, so that none of them needs logic
//! of its own.
//!
//! This is not part of the API, and may change in any release.

mod judging;
mod tree;

pub use judging::{check_behind, targets_to_check};
pub use tree::Tree;

use crate::api::common::ResultKey;
pub use crate::api::framing::{Frame, SseDecoder};
use crate::api::{Api, Response};
use crate::check::{Finding, Rule};
use crate::conversation::{ArgumentForm, Call};
use crate::decode::ToolNames;
pub use crate::diagnostics::ErrorRow;
use crate::diagnostics::{Change, ChangeCode, Error, ErrorCode, RepairCode};
pub use crate::exchange::{AnswerEnd, PassedAnswer};
use crate::exchange::{Gateway, Headers, Report};
use crate::facade::{Compiled, CompiledTool, CompiledTools, Decoded, Earlier, Output};
pub use crate::facade::{Logged, LoggedError};
use crate::json::{Json, Value};
pub use crate::limits::{INPUT_BYTES, SOURCE_NESTING};
use crate::options::Options;
use crate::result::ToolResult;
#[cfg(feature = "openapi")]
pub use crate::source::openapi::with_neighbours;
use crate::source::{Declaration, Tools};
use crate::targets::{Chosen, Provider, Quota, Target, is_provider, provider_names};
pub use crate::targets::{Client, listed_names};
use crate::text_calls::has_call;
use crate::util::did_you_mean;
pub use crate::util::inert;

/// What `toolwire probe` needs.
pub mod probe {
    pub use crate::api::Address;
    pub use crate::probe::{Answer, Comparison, Endpoint, Findings, Probe, Reading};
}

/// A call as `{"id", "name", "arguments"}`, with its arguments in the form that the API sent.
pub fn call_row(api: Api, call: &Call) -> Json {
    let is_text = api.model().is_ok_and(|api| api.rules().arguments == ArgumentForm::Text);
    let parsed = (!is_text).then(|| call.arguments().parse::<Json>().ok()).flatten();
    let object = parsed.map(|json| json.0).filter(|value| value.as_object().is_some());
    Json(Value::sparse([
        ("id", Some(call.id_value())),
        ("name", Some(call.name().into())),
        ("arguments", object.or_else(|| Some(call.arguments().into()))),
        ("incomplete", (!call.is_complete()).then(|| true.into())),
        ("custom", call.is_custom().then(|| true.into())),
        ("namespace", call.namespace().map(Value::from)),
        ("caller", call.caller().map(|caller| caller.0.clone())),
        ("toolset_name", call.toolset_name().map(Value::from)),
    ]))
}

/// Whether a response says that it ended in order to call tools, and has no call.
pub fn lacks_announced_call(response: &Response) -> bool {
    response.calls().is_empty() && response.announces_calls()
}

/// Whether a finished response has no call, but the markers of one in its text.
pub fn has_unread_call(response: &Response) -> bool {
    response
        .answer()
        .is_ok_and(|text| response.calls().is_empty() && has_call(text, Default::default()))
}

/// Whether the output's fields state its schema in words.
pub fn has_only_json_mode(output: &Output) -> bool {
    output.has_only_json_mode()
}

/// The call's field (`id` or `name`) that a result in this API must repeat, if the call lacks it.
pub fn missing_for_reply(api: Api, call: &Call) -> Option<&'static str> {
    match api.model().ok()?.rules().result_key {
        ResultKey::Id => call.id().is_none().then_some("id"),
        ResultKey::Name => call.name().is_empty().then_some("name"),
        ResultKey::Order => None,
    }
}

/// The tool that [`CompiledTools::decode`] would take for this call.
pub fn tool_of<'a>(tools: &'a CompiledTools, call: &Call) -> Result<&'a CompiledTool, Error> {
    tools.tool_of(call).map(|(tool, _)| tool)
}

/// Like [`CompiledTools::decode`], but it also gives arguments that fail only the constraints on strings, for a
/// caller whose own validator has the last word on those. Such a validator may coerce `"no"` to `true`, so it is
/// never given a wrong type.
pub fn decode_call_even_if_invalid<'a>(
    tools: &'a CompiledTools,
    call: &Call,
) -> Result<(&'a CompiledTool, Decoded), Error> {
    tools.decode(call).or_else(|error| {
        let (tool, decoded) = tools.decode_invalid(call, &error).ok_or(error)?;
        let verdict =
            tool.compiled().decoder().validate_but_strings(&decoded.value().0, call.arguments());
        verdict.map_err(|error| error.in_tool(tool.full_name())).map(|()| (tool, decoded))
    })
}

/// Likewise for [`Compiled::decode`].
pub fn decode_even_if_invalid(compiled: &Compiled, text: &str) -> Result<Decoded, Error> {
    compiled.decode(text).or_else(|error| {
        let decoded = compiled.restore_invalid(text, &error, ToolNames::default()).ok_or(error)?;
        compiled.decoder().validate_but_strings(&decoded.value().0, text).map(|()| decoded)
    })
}

/// A response's text, unless it is a refusal or was cut off.
pub fn whole_answer(response: &Response) -> Result<&str, Error> {
    response.answer()
}

/// What the code of a change or of a repair, or the name of a rule, stands for.
pub fn explanation(code: &str) -> Option<&'static str> {
    let change = ChangeCode::from_name(code).map(ChangeCode::documentation);
    let repair = RepairCode::from_name(code).map(RepairCode::documentation);
    change.or(repair).or(Rule::from_name(code).map(Rule::meaning))
}

/// Like [`CompiledTools::report`], for a caller that only counts.
pub fn report_without_paths(tools: &CompiledTools) -> Vec<Change> {
    tools.report_without_paths()
}

/// Like [`Tools::check`], but it hands over each finding as it is made, with its tool's position.
pub fn check_each(
    tools: &Tools,
    targets: &[Target],
    options: &Options,
    report: impl FnMut(Option<usize>, Finding),
) {
    crate::check::check(tools.declarations(), targets, options, report);
}

/// Fails if the document's tools together would be too large to compile.
#[cfg(feature = "openapi")]
pub fn check_size(api: &crate::source::openapi::OpenApi) -> Result<(), Error> {
    api.check_size()
}

/// Like [`Tools::join`] for many sources, at a cost that grows only with their number.
pub fn join_tools(all: Vec<Tools>) -> Tools {
    let declarations = all.into_iter().flat_map(Tools::into_declarations).collect();
    Tools::new().join(Tools::from_declarations(declarations))
}

/// Compiles a server's tools for its list. `names` has the own and the listed name of some tools.
pub fn compile_list(
    tools: &Tools,
    target: &Target,
    options: &Options,
    names: &[(String, String)],
) -> CompiledTools {
    let earlier = Earlier { tools: None, names };
    CompiledTools::new(tools.declarations(), target, Api::Mcp, options, earlier)
}

/// The full name of each function.
pub fn tool_names(tools: &Tools) -> impl Iterator<Item = String> {
    tools.declarations().iter().filter_map(|declaration| match declaration {
        Declaration::Function(function) => Some(function.full_name().to_string()),
        _ => None,
    })
}

/// The full name of each function, and about how many tokens a model reads for it.
pub fn tool_tokens(tools: &Tools) -> impl Iterator<Item = (String, usize)> {
    let functions = tools.declarations().iter().filter_map(Declaration::function);
    functions.map(|function| (function.full_name().to_string(), function.estimated_tokens()))
}

/// How many functions the target takes in one request.
pub fn tool_limit(target: &Target) -> usize {
    target.tool_capabilities().limit(Quota::Tools)
}

/// Like [`ToolResult::from_mcp`], but an object that is no `CallToolResult` is kept as data.
pub fn any_mcp_result(result: &Json) -> Result<ToolResult, Error> {
    ToolResult::read_mcp(&result.0).or_else(|error| ToolResult::stray_mcp(&result.0).ok_or(error))
}

/// Like [`Target::for_provider`], and with the reason as a sentence.
///
/// # Errors
///
/// [`ErrorCode::UnknownTarget`] for a provider that is neither a URL nor a known name, since that is
/// likely a slip.
pub fn choose_target(provider: Option<&str>, model: &str) -> Result<(Target, String), Error> {
    if let Some(name) = provider.filter(|provider| !is_provider(provider)) {
        let error = Error::new(ErrorCode::UnknownTarget, format!("there is no provider `{name}`"));
        let url = || "give its URL".to_owned();
        return Err(error.suggest(did_you_mean(name, provider_names()).unwrap_or_else(url)));
    }
    let Chosen { target, reason, .. } = Chosen::new(provider.unwrap_or_default(), None, model);
    let own = match &target.model_facts()[..] {
        [] => String::new(),
        keys => format!("; its file has facts for this model: {}", keys.join(", ")),
    };
    let reason = format!("{}, because {reason}{own}", target.name());
    Ok((target, reason))
}

/// The target that a gateway chooses for this provider and this model.
pub fn gateway_target(provider: &str, model: &str) -> Target {
    Provider::choose(provider, None, model).target
}

/// The path at which a gateway passes on a request that asks no model, or `None` if it must not.
pub fn other_path<'a>(
    gateway: &Gateway,
    upstream: &str,
    path: &'a str,
    headers: &Headers,
) -> Option<&'a str> {
    gateway.other_path(upstream, path, headers)
}

/// Whether the provider has answered with an error, also within a stream.
pub fn has_provider_error(report: &Report) -> bool {
    report.provider_error.is_some()
}

/// `None` until the client has had its answer's end.
pub fn answer_end(report: &Report) -> Option<AnswerEnd> {
    report.answer_end
}
