//! Puts a stream's payloads together into a response.

use super::calls::Calls;
use super::{Delta, Event, StreamReader};
use crate::api::common::response::{Body, ResponseFormat, refuse_error};
use crate::api::{Response, Usage};
use crate::diagnostics::Error;
use crate::json::Value;

/// A response so far.
pub(crate) struct Assembly {
    format: &'static dyn ResponseFormat,
    reader: Box<dyn StreamReader>,
    calls: Calls,
    /// Set when a payload was a whole response.
    body: Option<Value>,
    /// Whether an event has come. After that, a payload that looks like a whole response is only
    /// the stream's last word.
    is_streaming: bool,
    usage: Option<Usage>,
}

impl Assembly {
    pub(crate) fn new(format: &'static dyn ResponseFormat) -> Self {
        let (reader, calls) = (format.stream(), Calls::default());
        Self { format, reader, calls, body: None, is_streaming: false, usage: None }
    }

    /// Takes the next payload, and says what happens in it. What it adds for display goes to `deltas`.
    pub(crate) fn push(
        &mut self,
        payload: &Value,
        deltas: &mut Vec<Delta>,
    ) -> Result<Vec<Event>, Error> {
        refuse_error(payload)?;
        Usage::update(&mut self.usage, payload, self.format.usage());
        let mut events = Vec::new();
        if !self.is_streaming && self.format.is_body(payload) {
            self.body = Some(payload.clone());
            events.push(Event::End);
        } else {
            self.reader.events(payload, &mut events)?;
            self.is_streaming |= !events.is_empty();
            if events.iter().any(|event| matches!(event, Event::Text(_) | Event::CallStart(_))) {
                self.body = None;
            }
        }
        for event in &events {
            if let Event::Text(text) = event {
                deltas.push(Delta::Text(text.clone()));
            }
            self.calls.follow(event, deltas);
        }
        Ok(events)
    }

    /// `None` while the stream has not come to its end.
    pub(crate) fn response(&self, saw_done: bool) -> Option<Result<Response, Error>> {
        let body = match &self.body {
            Some(body) => Body::whole(body.clone()),
            None => self.reader.body(self.calls.settled(), saw_done)?,
        };
        Some(self.format.read(&body).map(|mut response| {
            response.usage = self.usage.clone();
            response
        }))
    }
}
