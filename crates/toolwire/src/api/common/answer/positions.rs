//! Where each block of a stream stands in the answer.

use foldhash::HashMap;

use crate::json::Value;

/// Numbers blocks in the order in which they start. The stream's own indexes will not do, since a
/// server may use one again for a new block.
#[derive(Default)]
pub(crate) struct Positions {
    latest_by_index: HashMap<usize, usize>,
    /// For each block, whether it is a call for the client.
    is_call: Vec<bool>,
}

impl Positions {
    /// The position of a block that starts at this index.
    pub(crate) fn start(&mut self, at: &Value, is_call: bool) -> usize {
        self.latest_by_index.insert(index(at), self.is_call.len());
        self.is_call.push(is_call);
        self.is_call.len() - 1
    }

    /// The position of the block at this index, and whether it is a call. A block of text may come
    /// without a start.
    pub(crate) fn of(&mut self, at: &Value) -> (usize, bool) {
        let known = self.latest_by_index.get(&index(at)).copied();
        let position = known.unwrap_or_else(|| self.start(at, false));
        (position, self.is_call[position])
    }
}

/// An event's index. A stream with only one block may leave it out.
pub(crate) fn index(value: &Value) -> usize {
    value.as_count().unwrap_or_default()
}
