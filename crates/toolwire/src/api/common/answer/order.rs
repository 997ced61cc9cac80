//! Which events go on at once, and which wait.
//!
//! Text goes at once. Calls wait for the answer's end, since only that tells whether they may run,
//! and what must not overtake them waits too. But where calls and text form one sequence, text that
//! follows whole calls releases them.

use std::mem;

use foldhash::HashSet;

use super::CallOrder;
use crate::conversation::{Event, EventKind, Part, PartId, StepKind};

pub(super) struct Order {
    order: CallOrder,
    /// Each event with the number of held calls that go before it.
    waiting: Vec<(usize, Event)>,
    /// The parts that began after a held call.
    behind: HashSet<PartId>,
    /// The most held calls that any of them follows.
    calls_before_part: usize,
    has_waiting_stop: bool,
    pub(super) has_waiting_text: bool,
    /// How many of the held calls are of a model that another has taken over from.
    pub(super) declined_calls: usize,
    pub(super) waiting_bytes: usize,
}

impl Order {
    pub(super) fn new(order: CallOrder) -> Self {
        Self {
            order,
            waiting: Vec::new(),
            behind: HashSet::default(),
            calls_before_part: 0,
            has_waiting_stop: false,
            has_waiting_text: false,
            declined_calls: 0,
            waiting_bytes: 0,
        }
    }

    /// Whether the answer is over once the provider has given a reason.
    pub(super) fn ends_at_stop(&self) -> bool {
        self.order != CallOrder::UntilDone
    }

    /// Whether the last of so many held calls is also the answer's last part.
    pub(super) fn is_last(&self, held_calls: usize) -> bool {
        self.calls_before_part < held_calls
    }

    /// Takes the events of one payload, each with the number of calls that were held by then. Those
    /// that need not wait are added to `out`.
    pub(super) fn take(
        &mut self,
        events: Vec<(usize, Event)>,
        may_split: bool,
        out: &mut Vec<Event>,
    ) {
        let ends = events.iter().any(|(_, event)| event.ends_answer());
        let waits_whole = ends && !may_split;
        for (mut calls_before, event) in events {
            let waits = match (event.kind(), event.part_id()) {
                (EventKind::CallProgress(..) | EventKind::Start(_), _) if !waits_whole => false,
                (_, Some(id)) => self.is_behind(id, &event, calls_before) || waits_whole,
                _ => ends || !self.waiting.is_empty(),
            };
            if !waits {
                out.push(event);
                continue;
            }
            self.has_waiting_stop |= event.is_stop();
            if event.part_id().is_none() && (ends || self.has_waiting_stop) && !waits_whole {
                calls_before = usize::MAX;
            }
            self.waiting_bytes += event.size();
            self.waiting.push((calls_before, event));
        }
    }

    fn is_behind(&mut self, id: PartId, event: &Event, calls_before: usize) -> bool {
        if let EventKind::PartStart(_, part) = event.kind()
            && self.order == CallOrder::Interleaved
            && calls_before > 0
        {
            self.behind.insert(id);
            self.calls_before_part = calls_before;
            // An empty thought only carries a signature.
            let is_shown = |part: &Part| part.prose().is_some() || !part.is_sealed();
            self.has_waiting_text |= part.text().is_some() && is_shown(part);
            if matches!(&**part, Part::Step(step) if step.kind == StepKind::Takeover) {
                self.declined_calls = calls_before;
            }
        }
        self.behind.contains(&id)
    }

    /// The stop that waits, in which a later reason may still replace the first.
    pub(super) fn waiting_stop(&mut self) -> Option<&mut Event> {
        let mut events = self.waiting.iter_mut().map(|(_, event)| event);
        events.find(|event| event.is_stop())
    }

    pub(super) fn has_waiting_stop(&self) -> bool {
        self.has_waiting_stop
    }

    /// Adds the calls and all that waits to `out`, in their order.
    pub(super) fn release(&mut self, calls: Vec<Option<Event>>, out: &mut Vec<Event>) {
        let mut calls = calls.into_iter().enumerate().peekable();
        for (calls_before, event) in mem::replace(self, Self::new(self.order)).waiting {
            let ends = event.ends_answer();
            while let Some((_, call)) = calls.next_if(|(number, _)| ends || *number < calls_before)
            {
                out.extend(call);
            }
            out.push(event);
        }
        out.extend(calls.filter_map(|(_, call)| call));
    }
}
