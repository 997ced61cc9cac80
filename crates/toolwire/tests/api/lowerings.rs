//! Each lowering: the form on the wire, the way back, and its line in the report.

use serde_json::{Value, json};
use toolwire::{ChangeCode, ErrorCode, Options, Refs, Schema};

use crate::support::{compile, decode, lines, parameter, reports, round_trip, target, value};

/// `pairs` holds values of the one parameter, each with its form on the wire.
#[track_caller]
fn check(target: &str, schema: Value, code: ChangeCode, pairs: Value) {
    let compiled = compile(&parameter(schema), target);
    assert!(reports(&compiled, code), "{:?}", compiled.report());
    for pair in pairs.as_array().unwrap() {
        assert_eq!(round_trip(&compiled, &json!({"v": pair[0]})), json!({"v": pair[1]}));
    }
}

fn optional(schema: Value) -> Value {
    json!({"type": "object", "properties": {"v": schema}})
}

fn tree() -> Value {
    json!({"type": "object", "properties": {"top": {"$ref": "#/$defs/Node"}}, "required": ["top"],
        "$defs": {"Node": {"type": "object", "required": ["name"], "properties": {
            "name": {"type": "string"},
            "children": {"type": "array", "items": {"$ref": "#/$defs/Node"}}}}}})
}

#[test]
fn a_root_that_is_no_object_is_wrapped() {
    let list = compile(&json!({"type": "array", "items": {"type": "integer"}}), "anthropic");
    assert_eq!(round_trip(&list, &json!([1])), json!({"items": [1]}));
    let scalar = compile(&json!({"type": "string"}), "anthropic");
    assert_eq!(round_trip(&scalar, &json!("a")), json!({"value": "a"}));
}

#[test]
fn a_union_at_the_root_is_merged_and_still_enforced() {
    let branch = |name: &str| {
        json!({"type": "object", "properties": {name: {"type": "integer"}}, "required": [name],
            "additionalProperties": false})
    };
    let compiled = compile(&json!({"oneOf": [branch("id"), branch("row")]}), "openai-strict");
    assert_eq!(round_trip(&compiled, &json!({"id": 1})), json!({"id": 1, "row": null}));
    assert!(decode(&compiled, &json!({"id": 1, "row": 2})).is_err());
    assert!(decode(&compiled, &json!({"id": null, "row": null})).is_err());
}

#[test]
fn absence_null_and_a_value_stay_three_states() {
    let compiled = compile(&optional(json!({"type": ["string", "null"]})), "openai-strict");
    assert_eq!(round_trip(&compiled, &json!({})), json!({"v": null}));
    assert_eq!(round_trip(&compiled, &json!({"v": null})), json!({"v": {"value": null}}));
    assert_eq!(round_trip(&compiled, &json!({"v": "a"})), json!({"v": "a"}));
}

#[test]
fn a_default_of_null_merges_null_and_absence_unless_asked_not_to() {
    let source = optional(json!({"type": ["string", "null"], "default": null}));
    let merged = compile(&source, "openai-strict");
    assert!(reports(&merged, ChangeCode::NullIsAbsent));
    assert_eq!(decode(&merged, &json!({"v": null})).unwrap(), json!({}));

    let (schema, options) =
        (Schema::from_value(&source).unwrap(), Options::new().keep_default_null(true));
    round_trip(
        &schema.compile_with(&target("openai-strict"), &options).unwrap(),
        &json!({"v": null}),
    );
}

#[test]
fn a_map_becomes_entries_and_a_repeated_key_is_refused() {
    let map = json!({"type": "object", "additionalProperties": {"type": "integer"}});
    let pairs = json!([[{"a": 1}, [{"key": "a", "value": 1}]], [{}, []]]);
    check("openai-strict", map.clone(), ChangeCode::MapAsEntries, pairs);

    let twice = json!({"v": [{"key": "a", "value": 1}, {"key": "a", "value": 2}]});
    let error = decode(&compile(&parameter(map), "openai-strict"), &twice).unwrap_err();
    assert_eq!(error.problems()[0].path(), "/v/a");
}

#[test]
fn explicit_extras_get_a_place_beside_the_properties() {
    let schema = json!({"type": "object", "properties": {"a": {"type": "integer"}},
        "required": ["a"], "additionalProperties": {"type": "string"}});
    let wire = json!({"a": 1, "other_properties": [{"key": "b", "value": "x"}]});
    check("openai-strict", schema, ChangeCode::MapAsEntries, json!([[{"a": 1, "b": "x"}, wire]]));
}

#[test]
fn a_free_form_value_becomes_json_text_only_where_it_must() {
    check(
        "openai-strict",
        json!({"type": "object"}),
        ChangeCode::JsonText,
        json!([[{"a": 1}, "{\"a\":1}"]]),
    );
    check(
        "gemini-openapi",
        json!({}),
        ChangeCode::JsonText,
        json!([["a", "a"], [[1], {"json": "[1]"}]]),
    );
    let open = compile(&parameter(json!({"type": "object"})), "gemini");
    assert_eq!(round_trip(&open, &json!({"v": {"a": 1}})), json!({"v": {"a": 1}}));
}

#[test]
fn a_tuple_becomes_positional_properties() {
    let pair = json!({"type": "array", "prefixItems": [{"type": "string"}, {"type": "integer"}],
        "minItems": 1, "items": false});
    let pairs =
        json!([[["a", 1], {"item_1": "a", "item_2": 1}], [["a"], {"item_1": "a", "item_2": null}]]);
    check("openai-strict", pair, ChangeCode::TupleAsObject, pairs);
}

#[test]
fn branches_that_come_to_look_alike_are_tagged() {
    let text_or_object = json!({"type": ["string", "object"]});
    let pairs = json!([["{}", "{}"], [{}, {"json": "{}"}]]);
    check("openai-strict", text_or_object, ChangeCode::TaggedBranch, pairs);

    let list_or_map = json!({"anyOf": [{"type": "array", "items": {"type": "integer"}},
        {"type": "object", "additionalProperties": {"type": "integer"}}]});
    check(
        "openai-strict",
        list_or_map,
        ChangeCode::TaggedBranch,
        json!([[[], []], [{}, {"entries": []}]]),
    );
}

#[test]
fn enum_aliases_do_not_collide_with_real_members() {
    let pairs = json!([["1", "1"], [1, "1_2"], [2, "2"]]);
    check("gemini-openapi", json!({"enum": ["1", 1, 2]}), ChangeCode::AliasedEnum, pairs);
    check(
        "xai",
        json!({"enum": ["a/b", "a_b"]}),
        ChangeCode::AliasedEnum,
        json!([["a/b", "a_b_2"]]),
    );
}

#[test]
fn an_illegal_property_name_gets_a_readable_one() {
    let schema = json!({"type": "object", "properties": {"größe[cm]": {"type": "integer"}}});
    let pairs = json!([[{"größe[cm]": 1}, {"grosse_cm": 1}]]);
    check("anthropic", schema, ChangeCode::RenamedProperty, pairs);
}

#[test]
fn an_undeclared_key_is_not_taken_for_a_renamed_property() {
    let schema = json!({"type": "object", "properties": {"a b": {"type": "integer"}}});
    let pairs = json!([[{"a b": 1, "a_b": 2, "a_b~": 3}, {"a_b": 1, "a_b~": 2, "a_b~~": 3}]]);
    check("anthropic", schema, ChangeCode::RenamedProperty, pairs);
}

#[test]
fn encode_refuses_a_null_that_is_needed_but_would_become_absence() {
    let item = optional(json!({"type": ["string", "null"], "default": null}));
    let schema = parameter(json!({"type": "array", "items": item, "uniqueItems": true}));
    let error =
        compile(&schema, "openai-strict").encode(r#"{"v": [{}, {"v": null}]}"#).unwrap_err();
    assert_eq!(error.code(), ErrorCode::NotEncodable);
}

#[test]
fn all_of_is_intersected() {
    let schema = json!({"allOf": [{"type": "number", "minimum": 1, "maximum": 9},
        {"type": "integer", "minimum": 3}]});
    let compiled = value(compile(&parameter(schema), "openai-strict").schema());
    assert_eq!(compiled["properties"]["v"], json!({"type": "integer", "minimum": 3, "maximum": 9}));
}

#[test]
fn a_constraint_that_the_target_lacks_is_stated_and_enforced() {
    let schema =
        json!({"type": "integer", "description": "Degrees.", "minimum": 50, "maximum": 280});
    let compiled = compile(&parameter(schema), "anthropic-strict");
    let shown = json!({"type": "integer", "description": "Degrees. From 50 to 280."});
    assert_eq!(value(compiled.schema())["properties"]["v"], shown);
    let error = decode(&compiled, &json!({"v": 300})).unwrap_err();
    assert_eq!(error.problems()[0].message(), "expected at most 280, got 300");
    let paths: Vec<String> = compiled.report().iter().map(|change| change.to_string()).collect();
    assert!(paths.contains(&"described at /properties/v/maximum: maximum".to_owned()), "{paths:?}");
}

#[test]
fn a_recursion_carries_any_depth_on_every_target() {
    let deep =
        (0..12).fold(json!({"name": "leaf"}), |inner, _| json!({"name": "n", "children": [inner]}));
    for target in toolwire::Target::all() {
        round_trip(&compile(&tree(), target.name()), &json!({"top": deep}));
    }
    insta::assert_snapshot!(format!("{:#}", compile(&tree(), "anthropic-strict").schema()));
}

#[test]
fn past_a_depth_limit_the_rest_is_json_text() {
    let schema = (0..8).fold(json!({"type": "integer"}), |inner, _| parameter(inner));
    let compiled = compile(&schema, "azure-strict");
    let wire = round_trip(&compiled, &(0..8).fold(json!(1), |inner, _| json!({"v": inner})));
    assert!(compiled.is_strict());
    assert_eq!(wire.pointer("/v/v/v/v/v").unwrap(), r#"{"v":{"v":{"v":1}}}"#);
}

#[test]
fn encode_refuses_a_value_that_a_closed_object_shuts_out() {
    let source = optional(json!({"type": "integer"}));
    let closed = compile(&source, "openai-strict");
    assert!(closed.report().iter().any(|change| change.narrows()));
    assert_eq!(closed.encode(r#"{"extra": 1}"#).unwrap_err().code(), ErrorCode::NotEncodable);
    round_trip(&compile(&source, "gemini"), &json!({"extra": 1}));
}

#[test]
fn refs_are_kept_or_inlined_as_asked() {
    for case in lines(include_str!("fixtures/gemini-references.jsonl")) {
        let refs = if case["keep_refs"] == true { Refs::Keep } else { Refs::Inline };
        let schema = Schema::from_value(&case["input"]).unwrap();
        let compiled = schema.compile_with(&target("gemini"), &Options::new().refs(refs)).unwrap();
        let definitions =
            value(compiled.schema())["$defs"].as_object().cloned().unwrap_or_default();
        let mut names: Vec<&String> = definitions.keys().collect();
        names.sort();
        assert_eq!(json!(names), case["expect_defs"]);
    }
}

#[test]
fn a_default_is_stated_once() {
    let shown = |description: &str| {
        let schema = optional(json!({"type": "integer", "description": description, "default": 6}));
        value(compile(&schema, "openai-strict").schema())["properties"]["v"]["description"].clone()
    };
    assert_eq!(shown("Rows (default: 6)."), "Rows (default: 6).");
    assert_eq!(shown("Rows, by default 60."), "Rows, by default 60. Default: 6.");
}

#[test]
fn unique_items_may_look_alike_on_the_wire() {
    let list = json!({"type": "array", "uniqueItems": true, "prefixItems": [{"enum": [{}]}]});
    for target in toolwire::Target::all() {
        round_trip(&compile(&parameter(list.clone()), target.name()), &json!({"v": [{}, "{}"]}));
    }
}

#[test]
fn strict_mode_is_left_only_past_its_count_of_optional_properties() {
    let record = |count: usize, more: serde_json::Value| {
        let mut record = json!({"type": "object", "properties": more});
        (0..count).for_each(|n| record["properties"][format!("p{n}")] = json!({"type": "string"}));
        record
    };
    let is_strict = |schema| compile(&schema, "anthropic-strict").is_strict();
    for (count, fits) in [(24, true), (25, false)] {
        assert_eq!(is_strict(record(count, json!({}))), fits);

        // A definition counts once, and its two uses are optional properties too.
        let uses = json!({"a": {"$ref": "#/$defs/D"}, "b": {"$ref": "#/$defs/D"}});
        let mut shared = record(0, uses);
        shared["$defs"] = json!({"D": record(count - 2, json!({}))});
        assert_eq!(is_strict(shared), fits);
    }
    // A recursion is shown less often before strict mode is given up.
    let node = record(20, json!({"next": {"$ref": "#/$defs/Node"}}));
    let mut list = record(3, json!({"first": {"$ref": "#/$defs/Node"}}));
    list["required"] = json!(["first"]);
    list["$defs"] = json!({"Node": node});
    assert!(is_strict(list));

    // What is too long to repeat is shared, and then counts once.
    let mut long = record(9, json!({}));
    (0..9)
        .for_each(|n| long["properties"][format!("p{n}")]["description"] = json!("a ".repeat(200)));
    let mut repeated = record(0, json!({"u0": long}));
    (1..6)
        .for_each(|n| repeated["properties"][format!("u{n}")] = json!({"$ref": "#/properties/u0"}));
    assert!(is_strict(repeated));
}

#[test]
fn a_default_that_the_author_has_stated_is_not_repeated() {
    let described = |description: &str, default: serde_json::Value| {
        let schema = json!({"type": "string", "description": description, "default": default});
        let compiled = compile(&parameter(schema), "openai-strict");
        value(compiled.schema())["properties"]["v"]["description"].clone()
    };
    for (text, default) in [
        ("Defaults to `Auto`.", "auto"),
        ("The default is 'default'.", "default"),
        ("Default: Été", "été"),
    ] {
        assert_eq!(described(text, json!(default)), text);
    }
    assert_eq!(described("Defaults to off.", json!("on")), "Defaults to off. Default: \"on\".");
}

#[test]
fn scalars_of_any_value_travel_as_themselves() {
    for target in toolwire::Target::all() {
        let compiled = compile(&parameter(json!({})), target.name());
        for scalar in [json!("1001"), json!("1.10"), json!("[draft] plan"), json!(7), json!(true)] {
            assert_eq!(round_trip(&compiled, &json!({"v": scalar}))["v"], scalar, "{target:?}");
        }
        for other in [json!(null), json!([1, "a"]), json!({"json": "[]"})] {
            round_trip(&compiled, &json!({"v": other}));
        }
    }
}

#[test]
fn any_value_is_json_text_where_strict_mode_has_no_union_to_spare() {
    let properties: serde_json::Map<_, _> = (0..17).map(|n| (format!("p{n}"), json!({}))).collect();
    let required: Vec<&String> = properties.keys().collect();
    let compiled =
        compile(&json!({"properties": properties, "required": required}), "anthropic-strict");
    assert!(compiled.is_strict());
    let all: serde_json::Map<_, _> =
        properties.keys().map(|key| (key.clone(), json!("1"))).collect();
    assert_eq!(round_trip(&compiled, &all.into())["p0"], "\"1\"");
}

#[test]
fn a_record_whose_keys_are_listed_has_just_those_keys() {
    let names = [
        json!({"type": "string", "enum": ["early", "late"]}),
        json!({"anyOf": [{"const": "early"}, {"const": "late"}]}),
        json!({"$ref": "#/$defs/Shift"}),
    ];
    for names in names {
        let record = |required: Value| {
            let mut tool = parameter(json!({"type": "object", "propertyNames": names,
                "additionalProperties": {"type": "boolean"}, "required": required}));
            tool["$defs"] = json!({"Shift": {"enum": ["early", "late"]}});
            compile(&tool, "openai-strict")
        };
        let (whole, both) =
            (record(json!(["early", "late"])), json!({"v": {"early": true, "late": false}}));
        assert_eq!(round_trip(&whole, &both), both);
        assert_eq!(value(whole.schema())["properties"]["v"].get("description"), None);
        assert_eq!(
            round_trip(&record(json!([])), &json!({"v": {"late": true}})),
            json!({"v": {"early": null, "late": true}})
        );
    }
}

#[test]
fn json_text_that_is_escaped_too_little_is_refused() {
    let compiled = compile(&parameter(json!({"type": "object"})), "openai-strict");
    let slips = [
        r"D:\backup",
        r"c:\temp",
        r"copy it to E:\new",
        r".\tools",
        r"cd c:\temp",
        r"(z:\notes)",
        r"2 \times 3",
        r"\bword\b",
        r"\frac{1}{2}",
        r"logs\run.txt",
        r"C:\\Users\nina",
        r"\\nas\temp",
        "D:\u{8}ackup",
        "C:\temp",
        r"C:\Users",
    ];
    for slip in slips {
        for text in [format!(r#"{{"a": "{slip}"}}"#), format!(r#"{{"a": "{slip}",}}"#)] {
            let error = decode(&compiled, &json!({"v": text})).unwrap_err();
            assert_eq!(error.code(), ErrorCode::AmbiguousEscape, "{text}");
            assert!(error.feedback().contains(r"write a backslash as \\\\"), "{error}");
        }
    }
    let meant = [
        "To do:\nmilk\ttwo",
        "Q:\nwhy?\nA:\nso",
        "Plan C:\nwait",
        "\\section{A}\ntext",
        "\\d+\tfoo",
        "C:\\data.txt\t120",
        ".\nsrc\ntests",
        "a\r\nb",
        "if x:\nreturn",
        "c:\\a\nc:\\b",
        "D:\\backup\\today",
    ];
    for text in meant {
        let held = json!({"a": text});
        assert_eq!(decode(&compiled, &json!({"v": held.to_string()})).unwrap(), json!({"v": held}));
    }
}

#[test]
fn real_control_characters_in_json_text_are_spelt_so_that_they_come_back() {
    let compiled = compile(&parameter(json!({"type": "object"})), "openai-strict");
    let wire = round_trip(&compiled, &json!({"v": {"a": "D:\today\u{8} \\n"}}));
    assert_eq!(wire["v"], r#"{"a":"D:\u0009oday\u0008 \\n"}"#);
}
