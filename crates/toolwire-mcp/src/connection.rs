//! A connection to a server, on which we can make requests of our own among a client's.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::json;
use serde_json::value::RawValue;

use crate::message::{self, INTERNAL_ERROR, Message, object, string};
use crate::upstream::{Event, Server, Stderr, Transport};
use crate::{Error, lock};

/// How the JSON ids of our own requests start, which tells them from a client's.
const OWN_ID: &str = "\"toolwire-own-";

pub(crate) struct Connection {
    pub(crate) transport: Box<dyn Transport>,
    waiting: Arc<Mutex<Waiting>>,
    next_id: AtomicU64,
}

/// Our own requests that await an answer, by id; or, once the server is gone, the reason.
type Waiting = Result<HashMap<String, Sender<Message>>, Error>;

/// Why one of our own requests has no result.
pub(crate) enum Refusal {
    /// The server answered with this JSON-RPC error object.
    Answered(String),
    Failed(Error),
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
        let sink = move |event| match event {
            Event::Message(message)
                if message.response_id().is_some_and(|id| id.starts_with(OWN_ID)) =>
            {
                let sender = lock(&own)
                    .as_mut()
                    .ok()
                    .and_then(|waiting| waiting.remove(message.response_id()?));
                sender.map(|sender| sender.send(message));
            }
            Event::Ended(error) => {
                on_event(Event::Ended(error.clone()));
                *lock(&own) = Err(error);
            }
            event => on_event(event),
        };
        Ok(Self {
            transport: server.connect(stderr, limit, Arc::new(sink))?,
            waiting,
            next_id: AtomicU64::new(1),
        })
    }

    /// Sends a request of our own, and waits for its result.
    pub(crate) fn request(
        &self,
        method: &str,
        params: &str,
        deadline: Instant,
    ) -> Result<Box<RawValue>, Refusal> {
        let id = format!("{OWN_ID}{}\"", self.next_id.fetch_add(1, Ordering::Relaxed));
        let (sender, answer) = mpsc::channel();
        lock(&self.waiting)
            .as_mut()
            .map_err(|error| Refusal::Failed(error.clone()))?
            .insert(id.clone(), sender);
        self.transport.send(Message::request(Some(&id), method, params), Vec::new());
        let answer = answer
            .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            .map_err(|_| {
                let ended = lock(&self.waiting)
                    .as_mut()
                    .map(|waiting| waiting.remove(&id))
                    .map_err(|error| error.clone())
                    .err();
                Refusal::Failed(ended.unwrap_or_else(|| {
                    Error::new(
                        "server-timeout",
                        format!("the server did not answer `{method}` in time"),
                    )
                }))
            })?;
        let body = answer.body();
        body.result
            .map(RawValue::to_owned)
            .ok_or_else(|| Refusal::Answered(body.error.map_or("null", RawValue::get).to_owned()))
    }

    /// Fetches every page of `tools/list`. `params` go with the request for each page.
    pub(crate) fn list_tools(&self, params: &str, patience: Duration) -> Result<Listing, Refusal> {
        const MOST_PAGES: usize = 10_000;
        let (deadline, mut cursors) = (Instant::now() + patience, HashSet::new());
        let mut listing = Listing { tools: Vec::new(), fields: String::new() };
        let mut page_params = params.to_owned();
        loop {
            let result = self.request("tools/list", &page_params, deadline)?;
            let mut page = object(Some(&result));
            let tools = page
                .shift_remove("tools")
                .and_then(|tools| serde_json::from_str::<Vec<Box<RawValue>>>(tools.get()).ok());
            listing.tools.extend(
                tools.ok_or_else(|| invalid("its answer to `tools/list` has no list of tools"))?,
            );
            let cursor = string(&page, "nextCursor").filter(|cursor| !cursor.is_empty());
            page.shift_remove("nextCursor");
            if cursors.is_empty() {
                listing.fields = message::text(&page);
            }
            let Some(cursor) = cursor else { return Ok(listing) };
            page_params = message::with(params, [("cursor", &*json!(cursor).to_string())]);
            if !cursors.insert(cursor) || cursors.len() > MOST_PAGES {
                return Err(invalid("its list of tools never ends"));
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
