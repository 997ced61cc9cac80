//! Puts a round's results where its API wants them. A round that is in order keeps its turns.

use std::mem;

use foldhash::HashSet;

use super::{Mender, Outcome, Round};
use crate::api::common::{Attachments, Placement};
use crate::conversation::{Node, Part, Role, Turn};
use crate::diagnostics::ChangeCode;

/// The model's turn, where a user's turn may not follow results.
pub(in crate::exchange::outbound) const FILLER: &str = "I have read the results.";

impl Mender<'_> {
    pub(super) fn arrange(
        &mut self,
        mut round: Round,
        has_strays: bool,
        out: &mut Vec<Node<Turn>>,
    ) {
        let places = round.result_places();
        let is_displaced = match self.to.rules.placement {
            Placement::Items => false,
            Placement::Messages => {
                let mut answered =
                    round.calls.iter().filter(|call| matches!(call.result, Outcome::At(..)));
                places.iter().any(|(turn, _)| *turn >= places.len())
                    || answered.any(|call| call.turn + 1 != round.model_turns.len())
            }
            Placement::Blocks { results_first, .. } => places
                .iter()
                .any(|&(turn, part)| turn > 0 || (results_first && part >= places.len())),
        };
        if let Some(first) =
            round.model_turns.first().filter(|_| is_displaced && !self.to.is_translated())
        {
            self.changes.note(ChangeCode::MovedResults, first.position);
        }
        // Some providers tie results to calls by their order alone, and a client of another API keeps none.
        let is_displaced = is_displaced || (self.to.is_translated() && !places.is_empty());
        let adds_results = round.calls.iter().any(|call| matches!(call.result, Outcome::Added(_)));
        match self.to.rules.placement {
            Placement::Items if adds_results => round.add_after_results(&places),
            Placement::Messages if is_displaced || adds_results || has_strays => {
                round.put_after_calls(
                    &places,
                    self.to.rules.attachments == Attachments::AfterFiller,
                );
            }
            Placement::Blocks { alternates, .. } if is_displaced || adds_results => {
                round.put_into_next_turn(&places, alternates);
            }
            _ => {}
        }
        out.extend(round.model_turns.into_iter().chain(round.other_turns));
    }
}

/// The places of a round's own results: a turn among those that are not the model's, and a part of it.
type Places = HashSet<(usize, usize)>;

impl Round {
    fn result_places(&self) -> Places {
        let places = self.calls.iter().filter_map(|call| match call.result {
            Outcome::At(turn, part) => Some((turn, part)),
            _ => None,
        });
        places.collect()
    }

    /// Takes the results out of their turns, in the order of their calls and each with its call's turn.
    fn take_results(&mut self, places: &Places) -> Vec<(usize, Node<Part>)> {
        let results = mem::take(&mut self.calls).into_iter().filter_map(|call| match call.result {
            Outcome::Missing => None,
            Outcome::At(turn, part) => {
                Some((call.turn, self.other_turns[turn].parts[part].clone()))
            }
            Outcome::Added(result) => Some((call.turn, result)),
        });
        let results = results.collect();
        for (number, turn) in
            self.other_turns.iter_mut().enumerate().filter(|(_, turn)| turn.has_results())
        {
            let mut parts = 0..;
            turn.parts
                .retain(|_| parts.next().is_some_and(|part| !places.contains(&(number, part))));
        }
        results
    }

    fn drop_emptied_turns(&mut self) {
        self.other_turns.retain(|turn| !(turn.is_edited() && turn.parts.is_empty()));
    }

    fn add_after_results(&mut self, places: &Places) {
        let leading = (0..).take_while(|turn| places.contains(&(*turn, 0))).count();
        let added = mem::take(&mut self.calls).into_iter().filter_map(|call| match call.result {
            Outcome::Added(result) => Some(result),
            _ => None,
        });
        self.other_turns.insert(leading, Turn::made(Role::User, added.collect()));
    }

    fn put_after_calls(&mut self, places: &Places, needs_filler: bool) {
        let mut results = self.take_results(places).into_iter().peekable();
        self.drop_emptied_turns();
        for (number, turn) in mem::take(&mut self.model_turns).into_iter().enumerate() {
            self.model_turns.push(turn);
            while let Some((_, result)) = results.next_if(|(own, _)| *own == number) {
                self.model_turns.push(Turn::made(Role::User, vec![result]));
            }
        }
        let ends_with_result = self.model_turns.last().is_some_and(|last| last.has_results());
        if needs_filler && ends_with_result && !self.other_turns.is_empty() {
            self.model_turns.push(Turn::saying(Role::Model, FILLER));
        }
    }

    /// Results get a turn of their own, unless the next has some already or must be the model's.
    fn put_into_next_turn(&mut self, places: &Places, alternates: bool) {
        let results = self.take_results(places).into_iter().map(|(_, result)| result);
        match self.other_turns.first_mut() {
            Some(next) if alternates || places.iter().any(|(turn, _)| *turn == 0) => {
                next.parts.splice(..0, results);
            }
            _ => self.other_turns.insert(0, Turn::made(Role::User, results.collect())),
        }
        self.drop_emptied_turns();
    }
}
