//! Puts the compiled form of each tool in its place, wherever a request declares or names it.

mod cache;
mod free_text;
mod toolset;

use std::mem;
use std::sync::Arc;

use super::Destination;
use crate::conversation::{Choice, Mode, Request, Tool, ToolKind, ToolList};
use crate::diagnostics::Error;
use crate::json::Value;
use crate::targets::Feature;
pub(in crate::exchange) use cache::Cache;
pub(super) use free_text::as_function;
use toolset::Offer;
pub(in crate::exchange) use toolset::Toolset;

/// `None` for a request that has no tools.
pub(super) fn compile(
    request: &mut Request,
    to: &Destination<'_>,
) -> Result<Option<Arc<Toolset>>, Error> {
    let lists: Vec<&ToolList> =
        request.tool_lists().filter(|list| !list.tools.is_empty()).collect();
    if lists.is_empty() {
        if !request.tools.is_empty() && to.demands().refuses(Feature::EmptyLists) {
            request.remove_tools();
        }
        return Ok(None);
    }
    let toolset = to.gateway.cache.get(&lists, to)?;
    let mut offers = toolset.offers.iter();
    request.edit_tool_lists(|list| {
        if !list.tools.is_empty() {
            list.tools = offered(mem::take(&mut list.tools), offers.next().into_iter().flatten());
        }
    });
    let has_tools = request.tool_lists().any(ToolList::has_tools);
    check_choice(&request.choice, &toolset, has_tools)?;
    // Providers refuse an empty list.
    request.tools.retain(|list| list.has_tools() || list.json.one_or_many().is_empty());
    if !has_tools {
        request.remove_tools();
    }
    for name in &mut request.choice.names {
        if let Some(tool) = toolset.compiled.meant(name) {
            name.name = tool.wire_name().into();
            name.namespace.take_if(|_| !to.keeps_namespaces());
        }
    }
    request.renames = toolset.renames.clone();
    Ok(Some(toolset))
}

fn offered<'a>(tools: Vec<Tool>, offers: impl Iterator<Item = &'a Offer>) -> Vec<Tool> {
    let mut sent: Vec<Tool> = Vec::with_capacity(tools.len());
    for (tool, offer) in tools.into_iter().zip(offers) {
        match offer {
            Offer::Same => sent.push(tool),
            Offer::Changed { name, json } => {
                let is_flattened = tool.name.namespace.is_some() && name.namespace.is_none();
                let group = if is_flattened { Value::NULL } else { tool.group };
                sent.push(Tool { name: name.clone(), json: json.clone(), group, ..tool });
            }
            // A mark caches all tools up to its own, so it must outlive that tool.
            Offer::LeftOut => {
                if let Some(last) = sent.last_mut().filter(|last| last.kind != ToolKind::Mark) {
                    last.take_cache_mark_of(&tool);
                }
            }
        }
    }
    sent
}

/// Fails with its cause if a tool that the model must call was left out. Without that tool the request
/// would ask for something else.
fn check_choice(choice: &Choice, toolset: &Toolset, has_tools: bool) -> Result<(), Error> {
    let missing = choice.names.iter().filter(|name| toolset.compiled.meant(name).is_none());
    let is_needed = |error: &&Error| {
        (!has_tools && choice.mode == Mode::Required)
            || missing.clone().any(|name| error.tool() == Some(&name.name))
    };
    toolset.errors.iter().find(is_needed).cloned().map_or(Ok(()), Err)
}
