//! What the gateway, the MCP proxy and the probe share: one HTTP client, compressed bodies, one
//! rule for secrets, and the writer of logs. It promises no Rust API.

pub mod coding;
pub mod credential;
mod lines;
mod secrets;

use std::error::Error;
use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder};

pub use lines::LineFile;
#[cfg(unix)]
pub use lines::make_private;
pub use secrets::{REDACTED, Secrets};

/// A client that follows no redirect, since one could take a key to another host, and that leaves
/// compressed bodies to [`coding`].
pub fn client() -> ClientBuilder {
    #[allow(deprecated, reason = "the other provider takes minutes to build")]
    let provider = rustls::crypto::ring::default_provider();
    _ = provider.install_default();
    let builder = Client::builder().no_gzip().no_deflate().no_brotli().no_zstd();
    builder.redirect(Policy::none()).connect_timeout(Duration::from_secs(20))
}

/// An error's text, with its causes.
pub fn with_causes(error: &dyn Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}"))
}
