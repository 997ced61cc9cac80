//! The proxy: a client on stdio, and a server behind it.
//!
//! One thread reads the client and one the server, and each writes straight to the other side. So
//! nothing queues up: a slow reader holds the writer back, as on a direct connection. A third
//! thread takes the calls that must wait for a list of tools. Each `tools/list` has a thread of its
//! own, so that one which the server never answers holds up nothing.

mod audience;
mod catalog;
mod mirrored;
mod nulls;
mod tools;

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use toolwire::Options;
use toolwire::adapters::Client;
use toolwire_http::LineFile;

use crate::connection::Connection;
use crate::lines::{Line, read_line};
use crate::message::{INTERNAL_ERROR, INVALID_REQUEST, Message};
use crate::upstream::{Event, Stderr, too_long};
use crate::{Error, Server, lock};
pub use audience::Audience;
use catalog::Catalog;

const MOST_PENDING: usize = 4096;
/// The lists that are fetched at the same time. Further ones wait among the calls.
const MOST_LISTS: usize = 4;

/// What the proxy does.
pub struct Settings {
    /// Whom tools are compiled for.
    pub audience: Audience,
    /// How they are compiled and decoded.
    pub options: Options,
    /// Whether the tool with this name is listed. A tool that is not listed cannot be called.
    pub keeps: Box<dyn Fn(&str) -> bool + Send + Sync>,
    /// Whether to give structured content, links and resources as text too.
    pub plain_results: bool,
    /// Whether to list the tools' output schemas.
    pub output_schemas: bool,
    /// Where each call is logged.
    pub log: Option<LineFile>,
    /// The largest message in either direction.
    pub max_message_bytes: usize,
}

struct Proxy {
    settings: Settings,
    /// The client, once it has given its name: `None` for one without a profile.
    client: OnceLock<Option<Client>>,
    /// The name that the server has given itself.
    server: OnceLock<String>,
    state: Mutex<State>,
    output: Mutex<Box<dyn Write + Send>>,
    endings: Sender<Ending>,
}

#[derive(Default)]
struct State {
    catalog: Option<Arc<Catalog>>,
    /// How often the server's list has changed. A list that was fetched across a change is not
    /// kept.
    list_changes: u64,
    /// The methods of the client's requests that have no answer yet, by id.
    pending: HashMap<String, String>,
    /// The answers that are no longer pending, and not yet written.
    writing: usize,
    /// The requests that wait for the worker thread, or that it is handling.
    queued: usize,
    /// The lists that are being fetched on threads of their own.
    lists: usize,
}

enum Ending {
    ClientGone,
    /// A signal has come, or the client no longer reads.
    Stopped,
    ServerGone(Error),
}

impl Settings {
    /// Serves on standard input and output until the client or the server goes.
    ///
    /// # Errors
    ///
    /// When the server cannot be started, or is the first to go.
    pub fn serve(self, server: Server) -> Result<(), Error> {
        self.serve_on(BufReader::new(io::stdin()), io::stdout(), server)
    }

    /// Like [`serve`](Self::serve), for a client on other pipes.
    ///
    /// # Errors
    ///
    /// As for [`serve`](Self::serve).
    pub fn serve_on(
        self,
        input: impl BufRead + Send + 'static,
        output: impl Write + Send + 'static,
        server: Server,
    ) -> Result<(), Error> {
        let (sender, endings) = mpsc::channel();
        let (on_signal, limit) = (sender.clone(), self.max_message_bytes);
        _ = ctrlc::set_handler(move || _ = on_signal.send(Ending::Stopped));
        let proxy = Arc::new(Proxy {
            settings: self,
            client: OnceLock::new(),
            server: OnceLock::new(),
            state: Mutex::default(),
            output: Mutex::new(Box::new(output)),
            endings: sender,
        });
        let listener = Arc::clone(&proxy);
        let connection = Arc::new(Connection::open(server, Stderr::Pass, limit, move |event| {
            listener.on_server_event(event)
        })?);

        let (queue, queued) = mpsc::channel();
        let (reader, worker) =
            ((proxy.clone(), connection.clone()), (proxy.clone(), connection.clone()));
        thread::spawn(move || reader.0.read_client(input, &reader.1, &queue));
        thread::spawn(move || worker.0.work(&worker.1, &queued));

        let ending = match endings.recv() {
            Ok(Ending::ClientGone) => proxy.wind_down(&connection, &endings),
            other => other.ok(),
        };
        connection.transport.close();
        let error = match ending {
            Some(Ending::ServerGone(error)) => Some(error),
            _ => None,
        };
        proxy.fail_pending(error.as_ref().map_or("the proxy was ended", |error| &error.message));
        error.map_or(Ok(()), Err)
    }
}

impl Proxy {
    fn read_client(
        self: &Arc<Self>,
        mut input: impl BufRead,
        connection: &Arc<Connection>,
        queue: &Sender<Message>,
    ) {
        let limit = self.settings.max_message_bytes;
        while let Some(line) = read_line(&mut input, limit) {
            match line {
                Line::Text(text) if text.trim().is_empty() => {}
                Line::Text(text) => match Message::parse_all(text.trim_start_matches('\u{FEFF}')) {
                    Ok(messages) => messages
                        .into_iter()
                        .for_each(|message| self.on_client_message(connection, queue, message)),
                    Err((code, cause)) => self.write(&Message::error("null", code, cause)),
                },
                Line::TooLong(Some(Message { id: Some(id), method: None, .. })) => {
                    connection
                        .transport
                        .send(Message::error(&id, INTERNAL_ERROR, too_long(limit)), Vec::new());
                }
                Line::TooLong(message) => {
                    let id = message.and_then(|message| message.id);
                    self.write(&Message::error(
                        id.as_deref().unwrap_or("null"),
                        INVALID_REQUEST,
                        too_long(limit),
                    ));
                }
            }
        }
        _ = self.endings.send(Ending::ClientGone);
    }

    fn on_client_message(
        self: &Arc<Self>,
        connection: &Arc<Connection>,
        queue: &Sender<Message>,
        message: Message,
    ) {
        self.meet_client(&message);
        let (is_call, mut state) = (message.is("tools/call"), lock(&self.state));
        let (Some(id), Some(method)) = (message.id.clone(), &message.method) else {
            message.cancelled_id().map(|id| state.pending.remove(&id));
            drop(state);
            // A `tools/call` without an id is dropped, since it would reach the server unvalidated.
            if !is_call {
                connection.transport.send(message, Vec::new());
            }
            return;
        };
        if state.pending.len() == MOST_PENDING {
            drop(state);
            return self.write(&Message::error(
                &id,
                INTERNAL_ERROR,
                format!("{MOST_PENDING} requests are already waiting"),
            ));
        }
        state.pending.insert(id.clone(), method.clone());
        if message.is("tools/list") && state.lists < MOST_LISTS {
            state.lists += 1;
            let (proxy, connection) = (Arc::clone(self), Arc::clone(connection));
            thread::spawn(move || {
                proxy.list(&connection, &id, &message);
                lock(&proxy.state).lists -= 1;
            });
            return;
        }
        // A call must not overtake an earlier one that waits for the list.
        let catalog = state.catalog.clone().filter(|_| is_call && state.queued == 0);
        let must_wait = message.is("tools/list") || (is_call && catalog.is_none());
        state.queued += usize::from(must_wait);
        drop(state);
        match catalog {
            Some(catalog) => self.call(connection, &catalog, &id, message),
            None if must_wait => _ = queue.send(message),
            None => connection.transport.send(message, Vec::new()),
        }
    }

    /// Notes the first name that the client gives. Calls are decoded by the list that it was shown,
    /// so a later name changes nothing.
    fn meet_client(&self, message: &Message) {
        if self.client.get().is_none()
            && let Some(name) = message.client_name()
            && let Some(client) = self.client.get_or_init(|| Client::introduced_as(name))
        {
            self.settings.audience.advise(client);
        }
    }

    fn work(&self, connection: &Connection, queued: &Receiver<Message>) {
        for request in queued {
            let id = request.id.clone().unwrap_or_default();
            if request.is("tools/call") {
                self.fetch_and_call(connection, &id, request)
            } else {
                self.list(connection, &id, &request)
            }
            lock(&self.state).queued -= 1;
        }
    }

    fn on_server_event(&self, event: Event) {
        let message = match event {
            Event::Message(message) => message,
            Event::Ended(error) => {
                return self.endings.send(Ending::ServerGone(error)).unwrap_or_default();
            }
        };
        if message.is("notifications/tools/list_changed") {
            let mut state = lock(&self.state);
            (state.catalog, state.list_changes) = (None, state.list_changes + 1);
        }
        let method =
            message.response_id().and_then(|id| lock(&self.state).pending.get(id).cloned());
        self.answer(match method.as_deref().unwrap_or_default() {
            "tools/call" | "tasks/result" if self.settings.plain_results => {
                Self::plain_result(message)
            }
            "initialize" | "server/discover" => {
                self.note_server(&message);
                message
            }
            method if method.ends_with("/list") && message.json["result"].is_object() => {
                let result = nulls::without_nulls(&message.json["result"]);
                message.with("result", result)
            }
            _ => message,
        });
    }

    fn answer(&self, message: Message) {
        // The id is freed first, since the client may use it again as soon as it has the answer.
        let mut state = lock(&self.state);
        message.response_id().map(|id| state.pending.remove(id));
        state.writing += 1;
        drop(state);
        self.write(&message);
        lock(&self.state).writing -= 1;
    }

    fn write(&self, message: &Message) {
        // Standard output is flushed at each line end.
        if lock(&self.output).write_all((message.text() + "\n").as_bytes()).is_err() {
            _ = self.endings.send(Ending::Stopped);
        }
    }

    /// Answers every pending request with an error. It writes on a thread, so that a client that
    /// has stopped reading cannot block the exit.
    fn fail_pending(self: Arc<Self>, cause: &str) {
        let (cause, (sender, told)) = (cause.to_owned(), mpsc::channel());
        thread::spawn(move || {
            let pending = std::mem::take(&mut lock(&self.state).pending);
            pending.keys().for_each(|id| self.write(&Message::error(id, INTERNAL_ERROR, &cause)));
            _ = sender.send(());
        });
        _ = told.recv_timeout(Duration::from_secs(2));
    }

    /// After the client closes its end, waits a while for the answers to its pending requests. A
    /// client may pipe its requests in and close at once.
    fn wind_down(&self, connection: &Connection, endings: &Receiver<Ending>) -> Option<Ending> {
        let wait = |seconds, is_done: fn(&State) -> bool| {
            let deadline = Instant::now() + Duration::from_secs(seconds);
            while !is_done(&lock(&self.state)) && Instant::now() < deadline {
                if let Ok(ending) = endings.recv_timeout(Duration::from_millis(5)) {
                    return Some(ending);
                }
            }
            None
        };
        let is_answered = |state: &State| {
            state.writing == 0
                && state.pending.values().all(|method| method == "subscriptions/listen")
        };
        let ending = wait(10, |state| state.queued + state.lists == 0).or_else(|| {
            connection.transport.hang_up();
            wait(3, is_answered)
        });
        ending.filter(|_| !is_answered(&lock(&self.state)))
    }
}
