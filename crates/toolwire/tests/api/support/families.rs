//! Writes a call as each family's template would.

use serde_json::{Map, Value};

pub(crate) struct Family {
    pub(crate) name: &'static str,
    /// `¤N` stands for the tool's name, and `¤A` for its arguments.
    call: &'static str,
    arguments: Arguments,
    /// What ends a raw value and its call. A value that holds this is ambiguous.
    pub(crate) ending: &'static str,
}

enum Arguments {
    Json,
    /// `¤K` stands for a key, and `¤V` for a raw value. `¤T` is the first word for a string, and else the second.
    Tags(&'static str, [&'static str; 2]),
    Nested,
    Python,
    Gemma(&'static str),
}

const fn json(name: &'static str, call: &'static str) -> Family {
    Family { name, call, arguments: Arguments::Json, ending: "" }
}

const fn tags(
    name: &'static str,
    call: &'static str,
    parameter: &'static str,
    ending: &'static str,
) -> Family {
    Family { name, call, arguments: Arguments::Tags(parameter, ["", ""]), ending }
}

const fn typed(
    name: &'static str,
    call: &'static str,
    parameter: &'static str,
    types: [&'static str; 2],
) -> Family {
    Family { name, call, arguments: Arguments::Tags(parameter, types), ending: "" }
}

#[rustfmt::skip]
pub(crate) const FAMILIES: &[Family] = &[
    json("Hermes", "<tool_call>\n{\"name\": \"¤N\", \"arguments\": ¤A}\n</tool_call>"),
    json("SmolLM2", "<tool_call>[{\"name\": \"¤N\", \"arguments\": ¤A}]</tool_call>"),
    json("Mistral, old", "[TOOL_CALLS] [{\"name\": \"¤N\", \"arguments\": ¤A, \"id\": \"Xk3vQ9aB0\"}]"),
    json("Llama", "<|python_tag|>{\"type\": \"function\", \"name\": \"¤N\", \"parameters\": ¤A}"),
    json("Granite 3", "<|tool_call|>[{\"arguments\": ¤A, \"name\": \"¤N\"}]"),
    json("Phi", "functools[{\"name\": \"¤N\", \"arguments\": ¤A}]"),
    json("Cohere", "<|START_ACTION|>[\n  {\"tool_call_id\": \"0\", \"tool_name\": \"¤N\", \"parameters\": ¤A}\n]<|END_ACTION|>"),
    json("Inkling", "<|message_model|>¤N<|content_invoke_tool_json|>{\"name\":\"¤N\",\"args\":¤A}<|end_message|>"),
    json("Nemotron", "<TOOLCALL>[{\"name\": \"¤N\", \"arguments\": ¤A}]</TOOLCALL>"),
    json("InternLM", "<|action_start|><|plugin|>\n{\"name\": \"¤N\", \"arguments\": ¤A}<|action_end|>"),
    json("Apertus", "<|tools_prefix|>[{\"¤N\": ¤A}]<|tools_suffix|>"),
    json("DeepSeek V3", "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>¤N\n```json\n¤A\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>"),
    json("DeepSeek V3.1", "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>¤N<｜tool▁sep｜>¤A<｜tool▁call▁end｜><｜tool▁calls▁end｜>"),
    json("Kimi K2", "<|tool_calls_section_begin|><|tool_call_begin|>functions.¤N:0<|tool_call_argument_begin|>¤A<|tool_call_end|><|tool_calls_section_end|>"),
    json("Mistral, new", "[TOOL_CALLS]¤N[CALL_ID]Xk3vQ9aB0[ARGS]¤A"),
    json("Harmony", "<|channel|>commentary to=functions.¤N <|constrain|>json<|message|>¤A<|call|>"),
    json("Functionary", "<function=¤N>¤A</function>"),
    json("Solar", "<|tool_calls|><|tool_call:begin|>Xk3vQ9aB0<|tool_call:name|>¤N<|tool_call:args|>¤A<|tool_call:end|>"),
    tags("Qwen3-Coder", "<tool_call>\n<function=¤N>\n¤A</function>\n</tool_call>", "<parameter=¤K>\n¤V\n</parameter>\n", "</parameter>\n</function>"),
    tags("Seed-OSS", "<seed:tool_call>\n<function=¤N>\n¤A</function>\n</seed:tool_call>", "<parameter=¤K>¤V</parameter>\n", "</parameter>\n</function>"),
    tags("GLM 4.7", "<tool_call>¤N¤A</tool_call>", "<arg_key>¤K</arg_key><arg_value>¤V</arg_value>", "</arg_value></tool_call>"),
    tags("Hy3", "<tool_calls:opensource><tool_call:opensource>¤N<tool_sep:opensource>\n¤A</tool_call:opensource></tool_calls:opensource>",
        "<arg_key:opensource>¤K</arg_key:opensource>\n<arg_value:opensource>¤V</arg_value:opensource>\n", ""),
    tags("MiniMax M2", "<minimax:tool_call>\n<invoke name=\"¤N\">\n¤A</invoke>\n</minimax:tool_call>", "<parameter name=\"¤K\">¤V</parameter>\n", "</parameter></invoke>"),
    typed("DSML", "<｜DSML｜ calls>\n<｜DSML｜ invoke name=\"¤N\">\n¤A</｜DSML｜ invoke>\n</｜DSML｜ calls>", "<｜DSML｜ parameter name=\"¤K\" string=\"¤T\">¤V</｜DSML｜ parameter>\n", ["true", "false"]),
    typed("Kimi K3", "<|open|>tools<|sep|><|open|>call tool=\"¤N\" index=\"1\"<|sep|>¤A<|close|>call<|sep|><|close|>tools<|sep|>",
        "<|open|>argument key=\"¤K\" type=\"¤T\"<|sep|>¤V<|close|>argument<|sep|>", ["string", "other"]),
    tags("MiniCPM 5", "<function name=\"¤N\">¤A</function>", "<param name=\"¤K\">¤V</param>", ""),
    Family { name: "MiniMax M3", call: "]<]minimax[>[<tool_call>\n]<]minimax[>[<invoke name=\"¤N\">¤A]<]minimax[>[</invoke>\n]<]minimax[>[</tool_call>", arguments: Arguments::Nested, ending: "" },
    Family { name: "LFM", call: "<|tool_call_start|>[¤N(¤A)]<|tool_call_end|>", arguments: Arguments::Python, ending: "" },
    Family { name: "Gemma 4", call: "<|tool_call>call:¤N¤A<tool_call|>", arguments: Arguments::Gemma("<|\"|>"), ending: "" },
    Family { name: "FunctionGemma", call: "<start_function_call>call:¤N¤A<end_function_call>", arguments: Arguments::Gemma("<escape>"), ending: "" },
];

impl Family {
    pub(crate) fn write(&self, name: &str, arguments: &Value) -> String {
        let members = arguments.as_object().unwrap();
        let written = match self.arguments {
            Arguments::Json => arguments.to_string(),
            Arguments::Tags(parameter, types) => each(members, "", |key, value| {
                let kind = types[usize::from(!value.is_string())];
                parameter.replace("¤K", key).replace("¤T", kind).replace("¤V", &raw(value))
            }),
            Arguments::Nested => nested(arguments),
            Arguments::Python => {
                each(members, ", ", |key, value| format!("{key}={}", python(value)))
            }
            Arguments::Gemma(quote) => gemma(arguments, quote),
        };
        self.call.replace("¤N", name).replace("¤A", &written)
    }
}

fn each(
    members: &Map<String, Value>,
    between: &str,
    write: impl Fn(&str, &Value) -> String,
) -> String {
    members.iter().map(|(key, value)| write(key, value)).collect::<Vec<_>>().join(between)
}

fn raw(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn nested(value: &Value) -> String {
    let element = |key: &str, value: &Value| {
        format!("]<]minimax[>[<{key}>{}]<]minimax[>[</{key}>", nested(value))
    };
    match value {
        Value::Object(members) => each(members, "", element),
        Value::Array(items) => items.iter().map(|item| element("item", item)).collect(),
        _ => raw(value),
    }
}

fn python(value: &Value) -> String {
    match value {
        Value::Bool(flag) => if *flag { "True" } else { "False" }.to_owned(),
        Value::Null => "None".to_owned(),
        Value::String(text) => format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'")),
        _ => value.to_string(),
    }
}

fn gemma(value: &Value, quote: &str) -> String {
    match value {
        Value::Object(members) => format!(
            "{{{}}}",
            each(members, ",", |key, value| format!("{key}:{}", gemma(value, quote)))
        ),
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(|item| gemma(item, quote)).collect::<Vec<_>>().join(",")
        ),
        Value::String(text) => format!("{quote}{text}{quote}"),
        _ => value.to_string(),
    }
}
