//! Reads the table `[request]`.

use super::reader::FactReader;
use super::values::{Read, boolean, choice, expected, invalid, string, table, unknown_key};
use crate::api::Api;
use crate::conversation::{Effort, ThinkingForm};
use crate::json::Value;
use crate::targets::{Demands, Feature, Forcing};

type Setter = fn(&mut Demands, &Value) -> Read<()>;

/// The keys that are no features.
const SETTERS: &[(&str, Setter)] = &[
    ("thinks-by-default", |to, value| boolean(value).map(|flag| to.thinks_by_default = flag)),
    ("forcing-while-thinking", |to, value| {
        forcing(value).map(|own| to.forcing_while_thinking = own)
    }),
    ("forcing-with-budget", |to, value| forcing(value).map(|own| to.forcing_with_budget = own)),
    ("forcing-without-thinking", |to, value| {
        forcing(value).map(|own| to.forcing_without_thinking = own)
    }),
    ("reasoning-placeholder", |to, value| {
        unless_lifted(value, string).map(|text| to.reasoning_placeholder = text.map(str::to_owned))
    }),
    ("thinking", |to, value| {
        choice(value, ThinkingForm::ALL, ThinkingForm::as_str).map(|form| to.thinking = Some(form))
    }),
    ("efforts", |to, value| efforts(value).map(|efforts| to.efforts = efforts)),
    ("most-output-tokens", |to, value| {
        unless_lifted(value, count).map(|most| to.most_output_tokens = most)
    }),
    ("most-tools", |to, value| unless_lifted(value, count).map(|most| to.most_tools = most)),
    ("id-form", |to, value| unless_lifted(value, id_form).map(|form| to.id_form = form)),
];

impl FactReader<'_> {
    /// `demands` has those of each API.
    pub(super) fn demands(&self, demands: &mut [Demands], facts: &Value) -> Read<()> {
        for (key, stated) in table(facts)? {
            // A fact that differs between APIs is a list of tables.
            let is_list = stated.items().first().is_some_and(Value::is_object);
            for fact in if is_list { stated.items() } else { std::slice::from_ref(stated) } {
                let (value, api) = self.fact_for_api(fact)?;
                for (_, own) in Api::all()
                    .zip(&mut *demands)
                    .filter(|(own, _)| api.is_none_or(|api| api == *own))
                {
                    set(own, key, value)?;
                }
            }
        }
        Ok(())
    }

    fn fact_for_api<'v>(&self, fact: &'v Value) -> Read<(&'v Value, Option<Api>)> {
        if !fact.is_object() {
            return Ok((fact, None));
        }
        self.evidence(fact, &["value", "api"])?;
        let api = fact.get("api").map(|api| choice(api, Api::ALL, Api::as_str)).transpose()?;
        Ok((fact.get("value").ok_or_else(|| invalid("this fact needs `value`", fact))?, api))
    }
}

fn set(demands: &mut Demands, key: &str, value: &Value) -> Read<()> {
    if let Some(feature) = Feature::from_name(key) {
        return boolean(value).map(|is_taken| demands.features[feature as usize] = Some(is_taken));
    }
    let keys = Feature::names().chain(SETTERS.iter().map(|(own, _)| *own));
    let (_, setter) =
        SETTERS.iter().find(|(own, _)| *own == key).ok_or_else(|| unknown_key(key, value, keys))?;
    setter(demands, value)
}

/// `false` lifts a fact that is inherited.
fn unless_lifted<'v, T>(value: &'v Value, read: impl Fn(&'v Value) -> Read<T>) -> Read<Option<T>> {
    (value.as_bool() != Some(false)).then(|| read(value)).transpose()
}

fn forcing(value: &Value) -> Read<Option<Forcing>> {
    unless_lifted(value, |value| choice(value, Forcing::ALL, Forcing::as_str))
}

fn efforts(value: &Value) -> Read<Vec<Effort>> {
    let words = value.as_array().ok_or_else(|| expected("a list of efforts", value))?;
    words.iter().map(|word| choice(word, Effort::ALL, Effort::as_str)).collect()
}

fn count(value: &Value) -> Read<usize> {
    value.as_count().filter(|count| *count > 0).ok_or_else(|| expected("a number above 0", value))
}

fn id_form(value: &Value) -> Read<(String, String)> {
    let parts = string(value)?.strip_suffix("{count}").and_then(|rest| rest.split_once("{name}"));
    let (before, between) =
        parts.ok_or_else(|| expected("a text that has {name} and ends with {count}", value))?;
    Ok((before.to_owned(), between.to_owned()))
}
