//! Restores JSON text while it streams in, as the start of the text that decoding will give.
//!
//! What has been given cannot be taken back. So this gives only what fits its schema as it stands, and
//! stops for good at anything that a repair might read in another way.

use std::mem;

use foldhash::HashSet;

use super::partial::{Token, Tokenizer};
use super::{Decoder, ToolNames, codec, repair};
use crate::json::Value;
use crate::limits;
use crate::lower::plan::{Form, Holds, StandsFor, WireId};
use crate::schema::Types;
use crate::util::Text;

/// A string may be a placeholder for nothing, such as `"None"`, until it is longer than this.
const PLACEHOLDER_BYTES: usize = 4;

#[derive(Default)]
pub(crate) struct StreamedText {
    tokenizer: Tokenizer,
    has_begun: bool,
    is_in_doubt: bool,
    /// The containers on the wire that are given part by part.
    open: Vec<Container>,
    reading: Reading,
    /// The wire's text since the present value began.
    wire: String,
    /// Only a comma, a colon or a bracket may follow a string. Anything else shows a quote inside it.
    is_after_string: bool,
    /// What has not been taken yet.
    restored: String,
    /// What would close the restored text. Each is given only when something follows it, so that the
    /// text never looks whole before it has been validated.
    closers: Vec<char>,
    needs_comma: bool,
}

struct Container {
    node: WireId,
    /// How many containers of the restored text are around its members.
    depth: usize,
    /// The key on the wire whose value comes next.
    key: Option<Text>,
    /// The keys that have been given.
    keys: HashSet<Text>,
    count: usize,
    /// For a wrapper, which has no brackets in the source: its own key there.
    outer_key: Option<Text>,
}

#[derive(Default)]
enum Reading {
    #[default]
    Nothing,
    Key(String),
    /// A value that is given once it is whole, with the number of its brackets that are open.
    Whole(Place, usize),
    /// An object or a list of which only the bracket has come.
    Opened(Place),
    /// A string that is still short.
    Begun(Place, String),
    String,
}

/// Where a value goes.
struct Place {
    /// `None` takes any value as it is.
    node: Option<WireId>,
    depth: usize,
    key: Option<Text>,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Value,
    /// One entry of the map that its node stands for.
    Entry,
    /// An object whose members belong to the one around it.
    Members,
    Hidden,
}

impl StreamedText {
    pub(crate) fn is_in_doubt(&self) -> bool {
        self.is_in_doubt
    }

    /// Takes more of the wire's text, and gives what that adds to the source's.
    pub(crate) fn push(&mut self, decoder: &Decoder, piece: &str) -> String {
        for character in piece.chars() {
            self.is_in_doubt = self.is_in_doubt || self.read(decoder, character).is_none();
        }
        mem::take(&mut self.restored)
    }

    /// `None` stands for doubt, here and below.
    fn read(&mut self, decoder: &Decoder, character: char) -> Option<()> {
        let is_blank = character.is_ascii_whitespace();
        let is_outside = self.open.is_empty() && matches!(self.reading, Reading::Nothing);
        let is_sound = match character {
            _ if self.tokenizer.is_in_escape() => "\"\\/bfnrtu".contains(character),
            _ if is_blank => true,
            _ if is_outside => {
                !mem::replace(&mut self.has_begun, true) && matches!(character, '{' | '[')
            }
            _ if mem::take(&mut self.is_after_string) => ",:}]".contains(character),
            _ => {
                self.tokenizer.is_in_string()
                    || character.is_ascii_alphanumeric()
                    || "{}[]\",:+-.".contains(character)
            }
        };
        is_sound.then_some(())?;
        self.wire.push(character);
        self.tokenizer
            .next(character)
            .into_iter()
            .flatten()
            .try_for_each(|token| self.token(decoder, token))
    }

    fn token(&mut self, decoder: &Decoder, token: Token) -> Option<()> {
        self.is_after_string = matches!(token, Token::StringEnd);
        self.reading = match (mem::take(&mut self.reading), token) {
            (Reading::Nothing, _) => return self.begin(decoder, token),
            (Reading::Key(key), Token::Character(next)) => {
                Reading::Key(key + next.encode_utf8(&mut [0; 4]))
            }
            (Reading::Key(key), _) => {
                self.open.last_mut()?.key = Some(key.into());
                Reading::Nothing
            }
            (Reading::Opened(place) | Reading::Whole(place, 1), Token::Close)
            | (Reading::Begun(place, _) | Reading::Whole(place, 0), Token::StringEnd) => {
                let wire = decoder.plan.parse(&Text::copy(&self.wire)).ok()?;
                return self.give_whole(decoder, place, &wire);
            }
            (Reading::Opened(place), _) => {
                self.enter(decoder, place)?;
                return self.begin(decoder, token);
            }
            (Reading::Whole(place, open), Token::Open(_)) => Reading::Whole(place, open + 1),
            (Reading::Whole(place, open), Token::Close) => {
                Reading::Whole(place, open.checked_sub(1)?)
            }
            (whole @ Reading::Whole(..), _) => whole,
            (Reading::Begun(place, mut text), Token::Character(next)) => {
                text.push(next);
                if text.len() <= PLACEHOLDER_BYTES {
                    Reading::Begun(place, text)
                } else {
                    self.lead(place.depth, place.key)?;
                    self.give_open('"', '"');
                    self.give_characters(&text);
                    Reading::String
                }
            }
            (Reading::String, Token::Character(next)) => {
                self.give_characters(next.encode_utf8(&mut [0; 4]));
                Reading::String
            }
            (Reading::Begun(..) | Reading::String, _) => Reading::Nothing,
        };
        Some(())
    }

    /// A token between values.
    fn begin(&mut self, decoder: &Decoder, token: Token) -> Option<()> {
        let plan = &decoder.plan;
        let wants_key = self
            .open
            .last()
            .is_some_and(|own| own.key.is_none() && matches!(plan[own.node].form, Form::Object(_)));
        let (opener, types) = match token {
            Token::Close => return self.open.pop().filter(|own| own.key.is_none()).map(drop),
            Token::StringStart if wants_key => {
                self.reading = Reading::Key(String::new());
                return Some(());
            }
            _ if wants_key => return None,
            Token::Word => {
                let (place, word) =
                    (self.place(decoder)?, plan.parse(&Text::copy(&self.tokenizer.word)).ok()?);
                return self.give_whole(decoder, place, &word);
            }
            Token::Open('{') => ('{', Types::OBJECT),
            Token::Open(_) => ('[', Types::ARRAY),
            _ => ('"', Types::STRING),
        };
        let place = self.place(decoder)?;
        self.wire = opener.into();
        let mut branches = place
            .node
            .iter()
            .flat_map(|node| plan.alternatives(*node))
            .map(|node| plan.resolve(node));
        let mut fitting = branches.by_ref().filter(|node| plan[*node].types().overlaps(types));
        let first = fitting.next();
        if first.is_none() && place.node.is_some() && place.role == Role::Value {
            return None;
        }
        let only = first.filter(|_| fitting.next().is_none() && place.role == Role::Value);
        self.reading = match only.map(|node| &plan[node].form) {
            Some(Form::Typed(_) | Form::Any(_)) if opener == '"' => {
                Reading::Begun(place, String::new())
            }
            Some(Form::Object(object)) if object.stands_for != StandsFor::Tuple => {
                Reading::Opened(Place { node: only, ..place })
            }
            Some(Form::List(_) | Form::Entries(_)) => {
                Reading::Opened(Place { node: only, ..place })
            }
            _ => Reading::Whole(place, usize::from(opener != '"')),
        };
        Some(())
    }

    /// The place of the value that begins.
    fn place(&mut self, decoder: &Decoder) -> Option<Place> {
        let Some(container) = self.open.last_mut() else {
            return Some(Place {
                node: Some(decoder.plan.root),
                depth: 0,
                key: None,
                role: Role::Value,
            });
        };
        container.count += 1;
        let place = |node, key, role| Some(Place { node, depth: container.depth, key, role });
        let (object, name) = match &decoder.plan[container.node].form {
            Form::List(list) => return place(list.item(container.count - 1), None, Role::Value),
            Form::Object(object) => (object, container.key.take()?),
            _ => return place(Some(container.node), None, Role::Entry),
        };
        // Beside declared keys, an undeclared one may be a misspelling.
        let Some(field) = object.fields.get(&name) else {
            return place(object.additional.schema(), Some(name), Role::Value)
                .filter(|_| object.fields.is_empty());
        };
        match &field.holds {
            Holds::Property(source) => place(Some(field.node), Some(source.clone()), Role::Value),
            Holds::Content => place(Some(field.node), container.outer_key.clone(), Role::Value)
                .filter(|_| container.count == 1),
            Holds::AdditionalProperties => place(Some(field.node), None, Role::Members),
            _ => place(None, None, Role::Hidden),
        }
    }

    fn enter(&mut self, decoder: &Decoder, place: Place) -> Option<()> {
        let (node, mut outer_key) =
            (place.node.filter(|_| self.open.len() < limits::VALUE_NESTING)?, None);
        match &decoder.plan[node].form {
            _ if decoder.plan[node].is_wrapper() => outer_key = place.key,
            form => {
                self.lead(place.depth, place.key)?;
                if matches!(form, Form::List(_)) {
                    self.give_open('[', ']')
                } else {
                    self.give_open('{', '}')
                }
                self.needs_comma = false;
            }
        }
        let depth = place.depth + usize::from(!decoder.plan[node].is_wrapper());
        self.open.push(Container {
            node,
            depth,
            key: None,
            keys: HashSet::default(),
            count: 0,
            outer_key,
        });
        Some(())
    }

    fn give_whole(&mut self, decoder: &Decoder, place: Place, wire: &Value) -> Option<()> {
        let wire = if place.role == Role::Entry { &Value::array([wire.clone()]) } else { wire };
        let value = place.node.map_or(Some(Some(wire.clone())), |node| {
            exactly(decoder, node, wire, self.wire.len())
        })?;
        // Repair may take an empty string for the absence of its property.
        if wire.as_str() == Some("") && self.is_optional(decoder, &place) {
            return None;
        }
        match (place.role, value) {
            // The whole text has to be validated first.
            (Role::Value, Some(value)) if place.depth > 0 => {
                self.lead(place.depth, place.key)?;
                value.write_to(&mut self.restored);
            }
            (Role::Entry | Role::Members, Some(others)) => {
                for (key, value) in others.as_object()? {
                    self.lead(place.depth, Some(key.clone()))?;
                    value.write_to(&mut self.restored);
                }
            }
            _ => {}
        }
        Some(())
    }

    fn is_optional(&self, decoder: &Decoder, place: &Place) -> bool {
        let Some(Form::Object(object)) = self.open.last().map(|own| &decoder.plan[own.node].form)
        else {
            return false;
        };
        let may_be_absent = |node: WireId| {
            decoder.plan.alternatives(node).into_iter().any(|own| decoder.plan[own].is_null())
        };
        let mut fields = object.fields.values().filter(|field| Some(field.node) == place.node);
        fields.any(|field| !field.is_required || may_be_absent(field.node))
    }

    /// Gives what stands before a value at this depth.
    fn lead(&mut self, depth: usize, key: Option<Text>) -> Option<()> {
        if let Some(key) = &key {
            let owner = self.open.iter_mut().find(|own| own.depth == depth)?;
            owner.keys.insert(key.clone()).then_some(())?;
        }
        self.restored.extend(self.closers.drain(depth.min(self.closers.len())..).rev());
        if mem::replace(&mut self.needs_comma, true) {
            self.restored.push(',');
        }
        self.restored.extend(key.map(|key| format!("{}:", Value::from(key))));
        Some(())
    }

    fn give_open(&mut self, opener: char, closer: char) {
        self.restored.push(opener);
        self.closers.push(closer);
    }

    fn give_characters(&mut self, text: &str) {
        let written = Value::from(text).to_string();
        self.restored += &written[1..written.len() - 1];
    }
}

/// A whole value in the source's form, if it needs no repair. The inner `None` stands for absence.
fn exactly(decoder: &Decoder, node: WireId, wire: &Value, size: usize) -> Option<Option<Value>> {
    let reading =
        repair(&decoder.plan, node, decoder.validator(size), ToolNames::default(), wire).ok()?;
    let restored = codec::restore(&decoder.plan, node, wire);
    let is_exact = reading.is_exact() && restored.problems.is_empty();
    is_exact.then_some(restored.value)
}
