//! The variables that a client passes on to a program from its own environment.

use std::env;
use std::ffi::OsString;

use toolwire_http::Secrets;

use super::entry::{Entry, text};
use super::formats::FORMATS;

impl Entry<'_> {
    /// `client` is the one that the user named, which counts for more than the file's format.
    pub(super) fn inherited(&self, client: Option<&str>) -> Vec<(OsString, OsString)> {
        let named =
            FORMATS.iter().find(|format| client.is_some() && format.client.as_deref() == client);
        let rule = &named.unwrap_or(self.format).inherits;
        let list = self.format.forwarding.as_ref().and_then(|keys| self.table.get(&keys.list));
        let forwarded = list.iter().flat_map(|list| list.items());
        let forwarded: Vec<&str> =
            forwarded.map(|one| text(one.get("name").unwrap_or(one))).collect();

        let is_inherited = |(name, value): &(OsString, OsString)| {
            let name = name.to_string_lossy();
            let has_credential = || {
                let mut found = Secrets::default();
                found.add_found(&name, &value.to_string_lossy());
                !found.is_empty()
            };
            let is_listed =
                |only: &Vec<String>| only.iter().any(|one| one.eq_ignore_ascii_case(&name));
            forwarded.contains(&&*name)
                || (rule.only.as_ref().is_none_or(is_listed)
                    && !rule.except.as_ref().is_some_and(|pattern| pattern.is_match(&name))
                    && (rule.credentials != Some(false) || !has_credential()))
        };
        env::vars_os().filter(is_inherited).collect()
    }
}
