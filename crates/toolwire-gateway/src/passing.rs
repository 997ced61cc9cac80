//! An upstream's response that goes to the client as it is.

use futures_util::FutureExt;
use http_body_util::BodyExt;
use hyper::header::HeaderMap;
use tokio::io::AsyncReadExt;
use toolwire::adapters::note_passed_error;
use toolwire_http::coding;

use crate::Response;
use crate::headers::end_to_end;
use crate::log::Record;

/// How much of a body is kept for the log, and for a recording.
const ERROR_BYTES: usize = 64 << 10;
const RECORDED_BYTES: usize = 64 << 20;

/// It is logged as it begins, unless it is a model's error or is recorded.
pub(crate) fn passed_on(upstream: reqwest::Response, mut record: Record) -> Response {
    let (head, body) = hyper::Response::from(upstream).into_parts();
    record.end(head.status.as_u16());
    let most = match (&record.tape, &record.driver) {
        (Some(_), _) => Some(RECORDED_BYTES),
        (_, Some(_)) if head.status.as_u16() >= 400 => Some(ERROR_BYTES),
        _ => None,
    };
    let mut response = Response::new(match most {
        None => body.boxed_unsync(),
        Some(most) => {
            let mut copy = Copy { record, headers: head.headers.clone(), bytes: Vec::new(), most };
            body.inspect_frame(move |frame| copy.add(frame.data_ref().map_or(&[], |bytes| bytes)))
                .boxed_unsync()
        }
    });
    (*response.status_mut(), *response.headers_mut()) = (head.status, end_to_end(&head.headers));
    response
}

/// What has gone to the client. Its record gets it when the body is dropped.
struct Copy {
    record: Record,
    headers: HeaderMap,
    bytes: Vec<u8>,
    most: usize,
}

impl Copy {
    fn add(&mut self, bytes: &[u8]) {
        self.bytes.extend(&bytes[..bytes.len().min(self.most - self.bytes.len())]);
    }
}

impl Drop for Copy {
    fn drop(&mut self) {
        let mut plain = Vec::new();
        if let Some(reader) = coding::decoded(&self.headers, &self.bytes[..]) {
            // Bytes in memory never make a reader wait. What is cut off is kept as far as it goes.
            reader.take(self.most as u64).read_to_end(&mut plain).now_or_never();
        }
        let Record { driver, tape, status, .. } = &mut self.record;
        if let (Some(driver), Some(status @ 400..)) = (driver, *status) {
            note_passed_error(driver, status, &plain);
        }
        if let Some(tape) = tape {
            tape.received(&plain);
            tape.received(&[]);
        }
    }
}
