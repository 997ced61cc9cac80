//! Schemas that providers refused, or converters damaged, in public reports.

use serde_json::{Value, json};
use toolwire::{CompiledTools, ErrorCode, Target, Tools};

use crate::support::{lines, round_trip, target, value};

fn cases() -> Vec<Value> {
    lines(include_str!("fixtures/reported-schemas.jsonl"))
}

fn compile(case: &Value, target: &Target) -> CompiledTools {
    Tools::from_value(&case["tools"]).unwrap().compile(target)
}

fn properties_on_own_target(id: &str) -> Value {
    let case = cases().into_iter().find(|case| case["id"] == id).unwrap();
    let tools = compile(&case, &target(case["target"].as_str().unwrap()));
    value(tools.iter().next().unwrap().compiled().schema())["properties"].clone()
}

#[test]
fn every_case_keeps_its_values_on_every_target() {
    for (case, target) in cases().iter().flat_map(|case| Target::all().map(move |t| (case, t))) {
        let tools = compile(case, &target);
        assert!(tools.errors().is_empty(), "{} on {target:?}", case["id"]);
        let compiled = tools.iter().next().unwrap().compiled();
        for valid in case["valid"].as_array().unwrap() {
            round_trip(compiled, valid);
        }
        for invalid in case["invalid"].as_array().unwrap() {
            let error = compiled.encode(&invalid.to_string()).unwrap_err();
            assert_eq!(error.code(), ErrorCode::InvalidArguments);
            if let Ok(decoded) = compiled.decode(&invalid.to_string()) {
                assert_ne!(&value(decoded.value()), invalid, "{} on {target:?}", case["id"]);
            }
        }
    }
}

#[test]
fn every_case_as_its_provider_gets_it() {
    let show = |case: &Value| {
        let name = case["target"].as_str().unwrap();
        let declarations = compile(case, &target(name)).declarations();
        format!("# {} on {name}\n{declarations:#}\n", case["id"].as_str().unwrap())
    };
    insta::assert_snapshot!(cases().iter().map(show).collect::<Vec<_>>().join("\n"));
}

#[test]
fn bounds_that_multiply_into_too_many_states_move_into_words() {
    let tracks = &properties_on_own_target("s-too-many-states")["tracks"];
    assert_eq!(tracks.get("maxItems"), None);
    assert_eq!(tracks["description"], "At most 2000 items.");
    assert_eq!(tracks["items"].get("maxItems"), None);
    assert_eq!(tracks["items"]["items"]["maxItems"], 3);
}

#[test]
fn a_slash_in_an_enum_gets_an_alias_with_a_legend() {
    let beat = &properties_on_own_target("s-slash-in-enum")["beat"];
    assert_eq!(beat["enum"], json!(["3_4", "6_8", "free"]));
    assert_eq!(beat["description"], r#""3_4" means "3/4", "6_8" means "6/8"."#);
}

#[test]
fn only_the_length_that_breaks_a_grammar_moves_into_words() {
    let essay = &properties_on_own_target("s-huge-max-length")["essay"]["properties"];
    assert_eq!(
        essay["text"],
        json!({"type": "string", "description": "At most 40000 characters."})
    );
    assert_eq!(essay["code"]["maxLength"], 4);
}

#[test]
fn an_escape_that_llama_cpp_s_grammar_lacks_moves_the_pattern_into_words() {
    let is_kept = |pattern: &str| {
        let schema = crate::support::parameter(json!({"type": "string", "pattern": pattern}));
        value(crate::support::compile(&schema, "llama-cpp").schema())["properties"]["v"]["pattern"]
            == pattern
    };
    assert!(is_kept(r"^a\.[b\]]$") && !is_kept(r"^[a\-b]$") && !is_kept(r"^a\/b$"));
}
