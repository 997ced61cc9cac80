//! Puts a turn's results where its API wants them. A turn that is in order keeps its entries.

use super::Mender;
use super::results::{Heard, Pairing};
use crate::api::common::rewrite::Grouping;
use crate::diagnostics::ChangeCode;
use crate::json::Value;

impl Heard {
    fn is_result(&self) -> bool {
        matches!(self, Self::Result(_))
    }

    fn into_value(self) -> Value {
        let (Self::Result(value) | Self::Stray(value) | Self::Other(value)) = self;
        value
    }
}

/// Whether something else stands before a result.
fn has_late_result(heard: &[Heard]) -> bool {
    heard.iter().skip_while(|one| one.is_result()).any(Heard::is_result)
}

impl Mender<'_> {
    /// Appends one turn to `out`: the model's mended entries, which begin at `start`, and then the
    /// entries that follow them.
    pub(super) fn arrange(
        &mut self,
        spoken: Vec<Value>,
        mut pairing: Pairing,
        following: &[Value],
        start: usize,
        out: &mut Vec<Value>,
    ) {
        let grouping = self.dialect.history.grouping;
        let mut heard = Vec::new();
        for (position, entry) in (start + spoken.len()..).zip(following) {
            self.position = position;
            let items = match grouping {
                Grouping::Blocks { key, .. } => entry[key].one_or_many(),
                Grouping::Messages | Grouping::Items => std::slice::from_ref(entry),
            };
            heard.push(items.iter().map(|item| self.hear(item, &mut pairing)).collect::<Vec<_>>());
        }
        let mut added = Vec::new();
        for (call, result) in pairing.calls.iter().zip(&pairing.results) {
            added.push(if result.is_none() { self.missing_result(call) } else { None });
        }
        self.position = start;
        let turn = Turn { spoken, pairing, added, start };
        match grouping {
            Grouping::Items => turn.write_items(heard.into_iter().flatten().collect(), out),
            Grouping::Messages => {
                self.write_messages(turn, heard.into_iter().flatten().collect(), out)
            }
            Grouping::Blocks { key, results_first, alternates } => {
                let is_displaced = heard.iter().skip(1).flatten().any(Heard::is_result)
                    || (results_first && heard.first().is_some_and(|first| has_late_result(first)));
                let joins_first = heard
                    .first()
                    .is_some_and(|first| alternates || first.iter().any(Heard::is_result));
                if is_displaced {
                    self.note(ChangeCode::MovedResults);
                }
                let gathered =
                    (is_displaced || turn.adds_results()).then(|| turn.result_blocks(key));
                out.extend(turn.spoken);
                self.write_blocks(key, gathered, joins_first, following.iter().zip(heard), out);
            }
        }
    }

    fn write_messages(&mut self, turn: Turn, heard: Vec<Heard>, out: &mut Vec<Value>) {
        let last = (turn.start + turn.spoken.len()).saturating_sub(1);
        let mut answered = turn
            .pairing
            .calls
            .iter()
            .zip(&turn.pairing.results)
            .filter(|(_, result)| result.is_some());
        let is_displaced =
            has_late_result(&heard) || answered.any(|(call, _)| call.position != last);
        let has_strays = heard.iter().any(|one| matches!(one, Heard::Stray(_)));
        if !is_displaced && !has_strays && !turn.adds_results() {
            return out
                .extend(turn.spoken.into_iter().chain(heard.into_iter().map(Heard::into_value)));
        }
        if is_displaced {
            self.note(ChangeCode::MovedResults);
        }
        let mut results = turn.pairing.calls.iter().zip(turn.results()).peekable();
        for (position, entry) in (turn.start..).zip(&turn.spoken) {
            out.push(entry.clone());
            while let Some((_, result)) = results.next_if(|(call, _)| call.position == position) {
                out.extend(result.cloned());
            }
        }
        let mut rest =
            heard.into_iter().filter(|one| !one.is_result()).map(Heard::into_value).peekable();
        let ends_with_result =
            out.last().is_some_and(|last| self.dialect.history.result_shape(last).is_some());
        let filler =
            self.dialect.history.filler.filter(|_| ends_with_result && rest.peek().is_some());
        out.extend(filler.map(|filler| filler()).into_iter().chain(rest));
    }

    /// `gathered` has all the turn's results, if they cannot stay where they are. They go into the
    /// first entry that follows, or else into one of their own.
    fn write_blocks<'a>(
        &self,
        key: &str,
        mut gathered: Option<Vec<Value>>,
        joins_first: bool,
        following: impl Iterator<Item = (&'a Value, Vec<Heard>)>,
        out: &mut Vec<Value>,
    ) {
        let (keeps_results, user_entry) = (gathered.is_none(), self.dialect.history.user_entry);
        out.extend(
            gathered
                .take_if(|_| !joins_first)
                .map(|results| user_entry("", Vec::new()).with(key, Value::array(results))),
        );
        for (entry, heard) in following {
            let (had_blocks, mut entry) = (!heard.is_empty(), entry.clone());
            let mut blocks = gathered.take().unwrap_or_default();
            for one in heard {
                match one {
                    Heard::Result(_) if !keeps_results => {}
                    Heard::Result(block) | Heard::Other(block) => blocks.push(block),
                    Heard::Stray(said) => {
                        entry = entry.having("role", said["role"].clone());
                        blocks.extend_from_slice(said[key].items());
                    }
                }
            }
            if let Some(text) = entry[key].as_str().filter(|_| !blocks.is_empty()) {
                blocks.extend_from_slice(user_entry(text, Vec::new())[key].items());
            }
            if !(blocks.is_empty() && had_blocks) {
                let list = entry[key].with_items(blocks);
                out.push(if list.is(&entry[key]) { entry } else { entry.with(key, list) });
            }
        }
    }
}

struct Turn {
    spoken: Vec<Value>,
    pairing: Pairing,
    /// For each call, the entry with the result that was made up for it.
    added: Vec<Option<Value>>,
    start: usize,
}

impl Turn {
    fn adds_results(&self) -> bool {
        self.added.iter().any(Option::is_some)
    }

    /// Each call's result, in the order of the calls.
    fn results(&self) -> impl Iterator<Item = Option<&Value>> {
        self.pairing
            .results
            .iter()
            .zip(&self.added)
            .map(|(found, added)| found.as_ref().or(added.as_ref()))
    }

    fn result_blocks(&self, key: &str) -> Vec<Value> {
        let added =
            self.added.iter().map(|entry| entry.as_ref().map(|entry| entry[key][0].clone()));
        self.pairing
            .results
            .iter()
            .zip(added)
            .filter_map(|(found, added)| found.clone().or(added))
            .collect()
    }

    fn write_items(self, mut heard: Vec<Heard>, out: &mut Vec<Value>) {
        let rest = heard.split_off(heard.iter().take_while(|one| one.is_result()).count());
        out.extend(self.spoken.into_iter().chain(heard.into_iter().map(Heard::into_value)));
        out.extend(self.added.into_iter().flatten().chain(rest.into_iter().map(Heard::into_value)));
    }
}
