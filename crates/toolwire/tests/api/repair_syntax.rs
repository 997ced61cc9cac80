//! Repairs of a model's text, and what is refused instead.

use proptest::prelude::*;
use serde_json::{Value, json};
use toolwire::{Compiled, ErrorCode, Options, RepairCode, Schema};

use crate::support::generate::{json_value, seeded};
use crate::support::{compile, lines, parameter, target, value};

fn anything() -> Compiled {
    compile(&json!({"type": "object"}), "anthropic")
}

#[track_caller]
fn repaired(code: RepairCode, expected: Value, texts: &[&str]) {
    let without_repair = Schema::parse("{}")
        .unwrap()
        .compile_with(&target("anthropic"), &Options::new().repair(false));
    for text in texts {
        let decoded = anything().decode(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(value(decoded.value()), expected, "{text}");
        assert!(
            decoded.repairs().iter().any(|repair| repair.code() == code),
            "{text}: {:?}",
            decoded.repairs()
        );
        assert!(without_repair.as_ref().unwrap().decode(text).is_err(), "{text}");
    }
}

#[track_caller]
fn refused(code: ErrorCode, texts: &[&str]) {
    for text in texts {
        assert_eq!(
            anything().decode(text).map(drop).map_err(|error| error.code()),
            Err(code),
            "{text}"
        );
    }
}

#[test]
fn every_reported_case_ends_as_it_should() {
    for case in lines(include_str!("fixtures/reported-arguments.jsonl")) {
        for target in ["anthropic", "gemini", "anthropic-strict", "portable"] {
            match compile(&case["schema"], target).decode(case["raw"].as_str().unwrap()) {
                Ok(decoded) => assert_eq!(value(decoded.value()), case["expect"]["ok"]),
                Err(error) => {
                    let place = error.problems().first().map(|problem| problem.path().to_owned());
                    let cause = place.unwrap_or_else(|| error.code().as_str().replace('-', " "));
                    assert_eq!(cause, case["expect"]["error"], "{}: {error}", case["id"]);
                }
            }
        }
    }
}

#[test]
fn nothing_stands_for_no_arguments() {
    repaired(RepairCode::EmptyArguments, json!({}), &["", " \n", "null", "None", "[]", "\"\""]);
    let output = Schema::parse("a?").unwrap().output(&target("gemini")).unwrap();
    assert_eq!(output.decode("").unwrap_err().code(), ErrorCode::Truncated);
}

#[test]
fn fences_and_prose_come_off() {
    let expected = json!({"a": "``` {x}"});
    let around = |before: &str, after: &str| format!("{before}{expected}{after}");
    let fenced = [
        ("```json\n", "\n```"),
        ("```", "```"),
        ("```\n", "\n```\nUse ${HOME}."),
        ("```JSON\r\n", ""),
        ("See \"this\" [1]:\n```\n", "\n```\nDone [2]."),
    ];
    for (before, after) in fenced {
        repaired(RepairCode::CodeFence, expected.clone(), &[&around(before, after)]);
    }
    let prose = [
        ("Here's the call: ", " Hope it helps!"),
        ("Arguments: ", ""),
        ("search(", ")"),
        ("<tool_call>", "</tool_call>"),
        ("", "<|call|>"),
        ("[TOOL_CALLS]", ""),
        ("", " I used \"a\"."),
        ("<think>{\"a\": 0}?</think>\n", ""),
    ];
    for (before, after) in prose {
        repaired(RepairCode::SurroundingText, expected.clone(), &[&around(before, after)]);
    }
}

#[test]
fn a_part_of_a_larger_value_is_not_taken_for_the_whole() {
    let texts = [
        r#""options": {"a": 1}"#,
        r#"path: x, options: {"a": 1}"#,
        "path: x\noptions: {\"a\": 1}",
        r#"edit(path=x, options={"a": 1})"#,
        r#"{"a": 1}, "b": 2}"#,
        r#"{"a": "x"} y"}"#,
        "no JSON here",
        "{\"a\": 1}\ndryRun: true",
        "```python\nrun(1, {\"a\": 1})\n```",
    ];
    refused(ErrorCode::InvalidJson, &texts);
}

#[test]
fn habits_of_python_and_javascript_are_read_by_position() {
    repaired(
        RepairCode::SingleQuotes,
        json!({"a": "it's \"x\"\u{a0}"}),
        &[r#"{'a': 'it\'s "x"\xa0'}"#],
    );
    let python = r#"{"True": [True, False, None, "None"], "pair": (1, 2), "one": (1,)}"#;
    let expected = json!({"True": [true, false, null, "None"], "pair": [1, 2], "one": [1]});
    repaired(RepairCode::PythonLiteral, expected, &[python]);
    repaired(
        RepairCode::UnquotedKey,
        json!({"a_b": "c: d", "größe": 1}),
        &[r#"{a_b: "c: d", größe: 1}"#],
    );
    repaired(
        RepairCode::TrailingComma,
        json!({"a": [",]"]}),
        &[r#"{"a": [",]",]}"#, r#"{"a": [",]"],}"#],
    );
    let comments =
        ["{\"a\": \"//x\" // why\n}", "{/* } */ \"a\": \"//x\"}", "{# why\n\"a\": \"//x\"}"];
    repaired(RepairCode::Comment, json!({"a": "//x"}), &comments);
    repaired(
        RepairCode::ControlCharacter,
        json!({"a": "\r\n\t\n\u{1b}"}),
        &["{\"a\": \"\r\n\t\\n\u{1b}\"}"],
    );
}

#[test]
fn nothing_is_invented() {
    let texts = [
        r#"{"a": 1 "b": 2}"#,
        r#"{"a": NaN}"#,
        r#"{"a": word}"#,
        r#"{"a": [1, ...]}"#,
        r#"{"a": 007}"#,
        r#"{"a": "say "hi" now"}"#,
        r#"{"a": (1)}"#,
        r#"{"a": [1,,2]}"#,
        r#"{"a": "\ud83d"}"#,
        r#"{"a":}"#,
    ];
    refused(ErrorCode::InvalidJson, &texts);
}

#[test]
fn an_object_may_be_encoded_again_and_again() {
    let twice = json!(json!({"a": "1"}).to_string()).to_string();
    repaired(RepairCode::Stringified, json!({"a": "1"}), &[&twice, &json!(twice).to_string()]);
}

#[test]
fn what_a_stream_joined_is_dropped_only_if_it_says_nothing_new() {
    let texts = [
        r#"{}{"a":1}"#,
        r#"{"a":1}{}"#,
        r#"{"a":1} {"a":1}"#,
        r#"{"a":1}}"#,
        r#"""{"a":1}"#,
        r#"null{"a":1}"#,
    ];
    repaired(RepairCode::StreamDebris, json!({"a": 1}), &texts);
    let texts = [
        r#"{"a":1}{"b":2}"#,
        r#"{}{"a":1},{"a":2}"#,
        r#"{"a":1} or {"a":2}"#,
        "```\n{\"a\":1}\n```\n```\n{\"a\":2}\n```",
    ];
    refused(ErrorCode::MultipleObjects, &texts);
}

#[test]
fn what_was_cut_off_is_never_closed() {
    let texts = [
        r#"{"a": 1"#,
        r#"{"a": "x","#,
        r#"{'a': Tr"#,
        "```json\n{\"a\": [1]",
        "```json\n",
        r#"{}{"a": "x"#,
        r#"{"a":1}{"a":"#,
        r#""{\"a\": \"x""#,
        r#"{"a": "\ud83d"#,
        r#"{a: 1 /* so"#,
        "<think>{\"a\": 1}",
        "Well. <thinking>a</thinking><think>{\"a\": 1}",
    ];
    refused(ErrorCode::Truncated, &texts);
}

#[test]
fn a_stray_backslash_is_not_guessed_at() {
    refused(
        ErrorCode::AmbiguousEscape,
        &[
            r#"{"a": "C:\Users\tom"}"#,
            r#"{"a": "\d+"}"#,
            r#"{"a": "it\'s"}"#,
            r#"{"a": "C:\users"}"#,
        ],
    );
}

#[test]
fn a_key_may_have_only_one_value() {
    refused(
        ErrorCode::RepeatedKey,
        &[r#"{"a": 1, "a": 2}"#, r#"{"x": {"a": 1, "\u0061": 2}}"#, "{a: 1, 'a': 2}"],
    );
    assert_eq!(anything().decode(r#"{"a": 1, "a": 1}"#).unwrap().value().to_string(), r#"{"a":1}"#);
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn no_proper_prefix_is_accepted(member in json_value(), is_indented: bool) {
        let object = json!({"a": member, "b": {}});
        let text = if is_indented { format!("{object:#}") } else { object.to_string() };
        let nested = ["anthropic", "openai-strict"].map(|target| compile(&parameter(json!({"type": "object"})), target));
        let others = [json!({}), json!({"type": "array", "items": {"type": "string"}})];
        let [any, list] = others.map(|schema| compile(&parameter(schema), "openai-strict"));
        let root = anything();
        for (end, _) in text.char_indices().skip(1) {
            let prefix = &text[..end];
            for call in [prefix.to_owned(), format!("```json\n{prefix}"), json!(prefix).to_string()] {
                prop_assert_eq!(root.decode(&call).unwrap_err().code(), ErrorCode::Truncated, "{}", call);
            }
            let as_strings = nested.iter().chain([&list]).map(|compiled| (compiled, json!(prefix)));
            for (compiled, sent) in as_strings.chain([(&any, json!({"json": prefix}))]) {
                let error = compiled.decode(&json!({"v": sent}).to_string()).unwrap_err();
                prop_assert_eq!(error.code(), ErrorCode::Truncated, "{}", prefix);
            }
        }
    }

    #[test]
    fn the_lenient_parser_reads_valid_json_as_serde_json_does(member in json_value()) {
        let object = json!({"a": member});
        let decoded = anything().decode(&format!("```json\n{object:#}\n```"))?;
        prop_assert_eq!(value(decoded.value()), object);
    }
}
