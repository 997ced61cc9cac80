//! Rewrites an answer's events into those that a server with the right parser would have sent.
//! Whatever reads them next needs to know nothing of text calls.

use std::mem;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Offered;
use super::grammar::TextCall;
use super::reader::Reader;
use crate::api::common::Rules;
use crate::api::{Filter, ModelApi};
use crate::conversation::{Answer, Call, Event, EventKind, Growth, Node, Part, PartId, Stop};
use crate::util::{Text, fingerprint};

/// The id of a text that was held back as a call and is none. No reader counts so far.
const LATE_TEXT: PartId = PartId::MAX / 2;

pub(crate) struct Promoter {
    rules: &'static Rules,
    tools: Arc<Offered>,
    reader: Reader,
    /// The answer as the provider sent it.
    given: Answer,
    texts: HashMap<PartId, OpenText>,
    /// Tells the ids that are made up here from those of other answers.
    seed: Text,
    has_ended: bool,
}

#[derive(Default)]
struct OpenText {
    /// Its events, until it has prose. Providers refuse an empty block when it is replayed, so one
    /// that held nothing but calls is left out.
    waiting: Vec<Event>,
    given_bytes: usize,
    sent: String,
}

impl Filter for Promoter {
    fn apply(&mut self, events: Vec<Event>) -> Vec<Event> {
        let (mut out, mut events) =
            (Vec::with_capacity(events.len()), events.into_iter().peekable());
        while let Some(mut event) = events.next() {
            self.given.add(&event);
            let ends_next = events.peek().is_some_and(|next| {
                matches!(next.kind(), EventKind::PartEnd(..)) && next.part_id() == event.part_id()
            });
            match event.kind() {
                EventKind::PartStart(id, part) if part.prose().is_some() => {
                    let id = *id;
                    self.texts.insert(id, OpenText { waiting: vec![event], ..OpenText::default() });
                }
                EventKind::Delta(id, _) | EventKind::PartEnd(id, _)
                    if self.texts.contains_key(id) =>
                {
                    self.read(*id, event, ends_next, &mut out);
                }
                EventKind::Stop(_) | EventKind::Error(_) | EventKind::End => {
                    if self.given.is_finished()
                        && let Some(sentence) = self.reader.take_sentence()
                    {
                        out.extend(Event::of_part(LATE_TEXT, Part::saying(sentence)));
                    }
                    let calls = self.take_calls();
                    let is_plain_end = matches!(event.kind(), EventKind::Stop(own) if own.stop == Stop::Finished && !own.announces_calls);
                    if is_plain_end
                        && !calls.is_empty()
                        && let EventKind::Stop(reason) = event.kind_mut()
                    {
                        reason.announce_calls(true);
                    }
                    let parts = calls.into_iter().map(|call| Node::made(Part::Call(call)));
                    out.extend(parts.map(|part| Event::made(EventKind::Call(part, Vec::new()))));
                    out.push(event);
                }
                _ => out.push(event),
            }
        }
        out
    }
}

impl Promoter {
    /// `seed` should differ between the answers of a conversation.
    pub(crate) fn new(api: &dyn ModelApi, tools: Arc<Offered>, seed: Text) -> Self {
        let (given, texts) = Default::default();
        let reader = Reader::new(tools.clone());
        Self { rules: api.rules(), tools, reader, given, texts, seed, has_ended: false }
    }

    pub(crate) fn held_bytes(&self) -> usize {
        self.reader.held_bytes()
    }

    /// Takes an event of an open text. `ends_next` says that the text ends right after it.
    fn read(&mut self, id: PartId, mut event: Event, ends_next: bool, out: &mut Vec<Event>) {
        let Some(open) = self.texts.get_mut(&id) else { return };
        if let Some(text) = event.text() {
            open.given_bytes += text.len();
            let prose =
                if ends_next { self.reader.end_block(text) } else { self.reader.push(text) };
            event.set_text(&prose);
            return open.send(event, &prose, out);
        }
        let is_end = matches!(event.kind(), EventKind::PartEnd(..));
        if is_end || matches!(event.kind(), EventKind::Delta(_, Growth::Repeat)) {
            let prose = self.reader.end_block("");
            open.send(
                Event::made(EventKind::Delta(id, Growth::Text(prose.as_str().into()))),
                &prose,
                out,
            );
            if open.sent.len() != open.given_bytes {
                event.kind_mut();
                event.set_text(&open.sent);
            }
        }
        match open.waiting.is_empty() {
            true => out.push(event),
            false => open.waiting.push(event),
        }
        if is_end && let Some(ended) = self.texts.remove(&id).filter(|ended| ended.given_bytes == 0)
        {
            out.extend(ended.waiting);
        }
    }

    /// The calls to add to the answer, at its first end.
    fn take_calls(&mut self) -> Vec<Call> {
        if mem::replace(&mut self.has_ended, true) {
            return Vec::new();
        }
        let mut found = self.reader.take_calls();
        let has_native = self.given.calls().next().is_some();
        if self.given.is_finished() && !has_native && self.given.text().trim().is_empty() {
            found = self.calls_in_reasoning();
        }
        let mut ids: HashSet<String> =
            self.given.calls().filter_map(Call::id).map(str::to_owned).collect();
        // Some servers read a call, and leave it in the text as well.
        let content = |call: &Call| (call.name().to_owned(), call.arguments_object());
        let native: HashSet<_> = self.given.calls().map(content).collect();
        let (may_run, mut calls) = (self.may_run(), Vec::new());
        for TextCall { name, id, arguments } in found {
            let mut call = Call::new(&name, arguments.as_deref().unwrap_or("{"));
            call.form = self.rules.arguments;
            call.is_complete = may_run && arguments.is_some() && !call.is_cut_off();
            if !has_native || !native.contains(&content(&call)) {
                let id = self.free_id(id, &call, &mut ids);
                calls.push(call.with_id(&id));
            }
        }
        let is_cut_off = self.given.reason.as_ref().is_some_and(|own| own.stop != Stop::Finished);
        if let Some(last) = calls.last_mut().filter(|_| is_cut_off) {
            last.is_complete = false;
        }
        if self.tools.is_one_call {
            calls.truncate(usize::from(!has_native));
        }
        calls
    }

    fn may_run(&self) -> bool {
        let stop = self.given.reason.as_ref().map(|reason| reason.stop);
        self.given.failure().is_none()
            && matches!(stop, Some(Stop::Finished | Stop::Length | Stop::Paused))
    }

    fn calls_in_reasoning(&self) -> Vec<TextCall> {
        let thoughts =
            self.given.parts.iter().filter(|part| part.is_reasoning() && !part.is_sealed());
        let text: String = thoughts.filter_map(|part| part.text()?.as_str()).collect();
        let mut reader = Reader::new(self.tools.clone()).in_reasoning();
        reader.end_block(&text);
        reader.take_calls()
    }

    /// The model's own id if it will do, since Kimi's template takes the tool's name from it. Else
    /// one that every target takes.
    fn free_id(&self, mut id: String, call: &Call, taken: &mut HashSet<String>) -> String {
        let seed = [&self.seed, &self.given.head.id, call.name(), call.arguments()].concat();
        let mut attempt = taken.len() as u32;
        while id.is_empty() || !self.rules.ids.takes(&id) || !taken.insert(id.clone()) {
            id = format!("c{:08x}", fingerprint(&seed, attempt));
            attempt += 1;
        }
        id
    }
}

impl OpenText {
    /// Sends a delta with this prose, unless that is empty.
    fn send(&mut self, delta: Event, prose: &str, out: &mut Vec<Event>) {
        if prose.is_empty() {
            return;
        }
        self.sent += prose;
        if let Some(start) = self.waiting.first_mut()
            && matches!(start.kind(), EventKind::PartStart(_, part) if !prose.starts_with(part.prose().map_or("", |own| own.text())))
        {
            start.set_text("");
        }
        out.append(&mut self.waiting);
        out.push(delta);
    }
}
