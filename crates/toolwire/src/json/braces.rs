//! Finds where a JSON object ends, without parsing it.

/// Follows the braces of a text that comes byte by byte.
#[derive(Clone, Default)]
pub(crate) struct Braces {
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl Braces {
    pub(crate) fn is_open(&self) -> bool {
        self.depth > 0
    }

    /// Takes the next byte, and tells whether it closes the outermost object.
    pub(crate) fn closes(&mut self, byte: u8) -> bool {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'\\' => self.is_escaped = self.is_in_string,
            b'"' => self.is_in_string = !self.is_in_string,
            b'{' if !self.is_in_string => self.depth += 1,
            b'}' if !self.is_in_string && self.is_open() => {
                self.depth -= 1;
                return !self.is_open();
            }
            _ => {}
        }
        false
    }
}
