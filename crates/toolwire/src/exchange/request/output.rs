//! A request's output schema, compiled in its place. For a target with only a JSON mode, it goes into
//! the system text.

use foldhash::HashSet;

use super::{detached, fields};
use crate::api::common::rewrite::OutputPlace;
use crate::diagnostics::Error;
use crate::exchange::dialect::Dialect;
use crate::facade::Output;
use crate::json::Value;
use crate::options::Options;
use crate::source::Source;
use crate::targets::Provider;

/// Compiles the request's output schema, if it has one. After an error the request is unchanged.
pub(super) fn compile(
    request: &mut Value,
    dialect: Dialect,
    provider: &Provider,
    options: &Options,
) -> Result<Option<Output>, Error> {
    let found =
        dialect.request.outputs.iter().find_map(|place| Some((place, key_in(request, place)?)));
    let Some((place, key)) = found else { return Ok(None) };
    let holder = request.at_path(place.holder);
    let asks_for_strict = place.has_strict_flag && holder["strict"].as_bool() == Some(true);
    let target = provider.target_for(asks_for_strict, place.classic_key == Some(key));
    let written = &holder[key];
    let source =
        written.as_str().map_or_else(|| Ok(Source::made(detached(written))), Source::parse)?;
    let output = source.holding_tools(false).schema()?.output_with(target, options)?;
    if output.has_only_json_mode() {
        let plain = fields::without(request.clone(), dialect.text.formats);
        let asked = fields::merged(&plain, &output.fields(dialect.api).0);
        *request = fields::with_system_text(&asked, &output.demand(), dialect);
        return Ok(Some(output));
    }

    let schema = &output.compiled().schema().0;
    let sent_key = place.classic_key.filter(|_| output.is_classic()).unwrap_or(place.key);
    let mut sent = match written.as_str() {
        Some(_) => holder.having(key, schema.to_string().into()),
        None if sent_key != key => holder.without(&[key]).with(sent_key, schema.clone()),
        None if written.to_string() != schema.to_string() => holder.with(key, schema.clone()),
        None => holder.clone(),
    };
    if place.has_strict_flag && asks_for_strict != output.compiled().is_strict() {
        sent = sent.with("strict", output.compiled().is_strict().into());
    }
    if let Some(name) = holder["name"].as_str() {
        let legal =
            target.tool_capabilities().tool_names.first_free(name, &HashSet::default(), "schema");
        sent = sent.having("name", legal.into());
    }
    *request = request.mapped(place.holder, |_| sent.clone());
    Ok(Some(output))
}

/// The key under which this place has a schema for JSON. Bedrock has its schema as text.
fn key_in(request: &Value, place: &OutputPlace) -> Option<&'static str> {
    let holder = request.at_path(place.holder);
    let media_type = place.media_type_key.and_then(|key| holder[key].as_str());
    let is_schema = |key: &&str| {
        holder[*key].as_object().is_some() || holder[*key].text().trim_start().starts_with('{')
    };
    let key = [Some(place.key), place.classic_key].into_iter().flatten().find(is_schema);
    key.filter(|_| media_type.is_none_or(|media_type| media_type.contains("json")))
}
