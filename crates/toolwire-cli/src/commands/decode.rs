//! `toolwire decode` and `toolwire encode`: each input line is answered by one line, at once.

use indexmap::IndexMap;
use serde::{Serialize, Serializer};
use serde_json::json;
use serde_json::value::RawValue;
use toolwire::adapters::{ErrorRow, tool_of};
use toolwire::{CompiledTool, CompiledTools, Error};

use super::print_json;
use crate::args::DecodeArgs;
use crate::failure::{Failure, Status};
use crate::lines;

/// Values stay as they were written, so that no digit of an id or an argument is lost.
type Line = IndexMap<String, Box<RawValue>>;

enum Refusal {
    Call(Error),
    /// Why the line itself is unusable.
    Line(String),
}

pub(crate) fn decode(args: &DecodeArgs) -> Result<Status, Failure> {
    answer_lines(args, |tools, call, answer| {
        let name = call.name.as_deref();
        set(answer, "name", &name);
        set(answer, "called_as", &name);
        let called_as = name.map_or_else(|| only_tool(tools).map(CompiledTool::wire_name), Ok)?;
        let named =
            |text: &str| toolwire::Call::new(called_as, text).with_namespace(&call.namespace);
        let tool = tool_of(tools, &named(""))?;
        set(answer, "name", &tool.name());
        set(answer, "called_as", &called_as);
        tool.prefix().inspect(|prefix| set(answer, "prefix", prefix));
        tool.namespace().inspect(|namespace| set(answer, "namespace", namespace));
        // A string is the model's raw text; anything else is the value itself.
        let raw_text = call
            .arguments
            .starts_with('"')
            .then(|| serde_json::from_str::<String>(&call.arguments))
            .transpose()?;
        let sent = named(raw_text.as_deref().unwrap_or(&call.arguments));
        let (_, decoded) =
            tools.decode(&if call.is_incomplete { sent.incomplete() } else { sent })?;
        set_json(answer, "arguments", decoded.value().to_string())?;
        set(answer, "repairs", &decoded.repairs());
        Ok(())
    })
}

pub(crate) fn encode(args: &DecodeArgs) -> Result<Status, Failure> {
    answer_lines(args, |tools, call, answer| {
        set(answer, "name", &call.name);
        let tool = match (&call.prefix, &call.name) {
            (Some(prefix), Some(name)) => tools.get(&format!("{prefix}__{name}"))?,
            (None, Some(name)) if call.namespace.is_empty() => tools.get(name)?,
            (None, Some(name)) => {
                tool_of(tools, &toolwire::Call::new(name, "").with_namespace(&call.namespace))?
            }
            (_, None) => only_tool(tools)?,
        };
        let encoded = tool.encode(&call.arguments)?;
        set(answer, "name", &tool.wire_name());
        set_json(answer, "arguments", encoded.to_string())
    })
}

struct Call {
    name: Option<String>,
    prefix: Option<String>,
    /// It is empty for none, and stays on the line.
    namespace: String,
    /// JSON text.
    arguments: String,
    is_incomplete: bool,
}

impl Call {
    /// Takes the call's own keys out of `line`, and leaves those that are only copied through.
    fn take_from(line: &mut Line) -> Result<Self, Refusal> {
        let mut text = |key: &str| {
            let parsed = line
                .shift_remove(key)
                .map(|raw| serde_json::from_str::<Option<String>>(raw.get()))
                .transpose();
            parsed
                .map(Option::flatten)
                .map_err(|_| Refusal::Line(format!("`{key}` must be a string")))
        };
        let (name, prefix) = (text("name")?, text("prefix")?);
        let arguments =
            line.shift_remove("arguments").map_or("{}".to_owned(), |raw| raw.get().to_owned());
        line.retain(|key, _| !matches!(key.as_str(), "called_as" | "repairs" | "error"));
        Ok(Self {
            name,
            prefix,
            namespace: line
                .get("namespace")
                .and_then(|raw| serde_json::from_str(raw.get()).ok())
                .unwrap_or_default(),
            arguments,
            is_incomplete: line.get("incomplete").is_some_and(|flag| flag.get() == "true"),
        })
    }
}

fn answer_lines(
    args: &DecodeArgs,
    respond: impl Fn(&CompiledTools, &Call, &mut Line) -> Result<(), Refusal>,
) -> Result<Status, Failure> {
    args.source.leave_stdin("the calls")?;
    let target = args.wire.target.required()?;
    let tools = args.source.tools()?.compile_with(
        &target,
        target.api(),
        &args.checks.apply(args.wire.options(&args.source.limits)),
    );
    let mut something_failed = false;
    for line in lines::read()? {
        let mut answer = Line::new();
        let outcome = serde_json::from_slice(&line?).map_err(Refusal::from).and_then(|parsed| {
            answer = parsed;
            respond(&tools, &Call::take_from(&mut answer)?, &mut answer)
        });
        if let Err(refusal) = outcome {
            something_failed = true;
            set(&mut answer, "error", &refusal);
        }
        print_json(&answer)?;
    }
    Ok(Status::unless(something_failed))
}

fn only_tool(tools: &CompiledTools) -> Result<&CompiledTool, Refusal> {
    let mut all = tools.iter();
    match (all.next(), all.next(), tools.errors()) {
        (Some(only), None, []) => Ok(only),
        (None, _, [cause]) => Err(cause.clone().into()),
        _ => Err(Refusal::Line("the line has no `name`".to_owned())),
    }
}

fn set(line: &mut Line, key: &str, value: &impl Serialize) {
    // Strings and lists of them always serialise.
    line.extend(serde_json::value::to_raw_value(value).map(|raw| (key.to_owned(), raw)));
}

fn set_json(line: &mut Line, key: &str, json: String) -> Result<(), Refusal> {
    line.insert(key.to_owned(), RawValue::from_string(json)?);
    Ok(())
}

impl Serialize for Refusal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Call(error) => ErrorRow::Refusal(error).serialize(serializer),
            Self::Line(message) => {
                json!({"code": "invalid-line", "message": message, "problems": []})
                    .serialize(serializer)
            }
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Call(error)
    }
}

impl From<serde_json::Error> for Refusal {
    fn from(error: serde_json::Error) -> Self {
        Self::Line(format!("expected one JSON object on the line: {error}"))
    }
}
