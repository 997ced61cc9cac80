//! A server's tools, compiled.

use std::collections::HashMap;

use serde_json::value::RawValue;
use toolwire::adapters::{Client, join_tools};
use toolwire::{Api, CompiledTools, Json, Source, Tools};

use super::Settings;
use super::mirrored::Mirrored;
use crate::connection::Listing;
use crate::message::{self, object, string};
use crate::say;

pub(super) struct Catalog {
    pub(super) tools: CompiledTools,
    /// By the tool's name.
    mirrored: HashMap<String, Mirrored>,
}

impl Catalog {
    pub(super) fn new(
        listing: &Listing,
        settings: &Settings,
        client: Option<&Client>,
        sends_headers: bool,
    ) -> Self {
        let (mut tools, mut mirrored) = (Vec::new(), HashMap::new());
        // Each tool is parsed alone, so that one that exceeds a limit does not fail the others.
        for tool in &listing.tools {
            let name = string(&object(Some(tool)), "name").unwrap_or_default();
            if !(settings.keeps)(&name) {
                continue;
            }
            let headers = if sends_headers { Mirrored::of(tool) } else { Ok(Mirrored::default()) };
            match (read(tool, settings), headers) {
                (Ok(read), Ok(headers)) => {
                    tools.push(read);
                    mirrored.insert(name, headers);
                }
                (Err(error), _) => {
                    say(format_args!("error[{}]: tool `{name}`: {}", error.code(), error.message()))
                }
                (_, Err(cause)) => {
                    say(format_args!("error[invalid-header]: tool `{name}`: {cause}"))
                }
            }
        }
        let (target, options) = settings.audience.resolve(client, &settings.options);
        let tools = join_tools(tools).compile_with(&target, Api::Mcp, &options);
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
        self.mirrored.get(tool).map(|mirrored| mirrored.headers(arguments)).unwrap_or_default()
    }
}

fn read(tool: &RawValue, settings: &Settings) -> Result<Tools, toolwire::Error> {
    let mut fields = object(Some(tool));
    let drops_output = !settings.output_schemas && fields.shift_remove("outputSchema").is_some();
    let text = if drops_output { &message::text(&fields) } else { tool.get() };
    Source::parse_with(text, None, &settings.options)?.holding_tools(true).tools()
}
