//! Partial values: what a streaming answer says so far, in the source's terms.

mod reader;
mod tokens;
mod tree;

use crate::lower::plan::Plan;
use reader::Reader;
pub use tree::Partial;
use tree::Tree;

/// A text that is still arriving, and the value that it has made so far.
pub(crate) struct PartialReader {
    reader: Reader,
    tree: Tree,
}

impl PartialReader {
    pub(crate) fn new(plan: &Plan) -> Self {
        Self { reader: Reader::new(plan), tree: Tree::default() }
    }

    pub(crate) fn push(&mut self, plan: &Plan, piece: &str) {
        piece.chars().for_each(|next| self.reader.push(plan, &mut self.tree, next));
    }

    pub(crate) fn text(&self) -> &str {
        &self.reader.text
    }

    pub(crate) fn value(&self) -> Option<&Partial> {
        self.tree.root()
    }
}
