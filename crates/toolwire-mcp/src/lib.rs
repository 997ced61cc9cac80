//! The MCP client and proxy of the `toolwire` command. It promises no Rust API.
//!
//! Messages are passed on as the text that they came as. Only `tools/list` and `tools/call` are
//! rewritten, so nothing that this crate does not know can be lost.

mod client;
mod connection;
mod lines;
mod message;
mod proxy;
mod redact;
mod upstream;

use std::fmt::{self, Display};
use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use client::list_tools;
pub use proxy::{Audience, Settings};
pub use upstream::{Address, Program, Server};

/// The largest message, unless the user sets another size.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// Why the connection to a server failed or ended.
#[derive(Clone, Debug)]
pub struct Error {
    /// A stable name.
    pub code: &'static str,
    /// The cause.
    pub message: String,
}

impl Error {
    fn new(code: &'static str, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Prints one line to standard error, with control characters escaped.
/// Unlike `eprintln!`, this does not panic if that is closed.
fn say(message: impl Display) {
    _ = writeln!(std::io::stderr(), "{}", toolwire::adapters::inert(&message.to_string()));
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
