//! Where an endpoint's answers differ from a target's facts.

use super::samples::Question;
use super::survey::Survey;
use super::{Answer, Findings};
use crate::targets::{Capabilities, Fact, Target};

/// An endpoint against a target, as lines for a person.
#[derive(Default)]
#[non_exhaustive]
pub struct Comparison {
    /// What the target has wrong.
    pub differences: Vec<String>,
    /// What the target avoids only as a precaution, and the endpoint takes.
    pub precautions: Vec<String>,
    /// Whether something that the target would send got no answer.
    pub is_incomplete: bool,
}

/// What a target says of a request with one thing in it.
#[derive(PartialEq)]
enum Expected {
    Taken,
    /// The request succeeds, but toolwire leaves the thing out.
    Dropped,
    Refused,
    /// The target avoids it without knowing.
    Either,
}

impl Findings<'_> {
    /// Compares the answers with a target, in whose modes the probe must have asked.
    pub fn compare(&self, target: &Target) -> Comparison {
        let mut comparison = Comparison::default();
        for survey in [&self.tools, &self.output] {
            let capabilities = target.capabilities(survey.mode.role);
            let mut add = |name: String, answer: &Answer, expected: Expected| {
                let name = format!("{}{name}", survey.mode.prefix());
                comparison.add(name, answer, &expected, target.name());
            };
            let schema = if survey.mode.has_schema { Expected::Taken } else { Expected::Refused };
            add("mode \"schema\"".to_owned(), &survey.plainest, schema);
            for (question, answer) in &survey.answers {
                let is_excused = question.is_large() && answer.is_missing();
                if !is_excused && is_within_reach(question, survey, capabilities) {
                    add(question.to_string(), answer, expected(&question.fact, capabilities));
                }
            }
        }
        comparison
    }
}

impl Comparison {
    fn add(&mut self, name: String, answer: &Answer, expected: &Expected, target: &str) {
        match (answer, expected) {
            (Answer::Refused(error), Expected::Taken | Expected::Dropped) => {
                self.differences.push(format!("{name}: refused here, taken by {target}: {error}"))
            }
            (Answer::Taken, Expected::Refused) => {
                self.differences.push(format!("{name}: taken here, refused by {target}"))
            }
            (Answer::Taken, Expected::Either) => self.precautions.push(name),
            (Answer::Missing(_), Expected::Taken) => self.is_incomplete = true,
            _ => {}
        }
    }
}

/// Whether the target would ever send what a question needs. One that does without `$ref` has no
/// view on recursion.
fn is_within_reach(question: &Question, survey: &Survey, capabilities: &Capabilities) -> bool {
    question.needs.iter().filter_map(|key| survey.find(key)).all(|(needed, _)| {
        expected(&needed.fact, capabilities) == Expected::Taken
            && is_within_reach(needed, survey, capabilities)
    })
}

fn expected(fact: &Fact, capabilities: &Capabilities) -> Expected {
    match (capabilities.objection(fact), fact) {
        (Some(objection), _) if objection.is_cautious => Expected::Either,
        (Some(objection), _) if objection.is_refused => Expected::Refused,
        (Some(_), _) => Expected::Dropped,
        // There is no objection to a structure whose keyword the target does without.
        (None, Fact::Structure(structure)) if !capabilities.takes(*structure) => Expected::Either,
        (None, _) => Expected::Taken,
    }
}
