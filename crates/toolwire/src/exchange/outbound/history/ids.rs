//! Ids in place of those that a provider would refuse.

use foldhash::{HashMap, HashSet};

use super::Recipient;
use crate::api::common::IdRule;
use crate::conversation::Call;
use crate::targets::{Feature, HistoryFacts};
use crate::util::fingerprint;

const DIGITS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

#[derive(Default)]
pub(super) struct Ids {
    /// The number of the last turn in which each id was sent.
    sent: HashMap<String, usize>,
    made: HashSet<String>,
    /// How many ids have been made from each given one.
    attempts: HashMap<String, u32>,
    turn: usize,
    /// How many calls have been seen.
    count: usize,
}

impl Ids {
    pub(super) fn next_turn(&mut self) {
        self.turn += 1;
    }

    /// The id that the next call of a history gets, unless it keeps its own.
    pub(super) fn other_for(&mut self, call: &Call, to: Recipient<'_>) -> Option<String> {
        let rule = if to.demands.takes(Feature::AnyIds) { IdRule::ANY } else { to.rules.ids };
        let is_taken = |id: &str| rule.takes(id) && to.target.history().takes_id(id, to.api);
        let form = to.demands.id_form.as_ref().filter(|_| to.rules.needs_ids());
        let count = self.count;
        self.count += 1;
        let is_kept = match call.id() {
            Some(id) if !is_taken(id) || form.is_some_and(|form| !has_form(id, form)) => false,
            Some(id) => !to.rules.needs_ids() || self.claim(id, rule.is_unique),
            None => !to.rules.needs_ids(),
        };
        if is_kept {
            return None;
        }
        let formed =
            form.map(|(before, between)| format!("{before}{}{between}{count}", call.name()));
        let formed = formed.filter(|id| is_taken(id) && self.claim(id, false));
        Some(formed.unwrap_or_else(|| self.replace(call.id().unwrap_or_default())))
    }

    /// Takes an id as it is, unless this turn has it or, where ids are unique, any turn.
    fn claim(&mut self, id: &str, is_unique: bool) -> bool {
        let earlier = self.sent.insert(id.to_owned(), self.turn);
        !self.made.contains(id) && earlier.is_none_or(|turn| turn != self.turn && !is_unique)
    }

    /// An id that every target takes. It depends only on the given one and on the ids before it.
    fn replace(&mut self, given: &str) -> String {
        let attempt = self.attempts.entry(given.to_owned()).or_default();
        loop {
            let seed = format!("{attempt} {given}");
            *attempt += 1;
            let mut hash =
                u64::from(fingerprint(&seed, 0)) << 32 | u64::from(fingerprint(&seed, 1));
            let digit = |_| {
                let digit = DIGITS[(hash % DIGITS.len() as u64) as usize];
                hash /= DIGITS.len() as u64;
                char::from(digit)
            };
            let id: String = (0..HistoryFacts::ID_LENGTH).map(digit).collect();
            if !self.sent.contains_key(&id) && self.made.insert(id.clone()) {
                return id;
            }
        }
    }
}

fn has_form(id: &str, (before, between): &(String, String)) -> bool {
    let parts = id.strip_prefix(before).and_then(|rest| rest.rsplit_once(between));
    parts.is_some_and(|(_, count)| count.parse::<usize>().is_ok())
}
