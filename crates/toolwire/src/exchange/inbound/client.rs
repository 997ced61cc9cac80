//! The client's side of an answer. The attempts of a stream become one stream here.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::translate::Translator;
use crate::api::common::answer::{Decoder, Encoder, Writer, Written};
use crate::conversation::{Event, EventKind, Failure, Head, Payload};
use crate::diagnostics::{Error, ErrorCode};
use crate::exchange::{AnswerEnd, Expected};

pub(super) struct Client {
    expected: Arc<Expected>,
    /// One for each alternative.
    writers: BTreeMap<usize, Box<Writer>>,
    encoder: Encoder,
    /// `None` if the client speaks the provider's API.
    pub(super) translator: Option<Translator>,
    /// The number of the attempt whose start the client has had.
    opened_by: Option<usize>,
    pub(super) has_had_call: bool,
    pub(super) answer_end: Option<AnswerEnd>,
}

impl Client {
    pub(super) fn new(expected: Arc<Expected>) -> Self {
        let mut encoder = Encoder::default();
        if let Some(translation) = &expected.translation {
            (encoder.framing, encoder.has_names) = (Some(translation.framing), true);
        }
        Self {
            translator: Translator::new(&expected),
            expected,
            writers: BTreeMap::new(),
            encoder,
            opened_by: None,
            has_had_call: false,
            answer_end: None,
        }
    }

    /// A client of the same API gets the framing that the provider uses.
    pub(super) fn follow(&mut self, decoder: &Decoder) -> Result<(), Error> {
        if self.translator.is_some() {
            return Ok(());
        }
        match decoder.framing() {
            Some(own) if *self.encoder.framing.get_or_insert(own) != own => Err(Error::new(
                ErrorCode::InvalidResponse,
                "the retry was answered in another framing",
            )),
            _ => Ok(()),
        }
    }

    /// Its events have names from the provider's first named one on.
    pub(super) fn follow_name(&mut self, payload: &Payload) {
        self.encoder.has_names |= payload.has_name;
    }

    /// The payloads for these events of one alternative, in the attempt with this number.
    pub(super) fn write(
        &mut self,
        index: usize,
        mut events: Vec<Event>,
        attempt: usize,
    ) -> Vec<Written> {
        let (mut written, is_continued) =
            (Vec::new(), self.opened_by.is_some_and(|first| first != attempt));
        self.has_had_call |= events
            .iter()
            .any(|event| matches!(event.kind(), EventKind::Call(..) | EventKind::CallStart(..)));
        self.answer_end = AnswerEnd::after(self.answer_end, &events);
        if let Some(translator) = &mut self.translator {
            events = translator.apply(&events);
        }
        let writer = self.writer(index);
        if is_continued && !events.is_empty() {
            events.retain(|event| !matches!(event.kind(), EventKind::Start(_)));
            writer.renumber();
        }
        writer.write(&events, &mut written);
        if writer.has_begun() {
            self.opened_by.get_or_insert(attempt);
        }
        written
    }

    pub(super) fn encode(&mut self, written: Vec<Written>, is_stream: bool) {
        self.encoder.is_stream |=
            if self.translator.is_some() { self.expected.is_streamed } else { is_stream };
        for one in written {
            self.encoder.write(match &self.expected.model {
                Some(model) => one.with_model(model),
                None => one,
            });
        }
    }

    /// `cut_off` has the provider's last bytes, if those are no whole event.
    pub(super) fn close(&mut self, cut_off: &[u8]) {
        if cut_off.is_empty() || self.translator.is_some() {
            self.encoder.close()
        } else {
            self.encoder.raw(cut_off)
        }
    }

    pub(super) fn keep_alive(&mut self) {
        // A stream of our own can begin before the provider's has.
        let start =
            self.translator.as_ref().map(|_| Event::made(EventKind::Start(Head::default())));
        let mut written = if self.opened_by.is_none() && start.is_some() {
            self.write(0, Vec::from_iter(start), 0)
        } else {
            Vec::new()
        };
        written.extend(self.writers.values_mut().find_map(|writer| writer.keep_alive()));
        self.encode(written, false);
    }

    /// The last bytes of a stream that ends with this error.
    pub(super) fn fail(&mut self, failure: Failure) -> Vec<u8> {
        self.encoder.framing.get_or_insert(self.expected.format.answer_layout().framing);
        self.encoder.has_names |= !self.encoder.has_begun();
        let mut written = Vec::new();
        match self.translator {
            Some(_) => written = self.write(0, vec![Event::made(EventKind::Error(failure))], 0),
            None => self.writer(0).fail(failure, &mut written),
        }
        self.encode(written, true);
        self.encoder.close();
        self.take_bytes()
    }

    pub(super) fn take_bytes(&mut self) -> Vec<u8> {
        self.encoder.take()
    }

    fn writer(&mut self, index: usize) -> &mut Writer {
        let Expected { client, echoes, translation, is_streamed, .. } = &*self.expected;
        self.writers.entry(index).or_insert_with(|| {
            let writer = Writer::new(*client, echoes.clone());
            Box::new(if translation.is_some() && !is_streamed {
                writer.gathering()
            } else {
                writer
            })
        })
    }
}
