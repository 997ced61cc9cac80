//! Decides whether the model is asked again, after something wrong or after a search, and holds back what the client must then not see.
//!
//! The rest of a wrong attempt is kept for as long as it could follow what the next has said, so that the client can still
//! get it if the retry fails.

use std::mem;

use super::attempt::Attempt;
use super::feedback;
use crate::conversation::{Answer, Event, EventKind, Node, Stop, Turn};
use crate::diagnostics::{Error, ErrorCode};
use crate::exchange::outbound::{Original, Rewritten};
use crate::exchange::{Expected, Fate, Outcome};

/// The searches that are answered in one request.
const MOST_SEARCHES: usize = 4;

pub(super) struct Retry {
    left: usize,
    has_search: bool,
    /// How many attempts have ended in the exchange's own search.
    pub(super) searches: usize,
    /// It is kept only while another attempt may be made.
    original: Option<Original>,
    /// The earlier attempts and their feedback.
    hidden: Vec<Node<Turn>>,
    /// The next request, once this attempt has gone wrong.
    due: Option<(Vec<u8>, Expected)>,
    fallback: Option<Fallback>,
    /// The events of this attempt before it has said anything, while there is a fallback.
    opening: Vec<Event>,
    /// Whether the client has had text of this attempt, while there is a fallback.
    has_spoken: bool,
    /// What became of the calls of the attempts that cannot be fallen back on.
    outcomes: Vec<Outcome>,
    pub(super) held_bytes: usize,
}

/// The rest of an attempt that went wrong.
struct Fallback {
    events: Vec<Event>,
    number: usize,
    is_stream: bool,
    outcomes: Vec<Outcome>,
}

impl Retry {
    pub(super) fn new(original: Original, left: usize, has_search: bool) -> Self {
        let (hidden, due, fallback, opening, outcomes, held_bytes) = Default::default();
        Self {
            left,
            has_search,
            has_spoken: false,
            searches: 0,
            original: (left > 0 || has_search).then_some(original),
            hidden,
            due,
            fallback,
            opening,
            outcomes,
            held_bytes,
        }
    }

    pub(super) fn is_possible(&self) -> bool {
        self.left > 0
    }

    pub(super) fn is_due(&self) -> bool {
        self.due.is_some()
    }

    /// Those of an attempt's next events that go to the client now. It fails for a retry that has
    /// ended without saying anything.
    pub(super) fn pass(
        &mut self,
        mut events: Vec<Event>,
        attempt: &Attempt,
        client_has_call: bool,
    ) -> Result<Vec<Event>, Error> {
        match &mut self.fallback {
            Some(fallback) if self.due.is_some() => {
                self.held_bytes += size(&events);
                fallback.events.extend(events);
                return Ok(Vec::new());
            }
            Some(_) => {
                if let Err(error) = self.check(&events, attempt) {
                    self.close_parts(events);
                    return Err(error);
                }
                let is_malformed = attempt.answer().is_some_and(Answer::is_malformed);
                if !is_malformed && !self.has_spoken && !events.iter().any(says_something) {
                    return self.wait(events);
                }
                events.splice(..0, mem::take(&mut self.opening));
                self.has_spoken = true;
                if !self.has_only_calls()
                    || events.iter().any(|event| is_call(event) || event.ends_answer())
                {
                    self.drop_fallback();
                }
            }
            None => {}
        }
        // A client that has had a call may have run it.
        if events.iter().any(|event| event.ends_answer() && !matches!(event.kind(), EventKind::End))
            && !client_has_call
            && self.plan(attempt)
        {
            let is_new = |event: &Event| {
                matches!(
                    event.kind(),
                    EventKind::Start(_)
                        | EventKind::PartStart(..)
                        | EventKind::Call(..)
                        | EventKind::Stop(_)
                        | EventKind::Error(_)
                )
            };
            let rest = events.split_off(events.iter().position(is_new).unwrap_or_default());
            self.held_bytes = size(&rest);
            let (number, is_stream) = (attempt.number, attempt.is_stream);
            self.fallback =
                Some(Fallback { events: rest, number, is_stream, outcomes: Vec::new() });
        }
        Ok(events)
    }

    /// Fails if a retry has failed. One that stops short without a call is worse than the calls before it.
    fn check(&self, events: &[Event], attempt: &Attempt) -> Result<(), Error> {
        let Some(answer) =
            attempt.answer().filter(|answer| !(answer.is_malformed() && self.is_possible()))
        else {
            return Ok(());
        };
        let stops_short = matches!(answer.stop(), None | Some(Stop::Refused))
            && events.iter().any(Event::ends_answer);
        match answer.failure().is_some()
            || (stops_short && self.has_only_calls() && answer.calls().next().is_none())
        {
            true => answer.check_finished(),
            false => Ok(()),
        }
    }

    /// Such a fallback can still follow the text of a retry.
    fn has_only_calls(&self) -> bool {
        let events = self.fallback.as_ref().map_or(&[][..], |own| &own.events);
        events.iter().any(is_call) && events.iter().all(|event| event.text().is_none())
    }

    /// Takes the last events of a retry that has failed. The parts that the client has begun to get must end.
    pub(super) fn close_parts(&mut self, events: Vec<Event>) {
        if let Some(fallback) = self.fallback.as_mut().filter(|_| self.has_spoken) {
            let ends = events.into_iter().filter(|event| event.part_id().is_some());
            fallback.events.splice(..0, ends.map(|event| Event::made(event.kind().clone())));
        }
    }

    fn wait(&mut self, events: Vec<Event>) -> Result<Vec<Event>, Error> {
        if events.iter().any(Event::ends_answer) {
            return Err(Error::new(ErrorCode::InvalidResponse, "the retry got an empty answer"));
        }
        self.held_bytes += size(&events);
        self.opening.extend(events);
        Ok(Vec::new())
    }

    fn drop_fallback(&mut self) {
        self.outcomes.extend(self.fallback.take().into_iter().flat_map(|own| own.outcomes));
        (self.held_bytes, self.has_spoken) = (0, false);
    }

    /// Makes a retry due for an attempt that had only an error, if that may help.
    pub(super) fn after_refusal(&mut self, attempt: &mut Attempt) -> Option<(Vec<u8>, Expected)> {
        self.plan(attempt);
        self.outcomes.extend(
            mem::take(&mut attempt.notes.outcomes).into_iter().filter(|_| self.due.is_some()),
        );
        self.due.take()
    }

    /// Makes a retry due, if the attempt went wrong and asking again may help.
    fn plan(&mut self, attempt: &Attempt) -> bool {
        let Some((original, answer)) = self.original.as_ref().zip(attempt.answer()) else {
            return false;
        };
        let is_search = attempt.notes.outcomes.iter().any(|outcome| outcome.is_search)
            && self.searches < MOST_SEARCHES;
        let is_wrong = attempt.notes.outcomes.iter().any(|outcome| outcome.error.is_some());
        if !(is_search || is_wrong && self.is_possible()) {
            return false;
        }
        let Some(turns) = feedback::turns(answer, &attempt.notes.outcomes, &attempt.expected)
        else {
            return false;
        };
        self.hidden.extend(turns);
        if let Ok(Rewritten { body: Some(body), expected, .. }) = original.rewrite(&self.hidden) {
            self.due = Some((body, expected));
            if is_search {
                self.searches += 1
            } else {
                self.left -= 1
            }
            self.original.take_if(|_| self.left == 0 && !self.has_search);
        }
        self.is_due()
    }

    /// The request that is due after this attempt, which has ended.
    pub(super) fn begin(&mut self, attempt: &mut Attempt) -> Option<(Vec<u8>, Expected)> {
        let due = self.due.take()?;
        self.fallback.as_mut()?.outcomes = mem::take(&mut attempt.notes.outcomes);
        Some(due)
    }

    pub(super) fn has_spoken(&self) -> bool {
        self.has_spoken
    }

    /// The events of the fallback, with the number of its attempt and whether that was a stream.
    pub(super) fn give_up(&mut self, attempt: &mut Attempt) -> Option<(Vec<Event>, usize, bool)> {
        let fallback = self.fallback.take()?;
        if self.due.take().is_none() {
            attempt.notes.outcomes = fallback.outcomes;
        }
        Some((fallback.events, fallback.number, fallback.is_stream))
    }

    pub(super) fn earlier_outcomes(&self) -> impl Iterator<Item = Outcome> {
        let outcomes =
            self.outcomes.iter().chain(self.fallback.iter().flat_map(|own| &own.outcomes));
        outcomes
            .filter(|outcome| !outcome.is_search)
            .map(|outcome| Outcome { fate: Fate::Retried, ..outcome.clone() })
    }
}

fn says_something(event: &Event) -> bool {
    matches!(
        event.kind(),
        EventKind::Delta(..) | EventKind::PartEnd(..) | EventKind::Call(..) | EventKind::Stop(_)
    )
}

fn is_call(event: &Event) -> bool {
    matches!(event.kind(), EventKind::Call(..) | EventKind::CallStart(..))
}

fn size(events: &[Event]) -> usize {
    events.iter().map(Event::size).sum()
}
