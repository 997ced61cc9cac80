//! One of an answer's alternatives: its text goes through the reader, and its calls come at its end.

use std::mem;

use foldhash::HashMap;

use super::Setting;
use super::blocks::{Blocks, Content};
use crate::api::common::rewrite::{CallOrder, TextPaths};
use crate::api::common::stream::{Assembly, Event};
use crate::api::{Call, Stop};
use crate::json::Value;
use crate::text_calls::reader::Reader;

pub(super) struct Alternative {
    /// The answer as the provider sent it.
    assembly: Assembly,
    reader: Reader,
    blocks: Blocks,
    /// The text of the open block so far: as it came, and as it is sent.
    given: String,
    sent: String,
    /// What was sent for each block that has ended, by its text, since some APIs repeat that.
    ended: HashMap<String, String>,
    /// The text at each of the API's paths to reasoning.
    reasoning: Vec<String>,
    /// The latest event, and the latest with text. New events are made from these.
    latest: Option<Value>,
    latest_text: Value,
    /// The first index that no call has, where calls are numbered apart from other content.
    next_call: usize,
    has_added_calls: bool,
    has_ended: bool,
}

impl Alternative {
    pub(super) fn new(setting: &Setting) -> Self {
        Self {
            assembly: Assembly::new(setting.responses),
            reader: Reader::new(setting.tools.clone()),
            blocks: Blocks::default(),
            given: String::new(),
            sent: String::new(),
            ended: HashMap::default(),
            reasoning: vec![String::new(); setting.rewriting.text.reasoning.len()],
            latest: None,
            latest_text: Value::NULL,
            next_call: 0,
            has_added_calls: false,
            has_ended: false,
        }
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.reader.held_bytes()
    }

    pub(super) fn is_stream(&self) -> bool {
        self.latest.is_some()
    }

    /// `as_first` is the payload as the API's reader follows it.
    pub(super) fn promote(
        &mut self,
        payload: &Value,
        as_first: &Value,
        is_alone: bool,
        setting: &Setting,
    ) -> Vec<Value> {
        let Ok(events) = self.assembly.push(as_first, &mut Vec::new()) else {
            return self.stop(false, setting).into_iter().chain([payload.clone()]).collect();
        };
        for (path, text) in setting.rewriting.text.reasoning.iter().zip(&mut self.reasoning) {
            text.extend(payload.all_at(path).into_iter().map(Value::text));
        }
        let ends = events.iter().any(Event::is_end);
        let layout = &setting.rewriting.answer;
        if !self.is_stream() && layout.is_whole(setting.responses, payload, ends || is_alone) {
            let body = self.with_prose(payload, setting);
            let calls = self.calls(true, setting);
            return vec![with_calls(body, &calls, setting)];
        }
        let mut out = Vec::new();
        let (event, content) = self.event(payload, &events, setting, &mut out);
        match ends {
            true => self.end(event, &mut out, setting),
            false => self.blocks.pass(event, content, setting.rewriting, &mut out),
        }
        out
    }

    /// The event with only prose as its text. Prose that must go before it is added to `out`.
    fn event(
        &mut self,
        event: &Value,
        events: &[Event],
        setting: &Setting,
        out: &mut Vec<Value>,
    ) -> (Value, Content) {
        let (api, ends) = (setting.rewriting, events.iter().any(Event::is_end));
        let paths = TextPaths { paths: api.answer.event_texts, is_aside: api.text.is_reasoning };
        for event in events {
            if let Event::CallStart(piece) = event {
                self.next_call =
                    self.next_call.max(piece.index.unwrap_or(self.next_call).wrapping_add(1));
            }
        }
        let is_first = self.latest.replace(event.clone()).is_none();
        let text = if events.iter().any(|event| matches!(event, Event::Text(_))) {
            paths.joined(event)
        } else {
            String::new()
        };
        let (mut event, mut content) = (event.clone(), Content::Nothing);
        if !text.is_empty() {
            self.latest_text = event.clone();
            let prose = self.read(&text, ends);
            if prose != text {
                event = paths.with_text(&event, &prose);
            }
            content = match prose.is_empty() {
                false => Content::Prose,
                // Keep-alives are modelled on the first event.
                true if !is_first && event == (api.text.text_event)(&event, "") => Content::Gone,
                true => Content::Emptied,
            };
        } else if ends {
            self.end_block(setting, out);
        } else if (api.text.opens_block)(&event) {
            // Text that is no piece of the stream comes again when its block ends.
            event = paths.with_text(&event, "");
        } else if (api.text.ends_block)(&event) {
            self.end_block(setting, out);
            let had_text = !paths.joined(&event).is_empty();
            event = paths.mapped(&event, &mut |copy| self.prose_of(copy));
            content = match paths.joined(&event).is_empty() {
                false => Content::Prose,
                true if had_text => Content::Emptied,
                true => Content::Nothing,
            };
        }
        (event, content)
    }

    /// Adds the calls' events to `out`, and then the event that ends the answer.
    fn end(&mut self, ending: Value, out: &mut Vec<Value>, setting: &Setting) {
        let layout = &setting.rewriting.answer;
        let copy = layout.body_in_event.filter(|path| layout.has_entries(ending.at_path(path)));
        let ending = copy.iter().fold(ending, |ending, path| {
            ending.mapped(path, |body| self.with_prose(body, setting))
        });
        let calls = self.send_calls(true, out, setting);
        let ending = copy.iter().fold(ending, |ending, path| {
            ending.mapped(path, |body| with_calls(body.clone(), &calls, setting))
        });
        // Some servers name a reason more than once.
        out.push(if self.has_added_calls { setting.with_reason(ending) } else { ending });
    }

    /// The events that are still due when a stream stops without a reason. Unless it has said that it
    /// is done, its calls must not run.
    pub(super) fn stop(&mut self, saw_done: bool, setting: &Setting) -> Vec<Value> {
        let mut out = Vec::new();
        if self.is_stream() {
            self.end_block(setting, &mut out);
            self.send_calls(saw_done, &mut out, setting);
        }
        out
    }

    fn read(&mut self, text: &str, ends_block: bool) -> String {
        let prose = if ends_block { self.reader.end_block(text) } else { self.reader.push(text) };
        self.given += text;
        self.sent += &prose;
        if ends_block {
            self.ended.insert(mem::take(&mut self.given), mem::take(&mut self.sent));
        }
        prose
    }

    fn end_block(&mut self, setting: &Setting, out: &mut Vec<Value>) {
        let prose = self.read("", true);
        if !prose.is_empty() {
            let event = (setting.rewriting.text.text_event)(&self.latest_text, &prose);
            self.blocks.pass(event, Content::Prose, setting.rewriting, out);
        }
    }

    /// The prose of a whole block, which is read now unless it is a copy.
    fn prose_of(&mut self, block: &str) -> String {
        let earlier = self.ended.get(block).filter(|_| self.is_stream()).cloned();
        earlier.unwrap_or_else(|| self.read(block, true))
    }

    fn with_prose(&mut self, body: &Value, setting: &Setting) -> Value {
        let api = setting.rewriting;
        let paths = TextPaths { paths: api.answer.texts, is_aside: api.text.is_reasoning };
        api.answer.map_alternatives(body, |answer| {
            paths.pruned(answer, &mut |block| self.prose_of(block))
        })
    }

    fn calls(&mut self, is_ended: bool, setting: &Setting) -> Vec<Call> {
        let response = self.assembly.response(true).and_then(Result::ok);
        let (mut found, native) = (
            self.reader.take_calls(),
            response.as_ref().map_or(&[][..], |response| response.calls()),
        );
        let is_silent = response.as_ref().is_some_and(|response| {
            response.stop() == Stop::Finished && response.text().trim().is_empty()
        });
        let reasoning = self.reasoning.iter().find(|text| !text.is_empty());
        if let Some(reasoning) =
            reasoning.filter(|_| is_ended && is_silent && native.is_empty() && !self.has_ended)
        {
            let mut reader = Reader::new(setting.tools.clone()).in_reasoning();
            reader.end_block(reasoning);
            found = reader.take_calls();
        }
        if !is_ended {
            found.iter_mut().for_each(|call| call.arguments = None);
        }
        let calls = setting.calls(found, native);
        (self.has_ended, self.has_added_calls) = (true, self.has_added_calls || !calls.is_empty());
        calls
    }

    fn send_calls(&mut self, is_ended: bool, out: &mut Vec<Value>, setting: &Setting) -> Vec<Call> {
        self.blocks.settle(setting.rewriting, out);
        if setting.rewriting.answer.order == CallOrder::Interleaved && !self.has_ended {
            self.next_call = self.blocks.next_index();
        }
        let calls = self.calls(is_ended, setting);
        for call in &calls {
            out.extend(setting.events(
                call,
                self.next_call,
                self.latest.as_ref().unwrap_or(&Value::NULL),
            ));
            self.next_call = self.next_call.saturating_add(1);
        }
        calls
    }
}

fn with_calls(body: Value, calls: &[Call], setting: &Setting) -> Value {
    if calls.is_empty() {
        return body;
    }
    let items = || calls.iter().map(|call| setting.item(call)).collect();
    let api = setting.rewriting;
    setting.with_reason(
        api.answer.map_alternatives(&body, |answer| (api.text.add_calls)(answer, items())),
    )
}
