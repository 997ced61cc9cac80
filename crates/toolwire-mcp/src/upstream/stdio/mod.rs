//! A server that is a program, on stdio.
//!
//! A client may open with `server/discover`, and some servers exit on any first message but
//! `initialize`. Such a server is started once more, and the client is told that the method is
//! unknown, so that it goes on with the handshake.

mod child;
#[cfg(unix)]
mod watchdog;

use std::sync::{Arc, Mutex, Weak};

use super::{Event, Program, Sink, Stderr, Transport};
use crate::message::{METHOD_NOT_FOUND, Message};
use crate::{Error, lock};
use child::Child;

const DISCOVER: &str = "server/discover";
/// A client that sends more than this without a result is past its opening.
const LONGEST_OPENING: usize = 16;

pub(super) struct Stdio {
    program: Program,
    stderr: Stderr,
    limit: usize,
    sink: Sink,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    child: Option<Arc<Child>>,
    opening: Opening,
    has_hung_up: bool,
}

#[derive(Default)]
enum Opening {
    #[default]
    NothingSent,
    /// The first message was `server/discover`, and no result has come. These have no answer yet.
    Discovering(Vec<Message>),
    Over,
}

pub(super) fn start(
    program: Program,
    stderr: Stderr,
    limit: usize,
    sink: Sink,
) -> Result<Arc<Stdio>, Error> {
    let server = Arc::new(Stdio { program, stderr, limit, sink, state: Mutex::default() });
    lock(&server.state).child = Some(server.spawn()?);
    Ok(server)
}

impl Stdio {
    fn spawn(self: &Arc<Self>) -> Result<Arc<Child>, Error> {
        let server = Arc::downgrade(self);
        let sink = move |event| {
            if let Some(server) = Weak::upgrade(&server) {
                server.on_event(event);
            }
        };
        child::start(&self.program, self.stderr, self.limit, Arc::new(sink))
    }

    fn on_event(self: &Arc<Self>, event: Event) {
        let mut state = lock(&self.state);
        let mut events = Vec::new();
        match (event, &mut state.opening) {
            (Event::Ended(_), Opening::Discovering(unanswered)) => {
                let unanswered = std::mem::take(unanswered);
                events = self.restart(&mut state, unanswered);
            }
            (Event::Message(answer), Opening::Discovering(unanswered))
                if answer.response_id().is_some() =>
            {
                unanswered.retain(|sent| sent.request_id() != answer.response_id());
                if !answer.json["result"].is_null() {
                    state.opening = Opening::Over;
                }
                events.push(Event::Message(answer));
            }
            (event, _) => events.push(event),
        }
        drop(state);
        events.into_iter().for_each(|event| (self.sink)(event));
    }

    /// Starts the program again, and gives what the client is to be told.
    fn restart(self: &Arc<Self>, state: &mut State, unanswered: Vec<Message>) -> Vec<Event> {
        state.opening = Opening::Over;
        if let Some(old) = &state.child {
            old.close();
        }
        let child = match self.spawn() {
            Ok(child) => state.child.insert(child),
            Err(error) => return vec![Event::Ended(error)],
        };
        let mut events = Vec::new();
        for message in unanswered {
            match message.request_id() {
                Some(id) if message.is(DISCOVER) => {
                    let cause = "the server takes only the `initialize` handshake";
                    events.push(Event::Message(Message::error(id, METHOD_NOT_FOUND, cause)));
                }
                _ if message.cancelled_id().is_some() => {}
                _ => child.send(message),
            }
        }
        if state.has_hung_up {
            child.hang_up();
        }
        events
    }

    /// Changes the state, and gives the child. Writing to that may block, so the lock is let go.
    fn child_after(&self, change: impl FnOnce(&mut State)) -> Option<Arc<Child>> {
        let mut state = lock(&self.state);
        change(&mut state);
        state.child.clone()
    }
}

impl Opening {
    fn note(&mut self, message: &Message) {
        match self {
            Self::NothingSent if message.is(DISCOVER) => {
                *self = Self::Discovering(vec![message.clone()]);
            }
            // A call may have run, and so must never be sent again.
            Self::Discovering(sent)
                if sent.len() < LONGEST_OPENING && !message.is("tools/call") =>
            {
                sent.push(message.clone());
            }
            _ => *self = Self::Over,
        }
    }
}

impl Transport for Arc<Stdio> {
    fn send(&self, message: Message, _: Vec<(String, String)>) {
        if let Some(child) = self.child_after(|state| state.opening.note(&message)) {
            child.send(message);
        }
    }

    fn hang_up(&self) {
        if let Some(child) = self.child_after(|state| state.has_hung_up = true) {
            child.hang_up();
        }
    }

    fn close(&self) {
        if let Some(child) = self.child_after(|state| state.opening = Opening::Over) {
            child.close();
        }
    }

    fn last_words(&self) -> String {
        lock(&self.state).child.as_ref().map(|child| child.last_words()).unwrap_or_default()
    }
}
