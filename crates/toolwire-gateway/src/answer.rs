//! A request to a model: does what its driver says, until the client has had the answer.

use std::pin::Pin;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::StatusCode;
use hyper::body::Frame;
use tokio::io::AsyncBufReadExt;
use tokio::time::{Instant, timeout_at};
use toolwire::{Driver, Headers, Step};
use toolwire_http::coding;

use crate::headers::{end_to_end, from_pairs, to_pairs};
use crate::log::RequestLog;
use crate::passing::passed_on;
use crate::upstream::{self, Outgoing};
use crate::{Body, Refusal, Response, whole_body};

/// After so long a silence of the upstream, keep-alives stop, so that the client's own time-out
/// still ends a request that hangs.
const PATIENCE: Duration = Duration::from_secs(300);

pub(crate) struct Answer {
    /// It has the driver.
    log: RequestLog,
    outgoing: Outgoing,
    /// The client's request as it came, until it is sent.
    given: Bytes,
    upstream: Upstream,
    keep_alive: Duration,
    last_sent: Instant,
    last_heard: Instant,
}

enum Upstream {
    Idle,
    Asked(Pin<Box<dyn Future<Output = Result<reqwest::Response, Refusal>> + Send>>),
    Answered(reqwest::Response),
    Reading(coding::Reader<'static>),
}

impl Answer {
    pub(crate) fn new(
        driver: Driver,
        mut log: RequestLog,
        outgoing: Outgoing,
        given: Bytes,
        keep_alive: Duration,
    ) -> Self {
        log.driver = Some(driver);
        let now = Instant::now();
        Self {
            log,
            outgoing,
            given,
            upstream: Upstream::Idle,
            keep_alive,
            last_sent: now,
            last_heard: now,
        }
    }

    pub(crate) async fn respond(mut self) -> Response {
        match self.step_for_client().await {
            Step::Begin { status, headers } => {
                self.log.begin(status);
                response(status, &headers, self.into_stream())
            }
            Step::Respond { status, headers, body } => {
                self.log.end(status);
                response(status, &headers, whole_body(body))
            }
            _ => match std::mem::replace(&mut self.upstream, Upstream::Idle) {
                Upstream::Answered(own) => passed_on(own, self.log),
                _ => response(502, &Headers::new(), whole_body("")),
            },
        }
    }

    /// The client's reading drives it, so a slow client slows the upstream down. When the client hangs
    /// up, dropping it closes the connection to the upstream.
    fn into_stream(self) -> Body {
        let frames = stream::unfold(self, async |mut this| {
            let Step::Emit(bytes) = this.step_for_client().await else {
                this.log.is_body_sent = true;
                return None;
            };
            Some((Ok(Frame::data(bytes.into())), this))
        });
        StreamBody::new(frames).boxed_unsync()
    }

    /// Takes the steps that concern the upstream, and meanwhile keeps the client from giving up.
    async fn step_for_client(&mut self) -> Step {
        loop {
            if !matches!(self.upstream, Upstream::Asked(_)) {
                let step = self.driver().step();
                self.log.tape.iter_mut().for_each(|tape| tape.step(&step));
                match step {
                    Step::Send { path, headers, body } => self.send(&path, &headers, body),
                    Step::Read => {}
                    step => {
                        self.last_sent = Instant::now();
                        return step;
                    }
                }
            }
            let due = self.last_sent + self.keep_alive;
            if self.last_heard.elapsed() >= PATIENCE {
                self.listen().await;
            // An upstream that never pauses must not keep the time from being up.
            } else if Instant::now() >= due || timeout_at(due, self.listen()).await.is_err() {
                self.last_sent = Instant::now();
                let event = self.driver().keep_alive();
                if !event.is_empty() {
                    self.log.tape.iter_mut().for_each(|tape| tape.kept_alive(&event));
                    return Step::Emit(event);
                }
            }
        }
    }

    fn send(&mut self, path: &str, headers: &Headers, body: Option<Vec<u8>>) {
        let (given, mut headers) = (std::mem::take(&mut self.given), from_pairs(headers));
        if self.driver().reads_answer() || self.log.tape.is_some() {
            coding::accept_only_known(&mut headers);
        }
        // Given as bytes, the body would be kept until the upstream answers.
        let body = reqwest::Body::wrap(Full::new(body.map_or(given, Bytes::from)));
        let sent = self.outgoing.send(path, &headers, body);
        (self.upstream, self.last_heard) = (Upstream::Asked(Box::pin(sent)), Instant::now());
    }

    /// Tells the driver the next thing that the upstream does. It may be cancelled at any time.
    async fn listen(&mut self) {
        if let Err(refusal) = self.hear().await {
            self.upstream = Upstream::Idle;
            self.log.tape.iter_mut().for_each(|tape| tape.failed(&refusal));
            self.driver().fail(refusal.status.as_u16(), refusal.code, &refusal.message);
            self.log.cause = refusal.cause;
        }
        self.last_heard = Instant::now();
    }

    async fn hear(&mut self) -> Result<(), Refusal> {
        match &mut self.upstream {
            Upstream::Asked(sent) => {
                let response = sent.await?;
                let (status, headers) =
                    (response.status().as_u16(), to_pairs(&end_to_end(response.headers())));
                self.log.answered(status, &headers);
                self.driver().answered(status, headers);
                self.upstream = Upstream::Answered(response);
            }
            Upstream::Reading(reader) => {
                let bytes = reader.fill_buf().await;
                let bytes = bytes.map_err(|error| upstream::failed(upstream::BROKE_OFF, &error))?;
                let length = bytes.len();
                if let Some(tape) = &mut self.log.tape {
                    if length == 0 { tape.ended() } else { tape.received(bytes) }
                }
                if let Some(driver) = &mut self.log.driver {
                    if length == 0 { driver.ended() } else { driver.received(bytes) }
                }
                reader.consume(length);
            }
            Upstream::Answered(_) | Upstream::Idle => {
                let reader = match std::mem::replace(&mut self.upstream, Upstream::Idle) {
                    Upstream::Answered(response) => coding::body_of(response),
                    _ => None,
                };
                let message = "the answer is compressed in a way that was not asked for";
                let unknown = || Refusal::new(StatusCode::BAD_GATEWAY, "unknown-coding", message);
                self.upstream = Upstream::Reading(reader.ok_or_else(unknown)?);
            }
        }
        Ok(())
    }

    fn driver(&mut self) -> &mut Driver {
        self.log.driver.as_mut().expect("an answer's log has its driver")
    }
}

fn response(status: u16, headers: &Headers, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY);
    *response.headers_mut() = from_pairs(headers);
    response
}
