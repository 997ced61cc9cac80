//! A connection to a server, on which we can make requests of our own among a client's.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::json;
use serde_json::value::RawValue;

use crate::message::{
    self, INTERNAL_ERROR, Message, REVISION_KEY, is_own_id, object, own_id, string,
};
use crate::redact::redacted;
use crate::upstream::{Event, Server, Stderr, Transport};
use crate::{Error, lock};

pub(crate) struct Connection {
    pub(crate) transport: Box<dyn Transport>,
    waiting: Arc<Mutex<Waiting>>,
    /// The size of the largest message.
    limit: usize,
}

/// Our own requests that await an answer, by id; or, once the server is gone, the reason.
type Waiting = Result<HashMap<String, Sender<Message>>, Error>;

/// Why one of our own requests has no result.
pub(crate) enum Refusal {
    /// The server answered with this JSON-RPC error object.
    Answered(String),
    Failed(Error),
}

/// How long an answer to our own request is waited for.
#[derive(Clone, Copy)]
pub(crate) struct Patience<'a> {
    pub(crate) deadline: Instant,
    /// Asked from time to time. Once it says no, the request is cancelled.
    pub(crate) is_wanted: &'a dyn Fn() -> bool,
}

/// All pages of a list of tools.
pub(crate) struct Listing {
    pub(crate) tools: Vec<Box<RawValue>>,
    /// The first page's other fields.
    pub(crate) fields: String,
}

impl Connection {
    /// Connects to a server. `on_event` gets every event except the answers to our own requests.
    pub(crate) fn open(
        server: Server,
        stderr: Stderr,
        limit: usize,
        on_event: impl Fn(Event) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let waiting = Arc::new(Mutex::new(Waiting::Ok(HashMap::new())));
        let own = Arc::clone(&waiting);
        let Server { address, secrets } = server;
        let (in_content, in_lists) = (secrets.clone(), secrets.long_ones());
        let sink = move |event| match event {
            Event::Message(message) if message.response_id().is_some_and(is_own_id) => {
                let sender = lock(&own)
                    .as_mut()
                    .ok()
                    .and_then(|waiting| waiting.remove(message.response_id()?));
                let secrets = if message.body().error.is_some() { &in_content } else { &in_lists };
                sender.map(|sender| sender.send(redacted(message, secrets)));
            }
            Event::Message(message) => on_event(Event::Message(redacted(message, &in_content))),
            Event::Ended(error) => {
                on_event(Event::Ended(error.clone()));
                *lock(&own) = Err(error);
            }
        };
        let transport = address.connect(secrets, stderr, limit, Arc::new(sink))?;
        Ok(Self { transport, waiting, limit })
    }

    /// Sends a request of our own, and waits for its result.
    pub(crate) fn request(
        &self,
        method: &str,
        params: &str,
        patience: Patience<'_>,
    ) -> Result<Box<RawValue>, Refusal> {
        let (id, (sender, answers)) = (own_id(), mpsc::channel());
        lock(&self.waiting)
            .as_mut()
            .map_err(|error| Refusal::Failed(error.clone()))?
            .insert(id.clone(), sender);
        self.transport.send(Message::request(Some(&id), method, params), Vec::new());
        let answer = loop {
            match answers.recv_timeout(Duration::from_millis(50)) {
                Ok(answer) => break answer,
                Err(RecvTimeoutError::Timeout)
                    if Instant::now() < patience.deadline && (patience.is_wanted)() => {}
                Err(_) => return Err(Refusal::Failed(self.give_up(&id, method))),
            }
        };
        let body = answer.body();
        body.result
            .map(RawValue::to_owned)
            .ok_or_else(|| Refusal::Answered(body.error.map_or("null", RawValue::get).to_owned()))
    }

    /// Cancels a request of our own, and says why it has no answer.
    fn give_up(&self, id: &str, method: &str) -> Error {
        match &mut *lock(&self.waiting) {
            Ok(waiting) => waiting.remove(id),
            Err(ended) => return ended.clone(),
        };
        // MCP forbids cancelling the handshake.
        if method != "initialize" {
            let params = format!("{{\"requestId\":{id}}}");
            self.transport
                .send(Message::request(None, "notifications/cancelled", params), Vec::new());
        }
        Error::new("server-timeout", format!("the server did not answer `{method}` in time"))
    }

    /// Fetches every page of `tools/list`. `params` go with the request for each page.
    pub(crate) fn list_tools(
        &self,
        params: &str,
        patience: Patience<'_>,
    ) -> Result<Listing, Refusal> {
        const MOST_PAGES: usize = 10_000;
        // Before the revision without a handshake, servers write an empty cursor for none.
        let follows_empty_cursor = params.contains(REVISION_KEY);
        let mut listing = Listing { tools: Vec::new(), fields: String::new() };
        let (mut page_params, mut cursors, mut size) = (params.to_owned(), HashSet::new(), 0);
        loop {
            let result = self.request("tools/list", &page_params, patience)?;
            let mut page = object(Some(&result));
            let tools = page
                .shift_remove("tools")
                .and_then(|tools| serde_json::from_str::<Vec<Box<RawValue>>>(tools.get()).ok())
                .ok_or_else(|| invalid("its answer to `tools/list` has no list of tools"))?;
            let first = |tools: &[Box<RawValue>]| {
                string(&object(tools.first().map(|tool| &**tool)), "name")
            };
            // A server that meant no cursor by the empty one starts over.
            if cursors.contains("") && first(&tools) == first(&listing.tools) {
                return Ok(listing);
            }
            listing.tools.extend(tools);
            let cursor = string(&page, "nextCursor");
            page.shift_remove("nextCursor");
            if cursors.is_empty() {
                listing.fields = message::text(&page);
            }
            let Some(cursor) = cursor.filter(|cursor| follows_empty_cursor || !cursor.is_empty())
            else {
                return Ok(listing);
            };
            page_params = message::with(params, [("cursor", &*json!(cursor).to_string())]);
            if !cursors.insert(cursor) || cursors.len() > MOST_PAGES {
                return Err(invalid("its list of tools never ends"));
            }
            // The pages go on as one message.
            size += result.get().len();
            if size > self.limit {
                return Err(invalid(&format!(
                    "its list of tools goes on past {} bytes",
                    self.limit
                )));
            }
        }
    }
}

fn invalid(what: &str) -> Refusal {
    Refusal::Failed(Error::new("server-error", format!("the server is at fault: {what}")))
}

impl Refusal {
    pub(crate) fn to_response(&self, id: &str) -> Message {
        match self {
            Self::Answered(error) => Message::response(id, "error", error),
            Self::Failed(error) => Message::error(id, INTERNAL_ERROR, error),
        }
    }

    pub(crate) fn into_error(self) -> Error {
        match self {
            Self::Answered(error) => {
                Error::new("server-error", format!("the server answered {error:.1000}"))
            }
            Self::Failed(error) => error,
        }
    }
}
