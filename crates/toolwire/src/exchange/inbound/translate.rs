//! The provider's events as ones that the writer of another API can write from nothing.
//!
//! One part is open at a time, and none is empty. The reason and the usage wait for the answer's end, since
//! a provider may send either last, and only then is it known that the answer is whole.

use std::mem;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::api::common::answer::explained;
use crate::api::translation::{Carrier, Envelope, State, type_of};
use crate::conversation::{
    ArgumentForm, Call, Event, EventKind, Failure, Growth, Head, Node, Part, PartId, Reason,
    Reasoning, StandIn, Stop, Usage,
};
use crate::exchange::outbound::MADE_ID;
use crate::exchange::{Expected, Translation};
use crate::json::Value;
use crate::util::{Text, fingerprint};

pub(super) struct Translator {
    expected: Arc<Expected>,
    translation: Arc<Translation>,
    out: Vec<EventKind>,
    /// The answer's id, once the client has been told it.
    id: Option<String>,
    /// Whether each of the provider's open parts is a thought.
    is_thought: HashMap<PartId, bool>,
    open: Option<Open>,
    part_count: PartId,
    /// What the provider wants back, and the client has not been given yet.
    state: Vec<State>,
    has_content: bool,
    ids: HashSet<Text>,
    /// The call that is going to the client in pieces.
    streamed_call: Option<Call>,
    usage: Option<Usage>,
    reason: Option<Reason>,
    has_ended: bool,
    /// Why the answer has failed, if it has.
    pub(super) failure: Option<Failure>,
    pub(super) left_out: Vec<String>,
}

/// The part that the client is getting.
struct Open {
    is_thought: bool,
    text: String,
}

impl Translator {
    pub(super) fn new(expected: &Arc<Expected>) -> Option<Self> {
        Some(Self {
            translation: expected.translation.clone()?,
            expected: expected.clone(),
            out: Vec::new(),
            id: None,
            is_thought: HashMap::default(),
            open: None,
            part_count: 0,
            state: Vec::new(),
            has_content: false,
            ids: HashSet::default(),
            streamed_call: None,
            usage: None,
            reason: None,
            has_ended: false,
            failure: None,
            left_out: Vec::new(),
        })
    }

    pub(super) fn apply(&mut self, events: &[Event]) -> Vec<Event> {
        for event in events {
            if !self.has_ended {
                self.take(event.kind());
            }
        }
        self.out.drain(..).map(Event::made).collect()
    }

    fn take(&mut self, event: &EventKind) {
        match event {
            EventKind::Start(head) => self.begin(head),
            EventKind::PartStart(id, part) if part.text().is_some() => {
                _ = self.is_thought.insert(*id, part.is_reasoning())
            }
            EventKind::PartStart(_, part) => {
                self.left_out.push(format!("{:.100}", type_of(part.json())))
            }
            EventKind::Delta(id, Growth::Text(text)) => {
                if let Some(&is_thought) = self.is_thought.get(id) {
                    self.add_text(text, is_thought);
                }
            }
            EventKind::PartEnd(id, part) => self.end_part(*id, part),
            EventKind::Call(part, _) | EventKind::CallStart(part, _) => {
                let Some(call) = part.as_call().map(|call| self.call(call)) else { return };
                let part = Node::made(Part::Call(call.clone()));
                self.streamed_call = matches!(event, EventKind::CallStart(..)).then_some(call);
                let kind = if self.streamed_call.is_some() {
                    EventKind::CallStart
                } else {
                    EventKind::Call
                };
                self.out.push(kind(part, Vec::new()));
            }
            EventKind::CallDelta(_) => self.out.push(event.clone()),
            EventKind::CallEnd(part, _) => {
                let Some((begun, whole)) = self.streamed_call.take().zip(part.as_call()) else {
                    return;
                };
                let call = Call { arguments: whole.arguments.clone(), ..begun };
                self.out.push(EventKind::CallEnd(Node::made(Part::Call(call)), Vec::new()));
            }
            EventKind::Usage(usage) => self.usage = Some(usage.clone()),
            EventKind::Stop(reason) => self.reason = Some(reason.clone()),
            EventKind::Error(failure) => self.fail(failure.clone()),
            EventKind::End => self.end(),
            EventKind::Delta(..) | EventKind::CallProgress(..) | EventKind::Other => {}
        }
    }

    /// Claude Code merges answers that share an id, and some servers give all of theirs the same.
    fn begin(&mut self, head: &Head) {
        if self.id.is_none() {
            let id = self.id.insert(format!(
                "{:08x}{:08x}",
                self.translation.checksum,
                fingerprint(&head.id, 0)
            ));
            let model = self.expected.model.clone().unwrap_or_default();
            self.out.push(EventKind::Start(Head {
                id: id.as_str().into(),
                model,
                created: head.created,
            }));
        }
    }

    fn add_text(&mut self, text: &Text, is_thought: bool) {
        if text.is_empty() {
            return;
        }
        if self.open.as_ref().is_none_or(|open| open.is_thought != is_thought) {
            if is_thought {
                self.close()
            } else {
                self.make_way()
            }
            self.open(is_thought);
        }
        self.open.iter_mut().for_each(|open| open.text += text);
        self.out.push(EventKind::Delta(self.part_count, Growth::Text(text.clone())));
    }

    /// Text stays open, since an API may split it anywhere, as Anthropic's does at each citation.
    fn end_part(&mut self, id: PartId, part: &Node<Part>) {
        self.is_thought.remove(&id);
        if part.is_reasoning() && self.translation.provider.takes_back(part) {
            let is_first = !self.has_content && self.translation.carrier != Carrier::Seal;
            self.state.push(State::Part { json: part.json().clone(), is_first });
        }
        let is_open = |open: &Open| {
            if open.is_thought { part.is_reasoning() } else { matches!(**part, Part::Remark(_)) }
        };
        if self.open.as_ref().is_some_and(is_open) {
            self.close();
        }
    }

    fn open(&mut self, is_thought: bool) {
        self.begin(&Head::default());
        self.open = Some(Open { is_thought, text: String::new() });
        self.out.push(EventKind::PartStart(self.part_count, part_of(is_thought, "", None)));
    }

    /// Every thought gets a seal, even one with no state, which tells it from those of the client's own API.
    fn close(&mut self) {
        let Some(Open { is_thought, text }) = self.open.take() else { return };
        let seal = (is_thought && self.translation.carrier == Carrier::Seal)
            .then(|| self.envelope().packed());
        self.out.push(EventKind::PartEnd(self.part_count, part_of(is_thought, &text, seal)));
        self.part_count += 1;
    }

    /// Before text or a call: ends what is open, and gives state that had no text a thought of its own.
    fn make_way(&mut self) {
        self.begin(&Head::default());
        self.close();
        if self.translation.carrier == Carrier::Seal && !self.state.is_empty() {
            self.open(true);
            self.close();
        }
        self.has_content = true;
    }

    fn envelope(&mut self) -> Envelope {
        Envelope { api: self.translation.provider, state: mem::take(&mut self.state) }
    }

    fn call(&mut self, given: &Call) -> Call {
        self.state.extend(given.signature.clone().map(State::Signature));
        // Nothing has judged a call to a request that has no tools.
        let stand_in = || StandIn {
            tool: given.tool.name.clone(),
            error: Call::cut_off().feedback().into(),
            text: given.arguments.clone(),
        };
        let given = &if given.is_complete {
            given.clone()
        } else {
            stand_in().call(given.clone(), |_| false)
        };
        self.make_way();
        let is_free = |id: &Text| !self.translation.used_ids.contains(id) && !self.ids.contains(id);
        let made = || {
            format!("{MADE_ID}{}{}", self.id.as_deref().unwrap_or_default(), self.ids.len()).into()
        };
        let id = given.id.clone().filter(is_free).unwrap_or_else(made);
        self.ids.insert(id.clone());
        let form = if given.is_custom() {
            ArgumentForm::Text
        } else {
            self.expected.client.rules().arguments
        };
        let mut call = Call {
            tool: given.tool.clone(),
            form,
            kind: given.kind,
            ..Call::of(Text::default(), given.arguments.clone())
        };
        (call.id, call.signature) = match self.translation.carrier {
            _ if self.state.is_empty() => (Some(id), None),
            Carrier::Id => (Some(self.envelope().in_id(&id).into()), None),
            Carrier::Signature | Carrier::Seal => (Some(id), Some(self.envelope().packed().into())),
        };
        call
    }

    fn end(&mut self) {
        let Some(mut reason) = self.reason.take() else {
            return self
                .fail(Failure::new(502, "toolwire: the provider's answer stopped before its end"));
        };
        if let Some(failure) = reason.failure.take() {
            return self.fail(failure);
        }
        self.begin(&Head::default());
        if let Some(refusal) = reason.refusal.take() {
            self.add_text(&refusal, false);
        }
        self.close();
        // A thought after the text would become Claude Code's result, and a finished turn does without its state.
        if self.translation.carrier == Carrier::Signature && !self.state.is_empty() {
            let seal = Some(self.envelope().packed());
            let (id, part) = (self.part_count, part_of(true, "", seal));
            self.out.extend([EventKind::PartStart(id, part.clone()), EventKind::PartEnd(id, part)]);
        }
        reason.stop = if reason.stop == Stop::Paused { Stop::Length } else { reason.stop };
        reason.announce_calls(!self.ids.is_empty());
        self.out.extend(self.usage.take().map(EventKind::Usage));
        self.out.extend([EventKind::Stop(reason), EventKind::End]);
        self.has_ended = true;
    }

    fn fail(&mut self, failure: Failure) {
        self.begin(&Head::default());
        self.close();
        self.out.push(EventKind::Error(self.failure.insert(explained(failure)).clone()));
        self.has_ended = true;
    }
}

fn part_of(is_thought: bool, text: &str, seal: Option<String>) -> Node<Part> {
    match is_thought {
        true => Node::made(Part::Reasoning(Reasoning::new(
            &text.into(),
            &seal.map_or(Value::NULL, Value::from),
        ))),
        false => Part::saying(text),
    }
}
