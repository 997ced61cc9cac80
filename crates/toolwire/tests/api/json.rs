//! The JSON tree, against serde_json.

use proptest::prelude::*;
use serde_json::Value;
use toolwire::{ErrorCode, Json};

use crate::support::generate::{json_value, seeded};

#[test]
fn a_number_that_serde_json_would_round_is_kept_and_not_converted() {
    let json: Json = "[0.10000000000000000001,1e400]".parse().unwrap();
    assert_eq!(serde_json::to_string(&json).unwrap(), "[0.10000000000000000001,1e400]");
    assert_eq!(json.to_value().unwrap_err().code(), ErrorCode::InexactNumber);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn valid_json_reads_and_prints_as_in_serde_json(value in json_value()) {
        let json: Json = format!("{value:#}").parse()?;
        prop_assert_eq!(json.to_value()?, value.clone());
        prop_assert_eq!(serde_json::from_str::<Value>(&format!("{json:#}"))?, value);
    }

    #[test]
    fn both_refuse_the_same_texts(text in r#"([\[\]{},:" \\\n.0-]|1|u00e9|ud83d|true|null|"a":){0,8}"#) {
        prop_assert_eq!(text.parse::<Json>().is_ok(), serde_json::from_str::<Value>(&text).is_ok());
    }
}

#[test]
fn a_compiled_schema_is_json_like_any_other() {
    let schema = toolwire::Schema::parse("name: \"quoted\", tags? [int]").unwrap();
    let compiled = schema.compile(&toolwire::Target::named("openai-strict").unwrap()).unwrap();
    let (shown, read) = (compiled.schema(), compiled.schema().to_string().parse::<Json>().unwrap());
    assert_eq!(*shown, read);
    assert_eq!(format!("{shown:#}"), format!("{read:#}"));
    assert_eq!(serde_json::to_string(shown).unwrap(), read.to_string());
    assert_eq!(shown.to_value().unwrap(), read.deserialize::<serde_json::Value>().unwrap());
}

#[test]
fn a_repeated_key_is_found_among_many() {
    let keys: String = (0..100).map(|n| format!(r#""k{n}":{n},"#)).collect();
    assert!(format!(r#"{{{keys}"k7":7}}"#).parse::<Json>().is_ok());
    assert!(format!(r#"{{{keys}"k7":8}}"#).parse::<Json>().is_err());
}
