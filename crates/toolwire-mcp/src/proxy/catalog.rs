//! A server's tools, compiled.

use std::collections::HashMap;

use serde_json::Value;
use toolwire::{Api, CompiledTools, Json, Source, Tools};

use super::Settings;
use crate::connection::Listing;
use crate::message::{self, object, string};
use crate::say;

pub(super) struct Catalog {
    pub(super) tools: CompiledTools,
    /// For a tool's name, the arguments that its schema wants copied into headers.
    mirrored: HashMap<String, Vec<Mirrored>>,
}

/// An argument that `x-mcp-header` copies into a header. `keys` is the path to the argument.
struct Mirrored {
    header: String,
    keys: Vec<String>,
}

impl Catalog {
    pub(super) fn new(listing: &Listing, settings: &Settings) -> Self {
        let (mut tools, mut mirrored) = (Tools::new(), HashMap::new());
        // Each tool is parsed alone, so that one that exceeds a limit does not fail the others.
        for tool in &listing.tools {
            let name = string(&object(Some(tool)), "name").unwrap_or_default();
            match Source::parse_with(tool.get(), None, &settings.options)
                .and_then(|source| source.holding_tools(true).tools())
            {
                _ if !(settings.keeps)(&name) => continue,
                Ok(read) => tools = tools.join(read),
                Err(error) => {
                    say(format_args!("error[{}]: tool `{name}`: {}", error.code(), error.message()))
                }
            }
            if let Some(Ok(tool)) = tool
                .get()
                .contains("x-mcp-header")
                .then(|| serde_json::from_str::<Value>(tool.get()))
            {
                mirrored.insert(name, find_mirrored(&tool["inputSchema"], &[]));
            }
        }
        let tools = tools.compile_with(&settings.target, Api::Mcp, &settings.options);
        tools
            .errors()
            .iter()
            .for_each(|error| say(format_args!("error[{}]: {error}", error.code())));
        Self { tools, mirrored }
    }

    /// The result of `tools/list`, on one page.
    pub(super) fn result(&self, listing: &Listing) -> String {
        let declarations = self.tools.declarations().to_string();
        let tools =
            declarations.strip_prefix("{\"tools\":").and_then(|rest| rest.strip_suffix('}'));
        message::with(&listing.fields, [("tools", tools.unwrap_or("[]"))])
    }

    pub(super) fn headers(&self, tool: &str, arguments: &Json) -> Vec<(String, String)> {
        let Some(mirrored) = self.mirrored.get(tool) else { return Vec::new() };
        let root = serde_json::value::to_raw_value(arguments).ok();
        let header = |Mirrored { header, keys }: &Mirrored| {
            let value = keys
                .iter()
                .try_fold(root.as_deref()?, |value, key| object(Some(value)).get(key).copied())?
                .get();
            let text = serde_json::from_str(value).unwrap_or_else(|_| value.to_owned());
            (value != "null").then(|| (format!("Mcp-Param-{header}"), text))
        };
        mirrored.iter().filter_map(header).collect()
    }
}

fn find_mirrored(schema: &Value, keys: &[String]) -> Vec<Mirrored> {
    let own = schema["x-mcp-header"]
        .as_str()
        .map(|header| Mirrored { header: header.to_owned(), keys: keys.to_vec() });
    let properties = schema["properties"].as_object().into_iter().flatten();
    let deeper = properties.flat_map(|(key, property)| {
        find_mirrored(property, &[keys, std::slice::from_ref(key)].concat())
    });
    own.into_iter().chain(deeper).collect()
}
