//! Whom tools are compiled for: a client, a target, or both.

use toolwire::adapters::Client;
use toolwire::{Options, Target};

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
}

impl Audience {
    /// The target and the options for a client that has introduced itself as `met`.
    pub fn resolve(&self, met: Option<&Client>, options: &Options) -> (Target, Options) {
        let client = match (&self.client, met) {
            // A client may have told the server's name.
            (Some(named), Some(met)) if named.name() == met.name() => Some(met),
            (Some(named), _) => Some(named),
            (None, _) => met.filter(|_| self.target.is_none()),
        };
        let client = client.map(|client| {
            self.server_name.iter().fold(client.clone(), |client, name| client.with_server(name))
        });
        let target = match (&client, &self.target) {
            (Some(client), Some(target)) => client.combined_with(target),
            (Some(client), None) => client.default_target(),
            (None, Some(target)) => target.clone(),
            (None, None) => Target::for_model(""),
        };
        let prefix = self.prefix.clone().or_else(|| client.map(|client| client.prefix()));
        (target, options.clone().client_prefix(&prefix.unwrap_or_default()))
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
