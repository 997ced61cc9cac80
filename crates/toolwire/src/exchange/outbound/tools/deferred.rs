//! Deferred tools, for a target that has none. The client's own search still works: a tool is hidden until the
//! history has found it, and then joins the end of the list, so that the list only ever grows.

use std::mem;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::conversation::{
    Call, CallResult, Node, Part, Request, StepKind, Tool, ToolKind, ToolName, Turn,
};
use crate::facade::CompiledTools;
use crate::util::listed;

/// What the client's own search is called, where the client gives it no name.
pub(super) const SEARCH: &str = "tool_search";

type Tools = IndexMap<ToolName, Tool, RandomState>;

struct Listing<'a> {
    compiled: Option<&'a CompiledTools>,
    hidden: Tools,
    /// The tools that have joined the request's own, in that order.
    found: Tools,
}

/// Gives the tools that are to follow the request's own. These have their wire names already, and the
/// history has the client's. Where only the provider could have searched, nothing is hidden.
pub(in crate::exchange) fn lower(
    request: &mut Request,
    compiled: Option<&CompiledTools>,
    hides: bool,
) -> Vec<Tool> {
    let mut listing = Listing { compiled, hidden: Tools::default(), found: Tools::default() };
    for list in &mut request.tools {
        let is_hidden = |tool: &mut Tool| hides && tool.is_deferred && tool.kind != ToolKind::Mark;
        listing
            .hidden
            .extend(list.tools.extract_if(.., is_hidden).map(|tool| (tool.name.clone(), tool)));
    }
    request.turns.retain_mut(|turn| listing.lower_turn(turn));
    request.choice.names.iter().for_each(|name| listing.find(name));

    // A tool that the history declares again keeps its place.
    for tool in request.tools.iter_mut().flat_map(|list| &mut list.tools) {
        if let Some(later) = listing.found.shift_remove(&tool.name) {
            *tool = later;
        }
    }
    listing.found.into_values().collect()
}

impl Listing<'_> {
    /// Whether anything is left of the turn.
    fn lower_turn(&mut self, turn: &mut Node<Turn>) -> bool {
        if !self.hidden.is_empty() {
            turn.calls().for_each(|call| self.find(&call.tool));
        }
        if !turn.parts.iter().any(|part| is_about_search(part)) {
            return true;
        }
        turn.parts =
            mem::take(&mut turn.parts).into_iter().filter_map(|part| self.lowered(part)).collect();
        !turn.parts.is_empty()
    }

    fn lowered(&mut self, mut part: Node<Part>) -> Option<Node<Part>> {
        if !is_about_search(&part) {
            return Some(part);
        }
        match &mut *part {
            Part::Search(call) => Some(Node::made(Part::Call(Call {
                id: call.id.clone(),
                ..Call::of(SEARCH.into(), call.arguments.clone())
            }))),
            Part::Mention(tool) => {
                self.find(tool);
                Some(Part::saying(announcement(&[self.wire_name(tool)])))
            }
            Part::Removal(tool) => Some(Part::saying(format!(
                "The tool {} is no longer available.",
                self.wire_name(tool).name
            ))),
            Part::Tools(list) => {
                let tools = list.tools.iter().filter(|tool| tool.kind != ToolKind::Mark);
                let names = Vec::from_iter(tools.clone().map(|tool| tool.name.clone()));
                self.found.extend(tools.map(|tool| (tool.name.clone(), tool.clone())));
                let call = Call::new("", "").with_id(list.search.as_deref()?);
                Some(Node::made(
                    CallResult::new(call, Node::made(vec![Part::saying(announcement(&names))]))
                        .into(),
                ))
            }
            Part::Result(result) => {
                *result.content = mem::take(&mut *result.content)
                    .into_iter()
                    .filter_map(|own| self.lowered(own))
                    .collect();
                Some(part)
            }
            Part::Step(step) => {
                step.found.iter().for_each(|tool| self.find(tool));
                None
            }
            _ => Some(part),
        }
    }

    fn find(&mut self, tool: &ToolName) {
        if let Some((name, tool)) = self.hidden.swap_remove_entry(&self.wire_name(tool)) {
            self.found.insert(name, tool);
        }
    }

    fn wire_name(&self, tool: &ToolName) -> ToolName {
        let compiled = self.compiled.and_then(|compiled| compiled.meant(tool));
        compiled.map_or_else(|| tool.flattened(), |own| own.parts().name.clone()).into()
    }
}

fn is_about_search(part: &Part) -> bool {
    match part {
        Part::Search(_) | Part::Tools(_) | Part::Mention(_) | Part::Removal(_) => true,
        Part::Step(step) => step.kind == StepKind::Search || !step.found.is_empty(),
        Part::Result(result) => result.content.iter().any(|own| is_about_search(own)),
        _ => false,
    }
}

/// What a search's result says of the tools that it has found.
pub(in crate::exchange) fn announcement(found: &[ToolName]) -> String {
    match found {
        [] => "No tool was found.".to_owned(),
        _ => format!(
            "You can now call {}.",
            listed(found.iter().map(|tool| tool.flattened().to_string()), "and")
        ),
    }
}
