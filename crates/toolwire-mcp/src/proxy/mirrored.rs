//! Arguments that a schema's `x-mcp-header` wants copied into HTTP headers.

use std::collections::HashSet;

use reqwest::header::HeaderName;
use serde_json::Value;
use serde_json::value::RawValue;
use toolwire::Json;

use crate::message::object;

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
    pub(super) fn of(tool: &RawValue) -> Result<Self, String> {
        let mut found = Self::default();
        if tool.get().contains(KEYWORD) {
            found.find(
                &serde_json::from_str::<Value>(tool.get()).unwrap_or_default()["inputSchema"],
                &[],
            )?;
        }
        let mut names = HashSet::new();
        match found.0.iter().find(|argument| !names.insert(argument.header.to_lowercase())) {
            Some(Argument { header, .. }) => {
                Err(format!("two arguments have the header `{header}`"))
            }
            None => Ok(found),
        }
    }

    fn find(&mut self, schema: &Value, keys: &[String]) -> Result<(), String> {
        if let Some(written) = schema.get(KEYWORD) {
            let header = written.as_str().filter(|name| HeaderName::try_from(*name).is_ok());
            let header =
                header.ok_or_else(|| format!("{written} under `{KEYWORD}` is no header's name"))?;
            if matches!(schema["type"].as_str(), Some("object" | "array")) {
                return Err(format!("the header `{header}` cannot hold an object or an array"));
            }
            self.0.push(Argument { header: header.to_owned(), keys: keys.to_vec() });
        }
        let mut properties = schema["properties"].as_object().into_iter().flatten();
        properties.try_for_each(|(key, property)| {
            self.find(property, &[keys, std::slice::from_ref(key)].concat())
        })
    }

    pub(super) fn headers(&self, arguments: &Json) -> Vec<(String, String)> {
        let Some(Ok(root)) = self.0.first().map(|_| serde_json::value::to_raw_value(arguments))
        else {
            return Vec::new();
        };
        let header = |Argument { header, keys }: &Argument| {
            let value = keys
                .iter()
                .try_fold(&*root, |value, key| object(Some(value)).get(key).copied())?
                .get();
            let text = serde_json::from_str(value).unwrap_or_else(|_| value.to_owned());
            (value != "null").then(|| (format!("Mcp-Param-{header}"), text))
        };
        self.0.iter().filter_map(header).collect()
    }
}
