//! One line for each request. It has no header, query, prompt or argument.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};
use std::time::{Instant, SystemTime};

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use hyper::http::request::Parts;
use serde::Serialize;
use toolwire::adapters::inert;
use toolwire::{Driver, Report};

use crate::Refusal;

const TOOLS: &[u8] = br#""tools":"#;

/// What is known of a request. It is logged when it is dropped, so also when the client hangs up.
pub(crate) struct Record {
    file: Option<Arc<File>>,
    began: Instant,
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
    #[serde(flatten)]
    report: Option<&'a Report>,
}

impl Record {
    pub(crate) fn new(request: &Parts, file: Option<Arc<File>>) -> Self {
        let (method, path) = (request.method.to_string(), format!("{:.300}", request.uri.path()));
        Self {
            file,
            began: Instant::now(),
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

    pub(crate) fn end(&mut self, status: u16) {
        (self.status, self.has_ended) = (Some(status), true);
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        let Self { method, path, status, .. } = &*self;
        let problem = self.refusal.or_else(|| self.driver.as_ref()?.problem());
        let problem = problem
            .or(self.has_unread_tools.load(Ordering::Relaxed).then_some("tools-passed-untouched"));
        let error = problem.or((!self.has_ended).then_some("client-hung-up"));
        let (millis, report) =
            (self.began.elapsed().as_millis(), self.driver.as_ref().map(Driver::report));
        let notes =
            [report.as_ref().map(Report::to_string), error.map(str::to_owned), self.cause.clone()];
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
        let Some(mut file) = self.file.as_deref() else { return };
        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let row =
            Row { time, method, path, status: *status, millis, error, report: report.as_ref() };
        // One write for the whole line, so that the lines of requests and of replicas do not mix.
        let written = serde_json::to_string(&row)
            .map_err(io::Error::from)
            .and_then(|line| file.write_all((line + "\n").as_bytes()));
        if let Err(error) = written {
            say(format_args!("cannot write the log: {error}"));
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
