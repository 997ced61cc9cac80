//! An object that is held as its text.

use std::sync::OnceLock;

use super::{Dialect, Text, Value, parse_within};
use crate::limits::Limits;

/// A compiled schema is mostly just sent, so it gets a tree only when someone looks inside.
#[derive(Debug)]
pub(crate) struct Printed {
    text: String,
    tree: OnceLock<Value>,
}

impl Printed {
    /// `text` must be an object, in compact JSON.
    pub(crate) fn new(text: String) -> Self {
        Self { text, tree: OnceLock::new() }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn tree(&self) -> &Value {
        let parse = || parse_within(&Text::copy(&self.text), Dialect::File, &Limits::NONE);
        self.tree.get_or_init(|| parse().expect("we wrote it"))
    }
}
