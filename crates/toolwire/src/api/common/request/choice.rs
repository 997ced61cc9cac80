//! Which tools the model must or may call, and the other settings that name tools.

use super::RequestFormat;
use super::fields::{self, merged, spelled};
use crate::conversation::{Choice, Mode, Renames, ToolName};
use crate::json::Value;

pub(crate) struct ChoicePlaces {
    /// The paths to the fields that hold all of the following but the flag.
    pub(crate) fields: &'static [&'static str],
    /// The paths to a word such as `auto` or `none`. Bedrock has that word as the key of an empty object.
    pub(crate) modes: &'static [&'static str],
    /// Where the only tools that may be called are named, in the form of [`mentions`](super::Places::mentions).
    pub(crate) names: &'static [(&'static str, &'static str)],
    /// The path to a flag, with the value of it that forbids parallel calls.
    pub(crate) one_call: Option<(&'static str, bool)>,
}

impl ChoicePlaces {
    pub(crate) const NONE: Self = Self { fields: &[], modes: &[], names: &[], one_call: None };

    pub(super) fn read(&self, request: &Value) -> Choice {
        let mut names = Vec::new();
        for (path, key) in self.names {
            let holders = request.all_at(&spelled(request, path));
            names.extend(holders.into_iter().filter_map(|holder| name_in(holder, key)));
        }
        let word =
            self.modes.iter().find_map(|path| match request.at_path(&spelled(request, path)) {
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
        Choice { mode, names, is_one_call: self.one_call.is_some_and(is_set) }
    }

    /// A choice that differs only in its names is patched, so that its unknown fields stay.
    pub(super) fn write(
        &self,
        mut request: Value,
        choice: &Choice,
        api: &dyn RequestFormat,
    ) -> Value {
        let own = self.read(&request);
        if (own.mode, own.names.len(), own.is_one_call)
            != (choice.mode, choice.names.len(), choice.is_one_call)
        {
            let stated = api.choice_fields(choice).unwrap_or_else(Value::empty_object);
            return merged(&fields::without(request, self.fields), &stated);
        }
        let mut names = choice.names.iter();
        for (path, key) in self.names {
            request = request.mapped(&spelled(&request, path), |holder| {
                let name = name_in(holder, key).and_then(|_| names.next());
                name.map_or_else(|| holder.clone(), |name| with_name(holder, key, name))
            });
        }
        request
    }
}

/// The request with the wire name of each tool that is named at these places. A tool that is not sent
/// is named nowhere.
pub(super) fn renamed(mut request: Value, places: &[(&str, &str)], renames: &Renames) -> Value {
    for (path, key) in places.iter().filter(|_| !renames.is_empty()) {
        let mut rename = |holder: &Value| match renames.get(holder.at_path(key).text()) {
            Some(wire_name) => Some(with_name(holder, key, &wire_name.clone()?.into())),
            None => Some(holder.clone()),
        };
        request = request.edited(path, &mut rename).unwrap_or(request);
    }
    request
}

fn name_in(holder: &Value, key: &str) -> Option<ToolName> {
    Some(ToolName { namespace: holder["namespace"].word(), name: holder.at_path(key).word()? })
}

fn with_name(holder: &Value, key: &str, name: &ToolName) -> Value {
    match key {
        "" if holder.text() == &*name.name => holder.clone(),
        "" => name.name.clone().into(),
        key => holder.having(key, name.name.clone()).stating("namespace", name.namespace.clone()),
    }
}
