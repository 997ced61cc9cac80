//! What only [`Strictness::Model`] reads: the habits of Python and JavaScript.

use super::parse::{Parsed, Parser};
use super::{Data, Fault, Strictness};
use crate::diagnostics::RepairCode;
use crate::util::Text;

impl Parser<'_> {
    /// Tells whether the strictness forgives this syntax mistake, and records the mistake if so.
    pub(super) fn slip(&mut self, code: RepairCode) -> bool {
        let is_forgiven = match self.strictness {
            Strictness::Strict => false,
            Strictness::File => matches!(code, RepairCode::Comment | RepairCode::TrailingComma),
            Strictness::Model => true,
        };
        if is_forgiven && !self.slips.contains(&code) {
            self.slips.push(code);
        }
        is_forgiven
    }

    /// Reads a key that is in single quotes, or has no quotes.
    pub(super) fn foreign_key(&mut self) -> Parsed<Text> {
        let is_letter = |c: char| c.is_alphanumeric() || "_$-".contains(c);
        let (start, rest) = (self.at, &self.text[self.at..]);
        let length = rest.find(|c| !is_letter(c)).unwrap_or(rest.len());
        if rest.starts_with('\'') && self.slip(RepairCode::SingleQuotes) {
            self.string(b'\'')
        } else if length > 0 && self.slip(RepairCode::UnquotedKey) {
            self.at += length;
            Ok(self.text.slice(start..self.at))
        } else {
            Err(self.expected("a key in double quotes"))
        }
    }

    /// Reads a string in single quotes, or one of Python's literals.
    pub(super) fn foreign_value(&mut self, depth: usize) -> Parsed<Data> {
        match self.bytes.get(self.at) {
            Some(b'\'') if self.slip(RepairCode::SingleQuotes) => {
                self.string(b'\'').map(Data::String)
            }
            Some(first @ (b'T' | b'F' | b'N' | b'(')) if self.slip(RepairCode::PythonLiteral) => {
                match first {
                    b'T' => self.word("True", Data::Bool(true)),
                    b'F' => self.word("False", Data::Bool(false)),
                    b'N' => self.word("None", Data::Null),
                    _ => self.tuple(depth),
                }
            }
            _ => Err(self.expected("a value")),
        }
    }

    /// Reads a Python tuple as an array. `(1)` has no comma, so it is not a tuple.
    fn tuple(&mut self, depth: usize) -> Parsed<Data> {
        let tuple = self.array(depth + 1, b')')?;
        let has_comma = self.text[..self.at - 1].trim_end().ends_with(',');
        match &tuple {
            Data::Array(items) if items.len() == 1 && !has_comma => {
                Err(self.fault(Fault::Expected("a list in square brackets")))
            }
            _ => Ok(tuple),
        }
    }

    /// Reads an escape that only Python's `repr` writes. This is for single-quoted strings only:
    /// between double quotes, the backslash of `\'` may be meant literally.
    pub(super) fn python_escape(&mut self) -> Parsed<char> {
        let code = match self.bytes.get(self.at) {
            Some(b'\'') => {
                self.at += 1;
                return Ok('\'');
            }
            Some(b'x') => self.hexadecimal(2)?,
            Some(b'U') => self.hexadecimal(8)?,
            _ => return Err(self.bad_escape()),
        };
        char::from_u32(code).ok_or_else(|| self.bad_escape())
    }

    pub(super) fn skip_comment(&mut self) -> bool {
        let rest = &self.text[self.at..];
        let end = if let Some(inside) = rest.strip_prefix("/*") {
            inside.find("*/").map(|end| end + 4)
        } else if rest.starts_with("//") || rest.starts_with('#') || rest == "/" {
            rest.find(['\n', '\r'])
        } else {
            return false;
        };
        let length = end.unwrap_or(rest.len());
        let is_forgiven = self.slip(RepairCode::Comment);
        self.at += if is_forgiven { length } else { 0 };
        is_forgiven
    }
}
