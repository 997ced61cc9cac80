//! A provider's error as a log may have it: without its message, which may quote a value.

use std::fmt;

use serde::ser::{Serialize, Serializer};

use super::outbound::Toolset;
use crate::api::common::answer::place_of_tool;
use crate::conversation::{Failure, Request, ToolName};
use crate::util::row;

#[derive(Clone)]
pub(crate) struct ProviderError {
    status: u16,
    kind: String,
    code: String,
    /// The client's name for the tool that it points at.
    tool: Option<String>,
}

/// The place and the wire name of each tool in the list that was sent.
pub(super) type SentTools = Vec<((usize, usize), ToolName)>;

pub(super) fn sent_tools(request: &Request) -> SentTools {
    let listed = request.tools.first().map_or(&[][..], |list| &list.tools);
    let entries = listed.chunk_by(|one, other| !one.group.is_null() && one.group.is(&other.group));
    let places = entries.enumerate().flat_map(|(entry, members)| {
        members.iter().enumerate().map(move |(member, tool)| ((entry, member), tool))
    });
    places.map(|(place, tool)| (place, tool.name.clone())).collect()
}

impl ProviderError {
    pub(super) fn new(failure: &Failure, sent: &SentTools, tools: Option<&Toolset>) -> Self {
        let for_client =
            |name: &ToolName| Some(tools?.compiled.with_wire_name(name)?.source_name());
        let by_place = || {
            let place = place_of_tool(failure)?;
            sent.iter().find(|(own, _)| *own == place).and_then(|(_, name)| for_client(name))
        };
        // Only a name in quotes counts, since a tool may be called by an ordinary word.
        let by_name = || {
            let mut quoted = failure.message.split(['\'', '"', '`']).skip(1).take(100);
            quoted.find_map(|name| for_client(&ToolName::new(None, name)))
        };
        let [kind, code] = [&failure.kind, &failure.code]
            .map(|word| if is_name(word) { word.clone() } else { String::new() });
        Self {
            status: failure.status,
            kind,
            code,
            tool: by_place().or_else(by_name).map(|name| name.flattened().to_string()),
        }
    }
}

/// Some servers put a sentence into an error's type or code, and that may quote a value or a key.
fn is_name(word: &str) -> bool {
    word.len() <= 64 && word.chars().all(|own| own.is_ascii_alphanumeric() || "_-.".contains(own))
}

impl fmt::Display for ProviderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the provider's error: {}", self.status)?;
        [&self.kind, &self.code]
            .iter()
            .filter(|word| !word.is_empty())
            .try_for_each(|word| write!(f, " {word}"))?;
        self.tool.iter().try_for_each(|tool| write!(f, ", about {tool}"))
    }
}

/// `{"status", "type", "code", "tool"}`
impl Serialize for ProviderError {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let [kind, code] = [&self.kind, &self.code].map(|word| (!word.is_empty()).then_some(word));
        row!(serializer, { "status": self.status, "type": kind, "code": code, "tool": self.tool })
    }
}
