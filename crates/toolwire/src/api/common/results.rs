//! Decides where each medium of a result goes: inside the result, after all results of the turn, or
//! into a short notice.

use super::{Attachments, Rules};
use crate::conversation::{Call, CallResult, Node, Part, Role, Turn};
use crate::result::{self, Media, Origin, Status, ToolResult};

pub(crate) const MEGABYTE: usize = 1_000_000;
/// The model's turn, for APIs that refuse a user's turn straight after results.
const FILLER: &str = "I will look at the attachments.";

#[derive(Clone, Copy)]
pub(crate) struct MediaContext {
    pub(crate) is_error: bool,
    /// How many media of the same kind this turn already has.
    pub(crate) earlier: usize,
}

/// Where an API takes some media, and up to how many bytes.
#[derive(Clone, Copy)]
pub(crate) enum MediaSlot {
    InResult(usize),
    AfterResults(usize),
}

/// Places the results of one turn.
pub(crate) struct Placer<'a> {
    rules: &'a Rules,
    /// Whether the model can take it, whatever the API can carry.
    takes_media: &'a dyn Fn(&Media) -> bool,
    /// Whether it may stand inside its result, where the API has a place for it.
    takes_in_result: &'a dyn Fn(&Media) -> bool,
    /// A label, then its media, for each attachment.
    attachments: Vec<Node<Part>>,
    /// The media placed so far, by their kind.
    counts: [usize; 4],
}

impl<'a> Placer<'a> {
    pub(crate) fn new(
        rules: &'a Rules,
        takes_media: &'a dyn Fn(&Media) -> bool,
        takes_in_result: &'a dyn Fn(&Media) -> bool,
    ) -> Self {
        Self { rules, takes_media, takes_in_result, attachments: Vec::new(), counts: [0; 4] }
    }

    /// For results that have no media.
    pub(crate) fn for_text(rules: &'a Rules) -> Self {
        Self::new(rules, &|_| false, &|_| false)
    }

    /// A tool's result as the answer to this call. `room` is how much text a file may add, if it has
    /// to go as text.
    pub(crate) fn answer(&mut self, call: &Call, given: &ToolResult, room: usize) -> CallResult {
        let part = |part: result::Part| match part {
            result::Part::Media(media) => Node::made(Part::Media(media)),
            other => Part::saying(other.in_words()),
        };
        let content = Node::made(given.shown().into_iter().map(part).collect());
        let mut call = call.clone();
        (call.tool.name, call.is_old_form) = (self.rules.legal_name(call.name()), false);
        let mut result = CallResult {
            is_named: self.rules.names_results,
            is_listed: given.is_listed(),
            ..CallResult::new(call, content)
        };
        self.place(&mut result, given.status(), room);
        result
    }

    /// Leaves a result only what the API takes inside one. It then says how the call ended, is not
    /// empty, and has no blank text.
    pub(crate) fn place(&mut self, result: &mut CallResult, status: Status, mut room: usize) {
        result.is_error = status != Status::Success;
        for part in result.content.iter_mut() {
            if let Part::Media(media) = &**part {
                *part = self.media(media, &result.call, result.is_error, &mut room);
            }
        }
        result.content.retain(|part| !part.is_blank());
        let label = match status {
            Status::Success => None,
            Status::Failure if self.rules.has_error_flag && !result.content.is_empty() => None,
            Status::Failure => Some("Error"),
            Status::Rejected => Some("Rejected by the user"),
            Status::Denied => Some("Permission denied"),
            Status::Timeout => Some("Timed out"),
        };
        let first = result.content.first().and_then(|part| part.prose());
        match (label, first) {
            (Some(label), Some(text)) if text.text().starts_with(label) => {}
            (Some(label), Some(text)) => {
                result.content[0] = Part::saying(format!("{label}: {}", text.text()));
            }
            (Some(label), None) => result.content.insert(0, Part::saying(format!("{label}."))),
            (None, _) if result.content.is_empty() => {
                result.content.push(Part::saying("(no output)"))
            }
            (None, _) => {}
        }
    }

    /// Media that is no part of a result, or the words that stand for it if it cannot be sent.
    pub(crate) fn alone(&mut self, media: &Media, owner: &str) -> Node<Part> {
        match self.slot(media, false) {
            Some(_) => self.labelled(media, owner),
            None => Part::saying(result::Part::Media(media.decoded()).in_words()),
        }
    }

    /// The turns with these results, and with the attachments after them.
    pub(crate) fn turns(mut self, results: Vec<CallResult>) -> Vec<Node<Turn>> {
        let results = Vec::from_iter(results.into_iter().map(|result| Node::made(result.into())));
        let mut turns =
            Vec::from_iter((!results.is_empty()).then(|| Turn::made(Role::User, results)));
        self.attach(&mut turns);
        turns
    }

    /// Adds the attachments so far to turns that end with results.
    pub(crate) fn attach(&mut self, turns: &mut Vec<Node<Turn>>) {
        let attachments = std::mem::take(&mut self.attachments);
        self.counts = [0; 4];
        match (self.rules.attachments, turns.last_mut()) {
            _ if attachments.is_empty() => {}
            (Attachments::SameTurn, Some(last)) => last.parts.extend(attachments),
            (Attachments::AfterFiller, _) => {
                turns.extend([
                    Turn::saying(Role::Model, FILLER),
                    Turn::made(Role::User, attachments),
                ]);
            }
            _ => turns.push(Turn::made(Role::User, attachments)),
        }
    }

    fn media(
        &mut self,
        media: &Media,
        call: &Call,
        is_error: bool,
        room: &mut usize,
    ) -> Node<Part> {
        let Some(slot) = self.slot(media, is_error) else {
            let media = media.decoded();
            let Some(left) = room.checked_sub(media.as_text().map_or(0, str::len)) else {
                return Part::saying(format!(
                    "[Left out, as it is too long: {}.]",
                    media.summary()
                ));
            };
            *room = left;
            return Part::saying(result::Part::Media(media).in_words());
        };
        let labelled = self.labelled(media, call.id().unwrap_or(call.name()));
        if matches!(slot, MediaSlot::InResult(_)) && (self.takes_in_result)(media) {
            return labelled;
        }
        let number = self.attachments.len() / 2 + 1;
        let label = format!("Attachment {number}, from the result of {}:", call.name());
        self.attachments.extend([Part::saying(label), labelled]);
        Part::saying(format!("[Attachment {number} follows the results: {}.]", media.summary()))
    }

    fn labelled(&mut self, media: &Media, owner: &str) -> Node<Part> {
        self.counts[media.kind() as usize] += 1;
        let label = format!("{owner} {}", self.counts.iter().sum::<usize>());
        Node::made(Part::Media(Media { label: Some(label.into()), ..media.clone() }))
    }

    fn slot(&self, media: &Media, is_error: bool) -> Option<MediaSlot> {
        let is_unreachable = matches!(&media.origin, Origin::Url(url) if !url.starts_with("http"));
        if media.is_damaged || is_unreachable || !(self.takes_media)(media) {
            return None;
        }
        let context = MediaContext { is_error, earlier: self.counts[media.kind() as usize] };
        let slot = (self.rules.slot)(media, context)?;
        let (MediaSlot::InResult(most_bytes) | MediaSlot::AfterResults(most_bytes)) = slot;
        (media.size() <= most_bytes).then_some(slot)
    }
}
