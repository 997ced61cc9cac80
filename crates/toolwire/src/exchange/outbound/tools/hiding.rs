//! The exchange's own search, for a request with more tools than the model can take.
//!
//! It keeps no state. Which tools are hidden follows from the list, and which of them join its end follows from
//! the calls in the history, those to the search included.

use std::sync::OnceLock;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::deferred::announcement;
use super::families::{self, Candidate, FOUND};
use super::toolset::Offer;
use crate::api::common::tools::FunctionDeclaration;
use crate::conversation::{Call, Request, Tool, ToolKind, ToolName};
use crate::exchange::outbound::Destination;
use crate::exchange::outbound::prompt::closed_object;
use crate::facade::{CompiledTools, Compiler};
use crate::json::Value;
use crate::search::{Document, Index};
use crate::source::{Declaration, Source, read_function};
use crate::util::Text;

const NAME: &str = "search_tools";

/// The search's description names no more families than this.
const MOST_NAMED: usize = 60;

pub(in crate::exchange) struct Hiding {
    /// Each hidden tool's name for the client, by its wire name.
    hidden: IndexMap<ToolName, Hidden, RandomState>,
    search: Tool,
    /// How many hidden tools may join the list.
    room: usize,
    /// It is made at the first search.
    index: OnceLock<Index>,
}

struct Hidden {
    source: ToolName,
    /// The length of its family's name.
    family: usize,
}

impl Hiding {
    /// `None` if the tools fit, or if none of them can be hidden. Otherwise the search is compiled too.
    pub(super) fn new(
        tools: &[(&Tool, &Offer)],
        compiler: &mut Compiler<'_>,
        group: &Value,
        to: &Destination<'_>,
    ) -> Option<Self> {
        let most = to.most_tools()?;
        // Where only the provider could have searched, deferred tools are listed too.
        let lists_deferred = tools.iter().any(|(tool, offer)| {
            tool.kind == ToolKind::ServerSearch && matches!(offer, Offer::Foreign)
        });
        let is_shown = |(tool, offer): &&(&Tool, &Offer)| {
            (lists_deferred || !tool.is_deferred)
                && tool.kind != ToolKind::Mark
                && matches!(offer, Offer::Same | Offer::Changed { .. })
        };
        let is_kept = |name: &ToolName| {
            to.gateway.kept_tools.iter().any(|own| {
                [&name.name, &name.flattened()].iter().any(|name| **name == own.as_str())
            })
        };
        let may_hide = |(tool, _): &&(&Tool, &Offer)| {
            matches!(tool.kind, ToolKind::Function | ToolKind::FreeText) && !is_kept(&tool.name)
        };
        let (movable, staying): (Vec<_>, Vec<_>) =
            tools.iter().filter(is_shown).partition(may_hide);
        let count = movable.len() + staying.len();
        if count <= most {
            return None;
        }
        let candidates = movable.iter().map(|(tool, offer)| Candidate {
            name: &tool.name,
            bytes: offer.sent(tool).1.verbatim_text().len(),
        });
        let families = families::to_hide(&Vec::from_iter(candidates), staying.len(), most);
        let mut hidden =
            Vec::from_iter(families.iter().flat_map(|(name, members)| {
                members.iter().map(|position| (*position, name.len()))
            }));
        hidden.sort_unstable();
        let entry = |(position, family): (usize, usize)| {
            let (tool, offer) = movable[position];
            (offer.sent(tool).0.clone(), Hidden { source: tool.name.clone(), family })
        };
        let hidden: IndexMap<_, _, _> = hidden.into_iter().map(entry).collect();
        if hidden.is_empty() {
            return None;
        }
        let taken: HashSet<&str> = tools
            .iter()
            .flat_map(|(tool, offer)| [&*tool.name.name, &*offer.sent(tool).0.name])
            .collect();
        let name = (0..)
            .map(|more| NAME.to_owned() + &"_".repeat(more))
            .find(|name| !taken.contains(name.as_str()))?;
        Some(Self {
            search: compile_search(name.into(), description(&families), compiler, group, to)?,
            room: most.saturating_sub(count - hidden.len() + 1).max(1),
            hidden,
            index: OnceLock::new(),
        })
    }

    /// Takes a request whose history and choice have wire names, and says how many tools it has hidden.
    pub(in crate::exchange::outbound) fn apply(
        &self,
        request: &mut Request,
        compiled: &CompiledTools,
    ) -> usize {
        let mut removed = HashMap::default();
        request.edit_tool_lists(|list| {
            let hidden = list.tools.extract_if(.., |tool| self.hidden.contains_key(&tool.name));
            removed.extend(hidden.map(|tool| (tool.name.clone(), tool)));
        });
        let (mut joining, mut latest) = (IndexSet::<_, RandomState>::default(), Vec::new());
        for call in request.turns.iter().flat_map(|turn| turn.calls()) {
            if self.is_search(call, compiled) {
                latest = self.find(call, compiled);
                joining.extend(latest.iter().cloned());
            } else if self.hidden.contains_key(&call.tool) {
                joining.insert(call.tool.clone());
            }
        }
        let forced = &request.choice.names;
        joining.extend(forced.iter().filter(|name| self.hidden.contains_key(*name)).cloned());
        // Without room for all, the oldest go first. They can still be called.
        let by_need = forced.iter().chain(&latest).chain(joining.iter().rev());
        let mut needed: IndexSet<_, RandomState> =
            by_need.filter(|name| joining.contains(*name)).collect();
        needed.truncate(self.room.max(forced.len()));
        let joined = joining
            .iter()
            .filter(|name| needed.contains(name))
            .filter_map(|name| removed.remove(name));
        let mut added = Vec::from_iter([self.search.clone()].into_iter().chain(joined));
        // Gemini's functions stand in groups, and the client's own would put a tool in the middle.
        for tool in added.iter_mut().filter(|tool| tool.name.namespace.is_none()) {
            tool.group = self.search.group.clone();
        }
        // A mark caches all tools up to its own, so it must outlive that tool.
        if let Some(marked) = self
            .hidden
            .keys()
            .rev()
            .find_map(|name| removed.get(name).filter(|tool| tool.has_cache_mark()))
        {
            added[0].take_cache_mark_of(marked);
        }
        super::append(request, added);
        removed.len()
    }

    pub(in crate::exchange) fn is_search(&self, call: &Call, compiled: &CompiledTools) -> bool {
        call.name().contains(NAME)
            && compiled
                .tool_of(call)
                .is_ok_and(|(tool, _)| tool.parts().name == self.search.name.name)
    }

    /// The result of a call to the search.
    pub(in crate::exchange) fn answer(&self, call: &Call, compiled: &CompiledTools) -> String {
        match &self.find(call, compiled)[..] {
            [] => "No further tool was found. The listed tools need no search.".to_owned(),
            found => announcement(found),
        }
    }

    /// The wire names, best first. Any text in the arguments counts as the query, whatever its key.
    fn find(&self, call: &Call, compiled: &CompiledTools) -> Vec<ToolName> {
        let arguments = call.arguments_object();
        let values = arguments
            .members()
            .iter()
            .flat_map(|(_, value)| std::iter::once(value).chain(value.items()));
        let query = Vec::from_iter(values.filter_map(Value::as_str)).join(" ");
        let found = self
            .index
            .get_or_init(|| self.new_index(compiled))
            .search(&query, FOUND.min(self.room));
        found
            .into_iter()
            .filter_map(|position| Some(self.hidden.get_index(position)?.0.clone()))
            .collect()
    }

    fn new_index(&self, compiled: &CompiledTools) -> Index {
        let names = Vec::from_iter(self.hidden.values().map(|own| own.source.flattened()));
        let documents = self.hidden.iter().zip(&names).map(|((wire, own), name)| {
            let parts = compiled.meant(&own.source).map(|tool| tool.parts());
            let without_family =
                name.get(own.family..).unwrap_or_default().trim_start_matches(['_', '.', '/', '-']);
            Document {
                name,
                other_names: [&wire.name, without_family],
                description: parts
                    .and_then(|parts| parts.description.as_deref())
                    .unwrap_or_default(),
                schema: parts.map_or(&Value::NULL, |parts| &parts.schema),
            }
        });
        Index::new(&Vec::from_iter(documents))
    }
}

fn description(families: &[(&str, Vec<usize>)]) -> String {
    let named = families.iter().filter(|(name, _)| !name.is_empty()).take(MOST_NAMED);
    let mut list =
        Vec::from_iter(named.clone().map(|(name, members)| format!("{name} ({})", members.len())));
    let others = families.iter().map(|(_, members)| members.len()).sum::<usize>()
        - named.map(|(_, members)| members.len()).sum::<usize>();
    list.extend((others > 0).then(|| format!("others ({others})")));
    format!(
        "Finds tools that are not listed yet, which you can then call. Search before you say that you cannot do something. \
         These families of tools are hidden: {}.",
        list.join(", ")
    )
}

fn compile_search(
    name: Text,
    description: String,
    compiler: &mut Compiler<'_>,
    group: &Value,
    to: &Destination<'_>,
) -> Option<Tool> {
    let about = "What the tool should do, in a few words, or its exact name.";
    let query = Value::object([("type", "string".into()), ("description", about.into())]);
    let layout = to.api.layout();
    let entry = layout.entry(&FunctionDeclaration::plain(
        name,
        Some(description.into()),
        closed_object([("query", query)]),
    ));
    let function = read_function(Source::made(entry), Some(to.api), None).ok()?;
    let lenient = to.provider.without_strict();
    let place = compiler
        .add(&[Declaration::Function(function.into())], &[], |_| &lenient.target)
        .pop()??;
    let parts = compiler.tool(place)?.parts();
    let json = Value::verbatim(layout.entry(parts).to_string());
    Some(Tool {
        name: parts.name.clone().into(),
        kind: ToolKind::Function,
        json,
        group: group.clone(),
        is_deferred: false,
    })
}
