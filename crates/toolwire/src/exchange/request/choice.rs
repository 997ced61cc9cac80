//! What a request's `tool_choice` and its kin demand, whichever API it is of.

use crate::api::common::rewrite::ChoicePlaces;
use crate::json::Value;
use crate::util::Text;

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
}
