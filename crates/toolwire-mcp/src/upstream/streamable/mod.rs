//! A server on Streamable HTTP, in the revisions with a handshake and in those without.

mod events;
mod session;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url};
use toolwire_http::Secrets;

use super::http::{Http, describe, header, read_body};
use super::{Event, Sink, Transport};
use crate::message::{INTERNAL_ERROR, Message};
use crate::{Error, lock, say};
use session::Session;

pub(super) struct Streamable {
    http: Http,
    url: Url,
    headers: HeaderMap,
    secrets: Secrets,
    limit: usize,
    sink: Sink,
    session: Mutex<Session>,
    /// Held while an expired session is replaced, so that all requests share the new one.
    renewal: tokio::sync::Mutex<()>,
    /// Whether the server has ever answered.
    was_reached: AtomicBool,
}

/// Why a message got no answer.
enum Failure {
    /// Only this request failed.
    Request(String),
    /// The server no longer knows the session, and so did not run the request.
    Expired,
    /// The server cannot be reached, or does not let us in.
    Server(Error),
}

/// The answer to a request, or `None` for a message that expects none.
type Outcome = Result<Option<Message>, Failure>;

pub(super) fn connect(
    url: &str,
    headers: Vec<(String, String)>,
    secrets: Secrets,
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
        secrets,
        limit,
        sink,
        session: Mutex::default(),
        renewal: tokio::sync::Mutex::default(),
        was_reached: AtomicBool::new(false),
    }))
}

impl Transport for Arc<Streamable> {
    fn send(&self, message: Message, headers: Vec<(String, String)>) {
        if let Some(id) = message.cancelled_id() {
            // In revisions without a handshake, closing the response is all that cancels a request.
            self.http.cancel(&id);
            if self.sends_headers() {
                return;
            }
        }
        let (server, id) = (Arc::clone(self), message.request_id().map(str::to_owned));
        let ends_handshake = message.is("notifications/initialized");
        let post = async move {
            let outcome = server.ask(&message, &headers).await;
            server.report(message.request_id(), outcome);
        };
        if !ends_handshake {
            return self.http.spawn(id, post);
        }
        // Wait for `notifications/initialized` to be sent, so that no request overtakes it.
        self.http.wait_for(Duration::from_secs(10), post);
        self.start_listening();
    }

    fn sends_headers(&self) -> bool {
        lock(&self.session).revision.is_none()
    }

    fn close(&self) {
        let session = self.session();
        if session.id.is_some() {
            let request = self.request(Method::DELETE, &session).send();
            self.http.wait_for(Duration::from_secs(1), async { _ = request.await });
        }
    }
}

impl Streamable {
    /// Sends a message of the client's, once more if its session has expired.
    async fn ask(self: &Arc<Self>, message: &Message, headers: &[(String, String)]) -> Outcome {
        if message.is("initialize") {
            let (session, answer) = self.shake_hands(message).await?;
            *lock(&self.session) = session;
            return Ok(answer);
        }
        // Only calls wait for their turn, since a running call may need any other message to end.
        let _turn = if message.is("tools/call") { self.http.turn().await } else { None };
        let session = self.session();
        match self.post(message, headers, &session).await {
            Err(Failure::Expired) if message.request_id().is_some() => {
                self.post(message, headers, &self.renew(session).await?).await
            }
            outcome => outcome,
        }
    }

    async fn post(
        &self,
        message: &Message,
        headers: &[(String, String)],
        session: &Session,
    ) -> Outcome {
        let response = self.exchange(self.posting(message, headers, session)).await?;
        self.read_answer(response, message, session).await
    }

    fn request(&self, method: Method, session: &Session) -> RequestBuilder {
        let request = self
            .http
            .client
            .request(method, self.url.clone())
            .header("Accept", "application/json, text/event-stream");
        let known = [("Mcp-Session-Id", &session.id), ("MCP-Protocol-Version", &session.revision)];
        let request = known
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_ref()?)))
            .fold(request, |request, (name, value)| request.header(name, value));
        request.headers(self.headers.clone())
    }

    fn posting(
        &self,
        message: &Message,
        headers: &[(String, String)],
        session: &Session,
    ) -> RequestBuilder {
        let request = self
            .request(Method::POST, session)
            .header("Content-Type", "application/json")
            .body(message.text());
        let Some(revision) = message.revision().filter(|_| session.revision.is_none()) else {
            return request;
        };
        let params = message.params();
        let name = ["name", "uri", "taskId"].into_iter().find_map(|key| params[key].as_str());
        let own = [
            ("MCP-Protocol-Version", Some(revision)),
            ("Mcp-Method", message.method.as_deref()),
            ("Mcp-Name", name),
        ];
        let own =
            own.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())));
        let all = headers.iter().cloned().chain(own);
        all.fold(request, |request, (name, value)| request.header(name, encoded(value)))
    }

    /// Sends a request, and retries if it could not connect. That is safe, since it was never sent.
    async fn exchange(&self, request: RequestBuilder) -> Result<Response, Failure> {
        let mut pauses = [200, 1000].into_iter();
        let response = loop {
            let Some(Ok(attempt)) = request.try_clone().map(RequestBuilder::build) else {
                return Err(Failure::Request("a header is malformed".into()));
            };
            match (self.http.send(attempt).await, pauses.next()) {
                (Ok(response), _) => break response,
                (Err(error), _) if !error.is_connect() => {
                    return Err(Failure::may_have_run(describe(error)));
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
        let advice = "the server answered HTTP 401. Give its token with --bearer-env VARIABLE. \
            If it needs OAuth, put a bridge behind toolwire: toolwire mcp -- npx mcp-remote URL";
        Err(Failure::Server(Error::new("unauthorized", advice)))
    }

    async fn read_answer(
        &self,
        response: Response,
        message: &Message,
        session: &Session,
    ) -> Outcome {
        if events::is_stream(&response) {
            return self.follow(response, message, session).await;
        }
        let (status, location) = (response.status(), header(&response, "location").to_owned());
        let body = read_body(response, self.limit).await.map_err(Failure::may_have_run)?;
        let body = String::from_utf8_lossy(&body);
        if session.has_expired(status, &body, message) {
            return Err(Failure::Expired);
        }
        let answer = self.deliver(&body, Some(message));
        if answer.is_some() || (status.is_success() && message.request_id().is_none()) {
            return Ok(answer);
        }
        let cause = format!("the server answered HTTP {status}");
        // A secret is hidden first, since cutting the text could leave a part of it.
        let body = self.secrets.hide(body.trim());
        Err(match status.as_u16() {
            300..400 => Failure::Request(format!(
                "{cause}. This redirect is not followed, so give the final URL: {location}"
            )),
            400..500 => Failure::Request(format!("{cause}: {body:.300}")),
            _ => Failure::may_have_run(format!("{cause}: {body:.300}")),
        })
    }

    /// Passes on the messages in `text`, except for the answer to `sent`, which it returns.
    fn deliver(&self, text: &str, sent: Option<&Message>) -> Option<Message> {
        let (id, mut answer) = (sent.and_then(Message::request_id), None);
        for message in Message::parse_from_server(text).unwrap_or_default() {
            let error = message.json.get("error").filter(|error| !error.is_null()).cloned();
            match (id, error) {
                (Some(id), _) if message.response_id() == Some(id) => answer = Some(message),
                // A server that fails before it has read the request gives the error no id, or a
                // made-up one.
                (Some(id), Some(error)) => {
                    answer = answer.or(Some(Message::response(id, "error", error)))
                }
                (None, Some(_)) if sent.is_some() => {}
                _ => (self.sink)(Event::Message(message)),
            }
        }
        answer
    }

    fn report(&self, id: Option<&str>, outcome: Outcome) {
        let cause = match outcome {
            Ok(answer) => {
                self.was_reached.store(true, Ordering::Relaxed);
                return answer.into_iter().for_each(|answer| (self.sink)(Event::Message(answer)));
            }
            // A server that has worked may work again, and some clients never restart a proxy.
            Err(Failure::Server(error)) if !self.was_reached.load(Ordering::Relaxed) => {
                return (self.sink)(Event::Ended(error));
            }
            Err(failure) => failure.into_cause(),
        };
        match id {
            Some(id) => (self.sink)(Event::Message(Message::error(id, INTERNAL_ERROR, cause))),
            None => say(format_args!("error[server-error]: {}", self.secrets.hide(&cause))),
        }
    }
}

impl Failure {
    /// Whoever gets this error must not take it as safe to repeat the request.
    fn may_have_run(cause: String) -> Self {
        Self::Request(format!("no answer came, but the server may still have acted: {cause}"))
    }

    fn into_cause(self) -> String {
        match self {
            Self::Request(cause) => cause,
            Self::Expired => "the server has ended the session".to_owned(),
            Self::Server(error) => error.message,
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
