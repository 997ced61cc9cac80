//! An upstream's response that goes to the client as it is.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body, Frame, SizeHint};
use toolwire::adapters::PassedAnswer;
use toolwire_http::coding::Decompressor;

use crate::headers::end_to_end;
use crate::log::RequestLog;
use crate::{Response, upstream};

/// How much of a decompressed body is read for the log and for a recording.
const WATCHED_BYTES: u64 = 64 << 20;

/// A model's answer and an error are logged when they end. Anything else is logged as it begins.
pub(crate) fn passed_on(upstream: reqwest::Response, mut log: RequestLog) -> Response {
    let (head, body) = hyper::Response::from(upstream).into_parts();
    let status = head.status.as_u16();
    let answer = PassedAnswer::new(log.driver.as_ref(), status);
    let mut response = Response::new(if answer.is_none() && log.tape.is_none() {
        log.end(status);
        body.boxed_unsync()
    } else {
        log.begin(status);
        let decompressor = Decompressor::new(&head.headers, WATCHED_BYTES);
        Watched { body, log, decompressor, answer }.boxed_unsync()
    });
    (*response.status_mut(), *response.headers_mut()) = (head.status, end_to_end(&head.headers));
    response
}

/// A body that shows the log what goes to the client.
struct Watched {
    body: reqwest::Body,
    log: RequestLog,
    decompressor: Decompressor,
    answer: Option<PassedAnswer>,
}

impl Body for Watched {
    type Data = Bytes;
    type Error = reqwest::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        let Self { body, log, decompressor, answer } = self.get_mut();
        let next = ready!(Pin::new(body).poll_frame(context));
        match &next {
            Some(Ok(frame)) => {
                let plain = decompressor.push(frame.data_ref().cloned().unwrap_or_default());
                answer.iter_mut().for_each(|answer| answer.received(&plain));
                log.tape.iter_mut().for_each(|tape| tape.received(&plain));
            }
            Some(Err(error)) => log.broke_off(&upstream::failed(upstream::BROKE_OFF, error)),
            None => log.has_ended = true,
        }
        Poll::Ready(next)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        let Self { body, log, answer, .. } = self;
        // A body of a known length is not asked for its end.
        log.has_ended |= body.size_hint().exact() == Some(0);
        log.final_report = answer.take().map(|answer| Box::new(answer.into_report()));
        if log.has_ended {
            log.tape.iter_mut().for_each(|tape| tape.ended());
        }
    }
}
