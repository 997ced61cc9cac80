//! Reads a copy of an untouched response for the log. A task of its own does that, so the client never waits.

use std::io;

use bytes::Bytes;
use futures_util::stream;
use hyper::header::HeaderMap;
use hyper::http::response::Parts;
use tokio::io::{AsyncBufReadExt, AsyncReadExt};
use tokio::sync::{mpsc, oneshot};
use tokio_util::io::StreamReader;
use toolwire::adapters::PassedAnswer;
use toolwire_http::coding;

use crate::headers::to_pairs;
use crate::log::RequestLog;
use crate::upstream;

/// How much of a body is read, before and after decompression.
const WATCHED_BYTES: usize = 64 << 20;
/// How much is read before other tasks get their turn. It also bounds how many events are in memory.
const SLICE_BYTES: usize = 8 << 10;

/// The body's side of the task. If it is just dropped, the client has hung up.
pub(crate) struct Watcher {
    pieces: mpsc::UnboundedSender<Bytes>,
    bytes_left: usize,
    /// It goes to the task when the watcher is dropped.
    log: Option<(RequestLog, oneshot::Sender<RequestLog>)>,
}

impl Watcher {
    /// Only a model's answer, an error and what is recorded are watched. Anything else is logged at once.
    pub(crate) fn start(head: &Parts, mut log: RequestLog) -> Option<Self> {
        let status = head.status.as_u16();
        let answer = PassedAnswer::new(log.driver.as_ref(), status, to_pairs(&head.headers));
        if answer.is_none() && log.tape.is_none() {
            log.end(status);
            return None;
        }
        log.begin(status);
        let (pieces, incoming) = mpsc::unbounded_channel();
        let (to_task, finished) = oneshot::channel();
        let findings =
            Findings { answer, recorded: log.tape.is_some().then(Vec::new), is_whole: false };
        let headers = head.headers.clone();
        log.logs.watchers.spawn(async move {
            let findings = findings.read(headers, incoming).await;
            if let Ok(log) = finished.await {
                findings.add_to(log);
            }
        });
        Some(Self { pieces, bytes_left: WATCHED_BYTES, log: Some((log, to_task)) })
    }

    pub(crate) fn passed(&mut self, piece: &Bytes) {
        if self.bytes_left > 0 {
            self.bytes_left = self.bytes_left.saturating_sub(piece.len());
            _ = self.pieces.send(piece.clone());
        }
    }

    pub(crate) fn ended(mut self) {
        self.log.iter_mut().for_each(|(log, _)| log.is_body_sent = true);
    }

    pub(crate) fn broke_off(mut self, error: &reqwest::Error) {
        let failure = upstream::failed(upstream::BROKE_OFF, error);
        self.log.iter_mut().for_each(|(log, _)| log.broke_off(&failure));
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        if let Some((mut log, to_task)) = self.log.take() {
            log.stop_clock();
            _ = to_task.send(log);
        }
    }
}

/// What the task makes of the pieces.
struct Findings {
    answer: Option<PassedAnswer>,
    /// `None` unless the exchange is recorded.
    recorded: Option<Vec<u8>>,
    /// Whether every piece that has passed could be read.
    is_whole: bool,
}

impl Findings {
    async fn read(
        mut self,
        headers: HeaderMap,
        mut pieces: mpsc::UnboundedReceiver<Bytes>,
    ) -> Self {
        let pieces =
            stream::poll_fn(|context| pieces.poll_recv(context).map(|own| own.map(io::Result::Ok)));
        let Some(reader) = coding::decoded(&headers, StreamReader::new(pieces)) else {
            return self;
        };
        let mut reader = reader.take(WATCHED_BYTES as u64);
        while let Ok(bytes) = reader.fill_buf().await {
            let length = bytes.len().min(SLICE_BYTES);
            if length == 0 {
                self.is_whole = reader.limit() > 0;
                break;
            }
            self.answer.iter_mut().for_each(|answer| answer.received(&bytes[..length]));
            self.recorded.iter_mut().for_each(|recorded| recorded.extend(&bytes[..length]));
            reader.consume(length);
            tokio::task::yield_now().await;
        }
        self
    }

    fn add_to(self, mut log: RequestLog) {
        let is_whole = self.is_whole && log.is_body_sent;
        log.final_report = self.answer.map(|answer| Box::new(answer.into_report(is_whole)));
        if let Some((tape, recorded)) = log.tape.as_mut().zip(self.recorded) {
            tape.received(&recorded);
            if is_whole {
                tape.ended();
            }
        }
    }
}
