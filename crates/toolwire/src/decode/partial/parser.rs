//! From tokens on the wire to a growing value in the source's terms.
//!
//! A value whose meaning is not yet certain is held back or guessed at, and restored once it is
//! complete.

use super::tokens::{Token, Tokenizer};
use super::tree::Tree;
use crate::decode::codec::{self, Branches};
use crate::json::Value;
use crate::limits;
use crate::lower::plan::{ENTRY_KEY, ENTRY_VALUE, Form, Holds, Plan, StandsFor, WireId};
use crate::schema::{Additional, Types};
use crate::util::Text;

/// Reads one JSON text: the answer, or a string of JSON inside it.
pub(super) struct PartialParser {
    pub(super) text: String,
    tokenizer: Tokenizer,
    /// The slot of the top-level value, until that value begins.
    root: Option<Slot>,
    containers: Vec<OpenContainer>,
    /// Set while a string is being read.
    string: Option<StringUse>,
}

/// Where a value goes in the partial tree, and which plan nodes it may belong to.
#[derive(Clone)]
struct Slot {
    /// The possible nodes. If there are none, the value is taken unchanged.
    nodes: Vec<WireId>,
    /// How many containers are around the value in the source's form.
    depth: usize,
    key: Option<Text>,
    role: SlotRole,
}

/// What a value on the wire adds to the partial tree.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SlotRole {
    /// It is shown as a value of its own.
    Value,
    /// It holds further properties or items, which join the container that is already shown.
    Overflow,
    /// It is one `{key, value}` object of a map.
    Entry,
    /// It is the `key` of a map's entry.
    EntryKey,
    /// It is not shown, as with a placeholder.
    Hidden,
}

/// An object or array on the wire whose closing bracket has not arrived.
struct OpenContainer {
    slot: Slot,
    is_object: bool,
    /// The offset of its opening bracket in the text.
    start: usize,
    /// The wire's key of the member that is being read.
    key: Option<Text>,
    children: usize,
    /// How many values the tree had when this container opened.
    shown_before: usize,
    /// Several branches were possible when it opened, so it is restored again when it closes.
    is_guess: bool,
}

/// What happens to the characters of the string that is being read.
enum StringUse {
    /// They are collected as an object's key.
    Key(String),
    /// They are appended to the string that is shown at this depth.
    Shown { depth: usize },
    /// They are held back until the string ends, because it may be an alias or a discriminator.
    Held(Slot, String),
    /// They are JSON text, and go to a nested parser.
    Json(Box<PartialParser>),
}

impl PartialParser {
    pub(super) fn new(plan: &Plan) -> Self {
        Self::for_slot(Slot { nodes: vec![plan.root], depth: 0, key: None, role: SlotRole::Value })
    }

    fn for_slot(slot: Slot) -> Self {
        let tokenizer = Tokenizer::default();
        Self {
            text: String::new(),
            tokenizer,
            root: Some(slot),
            containers: Vec::new(),
            string: None,
        }
    }

    pub(super) fn push(&mut self, plan: &Plan, tree: &mut Tree, character: char) {
        self.text.push(character);
        // A fence or prose may stand around the answer.
        let is_outside = match &self.root {
            Some(root) => root.nodes == [plan.root] && !matches!(character, '{' | '['),
            None => self.containers.is_empty() && self.string.is_none(),
        };
        if !is_outside {
            for token in self.tokenizer.next(character).into_iter().flatten() {
                self.token(plan, tree, token);
            }
        }
    }

    fn token(&mut self, plan: &Plan, tree: &mut Tree, token: Token) {
        match (token, &mut self.string) {
            (Token::Character(next), Some(StringUse::Key(text) | StringUse::Held(_, text))) => {
                text.push(next)
            }
            (Token::Character(next), Some(StringUse::Shown { depth })) => tree.extend(*depth, next),
            (Token::Character(next), Some(StringUse::Json(inner))) => inner.push(plan, tree, next),
            (Token::Character(_), None) => {}
            (Token::StringStart, _) => self.string = self.string_use(plan, tree),
            (Token::StringEnd, string) => match string.take() {
                Some(StringUse::Key(key)) => self.key(plan, tree, key.into()),
                Some(StringUse::Held(slot, text)) => self.scalar(plan, tree, slot, &text.into()),
                Some(StringUse::Json(mut inner)) => inner.push(plan, tree, ' '),
                Some(StringUse::Shown { .. }) | None => {}
            },
            (Token::Word, _) => {
                let word = plan.parse(&Text::copy(&self.tokenizer.word)).ok();
                if let Some((slot, word)) = self.slot(plan, Types::ALL).zip(word) {
                    self.scalar(plan, tree, slot, &word);
                }
            }
            (Token::Open(_), _) if self.containers.len() == limits::VALUE_NESTING => {
                self.containers.clear()
            }
            (Token::Open(bracket), _) => self.open(plan, tree, bracket == '{'),
            (Token::Close, _) => self.close(plan, tree),
        }
    }

    fn string_use(&mut self, plan: &Plan, tree: &mut Tree) -> Option<StringUse> {
        if self
            .containers
            .last()
            .is_some_and(|container| container.is_object && container.key.is_none())
        {
            return Some(StringUse::Key(String::new()));
        }
        let slot = self.slot(plan, Types::STRING)?;
        let is_tag = self.containers.last().is_some_and(|container| container.slot.nodes.len() > 1)
            && slot.nodes.iter().any(|&node| matches!(plan[node].form, Form::Choice(_)));
        Some(match slot.nodes[..] {
            [only] if matches!(plan[only].form, Form::Text) && slot.role != SlotRole::EntryKey => {
                StringUse::Json(Box::new(Self::for_slot(Slot { nodes: Vec::new(), ..slot })))
            }
            _ if slot.role == SlotRole::Value && slot.is_verbatim(plan) && !is_tag => {
                tree.add(slot.depth, slot.key, &"".into());
                StringUse::Shown { depth: slot.depth }
            }
            _ => StringUse::Held(slot, String::new()),
        })
    }

    /// The slot of the value that is beginning, narrowed to the nodes that have one of `types`.
    fn slot(&mut self, plan: &Plan, types: Types) -> Option<Slot> {
        let mut slot = self
            .containers
            .last_mut()
            .map(|container| container.next_slot(plan))
            .or_else(|| self.root.take())?;
        let mut pending = std::mem::take(&mut slot.nodes);
        let mut seen = Vec::new();
        while let Some(node) = pending.pop().map(|node| plan.resolve(node)) {
            match &plan[node].form {
                _ if seen.contains(&node) => continue,
                Form::Union(union) => pending.extend(union.branches.iter().rev()),
                _ => slot.nodes.extend(plan[node].types().overlaps(types).then_some(node)),
            }
            seen.push(node);
        }
        Some(slot)
    }

    fn key(&mut self, plan: &Plan, tree: &mut Tree, key: Text) {
        let Some(container) = self.containers.last_mut() else { return };
        container.narrow(|node| match &plan[node].form {
            Form::Object(object) => {
                object.fields.contains_key(&key) || object.additional != Additional::Forbidden
            }
            _ => true,
        });
        if container.is_guess && container.children == 0 {
            container.show(plan, tree);
        }
        container.key = Some(key);
    }

    fn scalar(&mut self, plan: &Plan, tree: &mut Tree, slot: Slot, wire: &Value) {
        let value = slot.restore(plan, wire);
        match (slot.role, self.containers.last_mut(), value) {
            (SlotRole::EntryKey, Some(entry), Some(key)) => entry.slot.key = key.as_text().cloned(),
            (SlotRole::Value, container, Some(value)) => {
                tree.add(slot.depth, slot.key, &value);
                // A discriminator settles the branch.
                container.into_iter().for_each(|container| {
                    container.narrow(|node| !contradicts(plan, node, &slot.nodes, wire))
                });
            }
            _ => {}
        }
    }

    fn open(&mut self, plan: &Plan, tree: &mut Tree, is_object: bool) {
        let types = if is_object { Types::OBJECT } else { Types::ARRAY };
        let Some(mut slot) = self.slot(plan, types) else { return };
        if slot.is_verbatim(plan) && slot.role != SlotRole::Entry {
            slot.nodes.clear();
        }
        let (start, shown_before, is_guess) =
            (self.text.len() - 1, tree.count(), slot.nodes.len() > 1);
        let container = OpenContainer {
            slot,
            is_object,
            start,
            key: None,
            children: 0,
            shown_before,
            is_guess,
        };
        // An object that may be a wrapper or a tuple is not shown until its first key tells which.
        if !(is_guess && is_object) {
            container.show(plan, tree);
        }
        self.containers.push(container);
    }

    fn close(&mut self, plan: &Plan, tree: &mut Tree) {
        let Some(OpenContainer { slot, start, shown_before, is_guess, .. }) = self.containers.pop()
        else {
            return;
        };
        let is_shown = tree.count() > shown_before;
        let is_settled = if slot.role == SlotRole::Entry {
            is_shown
        } else {
            !is_guess || slot.role != SlotRole::Value
        };
        if is_settled {
            return;
        }
        let wire = plan.parse(&Text::copy(&self.text[start..])).ok();
        let Some(value) = wire.and_then(|wire| slot.restore(plan, &wire)) else { return };
        match (slot.role, value.get(ENTRY_KEY).and_then(Value::as_text), value.get(ENTRY_VALUE)) {
            (SlotRole::Entry, Some(key), Some(value)) => {
                tree.add(slot.depth, Some(key.clone()), value)
            }
            (SlotRole::Entry, ..) => {}
            _ if is_shown => tree.replace(slot.depth, &value),
            _ => tree.add(slot.depth, slot.key, &value),
        }
    }
}

/// Whether the value rules out a branch: one of `fields` is an enum of that branch which lacks it.
fn contradicts(plan: &Plan, branch: WireId, fields: &[WireId], wire: &Value) -> bool {
    plan[branch].children().map(|child| plan.resolve(child)).any(|child| {
        fields.contains(&child)
            && matches!(&plan[child].form, Form::Choice(choice) if choice.restore(wire).is_none())
    })
}

impl Slot {
    fn is_verbatim(&self, plan: &Plan) -> bool {
        self.nodes.iter().all(|&node| plan[node].is_verbatim)
    }

    /// Restores a complete value by the first node that fits it. `None` for absence.
    fn restore(&self, plan: &Plan, wire: &Value) -> Option<Value> {
        let mut branches = Branches::new(plan);
        match self.nodes.iter().find(|&&node| branches.fits(node, wire)) {
            Some(&node) => codec::restore(plan, node, wire).value,
            None => Some(wire.clone()),
        }
    }
}

impl OpenContainer {
    fn form<'a>(&self, plan: &'a Plan) -> Option<&'a Form> {
        self.slot.nodes.first().map(|&node| &plan[node].form)
    }

    /// Keeps only the nodes that are still possible, unless that would leave none.
    fn narrow(&mut self, is_possible: impl Fn(WireId) -> bool) {
        if self.slot.nodes.len() > 1 && self.slot.nodes.iter().any(|&node| is_possible(node)) {
            self.slot.nodes.retain(|&node| is_possible(node));
        }
    }

    /// Adds the container to the tree as an empty object or array, whichever it is in the source.
    fn show(&self, plan: &Plan, tree: &mut Tree) {
        let is_object = match self.form(plan) {
            _ if self.slot.role != SlotRole::Value => return,
            Some(Form::Entries(_)) => true,
            Some(Form::Object(object)) if object.stands_for == StandsFor::Content => return,
            Some(Form::Object(object)) => object.stands_for == StandsFor::Object,
            _ => self.is_object,
        };
        let empty = if is_object { Value::empty_object() } else { Value::array([]) };
        tree.add(self.slot.depth, self.slot.key.clone(), &empty);
    }

    fn next_slot(&mut self, plan: &Plan) -> Slot {
        let (key, index) = (self.key.take(), self.children);
        self.children += 1;
        let name = key.as_deref().unwrap_or_default();
        let child = |&node: &WireId| match &plan[node].form {
            Form::List(list) => list.item(index),
            Form::Entries(entry) => Some(*entry),
            Form::Object(object) => {
                object.fields.get(name).map(|field| field.node).or(object.additional.schema())
            }
            _ => None,
        };
        let nodes = self.slot.nodes.iter().rev().filter_map(child).collect();
        let field = match self.form(plan) {
            Some(Form::Object(object)) => object.fields.get(name),
            _ => None,
        };
        let own = Slot { nodes, key: self.slot.key.clone(), ..self.slot };
        let inside = |own: Slot, key, role| Slot { depth: own.depth + 1, key, role, ..own };
        match (self.slot.role, field.map(|field| &field.holds)) {
            (SlotRole::Entry, _) if name == ENTRY_KEY => Slot { role: SlotRole::EntryKey, ..own },
            (SlotRole::Entry, _) if name == ENTRY_VALUE && own.key.is_some() => {
                Slot { role: SlotRole::Value, ..own }
            }
            (SlotRole::Entry | SlotRole::EntryKey | SlotRole::Hidden, _)
            | (_, Some(Holds::Nothing)) => Slot { role: SlotRole::Hidden, ..own },
            (_, Some(Holds::Content)) => own,
            (_, Some(Holds::AdditionalProperties | Holds::AdditionalItems(_))) => {
                Slot { role: SlotRole::Overflow, ..own }
            }
            (_, Some(Holds::Property(source))) => {
                inside(own, Some(source.clone()), SlotRole::Value)
            }
            _ if matches!(self.form(plan), Some(Form::Entries(_))) => {
                inside(own, None, SlotRole::Entry)
            }
            _ => {
                let is_shadowed =
                    matches!(self.form(plan), Some(Form::Object(object)) if object.shadows(name));
                inside(
                    own,
                    key.as_ref().map(|key| key.slice(0..key.len() - usize::from(is_shadowed))),
                    SlotRole::Value,
                )
            }
        }
    }
}
