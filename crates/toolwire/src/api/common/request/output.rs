//! The form that a request wants the answer in.

use super::fields::{self, merged, spelled};
use super::{Places, RequestFormat};
use crate::conversation::{OutputFormat, OutputSchema};
use crate::json::{self, Value};

/// Where a request has an output schema.
pub(crate) struct OutputPlace {
    /// The path to the object that has these keys.
    pub(crate) holder: &'static str,
    pub(crate) key: &'static str,
    /// The key for a schema in Gemini's classic dialect.
    pub(crate) classic_key: Option<&'static str>,
    /// The key that may ask for something other than JSON.
    pub(crate) media_type_key: Option<&'static str>,
    pub(crate) has_strict_flag: bool,
    /// Whether it is only where some clients put a schema, in place of the object that should hold it.
    pub(crate) is_misplaced: bool,
}

impl OutputPlace {
    pub(crate) const fn at(holder: &'static str, key: &'static str) -> Self {
        Self {
            holder,
            key,
            classic_key: None,
            media_type_key: None,
            has_strict_flag: false,
            is_misplaced: false,
        }
    }

    /// The schema for JSON that an object at this place has, with its key.
    fn read(&self, holder: &Value) -> Option<(String, OutputSchema)> {
        let media_type =
            self.media_type_key.and_then(|key| holder[&*spelled(holder, key)].as_str());
        if media_type.is_some_and(|media_type| !media_type.to_lowercase().contains("json")) {
            return None;
        }
        [Some(self.key), self.classic_key].into_iter().flatten().find_map(|key| {
            let own_key = spelled(holder, key);
            // Bedrock has its schema as text.
            let schema = match &holder[&*own_key] {
                other if self.is_misplaced && !(other.has("type") || other.has("properties")) => {
                    return None;
                }
                schema if schema.is_object() => schema.clone(),
                text => Value::verbatim(text.word().filter(json::is_object)?.trim()),
            };
            let is_strict = self.has_strict_flag && holder["strict"].as_bool() == Some(true);
            let is_classic = self.classic_key == Some(key);
            let (name, description) = (holder["name"].word(), holder["description"].word());
            Some((own_key, OutputSchema { name, description, schema, is_strict, is_classic }))
        })
    }

    fn patched(&self, holder: &Value, output: &OutputSchema) -> Value {
        let Some((key, own)) = self.read(holder) else { return holder.clone() };
        let is_classic = output.is_classic && self.classic_key.is_some();
        let mut holder = match self.classic_key {
            Some(classic_key) if own.is_classic != is_classic => {
                let new_key = if is_classic { classic_key } else { self.key };
                holder.without(&[&key]).with(new_key, output.schema.clone())
            }
            _ if own.schema.to_string() == output.schema.to_string() => holder.clone(),
            _ if holder[&*key].is_string() => holder.with(&key, output.schema.to_string().into()),
            _ => holder.with(&key, output.schema.clone()),
        };
        if self.has_strict_flag && own.is_strict != output.is_strict {
            holder = holder.with("strict", output.is_strict.into());
        }
        match own.name.and(output.name.clone()) {
            Some(name) => holder.having("name", name),
            None => holder,
        }
    }
}

fn find(request: &Value, places: &Places) -> Option<(&'static OutputPlace, OutputSchema)> {
    places.outputs.iter().find_map(|place| {
        let holders = request.all_at(&spelled(request, place.holder));
        holders.into_iter().find_map(|holder| Some((place, place.read(holder)?.1)))
    })
}

pub(super) fn read(request: &Value, places: &Places) -> Option<OutputFormat> {
    let asks_for_json = |path: &&str| {
        request.at_path(&spelled(request, path)).verbatim_text().to_lowercase().contains("json")
    };
    match find(request, places) {
        Some((_, schema)) => Some(OutputFormat::Schema(schema)),
        None => places.formats.iter().any(asks_for_json).then_some(OutputFormat::AnyJson),
    }
}

pub(super) fn write(
    request: Value,
    output: Option<&OutputFormat>,
    api: &dyn RequestFormat,
) -> Value {
    let places = api.places();
    let stated = match (output, find(&request, places)) {
        (Some(OutputFormat::Schema(schema)), Some((place, _))) if !place.is_misplaced => {
            let path = spelled(&request, place.holder);
            return request.mapped(&path, |holder| place.patched(holder, schema));
        }
        (Some(OutputFormat::AnyJson), None) if read(&request, places).is_some() => return request,
        (None, None) if read(&request, places).is_none() => return request,
        (Some(OutputFormat::Schema(schema)), _) => api.output_fields(schema),
        (Some(OutputFormat::AnyJson), _) => api.json_mode_fields(),
        (None, _) => Value::empty_object(),
    };
    merged(&fields::without(request, places.formats), &stated)
}
