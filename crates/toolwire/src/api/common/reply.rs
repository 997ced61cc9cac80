//! Decides where each part of a result goes: inside the result, in a user message after all
//! results, or into a short notice. Each API then writes what was decided.

use crate::api::Call;
use crate::json::Value;
use crate::result::{Media, Origin, Part, Status, ToolResult};

pub(crate) const MEGABYTE: usize = 1_000_000;
/// The assistant's turn, for APIs that refuse a user message straight after results.
pub(crate) const FILLER: &str = "I will look at the attachments.";

/// A turn's results, and how the caller wants them written.
pub(crate) struct Results<'a> {
    pub(crate) answers: Vec<(&'a Call, &'a ToolResult)>,
    /// Whether the model can take it, whatever the API can carry.
    pub(crate) takes_media: &'a dyn Fn(&Media) -> bool,
    /// Whether it may stand inside its result, where the API has a place for it.
    pub(crate) takes_in_result: &'a dyn Fn(&Media) -> bool,
    pub(crate) max_text_bytes: usize,
}

/// What ties a result to its call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ResultKey {
    Id,
    /// The tool's name, and the id only if the call had one.
    Name,
    /// Only its position: the first result answers the first call.
    Order,
}

/// What an API's results can hold.
pub(crate) struct ResultLayout {
    /// Without a flag for errors, the text must say that it is one.
    pub(crate) has_error_flag: bool,
    /// One refused file fails every later request too, so media that is in doubt gets no slot.
    pub(crate) slot: fn(&Media, MediaContext) -> Option<MediaSlot>,
}

#[derive(Clone, Copy)]
pub(crate) struct MediaContext {
    pub(crate) is_error: bool,
    /// How many media of the same kind this reply already has.
    pub(crate) earlier: usize,
}

/// Where an API takes some media, and up to how many bytes.
#[derive(Clone, Copy)]
pub(crate) enum MediaSlot {
    InResult(usize),
    AfterResults(usize),
}

/// One result, ready for an API's envelope.
pub(crate) struct Answer<'a> {
    pub(crate) call: &'a Call,
    pub(crate) is_error: bool,
    is_listed: bool,
    pub(crate) pieces: Pieces,
}

/// The content of a result or of the attachments. No text in it is blank.
#[derive(Default)]
pub(crate) struct Pieces(Vec<Piece>);

pub(crate) enum Piece {
    Text(String),
    /// With a name that no other media in the conversation has.
    Media(Media, String),
}

impl<'a> Results<'a> {
    /// Each result, with its text cut to size.
    pub(crate) fn each(&self) -> impl Iterator<Item = (&'a Call, ToolResult)> {
        self.answers.iter().map(|&(call, result)| (call, result.capped(self.max_text_bytes)))
    }

    /// The answers, and the attachments that must follow them.
    pub(crate) fn arrange(&self, layout: &ResultLayout) -> (Vec<Answer<'a>>, Option<Pieces>) {
        let mut arranger =
            Arranger { results: self, layout, attachments: Vec::new(), counts: [0; 4] };
        let answers = self.each().map(|(call, result)| arranger.answer(call, &result)).collect();
        (answers, (!arranger.attachments.is_empty()).then_some(Pieces(arranger.attachments)))
    }
}

struct Arranger<'a> {
    results: &'a Results<'a>,
    layout: &'a ResultLayout,
    /// A label, then its media, for each attachment.
    attachments: Vec<Piece>,
    /// The media placed so far, by their kind.
    counts: [usize; 4],
}

impl Arranger<'_> {
    fn answer<'a>(&mut self, call: &'a Call, result: &ToolResult) -> Answer<'a> {
        let is_error = result.status() != Status::Success;
        let mut room = self.results.max_text_bytes;
        let pieces =
            result.shown().into_iter().map(|part| self.piece(call, part, is_error, &mut room));
        let mut pieces: Vec<Piece> = pieces
            .filter(|piece| !matches!(piece, Piece::Text(text) if text.trim().is_empty()))
            .collect();
        let label = match result.status() {
            Status::Success => None,
            Status::Failure if self.layout.has_error_flag && !pieces.is_empty() => None,
            Status::Failure => Some("Error"),
            Status::Rejected => Some("Rejected by the user"),
            Status::Denied => Some("Permission denied"),
            Status::Timeout => Some("Timed out"),
        };
        match (label, pieces.first_mut()) {
            (Some(label), Some(Piece::Text(text))) if text.starts_with(label) => {}
            (Some(label), Some(Piece::Text(text))) => *text = format!("{label}: {text}"),
            (Some(label), _) => pieces.insert(0, Piece::Text(format!("{label}."))),
            (None, None) => pieces.push(Piece::Text("(no output)".to_owned())),
            (None, Some(_)) => {}
        }
        Answer { call, is_error, is_listed: result.is_listed(), pieces: Pieces(pieces) }
    }

    /// `room` is how much more text a file may add, if it has to go as text.
    fn piece(&mut self, call: &Call, part: Part, is_error: bool, room: &mut usize) -> Piece {
        let Part::Media(media) = &part else { return Piece::Text(part.in_words()) };
        let Some(slot) = self.slot(media, is_error) else {
            let length = media.as_text().map_or(0, str::len);
            let Some(left) = room.checked_sub(length) else {
                return Piece::Text(format!("[Left out, as it is too long: {}.]", media.summary()));
            };
            *room = left;
            return Piece::Text(part.in_words());
        };
        self.counts[media.kind() as usize] += 1;
        let placed: usize = self.counts.iter().sum();
        let name = format!("{} {placed}", call.id().unwrap_or(call.name()));
        if matches!(slot, MediaSlot::InResult(_)) && (self.results.takes_in_result)(media) {
            return Piece::Media(media.clone(), name);
        }
        let number = self.attachments.len() / 2 + 1;
        let label = format!("Attachment {number}, from the result of {}:", call.name());
        self.attachments.extend([Piece::Text(label), Piece::Media(media.clone(), name)]);
        Piece::Text(format!("[Attachment {number} follows the results: {}.]", media.summary()))
    }

    fn slot(&self, media: &Media, is_error: bool) -> Option<MediaSlot> {
        let is_unreachable = matches!(&media.origin, Origin::Url(url) if !url.starts_with("http"));
        if media.is_damaged || is_unreachable || !(self.results.takes_media)(media) {
            return None;
        }
        let context = MediaContext { is_error, earlier: self.counts[media.kind() as usize] };
        let slot = (self.layout.slot)(media, context)?;
        let (MediaSlot::InResult(most_bytes) | MediaSlot::AfterResults(most_bytes)) = slot;
        (media.bytes().map_or(0, <[u8]>::len) <= most_bytes).then_some(slot)
    }
}

impl Answer<'_> {
    pub(crate) fn id(&self) -> Option<Value> {
        self.call.id().map(Value::from)
    }

    pub(crate) fn name(&self) -> Option<Value> {
        Some(self.call.name().into())
    }

    /// `true` for an error, and nothing for a success.
    pub(crate) fn error_flag(&self) -> Option<Value> {
        self.is_error.then(|| true.into())
    }

    /// For an API that takes both a string and a list of parts.
    pub(crate) fn text_or_parts(&self, part: fn(&Piece) -> Value) -> Value {
        match self.pieces.0[..] {
            [Piece::Text(_)] if !self.is_listed => self.pieces.text(),
            _ => self.pieces.parts(part),
        }
    }
}

impl Pieces {
    pub(crate) fn parts(&self, part: fn(&Piece) -> Value) -> Value {
        Value::array(self.0.iter().map(part))
    }

    /// All the text, as one string.
    pub(crate) fn text(&self) -> Value {
        let texts = self.0.iter().filter_map(|piece| match piece {
            Piece::Text(text) => Some(text.as_str()),
            Piece::Media(..) => None,
        });
        match texts.collect::<Vec<_>>()[..] {
            [] => "(see the attached media)".into(),
            ref texts => texts.join("\n").into(),
        }
    }

    pub(crate) fn media(&self) -> impl Iterator<Item = &Media> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Text(_) => None,
            Piece::Media(media, _) => Some(media),
        })
    }
}

/// `{"type": "text", "text": text}`
pub(crate) fn text_part(text: &str) -> Value {
    Value::typed("text").with("text", text.into())
}
