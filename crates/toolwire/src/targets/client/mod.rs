//! Client profiles: what an MCP client does to tools on their way to a provider. `CONTRIBUTING.md`
//! describes the files.

mod naming;

use std::sync::{Arc, LazyLock};

use super::file::Profile;
use super::{Facts, Target};
use crate::diagnostics::{Error, ErrorCode};
use crate::util::{did_you_mean, listed};
pub(super) use naming::{Collisions, Naming};

const FILES: [(&str, &str); 6] = [
    ("claude-code", include_str!("../../../clients/claude-code.toml")),
    ("codex", include_str!("../../../clients/codex.toml")),
    ("gemini-cli", include_str!("../../../clients/gemini-cli.toml")),
    ("qwen-code", include_str!("../../../clients/qwen-code.toml")),
    ("opencode", include_str!("../../../clients/opencode.toml")),
    ("mcp-el", include_str!("../../../clients/mcp-el.toml")),
];

/// In a profile, this stands for the name that the client's configuration gives a server.
const SERVER: &str = "{server}";
/// Most clients do not tell a server its name, so `check` leaves room for one as long as this.
const UNKNOWN_SERVER: &str = "NAME_OF_A_SERVER";

static PROFILES: LazyLock<Vec<(&str, Profile)>> = LazyLock::new(|| {
    let read = |text| Profile::read(text).expect("the profiles parse, which a test checks");
    FILES.iter().map(|&(name, text)| (name, read(text))).collect()
});

/// An MCP client that toolwire has a profile of.
#[derive(Clone)]
pub struct Client {
    name: &'static str,
    profile: &'static Profile,
    /// The name that the client has for the server, where that is known.
    server: Option<String>,
}

impl Client {
    /// Every known client.
    pub fn all() -> impl Iterator<Item = Self> {
        PROFILES.iter().map(|(name, profile)| Self { name, profile, server: None })
    }

    /// The client with this name: its profile's, or the one that it gives itself.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::UnknownTarget`], with the nearest name.
    pub fn named(name: &str) -> Result<Self, Error> {
        let spelt = name.to_lowercase().replace(['.', ' ', '_'], "-");
        let is_named =
            |client: &Self| client.name == spelt || client.profile.aliases.contains(&spelt);
        Self::all().find(is_named).or_else(|| Self::introduced_as(name)).ok_or_else(|| {
            let names = || FILES.iter().map(|(name, _)| *name);
            let all =
                || format!("there are {}; any other client needs none", listed(names(), "and"));
            Error::new(
                ErrorCode::UnknownTarget,
                format!("there is no profile of a client `{name}`"),
            )
            .suggest(did_you_mean(name, names()).unwrap_or_else(all))
        })
    }

    /// The client that gives this name in its `clientInfo`.
    pub fn introduced_as(name: &str) -> Option<Self> {
        Self::all().find_map(|client| match client.profile.introduction.strip_suffix(SERVER) {
            Some(start) => Some(client.with_server(name.strip_prefix(start)?)),
            None => (client.profile.introduction == name).then_some(client),
        })
    }

    /// The same client, which knows the server by this name.
    #[must_use]
    pub fn with_server(self, name: &str) -> Self {
        Self { server: Some(name.to_owned()), ..self }
    }

    /// The name of its profile.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its profile as TOML, for the `[launch]` table, which only the command reads.
    pub fn profile_text(&self) -> &'static str {
        self.profile.text
    }

    /// The name that it gives in its `clientInfo`.
    pub fn introduction(&self) -> String {
        self.filled(&self.profile.introduction)
    }

    /// What it puts before the name of each tool. If the server's name is not known, this is a
    /// stand-in that only serves to leave room.
    pub fn prefix(&self) -> String {
        self.filled(&self.profile.prefix)
    }

    /// A name as this client spells it for a provider.
    pub fn spell(&self, name: &str) -> String {
        self.profile.naming.spell(name)
    }

    /// Whether it makes every name fit by itself, so that no tool is ever renamed for it.
    pub fn mends_all_names(&self) -> bool {
        self.profile.naming.mends_all()
    }

    /// Like [`prefix`](Self::prefix), but as short as it can be if the server's name is not known.
    pub fn shortest_prefix(&self) -> String {
        self.profile.prefix.replace(SERVER, self.server.as_deref().unwrap_or("s"))
    }

    /// Whether its prefix has the server's name, and it does not tell the server that name.
    pub fn hides_server_name(&self) -> bool {
        self.profile.prefix.contains(SERVER) && !self.profile.introduction.contains(SERVER)
    }

    fn filled(&self, template: &str) -> String {
        template.replace(SERVER, self.server.as_deref().unwrap_or(UNKNOWN_SERVER))
    }

    /// The targets that its users most often have behind it.
    pub fn usual_targets(&self) -> &[Target] {
        &self.profile.usual_targets
    }

    /// What to compile for when nothing is known of the provider.
    pub fn default_target(&self) -> Target {
        self.combined_with(&self.profile.default)
    }

    /// What survives both this client and the target behind it.
    pub fn combined_with(&self, target: &Target) -> Target {
        let target = self.profile.instead_of(target).unwrap_or(target);
        let facts = Facts {
            name: Some(format!("{}+{}", self.name, target.name())),
            tools: self.profile.applied_to(target),
            ..Facts::clone(&target.facts)
        };
        Target { file: target.file.clone(), facts: Arc::new(facts) }
    }
}

/// The names to list a server's tools under. A tool keeps its own, unless the client would drop it
/// or `target` would refuse it after `prefix`, and always if `must_stay` says so.
pub fn listed_names(
    client: Option<&Client>,
    names: &[&str],
    target: &Target,
    prefix: &str,
    must_stay: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    let naming = client.map_or(&Naming::AS_THEY_ARE, |client| &client.profile.naming);
    naming.assign(names, &target.tool_capabilities().tool_names, prefix, must_stay)
}
