//! Past calls as the model's text, and their results as the user's.

use std::mem;

use foldhash::HashMap;

use super::words;
use crate::conversation::{CallResult, Node, Part, Role, StepKind, Turn};
use crate::util::Text;

/// The turns of a mended history, without calls, results or declarations of tools.
pub(in crate::exchange::outbound) fn as_text(turns: Vec<Node<Turn>>) -> Vec<Node<Turn>> {
    let mut text = TextHistory::default();
    turns.into_iter().for_each(|turn| text.add(turn));
    text.end_calls();
    text.end_results();
    text.turns
}

#[derive(Default)]
struct TextHistory {
    turns: Vec<Node<Turn>>,
    /// The position of each call in its turn, by its id. Only their order ties results to calls.
    order: HashMap<Text, usize>,
    /// The calls and the results that are in no turn yet.
    calls: Vec<String>,
    results: Vec<CallResult>,
    /// Whether the last turn holds results, so that the user's next words belong in it too.
    ends_with_results: bool,
}

impl TextHistory {
    fn add(&mut self, mut turn: Node<Turn>) {
        let is_native = |part: &Node<Part>| match &**part {
            Part::Call(_) | Part::Result(_) | Part::Search(_) | Part::Tools(_) => true,
            Part::Step(step) => step.kind == StepKind::Search,
            _ => false,
        };
        let mut native = Vec::new();
        if turn.parts.iter().any(is_native) {
            (native, turn.parts) = mem::take(&mut turn.parts).into_iter().partition(is_native);
        }
        for result in native.iter().filter_map(|part| part.as_result()) {
            self.end_calls();
            self.results.push(result.clone());
        }
        // The model's own message stays even if it is emptied, since its calls will join it.
        if native.is_empty()
            || !turn.parts.is_empty()
            || (turn.role == Role::Model && !turn.json().is_null())
        {
            self.end_results();
            self.end_calls();
            let may_join = mem::take(&mut self.ends_with_results);
            self.push(turn, may_join);
        }
        for call in native.iter().filter_map(|part| part.as_call()) {
            self.end_results();
            self.order.extend(call.id.clone().map(|id| (id, self.calls.len())));
            self.calls.push(words::call(call));
        }
    }

    fn end_calls(&mut self) {
        if !self.calls.is_empty() {
            let turn = Turn::saying(Role::Model, &mem::take(&mut self.calls).join("\n"));
            self.push(turn, true);
            self.ends_with_results = false;
        }
    }

    fn end_results(&mut self) {
        if self.results.is_empty() {
            return;
        }
        let mut results = Vec::from_iter(mem::take(&mut self.results).into_iter().enumerate());
        results.sort_by_key(|(own, result)| {
            *result.call.id().and_then(|id| self.order.get(id)).unwrap_or(own)
        });
        let texts =
            results.iter().map(|(_, result)| words::result(result.text().text(), result.is_error));
        let mut turn = Turn::saying(Role::User, &Vec::from_iter(texts).join("\n"));
        turn.parts.extend(results.iter().flat_map(|(_, result)| result.media()).cloned());
        self.push(turn, true);
        self.ends_with_results = true;
    }

    /// Many templates refuse two messages of one speaker in a row, so a turn may join the last.
    fn push(&mut self, mut turn: Node<Turn>, may_join: bool) {
        match self.turns.pop_if(|last| may_join && last.role == turn.role) {
            None => {}
            // A message with more than a role and content has fields to keep.
            Some(last) if last.json().is_null() && turn.json().members().len() > 2 => {
                _ = turn.parts.splice(..0, last.into_value().parts)
            }
            Some(mut last) => {
                last.parts.append(&mut turn.parts);
                turn = last;
            }
        }
        self.turns.push(turn);
    }
}
