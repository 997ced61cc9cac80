//! JSON that comes in pieces, as tokens. Each character is looked at once.

#[derive(Clone, Copy)]
pub(in crate::decode) enum Token {
    /// `{` or `[`.
    Open(char),
    Close,
    StringStart,
    Character(char),
    StringEnd,
    /// A complete number or literal, whose text is in [`Tokenizer::word`]. It is never given in
    /// parts, because a part of a number would mislead.
    Word,
}

#[derive(Default)]
pub(in crate::decode) struct Tokenizer {
    state: State,
    pub(in crate::decode) word: String,
    /// The first half of a surrogate pair.
    high: Option<u16>,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Between,
    Word,
    String,
    Escape,
    Unicode {
        digits: u8,
        code: u16,
    },
}

impl Tokenizer {
    /// The tokens that a character completes: at most two, since the character that ends a word may
    /// be a token itself. Commas and colons are skipped, and the final decoding checks the syntax.
    pub(in crate::decode) fn next(&mut self, character: char) -> [Option<Token>; 2] {
        let is_letter = character.is_ascii_alphanumeric() || "+-.".contains(character);
        let (state, token) = match (self.state, character) {
            (State::Word, _) if !is_letter => {
                self.state = State::Between;
                return [Some(Token::Word), self.next(character)[0]];
            }
            (State::Between | State::Word, _) if is_letter => {
                if matches!(self.state, State::Between) {
                    self.word.clear();
                }
                self.word.push(character);
                (State::Word, None)
            }
            (State::Between, '{' | '[') => (State::Between, Some(Token::Open(character))),
            (State::Between, '}' | ']') => (State::Between, Some(Token::Close)),
            (State::Between, '"') => (State::String, Some(Token::StringStart)),
            (State::Between | State::Word, _) => (State::Between, None),
            (State::String, '"') => (State::Between, Some(Token::StringEnd)),
            (State::String, '\\') => (State::Escape, None),
            (State::String, _) => (State::String, Some(Token::Character(character))),
            (State::Escape, 'u') => (State::Unicode { digits: 0, code: 0 }, None),
            (State::Escape, _) => (State::String, Some(Token::Character(unescape(character)))),
            (State::Unicode { digits, code }, _) => {
                let code = code << 4 | character.to_digit(16).unwrap_or(0) as u16;
                match digits {
                    3 => (State::String, self.code_unit(code).map(Token::Character)),
                    _ => (State::Unicode { digits: digits + 1, code }, None),
                }
            }
        };
        self.state = state;
        [token, None]
    }

    pub(in crate::decode) fn is_in_escape(&self) -> bool {
        matches!(self.state, State::Escape)
    }

    pub(in crate::decode) fn is_in_string(&self) -> bool {
        !matches!(self.state, State::Between | State::Word)
    }

    fn code_unit(&mut self, unit: u16) -> Option<char> {
        if (0xD800..0xDC00).contains(&unit) {
            self.high = Some(unit);
            return None;
        }
        char::decode_utf16(self.high.take().into_iter().chain([unit])).last()?.ok()
    }
}

fn unescape(character: char) -> char {
    match character {
        'b' => '\u{8}',
        'f' => '\u{c}',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        _ => character,
    }
}
