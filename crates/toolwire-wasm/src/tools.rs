//! The tools of a request: compiled, or checked as they are written.

use serde::Serialize;
use serde_json::json;
use toolwire::adapters::{check_behind, decode_call_even_if_invalid};
use toolwire::{Api, CompiledTools, Finding, Reply, Source, ToolChoice};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::responses::{Answer, CallRow, Stream};
use crate::schemas::{Partial, call_row};
use crate::settings::{Choice, Settings, read_options};
use crate::{Outcome, Thrown, from_json, to_json};

#[wasm_bindgen]
pub struct Tools {
    pub(crate) compiled: CompiledTools,
    api: Api,
    reply: Reply,
}

#[wasm_bindgen]
impl Tools {
    #[wasm_bindgen(constructor)]
    pub fn new(source: &str, settings: &str) -> Outcome<Self> {
        let settings = Settings::read(settings)?;
        let (tools, Settings { target, api, options }) =
            (settings.source(source)?.tools()?, settings);
        let compiled = tools.compile_with(&target, api, &options);
        Ok(Self { compiled, api, reply: Reply::new(api).target(&target) })
    }

    pub fn api(&self) -> String {
        self.api.as_str().to_owned()
    }

    pub fn declarations(&self, is_indented: bool) -> String {
        let declarations = self.compiled.declarations();
        if is_indented { format!("{declarations:#}") } else { declarations.to_string() }
    }

    /// `choice` is a tool's name if `is_tool`.
    pub fn fields(&self, choice: &str, is_tool: bool) -> Outcome<String> {
        let choice = match choice {
            name if is_tool => ToolChoice::Tool(name),
            "auto" => ToolChoice::Auto,
            "none" => ToolChoice::None,
            "required" => ToolChoice::Required,
            _ => return Err(crate::Failure::options("to force a tool, give `{ tool: name }`")),
        };
        Ok(self.compiled.fields(choice)?.to_string())
    }

    pub fn names(&self) -> String {
        let row = |tool: &toolwire::CompiledTool| json!({"name": tool.full_name(), "wireName": tool.wire_name()});
        to_json(&self.compiled.iter().map(row).collect::<Vec<_>>())
    }

    pub fn errors(&self) -> String {
        to_json(&self.compiled.errors().iter().map(Thrown::of).collect::<Vec<_>>())
    }

    pub fn changes(&self) -> String {
        to_json(&self.compiled.report())
    }

    /// With `takes_invalid` it also gives arguments that fail only the constraints on strings.
    pub fn decode(
        &self,
        name: &str,
        text: &str,
        namespace: &str,
        is_complete: bool,
        takes_invalid: bool,
    ) -> Outcome<String> {
        let call = toolwire::Call::new(name, text).with_namespace(namespace);
        let call = if is_complete { call } else { call.incomplete() };
        let decode =
            if takes_invalid { decode_call_even_if_invalid } else { CompiledTools::decode };
        let (tool, decoded) = decode(&self.compiled, &call)?;
        Ok(call_row(tool.full_name(), &decoded))
    }

    pub fn encode(&self, name: &str, json: &str) -> Outcome<String> {
        let tool = self.compiled.get(name)?;
        Ok(format!(r#"{{"name":{},"arguments":{}}}"#, json!(tool.wire_name()), tool.encode(json)?))
    }

    pub fn partial(&self, name: &str) -> Outcome<Partial> {
        Ok(Partial(self.compiled.called(name)?.compiled().partial()))
    }

    pub fn stream(&self, reads_text_calls: bool) -> Stream {
        Stream::new(self.api, reads_text_calls.then_some(&self.compiled))
    }

    pub fn reply(&self, answers: &str, max_text_bytes: Option<usize>) -> Outcome<String> {
        let answers: Vec<(CallRow, Answer<'_>)> = from_json(answers)?;
        let read = |(call, answer): &(CallRow, Answer<'_>)| {
            Ok((call.to_call(self.api)?, answer.to_result()?))
        };
        let answers = answers.iter().map(read).collect::<Outcome<Vec<_>>>()?;
        let reply = self.reply.clone().max_text_bytes(max_text_bytes.unwrap_or(usize::MAX));
        Ok(crate::responses::list(
            &reply.messages(answers.iter().map(|(call, result)| (call, result))),
        ))
    }
}

/// `targets` is a list of choices or null, and `options` an object.
#[wasm_bindgen]
pub fn check(
    source: &str,
    targets: &str,
    client: Option<String>,
    options: &str,
) -> Outcome<String> {
    #[derive(Serialize)]
    struct Row<'a> {
        #[serde(flatten)]
        finding: &'a Finding,
        length: Option<usize>,
    }

    let choices = from_json::<Option<Vec<Choice>>>(targets)?;
    let targets = choices.map(|all| all.iter().map(Choice::target).collect()).transpose()?;
    let options = read_options(options)?;
    let tools = Source::parse_with(source, None, &options)?.tools()?;
    let findings = check_behind(&tools, targets, client.as_deref(), &options)?;
    let row = |finding| Row {
        finding,
        length: finding.excerpt().map(|[_, marked, _]| marked.chars().count()),
    };
    Ok(to_json(&findings.iter().map(row).collect::<Vec<_>>()))
}
