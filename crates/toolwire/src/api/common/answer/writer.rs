//! Turns the events of one answer into payloads.
//!
//! Events that come from one payload, one after another, form a run. The API's writer patches that
//! payload to say what the run says, and if it says so already, its bytes are copied.

use std::sync::Arc;

use super::{AnswerLayout, CallForm, CallOrder, StreamWriter};
use crate::api::ModelApi;
use crate::conversation::{Answer, Event, EventKind, Failure, PartId, Payload, Reason};
use crate::json::Value;

/// Where the payloads of one API or another name their model.
const MODEL_PATHS: [&str; 4] = ["model", "message.model", "response.model", "modelVersion"];

pub(crate) struct Writer {
    api: &'static dyn ModelApi,
    stream: Box<dyn StreamWriter>,
    sent: Answer,
    has_begun: bool,
    /// Whether a stream ends with `[DONE]`.
    has_done: bool,
    /// The whole body that the events are from. They are gathered, and written at their end.
    body: Option<Arc<Payload>>,
    /// The client's own value of each field that was changed and that the answer repeats.
    echoes: Vec<(&'static str, Value)>,
}

pub(crate) enum Written {
    Copy(Arc<Payload>),
    Patched(Arc<Payload>, Value),
    New(Value),
    /// A closing `[DONE]`.
    Done,
}

/// Some or all of the events of one payload.
pub(crate) struct Run<'a> {
    pub(crate) events: &'a [Event],
    /// Whether they are all that the payload said.
    pub(crate) is_whole: bool,
}

impl Writer {
    pub(crate) fn new(api: &'static dyn ModelApi, echoes: Vec<(&'static str, Value)>) -> Self {
        let (stream, sent) = (api.stream_writer(), Answer::default());
        let has_done = api.answer_layout().order == CallOrder::UntilDone;
        Self { api, stream, sent, has_begun: false, has_done, body: None, echoes }
    }

    /// For an answer from another API that is to be one whole body.
    pub(crate) fn gathering(self) -> Self {
        Self { body: Some(Arc::default()), ..self }
    }

    /// Whether the client has had the start of a stream.
    pub(crate) fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub(crate) fn write(&mut self, events: &[Event], out: &mut Vec<Written>) {
        for events in events.chunk_by(Event::has_source_of) {
            events.iter().for_each(|event| self.sent.add(event));
            let source = events[0].source();
            if let Some(body) = source.filter(|source| source.is_body) {
                self.body = Some(body.clone());
            }
            if let Some(body) = &self.body {
                if events.iter().any(|event| matches!(event.kind(), EventKind::End)) {
                    let json = self.with_echoes(self.api.write_body(&self.sent, &body.json));
                    out.push(Written::of(body, json));
                    (self.body, self.sent) = (None, Answer::default());
                }
                continue;
            }
            self.has_begun |=
                events.iter().any(|event| matches!(event.kind(), EventKind::Start(_)));
            match source.filter(|source| !source.json.is_null()) {
                Some(source) => self.patch(source, events, out),
                None => events.iter().for_each(|event| self.write_one(event, out)),
            }
        }
    }

    fn patch(&mut self, source: &Arc<Payload>, events: &[Event], out: &mut Vec<Written>) {
        let run = Run { events, is_whole: events.len() == source.event_count };
        if let Some(json) = self.stream.patch(&source.json, &run, &self.sent) {
            let (_, key) = self.api.answer_layout().echoes;
            let has_echo = !self.echoes.is_empty() && json[key].is_object();
            let json = if has_echo {
                json.mapped(key, |body| self.with_echoes(body.clone()))
            } else {
                json
            };
            out.push(Written::of(source, json));
        }
    }

    fn write_one(&mut self, event: &Event, out: &mut Vec<Written>) {
        if let (EventKind::Call(part, seen), CallForm::Pieces) =
            (event.kind(), self.api.answer_layout().call_form)
        {
            let arguments = part.as_call().map(|call| call.arguments.clone()).unwrap_or_default();
            let (start, end) = (
                EventKind::CallStart(part.clone(), seen.clone()),
                EventKind::CallEnd(part.clone(), seen.clone()),
            );
            let pieces = [start, EventKind::CallDelta(arguments), end];
            return pieces.into_iter().for_each(|piece| self.write_one(&Event::made(piece), out));
        }
        match event.source() {
            Some(source) if !event.is_edited() => out.push(Written::Copy(source.clone())),
            _ if matches!(event.kind(), EventKind::End) && self.has_done => out.push(Written::Done),
            _ => out
                .extend(self.stream.write(event.kind(), &self.sent).into_iter().map(Written::New)),
        }
    }

    /// The events from here on are of another attempt.
    pub(crate) fn renumber(&mut self) {
        self.stream.renumber();
    }

    /// A payload that adds nothing, if the client is in the middle of a stream.
    pub(crate) fn keep_alive(&mut self) -> Option<Written> {
        let is_open = self.has_begun && self.sent.reason.is_none() && self.sent.error.is_none();
        is_open.then(|| self.stream.keep_alive(&self.sent)).flatten().map(Written::New)
    }

    /// The payloads that end a stream with an error.
    pub(crate) fn fail(&mut self, failure: Failure, out: &mut Vec<Written>) {
        self.body = None;
        self.write(&[Event::made(EventKind::Error(failure))], out);
    }

    fn with_echoes(&self, body: Value) -> Value {
        self.echoes
            .iter()
            .fold(body, |body, (path, own)| body.mapped(path, |echo| completed(own, echo)))
    }
}

/// The client's own list, with the flags and nulls that a provider's echo always has. Typed clients demand them.
fn completed(own: &Value, echo: &Value) -> Value {
    let Some(first) = echo.items().iter().find(|item| item.has("strict")) else {
        return own.clone();
    };
    own.mapped("*", |item| {
        let lacking = first
            .members()
            .iter()
            .filter(|(key, _)| item["type"] == first["type"] && !item.has(key));
        let defaults = lacking.filter(|(_, value)| value.is_null() || value.as_bool().is_some());
        defaults.fold(item.clone(), |item, (key, value)| {
            item.with(key, value.as_bool().map_or(Value::NULL, |_| false.into()))
        })
    })
}

impl Written {
    fn of(source: &Arc<Payload>, json: Value) -> Self {
        if json.is(&source.json) {
            Self::Copy(source.clone())
        } else {
            Self::Patched(source.clone(), json)
        }
    }

    /// What was written for the alternatives of a payload that had `count` of them. They become one
    /// payload again if they are a whole body, or if none has changed.
    pub(crate) fn rejoined(
        written: Vec<Self>,
        count: usize,
        payload: Payload,
        layout: &AnswerLayout,
    ) -> Vec<Self> {
        let parts: Vec<Value> = written.iter().map(Self::json).collect();
        let joined = layout.join(&payload.json, &parts);
        if parts.len() == count && (payload.is_body || joined.is(&payload.json)) {
            return vec![Self::of(&Arc::new(payload), joined)];
        }
        written
    }

    /// The same, with this name wherever it names its model.
    pub(crate) fn with_model(self, model: &str) -> Self {
        let named = |json: Value| {
            MODEL_PATHS.iter().fold(json, |json, path| {
                json.mapped(
                    path,
                    |own| if own.text() == model { own.clone() } else { model.into() },
                )
            })
        };
        match self {
            Self::Copy(source) => Self::of(&source, named(source.json.clone())),
            Self::Patched(source, json) => Self::Patched(source, named(json)),
            Self::New(json) => Self::New(named(json)),
            Self::Done => Self::Done,
        }
    }

    /// Its JSON, which is null if it has none.
    fn json(&self) -> Value {
        match self {
            Self::Copy(payload) => payload.json.clone(),
            Self::Patched(_, json) | Self::New(json) => json.clone(),
            Self::Done => Value::NULL,
        }
    }
}

impl Run<'_> {
    pub(crate) fn is_edited(&self) -> bool {
        self.events.iter().any(Event::is_edited)
    }

    pub(crate) fn is_untouched(&self) -> bool {
        self.is_whole && !self.is_edited()
    }

    pub(crate) fn has(&self, is_wanted: fn(&EventKind) -> bool) -> bool {
        self.events.iter().any(|event| is_wanted(event.kind()))
    }

    pub(crate) fn has_start(&self) -> bool {
        self.has(|kind| matches!(kind, EventKind::Start(_)))
    }

    pub(crate) fn has_usage(&self) -> bool {
        self.has(|kind| matches!(kind, EventKind::Usage(_)))
    }

    pub(crate) fn reason(&self) -> Option<&Reason> {
        self.events.iter().find_map(|event| match event.kind() {
            EventKind::Stop(reason) => Some(reason),
            _ => None,
        })
    }

    /// Whether a payload that says why the answer ends is to be sent for it.
    pub(crate) fn ends(&self) -> bool {
        self.is_whole || self.has(|kind| matches!(kind, EventKind::Stop(_) | EventKind::Error(_)))
    }

    /// The part that a payload about one block is about. An earlier part may have ended with it.
    pub(crate) fn part(&self) -> Option<PartId> {
        self.events.iter().rev().find_map(Event::part_id)
    }

    /// A payload about one block, with the run's text at this path if that was edited. It is `None`
    /// for a delta that is left with nothing.
    pub(crate) fn with_text(&self, payload: &Value, path: &str, is_delta: bool) -> Option<Value> {
        if !self.is_edited() || !payload.at_path(path).is_string() {
            return Some(payload.clone());
        }
        let text: String =
            self.events.iter().filter_map(Event::text).map(|text| text.as_str()).collect();
        (!is_delta || !text.is_empty()).then(|| payload.having(path, text))
    }

    /// The text that it adds to the answer, without reasoning.
    pub(crate) fn prose(&self, sent: &Answer) -> String {
        let own = self.events.iter().filter(|event| is_prose(event, sent));
        own.filter_map(Event::text).map(|text| text.as_str()).collect()
    }

    pub(crate) fn has_prose(&self, sent: &Answer) -> bool {
        self.events.iter().any(|event| event.text().is_some() && is_prose(event, sent))
    }

    /// Whether it stands for all that its payload has beside prose, calls and a reason.
    pub(crate) fn has_rest(&self, sent: &Answer) -> bool {
        self.events.iter().any(|event| match event.kind() {
            EventKind::Other => true,
            EventKind::Delta(..) | EventKind::PartStart(..) => !is_prose(event, sent),
            _ => false,
        })
    }
}

fn is_prose(event: &Event, sent: &Answer) -> bool {
    event.part_id().and_then(|id| sent.part(id)).is_some_and(|part| part.prose().is_some())
}

/// The payload of this kind among those that brought a call, so that its unknown fields stay, or else a
/// new one.
pub(crate) fn seen_or_new(seen: &[Value], key: &'static str, kind: &str) -> Value {
    let own = seen.iter().find(|payload| payload[key].text() == kind);
    own.cloned().unwrap_or_else(|| Value::nested(key, kind))
}
