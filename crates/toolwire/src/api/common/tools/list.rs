//! A request's list of tools, with its groups.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Layout;
use crate::conversation::{Tool, ToolKind, ToolList, ToolName};
use crate::json::Value;

impl Layout {
    pub(crate) fn read_list(&self, place: &'static str, list: &Value) -> ToolList {
        let mut tools = Vec::with_capacity(list.one_or_many().len());
        for entry in list.one_or_many() {
            let Some((key, is_namespace)) = self.group_key(entry) else {
                tools.push(self.read_tool(entry, None, &Value::NULL));
                continue;
            };
            let (members, namespace) = (entry[key].one_or_many(), entry["name"].word());
            let namespace = namespace.filter(|_| is_namespace);
            tools.extend(members.iter().map(|tool| self.read_tool(tool, namespace.clone(), entry)));
            // Gemini takes its own tools beside the functions of one entry.
            let other = entry.members().iter().find(|(other, _)| !is_namespace && *other != key);
            if members.is_empty() || other.is_some() {
                let (kind, name) =
                    other.map_or((ToolKind::Mark, ""), |(name, _)| (ToolKind::Nameless, name));
                let (name, group) = (ToolName::new(None, name), entry.clone());
                tools.push(Tool { name, kind, json: Value::NULL, group, is_deferred: false });
            }
        }
        ToolList { place, json: list.clone(), tools, search: None }
    }

    /// Each group stands where its first tool does.
    pub(crate) fn write_list(&self, list: &ToolList) -> Value {
        let mut entries: IndexMap<_, (&Tool, Vec<Value>), RandomState> = IndexMap::default();
        for (position, tool) in list.tools.iter().enumerate() {
            let key = if tool.group.is_null() { Err(position) } else { Ok(tool.group.identity()) };
            let (_, members) = entries.entry(key).or_insert((tool, Vec::new()));
            if !tool.json.is_null() {
                members.push(tool.json.clone());
            }
        }
        let entry = |(first, members): (&Tool, Vec<Value>)| match self.group_key(&first.group) {
            None => first.json.clone(),
            Some((key, _)) if members.is_empty() && !first.group[key].one_or_many().is_empty() => {
                first.group.without(&[key])
            }
            Some((key, _)) => first.group.listing(key, members),
        };
        match list.json.with_items(entries.into_values().map(entry).collect()) {
            none if none.is_null() => Value::array([]),
            written => written,
        }
    }
}
