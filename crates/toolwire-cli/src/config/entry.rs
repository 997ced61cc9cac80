//! One server of a configuration.

use super::formats::{Format, HIDDEN_TOOLS_KEYS, ONLY_TOOLS_KEYS, URL_KEYS};
use super::tree::{Data, Member, Node};

pub(crate) struct Entry<'a> {
    pub(crate) name: &'a str,
    /// The folder of the project that it is for, if the file has several.
    pub(crate) project: Option<&'a str>,
    pub(super) table: &'a Node,
    pub(super) format: &'static Format,
}

/// How a server is reached.
pub(super) enum Address<'a> {
    /// The command and then its arguments, all of them text.
    Program(Vec<&'a Node>),
    Url(&'a Member),
}

/// The text of a node that is known to hold some.
pub(super) fn text(node: &Node) -> &str {
    node.text().unwrap_or_default()
}

pub(super) fn is_toolwire(program: &str) -> bool {
    let file = program.rsplit(['/', '\\']).next().unwrap_or_default();
    file.split(['.', '@']).next() == Some("toolwire")
}

impl<'a> Entry<'a> {
    /// Its name, and its project if it has one.
    pub(crate) fn label(&self) -> String {
        let project = self.project.map(|project| format!(" (in {project})"));
        format!("{}{}", self.name, project.unwrap_or_default())
    }

    pub(crate) fn client(&self) -> Option<&'static str> {
        self.format.client.as_deref()
    }

    pub(crate) fn is_disabled(&self) -> bool {
        let flag = |key| self.table.get(key).and_then(Node::flag);
        flag("disabled") == Some(true) || flag("enabled") == Some(false)
    }

    /// Whether it runs the proxy, directly or through a launcher such as `uvx`.
    pub(crate) fn is_wrapped(&self) -> bool {
        let Ok(Address::Program(words)) = self.address() else { return false };
        words.windows(2).any(|pair| is_toolwire(text(pair[0])) && text(pair[1]) == "mcp")
    }

    /// Whether the client offers this tool to the model.
    pub(crate) fn offers(&self, tool: &str) -> bool {
        let has_tool = |list: &Node| list.items().iter().any(|name| text(name) == tool);
        self.any_of(&ONLY_TOOLS_KEYS).is_none_or(|only| has_tool(&only.value))
            && !self.any_of(&HIDDEN_TOOLS_KEYS).is_some_and(|hidden| has_tool(&hidden.value))
    }

    /// Fails with the reason, as the end of a sentence.
    pub(super) fn address(&self) -> Result<Address<'a>, String> {
        let Some(command) = self.table.get("command").filter(|command| !command.is_empty()) else {
            let url = self.any_of(&URL_KEYS).filter(|url| url.value.text().is_some());
            return url.map(Address::Url).ok_or_else(|| "it has no command and no URL".into());
        };
        if !command.members().is_empty() {
            return Err("its command is a table; write it as a string, beside `args`".into());
        }
        let arguments = self.arguments();
        if arguments.is_some_and(|list| !matches!(list.data, Data::List(_))) {
            return Err("its arguments are not a list".into());
        }
        let words = (!self.format.command_is_list).then_some(command).into_iter();
        let words: Vec<&Node> =
            words.chain(arguments.map(Node::items).unwrap_or_default()).collect();
        if words.is_empty() || words.iter().any(|word| word.text().is_none()) {
            return Err("its command or an argument is not a string".into());
        }
        Ok(Address::Program(words))
    }

    /// The list that holds a program's arguments, and in some formats the program too.
    pub(super) fn arguments(&self) -> Option<&'a Node> {
        self.table.get(if self.format.command_is_list { "command" } else { "args" })
    }

    pub(super) fn any_of(&self, keys: &[&str]) -> Option<&'a Member> {
        keys.iter()
            .filter(|key| self.table.get(key).is_some())
            .find_map(|key| self.table.member(key))
    }

    /// The members of one of its tables, such as its headers.
    pub(super) fn members_of(&self, key: &str) -> &'a [Member] {
        self.table.get(key).map(Node::members).unwrap_or_default()
    }
}
