//! Puts the compiled form of each tool in its place, wherever a request declares or names it.

mod cache;
mod deferred;
mod families;
mod free_text;
mod hiding;
mod toolset;

use std::mem;
use std::sync::Arc;

use super::{Changes, Destination};
use crate::conversation::{Choice, Mode, Request, Tool, ToolKind, ToolList};
use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;
use crate::targets::Feature;
pub(in crate::exchange) use cache::Cache;
pub(in crate::exchange) use deferred::lower as lower_deferred;
pub(super) use free_text::as_function;
use hiding::Hiding;
use toolset::Offer;
pub(in crate::exchange) use toolset::Toolset;

/// `None` for a request that has no tools.
pub(super) fn compile(
    request: &mut Request,
    to: &Destination<'_>,
    changes: &mut Changes,
) -> Result<Option<Arc<Toolset>>, Error> {
    let lists: Vec<&ToolList> =
        request.tool_lists().filter(|list| !list.tools.is_empty()).collect();
    if lists.is_empty() {
        if to.is_translated()
            || (!request.tools.is_empty() && to.demands().refuses(Feature::EmptyLists))
        {
            request.remove_tools();
        }
        if !to.keeps(Feature::DeferredTools) {
            deferred::lower(request, None, false);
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
    toolset.built_in.iter().for_each(|name| changes.leave_out(name));
    if !to.keeps(Feature::DeferredTools) {
        let mut found =
            deferred::lower(request, Some(&toolset.compiled), !toolset.has_server_search);
        // Without room for all that the history has found, the oldest go. They can still be called.
        if let Some(most) = to.most_tools().filter(|_| toolset.hiding.is_none()) {
            let room = most.saturating_sub(count_shown(request, to)).max(families::FOUND);
            found.drain(..found.len().saturating_sub(room));
        }
        append(request, found);
    }
    if to.is_translated() {
        let all = mem::take(&mut request.tools).into_iter().flat_map(|list| list.tools).collect();
        append(request, all);
    }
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

/// Adds tools at the end of the request's own.
fn append(request: &mut Request, mut tools: Vec<Tool>) {
    match request.tools.first_mut() {
        Some(list) => list.tools.append(&mut tools),
        None if tools.is_empty() => {}
        None => request.tools.push(ToolList { place: "", json: Value::NULL, tools, search: None }),
    }
}

/// How many tools count toward a limit.
pub(super) fn count_shown(request: &Request, to: &Destination<'_>) -> usize {
    let is_shown = |tool: &&Tool| {
        matches!(tool.kind, ToolKind::Function | ToolKind::FreeText)
            && !(tool.is_deferred && to.keeps(Feature::DeferredTools))
    };
    request.tool_lists().flat_map(|list| &list.tools).filter(is_shown).count()
}

fn offered<'a>(tools: Vec<Tool>, offers: impl Iterator<Item = &'a Offer>) -> Vec<Tool> {
    let mut sent: Vec<Tool> = Vec::with_capacity(tools.len());
    for (tool, offer) in tools.into_iter().zip(offers) {
        match offer {
            Offer::Same => sent.push(tool),
            Offer::Changed { name, json, group } => {
                let group = group.clone().unwrap_or(tool.group);
                sent.push(Tool { name: name.clone(), json: json.clone(), group, ..tool });
            }
            Offer::Foreign => {}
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
    // Without its tool, such as a search of the web, the model would make the results up.
    let is_built_in =
        |name: &&String| !has_tools || choice.names.iter().any(|own| *own.name == ***name);
    if let Some(name) =
        toolset.built_in.iter().find(is_built_in).filter(|_| choice.mode != Mode::Forbidden)
    {
        return Err(Error::new(
            ErrorCode::ForeignTool,
            format!("the request needs the tool `{name}`, which only its API's maker can run"),
        ));
    }
    let missing = choice.names.iter().filter(|name| toolset.compiled.meant(name).is_none());
    let is_needed = |error: &&Error| {
        (!has_tools && choice.mode == Mode::Required)
            || missing.clone().any(|name| error.tool() == Some(&name.name))
    };
    toolset.errors.iter().find(is_needed).cloned().map_or(Ok(()), Err)
}
