//! One pass over an ECMA-262 pattern, which translates it and measures it.

use std::fmt::Write;

use super::PatternFeature;

const DIGIT: &str = "0-9";
const WORD: &str = "A-Za-z0-9_";
const SPACE: &str =
    r"\t-\r \xA0\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}\x{FEFF}";

pub(super) struct Scanner<'a> {
    source: &'a str,
    rest: &'a str,
    pub(super) out: String,
    pub(super) features: Vec<PatternFeature>,
    /// For the pattern and each open group, the most repetitions seen in it.
    pub(super) groups: Vec<usize>,
    /// For the pattern and each open group, the automaton's estimated size so far.
    pub(super) sizes: Vec<usize>,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        Self {
            source,
            rest: source,
            out: String::with_capacity(2 * source.len()),
            features: Vec::new(),
            groups: vec![1],
            sizes: vec![0],
        }
    }

    pub(super) fn scan(&mut self) {
        let mut is_anchored = false;
        // The repetitions inside whatever a quantifier would apply to.
        let mut operand: usize = 1;
        let mut operand_size = 1;
        while let Some(character) = self.next() {
            let (inside, start) = (std::mem::replace(&mut operand, 1), self.out.len());
            let inside_size = std::mem::replace(&mut operand_size, 1);
            match character {
                '\\' if self.rest.starts_with(['b', 'B']) => self.word_boundary(),
                '\\' if self.rest.starts_with(|c| matches!(c, '1'..='9'))
                    || self.rest.starts_with("k<") =>
                {
                    self.backreference()
                }
                '\\' => self.escape(r"\^$.[]()|{}*+?"),
                '[' => self.class(),
                '(' => self.group(),
                ')' if self.groups.len() > 1 => {
                    operand = self.groups.pop().unwrap_or(1);
                    operand_size = self.sizes.pop().unwrap_or(1);
                    self.repeats(operand);
                    self.out.push(')');
                }
                '{' => operand_size = self.braces(inside).saturating_mul(inside_size),
                '}' | ']' => self.literal(character),
                // With an inline `s` flag a dot may match line ends, so the engine must decide.
                '.' if !self.source.contains("(?s") => {
                    self.out.push_str(r"[^\n\r\x{2028}\x{2029}]")
                }
                _ => {
                    match character {
                        '^' => self.note(PatternFeature::Anchor),
                        '$' => {
                            self.note(PatternFeature::Anchor);
                            is_anchored = self.rest.is_empty() && self.source.starts_with('^');
                        }
                        '|' if self.groups.len() == 1 => self.note(PatternFeature::Unanchored),
                        '*' | '+' | '?' if self.rest.starts_with(['+', '*', '{']) => {
                            self.note(PatternFeature::UncommonSyntax);
                        }
                        _ => {}
                    }
                    self.out.push(character);
                }
            }
            // A Unicode property class such as `\p{L}` takes hundreds of states.
            let is_property = |pair: &[u8]| matches!(pair, [b'\\', b'p' | b'P']);
            if self.out.as_bytes()[start..].windows(2).any(is_property) {
                operand_size = 500;
            }
            if let Some(size) = self.sizes.last_mut() {
                *size = size.saturating_add(operand_size);
            }
        }
        if !is_anchored {
            self.note(PatternFeature::Unanchored);
        }
    }

    fn group(&mut self) {
        self.groups.push(1);
        self.sizes.push(0);
        self.out.push('(');
        if ["?=", "?!", "?<=", "?<!"].iter().any(|opening| self.rest.starts_with(opening)) {
            self.note(PatternFeature::Lookaround);
        } else if self.rest.starts_with('?') && !self.rest.starts_with("?:") {
            self.note(PatternFeature::UncommonSyntax);
        }
    }

    /// Reads a counted repetition and returns its largest count, or reads a literal brace and
    /// returns 0. `inside` is the count of repetitions within the operand.
    fn braces(&mut self, inside: usize) -> usize {
        let length = self.rest.bytes().take_while(|b| b.is_ascii_digit() || *b == b',').count();
        let (counts, rest) = self.rest.split_at(length);
        let (min, max) = counts.split_once(',').unwrap_or((counts, ""));
        let most = if max.is_empty() { min } else { max }.parse::<usize>();
        match (most, rest.strip_prefix('}')) {
            (Ok(most), Some(rest)) if !min.is_empty() => {
                self.repeats(most.saturating_mul(inside));
                self.out.extend(["{", counts, "}"]);
                self.rest = rest;
                most
            }
            _ => {
                self.note(PatternFeature::UncommonSyntax);
                self.literal('{');
                0
            }
        }
    }

    fn class(&mut self) {
        for (empty, meaning) in [("]", r"[^\s\S]"), ("^]", r"[\s\S]")] {
            if self.takes(empty) {
                self.note(PatternFeature::UncommonSyntax);
                return self.out.push_str(meaning);
            }
        }
        let opening = if self.takes("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        while !self.rest.is_empty() {
            if self.takes("]") {
                return self.out.push(']');
            }
            let starts_with_set = self.at_set();
            self.class_member();
            if !self.rest.starts_with("-]") && self.takes("-") {
                // Beside a set such as `\w`, a hyphen is only a hyphen.
                if starts_with_set || self.at_set() {
                    self.note(PatternFeature::UncommonSyntax);
                    self.out.push('\\');
                }
                self.out.push('-');
                self.class_member();
            }
        }
    }

    fn at_set(&self) -> bool {
        self.rest
            .strip_prefix('\\')
            .is_some_and(|rest| rest.starts_with(|c| "dDwWsSpP".contains(c)))
    }

    fn class_member(&mut self) {
        if self.takes(r"\b") {
            self.note(PatternFeature::UncommonSyntax);
            return self.literal('\u{8}');
        }
        match self.next() {
            Some('\\') => self.escape(r"\[]"),
            Some(character) => self.literal(character),
            None => {}
        }
    }

    /// Reads the escape after a backslash. `special` is the punctuation that every engine allows to
    /// be escaped here.
    fn escape(&mut self, special: &str) {
        let Some(character) = self.next() else { return self.out.push('\\') };
        let feature = match character {
            'd' | 'D' | 'w' | 'W' | 's' | 'S' => return self.set(character),
            'u' | 'x' => return self.code_point(character),
            'n' | 'r' | 't' | 'f' | 'v' => return self.out.extend(['\\', character]),
            'b' | 'B' => PatternFeature::WordBoundary,
            'p' | 'P' => PatternFeature::UnicodeProperty,
            '1'..='9' | 'k' => PatternFeature::Backreference,
            // Not ECMA-262, but Python and Go authors write them and mean anchors.
            'A' | 'z' | 'Z' => PatternFeature::UncommonSyntax,
            _ if !character.is_ascii_alphanumeric() => {
                if !special.contains(character) {
                    self.note(PatternFeature::PunctuationEscape);
                }
                return self.literal(character);
            }
            _ => return self.rare_escape(character),
        };
        self.note(feature);
        self.out.extend(['\\', if character == 'Z' { 'z' } else { character }]);
        if feature == PatternFeature::UnicodeProperty && self.rest.starts_with('{') {
            let (name, rest) = self.rest.split_at(self.rest.find('}').map_or(1, |end| end + 1));
            self.out.push_str(name);
            self.rest = rest;
        }
    }

    /// The engine's own `\b` counts every letter as part of a word; ECMA-262's only ASCII.
    fn word_boundary(&mut self) {
        self.note(PatternFeature::WordBoundary);
        let (after_word, after_other) =
            if self.next() == Some('b') { ('!', '=') } else { ('=', '!') };
        _ = write!(
            self.out,
            "(?:(?<=[{WORD}])(?{after_word}[{WORD}])|(?<![{WORD}])(?{after_other}[{WORD}]))"
        );
    }

    /// In ECMA-262 a reference to a group that took no part matches the empty string. In the engine
    /// it fails, so it is made conditional.
    fn backreference(&mut self) {
        self.note(PatternFeature::Backreference);
        let is_named = self.takes("k");
        let length = match is_named {
            true => self.rest.find('>').map_or(self.rest.len(), |end| end + 1),
            false => self.rest.bytes().take_while(u8::is_ascii_digit).count(),
        };
        let group;
        (group, self.rest) = self.rest.split_at(length);
        _ = write!(self.out, r"(?:(?({group})\{}{group}|))", if is_named { "k" } else { "" });
    }

    /// The engine's own `\d` and `\w` take all of Unicode; ECMA-262's take only ASCII.
    fn set(&mut self, letter: char) {
        self.note(PatternFeature::ClassEscape);
        let members = match letter.to_ascii_lowercase() {
            'd' => DIGIT,
            'w' => WORD,
            _ => SPACE,
        };
        self.out.extend([if letter.is_ascii_uppercase() { "[^" } else { "[" }, members, "]"]);
    }

    fn rare_escape(&mut self, character: char) {
        self.note(PatternFeature::UncommonSyntax);
        match (character, self.rest.bytes().next()) {
            ('0', _) => self.literal('\0'),
            ('c', Some(letter)) if letter.is_ascii_alphabetic() => {
                self.next();
                self.literal(char::from(letter % 32));
            }
            _ => self.literal(character),
        }
    }

    fn code_point(&mut self, letter: char) {
        let code = if self.takes("{") {
            self.note(PatternFeature::UncommonSyntax);
            let code = self.hexadecimal(self.rest.find('}').unwrap_or_default());
            code.filter(|_| self.takes("}"))
        } else {
            self.hexadecimal(if letter == 'u' { 4 } else { 2 })
        };
        let Some(mut code) = code else { return self.rare_escape(letter) };
        if (0xD800..0xDC00).contains(&code) && self.takes(r"\u") {
            let low = self.hexadecimal(4).unwrap_or_default();
            code = 0x10000 + ((code - 0xD800) << 10) + (low & 0x3FF);
        }
        if (0xD800..0xE000).contains(&code) || code > 0xFFFF {
            self.note(PatternFeature::UncommonSyntax);
        }
        // No Rust string holds a lone surrogate. The nearest valid character stands in for it,
        // which keeps the ends of a class's range in order.
        self.literal(char::from_u32(code).unwrap_or(if code < 0xDC00 {
            '\u{D7FF}'
        } else {
            '\u{E000}'
        }));
    }

    fn hexadecimal(&mut self, length: usize) -> Option<u32> {
        let (digits, rest) = self.rest.split_at_checked(length)?;
        let code = u32::from_str_radix(digits, 16).ok()?;
        self.rest = rest;
        Some(code)
    }

    fn literal(&mut self, character: char) {
        if character.is_ascii_alphanumeric() || "_@/%=;".contains(character) {
            self.out.push(character);
        } else {
            _ = write!(self.out, r"\x{{{:X}}}", u32::from(character));
        }
    }

    fn repeats(&mut self, count: usize) {
        if let Some(most) = self.groups.last_mut() {
            *most = count.max(*most);
        }
    }

    fn note(&mut self, feature: PatternFeature) {
        if !self.features.contains(&feature) {
            self.features.push(feature);
        }
    }

    fn takes(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }
}
