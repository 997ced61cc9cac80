//! Reads and writes a whole request. An API gives its [`Places`], and the forms of its turns.
//!
//! A path is keys with dots between them, in which `*` stands for each item of a list.

mod choice;
mod content;
mod fields;
mod output;

pub(crate) use choice::ChoicePlaces;
pub(crate) use content::{
    Content, as_text_part, media_at, message, parsed_input, prose_in, read_call, read_content,
    result_content, text_part, with_arguments, with_prose,
};
pub(crate) use fields::{merged, spelled};
pub(crate) use output::OutputPlace;

use super::Rules;
use super::tools::ToolFormat;
use crate::api::ModelApi;
use crate::conversation::{Node, Part, Request, Role, Setting, Turn};
use crate::json::Value;

pub(crate) trait RequestFormat: ToolFormat {
    fn rules(&self) -> &'static Rules;

    fn places(&self) -> &'static Places;

    /// The request's fields that ask for JSON of any shape. They are empty where the API has no
    /// such mode, and the prompt alone must do.
    fn json_mode_fields(&self) -> Value;

    /// One message or item of a history.
    fn read_turn(&self, entry: &Value) -> Node<Turn>;

    /// Adds the messages or items that a turn becomes.
    fn write_turn(&self, turn: &Node<Turn>, entries: &mut Vec<Value>);

    /// Fills in what the API's places do not tell: thinking, and what the provider stores.
    fn read_rest(&self, request: &mut Request);

    /// The request's JSON with those too.
    fn write_rest(&self, request: &Request, json: Value) -> Value;
}

/// Where things stand in an API's request.
pub(crate) struct Places {
    pub(crate) history: &'static str,
    /// `None` if instructions are the history's first message.
    pub(crate) system: Option<SystemField>,
    /// Whether the body names the model. Otherwise the URL does, and also asks for a stream.
    pub(crate) has_model: bool,
    pub(crate) streams_by_default: bool,
    pub(crate) choice: ChoicePlaces,
    /// Where else tools are named: the path to an object and the key in it, or the path to a string
    /// and no key.
    pub(crate) mentions: &'static [(&'static str, &'static str)],
    /// The lists inside a history that some providers refuse if they are empty.
    pub(crate) lists: &'static [&'static str],
    /// The fields that are refused in a request without tools.
    pub(crate) beside_tools: &'static [&'static str],
    pub(crate) outputs: &'static [OutputPlace],
    /// The paths to all that a request says about the form of the answer.
    pub(crate) formats: &'static [&'static str],
    /// Of several paths for one setting, the first is the one that is added.
    pub(crate) settings: &'static [(Setting, &'static str)],
}

/// A field for instructions.
pub(crate) struct SystemField {
    pub(crate) path: &'static str,
    pub(crate) read: fn(&Value) -> Vec<Node<Part>>,
    pub(crate) write: fn(Content<'_>) -> Value,
}

impl SystemField {
    /// One that takes only a string.
    pub(crate) const fn text(path: &'static str) -> Self {
        Self {
            path,
            read: |field| read_content(field, |_| Part::Opaque),
            write: |content| {
                content.as_string("\n\n").unwrap_or_else(|| content.as_list(as_text_part))
            },
        }
    }
}

impl dyn ModelApi + '_ {
    pub(crate) fn read(&self, json: &Value) -> Request {
        let (places, layout) = (self.places(), self.layout());
        let lists = layout.tool_lists.iter().map(|path| (*path, json.at_path(path)));
        let lists = lists.filter(|(_, list)| list.is_container());
        let mut request = Request {
            json: json.clone(),
            model: json["model"].word().unwrap_or_default(),
            is_streamed: json["stream"].as_bool().unwrap_or(places.streams_by_default),
            turns: self.read_turns(&json[places.history]),
            tools: lists.map(|(path, list)| layout.read_list(path, list)).collect(),
            choice: places.choice.read(json),
            output: output::read(json, places),
            ..Request::default()
        };
        request.system = match &places.system {
            Some(SystemField { path, read, .. }) => {
                let field = json.at_path(&spelled(json, path));
                (!field.is_null()).then(|| Turn::read(Role::System, read(field), field))
            }
            None if request.turns.first().is_some_and(|first| first.role == Role::System) => {
                Some(request.turns.remove(0))
            }
            None => None,
        };
        for (setting, path) in places.settings.iter().rev() {
            let value = json.at_path(&spelled(json, path));
            if !value.is_null() {
                request.set(*setting, value.clone());
            }
        }
        self.read_rest(&mut request);
        request
    }

    pub(crate) fn read_turns(&self, history: &Value) -> Vec<Node<Turn>> {
        if history.is_string() {
            return vec![Turn::made(Role::User, vec![Part::saying(history.clone())])];
        }
        let entries = history.one_or_many().iter().enumerate();
        entries.map(|(position, entry)| self.read_turn(entry).at(position)).collect()
    }

    pub(crate) fn write_turns<'a>(
        &self,
        turns: impl IntoIterator<Item = &'a Node<Turn>>,
    ) -> Vec<Value> {
        let mut entries = Vec::new();
        for turn in turns {
            match turn.is_edited() {
                true => self.write_turn(turn, &mut entries),
                false => entries.push(turn.json().clone()),
            }
        }
        entries
    }

    /// If nothing was edited, the result [`is`](Value::is) the request's own JSON.
    pub(crate) fn write(&self, request: &Request) -> Value {
        let places = self.places();
        let mut json = self.with_head(request);
        json = self.with_history(json, request);
        if let (Some(SystemField { path, write, .. }), Some(system)) =
            (&places.system, &request.system)
        {
            let field = system.written(|turn, field| write(Content::new(&turn.parts, field)));
            json = json.having(&spelled(&json, path), field);
        }
        json = self.with_tools(json, request);
        json = output::write(json, request.output.as_ref(), self);
        for setting in Setting::ALL {
            json = with_setting(json, places, *setting, request.setting(*setting));
        }
        self.write_rest(request, json)
    }

    pub(crate) fn without_empty_lists(&self, json: Value) -> Value {
        let mut unless_empty = |list: &Value| {
            list.as_array().is_none_or(|items| !items.is_empty()).then(|| list.clone())
        };
        self.places()
            .lists
            .iter()
            .fold(json, |json, path| json.edited(path, &mut unless_empty).unwrap_or(json))
    }

    fn with_head(&self, request: &Request) -> Value {
        let (places, is_new) = (self.places(), request.json.is_null());
        let mut json = if is_new { Value::empty_object() } else { request.json.clone() };
        if places.has_model && !request.model.is_empty() && (is_new || json.has("model")) {
            json = json.having("model", request.model.clone());
        }
        if places.has_model && is_new && request.is_streamed != places.streams_by_default {
            json = json.with("stream", request.is_streamed.into());
        }
        json
    }

    fn with_history(&self, json: Value, request: &Request) -> Value {
        let places = self.places();
        let own = &json[places.history];
        let system = request.system.iter().filter(|_| places.system.is_none());
        let is_same_prompt = own.is_string()
            && system.clone().next().is_none()
            && matches!(&request.turns[..], [only] if only.is_only(own));
        if is_same_prompt {
            return json;
        }
        json.listing(places.history, self.write_turns(system.chain(&request.turns)))
    }

    fn with_tools(&self, mut json: Value, request: &Request) -> Value {
        let (places, layout) = (self.places(), self.layout());
        let place =
            |given: &'static str| if given.is_empty() { layout.tool_lists[0] } else { given };
        for path in layout.tool_lists {
            json = match request.tools.iter().find(|list| place(list.place) == *path) {
                Some(list) => match layout.write_list(list) {
                    same if same.is(json.at_path(path)) => json,
                    written => json.with_path(path, written),
                },
                None if json.at_path(path).is_container() => json.removed(path),
                None => json,
            };
        }
        if request.is_without_tools {
            return fields::without(json, places.beside_tools);
        }
        json = places.choice.write(json, &request.choice, self);
        choice::renamed(json, places.mentions, &request.renames)
    }
}

fn with_setting(json: Value, places: &Places, setting: Setting, value: &Value) -> Value {
    let paths = places.settings.iter().filter(|(own, _)| *own == setting);
    let paths: Vec<String> = paths.map(|(_, path)| spelled(&json, path)).collect();
    let stated = paths.iter().find(|path| !json.at_path(path).is_null());
    match stated.or(paths.first()) {
        Some(path) => json.stating(path, Some(value.clone()).filter(|value| !value.is_null())),
        None => json,
    }
}
