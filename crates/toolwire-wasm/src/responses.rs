//! Responses, their calls, and the results that answer those.

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use toolwire::adapters::{any_mcp_result, missing_for_reply};
use toolwire::{Api, Call, CompiledTools, Delta, Json, ResponseStream, ToolResult};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{Failure, Outcome, to_json};

#[wasm_bindgen]
pub struct Stream(ResponseStream);

impl Stream {
    /// With tools, it also reads calls to them that were written as text.
    pub(crate) fn new(api: Api, tools: Option<&CompiledTools>) -> Self {
        Self(tools.map_or_else(
            || ResponseStream::new(api),
            |tools| ResponseStream::with_text_calls(api, tools),
        ))
    }
}

#[wasm_bindgen]
impl Stream {
    pub fn push(&mut self, bytes: &[u8]) -> Outcome<String> {
        let row = |delta| match delta {
            Delta::Text(text) => Some(json!({"kind": "text", "text": text})),
            Delta::Call(index, name) => Some(json!({"kind": "call", "index": index, "name": name})),
            Delta::Arguments(index, text) => {
                Some(json!({"kind": "arguments", "index": index, "text": text}))
            }
            _ => None,
        };
        Ok(to_json(&self.0.push(bytes)?.into_iter().filter_map(row).collect::<Vec<_>>()))
    }

    pub fn finish(self) -> Outcome<String> {
        let response = self.0.finish()?;
        let call = |call: &Call| {
            json!({"name": call.name(), "arguments": call.arguments(), "id": call.id(), "isComplete": call.is_complete(),
                "isCustom": call.is_custom(), "namespace": call.namespace(), "caller": call.caller().map(Json::to_string),
                "toolsetName": call.toolset_name()})
        };
        let (calls, text) = (
            to_json(&response.calls().iter().map(call).collect::<Vec<_>>()),
            json!(response.text()),
        );
        let (stop, turn, items) =
            (response.stop().as_str(), list(response.turn()), list(response.client_items()));
        let usage = response.usage().map_or("null".to_owned(), |usage| {
            let (input, output, raw) = (usage.input_tokens(), usage.output_tokens(), usage.raw());
            format!(r#"{{"inputTokens":{input},"outputTokens":{output},"raw":{raw}}}"#)
        });
        Ok(format!(
            r#"{{"calls":{calls},"text":{text},"stop":"{stop}","turn":{turn},"clientItems":{items},"usage":{usage}}}"#
        ))
    }
}

/// Values as a JSON array, with every digit of their numbers.
pub(crate) fn list(values: &[Json]) -> String {
    format!("[{}]", values.iter().map(Json::to_string).collect::<Vec<_>>().join(","))
}

/// What a result repeats of its call.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CallRow {
    name: Option<String>,
    id: Option<String>,
    is_custom: Option<bool>,
    namespace: Option<String>,
    caller: Option<String>,
    toolset_name: Option<String>,
}

impl CallRow {
    pub(crate) fn to_call(&self, api: Api) -> Outcome<Call> {
        let text = |field: &Option<String>| field.clone().unwrap_or_default();
        let mut call = Call::new(&text(&self.name), "")
            .with_id(&text(&self.id))
            .with_namespace(&text(&self.namespace))
            .with_toolset_name(&text(&self.toolset_name));
        if let Some(caller) = &self.caller {
            call = call.with_caller(caller.parse()?);
        }
        match missing_for_reply(api, &call) {
            Some(field) => Err(Failure::options(format!("{api} needs the call's `{field}`"))),
            None => Ok(if self.is_custom == Some(true) { call.custom() } else { call }),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Answer<'a> {
    #[serde(borrow)]
    Value(&'a RawValue),
    Mcp(&'a RawValue),
    Failure(String),
    Refusal {
        code: String,
        feedback: String,
    },
}

impl Answer<'_> {
    pub(crate) fn to_result(&self) -> Outcome<ToolResult> {
        Ok(match self {
            Self::Value(value) => ToolResult::from_value(value),
            Self::Mcp(result) => any_mcp_result(&result.get().parse()?)?,
            Self::Failure(text) => ToolResult::failure(text),
            Self::Refusal { code, feedback } => ToolResult::refusal(code, feedback),
        })
    }
}
