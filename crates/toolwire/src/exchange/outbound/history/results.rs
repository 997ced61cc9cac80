//! Finds each result's call, and makes up for a result or a call that is missing.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::{CallPlace, Mender, Outcome, PastCall, Round};
use crate::api::common::results::Placer;
use crate::conversation::{Call, CallResult, Node, Part, Role};
use crate::diagnostics::ChangeCode;
use crate::exchange::outbound::prompt::as_quoted;
use crate::result::ToolResult;
use crate::targets::Feature;
use crate::util::Text;

const NO_RESULT: &str = "no result was recorded for this call, so it may or may not have run.";

/// The calls of a round that each key may mean, in their order.
struct Waiting(HashMap<Key, VecDeque<usize>>);

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Id(Text),
    Name(Text),
    Any,
}

impl Waiting {
    fn new(calls: &[PastCall]) -> Self {
        let mut waiting: HashMap<Key, VecDeque<usize>> = HashMap::default();
        for (number, PastCall { given, .. }) in calls.iter().enumerate() {
            let keys = given.id.clone().map(Key::Id).into_iter();
            for key in keys.chain([Key::Name(given.tool.name.clone()), Key::Any]) {
                waiting.entry(key).or_default().push_back(number);
            }
        }
        Self(waiting)
    }

    /// The first call with this key that has no result yet.
    fn take(&mut self, key: &Key, calls: &[PastCall]) -> Option<usize> {
        let waiting = self.0.get_mut(key)?;
        std::iter::from_fn(|| waiting.pop_front())
            .find(|&number| matches!(calls[number].result, Outcome::Missing))
    }
}

impl Mender<'_> {
    /// Ties each result of a round to its call, or turns it into text. It tells whether any became text.
    pub(super) fn pair_results(&mut self, round: &mut Round) -> bool {
        let (mut waiting, mut has_strays) = (Waiting::new(&round.calls), false);
        for (number, turn) in round.other_turns.iter_mut().enumerate() {
            let mut place = 0;
            while let Some(part) = turn.parts.get(place) {
                let Some(result) = part.as_result() else {
                    place += 1;
                    continue;
                };
                let found = self.call_of(result, &mut waiting, &round.calls);
                if let Some(call) = found {
                    round.calls[call].result = Outcome::At(number, place);
                }
                let found = found.map(|call| &round.calls[call]);
                if let Some(tied) = self.tied(result, found) {
                    let tool = tied.tool.clone();
                    match self.changed(result, tied, found.and_then(|call| call.reason.as_ref())) {
                        Some(changed) => *turn.parts[place] = changed.into(),
                        None => turn.note_tool_of_result(place, tool),
                    }
                    place += 1;
                } else {
                    let words = as_words(result);
                    self.changes.note(ChangeCode::ResultAsText, turn.position);
                    turn.parts.splice(place..=place, words);
                    (turn.role, has_strays) = (Role::User, true);
                }
            }
        }
        has_strays
    }

    fn call_of(
        &self,
        result: &CallResult,
        waiting: &mut Waiting,
        calls: &[PastCall],
    ) -> Option<usize> {
        let Call { id, tool, is_old_form: false, .. } = &result.call else { return None };
        let by_id = id.clone().and_then(|id| waiting.take(&Key::Id(id), calls));
        let client_needs_ids =
            self.to.client.model().is_ok_and(|client| client.rules().needs_ids());
        if by_id.is_some() || (client_needs_ids && id.is_some()) {
            return by_id;
        }
        if id.is_none() && self.takes_standalone_results() && result.is_named {
            return None;
        }
        waiting.take(&if result.is_named { Key::Name(tool.name.clone()) } else { Key::Any }, calls)
    }

    /// In another API, a result without an id may still answer a call.
    fn takes_standalone_results(&self) -> bool {
        !self.to.is_translated() && self.to.demands.takes(Feature::StandaloneResults)
    }

    /// What a result must repeat of its call, or `None` if it has no call.
    fn tied(&mut self, result: &CallResult, found: Option<&PastCall>) -> Option<Call> {
        let (own, id) = (&result.call, result.call.id.clone().unwrap_or_default());
        let like = |sent: &Call, has_new_id: bool| Call {
            id: if has_new_id || self.to.rules.needs_ids() || self.to.is_translated() {
                sent.id.clone()
            } else {
                own.id.clone()
            },
            tool: sent.tool.clone(),
            kind: sent.kind,
            ..own.clone()
        };
        if let Some(PastCall { given, sent, .. }) = found {
            if own.stays_open {
                self.lingering.entry(id).or_default().push(sent.clone());
            }
            return Some(like(sent, given.id != sent.id));
        }
        let earlier = self.lingering.get_mut(&id).filter(|_| !own.is_old_form);
        match earlier
            .and_then(|calls| if own.stays_open { calls.last().cloned() } else { calls.pop() })
        {
            Some(sent) => Some(like(&sent, true)),
            None if own.id.is_none() && self.takes_standalone_results() => Some(own.clone()),
            None if !self.is_stored && !own.is_old_form => None,
            None if result.is_named => {
                Some(Call { tool: self.wire_name(&own.tool), ..own.clone() })
            }
            None => Some(own.clone()),
        }
    }

    /// The result with this call, unless that changes nothing. The model gets the reason for a call that was
    /// withheld, in place of the client's answer to the stand-in.
    fn changed(
        &self,
        result: &CallResult,
        call: Call,
        reason: Option<&Text>,
    ) -> Option<CallResult> {
        if let Some(reason) = reason {
            return Some(CallResult { is_named: result.is_named, ..self.failure(&call, reason) });
        }
        // The APIs that take data as it is take only an object.
        let is_bare = |part: &Node<Part>| matches!(&**part, Part::Data(data) if !data.is_object());
        let is_said =
            |own: &Call| (own.id.clone(), own.kind, result.is_named.then(|| own.tool.clone()));
        let has_bare = result.content.iter().any(is_bare);
        let mut changed = (has_bare || is_said(&call) != is_said(&result.call))
            .then(|| CallResult { call, ..result.clone() })?;
        for place in (0..result.content.len()).filter(|place| is_bare(&result.content[*place])) {
            let Part::Data(data) = &*result.content[place] else { continue };
            changed.content[place] =
                Part::saying(if data.is_string() { data.clone() } else { data.to_string().into() });
        }
        Some(changed)
    }

    fn failure(&self, call: &Call, text: &str) -> CallResult {
        Placer::for_text(self.to.rules).answer(call, &ToolResult::failure(text), usize::MAX)
    }

    /// Gives each call that has no result one, unless that may still come. `answered` has the
    /// calls for which it does come.
    pub(super) fn add_results(&mut self, round: &mut Round, answered: &HashSet<CallPlace>) {
        for call in round.calls.iter_mut().filter(|call| matches!(call.result, Outcome::Missing)) {
            let position = round.model_turns[call.turn].position;
            let id = call.given.id.clone().unwrap_or_default();
            if call.given.stays_open || self.is_stored || answered.contains(&(position, id.clone()))
            {
                self.lingering.entry(id).or_default().push(call.sent.clone());
                continue;
            }
            self.changes.note(ChangeCode::AddedResult, position);
            let result = self.failure(&call.sent, call.reason.as_deref().unwrap_or(NO_RESULT));
            call.result = Outcome::Added(Node::made(result.into()));
        }
    }
}

/// The user's words and media that stand for a result without a call.
fn as_words(result: &CallResult) -> Vec<Node<Part>> {
    let lead = match result.call.name() {
        "" => "The result of an earlier tool call:".to_owned(),
        name => format!("The result of an earlier call to the tool {name}:"),
    };
    let words =
        Part::saying(format!("{lead}\n{}", as_quoted(result.text().text())).trim_end_matches('\n'));
    [words].into_iter().chain(result.media().cloned()).collect()
}
