//! What the events of one answer add up to.

use foldhash::HashMap;

use super::{Call, Event, EventKind, Failure, Head, Node, Part, PartId, Reason, StepKind, Usage};
use super::{Cause, Stop};
use crate::diagnostics::{Error, ErrorCode};

#[derive(Clone, Debug, Default)]
pub(crate) struct Answer {
    pub(crate) head: Head,
    /// In the order in which they began. A part that has not ended lacks its text.
    pub(crate) parts: Vec<Node<Part>>,
    positions: HashMap<PartId, usize>,
    /// `None` until the provider has said why the answer ends.
    pub(crate) reason: Option<Reason>,
    pub(crate) usage: Option<Usage>,
    pub(crate) error: Option<Failure>,
}

impl Answer {
    pub(crate) fn add(&mut self, event: &Event) {
        match event.kind() {
            EventKind::Start(head) if self.parts.is_empty() => self.head = head.clone(),
            EventKind::PartStart(id, part) => {
                self.positions.insert(*id, self.parts.len());
                self.parts.push(part.clone());
            }
            EventKind::PartEnd(id, part) => {
                if let Some(&position) = self.positions.get(id) {
                    self.parts[position] = part.clone();
                }
            }
            EventKind::Call(part, _) | EventKind::CallEnd(part, _) => self.parts.push(part.clone()),
            EventKind::Usage(usage) => self.usage = Some(usage.clone()),
            EventKind::Stop(reason) => self.reason = Some(reason.clone()),
            EventKind::Error(failure) => self.error = Some(failure.clone()),
            _ => {}
        }
    }

    pub(crate) fn part(&self, id: PartId) -> Option<&Node<Part>> {
        self.parts.get(self.position(id)?)
    }

    pub(crate) fn position(&self, id: PartId) -> Option<usize> {
        self.positions.get(&id).copied()
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = &Call> {
        self.parts.iter().filter_map(|part| part.as_call())
    }

    /// Its text, without reasoning and remarks.
    pub(crate) fn text(&self) -> String {
        let texts = self.parts.iter().filter(|part| matches!(***part, Part::Text(_)));
        texts.filter_map(|part| part.prose()?.as_str()).collect()
    }

    /// What went wrong on the provider's side, be it an error or a reason that tells of one.
    pub(crate) fn failure(&self) -> Option<&Failure> {
        self.error.as_ref().or_else(|| self.reason.as_ref()?.failure.as_ref())
    }

    pub(crate) fn stop(&self) -> Option<Stop> {
        self.reason.as_ref().map(|reason| reason.stop)
    }

    /// Whether the provider says that it could not read the model's call.
    pub(crate) fn is_malformed(&self) -> bool {
        self.error.as_ref().map_or(self.stop() == Some(Stop::Malformed), |error| {
            error.cause == Some(Cause::Malformed)
        })
    }

    /// Whether the model has said all that it meant to.
    pub(crate) fn is_finished(&self) -> bool {
        self.failure().is_none()
            && self.reason.as_ref().is_some_and(|own| own.stop == Stop::Finished)
    }

    /// Fails unless it [is finished](Self::is_finished).
    pub(crate) fn check_finished(&self) -> Result<(), Error> {
        match (self.failure(), &self.reason) {
            (Some(failure), _) => Err(failure.to_error()),
            (None, Some(reason)) => reason.check_finished(),
            (None, None) => {
                Err(Error::new(ErrorCode::Truncated, "the answer stopped without a reason"))
            }
        }
    }

    /// The parts other than calls that the client must answer.
    pub(crate) fn client_steps(&self) -> impl Iterator<Item = &Node<Part>> {
        let answered = self.answered_ids();
        self.parts.iter().filter(move |part| match &***part {
            Part::Step(step) => {
                step.kind == StepKind::CallForClient && !answered.contains(&*step.id)
            }
            Part::Search(call) => call.id().is_none_or(|id| !answered.contains(id)),
            _ => false,
        })
    }

    /// The ids of the calls that the provider has run itself.
    pub(crate) fn answered_ids(&self) -> foldhash::HashSet<&str> {
        let ids = self.parts.iter().filter_map(|part| match &**part {
            Part::Result(result) => result.call.id(),
            Part::Tools(list) => list.search.as_deref(),
            Part::Step(step) if step.kind == StepKind::Result => Some(&*step.id),
            _ => None,
        });
        ids.filter(|id| !id.is_empty()).collect()
    }
}
