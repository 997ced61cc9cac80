//! A client and a provider for each API, with an exchange between them.

use serde_json::{Value, json};
use toolwire::{Api, Exchange, Gateway, Response, Schema};

use super::{target, value};

/// The arguments of the tool `notes.save`, as the client and as a model on `openai-strict` has them.
pub(crate) const SOURCE: &str = r#"{"count":3,"labels":{"a":"b"}}"#;
pub(crate) const WIRE: &str = r#"{"count":3,"labels":[{"key":"a","value":"b"}]}"#;

pub(crate) fn schema() -> Value {
    let labels = json!({"type": "object", "additionalProperties": {"type": "string"}});
    json!({"type": "object", "required": ["count"], "properties": {"count": {"type": "integer", "minimum": 1}, "labels": labels}})
}

pub(crate) fn strict() -> Gateway {
    Gateway::new().target(&target("openai-strict"))
}

/// Mistral is left out: it has chat's requests and answers.
pub(crate) fn apis() -> impl Iterator<Item = Api> {
    super::model_apis().filter(|api| *api != Api::Mistral)
}

/// Each API, whole and streamed.
pub(crate) fn modes() -> impl Iterator<Item = (Api, bool)> {
    apis().flat_map(|api| [(api, false), (api, true)])
}

pub(crate) fn path(api: Api, streams: bool) -> &'static str {
    match (api, streams) {
        (Api::OpenAiResponses, _) => "/v1/responses",
        (Api::Anthropic, _) => "/v1/messages?beta=true",
        (Api::Gemini, false) => "/v1/models/m:generateContent",
        (Api::Gemini, true) => "/v1/models/m:streamGenerateContent?alt=sse",
        (Api::GeminiInteractions, _) => "/v1/interactions",
        (Api::Bedrock, false) => "/model/m/converse",
        (Api::Bedrock, true) => "/model/m/converse-stream",
        (Api::Ollama, _) => "/api/chat",
        (Api::Cohere, _) => "/v2/chat",
        _ => "/v1/chat/completions",
    }
}

pub(crate) fn history_key(api: Api) -> &'static str {
    match api {
        Api::OpenAiResponses | Api::GeminiInteractions => "input",
        Api::Gemini => "contents",
        _ => "messages",
    }
}

pub(crate) fn user(api: Api, text: &str) -> Value {
    match api {
        Api::Gemini => json!({"role": "user", "parts": [{"text": text}]}),
        Api::GeminiInteractions => {
            json!({"type": "user_input", "content": [{"type": "text", "text": text}]})
        }
        Api::Bedrock => json!({"role": "user", "content": [{"text": text}]}),
        _ => json!({"role": "user", "content": text}),
    }
}

pub(crate) fn bare_request(api: Api, streams: bool) -> Value {
    json!({"model": "m", "stream": streams, history_key(api): [user(api, "Go.")]})
}

/// A request with the tool `notes.save`.
pub(crate) fn request(api: Api, streams: bool) -> Value {
    let (mut request, name) = (bare_request(api, streams), "notes.save");
    let (key, tools) = match api {
        Api::OpenAiResponses | Api::GeminiInteractions => {
            ("tools", json!([{"type": "function", "name": name, "parameters": schema()}]))
        }
        Api::Anthropic => ("tools", json!([{"name": name, "input_schema": schema()}])),
        Api::Gemini => (
            "tools",
            json!([{"functionDeclarations": [{"name": name, "parametersJsonSchema": schema()}]}]),
        ),
        Api::Bedrock => (
            "toolConfig",
            json!({"tools": [{"toolSpec": {"name": name, "inputSchema": {"json": schema()}}}]}),
        ),
        _ => (
            "tools",
            json!([{"type": "function", "function": {"name": name, "parameters": schema()}}]),
        ),
    };
    request[key] = tools;
    request
}

pub(crate) fn start(
    gateway: &Gateway,
    api: Api,
    streams: bool,
    request: &Value,
) -> (Exchange, Value) {
    let body = request.to_string();
    let (exchange, sent) = gateway.exchange(path(api, streams), body.as_bytes());
    (exchange, serde_json::from_slice(&sent).unwrap())
}

/// All that the client gets for an answer that needs no retry.
pub(crate) fn relay(exchange: &mut Exchange, answer: impl AsRef<[u8]>) -> String {
    let mut bytes = exchange.push(answer).unwrap();
    let ending = exchange.finish().unwrap();
    assert_eq!(ending.retry(), None);
    bytes.extend(ending.bytes());
    String::from_utf8(bytes).unwrap()
}

/// The names and the arguments of the calls that a client would find.
pub(crate) fn calls_in(api: Api, answer: &str) -> Vec<[String; 2]> {
    let response =
        Response::parse(api, answer).unwrap_or_else(|error| panic!("{api}: {error} in {answer}"));
    response.calls().iter().map(|call| [call.name(), call.arguments()].map(str::to_owned)).collect()
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Part<'a> {
    Text(&'a str),
    /// An id, a name, and arguments. Where they are no JSON, an API that wants an object gets a string.
    Call(&'a str, &'a str, &'a str),
}

/// A provider's answer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Answer<'a> {
    pub(crate) api: Api,
    pub(crate) parts: &'a [Part<'a>],
    pub(crate) is_cut_off: bool,
}

pub(crate) fn answer<'a>(api: Api, parts: &'a [Part<'a>]) -> Answer<'a> {
    Answer { api, parts, is_cut_off: false }
}

impl Answer<'_> {
    pub(crate) fn bytes(self, streams: bool) -> String {
        if streams { self.frames().concat() } else { self.whole().to_string() }
    }

    /// What the answer adds to a history.
    pub(crate) fn turn(self) -> Vec<Value> {
        let whole = self.whole();
        match self.api {
            Api::OpenAiResponses | Api::GeminiInteractions => {
                self.parts.iter().map(|part| self.item(*part)).collect()
            }
            Api::Anthropic => vec![json!({"role": "assistant", "content": whole["content"]})],
            Api::Gemini => vec![whole["candidates"][0]["content"].clone()],
            Api::Bedrock => vec![whole["output"]["message"].clone()],
            _ => vec![self.message()],
        }
    }

    fn reason(self) -> &'static str {
        let has_calls = self.parts.iter().any(|part| matches!(part, Part::Call(..)));
        let [text, calls, cut_off] = match self.api {
            Api::OpenAiResponses => ["completed", "completed", "incomplete"],
            Api::Anthropic | Api::Bedrock => ["end_turn", "tool_use", "max_tokens"],
            Api::Gemini => ["STOP", "STOP", "MAX_TOKENS"],
            Api::GeminiInteractions => ["completed", "requires_action", "incomplete"],
            Api::Ollama => ["stop", "stop", "length"],
            Api::Cohere => ["COMPLETE", "TOOL_CALL", "MAX_TOKENS"],
            _ => ["stop", "tool_calls", "length"],
        };
        if self.is_cut_off {
            cut_off
        } else if has_calls {
            calls
        } else {
            text
        }
    }

    fn item(self, part: Part<'_>) -> Value {
        let (id, name, text) = match (part, self.api) {
            (Part::Call(id, name, text), _) => (id, name, text),
            (Part::Text(text), Api::OpenAiResponses) => {
                return json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
            }
            (Part::Text(text), Api::GeminiInteractions) => {
                return json!({"type": "model_output", "content": [{"type": "text", "text": text}]});
            }
            (Part::Text(text), Api::Gemini | Api::Bedrock) => return json!({"text": text}),
            (Part::Text(text), _) => return json!({"type": "text", "text": text}),
        };
        let value = serde_json::from_str(text).unwrap_or(json!(text));
        match self.api {
            Api::OpenAiResponses => {
                json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": name, "arguments": text})
            }
            Api::Anthropic => json!({"type": "tool_use", "id": id, "name": name, "input": value}),
            Api::Gemini => json!({"functionCall": {"id": id, "name": name, "args": value}}),
            Api::GeminiInteractions => {
                json!({"type": "function_call", "id": id, "name": name, "arguments": value})
            }
            Api::Bedrock => json!({"toolUse": {"toolUseId": id, "name": name, "input": value}}),
            Api::Ollama => json!({"id": id, "function": {"name": name, "arguments": value}}),
            _ => {
                json!({"id": id, "type": "function", "function": {"name": name, "arguments": text}})
            }
        }
    }

    fn message(self) -> Value {
        let (mut text, mut calls) = (String::new(), Vec::new());
        for &part in self.parts {
            if let Part::Text(more) = part { text += more } else { calls.push(self.item(part)) }
        }
        let content = if self.api == Api::Cohere {
            json!([self.item(Part::Text(&text))])
        } else {
            json!(text)
        };
        json!({"role": "assistant", "content": content, "tool_calls": calls})
    }

    pub(crate) fn whole(self) -> Value {
        let (items, reason): (Vec<Value>, _) =
            (self.parts.iter().map(|part| self.item(*part)).collect(), self.reason());
        match self.api {
            Api::OpenAiResponses => json!({"id": "r", "status": reason, "output": items}),
            Api::Anthropic => json!({"role": "assistant", "content": items, "stop_reason": reason}),
            Api::Gemini => {
                json!({"candidates": [{"content": {"role": "model", "parts": items}, "finishReason": reason}]})
            }
            Api::GeminiInteractions => json!({"id": "r", "status": reason, "steps": items}),
            Api::Bedrock => {
                json!({"output": {"message": {"role": "assistant", "content": items}}, "stopReason": reason})
            }
            Api::Ollama => json!({"message": self.message(), "done": true, "done_reason": reason}),
            Api::Cohere => json!({"message": self.message(), "finish_reason": reason}),
            _ => {
                json!({"id": "r", "choices": [{"index": 0, "message": self.message(), "finish_reason": reason}], "usage": {"prompt_tokens": 10, "completion_tokens": 2}})
            }
        }
    }

    pub(crate) fn frames(self) -> Vec<String> {
        let frame = |event: Value| match (
            self.api,
            event["type"].as_str().or(event["event_type"].as_str()),
        ) {
            (Api::Ollama | Api::Bedrock, _) => format!("{event}\n"),
            (_, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
            (_, None) => format!("data: {event}\n\n"),
        };
        let (opening, ending) = self.ends();
        let content = self.parts.iter().enumerate().flat_map(|(at, part)| self.events(at, *part));
        let done = (self.api == Api::OpenAiChat).then(|| "data: [DONE]\n\n".to_owned());
        opening.into_iter().chain(content).chain(ending).map(frame).chain(done).collect()
    }

    fn ends(self) -> (Option<Value>, Vec<Value>) {
        let reason = self.reason();
        let (opening, ending) = match self.api {
            Api::OpenAiResponses => (
                json!({"type": "response.created", "response": {"id": "r", "status": "in_progress", "output": []}}),
                json!([{"type": format!("response.{reason}"), "response": self.whole()}]),
            ),
            Api::Anthropic => (
                json!({"type": "message_start", "message": {"role": "assistant", "content": []}}),
                json!([{"type": "message_delta", "delta": {"stop_reason": reason}}, {"type": "message_stop"}]),
            ),
            Api::Gemini => (Value::Null, json!([{"candidates": [{"finishReason": reason}]}])),
            Api::GeminiInteractions => (
                json!({"event_type": "interaction.created", "interaction": {"id": "r"}}),
                json!([{"event_type": "interaction.completed", "interaction": {"id": "r", "status": reason}}]),
            ),
            Api::Bedrock => (
                json!({"messageStart": {"role": "assistant"}}),
                json!([{"messageStop": {"stopReason": reason}}]),
            ),
            Api::Ollama => (
                Value::Null,
                json!([{"message": {"role": "assistant", "content": ""}, "done": true, "done_reason": reason}]),
            ),
            Api::Cohere => (
                json!({"type": "message-start"}),
                json!([{"type": "message-end", "delta": {"finish_reason": reason}}]),
            ),
            _ => (
                chunk(json!({"role": "assistant"})),
                json!([{"id": "r", "choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}]),
            ),
        };
        (Some(opening).filter(|opening| !opening.is_null()), ending.as_array().unwrap().clone())
    }

    /// The events of one part: its start, its text or arguments in two halves, and its end.
    fn events(self, at: usize, part: Part<'_>) -> Vec<Value> {
        let (is_call, text, empty) = match part {
            Part::Call(id, name, text) => (true, text, self.item(Part::Call(id, name, ""))),
            Part::Text(text) => (false, text, self.item(Part::Text(""))),
        };
        let gemini =
            |part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]});
        let [start, end] = match (self.api, is_call) {
            (Api::OpenAiResponses, _) => [("added", empty), ("done", self.item(part))].map(|(step, item)| json!({"type": format!("response.output_item.{step}"), "output_index": at, "item": item})),
            (Api::Anthropic, _) => [json!({"type": "content_block_start", "index": at, "content_block": empty}), json!({"type": "content_block_stop", "index": at})],
            (Api::GeminiInteractions, _) => [json!({"event_type": "step.start", "index": at, "step": empty}), json!({"event_type": "step.stop", "index": at})],
            (Api::Bedrock, _) => [json!(is_call.then(|| json!({"contentBlockStart": {"contentBlockIndex": at, "start": empty}}))), json!({"contentBlockStop": {"contentBlockIndex": at}})],
            (Api::Cohere, true) => [json!({"type": "tool-call-start", "index": at, "delta": {"message": {"tool_calls": empty}}}), json!({"type": "tool-call-end", "index": at})],
            (Api::Cohere, false) => [json!({"type": "content-start", "index": at, "delta": {"message": {"content": empty}}}), json!({"type": "content-end", "index": at})],
            (Api::Gemini, true) => return vec![gemini(self.item(part))],
            (Api::Ollama, true) => return vec![json!({"message": {"role": "assistant", "content": "", "tool_calls": [self.item(part)]}, "done": false})],
            (_, true) => [chunk(json!({"tool_calls": [{"index": at, "id": empty["id"], "type": "function", "function": empty["function"]}]})), Value::Null],
            (_, false) => [Value::Null, Value::Null],
        };
        let delta = |half: &str| match (self.api, is_call) {
            (Api::OpenAiResponses, _) => {
                json!({"type": if is_call { "response.function_call_arguments.delta" } else { "response.output_text.delta" }, "output_index": at, "delta": half})
            }
            (Api::Anthropic, true) => {
                json!({"type": "content_block_delta", "index": at, "delta": {"type": "input_json_delta", "partial_json": half}})
            }
            (Api::Anthropic, false) => {
                json!({"type": "content_block_delta", "index": at, "delta": {"type": "text_delta", "text": half}})
            }
            (Api::GeminiInteractions, true) => {
                json!({"event_type": "step.delta", "index": at, "delta": {"type": "arguments_delta", "arguments": half}})
            }
            (Api::GeminiInteractions, false) => {
                json!({"event_type": "step.delta", "index": at, "delta": {"type": "text", "text": half}})
            }
            (Api::Bedrock, true) => {
                json!({"contentBlockDelta": {"contentBlockIndex": at, "delta": {"toolUse": {"input": half}}}})
            }
            (Api::Bedrock, false) => {
                json!({"contentBlockDelta": {"contentBlockIndex": at, "delta": {"text": half}}})
            }
            (Api::Cohere, true) => {
                json!({"type": "tool-call-delta", "index": at, "delta": {"message": {"tool_calls": {"function": {"arguments": half}}}}})
            }
            (Api::Cohere, false) => {
                json!({"type": "content-delta", "index": at, "delta": {"message": {"content": {"text": half}}}})
            }
            (Api::Gemini, _) => gemini(json!({"text": half})),
            (Api::Ollama, _) => {
                json!({"message": {"role": "assistant", "content": half}, "done": false})
            }
            (_, true) => {
                chunk(json!({"tool_calls": [{"index": at, "function": {"arguments": half}}]}))
            }
            (_, false) => chunk(json!({"content": half})),
        };
        let middle = (text.len() / 2..).find(|middle| text.is_char_boundary(*middle)).unwrap();
        [start, delta(&text[..middle]), delta(&text[middle..]), end]
            .into_iter()
            .filter(|event| !event.is_null())
            .collect()
    }
}

pub(crate) fn chunk(delta: Value) -> Value {
    json!({"id": "r", "choices": [{"index": 0, "delta": delta}]})
}

/// Server-sent events without names.
pub(crate) fn events(payloads: impl IntoIterator<Item = Value>) -> String {
    payloads.into_iter().map(|payload| format!("data: {payload}\n\n")).collect()
}

pub(crate) fn asking_for_output(api: Api, streams: bool, schema: &Value) -> Value {
    // Each API's own fields, around a schema that has not been compiled.
    let fields = Schema::parse("placeholder").unwrap().output(&target("openai")).unwrap();
    let (old, new) = (fields.compiled().schema().to_string(), schema.to_string());
    let fields = value(&fields.fields(api))
        .to_string()
        .replace(&old, &new)
        .replace(&json!(old).to_string(), &json!(new).to_string());
    let mut request = bare_request(api, streams);
    request
        .as_object_mut()
        .unwrap()
        .extend(serde_json::from_str::<serde_json::Map<_, _>>(&fields).unwrap());
    request
}
