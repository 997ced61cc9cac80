//! A server's streams of events: that of one request, and that for messages of its own accord.

use std::sync::Arc;
use std::time::{Duration, Instant};

use reqwest::{Method, Response};
use tokio::io::AsyncBufReadExt;
use tokio::time::{sleep, timeout};
use toolwire::adapters::SseDecoder;

use super::session::Session;
use super::{Failure, Outcome, Streamable};
use crate::message::Message;
use crate::upstream::http::{body_of, header};
use crate::upstream::too_long;
use crate::{Error, say};

/// How long a request's stream is opened again and again without a new event.
const POLLING: Duration = Duration::from_secs(300);
/// How often in a row a request's stream may fail to open.
const MOST_FAILURES: u32 = 3;
/// What the task that listens is cancelled by. No request has this id, since it is not JSON.
const LISTENER: &str = "listener";

/// How far a stream has been read, which is where a new connection resumes it.
#[derive(Default)]
struct Progress {
    last_id: Option<String>,
    /// The pause that the server asks for before a new connection.
    retry_millis: Option<u64>,
    /// The connections that have failed since the last good one.
    failures: u32,
}

impl Progress {
    fn pause(&self) -> Duration {
        let millis = self.retry_millis.unwrap_or(500).clamp(50, 30_000);
        Duration::from_millis((millis << self.failures.min(10)).min(30_000))
    }
}

pub(super) fn is_stream(response: &Response) -> bool {
    response.status().is_success()
        && header(response, "content-type").to_lowercase().starts_with("text/event-stream")
}

impl Streamable {
    /// Reads a request's stream up to its answer, resuming it if the server numbers its events.
    pub(super) async fn follow(
        &self,
        mut response: Response,
        sent: &Message,
        session: &Session,
    ) -> Outcome {
        let (mut progress, mut last_news) = (Progress::default(), Instant::now());
        let cut = || Failure::may_have_run("its stream ended early".into());
        loop {
            let seen = progress.last_id.clone();
            let answer = self.read_events(response, &mut progress, Some(sent)).await?;
            if answer.is_some() || sent.request_id().is_none() {
                return Ok(answer);
            }
            if progress.last_id != seen {
                last_news = Instant::now();
            }
            // Only the revisions with a handshake can resume a stream.
            if progress.last_id.is_none()
                || session.handshake.is_none()
                || last_news.elapsed() > POLLING
            {
                return Err(cut());
            }
            response = loop {
                sleep(progress.pause()).await;
                match self.open(&mut progress, session).await {
                    Ok(stream) => break stream.ok_or_else(cut)?,
                    Err(_) if progress.failures < MOST_FAILURES => {}
                    Err(_) => return Err(cut()),
                }
            };
        }
    }

    /// Reads the stream on which a server with a handshake may send messages of its own accord.
    pub(super) fn start_listening(self: &Arc<Self>) {
        let server = Arc::clone(self);
        self.http.cancel(LISTENER);
        self.http.spawn(Some(LISTENER.into()), async move { server.listen().await });
    }

    async fn listen(&self) {
        let (session, mut progress, mut was_open) = (self.session(), Progress::default(), false);
        let lost = |cause: &str| {
            say(format_args!("warning: the server's notifications are lost: {cause}"))
        };
        loop {
            match self.open(&mut progress, &session).await {
                Ok(Some(stream)) => {
                    was_open = true;
                    if let Err(failure) = self.read_events(stream, &mut progress, None).await {
                        return lost(&failure.into_cause());
                    }
                }
                Ok(None) if was_open => return lost("it no longer offers their stream"),
                Ok(None) => return,
                Err(failure) if progress.failures == MOST_FAILURES => {
                    lost(&format!("{}; it will be opened again", failure.into_cause()))
                }
                Err(_) => {}
            }
            sleep(progress.pause()).await;
        }
    }

    /// Opens a stream with GET. `None` if the server offers none. After an error it still may.
    async fn open(
        &self,
        progress: &mut Progress,
        session: &Session,
    ) -> Result<Option<Response>, Failure> {
        let request =
            progress.last_id.iter().fold(self.request(Method::GET, session), |request, id| {
                request.header("Last-Event-ID", id)
            });
        progress.failures += 1;
        let response = self.exchange(request).await?;
        let status = response.status();
        // 409 says that the server has not yet seen the last connection close.
        if status.is_server_error() || matches!(status.as_u16(), 408 | 409 | 429) {
            return Err(Failure::Request(format!("the server answered HTTP {status}")));
        }
        progress.failures = 0;
        Ok(Some(response).filter(is_stream))
    }

    /// Passes on a stream's events until it ends, or until one answers `sent`. An event that a
    /// broken stream leaves unfinished is dropped, and so comes again when the stream is resumed.
    async fn read_events(
        &self,
        stream: Response,
        progress: &mut Progress,
        sent: Option<&Message>,
    ) -> Outcome {
        let mut decoder = SseDecoder::default();
        let mut stream = body_of(stream).map_err(Failure::may_have_run)?;
        while let Ok(chunk @ [_, ..]) = stream.fill_buf().await {
            let (length, frames) = (chunk.len(), decoder.push(chunk));
            stream.consume(length);
            progress.retry_millis = decoder.retry_millis().or(progress.retry_millis);
            let sizes = frames.iter().map(|frame| frame.data.len());
            if sizes.chain([decoder.pending_bytes()]).any(|size| size > self.limit) {
                return Err(Failure::may_have_run(too_long(self.limit)));
            }
            let mut answer = None;
            for frame in frames {
                if frame.name.as_deref() == Some("endpoint") {
                    return Err(old_transport());
                }
                progress.last_id = frame.id.or(progress.last_id.take());
                answer = answer.or(self.deliver(&String::from_utf8_lossy(&frame.data), sent));
            }
            if answer.is_some() {
                return Ok(answer);
            }
        }
        // Some servers leave out the blank line after the answer. One that is cut is no JSON.
        let last = decoder.finish().filter(|_| sent.is_some()).unwrap_or_default();
        let is_answer =
            |message: &Message| message.response_id() == sent.and_then(Message::request_id);
        Ok(Message::parse(&String::from_utf8_lossy(&last.data)).ok().filter(is_answer))
    }

    /// Fails if the server is on the transport of revision 2024-11-05, whose stream starts by
    /// naming an endpoint.
    pub(super) async fn refuse_old_transport(&self) -> Result<(), Failure> {
        let look = async {
            let mut progress = Progress::default();
            let stream = self.open(&mut progress, &Session::default()).await.ok()??;
            self.read_events(stream, &mut progress, None).await.err()
        };
        timeout(Duration::from_secs(2), look).await.ok().flatten().map_or(Ok(()), Err)
    }
}

fn old_transport() -> Failure {
    let advice = "the server uses the old HTTP+SSE transport. Give its Streamable HTTP URL, which \
        often ends in /mcp, or put a bridge behind toolwire: toolwire mcp -- npx mcp-remote URL";
    Failure::Server(Error::new("old-transport", advice))
}
