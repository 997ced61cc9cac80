//! Finds a value in a list that may be long, such as an `enum`.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::Value;
use crate::limits;

/// The positions of a list's values. It is built at the first search of a long list, and must
/// always be given the same list.
#[derive(Clone, Default)]
pub(crate) struct ValueIndex(OnceLock<HashMap<Value, usize>>);

impl ValueIndex {
    /// The first position of `value` in `list`.
    pub(crate) fn position(&self, list: &[Value], value: &Value) -> Option<usize> {
        if list.len() <= limits::SHORT_LIST {
            return list.iter().position(|known| known == value);
        }
        let build = || list.iter().cloned().zip(0..list.len()).rev().collect();
        self.0.get_or_init(build).get(value).copied()
    }
}
