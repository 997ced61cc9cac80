//! Pieces to compact text.

use super::write::write_string;
use super::{Container, Sink, Word};

/// Writes compact JSON. Every value ends with a comma, and the last one's makes way for the bracket.
#[derive(Debug)]
pub struct Printer(String);

impl Printer {
    /// Makes room for this many bytes.
    pub fn with_capacity(bytes: usize) -> Self {
        Self(String::with_capacity(bytes))
    }

    pub(super) fn after(text: String) -> Self {
        Self(text)
    }

    /// The text of the value.
    pub fn finish(mut self) -> String {
        self.0.pop();
        self.0
    }

    fn plain(&mut self, word: Word, end: &str) {
        self.0.push('"');
        self.0.push_str(word.as_str());
        self.0.push_str(end);
    }
}

impl Sink for Printer {
    fn null(&mut self) {
        self.0.push_str("null,");
    }

    fn flag(&mut self, flag: bool) {
        self.0.push_str(if flag { "true," } else { "false," });
    }

    fn number(&mut self, text: &str) {
        self.0.push_str(text);
        self.0.push(',');
    }

    fn string(&mut self, text: &str) {
        write_string(&mut self.0, text);
        self.0.push(',');
    }

    fn key(&mut self, key: &str) {
        write_string(&mut self.0, key);
        self.0.push(':');
    }

    fn open(&mut self, container: Container) {
        self.0.push(if container == Container::Array { '[' } else { '{' });
    }

    fn close(&mut self, container: Container) {
        if self.0.ends_with(',') {
            self.0.truncate(self.0.len() - 1);
        }
        self.0.push_str(if container == Container::Array { "]," } else { "}," });
    }

    fn takes_printed(&mut self, object: &str) -> bool {
        self.0.push_str(object);
        self.0.push(',');
        true
    }

    fn word(&mut self, word: Word) {
        self.plain(word, "\",");
    }

    fn keyword(&mut self, word: Word) {
        self.plain(word, "\":");
    }
}
