//! The URLs at which a started client reaches the gateway.

use std::env;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::process::Command;

/// The version in the paths of a client that takes it from its base URL.
pub(super) enum Version {
    /// That of the client's API.
    Usual,
    /// The upstream's, with its slash. It is empty if the upstream's URL has kept it.
    Upstream(String),
}

impl Version {
    /// Moves a version from the end of the upstream's URL to the client's. Some clients always send
    /// one, and the upstream would get it twice.
    pub(super) fn take_from(upstream: &mut String) -> Self {
        let end = upstream.find(['?', '#']).unwrap_or(upstream.len());
        let url = upstream[..end].trim_end_matches('/');
        // The scheme, the gap between its slashes and the host come first.
        let segments: Vec<&str> = url.split('/').skip(3).collect();
        match segments.last() {
            Some(last) if is_version(last) => {
                let (version, start) = (format!("/{last}"), url.len() - last.len() - 1);
                upstream.replace_range(start..end, "");
                Self::Upstream(version)
            }
            _ if segments.iter().copied().any(is_version) => Self::Upstream(String::new()),
            _ => Self::Usual,
        }
    }
}

/// Such as `v1`, `v4` or `v1beta`.
fn is_version(segment: &str) -> bool {
    segment.strip_prefix('v').is_some_and(|rest| {
        rest.starts_with(|first: char| first.is_ascii_digit())
            && rest.chars().all(|character| character.is_ascii_alphanumeric())
    })
}

pub(super) struct Address {
    socket: SocketAddr,
    version: Version,
}

impl Address {
    pub(super) fn new(mut socket: SocketAddr, version: Version) -> Self {
        // Not every system can connect to the address that stands for all.
        if socket.ip().is_unspecified() {
            socket.set_ip(match socket {
                SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
                SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
            });
        }
        Self { socket, version }
    }

    pub(super) fn url(&self) -> String {
        format!("http://{}", self.socket)
    }

    pub(super) fn url_with_version(&self, usual: &str) -> String {
        match &self.version {
            Version::Usual => self.url() + usual,
            Version::Upstream(version) => self.url() + version,
        }
    }

    /// A proxy would get the client's key and prompts, and could not reach the gateway. The client
    /// keeps its proxy for other hosts.
    pub(super) fn exempt_from_proxies(&self, command: &mut Command) {
        // Programs differ in which of the two they read first.
        let names = ["NO_PROXY", "no_proxy"];
        let mut lists: Vec<String> = names.iter().filter_map(|name| env::var(name).ok()).collect();
        lists.retain(|list| !list.is_empty());
        lists.dedup();
        // Many programs take `*` for all hosts only where it stands alone.
        if lists != ["*"] {
            lists.push(self.socket.ip().to_string());
        }
        command.envs(names.map(|name| (name, lists.join(","))));
    }
}
