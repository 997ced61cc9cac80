//! Gives a driver what a recording holds, and compares what it does with what was done.

use toolwire::{Driver, Gateway, Headers, Step};

use super::{Attempt, KeptHeaders, Recorded};

/// How many bytes are shown on each side of a difference.
const CONTEXT: usize = 60;

/// The first place at which a part of a replay differs from its recording.
pub struct Difference {
    /// The part, such as `the request of attempt 2`.
    pub place: String,
    /// Excerpts, which may have control characters.
    pub recorded: String,
    /// See [`recorded`](Self::recorded).
    pub replayed: String,
}

impl Recorded {
    /// Takes the exchange through this gateway, with no network. Each attempt gets its recorded answer.
    pub fn replay(&self, gateway: &Gateway) -> Vec<Difference> {
        // A client of the server has addressed the server, and not the upstream.
        let headers = pairs(&self.request.headers)
            .into_iter()
            .chain([("host".to_owned(), "gateway".to_owned())]);
        let driver = gateway.drive(
            &self.upstream,
            &self.request.path,
            headers.collect(),
            &self.request.body.0,
        );
        let mut replay = Replay { driver, done: Self::default(), is_sending: false };
        replay.take_steps();
        for attempt in &self.attempts {
            if std::mem::take(&mut replay.is_sending) {
                replay.answer(attempt);
            }
        }
        self.differences(&replay.done)
    }

    fn differences(&self, replayed: &Self) -> Vec<Difference> {
        let mut all = Vec::new();
        let mut compare = |place: &str, recorded: &[u8], replayed: &[u8]| {
            all.extend(Difference::of(place, recorded, replayed))
        };
        let [counts, statuses] = [
            [self, replayed].map(|own| own.attempts.len().to_string()),
            [self, replayed].map(|own| {
                own.response.status.map_or("none".to_owned(), |status| status.to_string())
            }),
        ];
        compare("the number of attempts", counts[0].as_bytes(), counts[1].as_bytes());
        for (number, (own, other)) in (1..).zip(self.attempts.iter().zip(&replayed.attempts)) {
            let [own_body, other_body] =
                [own, other].map(|attempt| &attempt.body.as_ref().unwrap_or(&self.request.body).0);
            compare(
                &format!("the path of attempt {number}"),
                own.path.as_bytes(),
                other.path.as_bytes(),
            );
            compare(&format!("the request of attempt {number}"), own_body, other_body);
        }
        // An attempt that was never made has no answer, so nothing can be said of what would have followed.
        if replayed.attempts.len() <= self.attempts.len() {
            let passed = |own: &Self| {
                self.attempts.get(own.attempts.len().checked_sub(1)?).map(|attempt| &attempt.answer)
            };
            let [own_body, other_body] = [self, replayed].map(|own| {
                own.response.body.as_ref().or(passed(own)).map_or(&[][..], |body| &body.0)
            });
            let has_hung_up =
                self.attempts.last().is_some_and(|last| !last.has_ended && last.failure.is_none());
            let other_body = if has_hung_up {
                other_body.get(..own_body.len()).unwrap_or(other_body)
            } else {
                other_body
            };
            compare("the client's status", statuses[0].as_bytes(), statuses[1].as_bytes());
            compare("the client's answer", own_body, other_body);
        }
        all
    }
}

struct Replay {
    driver: Driver,
    done: Recorded,
    /// Whether the driver waits for the answer to a request.
    is_sending: bool,
}

impl Replay {
    /// Says whether the driver wants more of the answer.
    fn take_steps(&mut self) -> bool {
        while !self.is_sending {
            match self.driver.step() {
                Step::Read => return true,
                Step::Done => break,
                step => {
                    self.is_sending = matches!(step, Step::Send { .. });
                    self.done.note(&step);
                }
            }
        }
        false
    }

    fn answer(&mut self, attempt: &Attempt) {
        attempt.keep_alives.iter().filter(|at| at.is_none()).for_each(|_| self.keep_alive());
        if let Some(status) = attempt.status {
            self.done.attempts.last_mut().into_iter().for_each(|own| own.status = Some(status));
            self.driver.answered(status, pairs(&attempt.headers));
            let (answer, mut start) = (&attempt.answer.0, 0);
            for pause in attempt.keep_alives.iter().flatten().map(Some).chain([None]) {
                let end = pause.map_or(answer.len(), |at| (*at).clamp(start, answer.len()));
                if self.take_steps() {
                    self.driver.received(&answer[start..end]);
                }
                if self.take_steps() && pause.is_some() {
                    self.keep_alive();
                }
                start = end;
            }
            if !self.take_steps() {
                return;
            }
        }
        match &attempt.failure {
            Some(failure) => self.driver.fail(failure.status, "upstream-failed", &failure.message),
            None if attempt.has_ended => self.driver.ended(),
            None => return,
        }
        self.take_steps();
    }

    fn keep_alive(&mut self) {
        let event = self.driver.keep_alive();
        if !event.is_empty() {
            self.done.note(&Step::Emit(event));
        }
    }
}

impl Difference {
    fn of(place: &str, recorded: &[u8], replayed: &[u8]) -> Option<Self> {
        let same = recorded.iter().zip(replayed).take_while(|(one, other)| one == other).count();
        let excerpt = |bytes: &[u8]| {
            let (start, end) = (same.saturating_sub(CONTEXT), bytes.len().min(same + CONTEXT));
            let [before, after] =
                [start > 0, end < bytes.len()].map(|has_more| if has_more { "…" } else { "" });
            format!("{before}{}{after}", String::from_utf8_lossy(&bytes[start..end]))
        };
        (recorded != replayed).then(|| Self {
            place: place.to_owned(),
            recorded: excerpt(recorded),
            replayed: excerpt(replayed),
        })
    }
}

fn pairs(headers: &KeptHeaders) -> Headers {
    headers.clone().into_iter().collect()
}
