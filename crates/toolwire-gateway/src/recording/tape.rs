//! Notes all that goes into a driver and comes out of it, and no key.

use hyper::header::HeaderMap;
use toolwire::{Headers, Step};
use toolwire_http::Secrets;

use super::{Attempt, Body, Failure, KeptHeaders, Recorded, Request, Response, Settings, VERSION};
use crate::Refusal;
use crate::headers::to_pairs;
use crate::lines::Lines;

/// The only headers that a replay needs, and the only parts of a query.
const KEPT_HEADERS: [&str; 3] = ["content-type", "retry-after", "user-agent"];
const KEPT_QUERY: [&str; 2] = ["alt=sse", "beta=true"];

pub(crate) struct Recorder {
    pub(crate) lines: Lines,
    upstream: String,
    options: Vec<String>,
    /// Those of the command line.
    secrets: Secrets,
}

pub(crate) struct Tape {
    recorded: Recorded,
    /// A provider's error may repeat a key, and a prompt may quote one.
    secrets: Secrets,
}

impl Recorder {
    pub(crate) fn new(settings: Settings, upstream: &str) -> Self {
        let mut secrets = Secrets::default();
        let values = settings.options.iter().filter_map(|word| Some(word.split_once('=')?.1));
        for url in values.chain([upstream]) {
            secrets.add_from_url(url);
            secrets.add_from_path(url);
        }
        let is_empty = settings.file.metadata().is_ok_and(|file| file.len() == 0);
        Self {
            lines: Lines::new(settings.file, !is_empty),
            upstream: secrets.hide(upstream.split(['?', '#']).next().unwrap_or_default()),
            options: settings.options.iter().map(|word| secrets.hide(word)).collect(),
            secrets,
        }
    }

    pub(crate) fn start(&self, path: &str, headers: &HeaderMap, body: &[u8]) -> Tape {
        let (headers, mut secrets) = (to_pairs(headers), self.secrets.clone());
        headers.iter().for_each(|(name, value)| secrets.add_found(name, value));
        secrets.add_from_url(&format!("http://host{path}"));
        let recorded = Recorded {
            recording: VERSION,
            release: env!("CARGO_PKG_VERSION").to_owned(),
            upstream: self.upstream.clone(),
            options: self.options.clone(),
            request: Request {
                path: kept_path(path),
                headers: kept(&headers),
                body: Body(body.to_vec()),
            },
            ..Recorded::default()
        };
        Tape { recorded, secrets }
    }
}

impl Tape {
    pub(crate) fn step(&mut self, step: &Step) {
        self.recorded.note(step);
    }

    pub(crate) fn answered(&mut self, status: u16, headers: &Headers) {
        self.edit_attempt(|attempt| {
            (attempt.status, attempt.headers) = (Some(status), kept(headers))
        });
    }

    /// No bytes say that the answer has ended.
    pub(crate) fn received(&mut self, bytes: &[u8]) {
        self.edit_attempt(|attempt| {
            attempt.answer.0.extend(bytes);
            attempt.has_ended = bytes.is_empty();
        });
    }

    pub(crate) fn kept_alive(&mut self, event: &[u8]) {
        self.edit_attempt(|attempt| {
            attempt.keep_alives.push(attempt.status.map(|_| attempt.answer.0.len()))
        });
        self.recorded.note(&Step::Emit(event.to_vec()));
    }

    pub(crate) fn failed(&mut self, refusal: &Refusal) {
        let failure = Failure {
            status: refusal.status.as_u16(),
            code: refusal.code.to_owned(),
            message: self.secrets.hide(&refusal.message),
        };
        self.edit_attempt(|attempt| attempt.failure = Some(failure));
    }

    fn edit_attempt(&mut self, edit: impl FnOnce(&mut Attempt)) {
        self.recorded.attempts.last_mut().map(edit);
    }

    pub(crate) fn finish(self) -> Recorded {
        let Self { mut recorded, secrets } = self;
        let attempts = recorded
            .attempts
            .iter_mut()
            .flat_map(|attempt| attempt.body.iter_mut().chain([&mut attempt.answer]));
        for Body(bytes) in
            attempts.chain([&mut recorded.request.body]).chain(&mut recorded.response.body)
        {
            if secrets.may_be_in(&String::from_utf8_lossy(bytes)) {
                *bytes = secrets.hide(&String::from_utf8_lossy(bytes)).into_bytes();
            }
        }
        recorded
    }
}

impl Recorded {
    /// Notes what a driver has said.
    pub(super) fn note(&mut self, step: &Step) {
        let response = |status: &u16, headers, body: &[u8]| Response {
            status: Some(*status),
            headers: kept(headers),
            body: Some(Body(body.to_vec())),
        };
        match step {
            Step::Send { path, body, .. } => self.attempts.push(Attempt {
                path: kept_path(path),
                body: body.clone().map(Body),
                ..Attempt::default()
            }),
            Step::Respond { status, headers, body } => {
                self.response = response(status, headers, body)
            }
            Step::Begin { status, headers } => self.response = response(status, headers, &[]),
            Step::Emit(bytes) => self.response.body.get_or_insert_default().0.extend(bytes),
            Step::Pass => {
                self.response.status = self.attempts.last().and_then(|attempt| attempt.status)
            }
            Step::Read | Step::Done => {}
        }
    }
}

fn kept(headers: &Headers) -> KeptHeaders {
    headers.iter().filter(|(name, _)| KEPT_HEADERS.contains(&name.as_str())).cloned().collect()
}

fn kept_path(path: &str) -> String {
    let (path, query) = path.split_once('?').unwrap_or((path, ""));
    let query = Vec::from_iter(query.split('&').filter(|pair| KEPT_QUERY.contains(pair))).join("&");
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}
