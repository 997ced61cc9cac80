//! The forms of content, calls and media that several APIs share.

use crate::conversation::{ArgumentForm, Call, CallResult, Node, Part};
use crate::json::{self, Json, Value};
use crate::result::{Media, Origin, UNKNOWN_TYPE};

/// `{"role": role, "content": content}`
pub(crate) fn message(role: &'static str, content: impl Into<Value>) -> Value {
    Value::object([("role", role.into()), ("content", content.into())])
}

/// `{"type": "text", "text": text}`
pub(crate) fn text_part(text: impl Into<Value>) -> Value {
    Value::typed("text").with("text", text.into())
}

/// The parts of a string, or of a list.
pub(crate) fn read_content(content: &Value, read: impl Fn(&Value) -> Part) -> Vec<Node<Part>> {
    if content.is_string() {
        return if content.is_empty_string() {
            Vec::new()
        } else {
            vec![Part::saying(content.clone())]
        };
    }
    content.one_or_many().iter().map(|item| Node::read(read(item), item)).collect()
}

/// Parts that are to replace some content.
pub(crate) struct Content<'a> {
    pub(crate) parts: Vec<&'a Node<Part>>,
    /// What they replace, or null.
    pub(crate) own: &'a Value,
}

impl<'a> Content<'a> {
    pub(crate) fn new(parts: impl IntoIterator<Item = &'a Node<Part>>, own: &'a Value) -> Self {
        Self { parts: parts.into_iter().collect(), own }
    }

    /// As one string, if it is all text and replaces no list.
    pub(crate) fn as_string(&self, separator: &str) -> Option<Value> {
        let texts: Option<Vec<Value>> =
            self.parts.iter().map(|part| part.prose().cloned()).collect();
        texts
            .filter(|_| !self.own.is_container())
            .map(|texts| Value::joined_strings(&texts, separator))
    }

    /// As a list. A part that `write` makes null of has no form here, and is left out.
    pub(crate) fn as_list(&self, write: impl Fn(&Part, &Value) -> Value) -> Value {
        let items = self.parts.iter().map(|part| part.written(&write));
        let items: Vec<Value> = items.filter(|item| !item.is_null()).collect();
        if self.own.is_container() { self.own.with_items(items) } else { Value::array(items) }
    }

    /// As a string where that is what it replaces, and else as a list.
    pub(crate) fn as_before(&self, write: impl Fn(&Part, &Value) -> Value) -> Value {
        let string = self.own.is_string().then(|| self.as_string("\n")).flatten();
        string.unwrap_or_else(|| self.as_list(write))
    }
}

/// A call from the values that every API has. `item` may also say whom it belongs to.
pub(crate) fn read_call(item: &Value, id: &Value, name: &Value, arguments: &Value) -> Call {
    let (text, form) = match arguments.as_text() {
        Some(text) => (text.clone(), ArgumentForm::Text),
        None if arguments.is_null() => ("{}".into(), ArgumentForm::Missing),
        None => (arguments.verbatim_text(), ArgumentForm::Value),
    };
    let mut call = Call::of(name.word().unwrap_or_default(), text)
        .with_caller(Json(item["caller"].built()))
        .with_toolset_name(item["toolset_name"].text());
    (call.id, call.form, call.tool.namespace) = (id.word(), form, item["namespace"].word());
    call
}

/// A call's JSON with its arguments at this path, in the form that the call says.
pub(crate) fn with_arguments(item: &Value, path: &str, call: &Call) -> Value {
    let (own, text) = (item.at_path(path), &call.arguments);
    match call.form {
        ArgumentForm::Missing => item.clone(),
        ArgumentForm::Text => item.having(path, text.clone()),
        ArgumentForm::Value if !own.is_null() && own.verbatim_text() == *text => item.clone(),
        ArgumentForm::Value if json::is_object(text) => {
            item.having(path, Value::verbatim(text.trim()))
        }
        ArgumentForm::Value => item.having(path, Value::empty_object()),
    }
}

/// Media that is given as base64, as a URL or as a file's id. `assumed` is its type, if it states none.
pub(crate) fn media_at(
    media_type: &Value,
    [data, url, id]: [&Value; 3],
    assumed: &str,
) -> Option<Media> {
    let assumed = if assumed.is_empty() { UNKNOWN_TYPE } else { assumed };
    let media_type = media_type.as_str().unwrap_or(assumed);
    match (data.word(), url.word()) {
        (Some(data), _) if !data.starts_with("data:") => {
            Some(Media::at(Origin::Base64(data), media_type))
        }
        (Some(url), _) | (None, Some(url)) => Some(Media::linked(&url, media_type)),
        (None, None) => Some(Media::at(Origin::FileId(id.word()?), media_type)),
    }
}

/// Text as `{"type": "text", "text": …}`. Any other part keeps its own JSON.
pub(crate) fn as_text_part(part: &Part, json: &Value) -> Value {
    match part {
        Part::Text(text) | Part::Remark(text) if json.is_null() => text_part(text.clone()),
        Part::Text(text) | Part::Remark(text) => json.having("text", text.clone()),
        Part::Data(data) if json.is_null() => text_part(data.to_string()),
        _ => json.clone(),
    }
}

fn is_text_part(item: &Value) -> bool {
    matches!(item["type"].text(), "text" | "output_text")
}

/// A string, or all text of a list as one.
pub(crate) fn prose_in(content: &Value) -> Value {
    if content.is_string() {
        return content.clone();
    }
    let texts = content.items().iter().filter(|item| is_text_part(item));
    Value::joined_strings(&Vec::from_iter(texts.map(|item| item["text"].clone())), "")
}

/// The reverse of [`prose_in`]: a list with this text in its first part of text, and none in others.
pub(crate) fn with_prose(content: &Value, text: &Value) -> Value {
    if prose_in(content) == *text {
        return content.clone();
    }
    if content.is_string() {
        return text.clone();
    }
    let mut text = Some(text.clone());
    content.mapped("*", |item| match is_text_part(item) {
        true => item.having("text", text.take().unwrap_or("".into())),
        false => item.clone(),
    })
}

/// The input of a provider's own tool as an object, where a stream has sent it as text.
pub(crate) fn parsed_input(input: &Value) -> Value {
    match input.as_str() {
        Some(text) => Call::new("", text).arguments_object(),
        None => input.clone(),
    }
}

/// A result's content, for an API that takes both a string and a list.
pub(crate) fn result_content(result: &CallResult, write: impl Fn(&Part, &Value) -> Value) -> Value {
    match &result.content[..] {
        [only] if !result.is_listed && matches!(**only, Part::Text(_) | Part::Data(_)) => {
            result.text()
        }
        parts => Content::new(parts, &Value::NULL).as_list(write),
    }
}
