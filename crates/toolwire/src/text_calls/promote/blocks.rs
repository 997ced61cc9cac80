//! Leaves out a stream's blocks of text that held nothing but calls, since providers refuse an empty
//! block when it is replayed. So a block's events wait until it has prose.

use crate::api::common::rewrite::{CallOrder, Rewriting};
use crate::json::Value;

#[derive(Default)]
pub(super) struct Blocks {
    waiting: Option<Waiting>,
    /// The provider's indexes of the blocks that were left out, in order.
    dropped: Vec<usize>,
    /// The provider's first index that has not been met.
    unmet: usize,
}

struct Waiting {
    index: usize,
    events: Vec<Value>,
    had_text: bool,
    has_ended: bool,
}

/// What an event has of the answer's text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Nothing,
    /// It had text, and all of that is held or was a call.
    Emptied,
    /// The same for an event that has nothing else, and so need not be sent.
    Gone,
    Prose,
}

impl Blocks {
    /// Takes an event, and adds to `out` those that can go now.
    pub(super) fn pass(
        &mut self,
        event: Value,
        content: Content,
        api: &Rewriting,
        out: &mut Vec<Value>,
    ) {
        let index =
            api.answer.block_index(&event).filter(|_| api.answer.order == CallOrder::Interleaved);
        let is_emptied = matches!(content, Content::Emptied | Content::Gone);
        let kept = Some(&event).filter(|_| content != Content::Gone);
        let Some(index) = index else { return out.extend(kept.cloned()) };
        if self.waiting.as_ref().is_some_and(|waiting| waiting.index != index) {
            self.settle(api, out);
        }
        if index >= self.unmet && (is_emptied || (api.text.opens_block)(&event)) {
            self.waiting =
                Some(Waiting { index, events: Vec::new(), had_text: false, has_ended: false });
        }
        self.unmet = self.unmet.max(index.saturating_add(1));
        let Some(waiting) = &mut self.waiting else {
            return out.extend(kept.map(|event| self.renumbered(event, api)));
        };
        waiting.had_text = content != Content::Prose && (waiting.had_text || is_emptied);
        waiting.has_ended |= (api.text.ends_block)(&event);
        waiting.events.extend(kept.cloned());
        if content == Content::Prose {
            self.settle(api, out);
        }
    }

    /// Sends the block that waits, or leaves it out.
    pub(super) fn settle(&mut self, api: &Rewriting, out: &mut Vec<Value>) {
        match self.waiting.take() {
            Some(Waiting { index, had_text: true, has_ended: true, .. }) => {
                self.dropped.push(index)
            }
            Some(waiting) => {
                out.extend(waiting.events.iter().map(|event| self.renumbered(event, api)))
            }
            None => {}
        }
    }

    /// The client's index for a block after all of the provider's.
    pub(super) fn next_index(&self) -> usize {
        self.unmet - self.dropped.len()
    }

    fn renumbered(&self, event: &Value, api: &Rewriting) -> Value {
        let lowered = |written: &Value| {
            let index = written.as_count().unwrap_or_default();
            match self.dropped.partition_point(|dropped| *dropped < index) {
                0 => written.clone(),
                before => Value::integer((index - before) as u64),
            }
        };
        api.answer
            .block_indexes
            .iter()
            .fold(event.clone(), |event, path| event.mapped(path, lowered))
    }
}
