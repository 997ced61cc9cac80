//! Partial values: what a streaming answer says so far, in the source's terms.

mod parser;
mod tokens;
mod tree;

use crate::lower::plan::Plan;
use parser::PartialParser;
pub(super) use tokens::{Token, Tokenizer};
pub use tree::Partial;
use tree::Tree;

/// A text that is still arriving, and the value that it has made so far.
pub(crate) struct PartialText {
    parser: PartialParser,
    tree: Tree,
}

impl PartialText {
    pub(crate) fn new(plan: &Plan) -> Self {
        Self { parser: PartialParser::new(plan), tree: Tree::default() }
    }

    pub(crate) fn push(&mut self, plan: &Plan, piece: &str) {
        piece.chars().for_each(|next| self.parser.push(plan, &mut self.tree, next));
    }

    pub(crate) fn text(&self) -> &str {
        &self.parser.text
    }

    pub(crate) fn value(&self) -> Option<&Partial> {
        self.tree.root()
    }
}
