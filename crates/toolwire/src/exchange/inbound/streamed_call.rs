//! A call that goes to the client in pieces, for a framework whose output is a call.

use super::verdict::Verdict;
use crate::api::common::answer::{CallForm, Reader};
use crate::conversation::{Call, Event, EventKind, Node, Part};
use crate::decode::StreamedText;
use crate::exchange::{Expected, Fate, Outcome};
use crate::facade::Compiled;
use crate::json::{Strictness, Value, parse};

pub(super) struct StreamedCall {
    /// As the client has been told of it.
    call: Call,
    compiled: Compiled,
    text: StreamedText,
    sent: String,
}

impl StreamedCall {
    /// Adds the first events to `out`, if the call that is being read is one that streams.
    pub(super) fn start(
        name: &str,
        reader: &Reader,
        expected: &Expected,
        out: &mut Vec<Event>,
    ) -> Option<Self> {
        let tools =
            &expected.tools.as_ref().filter(|_| !expected.streamed_tools.is_empty())?.compiled;
        let tool = tools
            .called(name)
            .ok()
            .filter(|tool| expected.streamed_tools.iter().any(|own| own == tool.name()))?;
        let (mut part, seen) = reader.only_call().filter(|_| {
            [expected.format, expected.client]
                .iter()
                .all(|api| api.answer_layout().call_form != CallForm::Whole)
        })?;
        let given = part.as_call().filter(|call| call.id().is_some() && !call.is_custom())?.clone();
        let call = Call { tool: tool.source_name(), ..given.clone() };
        part.set_call(expected.format.rules().with_arguments(call.clone(), "".into()));
        out.push(Event::made(EventKind::CallStart(part, seen)));
        let mut this = Self {
            call,
            compiled: tool.compiled().clone(),
            text: StreamedText::default(),
            sent: String::new(),
        };
        // A call may start with an empty object in place of no text.
        if given.arguments() != "{}" {
            out.extend(this.push(given.arguments()));
        }
        Some(this)
    }

    pub(super) fn push(&mut self, text: &str) -> Option<Event> {
        let restored = self.text.push(self.compiled.decoder(), text);
        self.sent += &restored;
        (!restored.is_empty()).then(|| Event::made(EventKind::CallDelta(restored.into())))
    }

    /// A call that cannot go on as it has begun stays unfinished, like one that was cut off.
    pub(super) fn finish(
        self,
        verdict: Verdict,
        mut part: Node<Part>,
        seen: &[Value],
        out: &mut Vec<Event>,
    ) -> Outcome {
        let Verdict { call, stand_in, mut outcome } = verdict;
        let whole = parse(&call.arguments, Strictness::Strict).ok().map(|value| value.to_string());
        let whole = whole.filter(|whole| stand_in.is_none() && whole.starts_with(&self.sent));
        if whole.is_none() {
            outcome.fate = Fate::Withheld;
        }
        let arguments = whole.unwrap_or_else(|| {
            if self.sent.is_empty() { "{".to_owned() } else { self.sent.clone() }
        });
        out.push(Event::made(EventKind::CallDelta(arguments[self.sent.len()..].into())));
        part.set_call(Call {
            id: self.call.id,
            tool: self.call.tool,
            arguments: arguments.into(),
            ..call
        });
        out.push(Event::made(EventKind::CallEnd(part, seen.to_vec())));
        outcome
    }
}
