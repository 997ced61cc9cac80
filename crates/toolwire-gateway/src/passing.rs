//! An upstream's response that goes to the client as it is.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use futures_util::FutureExt;
use http_body_util::BodyExt;
use hyper::body::{Body, Frame, SizeHint};
use hyper::header::HeaderMap;
use tokio::io::AsyncReadExt;
use toolwire::adapters::report_with_error;
use toolwire_http::coding;

use crate::headers::end_to_end;
use crate::log::RequestLog;
use crate::{Response, upstream};

/// How much of a body is kept for the log, and for a recording.
const ERROR_BYTES: usize = 64 << 10;
const RECORDED_BYTES: usize = 64 << 20;

/// It is logged as it begins, unless it is an error or is recorded.
pub(crate) fn passed_on(upstream: reqwest::Response, mut log: RequestLog) -> Response {
    let (head, body) = hyper::Response::from(upstream).into_parts();
    let status = head.status.as_u16();
    let mut response = Response::new(if log.tape.is_none() && status < 400 {
        log.end(status);
        body.boxed_unsync()
    } else {
        log.begin(status);
        let most = if log.tape.is_some() { RECORDED_BYTES } else { ERROR_BYTES };
        Watched { body, log, headers: head.headers.clone(), copy: Vec::new(), most }.boxed_unsync()
    });
    (*response.status_mut(), *response.headers_mut()) = (head.status, end_to_end(&head.headers));
    response
}

/// A body that keeps a copy of what has gone to the client. The log gets that when the body is dropped.
struct Watched {
    body: reqwest::Body,
    log: RequestLog,
    headers: HeaderMap,
    copy: Vec<u8>,
    most: usize,
}

impl Body for Watched {
    type Data = Bytes;
    type Error = reqwest::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        let Self { body, log, copy, most, .. } = self.get_mut();
        let next = ready!(Pin::new(body).poll_frame(context));
        match &next {
            Some(Ok(frame)) => {
                copy.extend(frame.data_ref().into_iter().flatten().take(*most - copy.len()))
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
        let Self { body, log, headers, copy, most } = self;
        // A body of a known length is not asked for its end.
        log.has_ended |= body.size_hint().exact() == Some(0);
        let mut plain = Vec::new();
        match coding::decoded(headers, &copy[..]) {
            // Bytes in memory never make a reader wait. What is cut off is kept as far as it goes.
            Some(reader) => _ = reader.take(*most as u64).read_to_end(&mut plain).now_or_never(),
            None => plain.clone_from(copy),
        }
        if let Some(status @ 400..) = log.status {
            log.final_report =
                Some(Box::new(report_with_error(log.driver.as_ref(), status, &plain)));
        }
        if let Some(tape) = &mut log.tape {
            tape.received(&plain);
            if log.has_ended {
                tape.ended();
            }
        }
    }
}
