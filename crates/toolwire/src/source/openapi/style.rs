//! OpenAPI's `style` and `explode`, and Swagger's `collectionFormat`.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::json::Value;
use crate::util::{URI_COMPONENT, named_enum};

named_enum! {
    pub(super) enum ParameterStyle {
        Simple = "simple",
        Label = "label",
        Matrix = "matrix",
        Form = "form",
        SpaceDelimited = "spaceDelimited",
        PipeDelimited = "pipeDelimited",
        TabDelimited = "tabDelimited",
        DeepObject = "deepObject",
        Cookie = "cookie",
    }
}

/// What is escaped under `allowReserved`: still every character that could end a value or start
/// another.
const RESERVED_ALLOWED: &AsciiSet = &URI_COMPONENT
    .remove(b':')
    .remove(b'/')
    .remove(b'?')
    .remove(b'@')
    .remove(b'!')
    .remove(b'$')
    .remove(b'(')
    .remove(b')')
    .remove(b'*')
    .remove(b',');

/// What is escaped in the style `cookie`: only what could end a cookie, or cannot stand in one.
const COOKIE_ENDINGS: &AsciiSet = &CONTROLS.add(b';').add(b',');

#[derive(Clone, Copy, Debug)]
pub(super) struct Format {
    pub(super) style: ParameterStyle,
    pub(super) explodes: bool,
    pub(super) allows_reserved: bool,
    /// The value goes as one piece of JSON text.
    pub(super) is_json: bool,
}

impl Format {
    pub(super) const FORM: Self = Self {
        style: ParameterStyle::Form,
        explodes: true,
        allows_reserved: false,
        is_json: false,
    };

    pub(super) fn of(declared: &Value, default: ParameterStyle) -> Self {
        let style = ParameterStyle::from_name(declared["style"].text())
            .filter(|style| *style != ParameterStyle::Cookie || declared["in"].text() == "cookie")
            .unwrap_or(default);
        Self {
            style,
            explodes: declared["explode"]
                .as_bool()
                .unwrap_or(matches!(style, ParameterStyle::Form | ParameterStyle::Cookie)),
            allows_reserved: default == ParameterStyle::Form
                && declared["allowReserved"].as_bool() == Some(true),
            is_json: false,
        }
    }

    pub(super) fn of_swagger(declared: &Value, default: ParameterStyle) -> Self {
        let name = declared["collectionFormat"].text();
        let style = match name {
            "ssv" => ParameterStyle::SpaceDelimited,
            "tsv" => ParameterStyle::TabDelimited,
            "pipes" => ParameterStyle::PipeDelimited,
            _ => default,
        };
        Self { style, explodes: name == "multi", ..Self::FORM }
    }

    /// Whether an object's keys become parameters of their own.
    pub(super) fn spreads_keys(self) -> bool {
        self.explodes && !self.is_json && self.style != ParameterStyle::DeepObject
    }

    /// `name=value` pairs, escaped: for a query, a cookie or a form.
    pub(super) fn pairs(self, name: &str, value: &Value) -> Vec<String> {
        let pair = |name: &str, text: String| {
            format!("{}={text}", utf8_percent_encode(name, URI_COMPONENT))
        };
        let escaped = |value: &Value| self.escape(&plain(value));
        match (value.as_array(), value.as_object()) {
            _ if self.is_json => vec![pair(name, self.escape(&value.to_string()))],
            (Some(items), _) if self.style == ParameterStyle::DeepObject => items
                .iter()
                .enumerate()
                .flat_map(|(index, item)| self.pairs(&format!("{name}[{index}]"), item))
                .collect(),
            (_, Some(members)) if self.style == ParameterStyle::DeepObject => members
                .iter()
                .flat_map(|(key, member)| self.pairs(&format!("{name}[{key}]"), member))
                .collect(),
            (Some(items), _) if self.explodes => {
                items.iter().map(|item| pair(name, escaped(item))).collect()
            }
            (_, Some(members)) if self.explodes => {
                let values = members.iter().flat_map(|(key, member)| {
                    let items = member.as_array().unwrap_or(std::slice::from_ref(member));
                    items.iter().filter(|item| !item.is_null()).map(move |item| (key, item))
                });
                values.map(|(key, item)| pair(key, escaped(item))).collect()
            }
            _ => vec![pair(
                name,
                self.list(value, |text| self.escape(text), self.escaped_delimiter()),
            )],
        }
    }

    /// What stands for `{name}` in a path.
    pub(super) fn segment(self, name: &str, value: &Value) -> String {
        let list = |delimiter| self.list(value, |text| self.escape(text), delimiter);
        match self.style {
            ParameterStyle::Matrix if plain(value).is_empty() => format!(";{}", self.escape(name)),
            ParameterStyle::Matrix => {
                self.pairs(name, value).iter().map(|pair| format!(";{pair}")).collect()
            }
            ParameterStyle::Label => format!(".{}", list(if self.explodes { "." } else { "," })),
            _ => list(self.escaped_delimiter()),
        }
    }

    pub(super) fn header(self, value: &Value) -> String {
        self.list(value, str::to_owned, self.delimiter())
    }

    /// A list as one delimited string, or `None` if its items are sent separately.
    pub(super) fn joined(self, value: &Value) -> Option<Value> {
        (!self.explodes && value.as_array().is_some()).then(|| self.header(value).into())
    }

    fn list(self, value: &Value, escape: impl Fn(&str) -> String, delimiter: &str) -> String {
        let joint = if self.explodes { "=" } else { delimiter };
        let pieces: Vec<String> = match (value.as_array(), value.as_object()) {
            _ if self.is_json => vec![escape(&value.to_string())],
            (Some(items), _) => items.iter().map(|item| escape(&plain(item))).collect(),
            (_, Some(members)) => members
                .iter()
                .map(|(key, member)| [escape(key), escape(&plain(member))].join(joint))
                .collect(),
            _ => vec![escape(&plain(value))],
        };
        pieces.join(delimiter)
    }

    fn delimiter(self) -> &'static str {
        match self.style {
            ParameterStyle::SpaceDelimited => " ",
            ParameterStyle::PipeDelimited => "|",
            ParameterStyle::TabDelimited => "\t",
            _ => ",",
        }
    }

    fn escaped_delimiter(self) -> &'static str {
        match self.delimiter() {
            " " => "%20",
            "|" => "%7C",
            "\t" => "%09",
            other => other,
        }
    }

    fn escape(self, text: &str) -> String {
        let escaped = match self.style {
            ParameterStyle::Cookie => COOKIE_ENDINGS,
            _ if self.allows_reserved => RESERVED_ALLOWED,
            _ => URI_COMPONENT,
        };
        utf8_percent_encode(text, escaped).to_string()
    }
}

/// A string as it is, an integer without a point, and anything else as JSON.
pub(super) fn plain(value: &Value) -> String {
    match (value.as_str(), value.as_decimal().and_then(|number| number.to_i64())) {
        (Some(text), _) => text.to_owned(),
        (_, Some(integer)) => integer.to_string(),
        _ if value.is_null() => String::new(),
        _ => value.to_string(),
    }
}
