//! The variables and flags that point a client at the gateway: the `[launch]` table of its profile,
//! which `CONTRIBUTING.md` describes.

use std::env;
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use toolwire::adapters::{Client, Tree};
use wildmatch::WildMatch;

use super::Launch;
use super::address::Address;
use crate::failure::Failure;

const FOR_OTHER_PROGRAMS: &str = include_str!("other-programs.toml");

#[derive(Deserialize)]
struct Profile {
    launch: Option<Recipe>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Recipe {
    programs: Vec<String>,
    unset: Vec<String>,
    variables: IndexMap<String, String>,
    variables_with_model: IndexMap<String, String>,
    merged: Vec<String>,
    by_api: IndexMap<String, String>,
    flags: Vec<String>,
}

impl Recipe {
    pub(super) fn of(program: &OsStr) -> Result<Self, Failure> {
        let name = Path::new(program).file_stem().unwrap_or_default();
        for client in Client::all() {
            let recipe = Self::read(client.profile_text())?;
            if recipe.programs.iter().any(|own| name.eq_ignore_ascii_case(own)) {
                return Ok(recipe);
            }
        }
        Self::read(FOR_OTHER_PROGRAMS)
    }

    fn read(text: &str) -> Result<Self, Failure> {
        let profile: Profile =
            toml::from_str(text).map_err(|error| Failure::new("invalid-target", error))?;
        Ok(profile.launch.unwrap_or_default())
    }

    pub(super) fn apply(
        &self,
        command: &mut Command,
        launch: &Launch<'_>,
        address: &Address,
        key: &str,
    ) -> Result<(), Failure> {
        for (name, _) in env::vars_os() {
            let matches = |pattern: &String| {
                WildMatch::new_case_insensitive(pattern).matches(&name.to_string_lossy())
            };
            if self.unset.iter().any(matches) {
                command.env_remove(name);
            }
        }
        let fill = |template: &String| self.filled(template, launch, address);
        // Only variables get the key, since other users can read a command line.
        let with_key = |(name, value)| (name, fill(value).replace("{key}", key));
        let with_model =
            self.variables_with_model.iter().filter(|_| launch.upstream_model.is_some());
        for (name, value) in self.variables.iter().chain(with_model).map(with_key) {
            let merged = self.user_s_json(name)?.zip(Tree::parse(&value).ok());
            command
                .env(name, merged.map_or(value, |(own, ours)| laid_over(&own, &ours).to_string()));
        }
        command.args(self.flags.iter().map(fill)).args(launch.arguments);
        Ok(())
    }

    /// The user's own settings in a variable that the launcher sets too. They may hold permissions.
    fn user_s_json(&self, name: &String) -> Result<Option<Tree>, Failure> {
        let text = env::var(name)
            .ok()
            .filter(|text| self.merged.contains(name) && !text.trim().is_empty());
        let unreadable = |_| {
            Failure::usage(format_args!(
                "{name} must be plain JSON, so that the gateway's address can be added to it"
            ))
        };
        text.map(|text| Tree::parse(&text).map_err(unreadable)).transpose()
    }

    fn filled(&self, template: &str, launch: &Launch<'_>, address: &Address) -> String {
        let by_api = launch.upstream_api.and_then(|api| self.by_api.get(api.as_str()));
        let by_api = by_api.or_else(|| self.by_api.get("other"));
        let model = Value::from(launch.upstream_model.unwrap_or_default()).to_string();
        template
            .replace("{by-api}", by_api.map_or("", String::as_str))
            .replace("{url}", &address.url())
            .replace("{url/v1}", &address.url_with_version("/v1"))
            .replace("{url/v1beta}", &address.url_with_version("/v1beta"))
            .replace("{quoted-model}", &model)
    }
}

/// Keeps the order of the user's keys, since a later permission rule overrides an earlier one.
fn laid_over(own: &Tree, ours: &Tree) -> Tree {
    if !own.is_object() || !ours.is_object() {
        return ours.clone();
    }
    ours.members().fold(own.clone(), |all, (key, value)| all.with(key, laid_over(&own[key], value)))
}
