//! An answer that is rewritten, from the upstream through its exchange to the client.

use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::StatusCode;
use hyper::body::Frame;
use hyper::header::{self, HeaderMap};
use tokio::io::AsyncBufReadExt;
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};
use toolwire::{ErrorCode, Exchange};
use toolwire_http::coding;

use crate::log::Record;
use crate::relay::error_response;
use crate::upstream::{self, Outgoing, end_to_end, forget_bytes};
use crate::{Refusal, Response, whole_body};

/// After so long a silence of the upstream, keep-alives stop, so that the client's own time-out
/// still ends a request that hangs.
const PATIENCE: Duration = Duration::from_secs(300);

pub(crate) struct Answer {
    outgoing: Outgoing,
    record: Record,
    client: Client,
    keep_alive: Duration,
    last_sent: Instant,
    /// The headers of the attempt that the client gets.
    headers: HeaderMap,
}

enum Client {
    /// A whole response is collected first, so that a failure can still have a status of its own.
    Whole(Vec<u8>),
    /// The channel has room for one piece, so a slow client slows the upstream down.
    Stream(mpsc::Sender<Bytes>),
}

impl Answer {
    /// The record must have an exchange.
    pub(crate) fn new(outgoing: Outgoing, record: Record, keep_alive: Duration) -> Self {
        let (client, headers) = (Client::Whole(Vec::new()), HeaderMap::new());
        Self { outgoing, record, client, keep_alive, last_sent: Instant::now(), headers }
    }

    pub(crate) async fn respond(mut self, upstream: reqwest::Response) -> Response {
        let (status, headers) = (upstream.status(), headers_for_client(&upstream));
        let kind = headers.get(header::CONTENT_TYPE).map(|kind| kind.as_bytes());
        let is_stream = self.exchange().rewrites_stream()
            || kind.is_some_and(|kind| kind.starts_with(b"text/event-stream"));
        let (body, headers) = if is_stream {
            self.record.status = Some(status.as_u16());
            let (sender, mut receiver) = mpsc::channel(1);
            tokio::spawn(self.stream(upstream, sender));
            let frames = stream::poll_fn(move |context| {
                receiver.poll_recv(context).map(|bytes| bytes.map(Frame::data).map(Ok))
            });
            (StreamBody::new(frames).boxed_unsync(), headers)
        } else if let Err((status, error)) = self.pass_on(upstream).await {
            return error_response(status, error);
        } else {
            self.record.status = Some(status.as_u16());
            let bytes = if let Client::Whole(bytes) = self.client { bytes } else { Vec::new() };
            (whole_body(bytes), self.headers)
        };
        let mut response = Response::new(body);
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        response
    }

    async fn stream(mut self, upstream: reqwest::Response, sender: mpsc::Sender<Bytes>) {
        self.client = Client::Stream(sender.clone());
        let work = async {
            if let Err((_, event)) = self.pass_on(upstream).await {
                self.send(event).await;
            }
        };
        // When the client hangs up, dropping the work closes the connection to the upstream.
        tokio::select! {
            () = work => {}
            () = sender.closed() => {}
        }
        // The line is logged before the client sees the end.
        drop(self);
    }

    /// Passes on all attempts. If that fails, it gives the error for the client.
    async fn pass_on(&mut self, upstream: reqwest::Response) -> Result<(), (StatusCode, Vec<u8>)> {
        let Err(refusal) = self.attempts(upstream).await else {
            self.record.error = None;
            return Ok(());
        };
        if let Some(earlier_attempt) = self.exchange().give_up() {
            self.send(earlier_attempt).await;
            self.record.error = Some("retry-failed");
            return Ok(());
        }
        self.record.note(&refusal);
        Err((refusal.status, self.exchange().fail(refusal.status.as_u16(), &refusal.message)))
    }

    async fn attempts(&mut self, mut upstream: reqwest::Response) -> Result<(), Refusal> {
        loop {
            let headers = headers_for_client(&upstream);
            self.read(upstream).await?;
            let ending = self.exchange().finish().map_err(unusable)?;
            self.headers = headers;
            self.send(ending.bytes().to_vec()).await;
            let Some(retry) = ending.retry() else { return Ok(()) };
            // The provider would answer a repeated key with the same wrong answer.
            self.outgoing.headers.remove("idempotency-key");
            upstream = self.keeping_alive(self.outgoing.send(retry.to_vec().into())).await?;
            if !upstream.status().is_success() {
                return Err(Refusal::new(
                    StatusCode::BAD_GATEWAY,
                    "retry-failed",
                    format_args!("a retry got {}", upstream.status()),
                ));
            }
        }
    }

    async fn read(&mut self, upstream: reqwest::Response) -> Result<(), Refusal> {
        let unknown = || {
            Refusal::new(
                StatusCode::BAD_GATEWAY,
                "unknown-coding",
                "the answer is compressed in a way that was not asked for",
            )
        };
        let mut reader = coding::body_of(upstream).ok_or_else(unknown)?;
        loop {
            let bytes = self.keeping_alive(reader.fill_buf()).await;
            let bytes = bytes
                .map_err(|error| upstream::failed("the upstream's answer broke off", &error))?;
            if bytes.is_empty() {
                return Ok(());
            }
            let (length, restored) = (bytes.len(), self.exchange().push(bytes).map_err(unusable)?);
            reader.consume(length);
            self.send(restored).await;
        }
    }

    /// Waits for the upstream, and meanwhile keeps the client from giving up.
    async fn keeping_alive<T>(&mut self, work: impl Future<Output = T>) -> T {
        let (mut work, began) = (pin!(work), Instant::now());
        while began.elapsed() < PATIENCE {
            // An upstream that never pauses must not keep the time from being up.
            if self.last_sent.elapsed() >= self.keep_alive {
                let event = self.exchange().keep_alive();
                self.send(event).await;
                self.last_sent = Instant::now();
            }
            if let Ok(done) = timeout_at(self.last_sent + self.keep_alive, &mut work).await {
                return done;
            }
        }
        work.await
    }

    async fn send(&mut self, bytes: Vec<u8>) {
        match &mut self.client {
            _ if bytes.is_empty() => return,
            Client::Whole(body) => body.extend(bytes),
            Client::Stream(sender) => _ = sender.send(bytes.into()).await,
        }
        self.last_sent = Instant::now();
    }

    fn exchange(&mut self) -> &mut Exchange {
        self.record.exchange.as_mut().expect("only an exchange's answer is rewritten")
    }
}

fn headers_for_client(upstream: &reqwest::Response) -> HeaderMap {
    let mut headers = end_to_end(upstream.headers());
    forget_bytes(&mut headers);
    headers
}

fn unusable(error: toolwire::Error) -> Refusal {
    match error.code() {
        ErrorCode::LimitExceeded => Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "answer-too-large",
            format_args!("{error}; see --max-held-bytes"),
        ),
        _ => Refusal::new(StatusCode::BAD_GATEWAY, "unreadable-answer", error),
    }
}
