//! Hostile input ends in a result or a clear error, on a test thread's 2 MB stack.

use serde_json::{Value, json};
use toolwire::{ErrorCode, Json, Limit, Options, Refs, Schema, Source, Syntax, Target};

use crate::support::{compile, decode, parameter, round_trip, target, try_compile};

fn chain(levels: usize, link: impl Fn(Value) -> Value) -> Value {
    let definition =
        |n: usize| (format!("d{n}"), link(json!({"$ref": format!("#/$defs/d{}", n + 1)})));
    let mut schema = parameter(json!({"$ref": "#/$defs/d0"}));
    schema["$defs"] = (0..levels).map(definition).collect();
    schema["$defs"][format!("d{levels}")] = json!({"type": "integer"});
    schema
}

#[test]
fn doubling_references_compile_to_a_bounded_size() {
    let schema = chain(30, |next| json!({"type": "object", "properties": {"a": next, "b": next}}));
    for target in Target::all() {
        let size = compile(&schema, target.name()).schema().to_string().len();
        assert!(size < 500_000, "{size} bytes on {target:?}");
    }
}

#[test]
fn a_pointer_into_the_schema_stays_a_reference_once_inlining_would_double_the_size() {
    let shown = |copies: usize| {
        let mut schema = parameter(json!({"type": "string", "description": "word ".repeat(200)}));
        for copy in 0..copies {
            schema["properties"][format!("v{copy}")] = json!({"$ref": "#/properties/v"});
        }
        compile(&schema, "openai-strict").schema().to_string().matches("word").count() / 200
    };
    assert_eq!((shown(2), shown(20)), (3, 2));
}

#[test]
fn a_compiled_schema_can_be_read_though_it_is_deeper_than_a_source_may_be() {
    let deep = (0..180).fold(json!(1), |inner, _| json!([inner]));
    let mut schema = chain(20, |next| json!({"type": "object", "properties": {"a": next}}));
    schema["$defs"]["d20"] = json!({"default": deep});
    let options = Options::new().refs(Refs::Inline);
    let target = Target::named("anthropic").unwrap();
    let compiled = Schema::from_value(&schema).unwrap().compile_with(&target, &options).unwrap();
    let pointer = format!("/properties/v{}/default", "/properties/a".repeat(20));
    assert_eq!(compiled.schema().to_value().unwrap().pointer(&pointer), Some(&deep));
}

#[test]
fn doubling_unions_at_the_root_of_an_output_compile() {
    let twice = |next: Value| {
        let branch = |word| json!({"$ref": next["$ref"], "description": word});
        json!({"anyOf": [branch("a"), branch("b")]})
    };
    let schema = json!({"$ref": "#/$defs/d0", "$defs": chain(30, twice)["$defs"]});
    let output = Schema::from_value(&schema).unwrap().output(&Target::named("portable").unwrap());
    assert!(output.unwrap().compiled().encode("1").is_ok());
}

#[test]
fn a_large_enum_that_is_often_repeated_is_listed_once_and_the_rest_keeps_its_structure() {
    let zones: Vec<String> = (0..600).map(|n| format!("Continent/City_{n}")).collect();
    let mut schema = parameter(json!({"type": "integer"}));
    schema["$defs"] = json!({"Zone": {"enum": zones}});
    for copy in 0..12 {
        schema["properties"][format!("z{copy}")] = json!({"$ref": "#/$defs/Zone"});
    }
    let compiled = compile(&schema, "gemini-openapi");
    assert_eq!(compiled.schema().to_string().matches("City_599").count(), 1);
    let call = json!({"v": 1, "z11": "Continent/City_7"});
    assert_eq!(round_trip(&compiled, &call), call);
    assert!(decode(&compiled, &json!({"v": 1, "z11": "Atlantis"})).is_err());
}

#[test]
fn doubling_combinators_validate() {
    for keyword in ["allOf", "anyOf"] {
        for target in ["anthropic", "gemini-openapi"] {
            let compiled = compile(&chain(30, |next| json!({keyword: [next, next]})), target);
            assert!(decode(&compiled, &json!({"v": true})).is_err());
            assert!(compiled.encode(r#"{"v": 1}"#).is_ok());
        }
    }
}

#[test]
fn a_long_chain_of_references_does_not_deepen_the_stack() {
    let schema = chain(3000, |next| json!({"type": "array", "items": next}));
    for target in ["anthropic", "gemini", "gemini-openapi"] {
        assert!(compile(&schema, target).encode(r#"{"v": [[[]]]}"#).is_ok());
    }
    let error = try_compile(&chain(3000, |next| next), "anthropic").unwrap_err();
    assert_eq!(error.code(), ErrorCode::LimitExceeded);
}

#[test]
fn deep_nesting_is_refused_in_every_syntax() {
    let deep = |open: &str, close: &str| open.repeat(10_000) + "null" + &close.repeat(10_000);
    for text in [deep(r#"{"items":"#, "}"), deep("a {", "}"), deep("(:items ", ")")] {
        assert_eq!(Schema::parse(text).unwrap_err().code(), ErrorCode::LimitExceeded);
    }
    let error = compile(&json!({}), "anthropic").decode(&deep(r#"{"a":"#, "}")).unwrap_err();
    assert_eq!(error.code(), ErrorCode::LimitExceeded);
}

#[test]
fn the_deepest_input_that_is_allowed_fits_the_stack() {
    let schema = (0..180).fold(json!({}), |inner, _| json!({"type": "array", "items": inner}));
    let recursive = json!({"type": "object", "properties": {"v": {"anyOf": [{"$ref": "#"}, {"type": "null"}]}}});
    let nested = |open: &str, close: &str| open.repeat(60) + "null" + &close.repeat(60);
    for target in Target::all() {
        let lists = compile(&parameter(schema.clone()), target.name());
        assert!(
            lists.encode(&format!(r#"{{"v":{}}}"#, nested("[", "]").replace("null", ""))).is_ok()
        );
        let objects = compile(&recursive, target.name());
        let wire = objects.encode(&nested(r#"{"v":"#, "}")).unwrap();
        assert!(objects.decode(&wire.to_string()).is_ok());
    }
}

#[test]
fn all_of_over_many_unions_is_not_multiplied_out() {
    let has =
        |name: String| json!({"properties": {&name: {"type": "integer"}}, "required": [name]});
    let unions: Value =
        (0..20).map(|n| json!({"anyOf": [has(format!("a{n}")), has(format!("b{n}"))]})).collect();
    let schema = parameter(json!({"type": "object", "allOf": unions}));
    let members: Value = (0..20).map(|n| (format!("a{n}"), n)).collect();
    for target in ["anthropic", "openai-strict"] {
        assert!(compile(&schema, target).encode(&json!({"v": members}).to_string()).is_ok());
    }
}

#[test]
fn a_catastrophic_pattern_gives_up() {
    let call = json!({"v": "a".repeat(60) + "!"});
    let outcome =
        |pattern| decode(&compile(&parameter(json!({"pattern": pattern})), "anthropic"), &call);
    assert_eq!(outcome("^(a+)+$").unwrap_err().code(), ErrorCode::InvalidArguments);
    assert_eq!(outcome(r"^(a+)+\1$").unwrap_err().code(), ErrorCode::LimitExceeded);
}

#[cfg(feature = "yaml")]
#[test]
fn yaml_aliases_that_multiply_are_refused() {
    let level = |n: usize| format!("l{}: &l{0} [*l{n}, *l{n}, *l{n}, *l{n}]\n", n + 1);
    let yaml = format!("type: object\nl0: &l0 [1]\n{}", (0..30).map(level).collect::<String>());
    assert_eq!(Schema::parse(yaml).unwrap_err().code(), ErrorCode::LimitExceeded);
}

#[test]
fn many_costly_matches_share_one_budget() {
    let compiled = compile(
        &parameter(json!({"type": "array", "items": {"pattern": r"^(a+)+\1$|!"}})),
        "anthropic",
    );
    let call = |count| json!({"v": vec!["a".repeat(15) + "!"; count]});
    assert!(decode(&compiled, &call(2)).is_ok());
    assert!(decode(&compiled, &call(1000)).unwrap_err().to_string().contains("`pattern-steps`"));
}

#[test]
fn each_limit_can_be_lowered_and_is_then_named() {
    let word = json!({"type": "string", "pattern": r"^(a+)+\1$|!"});
    let schema = parameter(json!({"allOf": [{"type": "array"}, {"items": word}]})).to_string();
    let run = |options: &Options| {
        let schema = Source::parse_with(&schema, None, options)?.schema()?;
        schema
            .compile_with(&Target::named("anthropic")?, options)?
            .decode("```json\n{\"v\": [\"aaaaaa!\"]}\n```")
    };
    assert!(run(&Options::new()).is_ok());
    let names = "source-bytes argument-bytes source-nesting argument-nesting values subschemas expansion-steps pattern-size pattern-steps";
    for name in names.split(' ') {
        let error = run(&Options::new().limit(name.parse().unwrap(), 1)).unwrap_err();
        assert_eq!(error.code(), ErrorCode::LimitExceeded);
        assert!(error.to_string().contains(&format!("`{name}` of 1")), "{error}");
    }
}

#[test]
fn a_limit_can_be_raised_unless_it_guards_the_stack() {
    let schema =
        Schema::from_value(&parameter(json!({"pattern": "^(ab{999}){999}c{9999}$"}))).unwrap();
    let target = Target::named("anthropic").unwrap();
    assert_eq!(schema.compile(&target).unwrap_err().code(), ErrorCode::LimitExceeded);
    assert!(
        schema.compile_with(&target, &Options::new().limit(Limit::PatternSize, 2_000_000)).is_ok()
    );

    let options = Options::new().limit(Limit::SourceNesting, usize::MAX);
    let error = Source::parse_with("[".repeat(10_000), Some(Syntax::Json), &options).unwrap_err();
    assert_eq!(error.code(), ErrorCode::LimitExceeded);
}

#[test]
fn a_changed_limit_holds_inside_json_text_and_for_mending() {
    let few = Options::new().limit(Limit::Values, 20);
    let list = json!(vec![1; 50]);
    for (kind, inner, name) in
        [("array", list.clone(), "anthropic"), ("object", json!({"a": list}), "openai-strict")]
    {
        let schema = Schema::from_value(&parameter(json!({"type": kind}))).unwrap();
        let compiled = schema.compile_with(&target(name), &few).unwrap();
        let error = decode(&compiled, &json!({"v": inner.to_string()})).unwrap_err();
        assert_eq!(error.code(), ErrorCode::LimitExceeded, "{name}: {error}");
    }
    let source = Source::parse_with("a, b, c", None, &Options::new().limit(Limit::Subschemas, 2));
    let error = source.unwrap().schema().unwrap().mended().unwrap_err();
    assert_eq!(error.code(), ErrorCode::LimitExceeded);
}

#[test]
fn options_can_come_as_json() {
    let read = |json: Value| Options::try_from(&Json::from_value(&json).unwrap());
    let options =
        read(json!({"repair": false, "inline_refs": null, "limits": {"argument-bytes": 12}}));
    let compiled =
        Schema::parse("n int").unwrap().compile_with(&target("openai"), &options.unwrap()).unwrap();
    assert_eq!(compiled.decode(r#"{"n":"1"}"#).unwrap_err().code(), ErrorCode::InvalidArguments);
    assert_eq!(compiled.decode(r#"{"n":123456789}"#).unwrap_err().code(), ErrorCode::LimitExceeded);

    assert_eq!(
        read(json!({"repiar": false})).unwrap_err().suggestion(),
        Some("did you mean `repair`?")
    );
    assert_eq!(read(json!({"repair": "no"})).unwrap_err().code(), ErrorCode::InvalidOptions);
    assert_eq!(read(json!({"limits": {"size": 1}})).unwrap_err().code(), ErrorCode::UnknownLimit);
}
