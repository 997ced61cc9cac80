//! Finds the secrets that are written in a configuration, to keep them off the terminal.

use toolwire_mcp::Secrets;

use super::Configuration;
use super::tree::Node;

impl Configuration {
    pub(crate) fn secrets(&self) -> Secrets {
        let mut secrets = Secrets::default();
        add_all(&self.root, "", &mut secrets);
        secrets
    }
}

/// `name` is the node's key, or in a list the option before it.
fn add_all(node: &Node, name: &str, secrets: &mut Secrets) {
    if let Some(text) = node.text() {
        secrets.add_from_url(text);
        // An argument may be `--token=…`, `KEY=…` or `Authorization: …`.
        let inner = text.split_once(['=', ':']).filter(|(_, rest)| !rest.starts_with("//"));
        for (name, value) in [(name, text)].into_iter().chain(inner) {
            if !names_a_variable(value) {
                secrets.add_if_credential(name, value);
            }
        }
    }
    node.members().iter().for_each(|member| add_all(&member.value, &member.key, secrets));
    let mut option = "";
    for item in node.items() {
        add_all(item, option, secrets);
        option = item
            .text()
            .filter(|text| text.starts_with('-') && !text.contains('='))
            .unwrap_or_default();
    }
}

/// Whether a value is like `SHOP_TOKEN`, `Bearer $TOKEN`, `${input:key}` or `{env:KEY}`.
fn names_a_variable(value: &str) -> bool {
    let word = value.rsplit(' ').next().unwrap_or_default().trim_start_matches('$');
    (word.starts_with('{') && word.ends_with('}') && !word.contains(['"', '-']))
        || word.chars().all(|c| c.is_ascii_uppercase() || c == '_')
}
