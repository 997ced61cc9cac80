//! Decoding a text while it streams in.

use std::fmt;

use crate::decode::{Partial, PartialText};
use crate::diagnostics::Error;
use crate::facade::{Compiled, Decoded};
use crate::limits::Limit;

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
    reader: PartialText,
}

impl PartialDecoder {
    pub(crate) fn new(compiled: Compiled) -> Self {
        Self { reader: PartialText::new(compiled.plan()), compiled }
    }

    /// Takes the next piece of the text.
    pub fn push(&mut self, piece: &str) {
        // Text past the size limit is not kept, since `finish` will refuse the whole anyway.
        if self.reader.text().len() <= self.compiled.limits().get(Limit::ArgumentBytes) {
            self.reader.push(self.compiled.plan(), piece);
        }
    }

    /// The value so far, once it has begun.
    pub fn value(&self) -> Option<&Partial> {
        self.reader.value()
    }

    /// Decodes the whole text.
    ///
    /// # Errors
    ///
    /// As for [`Compiled::decode`].
    pub fn finish(self) -> Result<Decoded, Error> {
        self.compiled.decode(self.reader.text())
    }
}

impl fmt::Debug for PartialDecoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PartialDecoder").field("text", &self.reader.text()).finish_non_exhaustive()
    }
}
