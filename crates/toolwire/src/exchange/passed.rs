//! A response that goes to the client as it is, and is read on the side only for the report.

use std::fmt;

use super::driver::ERROR_BYTES;
use super::{AnswerEnd, Driver, Headers, Report};
use crate::api::ModelApi;
use crate::api::common::answer::{Decoded, Decoder, Reader, failure_of_response, is_pending};
use crate::conversation::{Event, EventKind};
use crate::util::Text;

/// Finds the provider's error and its count of tokens. It skips what it cannot read, since the
/// client gets the bytes all the same.
pub struct PassedAnswer {
    report: Report,
    content: Content,
}

enum Content {
    /// The status, the headers, and the body so far.
    Error(u16, Headers, Vec<u8>),
    Answer(Box<Reading>),
    /// A damaged binary frame hides where the next one begins.
    Unreadable,
}

struct Reading {
    api: &'static dyn ModelApi,
    decoder: Decoder,
    reader: Reader,
    /// Whether the answer has alternatives, of which one may go on after another's reason.
    has_open_alternatives: bool,
}

impl PassedAnswer {
    /// `driver` is `None` unless the request was for a model. Without one, only an error has
    /// anything to report, and any other status gives `None`.
    pub fn new(driver: Option<&Driver>, status: u16, headers: Headers) -> Option<Self> {
        let report = driver.map_or_else(|| Report::new(None), Driver::report);
        let content = match (status, report.api().map(|api| api.model())) {
            (400.., _) => Content::Error(status, headers, Vec::new()),
            (200..300, Some(Ok(api))) => {
                let reader = Reader::new(api, 0, 0, Text::default()).without_copies();
                let (decoder, has_open_alternatives) = Default::default();
                Content::Answer(Box::new(Reading { api, decoder, reader, has_open_alternatives }))
            }
            _ => return None,
        };
        Some(Self { report, content })
    }

    /// The next decompressed bytes.
    pub fn received(&mut self, bytes: &[u8]) {
        match &mut self.content {
            Content::Error(.., body) => body.extend(bytes.iter().take(ERROR_BYTES - body.len())),
            Content::Answer(reading) => {
                let mut decoded = Vec::new();
                let framed = reading.decoder.push(bytes, &mut decoded);
                reading.take(decoded, &mut self.report);
                if framed.is_err() {
                    self.content = Content::Unreadable;
                }
            }
            Content::Unreadable => {}
        }
    }

    /// The request's report. `is_whole` says whether the body was received up to its end.
    pub fn into_report(self, is_whole: bool) -> Report {
        let Self { mut report, content } = self;
        match content {
            Content::Error(status, headers, body) => {
                report.note_error_response(&failure_of_response(status, &body), &headers);
            }
            Content::Answer(mut reading) => {
                let last = reading.decoder.finish();
                reading.take(last, &mut report);
                note(&reading.reader.end(None), &mut report);
                // Without the whole body, or without any event, nothing says that an end is missing.
                if !(is_whole && reading.reader.has_begun()) {
                    report.answer_end.take_if(|end| *end == AnswerEnd::Missing);
                }
                if !is_whole && reading.has_open_alternatives && report.provider_error.is_none() {
                    report.answer_end = None;
                }
            }
            Content::Unreadable => {}
        }
        report
    }
}

impl Reading {
    fn take(&mut self, decoded: Vec<Decoded>, report: &mut Report) {
        for piece in decoded {
            let events = match piece {
                Decoded::Json(mut payload) => {
                    payload.is_body = self.reader.is_body(&payload, &self.decoder);
                    let alternatives = self.api.answer_layout().split(&payload.json);
                    self.has_open_alternatives |=
                        !payload.is_body && !matches!(alternatives, Err(0));
                    self.reader.read(payload).unwrap_or_default()
                }
                Decoded::Done(done) => {
                    self.has_open_alternatives = false;
                    self.reader.end(Some(done))
                }
                Decoded::Blank(_) | Decoded::Damaged(..) | Decoded::CutOff(_) => continue,
            };
            note(&events, report);
        }
    }
}

fn note(events: &[Event], report: &mut Report) {
    report.answer_end = AnswerEnd::after(report.answer_end, events);
    for event in events {
        match event.kind() {
            EventKind::Usage(usage) => report.tokens = [usage.tokens.input, usage.tokens.output],
            EventKind::Error(failure) => report.note_error(failure),
            EventKind::Stop(reason) if report.provider_error.is_none() && !is_pending(reason) => {
                reason.failure.iter().for_each(|failure| report.note_error(failure));
            }
            _ => {}
        }
    }
}

impl fmt::Debug for PassedAnswer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PassedAnswer").field("api", &self.report.api()).finish_non_exhaustive()
    }
}
