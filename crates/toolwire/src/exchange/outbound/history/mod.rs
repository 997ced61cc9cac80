//! Mends a conversation's earlier calls and results, so that a target takes them.
//!
//! It works round by round. A round is the model's turns ([`calls`]), and then all others up to its
//! next ([`results`]). [`arrange`] puts both in the order that the API wants. A round depends on a
//! later one only where the API itself takes a late result, so when a client appends to its history,
//! the mended history is appended to as well.

mod arrange;
mod calls;
mod ids;
mod mentions;
mod results;

use std::mem;

use foldhash::{HashMap, HashSet};

use super::Changes;
use crate::api::Api;
use crate::api::common::Rules;
use crate::conversation::{Call, Node, Part, Request, Role, ToolKind, ToolName, Turn};
use crate::facade::CompiledTools;
use crate::targets::{Demands, Target};
use crate::util::Text;
use ids::Ids;

pub(in crate::exchange::outbound) use arrange::FILLER;

/// Where a history goes.
#[derive(Clone, Copy)]
pub(in crate::exchange) struct Recipient<'a> {
    /// The API that the history was in.
    pub(in crate::exchange) client: Api,
    pub(in crate::exchange) api: Api,
    pub(in crate::exchange) rules: &'static Rules,
    pub(in crate::exchange) target: &'a Target,
    pub(in crate::exchange) demands: &'a Demands,
    pub(in crate::exchange) keeps_namespaces: bool,
    pub(in crate::exchange) keeps_free_text: bool,
}

impl Recipient<'_> {
    pub(in crate::exchange) fn is_translated(&self) -> bool {
        self.client != self.api
    }
}

/// A call, by the position of its turn and its id.
type CallPlace = (usize, Text);

struct Mender<'a> {
    to: Recipient<'a>,
    tools: Option<&'a CompiledTools>,
    /// The placeholder for a signature, if the model demands one.
    signature: Option<&'a str>,
    ids: Ids,
    /// Whether the provider has a part of the history, with calls and results that are not here.
    is_stored: bool,
    /// Whether the model may have tools whose names the request does not tell.
    has_unseen_tools: bool,
    /// The calls of earlier rounds that may still get a result, by the ids that the client gave them.
    lingering: HashMap<Text, Vec<Call>>,
    changes: &'a mut Changes,
}

/// The round that is being mended.
struct Round {
    model_turns: Vec<Node<Turn>>,
    other_turns: Vec<Node<Turn>>,
    calls: Vec<PastCall>,
}

struct PastCall {
    /// As the client wrote it.
    given: Call,
    /// With the id and the name that are sent.
    sent: Call,
    /// Why it was withheld, if the client had a stand-in for it.
    reason: Option<Text>,
    /// Its turn among the model's of this round.
    turn: usize,
    result: Outcome,
}

enum Outcome {
    Missing,
    /// Its turn among the round's other turns, and its place in that.
    At(usize, usize),
    Added(Node<Part>),
}

pub(in crate::exchange) fn mend(
    request: &mut Request,
    tools: Option<&CompiledTools>,
    to: Recipient<'_>,
    changes: &mut Changes,
) {
    let signature =
        to.target.history().signature(&request.model).filter(|_| to.rules.has_signatures);
    let (is_stored, ids, lingering) =
        (request.storage.has_history, Ids::default(), HashMap::default());
    let declared = || request.tool_lists().flat_map(|list| &list.tools);
    let has_unseen_tools = request.storage.has_tools
        || declared().next().is_none()
        || declared().any(|tool| tool.kind == ToolKind::Nameless);
    Mender { to, tools, signature, ids, is_stored, has_unseen_tools, lingering, changes }
        .mend(request);
}

impl Mender<'_> {
    fn mend(mut self, request: &mut Request) {
        let answered = self.answered_anywhere(&request.turns);
        let mut turns = mem::take(&mut request.turns).into_iter().peekable();
        while turns.peek().is_some() {
            let mut take = |is_model_s: bool| {
                Vec::from_iter(std::iter::from_fn(|| {
                    turns.next_if(|turn| (turn.role == Role::Model) == is_model_s)
                }))
            };
            let mut round =
                Round { model_turns: take(true), other_turns: take(false), calls: Vec::new() };
            self.mend_calls(&mut round);
            let has_strays = self.pair_results(&mut round);
            if !(request.storage.resumes_answer && round.other_turns.is_empty()) {
                self.add_results(&mut round, &answered);
            }
            self.arrange(round, has_strays, &mut request.turns);
        }
        self.mend_mentions(request);
    }

    /// Where a result may stand anywhere after its call: the calls that have one.
    fn answered_anywhere(&self, turns: &[Node<Turn>]) -> HashSet<CallPlace> {
        let (mut answered, mut unclaimed) = (HashSet::default(), HashMap::<&str, usize>::default());
        if !self.to.rules.has_items() {
            return answered;
        }
        let rounds = turns
            .chunk_by(|earlier, later| earlier.role == Role::Model || later.role != Role::Model);
        for round in rounds.rev() {
            let parts = || {
                round.iter().flat_map(|turn| turn.parts.iter().map(|part| (turn.position, part)))
            };
            for id in parts().filter_map(|(_, part)| part.as_result()?.call.id()) {
                *unclaimed.entry(id).or_default() += 1;
            }
            for (position, id) in
                parts().filter_map(|(position, part)| Some((position, part.as_call()?.id()?)))
            {
                if let Some(count @ 1..) = unclaimed.get_mut(id) {
                    *count -= 1;
                    answered.insert((position, id.into()));
                }
            }
        }
        answered
    }

    /// The name that the model knows a tool by. One that is not offered any more gets a legal name.
    fn wire_name(&self, source: &ToolName) -> ToolName {
        let namespace = source.namespace.clone().filter(|_| self.to.keeps_namespaces);
        let rule = &self.to.target.tool_capabilities().tool_names;
        let name = match self.tools.and_then(|tools| tools.meant(source)) {
            Some(tool) => tool.parts().name.clone(),
            None if self.tools.is_some_and(|tools| tools.is_built_in(source)) => {
                source.name.clone()
            }
            None if self.to.keeps_namespaces => {
                rule.first_free(&source.name, &HashSet::default(), "tool")
            }
            None => rule.first_free(&source.flattened(), &HashSet::default(), "tool"),
        };
        ToolName { namespace, name }
    }
}
