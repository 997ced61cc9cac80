//! An upstream's response that goes to the client as it is.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body, Frame, SizeHint};
use tokio::sync::mpsc;

use crate::Response;
use crate::headers::end_to_end;
use crate::log::RequestLog;
use crate::watcher::Watcher;

pub(crate) fn passed_on(upstream: reqwest::Response, log: RequestLog) -> Response {
    let (head, body) = hyper::Response::from(upstream).into_parts();
    let (token, tokens) = mpsc::channel(1);
    let watcher = Watcher::start(&head, log);
    let passing = Passing { body, watcher, progress: Ok(token), tokens };
    let mut response = Response::new(passing.boxed_unsync());
    (*response.status_mut(), *response.headers_mut()) = (head.status, end_to_end(&head.headers));
    response
}

/// When a body fails, hyper closes the connection and forgets what it has not written yet, which is often
/// the provider's last word. So each piece carries a token, and a failure waits until all tokens are dropped.
struct Passing {
    body: reqwest::Body,
    watcher: Option<Watcher>,
    /// The token to copy, or the failure that waits.
    progress: Result<Token, Option<reqwest::Error>>,
    /// Nothing is ever sent here. It closes with the last token.
    tokens: mpsc::Receiver<()>,
}

type Token = mpsc::Sender<()>;

/// A piece that hyper still has to write. It drops the piece when that is done.
struct Unwritten {
    piece: Bytes,
    _token: Token,
}

impl AsRef<[u8]> for Unwritten {
    fn as_ref(&self) -> &[u8] {
        &self.piece
    }
}

impl Body for Passing {
    type Data = Bytes;
    type Error = reqwest::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        let Self { body, watcher, progress, tokens } = self.get_mut();
        loop {
            let token = match progress {
                Ok(token) => token,
                Err(failure) => return tokens.poll_recv(context).map(|_| failure.take().map(Err)),
            };
            match ready!(Pin::new(&mut *body).poll_frame(context)) {
                Some(Ok(frame)) => {
                    return Poll::Ready(Some(Ok(frame.map_data(|piece| {
                        watcher.iter_mut().for_each(|watcher| watcher.passed(&piece));
                        Bytes::from_owner(Unwritten { piece, _token: token.clone() })
                    }))));
                }
                Some(Err(error)) => {
                    watcher.take().into_iter().for_each(|watcher| watcher.broke_off(&error));
                    *progress = Err(Some(error));
                }
                None => {
                    watcher.take().into_iter().for_each(Watcher::ended);
                    return Poll::Ready(None);
                }
            }
        }
    }

    fn is_end_stream(&self) -> bool {
        self.progress.is_ok() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for Passing {
    fn drop(&mut self) {
        // A body of a known length is not asked for its end.
        if self.body.size_hint().exact() == Some(0) {
            self.watcher.take().into_iter().for_each(Watcher::ended);
        }
    }
}
