//! What the bindings for other languages need.

use crate::api::Stop;
use crate::check::Rule;
use crate::diagnostics::{ChangeCode, Error, ErrorCode, RepairCode};
use crate::facade::{Compiled, CompiledTool, Decoded, Earlier};
use crate::json::Json;
use crate::result::ToolResult;
use crate::run::{PendingCall, Permission, Tool, Toolbox, ToolboxBuilder};
use crate::source::{Declaration, Tools};

/// Like [`ToolResult::from_error`], for an error that comes back from another language as only its
/// code and its feedback text.
pub fn refusal(code: &str, feedback: &str) -> ToolResult {
    ToolResult::refusal(code, feedback, code == ErrorCode::InvalidArguments.as_str())
}

/// Whether a permission hook in another language must be asked about this call.
pub fn needs_permission(call: &PendingCall) -> bool {
    call.needs_permission()
}

/// Like [`PendingCall::refusal`], given the answer of a permission hook in another language.
pub fn refusal_after(call: &PendingCall, answer: Permission) -> Option<ToolResult> {
    call.refusal_after(Ok(answer))
}

/// The compiled tool of a call that waits for its result, and the call's position in its turn.
pub fn place_of(call: &PendingCall) -> Result<(&CompiledTool, usize), Error> {
    Ok((call.compiled()?, call.position()))
}

/// The name of a tool, with the prefix of its source.
pub fn prefixed_name(tool: &Tool) -> String {
    tool.full_name().to_string()
}

/// Like [`Tools::select`], by the names that [`full_name`](super::full_name) gives.
pub fn select_by_full_name(tools: Tools, keeps: impl Fn(&str) -> bool) -> Tools {
    let mut declarations = tools.into_declarations();
    declarations.retain(|declaration| match declaration {
        Declaration::Function(function) => keeps(&function.full_name()),
        Declaration::Broken(_) => false,
        Declaration::BuiltIn(_) => true,
    });
    Tools::from_declarations(declarations)
}

/// Like [`ToolboxBuilder::build`], without compiling again what `earlier` has. That must have the
/// same settings, and its tools must be the builder's tools of the same names. `names` has the full
/// name and the wire name of each tool that a model may have been shown, and those stay as they are.
pub fn build_after(
    builder: ToolboxBuilder,
    earlier: Option<&Toolbox>,
    names: &[(String, String)],
) -> Result<Toolbox, Error> {
    builder.build_after(Earlier { tools: earlier.map(Toolbox::compiled), names })
}

/// A decoded value in which each number that the schema takes for an integer is written as one.
pub fn with_plain_integers(compiled: &Compiled, decoded: &Decoded) -> Json {
    compiled.with_plain_integers(decoded)
}

/// What the code of a change or of a repair, or the name of a rule, stands for.
pub fn explanation(code: &str) -> Option<&'static str> {
    let change = ChangeCode::from_name(code).map(ChangeCode::documentation);
    let repair = RepairCode::from_name(code).map(RepairCode::documentation);
    change.or(repair).or(Rule::from_name(code).map(Rule::meaning))
}

/// Why an answer ended, as a word.
pub fn stop_name(stop: Stop) -> &'static str {
    match stop {
        Stop::Finished => "finished",
        Stop::Length => "length",
        Stop::Paused => "paused",
        Stop::Malformed => "malformed",
        Stop::Refused => "refused",
        Stop::Unknown => "unknown",
    }
}
