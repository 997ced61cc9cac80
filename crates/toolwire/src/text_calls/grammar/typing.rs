//! Gives each raw value the type that its place in the tool's schema takes.

use crate::diagnostics::RepairCode;
use crate::json::{Value, parse_slips};
use crate::limits::{Limit, Limits};
use crate::lower::plan::{Form, Holds, Object, Plan, WireId};
use crate::schema::Types;
use crate::text_calls::Offered;
use crate::util::Text;

/// A value as a family wrote it.
pub(super) enum Raw<'a> {
    Known(Value),
    /// A string without quotes, or any other value as JSON or in Python's notation.
    Text(&'a str),
    /// The same in quotes, which some templates put around every type.
    Quoted(&'a str),
    /// The same where the model has said that it is no string.
    NoString(&'a str),
    List(Vec<Raw<'a>>),
    Object(Vec<(String, Raw<'a>)>),
    /// An object, a list of `item`s or, with no elements, also an empty string.
    Elements(Vec<(String, Raw<'a>)>),
}

impl Raw<'_> {
    pub(super) fn string(text: &str) -> Self {
        Self::Known(Text::copy(text).into())
    }
}

pub(super) fn typed(members: Vec<(String, Raw<'_>)>, tools: &Offered, name: &str) -> Value {
    Place::of_tool(tools, name).value(Raw::Object(members))
}

pub(super) fn is_declared(key: &str, tools: &Offered, name: &str) -> bool {
    !Place::of_tool(tools, name).member(key).forms.is_empty()
}

/// The value that all of a text spells, and whether that took Python's notation.
pub(super) fn whole_value(text: &str) -> Option<(Value, bool)> {
    let limits = Limits::DEFAULT.with(Limit::Values, usize::MAX);
    let (value, slips) = parse_slips(&Text::copy(text), 0, &limits).ok()?;
    let is_all = value.span.start == 0 && value.span.end as usize == text.len();
    let is_python = |slip| matches!(slip, RepairCode::PythonLiteral | RepairCode::SingleQuotes);
    is_all.then(|| (value, slips.into_iter().any(is_python)))
}

/// The forms that a value may have on the wire. Without any, the schema says nothing of it.
#[derive(Default)]
struct Place<'a> {
    plan: Option<&'a Plan>,
    forms: Vec<WireId>,
}

impl<'a> Place<'a> {
    fn of_tool(tools: &'a Offered, name: &str) -> Self {
        let plan = tools.function(name).map(|tool| tool.compiled().plan());
        Self { plan, forms: plan.map(|plan| plan.alternatives(plan.root)).unwrap_or_default() }
    }

    fn inner(&self, step: impl Fn(&Form) -> Option<WireId>) -> Self {
        let Some(plan) = self.plan else { return Self::default() };
        let nodes = self.forms.iter().filter_map(|&id| step(&plan[id].form));
        Self { plan: self.plan, forms: nodes.flat_map(|id| plan.alternatives(id)).collect() }
    }

    fn member(&self, key: &str) -> Self {
        self.inner(|form| match form {
            Form::Object(object) => field(object, key),
            _ => None,
        })
    }

    fn item(&self, index: usize) -> Self {
        self.inner(|form| match form {
            Form::List(list) => list.item(index),
            Form::Entries(entry) => Some(*entry),
            _ => None,
        })
    }

    fn takes_type(&self, types: Types) -> bool {
        let Some(plan) = self.plan.filter(|_| !self.forms.is_empty()) else { return true };
        self.forms.iter().any(|&id| plan[id].types().overlaps(types))
    }

    fn takes(&self, value: &Value) -> bool {
        let Some(plan) = self.plan.filter(|_| !self.forms.is_empty()) else { return true };
        self.forms.iter().any(|&id| match &plan[id].form {
            Form::Choice(choice) => choice.restore(value).is_some(),
            _ => plan[id].types().admits(value),
        })
    }

    /// Whether the value has a type that is taken here, and so have its items.
    fn fits(&self, value: &Value) -> bool {
        self.takes(value)
            && value.items().iter().enumerate().all(|(index, item)| self.item(index).takes(item))
    }

    fn value(&self, raw: Raw<'_>) -> Value {
        let string = |text: &str| Value::from(Text::copy(text));
        match raw {
            Raw::Known(value) => value,
            Raw::NoString(text) => {
                whole_value(text.trim()).map_or_else(|| string(text), |(value, _)| value)
            }
            Raw::Text(text) | Raw::Quoted(text) if !self.takes_type(Types::STRING) => {
                self.value(Raw::NoString(text))
            }
            // Where a string and another type both fit, the other wins, as null does over "null".
            Raw::Text(text) | Raw::Quoted(text) => match whole_value(text) {
                Some((_, false)) if matches!(raw, Raw::Quoted(_)) && self.takes(&string(text)) => {
                    string(text)
                }
                Some((value, _)) if value.as_str().is_none() && self.fits(&value) => value,
                _ => string(text),
            },
            Raw::List(items) => Value::array(
                items.into_iter().enumerate().map(|(index, item)| self.item(index).value(item)),
            ),
            Raw::Elements(none) if none.is_empty() && self.takes_type(Types::STRING) => string(""),
            Raw::Elements(items)
                if self.takes_type(Types::ARRAY) && items.iter().all(|(key, _)| key == "item") =>
            {
                self.value(Raw::List(items.into_iter().map(|(_, item)| item).collect()))
            }
            Raw::Object(members) | Raw::Elements(members) => {
                Value::object(members.into_iter().map(|(key, member)| {
                    let value = self.member(&key).value(member);
                    (key, value)
                }))
            }
        }
    }
}

/// A model may write a renamed property's name in the source, which repair accepts.
fn field(object: &Object, key: &str) -> Option<WireId> {
    let in_source = || {
        object
            .fields
            .values()
            .find(|field| matches!(&field.holds, Holds::Property(name) if *name == key))
    };
    object.fields.get(key).or_else(in_source).map(|field| field.node).or(object.additional.schema())
}
