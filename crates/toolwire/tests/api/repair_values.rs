//! Repairs that the schema guides.

use serde_json::{Value, json};
use toolwire::{ErrorCode, Options, Schema, Target};

use crate::support::{compile, decode, parameter, target, value};

fn shorthand(text: &str) -> Value {
    value(&Schema::parse(text).unwrap().mended().unwrap().0)
}

#[track_caller]
fn repaired_on(target: &str, schema: &Value, sent: Value, expected: Value, repairs: &[&str]) {
    let decoded = compile(schema, target).decode(&sent.to_string());
    let decoded = decoded.unwrap_or_else(|error| panic!("{sent} on {target}: {error}"));
    assert_eq!(value(decoded.value()), expected, "on {target}");
    let made: Vec<String> = decoded.repairs().iter().map(ToString::to_string).collect();
    assert_eq!(made, repairs, "on {target}");
}

#[track_caller]
fn repaired(schema: &str, sent: Value, expected: Value, repairs: &[&str]) {
    repaired_on("anthropic", &shorthand(schema), sent.clone(), expected.clone(), repairs);
    for target in Target::all() {
        assert_eq!(
            decode(&compile(&shorthand(schema), target.name()), &sent).ok(),
            Some(expected.clone()),
            "{target:?}"
        );
    }
}

#[track_caller]
fn refused(schema: &Value, code: ErrorCode, calls: Value) {
    for call in calls.as_array().unwrap() {
        assert_eq!(
            decode(&compile(schema, "anthropic"), call).map_err(|error| error.code()),
            Err(code),
            "{call}"
        );
    }
}

#[test]
fn stringified_containers_are_parsed_at_any_depth() {
    let sent = json!({"rows": json!([json!({"n": "[1]"}).to_string()]).to_string()});
    let repairs = ["stringified at /rows", "stringified at /rows/0", "stringified at /rows/0/n"];
    repaired("rows [{n [int]}]", sent, json!({"rows": [{"n": [1]}]}), &repairs);
    let repairs = ["stringified at /tags", "single-quotes at /tags"];
    repaired(
        "tags [str]",
        json!({"tags": "['True', 'b']"}),
        json!({"tags": ["True", "b"]}),
        &repairs,
    );
}

#[test]
fn a_string_stays_one_wherever_it_may_be_one() {
    let sent = json!({"n": "1", "text": "{\"a\": 1}", "either": "2"});
    let expected = json!({"n": 1, "text": "{\"a\": 1}", "either": "2"});
    repaired("n int, text, either int|str", sent, expected, &["quoted-scalar at /n"]);
}

#[test]
fn quoted_scalars_keep_every_digit_and_are_never_cut() {
    let compiled = compile(&shorthand("n [number]"), "anthropic");
    let decoded =
        compiled.decode(r#"{"n": ["123456789012345678901234567890", "0.10", "-1e400"]}"#).unwrap();
    assert_eq!(
        decoded.value().to_string(),
        r#"{"n":[123456789012345678901234567890,0.10,-1e400]}"#
    );
    let repairs = ["quoted-scalar at /on", "quoted-scalar at /n"];
    repaired(
        "on bool, n int|null",
        json!({"on": "True", "n": "null"}),
        json!({"on": true, "n": null}),
        &repairs,
    );
    let calls = json!([{"n": "1.5"}, {"n": 1.5}, {"n": "007"}, {"n": "1,000"}, {"n": "3 days"}, {"n": true},
        {"on": "yes"}, {"on": 1}, {"text": 2.50}]);
    refused(&shorthand("n? int, on? bool, text?"), ErrorCode::InvalidArguments, calls);
}

#[test]
fn a_placeholder_is_dropped_only_from_an_optional_field_that_takes_no_such_value() {
    let sent = json!({"n": "", "size": "", "tags": null, "text": "", "more": {"on": null}});
    let repairs = [
        "placeholder at /n",
        "placeholder at /size",
        "placeholder at /tags",
        "placeholder at /more/on",
    ];
    repaired(
        "n? int, size? s|m, tags? [str], text?, more? {on? bool}",
        sent,
        json!({"text": "", "more": {}}),
        &repairs,
    );
    refused(
        &shorthand("n int, tags? [int]"),
        ErrorCode::InvalidArguments,
        json!([{"n": null}, {"n": ""}, {"n": 1, "tags": [null]}]),
    );
}

#[test]
fn a_lone_value_becomes_a_list_unless_it_may_be_several() {
    let repairs = ["lone-value at /ids", "quoted-scalar at /ids/0", "lone-value at /rows"];
    repaired(
        "ids [int], rows [{a}]",
        json!({"ids": "7", "rows": {"a": "x"}}),
        json!({"ids": [7], "rows": [{"a": "x"}]}),
        &repairs,
    );
    let calls = json!([{"v": "a, b"}, {"v": "a\nb"}, {"v": "[a, b]"}, {"v": "[draft] title"}, {"v": ""}, {"v": "null"}, {"v": null}]);
    refused(&shorthand("v [str]"), ErrorCode::InvalidArguments, calls);
    refused(
        &shorthand("v [str]"),
        ErrorCode::Truncated,
        json!([{"v": "[\"a\", \"b"}, {"v": "{\"a\":"}]),
    );
    refused(&shorthand("v [[int]]"), ErrorCode::InvalidArguments, json!([{"v": [1, 2]}]));
}

#[test]
fn a_needless_wrapper_comes_off() {
    let plain = json!({"path": "a", "dryRun": true});
    for sent in
        [json!({"input": plain}), json!([plain]), json!({"path": "a", "options": {"dryRun": true}})]
    {
        repaired("path, dryRun? bool", sent, plain.clone(), &["needless-wrapper"]);
    }
    repaired(
        "path?, dryRun? bool",
        json!({"kwargs": plain.to_string()}),
        plain,
        &["needless-wrapper", "stringified"],
    );
    repaired(
        "tags [str]",
        json!({"tags": {"item": ["a"]}}),
        json!({"tags": ["a"]}),
        &["needless-wrapper at /tags"],
    );
    refused(
        &shorthand("a?, b?"),
        ErrorCode::RepeatedKey,
        json!([{"a": "x", "args": {"a": "y", "b": "z"}}]),
    );
}

#[test]
fn a_key_that_respells_an_absent_one_is_a_failure_though_it_validates() {
    let schema = shorthand("path, edit? {dryRun? bool}|null");
    let sent = json!({"path": "a", "edit": {"dry_run": true}});
    let expected = json!({"path": "a", "edit": {"dryRun": true}});
    repaired_on("anthropic", &schema, sent.clone(), expected, &["respelled-key at /edit/dryRun"]);

    let exact = Schema::from_value(&schema)
        .unwrap()
        .compile_with(&target("anthropic"), &Options::new().repair(false))
        .unwrap();
    assert_eq!(decode(&exact, &sent).unwrap_err().problems()[0].path(), "/edit/dryRun");
    assert_eq!(exact.encode(&sent.to_string()).unwrap_err().code(), ErrorCode::NotEncodable);
    refused(
        &schema,
        ErrorCode::InvalidArguments,
        json!([{"path": "a", "edit": {"dry_run": "maybe"}}]),
    );
}

#[test]
fn other_undeclared_keys_are_left_alone() {
    let untouched =
        |schema: &Value, sent: Value| repaired_on("anthropic", schema, sent.clone(), sent, &[]);
    let mut schema = shorthand("id?, dryRun? bool");
    untouched(&schema, json!({"_id": "a", "owner": {"id": "b", "age": 3}}));
    untouched(&schema, json!({"dryRun": true, "dry_run": false, "id ": "a"}));
    schema["additionalProperties"] = json!(true);
    untouched(&schema, json!({"dry_run": true}));
}

#[test]
fn a_spelling_must_match_exactly_one_candidate() {
    repaired(
        "state in_progress|done",
        json!({"state": "In Progress"}),
        json!({"state": "in_progress"}),
        &["respelled-enum at /state"],
    );
    repaired("v '1'|'2'", json!({"v": 2}), json!({"v": "2"}), &["respelled-enum at /v"]);
    refused(&shorthand("v Ab|aB"), ErrorCode::AmbiguousValue, json!([{"v": "ab"}]));
    refused(&shorthand("userId?, user_id?"), ErrorCode::AmbiguousValue, json!([{"UserID": "a"}]));
    refused(
        &shorthand("v '-name'|'12'|done"),
        ErrorCode::InvalidArguments,
        json!([{"v": "name"}, {"v": "1-2"}, {"v": "dome"}]),
    );
    refused(
        &shorthand("userId"),
        ErrorCode::RepeatedKey,
        json!([{"user_id": "a", "user-id": "b"}]),
    );
}

#[test]
fn in_a_union_two_different_readings_are_ambiguous() {
    refused(&shorthand("v int|[str]"), ErrorCode::AmbiguousValue, json!([{"v": "5"}]));
    repaired("v int|[int]", json!({"v": "5"}), json!({"v": 5}), &["quoted-scalar at /v"]);
    let shapes = "v {kind 'disc', size int}|{kind 'label', size str}";
    let repairs = ["respelled-enum at /v/kind", "quoted-scalar at /v/size"];
    repaired(
        shapes,
        json!({"v": {"kind": "Disc", "size": "3"}}),
        json!({"v": {"kind": "disc", "size": 3}}),
        &repairs,
    );
    let guarded = parameter(
        json!({"anyOf": [{"type": "string", "pattern": "^[a-z]+$"}, {"type": "integer"}]}),
    );
    repaired_on(
        "anthropic",
        &guarded,
        json!({"v": "5"}),
        json!({"v": 5}),
        &["quoted-scalar at /v"],
    );
}

#[test]
fn the_source_s_own_form_is_understood() {
    let own = |target, schema, v: Value, path: &str| {
        repaired_on(
            target,
            &parameter(schema),
            json!({"v": v}),
            json!({"v": v}),
            &[&format!("source-form at {path}")],
        );
    };
    let lists = json!({"type": "object", "additionalProperties": {"type": "array"}});
    own("openai-strict", lists, json!({"zip": ["12345"]}), "/v");
    own("openai-strict", json!({"type": "object"}), json!({"a": "1"}), "/v");
    own("openai-strict", json!({"type": ["string", "object"]}), json!({"a": 1}), "/v");
    own("openai-strict", json!({}), json!(["plain", "words"]), "/v");
    own(
        "openai-strict",
        json!({"type": "array", "prefixItems": [{"type": "string"}, {"type": "integer"}]}),
        json!(["a", 1]),
        "/v",
    );
    own("gemini-openapi", json!({"enum": [1200, 9600]}), json!(9600), "/v");
    own("anthropic", shorthand("$skip int"), json!({"$skip": 1}), "/v/$skip");
    repaired_on(
        "openai-strict",
        &shorthand("[a]"),
        json!([{"a": "x"}]),
        json!([{"a": "x"}]),
        &["source-form"],
    );
}

#[test]
fn repairs_reach_through_lowered_forms() {
    let map = parameter(json!({"type": "object", "additionalProperties": {"type": "integer"}}));
    let expected = json!({"v": {"a": 1}});
    let quoted = "quoted-scalar at /v/a";
    repaired_on(
        "openai-strict",
        &map,
        json!({"v": [{"key": "a", "value": "1"}]}),
        expected.clone(),
        &[quoted],
    );
    repaired_on(
        "openai-strict",
        &map,
        json!({"v": {"a": "1"}}),
        expected,
        &["source-form at /v", quoted],
    );

    let deep = (0..5).fold(shorthand("itemCount? int"), |inner, _| parameter(inner));
    let nest = |inner: Value| (0..5).fold(inner, |inner, _| json!({"v": inner}));
    let repairs = [
        "single-quotes at /v/v/v/v/v",
        "respelled-key at /v/v/v/v/v/itemCount",
        "quoted-scalar at /v/v/v/v/v/itemCount",
    ];
    repaired_on(
        "azure-strict",
        &deep,
        nest(json!("{'item_count': '2'}")),
        nest(json!({"itemCount": 2})),
        &repairs,
    );
}

#[test]
fn nested_unions_do_not_make_repair_backtrack() {
    let branch = |name: &str| json!({"type": "object", "properties": {"next": {"$ref": "#/$defs/Link"}, name: {"type": "integer"}}});
    let mut schema = parameter(json!({"$ref": "#/$defs/Link"}));
    schema["$defs"] = json!({"Link": {"anyOf": [branch("a"), branch("b"), branch("c")]}});
    let chain = (0..60).fold(json!(true), |inner, _| json!({"next": inner}));
    assert!(decode(&compile(&schema, "anthropic"), &json!({"v": chain})).is_err());
}

#[test]
fn an_integer_that_is_written_as_a_float_deserialises() {
    let decoded = compile(&shorthand("[n int]"), "gemini")
        .decode(r#"{"items": [{"n": 3.0}, {"n": "4"}]}"#)
        .unwrap();
    let rows: Vec<std::collections::HashMap<String, u8>> = decoded.deserialize().unwrap();
    assert_eq!((rows[0]["n"], rows[1]["n"]), (3, 4));
}

#[test]
fn a_key_that_may_mean_something_is_no_wrapper() {
    let schema = shorthand("id? int, name?, status?, ids? [int], rows? [{a?, b?}]");
    let calls = json!([{"ids": {"$nin": [1]}}, {"id": 1, "exclude": {"status": "closed"}}, {"not": {"status": "x"}},
        {"rows": {"0": {"a": "x"}, "1": {"b": "y"}}}, {"rows": {"error": "no"}}, {"name": "other_tool", "arguments": {"id": 1}}]);
    refused(&schema, ErrorCode::InvalidArguments, calls);
    repaired(
        "path",
        json!({"read_file": {"path": "a"}}),
        json!({"path": "a"}),
        &["needless-wrapper"],
    );
}

#[test]
fn neither_a_placeholder_nor_a_stranger_hides_a_flag() {
    let schema = shorthand("dryRun? bool");
    for sent in [
        json!({"dryRun": null, "dry_run": true}),
        json!({"options": {"dryRun": true, "verbose": true}}),
    ] {
        assert_eq!(decode(&compile(&schema, "anthropic"), &sent).unwrap()["dryRun"], true);
    }
    refused(
        &shorthand("n? int, zone? UTC-5|UTC+5"),
        ErrorCode::InvalidArguments,
        json!([{"n": "10.000"}, {"zone": "UTC 5"}]),
    );
}

#[test]
fn keys_that_spell_paths_are_nested_unless_an_item_is_missing() {
    let schema = "stops [{town, nights? int}], car? {seats int}";
    let sent = json!({"stops[0].town": "Oslo", "stops[1].town": "Bodø", "stops[1].nights": 2, "car.seats": 4});
    let expected =
        json!({"stops": [{"town": "Oslo"}, {"town": "Bodø", "nights": 2}], "car": {"seats": 4}});
    repaired(schema, sent, expected, &["path-keys at /stops", "path-keys at /car"]);
    refused(&shorthand(schema), ErrorCode::AmbiguousValue, json!([{"stops[1].town": "Oslo"}]));
    let map = json!({"properties": {"a": {"type": "object"}}, "additionalProperties": true});
    repaired_on("anthropic", &map, json!({"a.b": 1}), json!({"a.b": 1}), &[]);
}

#[test]
fn a_blank_is_dropped_where_an_optional_string_refuses_it() {
    let schema = |required: Value| json!({"properties": {"after": {"type": "string", "minLength": 1}, "note": {"type": "string"}}, "required": required});
    let sent = json!({"after": "", "note": ""});
    repaired_on(
        "anthropic",
        &schema(json!([])),
        sent.clone(),
        json!({"note": ""}),
        &["placeholder at /after"],
    );
    refused(&schema(json!(["after"])), ErrorCode::InvalidArguments, json!([sent]));
}

#[test]
fn an_enum_s_own_none_is_not_dropped() {
    repaired(
        "cache? none|all",
        json!({"cache": "None"}),
        json!({"cache": "none"}),
        &["respelled-enum at /cache"],
    );
    repaired("cache? some|all", json!({"cache": "None"}), json!({}), &["placeholder at /cache"]);
}

#[test]
fn only_a_plain_integer_becomes_a_string() {
    repaired("id", json!({"id": 1001}), json!({"id": "1001"}), &["integer-as-string at /id"]);
    repaired("id int|str", json!({"id": 1001}), json!({"id": 1001}), &[]);
    refused(
        &shorthand("id"),
        ErrorCode::InvalidArguments,
        json!([{"id": 1.1}, {"id": 1e30}, {"id": true}]),
    );
    let when = parameter(json!({"type": "string", "format": "date-time"}));
    refused(&when, ErrorCode::InvalidArguments, json!([{"v": 1_700_000_000}]));
}

#[test]
fn an_empty_list_is_an_object_where_only_an_object_fits() {
    repaired(
        "filter {a? int}",
        json!({"filter": []}),
        json!({"filter": {}}),
        &["empty-list-as-object at /filter"],
    );
    repaired("filter {a? int}|[int]", json!({"filter": []}), json!({"filter": []}), &[]);
    refused(
        &shorthand("filter {a? int}"),
        ErrorCode::InvalidArguments,
        json!([{"filter": [1, 2]}]),
    );
}

#[test]
fn a_list_of_entries_is_a_map_unless_a_key_is_repeated() {
    let (schema, entry) =
        (parameter(json!({"type": "object"})), json!({"key": "heat", "value": "C"}));
    repaired_on(
        "anthropic",
        &schema,
        json!({"v": [entry]}),
        json!({"v": {"heat": "C"}}),
        &["entries-as-map at /v"],
    );
    refused(&schema, ErrorCode::InvalidArguments, json!([{"v": [entry, entry]}]));
}

#[test]
fn a_string_that_misses_its_pattern_only_by_case_or_padding_keeps_its_type() {
    let either = |pattern: &str| {
        let others =
            [json!({"type": "string", "pattern": pattern}), json!({"type": ["boolean", "null"]})];
        json!({"type": "object", "properties": {"a": {"anyOf": others}}, "required": ["a"]})
    };
    let calls = json!([{"a": "None"}, {"a": "True"}]);
    refused(&either("^[a-z]+$"), ErrorCode::InvalidArguments, calls);
    let decoded = decode(&compile(&either("^[0-9]+$"), "anthropic"), &json!({"a": "None"}));
    assert_eq!(decoded.unwrap(), json!({"a": null}));
}
