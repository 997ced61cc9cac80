//! Gives each enum a spelling that the target takes.

use foldhash::HashSet;
use thin_vec::ThinVec;

use crate::diagnostics::{ChangeCode, Log};
use crate::json::Value;
use crate::limits;
use crate::lower::plan::{Choice, Form, Plan, Wire, WireId};
use crate::schema::Types;
use crate::targets::{Capabilities, Quota, Structure};
use crate::util::{Text, listed};

pub(super) fn spell(plan: &mut Plan, order: &[WireId], capabilities: &Capabilities, log: &mut Log) {
    let most_values = most_values(plan, order, capabilities);
    for &id in order {
        let wire = &mut plan[id];
        let Form::Choice(choice) = &mut wire.form else { continue };
        choice.is_const &= choice.values.len() == 1;
        if choice.is_const && !capabilities.takes_keyword("const") {
            log.note(ChangeCode::RewrittenEnum, wire.span, "const");
            choice.is_const = false;
        }
        if is_any_boolean(choice) {
            wire.form = Form::Typed(Types::BOOLEAN);
        } else if !can_be_listed(choice, capabilities, most_values) {
            describe(wire, log);
        } else if choice.types == Types::STRING
            && let Some(aliases) = aliases(&choice.values, capabilities)
        {
            log.note(ChangeCode::AliasedEnum, wire.span, "");
            // An alias that is the value's own JSON explains itself.
            let unclear = aliases.iter().zip(&choice.values).filter(|(alias, value)| {
                alias != value && alias.as_str() != Some(&value.to_string())
            });
            let legend: Vec<String> =
                unclear.map(|(alias, value)| format!("{alias} means {value}")).collect();
            choice.aliases = Some(aliases);
            wire.words
                .notes
                .extend((!legend.is_empty()).then(|| format!("{}.", legend.join(", ")).into()));
        }
    }
}

/// The most members that one enum may keep, so that all enums together are within the target's
/// limit. Longer enums are described in words.
fn most_values(plan: &Plan, order: &[WireId], capabilities: &Capabilities) -> usize {
    let limit = capabilities.limit(Quota::EnumValues);
    let mut most = limit;
    loop {
        let sizes = order.iter().filter_map(|&id| match &plan[id].form {
            Form::Choice(choice)
                if !is_any_boolean(choice) && can_be_listed(choice, capabilities, most) =>
            {
                Some(choice.values.len())
            }
            _ => None,
        });
        if limit == usize::MAX || sizes.clone().sum::<usize>() <= limit {
            return most;
        }
        most = sizes.max().unwrap_or_default() * 3 / 4;
    }
}

fn is_any_boolean(choice: &Choice) -> bool {
    choice.types == Types::BOOLEAN && choice.values.len() == 2
}

fn can_be_listed(choice: &Choice, capabilities: &Capabilities, most_values: usize) -> bool {
    let characters: usize = choice.values.iter().filter_map(Value::as_str).map(str::len).sum();
    choice.values.len() <= most_values
        && characters <= capabilities.limit(Quota::EnumCharacters)
        && capabilities.takes_keyword("enum")
        && (choice.types != Types::BOOLEAN || capabilities.takes(Structure::BooleanEnum))
}

fn describe(wire: &mut Wire, log: &mut Log) {
    let Form::Choice(choice) = std::mem::take(&mut wire.form) else { return };
    let Choice { types, values, .. } = *choice;
    log.note(ChangeCode::Described, wire.span, "enum");
    if values.iter().all(|value| types.admits(value) && !value.is_container()) {
        wire.form = Form::Typed(types);
        wire.note(format!("Must be {}.", listed(values, "or")));
    } else {
        wire.form = Form::Text;
        wire.note(format!("JSON text of {}.", listed(values, "or")));
    }
}

/// A spelling that the target takes for each value, or `None` if every value can go unchanged.
fn aliases(values: &[Value], capabilities: &Capabilities) -> Option<ThinVec<Value>> {
    let ignores_case = !capabilities.takes(Structure::CaseVariantEnum);
    let is_legal = |text: &&str| {
        capabilities.enum_strings.takes(text)
            && (!text.is_empty() || capabilities.takes(Structure::EmptyStringEnum))
    };
    let looks_alike = |at: usize| {
        let (text, earlier) = (values[at].text(), &values[..at]);
        !text.is_ascii() || earlier.iter().any(|one| one.text().eq_ignore_ascii_case(text))
    };
    let may_collide =
        ignores_case && (values.len() > limits::SHORT_LIST || (0..values.len()).any(looks_alike));
    if !may_collide && values.iter().all(|value| value.as_str().filter(is_legal).is_some()) {
        return None;
    }
    let mut taken = HashSet::default();
    let mut claim =
        |text: &str| taken.insert(if ignores_case { text.to_lowercase() } else { text.to_owned() });
    let stays: Vec<bool> = values
        .iter()
        .map(|value| value.as_str().filter(is_legal).is_some_and(&mut claim))
        .collect();
    let mut alias = |value: &Value| {
        let stem = match value.as_str() {
            Some("") => "(empty)".to_owned(),
            Some(text) => text.to_owned(),
            None => value.to_string(),
        };
        let substitute = |c: char| {
            [c, if c == '"' { '\'' } else { '_' }]
                .into_iter()
                .find(|c| capabilities.enum_strings.takes_character(*c))
        };
        let stem: String = stem.chars().filter_map(substitute).collect();
        let mut candidates =
            [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
        Value::from(Text::from(candidates.find(|candidate| claim(candidate)).unwrap_or_default()))
    };
    stays.contains(&false).then(|| {
        values
            .iter()
            .zip(&stays)
            .map(|(value, stays)| if *stays { value.clone() } else { alias(value) })
            .collect()
    })
}
