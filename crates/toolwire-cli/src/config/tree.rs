//! JSON with comments, or TOML, as one kind of tree in which every key and value knows its place.

use std::ops::Range;

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Json,
    Toml,
}

#[derive(Default)]
pub(super) struct Node {
    /// For a TOML `[table]`, this is only its header.
    pub(super) span: Range<usize>,
    pub(super) data: Data,
}

#[derive(Default)]
pub(super) enum Data {
    /// A string, or a number as it is written.
    Text(String),
    Flag(bool),
    List(Vec<Node>),
    Table(Vec<Member>),
    #[default]
    Null,
    Other,
}

pub(super) struct Member {
    pub(super) key: String,
    pub(super) key_span: Range<usize>,
    pub(super) value: Node,
}

/// What is wrong with a text, and at which byte.
pub(super) type SyntaxError = (String, usize);

impl Node {
    pub(super) fn parse(text: &str, syntax: Syntax) -> Result<Self, SyntaxError> {
        if syntax == Syntax::Toml {
            let table = DeTable::parse(text).map_err(|error| {
                (error.message().to_owned(), error.span().unwrap_or_default().start)
            })?;
            return Ok(Self { span: 0..0, data: toml_table(table.get_ref()) });
        }
        let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
        let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options)
            .map_err(|error| (error.kind().to_string(), error.range().start))?;
        Ok(parsed.value.map(from_json).unwrap_or_default())
    }

    pub(super) fn text(&self) -> Option<&str> {
        if let Data::Text(text) = &self.data { Some(text) } else { None }
    }

    pub(super) fn flag(&self) -> Option<bool> {
        if let Data::Flag(flag) = self.data { Some(flag) } else { None }
    }

    pub(super) fn items(&self) -> &[Self] {
        if let Data::List(items) = &self.data { items } else { &[] }
    }

    pub(super) fn members(&self) -> &[Member] {
        if let Data::Table(members) = &self.data { members } else { &[] }
    }

    /// Of two members with one key, clients take the last.
    pub(super) fn member(&self, key: &str) -> Option<&Member> {
        self.members().iter().rfind(|member| member.key == key)
    }

    /// Null counts as absent.
    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        self.member(key)
            .map(|member| &member.value)
            .filter(|value| !matches!(value.data, Data::Null))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.text().unwrap_or_default().is_empty()
            && self.items().is_empty()
            && self.members().is_empty()
    }
}

fn from_json(value: ast::Value<'_>) -> Node {
    let span = value.start()..value.end();
    let member = |property: ast::ObjectProp<'_>| Member {
        key_span: property.name.start()..property.name.end(),
        key: property.name.into_string(),
        value: from_json(property.value),
    };
    let data = match value {
        ast::Value::StringLit(text) => Data::Text(text.value.into_owned()),
        ast::Value::NumberLit(number) => Data::Text(number.value.to_owned()),
        ast::Value::BooleanLit(flag) => Data::Flag(flag.value),
        ast::Value::Array(list) => Data::List(list.elements.into_iter().map(from_json).collect()),
        ast::Value::Object(table) => {
            Data::Table(table.properties.into_iter().map(member).collect())
        }
        ast::Value::NullKeyword(_) => Data::Null,
    };
    Node { span, data }
}

fn from_toml(value: &Spanned<DeValue<'_>>) -> Node {
    let data = match value.get_ref() {
        DeValue::String(text) => Data::Text(text.to_string()),
        DeValue::Boolean(flag) => Data::Flag(*flag),
        DeValue::Array(items) => Data::List(items.iter().map(from_toml).collect()),
        DeValue::Table(table) => toml_table(table),
        _ => Data::Other,
    };
    Node { span: value.span(), data }
}

fn toml_table(table: &DeTable<'_>) -> Data {
    let members = table.iter().map(|(key, value)| Member {
        key: key.get_ref().to_string(),
        key_span: key.span(),
        value: from_toml(value),
    });
    let mut members: Vec<Member> = members.collect();
    members.sort_by_key(|member| member.key_span.start);
    Data::Table(members)
}
