//! One line for each request. It has no query, prompt or argument, and no header but the provider's id for it.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use hyper::http::request::Parts;
use serde::Serialize;
use toolwire::adapters::inert;
use toolwire::{Change, Driver, Headers, Report};

use crate::Refusal;
use crate::lines::Lines;
use crate::metrics::{Measured, Metrics};
use crate::recording::{Recorded, Recorder, Tape};

const TOOLS: &[u8] = br#""tools":"#;

/// The headers in which providers give their id for a request.
const REQUEST_IDS: [&str; 5] =
    ["x-request-id", "request-id", "x-amzn-requestid", "apim-request-id", "x-goog-request-id"];

/// All that is told of each request, beside standard error.
pub(crate) struct Books {
    pub(crate) log: Option<Lines>,
    pub(crate) recorder: Option<Recorder>,
    pub(crate) metrics: Metrics,
}

/// What is known of a request. It is logged when it is dropped, so also when the client hangs up.
pub(crate) struct Record {
    books: Arc<Books>,
    began: Instant,
    first_byte: Option<Duration>,
    request_id: Option<String>,
    /// `None` unless the exchange is recorded.
    pub(crate) tape: Option<Box<Tape>>,
    method: String,
    path: String,
    pub(crate) status: Option<u16>,
    /// If it is dropped before that, the client has hung up.
    pub(crate) has_ended: bool,
    /// Why the server has refused the request.
    refusal: Option<&'static str>,
    /// What a failure of the network says of itself.
    pub(crate) cause: Option<String>,
    pub(crate) driver: Option<Driver>,
    /// Whether a request that only passes through has the key of a list of tools.
    has_unread_tools: Arc<AtomicBool>,
}

#[derive(Serialize)]
struct Row<'a> {
    time: String,
    method: &'a str,
    path: &'a str,
    status: Option<u16>,
    millis: u128,
    error: Option<&'a str>,
    request_id: Option<&'a str>,
    #[serde(flatten)]
    report: Option<&'a Report>,
}

#[derive(Serialize)]
struct RecordedRow<'a> {
    #[serde(flatten)]
    row: Row<'a>,
    changes: Vec<Change>,
    #[serde(flatten)]
    recorded: Recorded,
}

impl Record {
    pub(crate) fn new(request: &Parts, books: Arc<Books>) -> Self {
        let (method, path) = (request.method.to_string(), format!("{:.300}", request.uri.path()));
        Self {
            books,
            began: Instant::now(),
            first_byte: None,
            request_id: None,
            tape: None,
            method,
            path,
            status: None,
            has_ended: false,
            refusal: None,
            cause: None,
            driver: None,
            has_unread_tools: Arc::default(),
        }
    }

    /// The same body, which is looked at while it is sent on.
    pub(crate) fn watching_for_tools(
        &self,
        body: Incoming,
    ) -> impl Body<Data = Bytes, Error = hyper::Error> + use<> {
        let has_tools = self.has_unread_tools.clone();
        body.inspect_frame(move |frame| {
            if frame
                .data_ref()
                .is_some_and(|bytes| bytes.windows(TOOLS.len()).any(|own| own == TOOLS))
            {
                has_tools.store(true, Ordering::Relaxed);
            }
        })
    }

    pub(crate) fn note(&mut self, refusal: &Refusal) {
        self.end(refusal.status.as_u16());
        (self.refusal, self.cause) = (Some(refusal.code), refusal.cause.clone());
    }

    /// The provider has begun to respond.
    pub(crate) fn answered(&mut self, status: u16, headers: &Headers) {
        let id = headers.iter().find(|(name, _)| REQUEST_IDS.contains(&name.as_str()));
        self.request_id = id.map(|(_, id)| format!("{id:.200}"));
        self.tape.iter_mut().for_each(|tape| tape.answered(status, headers));
    }

    /// The client's response begins.
    pub(crate) fn begin(&mut self, status: u16) {
        (self.status, self.first_byte) = (Some(status), Some(self.began.elapsed()));
    }

    pub(crate) fn end(&mut self, status: u16) {
        self.begin(status);
        self.has_ended = true;
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        let tape = self.tape.take();
        let Self { method, path, status, books, .. } = &*self;
        let problem = self.refusal.or_else(|| self.driver.as_ref()?.problem());
        let problem = problem
            .or(self.has_unread_tools.load(Ordering::Relaxed).then_some("tools-passed-untouched"));
        let error = problem.or((!self.has_ended).then_some("client-hung-up"));
        let (millis, report) =
            (self.began.elapsed().as_millis(), self.driver.as_ref().map(Driver::report));
        let notes = [
            report.as_ref().map(Report::to_string),
            error.map(str::to_owned),
            self.cause.clone(),
            self.request_id.clone(),
        ];
        let notes: String = notes.into_iter().flatten().map(|note| format!(" | {note}")).collect();
        say(format_args!(
            "{method} {path} {} {millis} ms{notes}",
            status.map_or("-".to_owned(), |status| status.to_string())
        ));
        if report.as_ref().is_some_and(Report::has_unread_call) {
            static HINT: Once = Once::new();
            HINT.call_once(|| {
                say("note: the model wrote a call as text, which --text-calls would read")
            });
        }

        if *status == Some(404)
            && report.as_ref().is_some_and(|report| report.upstream_api().is_none())
        {
            static HINT: Once = Once::new();
            HINT.call_once(|| say("note: if the upstream lacks this API, name the one that it has with --upstream-api"));
        }
        let (status, report, request_id) = (*status, report.as_ref(), self.request_id.as_deref());
        books.metrics.add(&Measured {
            status,
            error,
            report,
            first_byte: self.first_byte,
            whole: self.began.elapsed(),
        });
        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let row = Row { time, method, path, status, millis, error, request_id, report };
        if let Some(Err(error)) = books.log.as_ref().map(|log| log.append(&row)) {
            say(format_args!("cannot write the log: {error}"));
        }
        if let Some((recorder, tape)) = books.recorder.as_ref().zip(tape) {
            let row = RecordedRow {
                row,
                changes: report.map(Report::changes).unwrap_or_default(),
                recorded: tape.finish(),
            };
            if let Err(error) = recorder.lines.append(&row) {
                say(format_args!("cannot record this exchange: {error}"));
            }
        }
    }
}

static IS_QUIET: AtomicBool = AtomicBool::new(false);

/// From now on, this process's server prints nothing.
pub(crate) fn keep_quiet() {
    IS_QUIET.store(true, Ordering::Relaxed);
}

/// Prints one line to standard error, with control characters escaped.
pub(crate) fn say(message: impl Display) {
    if !IS_QUIET.load(Ordering::Relaxed) {
        _ = io::stderr().write_all((inert(&message.to_string()) + "\n").as_bytes());
    }
}
