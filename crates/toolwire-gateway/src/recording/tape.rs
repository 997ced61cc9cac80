//! Notes all that goes into a driver and comes out of it, and no key.

use hyper::header::HeaderMap;
use toolwire::{Headers, Step};
use toolwire_http::{LineFile, Secrets};

use super::masking::{mask, mask_answer, masked};
use super::{Attempt, Body, Failure, KeptHeaders, Recorded, Request, Response, Settings, VERSION};
use crate::Refusal;
use crate::headers::to_pairs;
use crate::keys::key_candidates;

/// The only headers that a replay needs, and the only parts of a query.
const KEPT_HEADERS: [&str; 3] = ["content-type", "retry-after", "user-agent"];
const KEPT_QUERY: [&str; 2] = ["alt=sse", "beta=true"];

/// A recording's file, and what each of its lines repeats.
pub(crate) struct Recorder {
    pub(crate) file: LineFile,
    upstream: String,
    options: Vec<String>,
    target_file: Option<String>,
    /// The keys in the upstream's URL and in the options.
    secrets: Secrets,
}

/// One exchange while it is being recorded.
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
        Self {
            file: settings.file,
            upstream: masked(upstream.split(['?', '#']).next().unwrap_or_default(), &secrets),
            options: settings.options.iter().map(|word| masked(word, &secrets)).collect(),
            target_file: settings.target_file,
            secrets,
        }
    }

    pub(crate) fn start(&self, path: &str, headers: &HeaderMap, body: &[u8]) -> Tape {
        let mut secrets = self.secrets.clone();
        for (name, value) in key_candidates(headers) {
            secrets.add_found(name, &String::from_utf8_lossy(value.as_bytes()));
        }
        secrets.add_from_url(&format!("http://host{path}"));
        let recorded = Recorded {
            recording: VERSION,
            release: env!("CARGO_PKG_VERSION").to_owned(),
            upstream: self.upstream.clone(),
            options: self.options.clone(),
            target_file: self.target_file.clone(),
            request: Request {
                path: kept_path(path),
                headers: kept(&to_pairs(headers)),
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

    pub(crate) fn received(&mut self, bytes: &[u8]) {
        self.edit_attempt(|attempt| attempt.answer.0.extend(bytes));
    }

    pub(crate) fn ended(&mut self) {
        self.edit_attempt(|attempt| attempt.has_ended = true);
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
            message: masked(&refusal.message, &self.secrets),
        };
        self.edit_attempt(|attempt| attempt.failure = Some(failure));
    }

    fn edit_attempt(&mut self, edit: impl FnOnce(&mut Attempt)) {
        self.recorded.attempts.last_mut().map(edit);
    }

    pub(crate) fn finish(self) -> Recorded {
        let Self { mut recorded, secrets } = self;
        let Recorded { request, attempts, response, has_masked_key, .. } = &mut recorded;
        request.path = masked(&request.path, &secrets);
        *has_masked_key |= mask(&mut request.body.0, &secrets);
        for Attempt { path, body, answer, .. } in attempts {
            *path = masked(path, &secrets);
            *has_masked_key |= body.as_mut().is_some_and(|body| mask(&mut body.0, &secrets));
            *has_masked_key |= mask_answer(&mut answer.0, &secrets);
        }
        *has_masked_key |=
            response.body.as_mut().is_some_and(|body| mask_answer(&mut body.0, &secrets));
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
