//! Numbers the blocks of a stream for the client, whose SDK indexes into a list with them.

use foldhash::HashMap;

use crate::conversation::PartId;
use crate::json::Value;

/// The provider's own indexes stay until a block is added, dropped or rewritten.
#[derive(Default)]
pub(crate) struct Numbering {
    by_part: HashMap<PartId, usize>,
    next: usize,
    is_own: bool,
    last_call: usize,
}

impl Numbering {
    /// `given` is the provider's index, or null.
    fn part(&mut self, id: PartId, given: &Value) -> usize {
        if let Some(&index) = self.by_part.get(&id) {
            return index;
        }
        // Parts come in the order of their ids, unless one was dropped.
        self.is_own |= id != self.by_part.len();
        let index = given.as_count().filter(|_| !self.is_own).unwrap_or(self.next);
        self.next = self.next.max(index.saturating_add(1));
        self.by_part.insert(id, index);
        index
    }

    /// A payload of this part, with its index at a path where it has one.
    pub(crate) fn numbered(&mut self, payload: &Value, path: &str, id: PartId) -> Value {
        let given = payload.at_path(path);
        let index = Value::integer(self.part(id, given) as u64);
        if given.is_null() { payload.clone() } else { payload.having(path, index) }
    }

    /// The index of a part, for a payload that is written anew.
    pub(crate) fn index(&mut self, id: PartId) -> Value {
        self.is_own |= !self.by_part.contains_key(&id);
        Value::integer(self.part(id, &Value::NULL) as u64)
    }

    /// The index of a call that starts.
    pub(crate) fn call(&mut self) -> Value {
        self.is_own = true;
        (self.last_call, self.next) = (self.next, self.next.saturating_add(1));
        self.last_call()
    }

    pub(crate) fn last_call(&self) -> Value {
        Value::integer(self.last_call as u64)
    }

    /// Notes a part that has no index.
    pub(crate) fn skip(&mut self, id: PartId) {
        self.by_part.insert(id, 0);
    }

    /// Whether the blocks are no longer the provider's.
    pub(crate) fn is_own(&self) -> bool {
        self.is_own
    }

    pub(crate) fn renumber(&mut self) {
        self.is_own = true;
    }
}
