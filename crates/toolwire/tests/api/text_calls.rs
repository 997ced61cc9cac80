//! Calls that a model wrote as text.

use std::sync::LazyLock;

use proptest::prelude::*;
use serde_json::{Value, json};
use toolwire::{Api, CompiledTools, Delta, Options, Response, ResponseStream, Tools};

use crate::support::conversation::{chunk, events};
use crate::support::families::FAMILIES;
use crate::support::generate::seeded;
use crate::support::target;

/// Repair is off, since raw values must get their types without it.
static TOOLS: LazyLock<CompiledTools> = LazyLock::new(|| {
    let row = json!({"type": "object", "properties": {"id": {"type": "string"}, "n": {"type": "number"}}});
    let properties = json!({
        "path": {"type": "string"}, "text": {"type": "string"}, "lines": {"type": "integer"}, "force": {"type": "boolean"},
        "owner": {"type": ["string", "null"]}, "rows": {"type": "array", "items": row}, "mode": {"enum": ["1", "auto"]},
    });
    let tools = json!([{"name": "write", "inputSchema": {"type": "object", "properties": properties}}, {"name": "now"}]);
    Tools::parse(tools.to_string()).unwrap().compile_with(
        &target("openai"),
        Api::OpenAiChat,
        &Options::new().repair(false),
    )
});

const HERMES: &str =
    "<tool_call>\n{\"name\": \"write\", \"arguments\": {\"path\": \"a\"}}\n</tool_call>";
const QWEN: &str =
    "<tool_call>\n<function=write>\n<parameter=path>\nb\n</parameter>\n</function>\n</tool_call>";

/// The prose, and each call as `[name, arguments]`, with null for those of a cut-off one.
type Reading = (String, Vec<Value>);

fn reading(response: &Response) -> Reading {
    let calls = response.calls().iter().map(|call| {
        let arguments = serde_json::from_str(call.arguments()).unwrap_or(json!(call.arguments()));
        json!([call.name(), call.is_complete().then_some::<Value>(arguments)])
    });
    (response.text().to_owned(), calls.collect())
}

fn whole(message: Value) -> Response {
    let body = json!({"choices": [{"message": message, "finish_reason": "stop"}]});
    Response::parse_with_text_calls(Api::OpenAiChat, body.to_string(), &TOOLS).unwrap()
}

fn streamed(text: &str, size: usize) -> Reading {
    let characters: Vec<char> = text.chars().collect();
    let pieces =
        characters.chunks(size).map(|piece| chunk(json!({"content": String::from_iter(piece)})));
    let end = json!({"id": "r", "choices": [{"delta": {}, "finish_reason": "stop"}]});
    reading(
        &Response::parse_with_text_calls(Api::OpenAiChat, events(pieces.chain([end])), &TOOLS)
            .unwrap(),
    )
}

/// Reads a text whole, and checks that a stream of it gives the same.
fn read(text: &str) -> Reading {
    let read = reading(&whole(json!({"content": text})));
    assert_eq!(streamed(text, 1), read, "{text}");
    read
}

fn write(arguments: Value) -> Value {
    json!(["write", arguments])
}

#[test]
fn every_family_keeps_each_value_and_its_type() {
    let arguments = json!({
        "path": "007", "text": "\n    if a < b && c: # </parameter> </think> ```\r\n\t\"it's\" \\n &amp;\n\n", "lines": 20, "force": true,
        "owner": null, "rows": [{"id": "1.10", "n": 1.5}], "mode": "1",
    });
    for family in FAMILIES {
        let text = format!(
            "One {{moment}}.\n\n{}\n{}",
            family.write("write", &arguments),
            family.write("now", &json!({}))
        );
        let wanted =
            ("One {moment}.".to_owned(), vec![write(arguments.clone()), json!(["now", {}])]);
        assert_eq!(read(&text), wanted, "{}", family.name);
        let response = whole(json!({"content": text}));
        assert!(response.calls().iter().all(|call| TOOLS.decode(call).is_ok()));
        assert_eq!(response.stop_reason(), "tool_calls");
    }
}

#[test]
fn sloppy_and_bare_forms_are_read() {
    let path = |path: &str| write(json!({"path": path}));
    for (text, call) in [
        (r#"{"name": "write", "parameters": {"path": "a"}}"#, path("a")),
        ("```json\n[{\"name\": \"write\", \"arguments\": {\"path\": \"a\"}}]\n```\n", path("a")),
        (
            r#"{"tool_calls": [{"type": "function", "function": {"name": "write", "arguments": "{\"path\": \"a\"}"}}]}"#,
            path("a"),
        ),
        (r#"<tool_call>{"name": "write", "arguments": {"path": "a"}</tool_call>"#, path("a")),
        (r#"<tool_call>{"name": "write", "path": "a"}</tool_call>"#, path("a")),
        (r#"<tools>{"name": "write", "arguments": {"path": "a"}}</tools>"#, path("a")),
        (r#"to=functions.write json{"path": "a"}"#, path("a")),
        (r#"[write(path="say "hi", it's \d")]"#, path(r#"say "hi", it's \d"#)),
        (r#"write(path="print("x")")"#, path(r#"print("x")"#)),
        ("write(path='''a\n'b''')", path("a\n'b")),
        ("```tool_code\nprint(default_api.write(path='a'))\n```", path("a")),
        ("call:write{path:a b,lines:2}", write(json!({"path": "a b", "lines": 2}))),
        ("<function=write>\r\n<parameter=path>\r\na\r\n</parameter>\r\n</function>", path("a")),
        (r#"<tool_call>{"name": "write", "arguments": {"path": "a"}}}</tool_call>"#, path("a")),
        ("<function=write><parameter=path>a\n</parameter></function>", path("a\n")),
        ("<function=write>\n<parameter=path>\na\n</function>\n</tool_call>", path("a")),
        (
            "<function=write><parameter=owner>None</parameter><parameter=path>None</parameter></function>",
            write(json!({"owner": null, "path": "None"})),
        ),
        (
            "<function=write><parameter=rows>[{'n': 1}]</parameter><parameter=force>True</parameter></function>",
            write(json!({"rows": [{"n": 1}], "force": true})),
        ),
        (
            "<function=write><parameter=lines>5 // 2</parameter></function>",
            write(json!({"lines": "5 // 2"})),
        ),
        (
            "<|DSML|invoke name=\"write\"><|DSML|parameter name=\"owner\" string=\"true\">null</|DSML|parameter></|DSML|invoke></|DSML|tool_calls>",
            write(json!({"owner": "null"})),
        ),
        (
            "<function name=\"write\"><param name=\"path\"><![CDATA[</param>]]></param></function>",
            path("</param>"),
        ),
        (r#"<tool_call>{"name": "other", "arguments": {}}</tool_call>"#, json!(["other", {}])),
        // Repair or feedback deals with these.
        (
            r#"<tool_call>{"name": "write", "arguments": {'path': 'a',}}</tool_call>"#,
            write(json!("{'path': 'a',}")),
        ),
        (
            r#"<function=write>{"path": "a "b" c"}</function>"#,
            write(json!(r#"{"path": "a "b" c"}"#)),
        ),
    ] {
        assert_eq!(read(text), (String::new(), vec![call]), "{text}");
    }
}

#[test]
fn examples_and_mentions_stay_prose() {
    for text in [
        format!("Like this:\n\n```xml\n{HERMES}\n```\n"),
        format!("Like this: ```xml\n{QWEN}\n``` and so on."),
        format!("```md\nUse ```\n{HERMES}\n```"),
        format!("~~~\n{QWEN}\n~~~"),
        format!("Write `{QWEN}` for that."),
        "GLM has `a <tool_call>now</tool_call>` for that.".into(),
        "It starts with <invoke name=\"write\"> and goes on.".into(),
        "Wrap it as <tool_call>JSON</tool_call>, and end with </tool_call> or <|end|>.".into(),
        r#"It is <tool_call>{"name": "write", "arguments": {...}}</tool_call> in short."#.into(),
        r#"{"name": "Ada", "parameters": {"born": 1815}}"#.into(),
        r#"{"name": "write"}"#.into(),
        r#"<tools>{"name": "write", "description": "Writes.", "parameters": {}}</tools>"#.into(),
        "The body:\n{\"name\": \"now\", \"arguments\": {}}".into(),
        "now() is the tool for that".into(),
        "now".into(),
        "[print(end='x')]".into(),
        "write(path='a' + 'b')".into(),
        "call:write{path:Austin, state: TX}".into(),
        format!("<think>\nPerhaps\n{QWEN}\nbut no.\n</think>"),
        format!("<think>\n{HERMES}\n</think>\n\nIt is 4."),
        format!("{HERMES}\n</think>\n\nIt is 4.\n"),
    ] {
        assert_eq!(read(&text), (text.clone(), Vec::new()));
    }
}

#[test]
fn a_call_is_meant_unless_it_is_a_draft() {
    let abandoned = "<think><function=write><parameter=path>no</think>";
    for (text, prose) in [
        (format!("<think>First\n{HERMES}\nNo.</think>\n{QWEN}"), format!("<think>First\n{HERMES}\nNo.</think>")),
        (format!("<think>{HERMES}</think>{QWEN}"), format!("<think>{HERMES}</think>")),
        (format!("<think>I need it.\n{QWEN}\n</think>\n"), "<think>I need it.\n</think>".into()),
        (format!("{abandoned}\n{QWEN}"), abandoned.into()),
        // The prompt opened the reasoning, and the prose after the draft had gone already.
        (format!("So\n{HERMES}\nNo.\n</think>{QWEN}"), format!("So\nNo.\n{HERMES}\n</think>")),
        (format!("Press the ` key.{QWEN}"), "Press the ` key.".into()),
        (format!("```py\nx\n```\n{QWEN}\nDone."), "```py\nx\n```\nDone.".into()),
        (format!("{QWEN}\n<tool_response>fine</tool_response>\nIt is done.{HERMES}"), String::new()),
        (
            "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>commentary<|message|>Wait.<|end|><|start|>assistant to=functions.write<|channel|>commentary json<|message|>{\"path\":\"b\"}".into(),
            "<think>Hm.</think>Wait.".into(),
        ),
    ] {
        assert_eq!(read(&text), (prose, vec![write(json!({"path": "b"}))]), "{text}");
    }
}

#[test]
fn a_call_that_may_be_only_a_part_is_incomplete() {
    let cut_off = json!(["write", null]);
    let example = QWEN.replace("=write", "=other");
    let inner = QWEN.replace("\nb\n", &format!("\nAn example:\n{example}\nThat is all.\n"));
    for text in [
        r#"<tool_call>{"name": "write", "arguments": {"path": "a"}}, "text": "b"}</tool_call>"#,
        "<tool_call>write<arg_key>path</arg_key><arg_value>a</arg_value>",
        "[TOOL_CALLS]write[AR",
        &inner,
        &QWEN.replace("\nb\n", &format!("\nAn example:\n{example}\n")),
        r#"<tool_call>{"name": "write", "arguments": {"text": "if (c == "}}") stop();"}}</tool_call>"#,
        r#"[TOOL_CALLS]write[ARGS]{"text": "if (c == "}") stop();"}"#,
        &format!("{}\n{QWEN}", QWEN.replace("</function>\n", "")),
        &format!("Hm. <function=write>\n<parameter=path>\nno, wait</think>\n{QWEN}"),
        "<function=write>\n<parameter=path>\na\n<parameter=text>\nb\n</parameter>\n</function>",
    ] {
        assert_eq!(read(text).1, std::slice::from_ref(&cut_off), "{text}");
    }
    let second = format!("{HERMES}\n<tool_call>\n<function=write>\n<parameter=path>\nb");
    assert_eq!(read(&second), (String::new(), vec![write(json!({"path": "a"})), cut_off]));
}

#[test]
fn a_value_may_hold_whole_examples_of_calls_to_the_same_tools() {
    let examples = format!("One:\n{QWEN}\nTwo:\n{QWEN}");
    let text = QWEN.replace("\nb\n", &format!("\n{examples}\n"));
    assert_eq!(read(&text), (String::new(), vec![write(json!({"path": examples}))]));
}

#[test]
fn a_tag_that_is_only_mentioned_costs_no_call() {
    for text in [
        format!("<think>Yes.</think>{HERMES}\nI removed the </think> tag.\n{QWEN}"),
        format!("I will remove the <think> tag.\n{HERMES}\nAnd:\n{QWEN}\nDone."),
        format!("{HERMES}\nIt comes in a <tool_response> tag.\n{QWEN}"),
    ] {
        assert_eq!(read(&text).1, ["a", "b"].map(|path| write(json!({"path": path}))), "{text}");
    }
}

#[test]
fn a_call_in_the_reasoning_field_counts_only_if_nothing_follows() {
    let calls = |reasoning: String, content: &str| {
        reading(&whole(json!({"reasoning_content": reasoning, "content": content}))).1
    };
    assert_eq!(calls(format!("I need it.\n{HERMES}\n"), "\n"), [write(json!({"path": "a"}))]);
    assert_eq!(calls(HERMES.into(), QWEN), [write(json!({"path": "b"}))]);
    assert!(
        calls(HERMES.into(), "It is 4.").is_empty()
            && calls(format!("{HERMES} No."), "").is_empty()
    );
}

#[test]
fn calls_get_ids_and_one_that_the_server_read_too_is_not_repeated() {
    let native =
        json!([{"id": "a", "function": {"name": "write", "arguments": "{\"path\":\"a\"}"}}]);
    let kimi = "<|tool_call_begin|>functions.now:3<|tool_call_argument_begin|>{}<|tool_call_end|>";
    let response =
        whole(json!({"content": ([HERMES, QWEN, QWEN, kimi].concat()), "tool_calls": native}));
    let ids: Vec<&str> = response.calls().iter().map(|call| call.id().unwrap()).collect();
    assert!(
        matches!(ids[..], ["a", one, other, "functions.now:3"] if one != other && one.len() == 9),
        "{ids:?}"
    );
}

#[test]
fn only_text_that_may_become_a_call_is_held() {
    let mut stream = ResponseStream::with_text_calls(Api::OpenAiChat, &TOOLS);
    for (piece, sent) in [
        ("Hello", "Hello"),
        (" a < b, ", " a < b, "),
        ("`git checkout", "`git checkout"),
        ("` <to", "` "),
        ("p>", "<top>"),
        (HERMES, ""),
        (" Done.", " Done."),
    ] {
        let deltas = stream.push(events([chunk(json!({"content": piece}))])).unwrap();
        assert_eq!(deltas, Vec::from_iter((!sent.is_empty()).then(|| Delta::Text(sent.into()))));
    }
}

const PIECES: &[&str] = &[
    "a",
    " ",
    "\n",
    "\"",
    "'",
    "\\",
    "`",
    "```",
    "<",
    "{",
    "}",
    ")",
    "]",
    ",",
    "é",
    "null",
    "12",
    "<think>",
    "</think>",
    "<tool_call>",
    "</tool_call>",
    "</parameter>",
    "\n</function>",
    "</invoke>",
    "</arg_value>",
    "[TOOL_CALLS]",
    "<function=now>",
    "now()",
    "<|end|>",
    " to=self<|message|>",
    HERMES,
    QWEN,
];

fn hard_text(pieces: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..pieces)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn no_prefix_of_a_call_is_a_different_complete_call(family in 0..FAMILIES.len(), text in hard_text(5), lines in 0..999) {
        let family = &FAMILIES[family];
        let squeezed = |text: &str| text.replace(char::is_whitespace, "");
        // Qwen's calls also end without their last `</parameter>`.
        let endings = [family.ending, if family.name == "Qwen3-Coder" { "</function></tool_call>" } else { "" }];
        prop_assume!(!endings.iter().any(|ending| !ending.is_empty() && squeezed(&text).contains(&squeezed(ending))));
        let arguments = json!({"text": text, "lines": lines});
        let (written, call) = (family.write("write", &arguments), write(arguments));
        prop_assert_eq!(read(&written).1, std::slice::from_ref(&call), "{}", written);
        for (end, _) in written.char_indices() {
            let calls = reading(&whole(json!({"content": &written[..end]}))).1;
            let is_sound = calls.iter().all(|found| found[1].is_null() || *found == call);
 prop_assert!(is_sound, "{} gave {:?}", &written[..end], calls);
        }
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_text_reads_the_same_however_it_is_split(text in hard_text(12), size in 2..9usize) {
        prop_assert_eq!(streamed(&text, size), read(&text));
    }
}
