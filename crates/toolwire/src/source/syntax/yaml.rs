//! YAML 1.2 to JSON. It works on the parser's events, to keep number text and spans.

use foldhash::HashMap;
use granit_parser::{Event, Parser, ScalarStyle};

use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Data, Member, Value, is_number};
use crate::limits::{Limit, Limits};
use crate::util::{NameSet, Span, Text};

/// A finished value, with what it would cost if every alias in it were written out.
#[derive(Clone)]
struct Measured {
    value: Value,
    count: usize,
    height: usize,
}

struct Open {
    start: usize,
    anchor: usize,
    children: Vec<Measured>,
}

pub(super) fn parse(text: &str, limits: &Limits) -> Result<Value, Error> {
    let invalid =
        |message: String, at| Error::new(ErrorCode::InvalidYaml, message).at_offset(text, at);
    let mut open: Vec<Open> = Vec::new();
    let mut anchors: HashMap<usize, Measured> = HashMap::default();
    let mut documents = Vec::new();
    let mut values = 0;
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            invalid(error.info(), error.marker().byte_offset().unwrap_or_default())
        })?;
        let range = span.byte_range().unwrap_or_default();
        let span = Span::new(range.start, range.end);
        let (node, anchor) = match event {
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                open.push(Open { start: range.start, anchor: anchor_id, children: Vec::new() });
                (None, 0)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Open { start, anchor, children }) = open.pop() else { continue };
                let count = children.iter().map(|child| child.count).sum::<usize>() + 1;
                let height = children.iter().map(|child| child.height).max().unwrap_or(0) + 1;
                let end =
                    children.last().map_or(0, |last| last.value.span.end as usize).max(range.end);
                let children = children.into_iter().map(|child| child.value);
                let value = match event {
                    Event::SequenceEnd { .. } => Value::array(children),
                    _ => mapping(children)
                        .map_err(|at| invalid("a key must be a scalar".into(), at))?,
                };
                (Some(Measured { value: value.at(Span::new(start, end)), count, height }), anchor)
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_text = !matches!(style, ScalarStyle::Plain { .. })
                    || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let count = 1 + value.len() / 64;
                let data = if is_text { Data::String(Text::copy(&value)) } else { plain(&value) };
                (Some(Measured { value: Value { data, span }, count, height: 0 }), anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let node = anchors.get(&anchor_id).cloned();
                let node = node.ok_or_else(|| {
                    invalid("an alias is inside its own anchor".into(), range.start)
                })?;
                values += node.count - 1;
                (Some(Measured { value: node.value.at(span), ..node }), 0)
            }
            _ => (None, 0),
        };
        values += usize::from(node.is_some());
        let depth = open.len() + node.as_ref().map_or(0, |node| node.height);
        for (limit, count) in [(Limit::SourceNesting, depth), (Limit::Values, values)] {
            limits
                .check(limit, count, "the source")
                .map_err(|exceeded| Error::from(exceeded).at_offset(text, range.start))?;
        }
        let Some(node) = node else { continue };
        if anchor != 0 {
            anchors.insert(anchor, node.clone());
        }
        match open.last_mut() {
            Some(parent) => parent.children.push(node),
            None => documents.extend(Some(node.value).filter(|document| !document.is_null())),
        }
    }
    match <[Value; 1]>::try_from(documents) {
        Ok([only]) => Ok(only),
        Err(none) if none.is_empty() => Err(Error::new(ErrorCode::Empty, "the source is empty")),
        Err(several) => Ok(Value::array(several).at(Span::new(0, text.len()))),
    }
}

/// Pairs up keys and values, and applies `<<` merges. The error is the offset of a bad key.
fn mapping(mut values: impl Iterator<Item = Value>) -> Result<Value, usize> {
    let mut own: Vec<Member> = Vec::new();
    let mut merged: Vec<Member> = Vec::new();
    let mut merge_at = 0;
    while let (Some(key), Some(value)) = (values.next(), values.next()) {
        match key.data {
            Data::String(name) if name == "<<" && value.is_container() => {
                let maps = value.as_array().unwrap_or(std::slice::from_ref(&value));
                merged.extend(maps.iter().flat_map(Value::members).cloned());
                merge_at = own.len();
            }
            Data::String(name) | Data::Number(name) => own.push((name, value)),
            Data::Null | Data::Bool(_) => own.push((key.to_string().into(), value)),
            _ => return Err(key.span.start as usize),
        }
    }
    if !merged.is_empty() {
        let mut taken: NameSet = own.iter().map(|(name, _)| name.clone()).collect();
        merged.retain(|(name, _)| taken.insert(name.clone()));
        own.splice(merge_at..merge_at, merged);
    }
    Ok(Value::object(own))
}

/// Reads an unquoted scalar by YAML 1.2's core schema, in which `no` and `2026-01-01` are strings.
fn plain(text: &str) -> Data {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Data::Null,
        "true" | "True" | "TRUE" => Data::Bool(true),
        "false" | "False" | "FALSE" => Data::Bool(false),
        _ => {
            number(text).map_or_else(|| Data::String(Text::copy(text)), |n| Data::Number(n.into()))
        }
    }
}

/// YAML's wider spellings (`+1`, `.5`, `1.`, `007`, `0x1F`) as JSON writes them.
fn number(text: &str) -> Option<String> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix) {
            return u128::from_str_radix(digits, radix).ok().map(|number| number.to_string());
        }
    }
    let sign = if text.starts_with('-') { "-" } else { "" };
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (mantissa, exponent) =
        unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    if !mantissa.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let mantissa = mantissa.strip_suffix('.').unwrap_or(mantissa).trim_start_matches('0');
    let zero = if mantissa.is_empty() || mantissa.starts_with('.') { "0" } else { "" };
    Some(format!("{sign}{zero}{mantissa}{exponent}")).filter(|json| is_number(json))
}
