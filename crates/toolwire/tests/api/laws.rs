//! The laws, on generated schemas and values, for every target.
//!
//! To search further: `PROPTEST_CASES=20000 PROPTEST_RNG_SEED=7 cargo test --release laws`.

use proptest::prelude::*;
use serde_json::{Value, json};
use toolwire::{
    Change, ChangeCode, Compiled, Error, ErrorCode, Options, Refs, Schema, Target, Tools,
};

use crate::support::generate::{seeded, tool_schema};
use crate::support::sample::Sampler;
use crate::support::{decode, oracle, reports, round_trip, value};

/// Every way to compile it: for each target, as a tool and as a structured output.
fn compilations(schema: &Value, options: &Options) -> Vec<(Target, Compiled)> {
    let schema = Schema::from_value(schema).unwrap();
    let both = |target: Target| {
        let output = schema.output_with(&target, options).map(|output| output.compiled().clone());
        let kept = [schema.compile_with(&target, options), output].into_iter().filter(|outcome| {
            !outcome.as_ref().is_err_and(|error| {
                matches!(error.code(), ErrorCode::Unsatisfiable | ErrorCode::LimitExceeded)
            })
        });
        let mut kept: Vec<Compiled> = kept.map(Result::unwrap).collect();
        kept.dedup_by(|a, b| a.schema() == b.schema());
        kept.into_iter().map(move |compiled| (target.clone(), compiled))
    };
    Target::all().flat_map(both).collect()
}

fn valid_values(schema: &Value, seed: u64) -> Vec<Value> {
    let source = oracle::for_source(schema);
    Sampler::faithful(schema, seed).take(8).filter(|value| source.is_valid(value)).collect()
}

/// A key that respells a declared one, or wraps such keys, is refused though it validates. So the
/// object at the error's place, or the one around it, must have such a key.
fn is_slip(error: &Error, schema: &Value, original: &Value) -> bool {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let declared = declared_names(schema);
    let is_like_declared = |key: &String| declared.iter().any(|name| plain(name) == plain(key));
    let is_suspect = |(key, member): (&String, &Value)| {
        let inner = member.as_str().and_then(|text| serde_json::from_str(text).ok());
        let inner: &Value = inner.as_ref().unwrap_or(member);
        declared.iter().any(|name| name != key && plain(name) == plain(key))
            || inner.as_object().is_some_and(|inner| inner.keys().any(is_like_declared))
    };
    let places = error.problems().iter().map(|problem| problem.path());
    let places =
        places.flat_map(|path| [path, path.rsplit_once('/').map_or("", |(parent, _)| parent)]);
    places.filter_map(|path| original.pointer(path)?.as_object()).flatten().any(is_suspect)
}

fn declared_names(schema: &Value) -> Vec<String> {
    let own = schema["properties"].as_object().into_iter().flat_map(|all| all.keys().cloned());
    let required = schema["required"].as_array().into_iter().flatten();
    let children = schema.as_object().into_iter().flat_map(|members| members.values());
    let children = children.chain(schema.as_array().into_iter().flatten());
    let required = required.filter_map(|name| name.as_str().map(str::to_owned));
    own.chain(required).chain(children.flat_map(declared_names)).collect()
}

/// As a careless model would send it: here and there a part is a string of its JSON.
fn garbled(value: &Value, rng: &mut fastrand::Rng) -> Value {
    let inside = match value {
        Value::Array(items) => items.iter().map(|item| garbled(item, rng)).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, member)| (key, garbled(member, rng))).collect()
        }
        scalar => scalar.clone(),
    };
    if rng.u8(..5) == 0 { inside.to_string().into() } else { inside }
}

fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        Value::Object(members) => {
            let kept = members.iter().filter(|(_, member)| !member.is_null());
            kept.map(|(key, member)| (key, without_nulls(member))).collect()
        }
        scalar => scalar.clone(),
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn nothing_is_lost(schema in tool_schema(), seed: u64, inlines: bool) {
        let options = Options::new().keep_default_null(true);
        let options = if inlines { options.refs(Refs::Inline) } else { options };
        let values = valid_values(&schema, seed);
        let compilations = compilations(&schema, &options);
        prop_assert!(values.is_empty() || !compilations.is_empty(), "it admits {}", values[0]);
        for (target, compiled) in compilations {
            let narrows = compiled.report().iter().any(Change::narrows);
            for original in &values {
                match compiled.encode(&original.to_string()) {
                    Err(error) if error.code() == ErrorCode::NotEncodable && (narrows || is_slip(&error, &schema, original)) => {}
                    Err(error) => panic!("{target:?} refuses {original}: {error}"),
                    Ok(_) => _ = round_trip(&compiled, original),
                }
            }
        }
    }

    #[test]
    fn a_default_of_null_merges_only_null_and_absence(schema in tool_schema(), seed: u64) {
        for (_, compiled) in compilations(&schema, &Options::new()) {
            if !reports(&compiled, ChangeCode::NullIsAbsent) {
                continue;
            }
            for original in valid_values(&schema, seed) {
                if let Ok(wire) = compiled.encode(&original.to_string()) {
                    let restored = decode(&compiled, &value(&wire)).unwrap();
                    prop_assert_eq!(without_nulls(&restored), without_nulls(&original));
                }
            }
        }
    }

    #[test]
    fn whatever_is_accepted_satisfies_the_source(schema in tool_schema(), seed: u64) {
        let source = oracle::for_source(&schema);
        for (target, compiled) in compilations(&schema, &Options::new()) {
            let shown = oracle::without_nullable(&value(compiled.schema()));
            let obedient = Sampler::faithful(&shown, seed).take(6);
            let careless = Sampler::noisy(&shown, seed).take(6);
            let mut rng = fastrand::Rng::with_seed(seed);
            let own_form = Sampler::faithful(&schema, seed).take(6).map(|value| garbled(&value, &mut rng));
            for wire in obedient.chain(careless).chain(own_form) {
                if let Ok(restored) = decode(&compiled, &wire) {
                    prop_assert!(source.is_valid(&restored), "{target:?}: {wire} gave {restored}");
                }
            }
        }
    }

    #[test]
    fn repair_changes_nothing_that_is_accepted_without_it(schema in tool_schema(), seed: u64) {
        let exact = compilations(&schema, &Options::new().repair(false));
        for ((_, exact), (_, lenient)) in exact.iter().zip(compilations(&schema, &Options::new())) {
            let shown = oracle::without_nullable(&value(exact.schema()));
            for wire in Sampler::noisy(&shown, seed).take(8).map(|wire| wire.to_string()) {
                match (exact.decode(&wire), lenient.decode(&wire)) {
                    (Ok(a), Ok(b)) => prop_assert_eq!((a.value(), a.repairs()), (b.value(), b.repairs())),
                    (Ok(_), Err(error)) => panic!("{wire}: {error}"),
                    (Err(_), Ok(repaired)) => prop_assert!(!repaired.repairs().is_empty(), "{wire}"),
                    (Err(_), Err(_)) => {}
                }
            }
        }
    }

    #[test]
    fn our_validator_agrees_with_another(schema in tool_schema(), seed: u64) {
        let source = oracle::for_source(&schema);
        let Ok(compiled) = Schema::from_value(&schema).unwrap().compile(&Target::named("anthropic")?)
        else {
            return Ok(());
        };
        for value in Sampler::noisy(&schema, seed).take(40) {
            let outcome = compiled.encode(&value.to_string());
            let is_refused = outcome.is_err_and(|error| error.code() == ErrorCode::InvalidArguments);
            prop_assert_eq!(is_refused, !source.is_valid(&value), "{}", value);
        }
    }

    #[test]
    fn bytes_depend_on_neither_layout_nor_neighbours(schema in tool_schema(), other in tool_schema()) {
        let tool = json!({"name": "subject", "inputSchema": schema});
        let alone = Tools::parse(json!([tool]).to_string())?;
        let among = Tools::parse(format!("{:#}", json!([tool, {"name": "other", "inputSchema": other}])))?;
        for target in Target::all() {
            let written = |tools: &Tools| {
                let compiled = tools.compile(&target);
                compiled.get("subject").ok().map(|tool| (tool.compiled().schema().to_string(), tool.compiled().report()))
            };
            prop_assert_eq!(written(&alone), written(&among));
        }
    }
}
