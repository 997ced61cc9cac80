//! One answer of the provider: its frames, and where each of them goes.

use std::collections::BTreeMap;
use std::mem;

use memchr::memmem;

use super::lane::Lane;
use super::outlet::{Outlet, Piece};
use crate::api::Usage;
use crate::api::common::stream::{Event, Filter, Payloads};
use crate::api::framing::{Frame, FrameDecoder, Framing};
use crate::diagnostics::{Error, ErrorCode};
use crate::exchange::request::Asked;
use crate::json::Value;
use crate::limits;
use crate::text_calls::{Promoter, has_unread_call};

#[derive(Default)]
pub(super) struct Attempt {
    decoder: FrameDecoder,
    /// The blank space that came before the framing could be told.
    padding: Vec<Frame>,
    payloads: Payloads,
    /// `None` unless calls in text are read.
    promoter: Option<Promoter>,
    lanes: BTreeMap<usize, Lane>,
    /// Whether an event of a stream has come.
    is_stream: bool,
    /// What all lanes hold back.
    held_bytes: usize,
    max_held_bytes: usize,
    size: usize,
    pub(super) usage: Option<Usage>,
    pub(super) has_unread_call: bool,
}

impl Attempt {
    pub(super) fn new(promoter: Option<Promoter>, max_held_bytes: usize) -> Self {
        Self { promoter, max_held_bytes, ..Self::default() }
    }

    pub(super) fn push(&mut self, bytes: &[u8], outlet: &mut Outlet) -> Result<(), Error> {
        self.size = self.size.saturating_add(bytes.len());
        limits::check_length(self.size)?;
        let framed = self.decoder.push(bytes, &mut self.padding);
        let Some(framing) = self.decoder.framing() else { return self.check_held(self.size) };
        if *outlet.writer().framing.get_or_insert(framing) != framing {
            return Err(Error::new(
                ErrorCode::InvalidResponse,
                "the retry was answered in another framing",
            ));
        }
        for frame in mem::take(&mut self.padding) {
            self.check_held(frame.raw.len() + outlet.reserved_bytes())?;
            self.frame(frame, outlet)?;
        }
        framed.and_then(|()| self.check_held(self.decoder.pending_bytes()))
    }

    pub(super) fn finish(&mut self, outlet: &mut Outlet) -> Result<(), Error> {
        let is_sse = self.decoder.framing() == Some(Framing::ServerSentEvents);
        let mut cut_off = Frame {
            raw: mem::take(&mut self.padding).into_iter().flat_map(|frame| frame.raw).collect(),
            ..Frame::default()
        };
        match self.decoder.finish() {
            Some(mut last) if is_sse && Payloads::default().of(&last, None).is_ok() => {
                // It lacks its blank line, which the events that are still held need before them.
                if self.held_text() > 0 || !self.lanes.values().all(Lane::is_idle) {
                    last.raw.extend(b"\n\n");
                }
                self.frame(last, outlet)?;
            }
            Some(last) => cut_off = last,
            None => {}
        }
        if may_have_call(&cut_off, &outlet.asked) {
            return Err(Error::new(
                ErrorCode::InvalidResponse,
                "the answer stops in the middle of a call",
            ));
        }
        self.end_lanes(outlet)?;
        if outlet.can_give_up() {
            return Err(Error::new(ErrorCode::InvalidResponse, "the retry got an empty answer"));
        }
        self.note_lack_of_calls(outlet);
        match cut_off.raw.is_empty() {
            true => outlet.writer().close(),
            false => outlet.writer().bytes.extend(cut_off.raw),
        }
        Ok(())
    }

    /// For an answer without calls, notes whether one was demanded, or stands unread in its text.
    fn note_lack_of_calls(&mut self, outlet: &mut Outlet) {
        let Outlet { asked, restorer, .. } = outlet;
        let Some(offered) = asked.offered.clone().filter(|_| restorer.outcomes.is_empty()) else {
            return;
        };
        if let Some(Ok(response)) =
            self.lanes.get(&0).and_then(|lane| lane.response(self.payloads.saw_done))
        {
            restorer.note_missing_call(&response, asked);
            self.has_unread_call = !asked.reads_text_calls && has_unread_call(&response, offered);
        }
    }

    fn held_text(&self) -> usize {
        self.promoter.as_ref().map_or(0, Promoter::held_bytes)
    }

    fn check_held(&self, more: usize) -> Result<(), Error> {
        if self.held_bytes + self.held_text() + more <= self.max_held_bytes {
            return Ok(());
        }
        let message = format!(
            "more than {} bytes of the answer would have to be held back",
            self.max_held_bytes
        );
        Err(Error::new(ErrorCode::LimitExceeded, message))
    }

    /// A frame holds one payload, several, the stream's last word, or no JSON at all.
    fn frame(&mut self, frame: Frame, outlet: &mut Outlet) -> Result<(), Error> {
        let (framing, saw_done) = (self.decoder.framing(), self.payloads.saw_done);
        outlet.writer().has_names |= frame.name.is_some();
        let mut payloads = self.payloads.of(&frame, framing).or_else(|error| {
            let may_be_piece =
                frame.data.starts_with(b"{") && self.lanes.values().any(Lane::holds_calls);
            if may_be_piece || may_have_call(&frame, &outlet.asked) {
                Err(error)
            } else {
                Ok(Vec::new())
            }
        })?;
        payloads.retain(|payload| !payload.is_null());
        let is_done = self.payloads.saw_done && !saw_done;
        let is_separator = frame.data.is_empty()
            && match framing {
                Some(Framing::JsonArray) => true,
                Some(Framing::JsonLines) => self.is_stream,
                _ => false,
            };
        let mut piece = Piece::new(Value::NULL, frame);
        match &payloads[..] {
            [] if is_separator => return Ok(()),
            [] if is_done => {}
            [] => {
                self.with_lane(0, outlet, |lane, outlet| lane.take(piece, &[], outlet));
                return Ok(());
            }
            [only] if !is_done => {
                piece.payload = only.clone();
                return self.payload(piece, outlet);
            }
            // Some servers leave out the blank line between events.
            several => {
                several
                    .iter()
                    .try_for_each(|payload| self.payload(piece.part(payload.clone()), outlet))?;
                piece.raw = Some(Framing::ServerSentEvents.write(None, None, "[DONE]"));
            }
        }
        if is_done {
            self.end_lanes(outlet)?;
            outlet.send(piece, true);
        }
        Ok(())
    }

    fn payload(&mut self, piece: Piece, outlet: &mut Outlet) -> Result<(), Error> {
        let is_alone = self.is_alone(&outlet.asked);
        let Some(promoter) = &mut self.promoter else { return self.route(piece, outlet) };
        let payloads = promoter.promote(&piece.payload, is_alone);
        let size = piece.size / payloads.len().max(1);
        payloads.into_iter().try_for_each(|payload| {
            let raw = piece.raw.clone().filter(|_| payload.is(&piece.payload));
            self.route(Piece { raw, size, ..piece.part(payload) }, outlet)
        })
    }

    /// Sends a payload on one of three ways: a whole response is restored at once, an event goes to
    /// its alternative's lane, and an event with several alternatives is split if a lane must hold it.
    fn route(&mut self, mut piece: Piece, outlet: &mut Outlet) -> Result<(), Error> {
        let dialect = outlet.asked.dialect;
        Usage::update(&mut self.usage, &piece.payload, dialect.responses.usage());
        piece.change(|payload| outlet.continued(payload));
        let mut parts = Vec::new();
        for (number, part, as_first) in dialect.answer.by_alternative(&piece.payload) {
            let events =
                self.with_lane(number, outlet, |lane, outlet| lane.read(&as_first, outlet))?;
            parts.push((number, part, events));
        }
        outlet.has_alternatives = self.lanes.len() > 1 || parts.len() > 1;
        let events = || parts.iter().flat_map(|(.., events)| events);
        let ends = events().any(Event::is_end);
        let is_last = ends || self.is_alone(&outlet.asked);
        if !self.is_stream && dialect.answer.is_whole(dialect.responses, &piece.payload, is_last) {
            outlet.send_body(piece, || self.lanes.get(&0)?.response(true)?.ok());
            return Ok(());
        }
        // A body that is no answer, such as an error, keeps the bytes around it too.
        if !self.is_stream
            && self.is_alone(&outlet.asked)
            && !events().any(Event::is_about_call)
            && (ends || events().next().is_none())
        {
            outlet.send_body(piece, || None);
            return Ok(());
        }
        self.is_stream = true;
        if events().next().is_some() || (dialect.answer.is_opening)(&piece.payload) {
            outlet.note_first(&piece.payload);
        }
        if let [(number, _, events)] = &parts[..] {
            self.with_lane(*number, outlet, |lane, outlet| lane.take(piece, events, outlet));
        } else if events().any(Event::is_about_call)
            || self.held_bytes > 0
            || outlet.must_hold_text()
        {
            for (number, part, events) in &parts {
                let part = Piece { size: piece.size / parts.len(), ..piece.part(part.clone()) };
                self.with_lane(*number, outlet, |lane, outlet| lane.take(part, events, outlet));
            }
        } else {
            outlet.send(piece, ends);
        }
        Ok(())
    }

    /// Whether plain JSON has come for a client that asked for no stream.
    fn is_alone(&self, asked: &Asked) -> bool {
        self.decoder.framing() == Some(Framing::JsonLines) && !asked.is_streamed
    }

    fn end_lanes(&mut self, outlet: &mut Outlet) -> Result<(), Error> {
        let due = self.promoter.as_mut().map(|promoter| promoter.end(self.payloads.saw_done));
        for payload in due.unwrap_or_default() {
            self.route(Piece { payload, raw: None, id: None, size: 0 }, outlet)?;
        }
        self.lanes.values_mut().for_each(|lane| lane.end(self.payloads.saw_done, outlet));
        self.held_bytes = 0;
        Ok(())
    }

    fn with_lane<T>(
        &mut self,
        number: usize,
        outlet: &mut Outlet,
        act: impl FnOnce(&mut Lane, &mut Outlet) -> T,
    ) -> T {
        let lane = self.lanes.entry(number).or_insert_with(|| Lane::new(&outlet.asked));
        self.held_bytes -= lane.held_bytes();
        let result = act(lane, outlet);
        self.held_bytes += lane.held_bytes();
        result
    }
}

/// Whether bytes that cannot be read have the key for a call's arguments. A client with a more
/// lenient parser could run that call, in its wire form.
fn may_have_call(frame: &Frame, asked: &Asked) -> bool {
    let mut keys =
        asked.dialect.history.calls.iter().filter_map(|shape| shape.arguments.rsplit('.').next());
    keys.any(|key| memmem::find(&frame.raw, format!("\"{key}\"").as_bytes()).is_some())
}
