//! A whole message.

use foldhash::HashSet;

use super::Anthropic;
use super::stream::Stream;
use crate::api::common::message;
use crate::api::common::response::{Body, ResponseFormat, UsageLayout};
use crate::api::common::stream::StreamReader;
use crate::api::{Call, Response, Stop};
use crate::diagnostics::Error;
use crate::json::Value;

const USAGE: UsageLayout = UsageLayout {
    places: &["usage", "message.usage"],
    input: &["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"],
    output: &["output_tokens"],
};

impl ResponseFormat for Anthropic {
    fn is_body(&self, value: &Value) -> bool {
        value["content"].as_array().is_some()
    }

    fn read(&self, body: &Body) -> Result<Response, Error> {
        let (content, reason) = (&body.value["content"], body.value["stop_reason"].text());
        let stop = Stop::of(reason)?;
        let mut response = Response::new(stop, reason);
        let texts = content.items().iter().filter(|block| block["type"].text() == "text");
        texts.for_each(|block| response.add_text(block["text"].text()));
        let mut replayed = Vec::new();
        let declined = Declined::of(content.items());
        for (position, mut item) in body.items(content).enumerate() {
            let mut block = item.value.clone();
            match block["type"].text() {
                _ if declined.covers(position, &block) => continue,
                kind if kind != "tool_use" && block["incomplete"].as_bool() == Some(true) => {
                    continue;
                }
                // The API refuses blank text, and thinking that was cut off before its signature.
                "text" if block["text"].text().trim().is_empty() => continue,
                "thinking"
                    if stop == Stop::Length
                        && item.is_last
                        && block["signature"].text().is_empty() =>
                {
                    continue;
                }
                "tool_use" => {
                    let Some(call) = response.identify(call_in(&block), body.value["id"].text())
                    else {
                        continue;
                    };
                    item.is_unfinished |= block["incomplete"].as_bool() == Some(true);
                    let call = response.add_call(call, &item);
                    block = (block.without(&["incomplete"]).with("id", call.id_value()))
                        .with("name", call.replayed_name("", 128));
                }
                _ => {}
            }
            // A streamed input is text, also that of a server's tool.
            if block["input"].as_str().is_some() || block["type"].text() == "tool_use" {
                block = block.with("input", call_in(&block).arguments_object());
            }
            replayed.push(block);
        }
        if !replayed.is_empty() {
            response.replay(message("assistant", Value::array(replayed)));
        }
        Ok(response)
    }

    fn stream(&self) -> Box<dyn StreamReader> {
        Box::<Stream>::default()
    }

    fn has_text_arguments(&self) -> bool {
        false
    }

    fn usage(&self) -> &'static UsageLayout {
        &USAGE
    }
}

fn call_in(block: &Value) -> Call {
    Call::read(&block["id"], &block["name"], &block["input"]).with_routing(block)
}

/// The part of an answer that a model wrote before it declined and another took over.
struct Declined<'a> {
    /// The position of the last `fallback` block.
    end: usize,
    /// The ids of the server's own calls that got a result.
    answered: HashSet<&'a str>,
}

impl<'a> Declined<'a> {
    fn of(content: &'a [Value]) -> Self {
        let end = content.iter().rposition(|block| block["type"].text() == "fallback");
        let answered = content.iter().filter_map(|block| block["tool_use_id"].as_str());
        Self { end: end.unwrap_or(0), answered: answered.collect() }
    }

    /// Whether a block must be neither run nor replayed.
    fn covers(&self, position: usize, block: &Value) -> bool {
        position < self.end
            && match block["type"].text() {
                "thinking" | "redacted_thinking" | "tool_use" => true,
                "server_tool_use" | "mcp_tool_use" => !self.answered.contains(block["id"].text()),
                _ => false,
            }
    }
}
