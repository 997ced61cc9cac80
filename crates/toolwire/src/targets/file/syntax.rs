//! A target file's text, in TOML or JSON, as values that know their places.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::values::Read;
use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;
use crate::source::Source;
use crate::util::{Span, Text};

pub(super) fn parse(text: &Text) -> Read<Source> {
    if text.trim_start().starts_with('{') {
        return Source::parse(text.as_bytes());
    }
    let table = DeTable::parse(text).map_err(|error| {
        let offset = error.span().unwrap_or_default().start;
        Error::new(ErrorCode::InvalidTarget, error.message()).at_offset(text, offset)
    })?;
    Ok(Source::with_text(from_table(table.get_ref()).at(Span::new(0, text.len())), text.clone()))
}

fn from_table(table: &DeTable<'_>) -> Value {
    let member = |(key, value): (&Spanned<std::borrow::Cow<'_, str>>, _)| {
        let value = from_toml(value);
        // A message about a key should point at the key.
        let span = Span::new(
            key.span().start.min(value.span.start as usize),
            key.span().end.max(value.span.end as usize),
        );
        (Text::copy(key.get_ref()), value.at(span))
    };
    Value::object(table.iter().map(member))
}

fn from_toml(item: &Spanned<DeValue<'_>>) -> Value {
    let value = match item.get_ref() {
        DeValue::String(text) => Text::copy(text).into(),
        DeValue::Integer(n) => {
            i128::from_str_radix(n.as_str(), n.radix()).map_or(Value::NULL, Value::integer)
        }
        DeValue::Float(number) => Text::copy(number.as_str()).into(),
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Datetime(date) => date.to_string().into(),
        DeValue::Array(items) => Value::array(items.iter().map(from_toml)),
        DeValue::Table(table) => from_table(table),
    };
    // A `[table]`'s own span is only its header.
    let ends = value.members().iter().map(|(_, member)| member.span.end as usize);
    let end = ends.fold(item.span().end, usize::max);
    value.at(Span::new(item.span().start, end))
}
