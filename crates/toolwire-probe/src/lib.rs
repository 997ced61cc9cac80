//! The HTTP client of `toolwire probe`. It promises no Rust API.
//!
//! It only sends, waits and keeps secrets: the library decides what to ask, and what an answer means.

mod route;

use std::error::Error;
use std::io::Read;
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use reqwest::blocking::{Client, ClientBuilder};
use reqwest::header::RETRY_AFTER;
use toolwire::adapters::probe::{Answer, Endpoint, Reading};

pub use route::Route;

/// How often a request is sent before its failure counts as no answer.
const ATTEMPTS: u32 = 3;
/// How long one request may wait for a rate limit, in all.
const PATIENCE: Duration = Duration::from_secs(600);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// No answer of a few tokens comes near this.
const BODY_BYTES: u64 = 1 << 20;

/// An endpoint that is reached over HTTP.
pub struct Http {
    client: Client,
    route: Route,
    progress: fn(String),
    asked: usize,
}

impl Http {
    /// `progress` gets a line for each request, and for each wait.
    ///
    /// # Errors
    ///
    /// Why HTTP cannot be set up.
    pub fn new(route: Route, timeout: Duration, progress: fn(String)) -> Result<Self, String> {
        let client = ClientBuilder::from(toolwire_http::client()).timeout(timeout).build();
        let client =
            client.map_err(|error| format!("cannot set up HTTP: {}", last_cause(&error)))?;
        Ok(Self { client, route, progress, asked: 0 })
    }

    /// Also gives the pause that the endpoint asks for.
    fn send(&self, body: &str) -> Result<(Reading, Option<Duration>), Box<dyn Error>> {
        let request = self.client.post(self.route.url.clone()).headers(self.route.headers.clone());
        let response = request.body(body.to_owned()).send().map_err(reqwest::Error::without_url)?;
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
        let pause = seconds.and_then(|text| Duration::try_from_secs_f64(text.parse().ok()?).ok());
        let (status, mut bytes) = (response.status().as_u16(), Vec::new());
        response.take(BODY_BYTES).read_to_end(&mut bytes)?;
        Ok((Reading::of(status, &String::from_utf8_lossy(&bytes)), pause))
    }

    /// Sends a request until it has an answer, or waiting and repeating are of no more use.
    fn settle(&self, body: &str, insists: bool) -> Result<Answer, String> {
        let (mut failures, mut waited) = (0, Duration::ZERO);
        loop {
            let sent = self.send(body);
            let (reading, asked_pause) =
                sent.unwrap_or_else(|error| (Reading::Failed(last_cause(&*error)), None));
            failures += u32::from(matches!(reading, Reading::Failed(_)));
            // Each pause doubles the time waited, unless the endpoint asks for a longer one.
            let own_pause = waited.clamp(Duration::from_millis(500), LONGEST_PAUSE);
            let pause = asked_pause.unwrap_or_default().max(own_pause);
            let is_patient = waited.saturating_add(pause) <= PATIENCE;
            let shown = |text: &str| self.route.quote(text);
            let why = match reading {
                Reading::Final(Answer::Taken) => return Ok(Answer::Taken),
                Reading::Final(Answer::Refused(text)) => return Ok(Answer::Refused(shown(&text))),
                Reading::Busy(why) if is_patient => why,
                Reading::Failed(why) if is_patient && insists && failures < ATTEMPTS => why,
                Reading::Failed(why) | Reading::Final(Answer::Missing(why)) => {
                    return Ok(Answer::Missing(shown(&why)));
                }
                Reading::Busy(why) => {
                    let (seconds, why) = (waited.saturating_add(pause).as_secs(), shown(&why));
                    return Err(format!("a rate limit lasts {seconds} s or more: {why}"));
                }
                Reading::Hopeless(why) => return Err(format!("{}: {}", self.route, shown(&why))),
            };
            (self.progress)(format!("waiting {:.1} s after {}", pause.as_secs_f64(), shown(&why)));
            sleep(pause);
            waited += pause;
        }
    }
}

impl Endpoint for Http {
    fn ask(&mut self, body: &str, subject: &str, insists: bool) -> Result<Answer, String> {
        let answer = self.settle(body, insists)?;
        let word = match answer {
            Answer::Taken => "taken",
            Answer::Refused(_) => "refused",
            Answer::Missing(_) => "no answer",
        };
        self.asked += 1;
        (self.progress)(format!("{:>4} {word:<9} {subject}", self.asked));
        Ok(answer)
    }
}

/// Today in UTC, as `YYYY-MM-DD`.
pub fn today() -> String {
    humantime::format_rfc3339(SystemTime::now()).to_string().chars().take(10).collect()
}

/// The innermost cause says what happened; the outer ones only say that a request failed.
fn last_cause(error: &dyn Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.last().map_or_else(|| error.to_string(), ToString::to_string)
}
