//! The tools that a text may call.

use std::sync::Arc;

use super::forms::FORMS;
use crate::conversation::Call;
use crate::facade::{CompiledTool, CompiledTools};
use crate::util::Text;

/// With the default, no tool is known, and only markers tell a call.
#[derive(Default)]
pub(crate) struct Offered {
    pub(crate) functions: Option<Arc<CompiledTools>>,
    /// The only tools that may be called, unless it is empty.
    pub(crate) chosen: Vec<Text>,
    pub(crate) is_one_call: bool,
    /// Whether the prompt demands a call, so that JSON which is cut off before its name is one too.
    pub(crate) is_demanded: bool,
}

impl Offered {
    pub(super) fn knows(&self, name: &str) -> bool {
        self.functions.as_ref().is_some_and(|tools| tools.has(name))
    }

    pub(super) fn allows(&self, name: &str) -> bool {
        let wire_name = || self.function(name).map_or(name, CompiledTool::wire_name);
        self.chosen.is_empty() || self.chosen.contains(&wire_name().into())
    }

    pub(super) fn function(&self, name: &str) -> Option<&CompiledTool> {
        self.functions.as_ref()?.tool_of(&Call::new(name, "")).ok().map(|(tool, _)| tool)
    }

    /// A name without the prefix and the counter that a family puts around it.
    pub(super) fn plain<'a>(&self, name: &'a str) -> &'a str {
        let plain = unprefixed(name);
        let counted = plain.rsplit_once(':').filter(|(_, counter)| counter.parse::<u32>().is_ok());
        let plain = counted.map_or(plain, |(plain, _)| plain);
        [name, plain]
            .into_iter()
            .find(|own| self.knows(own))
            .or_else(|| self.in_bare_id(name))
            .unwrap_or(plain)
    }

    /// The one tool that fits `functions.read:5` after that has lost its marks, as it does once a client
    /// has stripped them from the history.
    fn in_bare_id<'a>(&self, id: &'a str) -> Option<&'a str> {
        let rest = id.strip_prefix("functions")?;
        let rest = rest.strip_prefix(['.', '_', '-']).unwrap_or(rest);
        let letters = rest.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        let names = (letters..rest.len()).map(|end| rest[..end].trim_end_matches([':', '_', '-']));
        let mut fitting = names.filter(|name| self.knows(name));
        fitting.next().filter(|_| fitting.next().is_none())
    }

    /// Whether more letters could make this the name of a tool.
    pub(super) fn may_begin(&self, start: &str) -> bool {
        let functions = self.functions.iter().flat_map(|tools| tools.iter());
        let names = functions.flat_map(|tool| [tool.wire_name(), tool.full_name()]);
        let mut names = names.chain(FORMS.name_prefixes.iter().copied());
        let plain = unprefixed(start);
        let uncounted = plain.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(':');
        uncounted.is_some_and(|name| self.knows(name))
            || names.any(|name| name.starts_with(start) || name.starts_with(plain))
    }
}

fn unprefixed(name: &str) -> &str {
    FORMS.name_prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name)
}
