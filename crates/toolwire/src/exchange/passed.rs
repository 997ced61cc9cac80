//! A response that goes to the client as it is, and is read on the side only for the report.

use std::fmt;

use super::driver::ERROR_BYTES;
use super::{Driver, Report};
use crate::api::Reading;
use crate::api::common::answer::failure_of_response;

/// Finds the provider's error and its count of tokens. What it cannot read is no failure, since the
/// client gets the bytes all the same.
pub struct PassedAnswer {
    report: Report,
    content: Content,
}

enum Content {
    /// The status, and the body so far.
    Error(u16, Vec<u8>),
    Answer(Box<Reading>),
    /// Nothing more can be learnt.
    Unread,
}

impl PassedAnswer {
    /// `driver` is `None` unless the request was for a model. Without one, only an error has
    /// anything to report, and any other status gives `None`.
    pub fn new(driver: Option<&Driver>, status: u16) -> Option<Self> {
        let report = driver.map_or_else(|| Report::new(None), Driver::report);
        let content = match (status, report.api().map(|api| api.model())) {
            (400.., _) => Content::Error(status, Vec::new()),
            (200..300, Some(Ok(api))) => Content::Answer(Box::new(Reading::new(api, None))),
            _ => return None,
        };
        Some(Self { report, content })
    }

    /// The next decompressed bytes.
    pub fn received(&mut self, bytes: &[u8]) {
        match &mut self.content {
            Content::Error(_, body) => body.extend(bytes.iter().take(ERROR_BYTES - body.len())),
            Content::Answer(reading) => {
                if reading.push(bytes).is_err() {
                    self.stop_reading();
                }
            }
            Content::Unread => {}
        }
    }

    /// The request's report, with what the response has told so far.
    pub fn into_report(mut self) -> Report {
        if let Content::Answer(reading) = &mut self.content {
            _ = reading.end();
        }
        self.stop_reading();
        self.report
    }

    fn stop_reading(&mut self) {
        let report = &mut self.report;
        match std::mem::replace(&mut self.content, Content::Unread) {
            Content::Error(status, body) => report.note_error(&failure_of_response(status, &body)),
            Content::Answer(reading) => {
                let answer = reading.answer;
                report.has_told_end = answer.reason.is_some() || answer.error.is_some();
                answer.failure().into_iter().for_each(|own| report.note_error(own));
                if let Some(usage) = &answer.usage {
                    report.tokens = [usage.tokens.input, usage.tokens.output];
                }
            }
            Content::Unread => {}
        }
    }
}

impl fmt::Debug for PassedAnswer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PassedAnswer").field("api", &self.report.api()).finish_non_exhaustive()
    }
}
