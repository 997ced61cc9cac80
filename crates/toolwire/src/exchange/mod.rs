//! One request to a model and its answer, rewritten so that the client lives wholly in the source's
//! terms and the provider wholly in the target's. No I/O happens here: the caller moves the bytes.
//!
//! ```text
//! client ──▶ outbound: tools, translate, history, output, choice, prompt ──▶ provider
//! client ◀── inbound: text calls, calls, output, retry, translate ◀───────── provider
//! ```
//!
//! Both work on a [`conversation`](crate::conversation), and know no API's keys. An [`Exchange`] deals in
//! bodies, and a [`Driver`] adds all that HTTP needs.

mod answer_end;
mod driver;
mod expected;
mod forwarding;
mod gateway;
mod history;
mod inbound;
mod outbound;
mod outcome;
mod passed;
mod provider_error;
mod report;

use std::fmt;

use crate::api::Api;
use crate::conversation::Failure;
use crate::diagnostics::Error;
pub use answer_end::AnswerEnd;
pub use driver::{Driver, Headers, Step};
use expected::{Expected, Translation};
use forwarding::Asked;
pub use gateway::Gateway;
pub use history::{History, Mended};
use inbound::Inbound;
use outbound::{Obstacle, Original, Rewritten};
pub use outcome::{Fate, Outcome};
pub use passed::PassedAnswer;
pub use report::Report;

/// Rewrites the answer to one request, which [`Gateway::exchange`] has rewritten.
///
/// Give it the body of a successful response, decompressed and split anywhere, and send the client
/// whatever it gives back. A response with an error status goes to the client as it is.
///
/// ```
/// # fn post(body: &[u8]) -> Vec<Vec<u8>> { vec![br#"{"choices": []}"#.to_vec()] }
/// # let (path, body) = ("/v1/chat/completions", b"{}");
/// let gateway = toolwire::Gateway::new().retries(1);
/// let (mut exchange, mut request) = gateway.exchange(path, body);
/// let mut for_client = Vec::new();
/// loop {
///     for piece in post(&request) {
///         for_client.extend(exchange.push(piece)?);
///     }
///     let ending = exchange.finish()?;
///     for_client.extend(ending.bytes());
///     let Some(next) = ending.retry() else { break };
///     request = next.to_vec().into();
/// }
/// println!("{}", exchange.report());
/// # Ok::<(), toolwire::Error>(())
/// ```
pub struct Exchange {
    report: Report,
    /// `None` if the answer passes as it is.
    answer: Option<Box<Inbound>>,
    /// What a [`Driver`] answers in place of sending the request.
    refusal: Option<Failure>,
    /// `None` for a request that is not rewritten.
    asked: Option<Asked>,
}

/// What is left when the provider's answer has ended.
#[derive(Clone, Debug, Default)]
pub struct Ending {
    bytes: Vec<u8>,
    retry: Option<Vec<u8>>,
}

impl Exchange {
    fn passing(api: Option<Api>) -> Self {
        Self { report: Report::new(api), answer: None, refusal: None, asked: None }
    }

    /// The exchange, and the body to send unless that is the client's own.
    fn start(gateway: &Gateway, original: Original) -> Result<(Self, Option<Vec<u8>>), Obstacle> {
        let Rewritten { body, expected, report, asked } = original.rewrite(&[])?;
        let answer =
            expected.may_change().then(|| Box::new(Inbound::new(expected, original, gateway)));
        Ok((Self { report, answer, refusal: None, asked: Some(asked) }, body))
    }

    /// Whether the answer may change. If not, it can go to the client without coming through here,
    /// even compressed.
    pub fn rewrites_answer(&self) -> bool {
        self.answer.is_some()
    }

    /// Whether the answer is rewritten as a stream, because the client asked for one.
    pub fn rewrites_stream(&self) -> bool {
        self.answer.as_ref().is_some_and(|answer| answer.is_streamed())
    }

    /// Takes the answer's next bytes, and gives those that the client can have now.
    ///
    /// # Errors
    ///
    /// [`LimitExceeded`](crate::ErrorCode::LimitExceeded) when too much is held back, and
    /// [`InvalidResponse`](crate::ErrorCode::InvalidResponse) for bytes that cannot be read and may
    /// hold a call. An error is final: end the answer with [`give_up`](Self::give_up) or
    /// [`fail`](Self::fail).
    pub fn push(&mut self, bytes: impl AsRef<[u8]>) -> Result<Vec<u8>, Error> {
        match &mut self.answer {
            Some(answer) => answer.push(bytes.as_ref()),
            None => Ok(bytes.as_ref().to_vec()),
        }
    }

    /// Says that the provider's answer has ended. If the ending has a [`retry`](Ending::retry), the
    /// exchange then takes the answer to that.
    ///
    /// # Errors
    ///
    /// As for [`push`](Self::push).
    pub fn finish(&mut self) -> Result<Ending, Error> {
        self.answer.as_mut().map_or_else(|| Ok(Ending::default()), |answer| answer.finish())
    }

    /// For a retry that failed: the rest of the attempt before it, as if there had been no retry.
    /// `None` if there is no such attempt, or if it cannot follow what the client has had of the retry.
    pub fn give_up(&mut self) -> Option<Vec<u8>> {
        self.answer.as_mut()?.give_up()
    }

    /// An event that adds nothing, to send when the client has had nothing for some seconds. It is
    /// empty where no such event can stand.
    pub fn keep_alive(&mut self) -> Vec<u8> {
        self.answer.as_mut().map(|answer| answer.keep_alive()).unwrap_or_default()
    }

    /// Ends the answer with an error in the API's own form. If it [rewrites a
    /// stream](Self::rewrites_stream), that is the last event. Otherwise it is a body to send with
    /// this HTTP status, in place of any bytes so far.
    pub fn fail(&mut self, status: u16, message: &str) -> Vec<u8> {
        let event =
            self.answer.as_mut().and_then(|answer| answer.fail(Failure::new(status, message)));
        event.unwrap_or_else(|| self.error_body(status, message))
    }

    fn error_body(&self, status: u16, message: &str) -> Vec<u8> {
        error_body(self.report.api(), &Failure::new(status, message))
    }

    /// What has been changed, repaired and refused so far.
    pub fn report(&self) -> Report {
        let mut report = self.report.clone();
        self.answer.iter().for_each(|answer| answer.add_to(&mut report));
        report
    }
}

/// An error in the form of an API, or else in OpenAI's.
fn error_body(api: Option<Api>, failure: &Failure) -> Vec<u8> {
    let format = api.unwrap_or(Api::MOST_KNOWN).model();
    format.map(|format| format.error_body(failure).to_string().into_bytes()).unwrap_or_default()
}

impl Ending {
    /// The last bytes for the client, unless there is a retry.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The body of a further request, which tells the model what was wrong. Send it as the first
    /// was sent.
    pub fn retry(&self) -> Option<&[u8]> {
        self.retry.as_deref()
    }
}

impl fmt::Debug for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exchange").field("api", &self.report.api()).finish_non_exhaustive()
    }
}
