//! Asks a live server for its tools.

use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;
use toolwire::adapters::Tree;

use crate::connection::{Connection, Listing, Patience, Refusal};
use crate::message::{
    CLIENT_KEY, METHOD_NOT_FOUND, Message, NEW_REVISION, OLD_REVISION, REVISION_KEY,
};
use crate::upstream::{Event, Stderr};
use crate::{Error, MAX_MESSAGE_BYTES, Server, lock};

/// The result of `tools/list` with all its pages, as JSON. The server is not left running.
///
/// # Errors
///
/// When the server does not start, fails, or takes longer than `patience`. The error includes the
/// last lines that the server printed.
pub fn list_tools(server: Server, client_name: &str, patience: Duration) -> Result<String, Error> {
    let secrets = server.secrets.clone();
    let shared: Arc<OnceLock<Weak<Connection>>> = Arc::default();
    let back = Arc::clone(&shared);
    let on_event = move |event| {
        if let (Event::Message(message), Some(connection)) =
            (event, back.get().and_then(Weak::upgrade))
            && let Some(id) = message.request_id()
        {
            let answer = if message.is("ping") {
                Message::result(id, Tree::object([]))
            } else {
                Message::error(id, METHOD_NOT_FOUND, "not supported")
            };
            thread::spawn(move || connection.transport.send(answer, Vec::new()));
        }
    };
    let connection = Arc::new(Connection::open(server, Stderr::Keep, MAX_MESSAGE_BYTES, on_event)?);
    close_on_signal(shared.get_or_init(|| Arc::downgrade(&connection)).clone());
    let listing = ask(&connection, client_name, patience).map_err(Refusal::into_error);
    connection.transport.close();
    match (listing, secrets.hide_every_part(&connection.transport.last_words())) {
        (Ok(listing), _) => Ok(Tree::object([("tools", Tree::array(listing.tools))]).to_string()),
        (Err(error), words) if words.is_empty() => Err(error),
        (Err(error), words) => {
            Err(Error::new(error.code, format!("{error}; it last printed:\n{words}")))
        }
    }
}

/// A server has a process group of its own, which the terminal's Ctrl-C does not reach.
fn close_on_signal(connection: Weak<Connection>) {
    static OPEN: Mutex<Vec<Weak<Connection>>> = Mutex::new(Vec::new());
    lock(&OPEN).push(connection);
    // Only the first handler is taken, and it serves all connections.
    _ = ctrlc::set_handler(|| {
        lock(&OPEN).iter().filter_map(Weak::upgrade).for_each(|open| open.transport.close());
        std::process::exit(130);
    });
}

/// Lists the tools in either protocol revision. The `initialize` handshake is tried first, because
/// an old server may never answer a request that it does not expect.
fn ask(connection: &Connection, client_name: &str, patience: Duration) -> Result<Listing, Refusal> {
    let patience = Patience { deadline: Instant::now() + patience, is_wanted: &|| true };
    let info = json!({"name": client_name, "version": env!("CARGO_PKG_VERSION")});
    let handshake =
        json!({"protocolVersion": OLD_REVISION, "capabilities": {}, "clientInfo": info});
    match connection.request("initialize", Tree::of(&handshake), patience) {
        Ok(_) => {
            connection.transport.send(
                Message::request(None, "notifications/initialized", Tree::object([])),
                Vec::new(),
            );
            connection.list_tools(&Tree::object([]), patience)
        }
        Err(Refusal::Answered(_)) => {
            let meta = json!({REVISION_KEY: NEW_REVISION, "io.modelcontextprotocol/clientCapabilities": {},
                CLIENT_KEY: info});
            connection.list_tools(&Tree::of(&json!({"_meta": meta})), patience)
        }
        Err(failure) => Err(failure),
    }
}
