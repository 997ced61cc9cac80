//! Asks all questions of one mode, in few requests.
//!
//! Samples go in groups, and a group that is not taken is split until single samples are left. So
//! the text of an error is never relied on to name its cause.

use super::counts::Count;
use super::request::{Mode, Requests, TrialTool};
use super::samples::{DATA, Part, Question, SAMPLES, Sample, plainest, tools_for};
use super::{Answer, Endpoint};
use crate::diagnostics::{Error, ErrorCode};
use crate::schema::shape::Role;
use crate::targets::Fact;

const GROUP_SIZE: usize = 16;
const PARTS_OF_A_GROUP: usize = 4;
const ADDITIONAL_PROPERTIES: &str = "keywords.additionalProperties";

/// The answers in one mode.
pub(super) struct Survey {
    pub(super) mode: Mode,
    /// The answer to the plainest schema. Nothing else is asked unless that is taken.
    pub(super) plainest: Answer,
    pub(super) answers: Vec<(Question, Answer)>,
}

impl Survey {
    pub(super) fn find(&self, key: &str) -> Option<&(Question, Answer)> {
        self.answers.iter().find(|(question, _)| question.key == key)
    }

    pub(super) fn unanswered(&self) -> Vec<String> {
        let named = self.answers.iter().map(|(question, answer)| (question.to_string(), answer));
        let all = [("mode".to_owned(), &self.plainest)].into_iter().chain(named);
        let line = |(name, answer): (String, &Answer)| match answer {
            Answer::Missing(why) => Some(format!("{}{name}: {why}", self.mode.prefix())),
            _ => None,
        };
        all.filter_map(line).collect()
    }

    pub(super) fn is_complete(&self) -> bool {
        let small = self.answers.iter().filter(|(question, _)| !question.is_large());
        !small.map(|(_, answer)| answer).chain([&self.plainest]).any(Answer::is_missing)
    }

    fn takes(&self, key: &str) -> bool {
        matches!(self.find(key), Some((_, Answer::Taken)))
    }

    fn can_ask(&self, question: &Question) -> bool {
        question.needs.iter().all(|key| self.takes(key))
    }

    /// Where a question has several samples, it keeps the answer that decides it.
    fn record(&mut self, question: Question, answer: Answer) {
        let weight = |answer: &Answer| match answer {
            Answer::Missing(_) => 1,
            Answer::Taken if question.row.has("either") => 2,
            Answer::Refused(_) if !question.row.has("either") => 2,
            _ => 0,
        };
        let is_same = |own: &Question| own.key == question.key && own.part == question.part;
        match self.answers.iter_mut().find(|(own, _)| is_same(own)) {
            Some((_, earlier)) if weight(&answer) > weight(earlier) => *earlier = answer,
            Some(_) => {}
            None => self.answers.push((question, answer)),
        }
    }
}

/// Sends the requests of a probe, in the form that the endpoint took at first.
pub(super) struct Asker<'a> {
    requests: &'a Requests,
    endpoint: &'a mut dyn Endpoint,
    token_limit: &'static str,
    /// A request that was taken at the start.
    control: String,
}

impl<'a> Asker<'a> {
    /// Finds a form in which the endpoint takes the plainest tool.
    pub(super) fn begin(
        requests: &'a Requests,
        endpoint: &'a mut dyn Endpoint,
        mode: Mode,
    ) -> Result<(Self, Survey), Error> {
        let mut asker = Self { requests, endpoint, token_limit: "", control: String::new() };
        let mut errors = Vec::new();
        for token_limit in requests.token_limits() {
            asker.token_limit = token_limit;
            let survey = asker.start_survey(mode)?;
            match survey.plainest {
                Answer::Taken => {
                    asker.control = asker.body(&survey, vec![plainest()], mode)?;
                    return Ok((asker, survey));
                }
                Answer::Refused(error) => errors.push(error),
                Answer::Missing(why) => return Err(stopped(format!("the endpoint fails: {why}"))),
            }
        }
        errors.dedup();
        Err(stopped(format!("the endpoint refuses even the plainest tool: {}", errors.join("; "))))
    }

    /// Sends the plainest schema: closed, as strict modes demand, or else without that keyword.
    pub(super) fn start_survey(&mut self, mode: Mode) -> Result<Survey, Error> {
        let subject = if mode.role == Role::Tool { "a plain tool" } else { "a plain output" };
        let closed =
            self.send(&self.requests.body(&[plainest()], mode, self.token_limit)?, subject, true)?;
        let mut survey = Survey { mode, plainest: closed.clone(), answers: Vec::new() };
        if closed.refusal().is_some() {
            let body = self.requests.body(&[plainest().unclosed()], mode, self.token_limit)?;
            survey.plainest = self.send(&body, &format!("{subject}, not closed"), true)?;
        }
        if survey.plainest == Answer::Taken && mode.has_schema {
            let fact = Fact::Keyword("additionalProperties".into());
            survey.record(Question::of_row(&DATA["first"], Part::Whole, fact), closed);
        }
        Ok(survey)
    }

    /// Asks all that follows the plainest schema.
    pub(super) fn complete(&mut self, mut survey: Survey) -> Result<Survey, Error> {
        if survey.plainest == Answer::Taken && survey.mode.has_schema {
            for mut round in rounds(survey.mode) {
                round.retain(|sample| survey.can_ask(&sample.question));
                for group in groups(&round, survey.mode) {
                    self.sift(&mut survey, &group)?;
                }
            }
            for count in Count::all(survey.mode) {
                self.measure(&mut survey, &count)?;
            }
        }
        self.confirm()?;
        Ok(survey)
    }

    /// Records an answer for each sample, and splits the group for that if it is not taken.
    fn sift(&mut self, survey: &mut Survey, group: &[&Sample]) -> Result<(), Error> {
        let first = format!("{}{}", survey.mode.prefix(), group[0].question);
        let subject = match group.len() - 1 {
            0 => first,
            others => format!("{first} and {others} more"),
        };
        let body = self.body(survey, tools_for(group), survey.mode)?;
        let answer = self.ask(&body, &subject, group.len() == 1)?;
        if answer != Answer::Taken && group.len() > 1 {
            return parts(group).try_for_each(|part| self.sift(survey, part));
        }
        group.iter().for_each(|sample| survey.record(sample.question.clone(), answer.clone()));
        Ok(())
    }

    /// Records the highest number that is taken, and the answer to the next one.
    fn measure(&mut self, survey: &mut Survey, count: &Count) -> Result<(), Error> {
        if !survey.can_ask(&count.question(count.most)) {
            return Ok(());
        }
        let (mut taken, mut next, mut lowest_failure) = (count.known, count.most, None);
        while next > taken {
            let body = self.body(survey, count.tools(next), count.mode(survey.mode))?;
            let subject = format!("{}{}", survey.mode.prefix(), count.question(next));
            // Large requests may be slow to fail. So once one got no answer, none is repeated.
            let insists = !matches!(lowest_failure, Some((_, Answer::Missing(_))));
            match self.ask(&body, &subject, insists)? {
                Answer::Taken => taken = next,
                failure => lowest_failure = Some((next, failure)),
            }
            next = lowest_failure.as_ref().map_or(taken, |(failed, _)| taken.midpoint(*failed));
        }
        survey.record(count.question(taken), Answer::Taken);
        if let Some((number, answer)) = lowest_failure {
            survey.record(count.question(number), answer);
        }
        Ok(())
    }

    fn body(&self, survey: &Survey, tools: Vec<TrialTool>, mode: Mode) -> Result<String, Error> {
        let adapt = |tool: TrialTool| {
            if survey.takes(ADDITIONAL_PROPERTIES) { tool } else { tool.unclosed() }
        };
        self.requests.body(
            &tools.into_iter().map(adapt).collect::<Vec<_>>(),
            mode,
            self.token_limit,
        )
    }

    /// Like [`send`](Self::send), but it ends the probe if the endpoint has gone down.
    fn ask(&mut self, body: &str, subject: &str, insists: bool) -> Result<Answer, Error> {
        let answer = self.send(body, subject, insists)?;
        if insists && answer.is_missing() {
            self.confirm()?;
        }
        Ok(answer)
    }

    /// Sends the first request again, so that an endpoint that has begun to refuse everything does
    /// not pass for a very strict one.
    fn confirm(&mut self) -> Result<(), Error> {
        match self.send(&self.control.clone(), "a plain tool, again", true)? {
            Answer::Taken => Ok(()),
            Answer::Refused(why) | Answer::Missing(why) => {
                Err(stopped(format!("the endpoint no longer takes what it took at first: {why}")))
            }
        }
    }

    /// A router may refuse a request once for a passing reason. So where the answer counts, a refusal is
    /// believed only the second time.
    fn send(&mut self, body: &str, subject: &str, insists: bool) -> Result<Answer, Error> {
        match self.endpoint.ask(body, subject, insists).map_err(stopped)? {
            Answer::Refused(_) if insists => {
                self.endpoint.ask(body, subject, insists).map_err(stopped)
            }
            answer => Ok(answer),
        }
    }
}

fn stopped(message: String) -> Error {
    Error::new(ErrorCode::ProviderError, message)
}

/// A mode's samples, so that each comes in a later round than those that it needs.
fn rounds(mode: Mode) -> Vec<Vec<&'static Sample>> {
    fn round_of(sample: &Sample) -> usize {
        let needs = &sample.question.needs;
        let needed = SAMPLES.iter().filter(|other| needs.contains(&other.question.key.as_str()));
        needed.map(|other| round_of(other) + 1).max().unwrap_or(0)
    }
    let mut rounds = Vec::new();
    for sample in SAMPLES.iter().filter(|one| mode.role == Role::Tool || !one.is_only_for_tools()) {
        let round = round_of(sample);
        rounds.resize_with(rounds.len().max(round + 1), Vec::new);
        rounds[round].push(sample);
    }
    rounds
}

fn groups<'s>(round: &[&'s Sample], mode: Mode) -> Vec<Vec<&'s Sample>> {
    // A request has many tools, but only one output.
    let can_share = |sample: &&Sample| mode.role == Role::Tool || sample.can_share_a_schema();
    let (shared, alone): (Vec<_>, Vec<_>) = round.iter().copied().partition(can_share);
    shared.chunks(GROUP_SIZE).chain(alone.chunks(1)).map(<[_]>::to_vec).collect()
}

fn parts<T>(group: &[T]) -> impl Iterator<Item = &[T]> {
    group.chunks(group.len().div_ceil(PARTS_OF_A_GROUP))
}

/// How many requests one mode takes if all is taken, and at the most.
pub(super) fn request_counts(mode: Mode) -> (usize, usize) {
    fn most_for(group: &[&Sample]) -> usize {
        if group.len() == 1 { 1 } else { 1 + parts(group).map(most_for).sum::<usize>() }
    }
    // The plainest schema, perhaps in two forms, and the control at the end.
    let (mut least, mut most) = (2, 3);
    if mode.has_schema {
        for group in rounds(mode).iter().flat_map(|round| groups(round, mode)) {
            (least, most) = (least + 1, most + most_for(&group));
        }
        for count in Count::all(mode) {
            let halvings = (count.most - count.known).next_power_of_two().ilog2() as usize;
            (least, most) = (least + 1, most + 1 + halvings);
        }
    }
    (least, most)
}
