//! A server's tools, compiled.

use std::collections::HashMap;

use indexmap::IndexSet;
use toolwire::adapters::{Client, Tree, compile_list, join_tools, tool_names};
use toolwire::{CompiledTools, ErrorCode, Json, Source, Tools};

use super::Settings;
use super::mirrored::Mirrored;
use super::nulls::without_nulls;
use crate::connection::Listing;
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
            let name = tool["name"].as_str().unwrap_or_default();
            if !(settings.keeps)(name) {
                continue;
            }
            let headers = if sends_headers { Mirrored::of(tool) } else { Ok(Mirrored::default()) };
            match (read(tool, settings), headers) {
                (Ok(read), Ok(headers)) => {
                    tools.push(read);
                    mirrored.insert(name.to_owned(), headers);
                }
                (Err(error), _) => {
                    say(format_args!("error[{}]: tool `{name}`: {}", error.code(), error.message()))
                }
                (_, Err(cause)) => {
                    say(format_args!("error[invalid-header]: tool `{name}`: {cause}"))
                }
            }
        }
        let tools = join_tools(tools);
        let names = renamed(&tools, settings, client);
        let tools =
            compile_list(&tools, &settings.audience.target(client), &settings.options, &names);
        tools.errors().iter().for_each(say_error);
        Self { tools, mirrored }
    }

    /// The result of `tools/list`, on one page.
    pub(super) fn result(&self, listing: &Listing) -> Tree {
        let declarations = Tree::from(self.tools.declarations());
        without_nulls(&listing.fields).with("tools", declarations["tools"].clone())
    }

    pub(super) fn headers(&self, tool: &str, arguments: &Json) -> Vec<(String, String)> {
        self.mirrored.get(tool).map(|mirrored| mirrored.headers(arguments)).unwrap_or_default()
    }
}

fn say_error(error: &toolwire::Error) {
    let code = error.code();
    if code == ErrorCode::TooManyTools {
        // The client chooses what it sends, so the proxy leaves none out.
        let advice = "narrow them with --include or --exclude, or let `toolwire serve` hide some";
        say(format_args!("warning[{code}]: {}; all are listed, so {advice}", error.message()));
    } else {
        say(format_args!("error[{code}]: {error}"));
    }
}

/// Each tool's own name and the one that it is listed under. The user is told where they differ.
fn renamed(tools: &Tools, settings: &Settings, client: Option<&Client>) -> Vec<(String, String)> {
    let own: IndexSet<String> = tool_names(tools).collect();
    let listed =
        settings.audience.listed_names(client, &Vec::from_iter(own.iter().map(String::as_str)));
    let names: Vec<_> = own.into_iter().zip(listed).collect();
    for (own, listed) in names.iter().filter(|(own, listed)| own != listed) {
        say(format_args!(
            "note: `{own}` is listed as `{listed}`, so a permission that names it must use the new name"
        ));
    }
    names
}

fn read(tool: &Tree, settings: &Settings) -> Result<Tools, toolwire::Error> {
    let mut tool = without_nulls(tool);
    if !settings.output_schemas && tool.get("outputSchema").is_some() {
        tool = tool.retaining(|key, _| key != "outputSchema");
    }
    Source::parse_with(tool.to_string(), None, &settings.options)?.holding_tools(true).tools()
}
