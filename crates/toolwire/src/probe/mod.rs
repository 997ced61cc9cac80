//! Finds out what a live endpoint takes, by sending it small samples.
//!
//! ```text
//! samples, counts ─survey─▶ request ─Endpoint─▶ answer ─▶ findings ─▶ file, or compare
//! ```
//!
//! The caller's [`Endpoint`] does the sending and the waiting.

mod answer;
mod compare;
mod counts;
mod file;
mod request;
mod samples;
mod survey;

use crate::api::{Address, Api};
use crate::diagnostics::Error;
use crate::schema::shape::Role;
use crate::targets::{OutputMode, Target};
pub use answer::{Answer, Reading};
pub use compare::Comparison;
use request::{Mode, Requests};
use survey::{Asker, Survey};

/// What sends a probe's requests.
pub trait Endpoint {
    /// Sends a request's body. `subject` says in a few words what it asks. After a failure that may
    /// pass, it is sent again only if `insists`.
    ///
    /// # Errors
    ///
    /// Why no request can succeed, such as a wrong key.
    fn ask(&mut self, body: &str, subject: &str, insists: bool) -> Result<Answer, String>;
}

/// The plan for probing one model through one API.
pub struct Probe {
    requests: Requests,
    tools: Mode,
    output: Mode,
}

impl Probe {
    /// Asks about plain tools and output, or about strict ones.
    ///
    /// # Errors
    ///
    /// `unsupported`, for an API that has no model behind it.
    pub fn new(api: Api, model: &str, is_strict: bool) -> Result<Self, Error> {
        let mode = |role| Mode { role, is_strict, is_classic: false, has_schema: true };
        let (tools, output) = (mode(Role::Tool), mode(Role::Output));
        Ok(Self { requests: Requests::new(api, model)?, tools, output })
    }

    /// Asks in the modes that this target uses, so that the answers can be compared with it.
    #[must_use]
    pub fn in_modes_of(self, target: &Target) -> Self {
        let mode = |role| {
            let own = target.capabilities(role);
            let has_schema = role == Role::Tool || own.mode != OutputMode::Json;
            Mode { role, is_strict: own.strict, is_classic: own.classic, has_schema }
        };
        Self { tools: mode(Role::Tool), output: mode(Role::Output), ..self }
    }

    /// Where its requests go.
    pub fn address(&self) -> Address {
        self.requests.address()
    }

    /// How many requests it sends if all is taken, and at the most. Repeats after a failure
    /// are not counted.
    pub fn request_counts(&self) -> (usize, usize) {
        let [tools, output] = [self.tools, self.output].map(survey::request_counts);
        // Each further way to limit tokens may be tried with the plainest tool, closed and not.
        let for_token_limits = 2 * (self.requests.token_limits().len() - 1);
        // Any refusal may be asked for again.
        (tools.0 + output.0, 2 * (tools.1 + output.1 + for_token_limits))
    }

    /// Asks every question, first for tools and then for output.
    ///
    /// # Errors
    ///
    /// `provider-error`, if the endpoint does not take the plainest tool, or stops doing so.
    pub fn run(&self, endpoint: &mut dyn Endpoint) -> Result<Findings<'_>, Error> {
        let (mut asker, tools) = Asker::begin(&self.requests, endpoint, self.tools)?;
        let tools = asker.complete(tools)?;
        let output = asker.start_survey(self.output)?;
        Ok(Findings { requests: &self.requests, tools, output: asker.complete(output)? })
    }
}

/// What an endpoint answered.
pub struct Findings<'a> {
    requests: &'a Requests,
    tools: Survey,
    output: Survey,
}

impl Findings<'_> {
    /// Whether every question got an answer, apart from those that take a large request.
    pub fn is_complete(&self) -> bool {
        self.tools.is_complete() && self.output.is_complete()
    }

    /// A line for each question that got no answer.
    pub fn unanswered(&self) -> Vec<String> {
        [&self.tools, &self.output].into_iter().flat_map(Survey::unanswered).collect()
    }
}
