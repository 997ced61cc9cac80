//! Built-in targets, and users' target files.

use serde_json::json;
use toolwire::{ErrorCode, Schema, Target};

use crate::support::{compile, parameter, value};

#[test]
fn every_built_in_file_parses_and_cites_its_sources() {
    assert_eq!(Target::all().count(), 30);
    for target in Target::all() {
        assert_eq!(Target::parse(target.file()).unwrap().name(), target.name());
        assert!(target.file().contains("[sources]") && target.date().len() == 10, "{target:?}");
        let facts = target.file().lines().filter(|line| line.contains("verdict ="));
        facts.for_each(|fact| assert!(fact.contains("source ="), "{target:?}: {fact}"));
    }
}

#[test]
fn any_value_has_types_on_a_target_that_takes_lists_of_types_but_no_untyped_schema() {
    let target = Target::parse("version = 1\nstructure.untyped-node = 'rejected'").unwrap();
    let schema = Schema::parse(parameter(json!({})).to_string()).unwrap();
    let compiled = value(schema.compile(&target).unwrap().schema());
    let branches = compiled["properties"]["v"]["anyOf"].as_array().unwrap();
    assert_eq!(branches.iter().filter(|branch| branch["type"].is_string()).count(), 6);
}

#[test]
fn false_lifts_a_part_of_an_inherited_rule_for_names() {
    let file = "version = 1\nextends = 'anthropic'\nnames.property = { characters = false }";
    let schema = Schema::parse(r#"{"properties": {"a b": {"type": "string"}}}"#).unwrap();
    let compiled = schema.compile(&Target::parse(file).unwrap()).unwrap();
    assert!(value(compiled.schema())["properties"].get("a b").is_some());
}

#[test]
fn what_gemini_ignores_is_also_put_into_words() {
    let property = |schema, target| {
        value(compile(&parameter(schema), target).schema())["properties"]["v"].clone()
    };
    let code = property(json!({"type": "string", "pattern": "^a+$"}), "gemini");
    assert_eq!(code["pattern"], "^a+$");
    assert!(code["description"].as_str().unwrap().contains("^a+$"));
    let rate = json!({"type": "number", "exclusiveMinimum": 0, "maximum": 1});
    let expected = json!({"type": "number", "description": "More than 0.", "exclusiveMinimum": 0, "maximum": 1});
    assert_eq!(property(rate.clone(), "gemini"), expected);
    assert_eq!(property(rate, "gemini-openapi").get("exclusiveMinimum"), None);
}

#[test]
fn a_length_gives_way_to_a_pattern_where_both_together_are_refused() {
    let file = "version = 1\nextends = 'vllm'\nkeywords.maxLength = 'enforced'";
    let target = Target::parse(file).unwrap();
    let keeps_length = |mut schema: serde_json::Value| {
        (schema["type"], schema["maxLength"]) = (json!("string"), json!(9));
        let compiled = Schema::from_value(&parameter(schema)).unwrap().compile(&target).unwrap();
        value(compiled.schema())["properties"]["v"].get("maxLength").is_some()
    };
    assert!(!keeps_length(json!({"pattern": "^a+$"})));
    assert!(!keeps_length(json!({"format": "email"})));
    assert!(keeps_length(json!({"format": "colour"})));
    assert!(keeps_length(json!({})));
}

#[test]
fn a_file_overrides_one_fact_and_inherits_the_rest() {
    let mine =
        Target::parse("version = 1\nextends = 'anthropic-strict'\nkeywords.minimum = 'enforced'");
    let schema =
        Schema::from_value(&parameter(json!({"type": "integer", "minimum": 2, "maximum": 9})));
    let compiled = schema.unwrap().compile(&mine.unwrap()).unwrap();
    let expected = json!({"type": "integer", "description": "At most 9.", "minimum": 2});
    assert_eq!(value(compiled.schema())["properties"]["v"], expected);
    assert!(compiled.is_strict());
}

#[test]
fn a_version_1_file_keeps_opening() {
    let target = Target::parse(include_str!("fixtures/target-v1.toml")).unwrap();
    let schema = Schema::parse("size s/m|l, due-day? int, tags [str]").unwrap();
    insta::assert_snapshot!(format!("{:#}", schema.compile(&target).unwrap().schema()));
}

#[test]
fn a_faulty_file_is_refused_with_its_line_and_a_suggestion() {
    let cases = [
        ("version = 1\nextend = 'openai'", "extends"),
        ("version = 1\nkeywords.minlength = 'hint'", "minLength"),
        ("version = 1\nkeywords.minLength = 'rejectd'", "rejected"),
        ("version = 1\nlimits.tool = 4", "tools"),
        ("version = 1\nextends = 'gemni'", "gemini"),
        ("version = 1\nmodel = [{matches = ['a'], forcing = 'non'}]", "none"),
        ("version = 1\nmodel = [{matches = ['a'], output.mode = 'jsn'}]", "json"),
        ("version = 1\nmodel = [{matchs = ['a']}]", "matches"),
    ];
    for (file, meant) in cases {
        let error = Target::parse(file).unwrap_err();
        assert_eq!(error.line(), Some(2), "{error}");
        assert_eq!(error.suggestion(), Some(&*format!("did you mean `{meant}`?")));
    }
    for file in ["extends = 'openai'", "version = 2", "version = "] {
        assert_eq!(Target::parse(file).unwrap_err().code(), ErrorCode::InvalidTarget);
    }
}

#[test]
fn an_unknown_target_names_the_nearest() {
    let error = Target::named("openai_strict").unwrap_err();
    assert_eq!(error.suggestion(), Some("did you mean `openai-strict`?"));
}
