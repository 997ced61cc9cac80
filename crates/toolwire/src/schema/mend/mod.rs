//! Corrects what generators get wrong, by position in the schema and never by key name.
//!
//! A fault is mended only where it has one sensible reading; the rest are errors in
//! [`read`](super::read). A value that moves keeps its span, and a schema without faults is not
//! copied.

mod dialects;
mod faults;
mod mending;
mod patterns;
mod root;
mod type_names;

use std::borrow::Cow;

use super::Draft;
use super::keyword::{KeywordKind, kind_of};
use crate::diagnostics::{ChangeCode, Log};
use crate::json::{Data, Member, Value};
use mending::Mending;
pub(crate) use root::is_root_in_disguise;
use type_names::ForeignType;

pub(crate) fn mend(schema: &Value, draft: Draft, log: &mut Log) -> Value {
    let undisguised = root::undisguised(schema, log);
    let schema = undisguised.as_ref().unwrap_or(schema);
    Mender { draft, log }.schema(schema).unwrap_or_else(|| schema.clone())
}

struct Mender<'a> {
    draft: Draft,
    log: &'a mut Log,
}

/// Each method returns `None` when nothing changed.
impl Mender<'_> {
    fn schema(&mut self, value: &Value) -> Option<Value> {
        let members = match &value.data {
            Data::Object(members) => members,
            Data::String(name) if !name.is_empty() && ForeignType::named(name).is_some() => {
                self.log.note(ChangeCode::Mended, value.span, "a type's name in place of a schema");
                let schema = Value::object([("type", value.clone())]).at(value.span);
                return Some(self.schema(&schema).unwrap_or(schema));
            }
            _ => return self.empty_map(value),
        };
        let mut node = Mending::new(members, value.span, self.log);
        faults::repeated_keywords(&mut node);
        mend_keywords(&mut node, self.draft);
        let members = node.finish();
        let deeper = replace(&members, |(key, child)| {
            self.keyword(key, child).map(|new| (key.clone(), new))
        });
        let members: Vec<Member> = match (deeper, members) {
            (Some(members), _) | (None, Cow::Owned(members)) => members,
            (None, Cow::Borrowed(_)) => return None,
        };
        Some(Value::object(members).at(value.span))
    }

    fn keyword(&mut self, keyword: &str, value: &Value) -> Option<Value> {
        match kind_of(keyword) {
            KeywordKind::Items | KeywordKind::SchemaList if !value.items().is_empty() => {
                replace(value.items(), |item| self.schema(item))
                    .map(|s| Value::array(s).at(value.span))
            }
            KeywordKind::Items | KeywordKind::Schema => self.schema(value),
            KeywordKind::SchemaMap | KeywordKind::Definitions => self.map(value, Self::schema),
            // Under these keywords `[]` is an empty list of names, and must not become `{}`.
            KeywordKind::Dependencies => self
                .map(value, |mender, child| child.as_object().and_then(|_| mender.schema(child))),
            // OpenAPI keeps its definitions here.
            KeywordKind::Annotation if keyword == "components" => {
                Some(value.with("schemas", self.map(value.get("schemas")?, Self::schema)?))
            }
            _ if matches!(keyword, "const" | "enum" | "default" | "examples") => self.data(value),
            _ => None,
        }
    }

    /// In plain data only a repeated key is a fault.
    fn data(&mut self, value: &Value) -> Option<Value> {
        match &value.data {
            Data::Array(items) => {
                replace(items, |item| self.data(item)).map(|new| Value::array(new).at(value.span))
            }
            Data::Object(_) => self.map(value, Self::data),
            _ => None,
        }
    }

    fn map(&mut self, map: &Value, each: fn(&mut Self, &Value) -> Option<Value>) -> Option<Value> {
        let Some(members) = map.as_object() else { return self.empty_map(map) };
        let mut node = Mending::new(members, map.span, self.log);
        faults::repeated_keywords(&mut node);
        let members = node.finish();
        let deeper =
            replace(&members, |(key, child)| each(self, child).map(|new| (key.clone(), new)));
        let changed = deeper.or_else(|| matches!(members, Cow::Owned(_)).then(|| members.to_vec()));
        changed.map(|members| Value::object(members).at(map.span))
    }

    /// PHP cannot tell an empty map from an empty list.
    fn empty_map(&mut self, value: &Value) -> Option<Value> {
        value.as_array().filter(|items| items.is_empty())?;
        self.log.note(ChangeCode::Mended, value.span, "`[]` in place of `{}`");
        Some(Value::empty_object().at(value.span))
    }
}

fn mend_keywords(node: &mut Mending<'_, '_>, draft: Draft) {
    dialects::protobuf_spellings(node);
    faults::null_keywords(node);
    faults::lists_with_gaps(node);
    type_names::correct(node);
    faults::quoted_values(node);
    faults::misplaced_required(node);
    faults::enum_on_array(node);
    dialects::quoted_enum(node);
    dialects::property_ordering(node);
    dialects::exclusive_flags(node, draft);
    dialects::tuple_items(node, draft);
    patterns::foreign_syntax(node);
    dialects::nullable(node);
}

/// Copies `items` only if `change` replaces one of them.
fn replace<T: Clone>(items: &[T], mut change: impl FnMut(&T) -> Option<T>) -> Option<Vec<T>> {
    let mut copy: Option<Vec<T>> = None;
    for (index, item) in items.iter().enumerate() {
        if let Some(changed) = change(item) {
            copy.get_or_insert_with(|| items.to_vec())[index] = changed;
        }
    }
    copy
}
