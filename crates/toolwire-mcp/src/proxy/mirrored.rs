//! Arguments that a schema's `x-mcp-header` wants copied into HTTP headers.

use std::collections::HashSet;

use reqwest::header::HeaderName;
use toolwire::Json;
use toolwire::adapters::Tree;

const KEYWORD: &str = "x-mcp-header";

/// The mirrored arguments of one tool.
#[derive(Default)]
pub(super) struct Mirrored(Vec<Argument>);

struct Argument {
    /// What follows `Mcp-Param-` in the header's name.
    header: String,
    /// The path to the argument.
    keys: Vec<String>,
}

impl Mirrored {
    /// Fails with the cause if a header could never be sent, so that every call would fail.
    pub(super) fn of(tool: &Tree) -> Result<Self, String> {
        let mut found = Self::default();
        if tool.to_string().contains(KEYWORD) {
            found.find(&tool["inputSchema"], &[])?;
        }
        let mut names = HashSet::new();
        match found.0.iter().find(|argument| !names.insert(argument.header.to_lowercase())) {
            Some(Argument { header, .. }) => {
                Err(format!("two arguments have the header `{header}`"))
            }
            None => Ok(found),
        }
    }

    fn find(&mut self, schema: &Tree, keys: &[String]) -> Result<(), String> {
        if let Some(written) = schema.get(KEYWORD) {
            let header = written.as_str().filter(|name| HeaderName::try_from(*name).is_ok());
            let header =
                header.ok_or_else(|| format!("{written} under `{KEYWORD}` is no header's name"))?;
            if matches!(schema["type"].as_str(), Some("object" | "array")) {
                return Err(format!("the header `{header}` cannot hold an object or an array"));
            }
            self.0.push(Argument { header: header.to_owned(), keys: keys.to_vec() });
        }
        schema["properties"].members().try_for_each(|(key, property)| {
            self.find(property, &[keys, &[key.to_owned()]].concat())
        })
    }

    pub(super) fn headers(&self, arguments: &Json) -> Vec<(String, String)> {
        let header = |Argument { header, keys }: &Argument| {
            let value = keys.iter().try_fold(arguments, |value, key| value.get(key))?;
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            (!value.is_null()).then(|| (format!("Mcp-Param-{header}"), text))
        };
        self.0.iter().filter_map(header).collect()
    }
}
