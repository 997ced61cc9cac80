//! A connection to a server, on which we can make requests of our own among a client's.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use toolwire::adapters::Tree;

use crate::message::{INTERNAL_ERROR, Message, REVISION_KEY, is_own_id, own_id};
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
    Answered(Tree),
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
    pub(crate) tools: Vec<Tree>,
    /// The first page's other fields.
    pub(crate) fields: Tree,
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
                let secrets = if message.json["error"].is_null() { &in_lists } else { &in_content };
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
        params: Tree,
        patience: Patience<'_>,
    ) -> Result<Tree, Refusal> {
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
        match &answer.json["result"] {
            result if result.is_null() => Err(Refusal::Answered(answer.json["error"].clone())),
            result => Ok(result.clone()),
        }
    }

    /// Cancels a request of our own, and says why it has no answer.
    fn give_up(&self, id: &str, method: &str) -> Error {
        match &mut *lock(&self.waiting) {
            Ok(waiting) => waiting.remove(id),
            Err(ended) => return ended.clone(),
        };
        // MCP forbids cancelling the handshake.
        if method != "initialize" {
            let params = Tree::object([("requestId", id.trim_matches('"').into())]);
            self.transport
                .send(Message::request(None, "notifications/cancelled", params), Vec::new());
        }
        Error::new("server-timeout", format!("the server did not answer `{method}` in time"))
    }

    /// Fetches every page of `tools/list`. `params` go with the request for each page.
    pub(crate) fn list_tools(
        &self,
        params: &Tree,
        patience: Patience<'_>,
    ) -> Result<Listing, Refusal> {
        const MOST_PAGES: usize = 10_000;
        // Before the revision without a handshake, servers write an empty cursor for none.
        let follows_empty_cursor = !params["_meta"][REVISION_KEY].is_null();
        let mut listing = Listing { tools: Vec::new(), fields: Tree::object([]) };
        let (mut page_params, mut cursors, mut size) = (params.clone(), HashSet::new(), 0);
        loop {
            let page = self.request("tools/list", page_params, patience)?;
            let tools = page["tools"].items();
            let tools =
                tools.ok_or_else(|| invalid("its answer to `tools/list` has no list of tools"))?;
            let tools: Vec<Tree> = tools.cloned().collect();
            let first = |tools: &[Tree]| tools.first().map(|tool| tool["name"].clone());
            // A server that meant no cursor by the empty one starts over.
            if cursors.contains("") && first(&tools) == first(&listing.tools) {
                return Ok(listing);
            }
            listing.tools.extend(tools);
            if cursors.is_empty() {
                listing.fields = page.retaining(|key, _| !matches!(key, "tools" | "nextCursor"));
            }
            let cursor = page["nextCursor"].as_str();
            let Some(cursor) = cursor.filter(|cursor| follows_empty_cursor || !cursor.is_empty())
            else {
                return Ok(listing);
            };
            page_params = params.with("cursor", cursor);
            if !cursors.insert(cursor.to_owned()) || cursors.len() > MOST_PAGES {
                return Err(invalid("its list of tools never ends"));
            }
            // The pages go on as one message.
            size += page.to_string().len();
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
            Self::Answered(error) => Message::response(id, "error", error.clone()),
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
