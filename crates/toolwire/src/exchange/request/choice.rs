//! What a request's `tool_choice` and its kin demand, whichever API it is of.

use super::fields;
use crate::api::ToolChoice;
use crate::api::common::rewrite::ChoicePlaces;
use crate::exchange::dialect::Dialect;
use crate::json::Value;
use crate::targets::Forcing;
use crate::util::{Text, listed};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::exchange) enum Mode {
    Auto,
    Forbidden,
    Required,
}

pub(in crate::exchange) struct Choice {
    pub(in crate::exchange) mode: Mode,
    /// The only tools that may be called, unless it is empty.
    pub(in crate::exchange) names: Vec<Text>,
    pub(in crate::exchange) is_one_call: bool,
}

impl Choice {
    pub(super) fn of(request: &Value, places: &ChoicePlaces) -> Self {
        let names = places.names.iter().flat_map(|path| request.all_at(path));
        let names: Vec<Text> = names.filter_map(Value::as_str).map(Text::copy).collect();
        let word = places.modes.iter().find_map(|path| match request.at_path(path) {
            flag if *flag == Value::empty_object() => path.rsplit('.').next(),
            word => word.as_str(),
        });
        let mode = match word.unwrap_or_default().to_lowercase().as_str() {
            "none" => Mode::Forbidden,
            "required" | "any" => Mode::Required,
            "auto" | "validated" => Mode::Auto,
            _ if names.is_empty() => Mode::Auto,
            _ => Mode::Required,
        };
        let is_set = |(path, value)| request.at_path(path).as_bool() == Some(value);
        Self { mode, names, is_one_call: places.one_call.is_some_and(is_set) }
    }

    /// Whether it forces more than the model allows.
    pub(super) fn exceeds(&self, forcing: Forcing) -> bool {
        let choice = self.names.first().map_or(ToolChoice::Required, |name| ToolChoice::Tool(name));
        self.mode == Mode::Required && !forcing.takes(choice)
    }

    /// The request with as much of this choice as the model allows, and all of it in words.
    pub(super) fn put_into_words(
        &self,
        request: Value,
        forcing: Forcing,
        dialect: Dialect,
    ) -> Value {
        let places = &dialect.request.choice;
        let mut request = fields::without(request, places.fields);
        let format = dialect.api.requests();
        let required = format.tool_fields(Value::NULL, ToolChoice::Required);
        let required = required.filter(|_| forcing.takes(ToolChoice::Required));
        if let Some(required) = &required {
            request = fields::merged(&request, &required.removed(format.layout().tool_lists[0]));
        }
        // Anthropic has the flag for one call inside the choice, which then needs a mode.
        let flag = places.one_call.filter(|(path, _)| request.at_path(path).is_null());
        if let Some((path, value)) = flag.filter(|_| self.is_one_call) {
            if required.is_none() {
                request = request.with_path(places.modes[0], "auto".into());
            }
            request = request.with_path(path, value.into());
        }
        let demand = match &self.names[..] {
            [] => "You must answer with a call to a tool.".to_owned(),
            names => {
                let names = listed(names.iter().map(|name| format!("`{name}`")), "or");
                format!("You must answer with a call to the tool {names}.")
            }
        };
        fields::with_system_text(&request, &demand, dialect)
    }
}
