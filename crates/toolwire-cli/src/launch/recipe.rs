//! The variables and flags that point a client at the gateway: the `[launch]` table of its profile,
//! which `CONTRIBUTING.md` describes.

use std::env;
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use indexmap::IndexMap;
use serde::Deserialize;
use toolwire::adapters::Client;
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
    ) {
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
        command.envs(self.variables.iter().map(with_key));
        if launch.upstream_model.is_some() {
            command.envs(self.variables_with_model.iter().map(with_key));
        }
        command.args(self.flags.iter().map(fill)).args(launch.arguments);
    }

    fn filled(&self, template: &str, launch: &Launch<'_>, address: &Address) -> String {
        let by_api = launch.upstream_api.and_then(|api| self.by_api.get(api.as_str()));
        let by_api = by_api.or_else(|| self.by_api.get("other"));
        let model = serde_json::Value::from(launch.upstream_model.unwrap_or_default()).to_string();
        template
            .replace("{by-api}", by_api.map_or("", String::as_str))
            .replace("{url}", &address.url())
            .replace("{url/v1}", &address.url_with_version("/v1"))
            .replace("{url/v1beta}", &address.url_with_version("/v1beta"))
            .replace("{quoted-model}", &model)
    }
}
