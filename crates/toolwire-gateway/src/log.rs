//! One line for each request. It has no query, prompt or argument, and no header but the provider's id for it.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use hyper::http::request::Parts;
use serde::Serialize;
use tokio_util::task::TaskTracker;
use toolwire::adapters::{AnswerEnd, answer_end, inert};
use toolwire::{Change, Driver, Headers, Report};
use toolwire_http::LineFile;

use crate::keys::Keys;
use crate::metrics::Metrics;
use crate::recording::{Recorded, Recorder, Tape};
use crate::upstream::Upstream;
use crate::{Refusal, Tally};

const TOOLS: &[u8] = br#""tools":"#;

/// The log's error for a request that the client has given up.
pub const HUNG_UP: &str = "client-hung-up";
/// The log's error for a request that was served, though its tools were not compiled.
pub(crate) const UNTOUCHED: &str = "tools-passed-untouched";
/// The log's error for an answer that the provider has ended with neither a reason nor an error.
const INCOMPLETE: &str = "answer-incomplete";

/// The headers in which providers give their id for a request.
const REQUEST_IDS: [&str; 5] =
    ["x-request-id", "request-id", "x-amzn-requestid", "apim-request-id", "x-goog-request-id"];

/// Where each request is logged, beside standard error.
pub(crate) struct Logs {
    pub(crate) file: Option<LineFile>,
    pub(crate) recorder: Option<Recorder>,
    pub(crate) metrics: Metrics,
    pub(crate) tally: Mutex<Tally>,
    /// The tasks that still have a request to log.
    pub(crate) watchers: TaskTracker,
}

impl Logs {
    pub(crate) fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn append(&self, file: &LineFile, row: &impl Serialize, keys: &Keys, failure: &str) {
        let line = serde_json::to_string(row).map_err(io::Error::from);
        if let Err(error) = line.and_then(|line| file.append(&keys.hide_in_json(line))) {
            say(self.tally().write_error.insert(format!("{failure}: {error}")));
        }
    }
}

/// What is known of a request. It is logged when it is dropped, so also when the client hangs up.
pub(crate) struct RequestLog {
    pub(crate) logs: Arc<Logs>,
    began: Instant,
    /// How long the client's response took, where a watcher logs the request only later.
    duration: Option<Duration>,
    first_byte: Option<Duration>,
    request_id: Option<String>,
    /// `None` unless the exchange is recorded.
    pub(crate) tape: Option<Box<Tape>>,
    method: String,
    path: String,
    pub(crate) status: Option<u16>,
    /// Whether the whole body has gone to the client.
    pub(crate) is_body_sent: bool,
    /// Why the server has refused the request, or could not pass its answer on.
    problem: Option<&'static str>,
    /// What a failure of the network says of itself.
    pub(crate) cause: Option<String>,
    pub(crate) driver: Option<Driver>,
    /// The report of a response that has gone to the client as it came. It replaces the driver's.
    pub(crate) final_report: Option<Box<Report>>,
    keys: Keys,
    /// Whether a request that only passes through has `"tools":` in its body.
    has_unread_tools: Arc<AtomicBool>,
}

#[derive(Serialize)]
pub(crate) struct Row<'a> {
    time: String,
    method: &'a str,
    pub(crate) path: &'a str,
    pub(crate) status: Option<u16>,
    millis: u128,
    pub(crate) error: Option<&'a str>,
    request_id: Option<&'a str>,
    #[serde(flatten)]
    pub(crate) report: Option<&'a Report>,
}

#[derive(Serialize)]
struct RecordedRow<'a> {
    #[serde(flatten)]
    row: Row<'a>,
    changes: Vec<Change>,
    #[serde(flatten)]
    recorded: Recorded,
}

impl RequestLog {
    pub(crate) fn new(request: &Parts, upstream: &Upstream, logs: Arc<Logs>) -> Self {
        let (method, path) = (request.method.to_string(), format!("{:.300}", request.uri.path()));
        Self {
            logs,
            began: Instant::now(),
            duration: None,
            first_byte: None,
            request_id: None,
            tape: None,
            method,
            path,
            status: None,
            is_body_sent: false,
            problem: None,
            cause: None,
            driver: None,
            final_report: None,
            keys: Keys::of(request, upstream),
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
        (self.problem, self.cause) = (Some(refusal.code), refusal.cause.clone());
    }

    /// The provider's response has failed while it passed to the client.
    pub(crate) fn broke_off(&mut self, failure: &Refusal) {
        (self.problem, self.cause) = (Some(failure.code), failure.cause.clone());
        self.tape.iter_mut().for_each(|tape| tape.failed(failure));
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
        self.is_body_sent = true;
    }

    pub(crate) fn stop_clock(&mut self) {
        self.duration = Some(self.began.elapsed());
    }
}

impl Drop for RequestLog {
    fn drop(&mut self) {
        let (tape, report) = (self.tape.take(), self.final_report.take());
        let Self { method, path, status, logs, keys, driver, .. } = &*self;
        let report = report.map(|own| *own).or_else(|| driver.as_ref().map(Driver::report));
        let bad_end = match status.and(report.as_ref()).and_then(answer_end) {
            Some(AnswerEnd::Missing) => Some(INCOMPLETE),
            // Many clients leave at a stream's last event, and do not wait for the end of the body.
            Some(AnswerEnd::Stated) => None,
            None => (!self.is_body_sent).then_some(HUNG_UP),
        };
        let error = (self.problem.or_else(|| driver.as_ref()?.problem()))
            .or(self.has_unread_tools.load(Ordering::Relaxed).then_some(UNTOUCHED))
            .or(bad_end);
        let elapsed = self.duration.unwrap_or_else(|| self.began.elapsed());
        let row = Row {
            time: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
            method,
            path: &keys.hide(path.clone()),
            status: *status,
            millis: elapsed.as_millis(),
            error,
            request_id: self.request_id.as_deref(),
            report: report.as_ref(),
        };
        logs.metrics.add(&row, self.first_byte, elapsed);
        let new_hint = logs.tally().add(&row);
        say(keys.hide(row.in_words(self.cause.as_deref())));
        new_hint.into_iter().for_each(say);
        if let Some(file) = &logs.file {
            logs.append(file, &row, keys, "cannot write the log");
        }
        if let Some((recorder, tape)) = logs.recorder.as_ref().zip(tape) {
            let changes = row.report.map(Report::changes).unwrap_or_default();
            let row = RecordedRow { row, changes, recorded: tape.finish() };
            logs.append(&recorder.file, &row, keys, "cannot record an exchange");
        }
    }
}

impl Row<'_> {
    fn in_words(&self, cause: Option<&str>) -> String {
        let Self { method, path, millis, .. } = self;
        let status = self.status.map_or("-".to_owned(), |status| status.to_string());
        let report = self.report.map(Report::to_string);
        let notes = [report.as_deref(), self.error, cause, self.request_id];
        let notes: String = notes.into_iter().flatten().map(|note| format!(" | {note}")).collect();
        format!("{method} {path} {status} {millis} ms{notes}")
    }

    /// Names an option that would have helped.
    pub(crate) fn hint(&self) -> Option<&'static str> {
        let report = self.report?;
        let may_lack_api =
            self.status == Some(404) && report.api().is_some() && report.upstream_api().is_none();
        if report.has_unread_call() {
            Some("note: the model wrote a call as text, which --text-calls would read")
        } else {
            may_lack_api.then_some("note: if the upstream lacks this API, name the one that it has with --upstream-api")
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
