//! GPT writes parallel calls as one call to a tool of its own, and at times that is not taken apart.

use crate::conversation::Call;
use crate::facade::CompiledTools;
use crate::json::Value;
use crate::util::fingerprint;

const NAMES: [&str; 3] = ["multi_tool_use.parallel", "multi_tool_use_parallel", "parallel"];

/// The calls inside such a call, if each of them names a tool that was offered.
pub(crate) fn unpacked(call: &Call, tools: &CompiledTools) -> Option<Vec<Call>> {
    if !NAMES.contains(&call.name()) || !call.is_complete() || tools.has(call.name()) {
        return None;
    }
    let arguments = call.arguments_object();
    let inner = |(number, own): (usize, &Value)| {
        let mut inner =
            Call::new(own["recipient_name"].as_str()?, &own.get("parameters")?.to_string());
        inner.tool.name = tools.tool_of(&inner).ok()?.0.wire_name().into();
        inner.form = call.form;
        match call.id() {
            Some(id) if number > 0 => {
                Some(inner.with_id(&format!("c{:08x}", fingerprint(id, number as u32))))
            }
            _ if number > 0 => Some(inner),
            _ => Some(Call { tool: inner.tool, arguments: inner.arguments, ..call.clone() }),
        }
    };
    let calls: Option<Vec<Call>> =
        arguments["tool_uses"].items().iter().enumerate().map(inner).collect();
    calls.filter(|calls| !calls.is_empty())
}
