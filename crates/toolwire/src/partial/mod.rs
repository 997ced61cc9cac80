//! Partial values: what a streaming answer says so far, in the source's terms.

mod reader;
mod tokens;
mod tree;

use std::fmt;

use crate::{Compiled, Decoded, Error, Limit};
use reader::Reader;
pub use tree::Partial;
use tree::Tree;

/// Follows arguments or a structured output as they stream in.
///
/// The value grows in place, so following a text takes time linear in its length, however many
/// pieces it comes in. Numbers and aliased enum members show once they are complete.
///
/// ```
/// use toolwire::{Schema, Target};
///
/// let compiled = Schema::parse("title?, body")?.compile(&Target::named("openai-strict")?)?;
/// let mut decoder = compiled.partial();
///
/// decoder.push(r#"{"title": null, "body": "Dear"#);
/// assert_eq!(decoder.value().unwrap().to_string(), r#"{"body":"Dear"}"#);
///
/// decoder.push(r#" Ada"}"#);
/// assert_eq!(decoder.finish()?.value().to_string(), r#"{"body":"Dear Ada"}"#);
/// # Ok::<(), toolwire::Error>(())
/// ```
pub struct PartialDecoder {
    compiled: Compiled,
    reader: Reader,
    tree: Tree,
}

impl PartialDecoder {
    pub(crate) fn new(compiled: Compiled) -> Self {
        Self { reader: Reader::new(compiled.plan()), tree: Tree::default(), compiled }
    }

    /// Takes the next piece of the text.
    pub fn push(&mut self, piece: &str) {
        // Past the limit, `finish` will refuse it.
        if self.reader.text.len() <= self.compiled.limits().get(Limit::ArgumentBytes) {
            piece
                .chars()
                .for_each(|next| self.reader.push(self.compiled.plan(), &mut self.tree, next));
        }
    }

    /// The value so far, once it has begun.
    pub fn value(&self) -> Option<&Partial> {
        self.tree.root()
    }

    /// Decodes the whole text.
    ///
    /// # Errors
    ///
    /// As for [`Compiled::decode`].
    pub fn finish(self) -> Result<Decoded, Error> {
        self.compiled.decode(&self.reader.text)
    }
}

impl fmt::Debug for PartialDecoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PartialDecoder").field("text", &self.reader.text).finish_non_exhaustive()
    }
}
