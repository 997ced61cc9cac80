//! The one state machine for an exchange over HTTP. It says what to send, what to give the client, and
//! when that is all, so a server or a client's transport only moves bytes.
//!
//! ```text
//!            ┌───────────── a retry ─────────────┐
//!            ▼                                   │
//! start ─▶ Send ─ answered ─▶ Begin ─▶ Read ─ ended ─▶ Done
//!   │        │               (a stream) ▲ │
//!   │        └─▶ Pass                   └─┴─ received ─▶ Emit (a stream)
//!   └─▶ Respond (a refusal)
//! ```
//!
//! A whole answer is collected and given as one `Respond`, so that a failure can still have a status of
//! its own. If a retry fails in any way, the client gets the attempt before it.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::{fmt, mem};

use super::{Exchange, Gateway, Report, error_body};
use crate::api::common::answer::{explained, failure_of_response};
use crate::api::{Api, Route};
use crate::conversation::Failure;
use crate::diagnostics::{Error, ErrorCode};

/// Names and values. Each character of a value stands for one byte, as in JavaScript's `Headers`.
pub type Headers = Vec<(String, String)>;

/// The headers that describe a body's bytes, and are wrong once it is rewritten.
const BODY_HEADERS: [&str; 8] = [
    "content-length",
    "content-encoding",
    "transfer-encoding",
    "content-md5",
    "content-digest",
    "repr-digest",
    "digest",
    "etag",
];
/// The longest body of an error that is read.
pub(super) const ERROR_BYTES: usize = 4 << 20;
const JSON: &str = "application/json";

/// The seconds that a client is told to wait, if the provider has not said and the client must be told.
const RETRY_AFTER: usize = 5;

const HELD_OPTION: &str = "--max-held-bytes, or the option of that name";
const SIGNED: &str = "a SigV4 signature covers the host and the body, which change here; \
    use a Bedrock API key (AWS_BEARER_TOKEN_BEDROCK)";

/// Takes one request to a model through all its attempts. It does no I/O.
///
/// ```
/// use toolwire::{Gateway, Step};
///
/// # fn post(_: &str, _: toolwire::Headers, _: &[u8]) -> (u16, toolwire::Headers, Vec<Vec<u8>>) {
/// #     (200, Vec::new(), vec![br#"{"choices": []}"#.to_vec()])
/// # }
/// # let (headers, given) = (Vec::new(), br#"{"tools": [{"function": {"name": "clock.now"}}]}"#);
/// let gateway = Gateway::new().retries(1);
/// let mut driver = gateway.drive("https://api.openai.com", "/v1/chat/completions", headers, given);
/// let mut pieces = Vec::new().into_iter();
/// loop {
///     match driver.step() {
///         Step::Send { path, headers, body } => {
///             let (status, headers, answer) = post(&path, headers, body.as_deref().unwrap_or(given));
///             driver.answered(status, headers);
///             pieces = answer.into_iter();
///         }
///         Step::Read => match pieces.next() {
///             Some(piece) => driver.received(&piece),
///             None => driver.ended(),
///         },
///         Step::Done => break,
///         for_client => println!("{for_client:?}"),
///     }
/// }
/// assert_eq!(driver.report().tool_count(), 1);
/// ```
pub struct Driver {
    exchange: Exchange,
    path: String,
    /// Those of the request.
    headers: Headers,
    steps: VecDeque<Step>,
    state: State,
    client: Client,
    /// The status and the headers of the attempt that is being read.
    head: (u16, Headers),
    error_body: Vec<u8>,
    /// Whether the provider has answered without an error status yet.
    has_attempt: bool,
    problem: Option<&'static str>,
}

/// What to do next.
#[derive(Debug)]
pub enum Step {
    /// Post this to the provider, and tell [`answered`](Driver::answered) how it begins to respond.
    Send {
        /// With its query, to append to the provider's URL.
        path: String,
        /// The request's own, as far as they still hold.
        headers: Headers,
        /// `None` if the client's request goes as it is.
        body: Option<Vec<u8>>,
    },
    /// Give [`received`](Driver::received) the next decompressed bytes of the provider's response, or say
    /// that it has [`ended`](Driver::ended).
    Read,
    /// Give the client the provider's response as it is.
    Pass,
    /// Give the client this whole response.
    Respond {
        /// Its HTTP status.
        status: u16,
        /// Without a length.
        headers: Headers,
        /// Uncompressed.
        body: Vec<u8>,
    },
    /// Begin a streamed response to the client.
    Begin {
        /// Its HTTP status.
        status: u16,
        /// Without a length.
        headers: Headers,
    },
    /// Add these bytes to that stream.
    Emit(Vec<u8>),
    /// Nothing more is to be done.
    Done,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Sending,
    Reading,
    /// The body of a response with an error status.
    ReadingError,
    Over,
}

enum Client {
    /// The body so far, with the head of the last attempt that has ended.
    Whole(Vec<u8>, (u16, Headers)),
    Stream,
}

impl Gateway {
    /// Starts a [`Driver`] for a POST that this gateway [`rewrites`](Self::rewrites). `upstream` is the
    /// provider's URL, to which `path` and its query are appended. The body must not be compressed.
    pub fn drive(&self, upstream: &str, path: &str, headers: Headers, body: &[u8]) -> Driver {
        let url = format!(
            "{}{path}",
            upstream.split('?').next().unwrap_or_default().trim_end_matches('/')
        );
        let gateway = if self.host.is_empty() { &self.clone().host(upstream) } else { self };
        let (exchange, sent) = gateway.exchange_for(header(&headers, "user-agent"), &url, body);
        let (steps, head, error_body, has_attempt, problem) = Default::default();
        let (path, state, client) =
            (path.to_owned(), State::Sending, Client::Whole(Vec::new(), Default::default()));
        let mut driver = Driver {
            exchange,
            path,
            headers,
            steps,
            state,
            client,
            head,
            error_body,
            has_attempt,
            problem,
        };
        let mut sent = if let Cow::Owned(sent) = sent { Some(sent) } else { None };
        let (is_signed, is_for_upstream) =
            (driver.is_signed(), !driver.was_for_another_host(upstream));
        if let Some(asked) = driver.exchange.asked.take() {
            let given = driver.path.clone();
            (driver.path, driver.headers) = self.forwarded(
                upstream,
                &given,
                mem::take(&mut driver.headers),
                &asked,
                is_for_upstream,
            );
            // Without a body of its own, a transport would send the client's request, with its path.
            sent = sent.or_else(|| (driver.path != given).then(|| body.to_vec()));
        }
        if let Some(refusal) = driver.exchange.refusal.take() {
            driver.exchange.report.is_refused = true;
            driver.end_in(refusal, "refused");
        } else if !is_signed || (sent.is_none() && is_for_upstream) {
            driver.send(sent);
        } else if !is_for_upstream
            || self.upstream_api.is_some()
            || self.upstream_model.is_some()
            || !Route::of(&url).is_some_and(|route| route.is_shared)
        {
            driver.fail(400, "signed-request", SIGNED);
        } else {
            // Anthropic's SDK signs these by default, and they work as they are.
            driver.exchange = Exchange::passing(driver.exchange.report.api());
            driver.problem = Some("signed-request");
            driver.send(None);
        }
        driver
    }
}

impl Driver {
    /// The next step. `Send` and `Read` must each be answered before another is asked for.
    pub fn step(&mut self) -> Step {
        self.steps.pop_front().unwrap_or(
            if matches!(self.state, State::Reading | State::ReadingError) {
                Step::Read
            } else {
                Step::Done
            },
        )
    }

    /// Whether the provider's response may have to be read, and so must come in a known compression.
    pub fn reads_answer(&self) -> bool {
        self.exchange.rewrites_answer()
    }

    /// The provider has begun to respond.
    pub fn answered(&mut self, status: u16, headers: Headers) {
        let (is_success, is_first) = ((200..300).contains(&status), !self.has_attempt);
        let is_translated = self.is_translated();
        if (400..600).contains(&status)
            && (is_translated
                || !is_first
                || self.exchange.answer.as_ref().is_some_and(|answer| answer.may_retry()))
        {
            (self.head, self.state) =
                ((status, without(headers, &BODY_HEADERS)), State::ReadingError);
            return self.error_body.clear();
        }
        if is_first && is_translated && !is_success {
            return self.fail(
                502,
                "unreadable-answer",
                &format!("the provider answered with the status {status}"),
            );
        }
        if is_first && !(is_success && self.exchange.rewrites_answer()) {
            return self.end_with(Step::Pass);
        }
        if !is_success {
            return self.fail(502, "retry-failed", &format!("a retry got the status {status}"));
        }
        // Many streams may be open, and only a refusal of the request points at a tool's index.
        self.exchange.report.sent_tools = Default::default();
        let mut headers = without(headers, &BODY_HEADERS);
        if let Some(media_type) =
            self.exchange.answer.as_ref().and_then(|answer| answer.media_type())
        {
            headers = with(headers, "content-type", media_type);
        }
        if is_first
            && (self.exchange.rewrites_stream()
                || header(&headers, "content-type").starts_with("text/event-stream"))
        {
            self.client = Client::Stream;
            self.steps.push_back(Step::Begin { status, headers: headers.clone() });
        }
        (self.head, self.state, self.has_attempt) = ((status, headers), State::Reading, true);
    }

    /// The next bytes of the provider's response.
    pub fn received(&mut self, bytes: &[u8]) {
        if self.state == State::ReadingError {
            self.error_body.extend(bytes);
            if self.error_body.len() > ERROR_BYTES {
                self.fail(
                    self.head.0,
                    "answer-too-large",
                    "the provider's error is too long to read",
                );
            }
            return;
        }
        match self.exchange.push(bytes) {
            Ok(restored) => self.emit(restored),
            Err(error) => self.cannot_read(&error),
        }
    }

    /// The provider's response has ended.
    pub fn ended(&mut self) {
        if self.state == State::ReadingError {
            return self.after_error();
        }
        let ending = match self.exchange.finish() {
            Ok(ending) => ending,
            Err(error) => return self.cannot_read(&error),
        };
        if let Client::Whole(_, head) = &mut self.client {
            *head = mem::take(&mut self.head);
        }
        self.emit(ending.bytes);
        match ending.retry {
            Some(retry) => self.send_again(retry),
            None => self.complete(),
        }
    }

    fn after_error(&mut self) {
        let ((status, headers), body) =
            (mem::take(&mut self.head), mem::take(&mut self.error_body));
        let failure = failure_of_response(status, &body);
        self.exchange.report.note_error_response(&failure, &headers);
        match self.exchange.answer.as_mut().and_then(|answer| answer.retry_after(failure.clone())) {
            Some(retry) => self.send_again(retry),
            None if self.has_attempt => {
                self.fail(502, "retry-failed", &format!("a retry got the status {status}"))
            }
            None if self.is_translated() => self.respond_with(explained(failure), headers),
            None => self.end_with(Step::Respond { status, headers, body }),
        }
    }

    fn respond_with(&mut self, failure: Failure, headers: Headers) {
        let (api, status) = (self.exchange.report.api(), failure.status);
        let mut headers = with(headers, "content-type", JSON);
        let is_temporary = status == 429 && failure.cause.is_none();
        let least =
            (is_temporary && api.is_some_and(Api::needs_retry_after)).then_some(RETRY_AFTER);
        if let Some(seconds) =
            failure.wait.or(least).filter(|_| header(&headers, "retry-after").is_empty())
        {
            headers = with(headers, "retry-after", &seconds.to_string());
        }
        self.end_with(Step::Respond { status, headers, body: error_body(api, &failure) });
    }

    fn is_translated(&self) -> bool {
        self.exchange.report.upstream_api.is_some()
    }

    fn send_again(&mut self, body: Vec<u8>) {
        // The provider would answer a repeated key with the same wrong answer.
        self.headers = without(mem::take(&mut self.headers), &["idempotency-key"]);
        self.state = State::Sending;
        self.send(Some(body));
    }

    /// After a failure of the network: gives the client the attempt before this one, and says whether
    /// there is one. If not, raise the failure or call [`fail`](Self::fail).
    pub fn fall_back(&mut self) -> bool {
        let Some(earlier_attempt) = self.exchange.give_up() else { return false };
        self.problem = Some("retry-failed");
        if let Client::Whole(_, head @ (0, _)) = &mut self.client {
            *head = mem::take(&mut self.head);
        }
        self.emit(earlier_attempt);
        match self.exchange.answer.as_ref().and_then(|answer| answer.failure_for_status()) {
            Some(failure) => self.respond_with(failure, Headers::new()),
            None => self.complete(),
        }
        true
    }

    /// Ends the client's response with an error in its API's form, unless it can
    /// [fall back](Self::fall_back). `problem` names the cause for a log.
    pub fn fail(&mut self, status: u16, problem: &'static str, message: &str) {
        if !self.fall_back() {
            self.end_in(Failure::new(status, message), problem);
        }
    }

    fn end_in(&mut self, mut failure: Failure, problem: &'static str) {
        failure.message.insert_str(0, "toolwire: ");
        self.problem = Some(problem);
        if matches!(self.client, Client::Whole(..)) {
            return self.respond_with(failure, Headers::new());
        }
        let last_event = self.exchange.fail(failure.status, &failure.message);
        self.end_with(Step::Emit(last_event));
    }

    /// An event that adds nothing, to add to a stream that has had nothing for some seconds. It is empty
    /// where no such event can stand.
    pub fn keep_alive(&mut self) -> Vec<u8> {
        if matches!(self.client, Client::Stream) { self.exchange.keep_alive() } else { Vec::new() }
    }

    /// A stable name for what went wrong on the way, such as `retry-failed`.
    pub fn problem(&self) -> Option<&'static str> {
        self.problem
    }

    /// What has been changed, repaired and refused so far.
    pub fn report(&self) -> Report {
        self.exchange.report()
    }

    fn send(&mut self, body: Option<Vec<u8>>) {
        let headers =
            without(self.headers.clone(), if body.is_some() { &BODY_HEADERS } else { &[] });
        self.steps.push_back(Step::Send { path: self.path.clone(), headers, body });
    }

    fn emit(&mut self, bytes: Vec<u8>) {
        match &mut self.client {
            _ if bytes.is_empty() => {}
            Client::Whole(body, _) => body.extend(bytes),
            Client::Stream => self.steps.push_back(Step::Emit(bytes)),
        }
    }

    fn complete(&mut self) {
        let step = match mem::replace(&mut self.client, Client::Stream) {
            Client::Whole(body, (status, headers)) => Step::Respond { status, headers, body },
            Client::Stream => Step::Done,
        };
        self.end_with(step);
    }

    fn end_with(&mut self, step: Step) {
        self.steps.push_back(step);
        self.state = State::Over;
    }

    fn cannot_read(&mut self, error: &Error) {
        if let Some(failure) =
            self.exchange.answer.as_ref().and_then(|answer| answer.failure_for_status())
        {
            let headers = mem::take(&mut self.head.1);
            return self.respond_with(failure, headers);
        }
        match error.code() {
            ErrorCode::LimitExceeded => {
                self.fail(413, "answer-too-large", &format!("{error}; see {HELD_OPTION}"))
            }
            _ => self.fail(502, "unreadable-answer", &error.to_string()),
        }
    }

    fn is_signed(&self) -> bool {
        header(&self.headers, "authorization").starts_with("AWS4-")
            || self.path.contains("X-Amz-Signature=")
    }

    fn was_for_another_host(&self, upstream: &str) -> bool {
        let host = header(&self.headers, "host");
        !host.is_empty() && upstream.split('/').nth(2) != Some(host)
    }
}

fn header<'a>(headers: &'a Headers, name: &str) -> &'a str {
    headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
}

fn with(headers: Headers, name: &str, value: &str) -> Headers {
    let mut headers = without(headers, &[name]);
    headers.push((name.to_owned(), value.to_owned()));
    headers
}

fn without(mut headers: Headers, names: &[&str]) -> Headers {
    headers.retain(|(own, _)| !names.iter().any(|name| own.eq_ignore_ascii_case(name)));
    headers
}

impl fmt::Debug for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Driver").field("exchange", &self.exchange).finish_non_exhaustive()
    }
}
