//! Whom tools are compiled for: a client, a target, or both.

use toolwire::Target;
use toolwire::adapters::{Client, listed_names};
use wildmatch::WildMatch;

use crate::say;

/// What the user said of the client and of the provider behind it.
#[derive(Clone)]
pub struct Audience {
    /// The client. Without this or a target, the proxy goes by the name that the client gives.
    pub client: Option<Client>,
    /// The provider.
    pub target: Option<Target>,
    /// What the client puts before each name, in place of what its profile says.
    pub prefix: Option<String>,
    /// The name that the client has for the server.
    pub server_name: Option<String>,
    /// Patterns for the tools that keep their names whatever becomes of them, since a permission
    /// names them.
    pub kept_names: Vec<String>,
}

impl Audience {
    /// The client, given the one that has introduced itself.
    fn client(&self, met: Option<&Client>) -> Option<Client> {
        let client = match (&self.client, met) {
            // A client may have told the server's name.
            (Some(named), Some(met)) if named.name() == met.name() => met,
            (named, met) => named.as_ref().or(met)?,
        };
        Some(match &self.server_name {
            Some(name) => client.clone().with_server(name),
            None => client.clone(),
        })
    }

    fn behind(&self, client: &Client) -> Target {
        match &self.target {
            Some(target) => client.combined_with(target),
            None => client.default_target(),
        }
    }

    /// What schemas are compiled for. A target that is named alone gives every client the same.
    pub(super) fn target(&self, met: Option<&Client>) -> Target {
        match (self.client(met), &self.target) {
            (_, Some(target)) if self.client.is_none() => target.clone(),
            (Some(client), _) => self.behind(&client),
            (None, _) => Target::for_model(""),
        }
    }

    /// The name to list each tool under. A client's profile counts here even where it does not for
    /// schemas, since its permissions depend on the names.
    pub fn listed_names(&self, met: Option<&Client>, names: &[&str]) -> Vec<String> {
        let client = self.client(met);
        let own_prefix = client.as_ref().map(Client::shortest_prefix);
        let prefix = self.prefix.clone().or(own_prefix).unwrap_or_default();
        let patterns: Vec<_> = self.kept_names.iter().map(|one| WildMatch::new(one)).collect();
        let must_stay = |name: &str| {
            let spelt = |name: &str| client.as_ref().map_or(name.to_owned(), |one| one.spell(name));
            let forms = [name.to_owned(), spelt(name), spelt(&format!("{prefix}{name}"))];
            patterns.iter().any(|pattern| forms.iter().any(|form| pattern.matches(form)))
        };
        let target = client.as_ref().map_or_else(|| self.target(None), |one| self.behind(one));
        listed_names(client.as_ref(), names, &target, &prefix, &must_stay)
    }

    /// Whether a target was named that would do better together with the client's profile.
    pub fn hides_profile(&self) -> bool {
        self.client.is_none() && self.target.as_ref().is_some_and(|one| one.name() != "portable")
    }

    pub(super) fn advise(&self, met: &Client) {
        if self.hides_profile() {
            let name = met.name();
            say(format_args!(
                "note: add `--client {name}`, so that the tools also survive this client"
            ));
        }
    }
}
