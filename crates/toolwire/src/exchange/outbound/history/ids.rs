//! Ids in place of those that a provider would refuse.

use foldhash::{HashMap, HashSet};

use crate::targets::HistoryFacts;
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
}

impl Ids {
    pub(super) fn next_turn(&mut self) {
        self.turn += 1;
    }

    /// Takes an id as it is, unless this turn has it or, where ids are unique, any turn.
    pub(super) fn claim(&mut self, id: &str, is_unique: bool) -> bool {
        let earlier = self.sent.insert(id.to_owned(), self.turn);
        !self.made.contains(id) && earlier.is_none_or(|turn| turn != self.turn && !is_unique)
    }

    /// An id that every target takes. It depends only on the given one and on the ids before it.
    pub(super) fn replace(&mut self, given: &str) -> String {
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
