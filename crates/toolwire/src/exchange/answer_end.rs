//! How far an answer has come, by which a log tells a hang-up and a cut answer from a whole one.

use crate::conversation::{Event, EventKind};

/// How the client's answer has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnswerEnd {
    /// With a reason or an error. A client that leaves now has missed nothing.
    Stated,
    /// The provider has stopped without either.
    Missing,
}

impl AnswerEnd {
    /// The end after these further events. It is `None` while the answer goes on.
    pub(super) fn after(earlier: Option<Self>, events: &[Event]) -> Option<Self> {
        events.iter().fold(earlier, |end, event| match event.kind() {
            EventKind::Stop(_) | EventKind::Error(_) => Some(Self::Stated),
            EventKind::End => end.or(Some(Self::Missing)),
            _ => end,
        })
    }
}
