//! A server on Streamable HTTP, in the revisions with a handshake and in those without.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url};
use toolwire::adapters::SseDecoder;

use super::http::{Http, describe, header, read_body};
use super::{Event, Sink, Transport, too_long};
use crate::message::{INTERNAL_ERROR, Message, object, string};
use crate::{Error, lock, say};

pub(super) struct Streamable {
    http: Http,
    url: Url,
    headers: HeaderMap,
    limit: usize,
    sink: Sink,
    session: Mutex<Session>,
}

/// What a handshake settled.
#[derive(Clone, Default)]
struct Session {
    id: Option<String>,
    revision: Option<String>,
}

/// A stream of events, which may be resumed on a new connection.
#[derive(Default)]
struct Events {
    decoder: SseDecoder,
    last_id: Option<String>,
}

/// Whether one request failed, or the whole connection is over.
enum Failure {
    Request(String),
    Server(Error),
}

pub(super) fn connect(
    url: &str,
    headers: Vec<(String, String)>,
    limit: usize,
    sink: Sink,
) -> Result<Arc<Streamable>, Error> {
    let url = Url::parse(url).ok().filter(|url| url.scheme().starts_with("http"));
    let url =
        url.ok_or_else(|| Error::new("usage", "the URL must start with http:// or https://"))?;
    let pair = |(name, value): (String, String)| {
        let pair = HeaderName::try_from(&name).ok().zip(HeaderValue::try_from(value).ok());
        pair.ok_or_else(|| {
            Error::new(
                "usage",
                format!("the header `{name}` has a character that no header may have"),
            )
        })
    };
    let headers = headers.into_iter().map(pair).collect::<Result<_, _>>()?;
    Ok(Arc::new(Streamable {
        http: Http::new()?,
        url,
        headers,
        limit,
        sink,
        session: Mutex::default(),
    }))
}

impl Transport for Arc<Streamable> {
    fn send(&self, message: Message, headers: Vec<(String, String)>) {
        if let Some(id) = message.cancelled_id() {
            // In revisions without a handshake, closing the response is all that cancels a request.
            self.http.cancel(&id);
            if lock(&self.session).revision.is_none() {
                return;
            }
        }
        let (server, id) = (Arc::clone(self), message.request_id().map(str::to_owned));
        let ends_handshake = message.is("notifications/initialized");
        let post = async move {
            let outcome = server.post(&message, headers).await;
            server.report(message.request_id(), outcome);
        };
        if !ends_handshake {
            return self.http.spawn(id, post);
        }
        // Wait for `notifications/initialized` to be sent, so that no request overtakes it.
        self.http.wait_for(Duration::from_secs(10), post);
        let server = Arc::clone(self);
        self.http.spawn(None, async move { server.report(None, server.listen().await) });
    }

    fn close(&self) {
        if lock(&self.session).id.is_some() {
            let request = self.request(Method::DELETE).send();
            self.http.wait_for(Duration::from_secs(1), async { _ = request.await });
        }
    }
}

impl Streamable {
    fn request(&self, method: Method) -> RequestBuilder {
        let Session { id, revision } = lock(&self.session).clone();
        let request = self
            .http
            .client
            .request(method, self.url.clone())
            .header("Accept", "application/json, text/event-stream");
        let known = [("Mcp-Session-Id", id), ("MCP-Protocol-Version", revision)].into_iter();
        let request = known
            .filter_map(|(name, value)| Some((name, value?)))
            .fold(request, |request, (name, value)| request.header(name, value));
        request.headers(self.headers.clone())
    }

    async fn post(
        &self,
        message: &Message,
        mut headers: Vec<(String, String)>,
    ) -> Result<(), Failure> {
        if message.is("initialize") {
            *lock(&self.session) = Session::default();
        }
        if let Some(revision) =
            message.revision().filter(|_| lock(&self.session).revision.is_none())
        {
            let params = message.params();
            let name = ["name", "uri", "taskId"].into_iter().find_map(|key| string(&params, key));
            let own = [
                ("MCP-Protocol-Version", Some(revision)),
                ("Mcp-Method", message.method.clone()),
                ("Mcp-Name", name),
            ];
            headers.extend(
                own.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))),
            );
        } else {
            headers.clear();
        }
        let request = self
            .request(Method::POST)
            .header("Content-Type", "application/json")
            .body(message.text.clone());
        let response = self
            .exchange(
                headers
                    .into_iter()
                    .fold(request, |request, (name, value)| request.header(name, encoded(value))),
            )
            .await?;
        if message.is("initialize") {
            lock(&self.session).id =
                Some(header(&response, "mcp-session-id").to_owned()).filter(|id| !id.is_empty());
        }
        if response.status() == StatusCode::NOT_FOUND && lock(&self.session).id.is_some() {
            return Err(Failure::Server(Error::new(
                "server-ended",
                "the server has ended the session",
            )));
        }
        if header(&response, "content-type").starts_with("text/event-stream") {
            return self.follow(response, message).await;
        }
        let status = response.status();
        let body = read_body(response, self.limit).await.map_err(Failure::Request)?;
        let body = String::from_utf8_lossy(&body);
        if self.deliver(&body, Some(message))
            || (status.is_success() && message.request_id().is_none())
        {
            return Ok(());
        }
        let advice = if status.is_redirection() {
            "; a redirect to another host is not followed, so give the final URL"
        } else {
            ""
        };
        Err(Failure::Request(format!(
            "the server answered HTTP {status}{advice}: {:.300}",
            body.trim()
        )))
    }

    /// Sends a request, and retries if it could not connect. That is safe, since it was never sent.
    async fn exchange(&self, request: RequestBuilder) -> Result<Response, Failure> {
        let mut pauses = [200, 1000].into_iter();
        let response = loop {
            let Some(attempt) = request.try_clone() else {
                return Err(Failure::Request("a header is malformed".into()));
            };
            match (attempt.send().await, pauses.next()) {
                (Ok(response), _) => break response,
                (Err(error), _) if !error.is_connect() => {
                    return Err(Failure::Request(describe(error)));
                }
                (Err(_), Some(pause)) => tokio::time::sleep(Duration::from_millis(pause)).await,
                (Err(error), None) => {
                    return Err(Failure::Server(Error::new(
                        "server-ended",
                        format!("cannot reach the server: {}", describe(error)),
                    )));
                }
            }
        };
        if response.status() != StatusCode::UNAUTHORIZED {
            return Ok(response);
        }
        let advice = "the server answered HTTP 401. Give its token with --header 'Authorization: Bearer ${TOKEN}'. \
            If it needs OAuth, put a bridge behind toolwire: toolwire mcp -- npx mcp-remote URL";
        Err(Failure::Server(Error::new("unauthorized", advice)))
    }

    /// Reads a request's stream up to its response, resuming it if the server numbers its events.
    async fn follow(&self, mut response: Response, request: &Message) -> Result<(), Failure> {
        let mut events = Events::default();
        loop {
            let seen = events.last_id.clone();
            if self.read_events(response, &mut events, Some(request)).await?
                || request.request_id().is_none()
            {
                return Ok(());
            }
            let can_resume = events.last_id != seen && lock(&self.session).revision.is_some();
            let resumed = if can_resume { self.reopen(&mut events).await? } else { None };
            response = resumed.ok_or_else(|| {
                Failure::Request("the server's stream ended before its answer".into())
            })?;
        }
    }

    /// Reads the GET stream, on which a server with a handshake may send messages of its own
    /// accord.
    async fn listen(&self) -> Result<(), Failure> {
        let mut events = Events::default();
        let mut stream = self.open(&events).await?;
        while let Some(response) = stream {
            self.read_events(response, &mut events, None).await?;
            stream = self.reopen(&mut events).await?;
        }
        Ok(())
    }

    async fn reopen(&self, events: &mut Events) -> Result<Option<Response>, Failure> {
        // An event that the broken stream left unfinished is dropped.
        events.decoder.finish();
        tokio::time::sleep(Duration::from_millis(
            events.decoder.retry_millis().unwrap_or(500).clamp(50, 30_000),
        ))
        .await;
        self.open(events).await
    }

    async fn open(&self, events: &Events) -> Result<Option<Response>, Failure> {
        let request = events
            .last_id
            .iter()
            .fold(self.request(Method::GET), |request, id| request.header("Last-Event-ID", id));
        let response = self.exchange(request).await?;
        let is_stream = response.status().is_success()
            && header(&response, "content-type").starts_with("text/event-stream");
        Ok(is_stream.then_some(response))
    }

    /// Delivers a stream's events, and tells whether one of them answered the request.
    async fn read_events(
        &self,
        mut response: Response,
        events: &mut Events,
        request: Option<&Message>,
    ) -> Result<bool, Failure> {
        while let Ok(Some(chunk)) = response.chunk().await {
            let frames = events.decoder.push(&chunk);
            let sizes = frames.iter().map(|frame| frame.data.len());
            if sizes.chain([events.decoder.pending_bytes()]).any(|size| size > self.limit) {
                return Err(Failure::Request(too_long(self.limit)));
            }
            let mut is_answered = false;
            for frame in frames {
                events.last_id = frame.id.or(events.last_id.take());
                is_answered |= self.deliver(&String::from_utf8_lossy(&frame.data), request);
            }
            if is_answered {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Delivers the messages in `text`, and tells whether one of them answers the request.
    fn deliver(&self, text: &str, request: Option<&Message>) -> bool {
        let (id, mut is_answered) = (request.and_then(Message::request_id), false);
        for mut message in Message::parse_from_server(text).unwrap_or_default() {
            // A server that fails before it has read the request gives the error no id, or a
            // made-up one.
            match (id, message.body().error) {
                (Some(id), Some(error)) if message.id.as_deref() != Some(id) => {
                    message = Message::response(id, "error", error)
                }
                (None, Some(_)) if request.is_some() => continue,
                _ => {}
            }
            is_answered |= id.is_some() && message.response_id() == id;
            if is_answered && request.is_some_and(|request| request.is("initialize")) {
                lock(&self.session).revision =
                    string(&object(message.body().result), "protocolVersion");
            }
            (self.sink)(Event::Message(message));
        }
        is_answered
    }

    fn report(&self, id: Option<&str>, outcome: Result<(), Failure>) {
        match (outcome, id) {
            (Ok(()), _) => {}
            (Err(Failure::Server(error)), _) => (self.sink)(Event::Ended(error)),
            (Err(Failure::Request(cause)), Some(id)) => {
                (self.sink)(Event::Message(Message::error(id, INTERNAL_ERROR, cause)))
            }
            (Err(Failure::Request(cause)), None) => {
                say(format_args!("error[server-error]: {cause}"))
            }
        }
    }
}

/// A value that is not safe in a header travels as base64.
fn encoded(value: String) -> String {
    let is_safe = value.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && value.trim() == value
        && !value.starts_with("=?base64?");
    if is_safe { value } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(value)) }
}
