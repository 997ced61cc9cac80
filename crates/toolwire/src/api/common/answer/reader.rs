//! Turns the payloads of one answer into events that keep [their rules](crate::conversation::Event).

use std::mem;
use std::sync::Arc;

use foldhash::HashMap;

use super::order::Order;
use super::{CallOrder, Decoder, Sink, StreamReader, failure_in};
use crate::api::ModelApi;
use crate::api::framing::Framing;
use crate::conversation::{
    Call, Event, EventKind, Node, Part, PartId, Payload, Reason, Stop, Usage,
};
use crate::diagnostics::Error;
use crate::json::Value;
use crate::util::{Text, fingerprint};

pub(crate) struct Reader {
    api: &'static dyn ModelApi,
    stream: Box<dyn StreamReader>,
    sink: Sink,
    order: Order,
    usage: Option<Usage>,
    /// Of several reasons, the one that counts.
    reason: Option<Reason>,
    has_stopped: bool,
    has_failed: bool,
    /// Whether text waits with the reason that shares its payload, so that the payload can be copied.
    keeps_payloads: bool,
    held_bytes: usize,
    /// Tells the ids that are made up here from those of other answers.
    seed: Text,
    /// The calls that have been given out, by their ids.
    given: HashMap<Text, Call>,
}

impl Reader {
    /// For the answer with this index among its alternatives, whose parts count from `first_part`.
    pub(crate) fn new(
        api: &'static dyn ModelApi,
        alternative: usize,
        first_part: PartId,
        seed: Text,
    ) -> Self {
        Self {
            api,
            stream: api.stream_reader(alternative),
            sink: Sink::new(api, first_part),
            order: Order::new(api.answer_layout().order),
            usage: None,
            reason: None,
            has_stopped: false,
            has_failed: false,
            keeps_payloads: true,
            held_bytes: 0,
            seed,
            given: HashMap::default(),
        }
    }

    /// For a caller that copies no payload.
    pub(crate) fn without_copies(self) -> Self {
        Self { keeps_payloads: false, ..self }
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.sink.head.is_some()
    }

    /// Whether this payload of the decoder's is a whole body, when the request is not known.
    pub(crate) fn is_body(&self, payload: &Payload, decoder: &Decoder) -> bool {
        let is_bare = decoder.framing() == Some(Framing::JsonLines);
        !self.has_begun() && self.api.is_body(&payload.json, is_bare, false)
    }

    pub(crate) fn holds_calls(&self) -> bool {
        self.sink.held_calls() > 0
    }

    pub(crate) fn held_bytes(&self) -> usize {
        self.held_bytes + self.order.waiting_bytes
    }

    /// The call that is being read and the payload that began it, unless others wait before it.
    pub(crate) fn only_call(&self) -> Option<(Node<Part>, Vec<Value>)> {
        let only = self.sink.calls.only().filter(|_| self.sink.held_calls() == 1)?;
        Some((self.api.read_call(&only), only.seen))
    }

    /// The id that the next part would get.
    pub(crate) fn next_part(&self) -> PartId {
        self.sink.part_count
    }

    /// The events that can go on after this payload.
    pub(crate) fn read(&mut self, payload: Payload) -> Result<Vec<Event>, Error> {
        let json = payload.json.clone();
        self.sink.payload = json.clone();
        if payload.is_body {
            self.api.read_body(&json, &mut self.sink)?;
        } else if !json.is_null() {
            self.stream.read(&json, &mut self.sink)?;
        }
        self.sink.detach(false);
        if let Some(usage) = self.api.answer_layout().usage.read(&json, self.usage.as_ref()) {
            let stop = self.sink.said.pop_if(|said| matches!(said.kind, EventKind::Stop(_)));
            self.sink.say(EventKind::Usage(self.usage.insert(usage).clone()));
            self.sink.said.extend(stop);
        }
        if let Some(failure) = failure_in(&json) {
            self.has_failed = true;
            self.sink.close_all();
            self.sink.say(EventKind::Error(failure));
        }
        json.check_read_whole()?;
        if self.sink.said.is_empty() && self.sink.piece_bytes.is_none() {
            self.sink.other();
        }
        let mut out = Vec::new();
        self.take_said(payload, &mut out);
        let has_ended =
            self.has_failed || (self.order.has_waiting_stop() && self.order.ends_at_stop());
        let is_overtaken =
            (self.order.has_waiting_text || self.has_stopped) && self.sink.calls.have_ended();
        if has_ended || is_overtaken || self.order.declined_calls > 0 {
            self.release(&mut out);
        }
        Ok(out)
    }

    /// All that is left. `done` is the stream's closing `[DONE]`, if it has one.
    pub(crate) fn end(&mut self, done: Option<Payload>) -> Vec<Event> {
        self.sink.payload = Value::NULL;
        self.stream.end(done.is_some(), &mut self.sink);
        self.sink.close_all();
        if let Some(reason) = &self.reason
            && !self.has_stopped
            && !self.order.has_waiting_stop()
        {
            self.sink.say(EventKind::Stop(reason.clone()));
        }
        let mut out = Vec::new();
        self.take_said(Payload::default(), &mut out);
        self.release(&mut out);
        out.push(Event::read(EventKind::End, &Arc::new(done.unwrap_or_default())));
        out
    }

    fn take_said(&mut self, payload: Payload, out: &mut Vec<Event>) {
        let (said, piece_bytes) = (mem::take(&mut self.sink.said), self.sink.piece_bytes.take());
        self.held_bytes += piece_bytes.unwrap_or_default();
        let event_count = said.len() + usize::from(piece_bytes.is_some());
        let source = Arc::new(Payload { event_count, ..payload });
        // Text after a reason shows that the answer was not over, and must not wait.
        if self.order.has_waiting_stop()
            && said.iter().any(|said| matches!(said.kind, EventKind::PartStart(..)))
        {
            if let Some(stop) = self.order.waiting_stop() {
                *stop = stop.read_as(EventKind::Other);
            }
            self.order.release(Vec::new(), out);
        }
        let mut events = Vec::with_capacity(said.len());
        for said in said {
            let kind = match said.kind {
                EventKind::Stop(reason) => self.weigh(reason),
                other => other,
            };
            let event =
                if said.is_detached { Event::made(kind) } else { Event::read(kind, &source) };
            events.push((said.calls_before, event));
        }
        self.order.take(events, self.holds_calls() || !self.keeps_payloads, out);
    }

    /// Of several reasons, one that tells of a failure counts most, and then one for calls. Only the
    /// first is an event.
    fn weigh(&mut self, reason: Reason) -> EventKind {
        let weight = |reason: &Reason| (reason.stop != Stop::Finished, reason.announces_calls);
        let message = reason.message.clone();
        let earlier = self.reason.take().filter(|earlier| weight(earlier) >= weight(&reason));
        let reason = self.reason.insert(Reason { message, ..earlier.unwrap_or(reason) }).clone();
        match self.order.waiting_stop() {
            Some(first) => *first = first.read_as(EventKind::Stop(reason)),
            None if !self.has_stopped => return EventKind::Stop(reason),
            None => {}
        }
        EventKind::Other
    }

    fn release(&mut self, out: &mut Vec<Event>) {
        let order = self.api.answer_layout().order;
        let is_last = self.order.is_last(self.sink.held_calls());
        let mut held = Vec::new();
        for mut streamed in self.sink.calls.take() {
            // Where no payload ends a call, the reason does.
            let is_ended = streamed.is_ended
                || (order == CallOrder::UntilDone && self.reason.is_some() && !self.has_failed);
            held.push((self.api.read_call(&streamed), is_ended, mem::take(&mut streamed.seen)));
        }
        held.extend(self.sink.whole_calls.drain(..).map(|part| (part, true, Vec::new())));
        let (count, mut calls) = (held.len(), Vec::new());
        for (number, (part, is_ended, seen)) in held.into_iter().enumerate() {
            let may_run =
                |call: &Call| is_ended && self.may_run(call, is_last && number + 1 == count);
            let may_run =
                number >= self.order.declined_calls && part.as_call().is_some_and(may_run);
            let call = self.settled(part, may_run);
            calls.push(call.map(|part| Event::made(EventKind::Call(part, seen))));
        }
        self.has_stopped |= self.order.has_waiting_stop();
        self.held_bytes = 0;
        self.order.release(calls, out);
    }

    fn may_run(&self, call: &Call, is_last: bool) -> bool {
        let was_stopped = self.reason.as_ref().is_some_and(|reason| match reason.stop {
            // Without a reason, nothing says that empty arguments were meant to stay so.
            Stop::Finished => {
                reason.word.is_empty() && call.arguments().is_empty() && !self.order.ends_at_stop()
            }
            // The last call may be unfinished though it happens to parse.
            Stop::Length | Stop::Paused => is_last || call.arguments().is_empty(),
            // Behind a gateway the client sees that word itself, and would have run the call.
            Stop::Unknown if self.keeps_payloads && reason.failure.is_none() => {
                call.arguments().is_empty()
            }
            Stop::Refused | Stop::Malformed | Stop::Unknown => true,
        });
        !(was_stopped || call.is_cut_off())
    }

    /// The call with an id of its own, where the API needs one. It is `None` if it says nothing, or
    /// only repeats an earlier one.
    fn settled(&mut self, mut part: Node<Part>, may_run: bool) -> Option<Node<Part>> {
        let mut call = part.as_call()?.clone();
        let earlier = call.id.as_ref().and_then(|id| self.given.get(id));
        let is_blank = call.name().is_empty() && matches!(call.arguments().trim(), "" | "{}");
        if is_blank || earlier.is_some_and(|earlier| earlier.asks_the_same(&call)) {
            return None;
        }
        if self.api.rules().needs_ids() && (call.id.is_none() || earlier.is_some()) {
            let answer_id = self.sink.head.as_ref().map_or("", |head| &head.id);
            let seed = [&self.seed, answer_id, call.name(), call.arguments()].concat();
            call.id = Some(format!("c{:08x}", fingerprint(&seed, self.given.len() as u32)).into());
        }
        if let Some(id) = &call.id {
            self.given.insert(id.clone(), call.clone());
        }
        call.is_complete &= may_run;
        part.set_call(call);
        Some(part)
    }
}
