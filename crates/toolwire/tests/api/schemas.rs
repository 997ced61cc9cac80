//! Reading schemas: dialects, references, generators' faults, and errors.

use serde_json::{Value, json};
use toolwire::{ErrorCode, Schema};

use crate::support::{compile, decode, lines, parameter, round_trip, target, try_compile, value};

fn mended(text: impl AsRef<[u8]>) -> Value {
    value(&Schema::parse(text).unwrap().mended().unwrap().0)
}

#[test]
fn php_empty_lists_are_mended_by_position() {
    for case in lines(include_str!("fixtures/empty-maps.jsonl")) {
        assert_eq!(mended(case["input"].to_string()), case["expect"]);
    }
}

#[test]
fn generators_faults_are_mended_and_reported() {
    let cases = json!([
        [{"type": "STRING", "nullable": true}, {"type": ["string", "null"]}],
        [{"type": "int"}, {"type": "integer"}],
        [{"minimum": 0, "exclusiveMinimum": true}, {"exclusiveMinimum": 0}],
        [{"type": "array", "max_items": "3"}, {"type": "array", "maxItems": 3}],
        [{"type": "integer", "enum": ["1", "2"]}, {"type": "integer", "enum": [1, 2]}],
        [{"type": "string", "description": null}, {"type": "string"}],
        [{"items": [{}], "additionalItems": false}, {"prefixItems": [{}], "items": false}],
        [{"properties": {"a": {"required": true}}}, {"properties": {"a": {}}, "required": ["a"]}],
        [{"properties": {"a": {}, "required": ["a"]}}, {"properties": {"a": {}}, "required": ["a"]}],
        [{"pattern": "^\\Qa.b\\E[_[:digit:]]$"}, {"pattern": "^a\\.b[_0-9]$"}],
        [{"patternProperties": {"[[:upper:]]": {}}}, {"patternProperties": {"[A-Z]": {}}}],
        [{"properties": {"a": "string"}}, {"properties": {"a": {"type": "string"}}}],
    ]);
    for case in cases.as_array().unwrap() {
        let (schema, changes) = Schema::from_value(&case[0]).unwrap().mended().unwrap();
        assert_eq!(value(&schema), case[1]);
        assert!(!changes.is_empty(), "{}", case[0]);
    }
}

#[test]
fn data_that_looks_like_a_fault_is_left_alone() {
    let schema = json!({"properties": {"nullable": {"type": "boolean"}, "required": {"type": "array"}},
        "default": {"type": "STRING", "properties": []}, "enum": [{"nullable": true}]});
    assert_eq!(mended(schema.to_string()), schema);
}

#[test]
fn a_pattern_that_only_looks_foreign_is_left_alone() {
    for pattern in [r"\\Q", "[:alpha:]", r"\[[:alpha:]"] {
        let schema = json!({"pattern": pattern});
        assert_eq!(mended(schema.to_string()), schema);
    }
}

#[test]
fn a_key_that_is_repeated_inside_data_has_its_last_value() {
    let (schema, _) = Schema::parse(r#"{"enum": [{"x": 1, "x": 2}]}"#).unwrap().mended().unwrap();
    assert_eq!(schema.to_string(), r#"{"enum":[{"x":2}]}"#);
}

#[test]
fn numbers_under_property_names_stand_for_their_text() {
    let levels = json!({"type": "integer", "enum": [1, 2]});
    for names in [json!({"$ref": "#/$defs/Level"}), json!({"type": "integer", "minimum": 0})] {
        let map = json!({"type": "object", "propertyNames": names, "additionalProperties": {"type": "string"}});
        let mut schema = parameter(map);
        schema["$defs"] = json!({"Level": levels});
        for target in ["anthropic", "openai-strict", "gemini-openapi"] {
            let compiled = compile(&schema, target);
            round_trip(&compiled, &json!({"v": {"1": "low"}}));
            assert!(compiled.encode(r#"{"v": {"-1": "low"}}"#).is_err());
        }
    }
}

#[test]
fn every_kind_of_local_reference_resolves() {
    let references = [
        "#/$defs/a~1b",
        "#/$defs/a%20b",
        "#/x-store/0",
        "#small",
        "part.json",
        "part.json#",
        "https://example.org/tool.json#/$defs/a~1b",
    ];
    for reference in references {
        let small = json!({"type": "integer", "maximum": 5});
        let schema = json!({"$id": "https://example.org/tool.json", "type": "object",
            "properties": {"v": {"$ref": reference}}, "x-store": [small],
            "$defs": {"a/b": small, "a b": small,
                "c": {"$anchor": "small", "allOf": [small]}, "d": {"$id": "part.json", "allOf": [small]}}});
        let compiled = compile(&schema, "openai-strict");
        assert!(decode(&compiled, &json!({"v": 5})).is_ok(), "{reference}");
        assert!(decode(&compiled, &json!({"v": 6})).is_err(), "{reference}");
    }
}

#[test]
fn beside_a_reference_only_newer_drafts_constrain() {
    let mut schema =
        parameter(json!({"$ref": "#/definitions/n", "maximum": 5, "description": "Size."}));
    schema["definitions"] = json!({"n": {"type": "integer"}});
    assert!(decode(&compile(&schema, "gemini"), &json!({"v": 6})).is_err());

    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    let older = compile(&schema, "gemini");
    assert!(decode(&older, &json!({"v": 6})).is_ok());
    assert_eq!(value(older.schema())["properties"]["v"]["description"], "Size.");
}

#[test]
fn a_fault_is_found_when_compiling_and_has_a_place() {
    let cases = [
        (json!({"$ref": "#/$defs/gone"}), ErrorCode::DanglingRef, "/properties/v/$ref"),
        (json!({"$ref": "https://example.org/a.json"}), ErrorCode::RemoteRef, "/properties/v/$ref"),
        (json!({"$ref": "#/properties/v"}), ErrorCode::CircularRef, "/properties/v"),
        (json!({"pattern": "(a"}), ErrorCode::InvalidPattern, "/properties/v/pattern"),
        (json!({"type": "strng"}), ErrorCode::UnknownType, "/properties/v/type"),
        (json!({"minLength": -1}), ErrorCode::InvalidSchema, "/properties/v/minLength"),
        (
            json!({"type": "integer", "minimum": 2, "maximum": 1}),
            ErrorCode::Unsatisfiable,
            "/properties/v",
        ),
    ];
    for (schema, code, path) in cases {
        let error = try_compile(&parameter(schema), "anthropic").unwrap_err();
        assert_eq!((error.code(), error.path()), (code, Some(path)), "{error}");
    }
}

#[test]
fn errors_give_the_line_and_a_suggestion() {
    let text =
        "{\"$defs\": {\"Dock\": {}},\n \"properties\": {\"to\": {\"$ref\": \"#/$defs/Dok\"}}}";
    let error = Schema::parse(text).unwrap().compile(&target("openai")).unwrap_err();
    assert_eq!((error.line(), error.column()), (Some(2), Some(32)));
    assert!(error.suggestion().unwrap().contains("Dock"));

    let error = Schema::parse("{\n  \"type\" \"object\"}").unwrap_err();
    assert_eq!(error.to_string(), "expected `:` (line 2, column 10)");
}

#[test]
fn files_as_people_save_them_read_as_the_clean_one() {
    let saved =
        "\u{FEFF}// made by hand\r\n{\"type\": \"string\", /* why */ \"title\": \"Größe\",}\r\n";
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| saved.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    for file in [saved.into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(mended(file), json!({"type": "string", "title": "Größe"}));
    }
    assert_eq!(
        Schema::parse(b"{\"title\": \"\xFF\"}").unwrap_err().code(),
        ErrorCode::InvalidEncoding
    );
}

#[test]
fn other_encodings_are_refused_by_name() {
    let (plain, marked) = ("{}".chars(), "\u{FEFF}{}".chars());
    let files: [Vec<u8>; 6] = [
        "{}".encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "{}".encode_utf16().flat_map(u16::to_be_bytes).collect(),
        plain.clone().map(u32::from).flat_map(u32::to_le_bytes).collect(),
        plain.map(u32::from).flat_map(u32::to_be_bytes).collect(),
        marked.clone().map(u32::from).flat_map(u32::to_le_bytes).collect(),
        marked.map(u32::from).flat_map(u32::to_be_bytes).collect(),
    ];
    for file in files {
        assert!(Schema::parse(file).unwrap_err().message().contains("UTF-32, or UTF-16 without"));
    }
}

#[test]
fn a_fence_and_old_mac_line_ends_are_no_part_of_a_source() {
    assert_eq!(mended("```json\n{\"type\": \"string\"}\n```\n"), json!({"type": "string"}));
    assert_eq!(mended("a: one\rb: two\r"), mended("a: one\nb: two\n"));
}

#[test]
fn a_plist_reads_as_its_json() {
    let plist = r#"(:type object ; a comment
        :properties (:tags (:type array :items (:type "string") :uniqueItems t))
        :required ["tags"] :additionalProperties :json-false)"#;
    let tags = json!({"type": "array", "items": {"type": "string"}, "uniqueItems": true});
    let expected = json!({"type": "object", "properties": {"tags": tags}, "required": ["tags"],
        "additionalProperties": false});
    assert_eq!(mended(plist), expected);
    assert_eq!(Schema::parse("(:type object").unwrap_err().code(), ErrorCode::InvalidPlist);
}

#[cfg(feature = "yaml")]
#[test]
fn yaml_keeps_its_words_and_follows_its_aliases() {
    let yaml = "type: object\nproperties:\n  a: &answer\n    enum: [yes, no, 012e]\n  b: *answer\n";
    let answer = json!({"enum": ["yes", "no", "012e"]});
    assert_eq!(mended(yaml), json!({"type": "object", "properties": {"a": answer, "b": answer}}));
    assert_eq!(
        Schema::parse("type: object\nproperties: [").unwrap_err().code(),
        ErrorCode::InvalidYaml
    );
}
