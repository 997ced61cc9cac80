//! A conversation, whichever API it is written in.
//!
//! A [`Request`] is turns of [`Part`]s, and an answer is a sequence of [`Event`]s. Each API's readers
//! make these, and its writers turn them into JSON again. What was read keeps its JSON in a
//! [`Node`] or a [`Payload`], so a writer copies all that nobody has edited.

mod answer;
mod call;
mod event;
mod node;
mod part;
mod request;
mod stand_in;
mod stop;
mod tool;
mod usage;

pub(crate) use answer::Answer;
pub use call::Call;
pub(crate) use call::{ArgumentForm, CallKind};
pub(crate) use event::{Event, EventKind, Growth, Head, PartId, Payload};
pub(crate) use node::Node;
pub(crate) use part::{CallResult, ItemId, Part, Reasoning, Role, Step, StepKind, Turn};
pub(crate) use request::{
    Choice, Effort, Extras, Mode, OutputFormat, OutputSchema, Request, Setting, Storage, Thinking,
    ThinkingForm,
};
pub(crate) use stand_in::StandIn;
pub use stop::Stop;
pub(crate) use stop::{Cause, Failure, Reason, Room};
pub(crate) use tool::{Renames, Tool, ToolKind, ToolList, ToolName};
pub(crate) use usage::Tokens;
pub use usage::Usage;
