//! Reads a stream of output items, which are added, grow, and are repeated when they are done.

use std::collections::{BTreeMap, VecDeque};

use foldhash::{HashMap, HashSet};

use super::answer::{reason_of, refusal_in};
use super::turn::{is_call, read_item};
use crate::api::common::answer::{CallPiece, Sink, StreamReader, index};
use crate::conversation::{Growth, Reason};
use crate::diagnostics::Error;
use crate::json::Value;
use crate::util::Text;

#[derive(Default)]
pub(super) struct Reader {
    has_begun: bool,
    /// The type of each item, by its index.
    kinds: BTreeMap<usize, Text>,
    /// The latest copy of each call that is not done.
    open_calls: HashMap<usize, Value>,
    /// The items whose text has come in deltas.
    streamed: HashSet<usize>,
    /// For servers that give no `output_index`: each item's index by its ids, and the latest index.
    by_id: HashMap<Text, usize>,
    latest: usize,
    refusal: Option<Text>,
}

impl StreamReader for Reader {
    fn read(&mut self, event: &Value, sink: &mut Sink) -> Result<(), Error> {
        let kind = event["type"].text().trim_start_matches("response.");
        let (at, response, delta) =
            (self.index_of(event, kind), &event["response"], &event["delta"]);
        match kind {
            "created" | "queued" | "in_progress"
                if std::mem::replace(&mut self.has_begun, true) =>
            {
                sink.start_again();
            }
            "created" | "queued" | "in_progress" => {
                sink.start(&response["id"], &response["model"], &response["created_at"]);
            }
            "output_item.added" => self.add(at, &event["item"], sink),
            "output_item.done" => self.finish(at, &event["item"], sink),
            "function_call_arguments.delta" if self.open_calls.contains_key(&at) => {
                sink.call_piece(&CallPiece::arguments(at, delta));
            }
            "function_call_arguments.done" => self.end_arguments(at, event, sink),
            "function_call_arguments.delta" => sink.note_piece(0),
            _ if kind.starts_with("custom_tool_call_input") => sink.note_piece(0),
            "output_text.delta" => {
                self.grow(at, ["message", "content", "output_text"], delta, sink)
            }
            "reasoning_text.delta" => {
                self.grow(at, ["reasoning", "content", "reasoning_text"], delta, sink)
            }
            "reasoning_summary_text.delta" => {
                self.grow(at, ["reasoning", "summary", "summary_text"], delta, sink)
            }
            "reasoning_summary_part.added" if index(&event["summary_index"]) > 0 => {
                sink.tell(at, Growth::Text("\n\n".into()));
            }
            "output_text.done" | "content_part.done" => {
                self.tell_unstreamed(at, event.get("text").unwrap_or(&event["part"]["text"]), sink);
                sink.tell(at, Growth::Repeat);
            }
            "completed" | "incomplete" | "failed" => {
                let status =
                    response["status"].as_str().filter(|_| kind == "completed").unwrap_or(kind);
                let order = self.add_last_copy(response["output"].items(), status, sink);
                sink.stop(Reason {
                    message: order,
                    ..reason_of(response, status, self.refusal.as_deref())
                });
            }
            _ if event.has("output_index") => sink.tell(at, Growth::Other),
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, _: bool, _: &mut Sink) {}
}

impl Reader {
    fn next_index(&self) -> usize {
        self.kinds.last_key_value().map_or(0, |(last, _)| last.saturating_add(1))
    }

    fn index_of(&self, event: &Value, kind: &str) -> usize {
        let item = &event["item"];
        match event.get("output_index") {
            Some(at) => index(at),
            None if kind == "output_item.added" => self.next_index(),
            None => {
                let mut ids = ids(item).chain(ids(event)).chain(event["item_id"].as_text());
                // A whole call under ids that are new is not the latest one.
                let is_whole_call =
                    (is_call(item) || event.has("call_id")) && !self.by_id.is_empty();
                let unknown = if is_whole_call { self.next_index() } else { self.latest };
                ids.find_map(|id| self.by_id.get(id)).copied().unwrap_or(unknown)
            }
        }
    }

    fn add(&mut self, at: usize, item: &Value, sink: &mut Sink) {
        self.latest = at;
        self.kinds.insert(at, item["type"].text().into());
        self.by_id.extend(ids(item).map(|id| (Text::copy(id), at)));
        self.streamed.remove(&at);
        if is_call(item) {
            self.open_calls.insert(at, item.clone());
            sink.call_piece(&CallPiece::of(at, item, "call_id", "arguments"));
        } else {
            // Text that is no piece of the stream comes again when its item is done.
            sink.open(at, item, false);
        }
    }

    fn finish(&mut self, at: usize, item: &Value, sink: &mut Sink) {
        let is_open =
            if is_call(item) { self.open_calls.contains_key(&at) } else { sink.is_open(at) };
        if !is_open {
            self.add(at, item, sink);
        }
        self.by_id.extend(ids(item).map(|id| (Text::copy(id), at)));
        if is_call(item) {
            self.open_calls.remove(&at);
            return sink.call_end(at, Some(&CallPiece::of(at, item, "call_id", "arguments")));
        }
        self.tell_unstreamed(at, read_item(item).text().unwrap_or(&Value::NULL), sink);
        self.refusal = self.refusal.take().or(refusal_in(item).map(Text::copy));
        sink.close_as(at, item);
    }

    fn grow(
        &mut self,
        at: usize,
        [kind, list, part]: [&'static str; 3],
        text: &Value,
        sink: &mut Sink,
    ) {
        self.streamed.insert(at);
        self.kinds.entry(at).or_insert_with(|| kind.into());
        let parts = Value::array([Value::typed(part).with("text", text.clone())]);
        let piece = Value::typed(kind).stating("role", (kind == "message").then_some("assistant"));
        sink.grow(at, text, |item| item.merge(&piece.with(list, parts)));
    }

    /// Some servers send no deltas.
    fn tell_unstreamed(&mut self, at: usize, text: &Value, sink: &mut Sink) {
        if let Some(text) = text.word()
            && sink.is_open(at)
            && self.streamed.insert(at)
        {
            sink.tell(at, Growth::Text(text));
        }
    }

    /// Some servers give the arguments in this event alone, and some even the whole call.
    fn end_arguments(&mut self, at: usize, event: &Value, sink: &mut Sink) {
        if !self.kinds.contains_key(&at) && event.has("name") {
            let own = event.only(&["call_id", "name", "namespace", "caller"]);
            self.add(
                at,
                &Value::typed("function_call").joined(&own).with("id", event["item_id"].clone()),
                sink,
            );
        }
        sink.note_piece(0);
        if let Some(item) = self.open_calls.get(&at) {
            let item = item.without(&["status"]).with("arguments", event["arguments"].clone());
            sink.call_end(at, Some(&CallPiece::of(at, &item, "call_id", "arguments")));
        }
    }

    /// The last event repeats the output. Some servers leave that copy empty, some give its items new
    /// ids, and others leave items out of the stream. If this copy adds any, the result is its ids.
    fn add_last_copy(&mut self, output: &[Value], status: &str, sink: &mut Sink) -> Value {
        let known = Vec::from_iter(
            output.iter().map(|item| ids(item).find_map(|id| self.by_id.get(id).copied())),
        );
        let named: HashSet<usize> = known.iter().flatten().copied().collect();
        let mut unnamed: HashMap<Text, VecDeque<usize>> = HashMap::default();
        for (at, kind) in self.kinds.iter().filter(|(at, _)| !named.contains(at)) {
            unnamed.entry(kind.clone()).or_default().push_back(*at);
        }
        let (has_calls, mut adds_items) = (output.iter().any(is_call), false);
        for (item, known) in output.iter().zip(known) {
            match known.or_else(|| unnamed.get_mut(item["type"].text())?.pop_front()) {
                Some(at) if is_call(item) && status == "completed" => {
                    sink.call_end(at, Some(&CallPiece::of(at, item, "call_id", "arguments")));
                }
                Some(_) if is_call(item) => sink.note_piece(0),
                Some(at) if sink.is_open(at) => self.finish(at, item, sink),
                Some(_) => {}
                None => {
                    // A call gets events of its own, so the items around it need them too.
                    sink.detach(has_calls);
                    self.finish(self.next_index(), item, sink);
                    sink.detach(false);
                    adds_items = true;
                }
            }
        }
        if adds_items {
            Value::array(output.iter().map(|item| item["id"].clone()))
        } else {
            Value::NULL
        }
    }
}

fn ids(item: &Value) -> impl Iterator<Item = &Text> {
    ["call_id", "id"].into_iter().filter_map(|key| item[key].as_text())
}
