//! The three kinds of server.

mod http;
mod openapi;
mod stdio;
mod streamable;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use toolwire::{Endpoint, OpenApi};
use toolwire_http::Secrets;

use crate::Error;
use crate::message::Message;

/// Where tools come from.
pub struct Server {
    /// How it is reached.
    pub address: Address,
    /// What it is given, and must not pass on.
    pub secrets: Secrets,
}

/// How a server is reached.
pub enum Address {
    /// A program to talk to on stdio.
    Program(Program),
    /// A Streamable HTTP endpoint, and the headers to send it.
    Url(String, Vec<(String, String)>),
    /// An HTTP API.
    OpenApi(OpenApi, Endpoint),
}

/// How a server is started.
#[derive(Default)]
pub struct Program {
    /// Its name and its arguments.
    pub command: Vec<OsString>,
    /// Its whole environment, if that is not ours.
    pub environment: Option<Vec<(OsString, OsString)>>,
    /// Its working directory, if that is not ours.
    pub directory: Option<PathBuf>,
}

pub(crate) enum Event {
    Message(Message),
    /// The server is gone.
    Ended(Error),
}

/// Receives a server's events. It blocks while the client is slow, which holds the server back in
/// turn.
pub(crate) type Sink = Arc<dyn Fn(Event) + Send + Sync>;

/// What becomes of a child's standard error, and of noise on its standard output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stderr {
    /// It is passed on to our own standard error.
    Pass,
    /// The last lines are kept, to quote in an error.
    Keep,
}

pub(crate) trait Transport: Send + Sync {
    /// Sends a message. A failure comes back as an [`Event`]. Only HTTP transports use `headers`.
    fn send(&self, message: Message, headers: Vec<(String, String)>);

    /// Whether `headers` are sent, as they are on HTTP in the revision without a handshake.
    fn sends_headers(&self) -> bool {
        false
    }

    /// Says that no more messages will come. Answers may still arrive.
    fn hang_up(&self) {}

    /// Ends the server, or its session.
    fn close(&self) {}

    /// The last lines that the server printed, as kept under [`Stderr::Keep`].
    fn last_words(&self) -> String {
        String::new()
    }
}

impl Address {
    pub(crate) fn connect(
        self,
        secrets: Secrets,
        stderr: Stderr,
        limit: usize,
        sink: Sink,
    ) -> Result<Box<dyn Transport>, Error> {
        Ok(match self {
            Self::Program(program) => Box::new(stdio::start(program, stderr, limit, sink)?),
            Self::Url(url, headers) => {
                Box::new(streamable::connect(&url, headers, secrets, limit, sink)?)
            }
            Self::OpenApi(api, endpoint) => Box::new(openapi::serve(api, endpoint, limit, sink)?),
        })
    }
}

pub(crate) fn too_long(limit: usize) -> String {
    format!("the message exceeds the limit of {limit} bytes")
}
