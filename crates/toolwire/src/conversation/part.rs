//! Turns, and the parts that they are made of.

use super::{Call, Node, ToolList, ToolName};
use crate::json::Value;
use crate::result::Media;
use crate::util::Text;

/// One message or item of a history.
#[derive(Clone, Debug)]
pub(crate) struct Turn {
    pub(crate) role: Role,
    pub(crate) parts: Vec<Node<Part>>,
    /// Where it stood in the client's history, for the report.
    pub(crate) position: usize,
    pub(crate) item_id: ItemId,
}

/// The id under which a provider has stored a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ItemId {
    None,
    /// It has the form that the API's maker gives to such an item.
    Native,
    Foreign,
    /// It had one, which is not sent.
    Dropped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    System,
    /// Results are the user's too.
    User,
    Model,
}

/// Text is kept as a JSON string, so that its escapes are undone only if somebody reads it.
#[derive(Clone, Debug)]
pub(crate) enum Part {
    Text(Value),
    /// What the model says along the way, where an API tells that from its answer.
    Remark(Value),
    Media(Media),
    /// A result's structured data.
    Data(Value),
    Reasoning(Reasoning),
    Call(Call),
    Result(Box<CallResult>),
    /// The model asks the client for more tools.
    Search(Call),
    /// Tools that join the request's own from here on.
    Tools(ToolList),
    /// A search's result, or the system, names a tool that was deferred.
    Mention(ToolName),
    /// The system takes a tool away from here on.
    Removal(ToolName),
    Step(Step),
    /// Anything else. It can only be copied.
    Opaque,
}

#[derive(Clone, Debug)]
pub(crate) struct Reasoning {
    pub(crate) text: Value,
    /// The opaque state that the provider wants back, or null.
    pub(crate) seal: Value,
    /// Whether the seal holds only after the very messages that came before it.
    pub(crate) is_bound: bool,
}

/// The result of a call.
#[derive(Clone, Debug)]
pub(crate) struct CallResult {
    /// What it repeats of its call. That has no arguments.
    pub(crate) call: Call,
    /// Whether it gives its tool's name.
    pub(crate) is_named: bool,
    pub(crate) content: Node<Vec<Node<Part>>>,
    /// Whether even a single text is sent as a list, where an API takes both.
    pub(crate) is_listed: bool,
    pub(crate) is_error: bool,
}

/// A use of one of the provider's own tools.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) kind: StepKind,
    /// What ties a result to its call. It may be empty.
    pub(crate) id: Text,
    /// The tools that the provider's own search has found.
    pub(crate) found: Vec<ToolName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StepKind {
    /// A call that the provider runs.
    Call,
    /// The provider's own search for deferred tools.
    Search,
    /// A call that the client must run, or approve.
    CallForClient,
    Result,
    /// Another model takes over the answer, so the calls before it must not run.
    Takeover,
}

impl Turn {
    pub(crate) fn read(role: Role, parts: Vec<Node<Part>>, json: &Value) -> Node<Self> {
        Node::read(Self { role, parts, position: 0, item_id: ItemId::None }, json)
    }

    pub(crate) fn made(role: Role, parts: Vec<Node<Part>>) -> Node<Self> {
        Node::made(Self { role, parts, position: 0, item_id: ItemId::None })
    }

    pub(crate) fn saying(role: Role, text: &str) -> Node<Self> {
        Self::made(role, vec![Part::saying(text)])
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = &Call> {
        self.parts.iter().filter_map(|part| part.as_call())
    }

    /// Whether it is the user saying this very string, and no more.
    pub(crate) fn is_only(&self, text: &Value) -> bool {
        let says_it = |part: &Node<Part>| part.prose().is_some_and(|own| own.is(text));
        self.role == Role::User && matches!(&self.parts[..], [only] if says_it(only))
    }

    pub(crate) fn has_calls(&self) -> bool {
        self.calls().next().is_some()
    }

    pub(crate) fn has_results(&self) -> bool {
        self.parts.iter().any(|part| part.as_result().is_some())
    }
}

impl Node<Turn> {
    pub(crate) fn at(mut self, position: usize) -> Self {
        self.annotate(|turn| turn.position = position);
        self
    }

    pub(crate) fn with_item_id(mut self, item_id: ItemId) -> Self {
        self.annotate(|turn| turn.item_id = item_id);
        self
    }

    /// Tells a result that does not name its tool which one that is. No writer says so unless asked to.
    pub(crate) fn note_tool_of_result(&mut self, place: usize, tool: ToolName) {
        self.annotate(|turn| {
            turn.parts[place].annotate(|part| {
                if let Part::Result(result) = part {
                    result.call.tool = tool;
                }
            });
        });
    }

    /// Replaces the call at this place among its parts, unless that changes nothing.
    pub(crate) fn set_call(&mut self, place: usize, call: Call) {
        if self.parts[place].as_call().is_none_or(|own| !own.is_written_as(&call)) {
            *self.parts[place] = Part::Call(call);
        }
    }
}

impl Part {
    pub(crate) fn saying(text: impl Into<Value>) -> Node<Self> {
        Node::made(Self::Text(text.into()))
    }

    /// The JSON string of a text or a remark.
    pub(crate) fn prose(&self) -> Option<&Value> {
        if let Self::Text(text) | Self::Remark(text) = self { Some(text) } else { None }
    }

    /// The JSON string of whatever a stream sends in pieces.
    pub(crate) fn text(&self) -> Option<&Value> {
        if let Self::Reasoning(reasoning) = self { Some(&reasoning.text) } else { self.prose() }
    }

    pub(crate) fn as_call(&self) -> Option<&Call> {
        if let Self::Call(call) = self { Some(call) } else { None }
    }

    pub(crate) fn as_result(&self) -> Option<&CallResult> {
        if let Self::Result(result) = self { Some(result) } else { None }
    }

    /// Whether it is text of only white space.
    pub(crate) fn is_blank(&self) -> bool {
        self.prose().is_some_and(Value::is_blank_string)
    }

    pub(crate) fn is_sealed(&self) -> bool {
        matches!(self, Self::Reasoning(reasoning) if !reasoning.seal.is_null())
    }

    /// Whether it is reasoning that holds only after the very messages that came before it.
    pub(crate) fn is_bound(&self) -> bool {
        matches!(self, Self::Reasoning(reasoning) if reasoning.is_bound)
    }

    pub(crate) fn is_reasoning(&self) -> bool {
        matches!(self, Self::Reasoning(_))
    }
}

impl Node<Part> {
    /// Replaces the text of a text or a remark, unless it is that already.
    pub(crate) fn set_prose(&mut self, text: &str) {
        if self.prose().is_some_and(|own| own.text() != text)
            && let Part::Text(own) | Part::Remark(own) = &mut **self
        {
            *own = text.into();
        }
    }

    /// Replaces a call, unless that changes nothing.
    pub(crate) fn set_call(&mut self, call: Call) {
        if self.as_call().is_none_or(|own| !own.is_written_as(&call)) {
            **self = Part::Call(call);
        }
    }
}

impl Step {
    pub(crate) fn part(kind: StepKind, id: &Value) -> Part {
        Part::Step(Self { kind, id: id.word().unwrap_or_default(), found: Vec::new() })
    }
}

impl Reasoning {
    pub(crate) fn new(text: &Value, seal: &Value) -> Self {
        let seal = if seal.text().is_empty() { Value::NULL } else { seal.clone() };
        Self { text: text.clone(), seal, is_bound: false }
    }
}

impl CallResult {
    pub(crate) fn new(call: Call, content: Node<Vec<Node<Part>>>) -> Self {
        let is_named = !call.name().is_empty();
        Self { call, is_named, content, is_listed: false, is_error: false }
    }

    /// All that it holds but its media, as lines of text.
    pub(crate) fn text(&self) -> Value {
        let line = |part: &Node<Part>| match &**part {
            Part::Media(_) => None,
            Part::Text(text) => Some(text.clone()),
            Part::Data(data) => Some(data.to_string().into()),
            _ => Some(part.json().to_string().into()),
        };
        Value::joined_strings(&Vec::from_iter(self.content.iter().filter_map(line)), "\n")
    }

    pub(crate) fn media(&self) -> impl Iterator<Item = &Node<Part>> {
        self.content.iter().filter(|part| matches!(***part, Part::Media(_)))
    }
}

impl From<CallResult> for Part {
    fn from(result: CallResult) -> Self {
        Self::Result(Box::new(result))
    }
}
