//! Results to the messages that answer a turn's calls.

mod media;
mod messages;

use crate::api::{Api, Call};
use crate::json::Json;
use crate::result::{Kind, Media, Part, Status, ToolResult};
use crate::targets::Target;
use media::Place;

/// Writes results in an API's form.
///
/// Media goes inside the result where the API takes it there, in a user message after the results
/// where it takes it only there, and otherwise as a short notice.
///
/// ```
/// use toolwire::{Api, Call, Reply, ToolResult};
///
/// let call = Call::new("weather", "{}").with_id("call_1");
/// let messages = Reply::new(Api::OpenAiChat).messages([(&call, &ToolResult::text("Rain."))]);
/// assert_eq!(messages[0].to_string(), r#"{"role":"tool","tool_call_id":"call_1","content":"Rain."}"#);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Reply {
    api: Api,
    target: Option<Target>,
    max_text_bytes: usize,
    separate_media: bool,
}

/// One result, ready for an API's envelope.
struct Answer<'a> {
    call: &'a Call,
    is_error: bool,
    is_listed: bool,
    /// Never empty, and with no blank text.
    pieces: Vec<Piece>,
}

enum Piece {
    Text(String),
    /// With a name that no other has in the conversation.
    Media(Media, String),
}

impl Reply {
    /// Sends whatever media the API takes, and text of any length.
    pub fn new(api: Api) -> Self {
        Self { api, target: None, max_text_bytes: usize::MAX, separate_media: false }
    }

    /// Sends only the media that this target's models take.
    pub fn target(self, target: &Target) -> Self {
        Self { target: Some(target.clone()), ..self }
    }

    /// Cuts each result's text at this size, and says so in the result.
    pub fn max_text_bytes(self, max_text_bytes: usize) -> Self {
        Self { max_text_bytes, ..self }
    }

    /// Never puts media inside a result. Gemini 2.5 and most models on Bedrock need this.
    pub fn separate_media(self, separate_media: bool) -> Self {
        Self { separate_media, ..self }
    }

    /// The messages or items to append after the model's turn. For MCP and Copilot, each result.
    pub fn messages<'a>(
        &self,
        answers: impl IntoIterator<Item = (&'a Call, &'a ToolResult)>,
    ) -> Vec<Json> {
        let answers =
            answers.into_iter().map(|(call, result)| (call, result.capped(self.max_text_bytes)));
        match self.api {
            Api::Mcp => answers.map(|(_, result)| result.to_mcp()).collect(),
            Api::Copilot => answers.map(|(_, result)| result.to_copilot()).collect(),
            api => {
                let mut placer =
                    Placer { reply: self, attachments: Vec::new(), placed: Vec::new() };
                let answers: Vec<Answer<'_>> =
                    answers.map(|(call, result)| placer.answer(call, &result)).collect();
                messages::write(api, &answers, &placer.attachments).into_iter().map(Json).collect()
            }
        }
    }
}

struct Placer<'a> {
    reply: &'a Reply,
    /// The user message that follows the results.
    attachments: Vec<Piece>,
    placed: Vec<Kind>,
}

impl Placer<'_> {
    fn answer<'a>(&mut self, call: &'a Call, result: &ToolResult) -> Answer<'a> {
        let is_error = result.status() != Status::Success;
        let mut room = self.reply.max_text_bytes;
        let pieces =
            result.shown().into_iter().map(|part| self.piece(call, part, is_error, &mut room));
        let mut pieces: Vec<Piece> = pieces
            .filter(|piece| !matches!(piece, Piece::Text(text) if text.trim().is_empty()))
            .collect();
        let label = match result.status() {
            Status::Success => None,
            Status::Failure if messages::has_error_flag(self.reply.api) && !pieces.is_empty() => {
                None
            }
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
        Answer { call, is_error, is_listed: result.is_listed(), pieces }
    }

    /// `room` is how much more text a file may add, if it has to go as text.
    fn piece(&mut self, call: &Call, part: Part, is_error: bool, room: &mut usize) -> Piece {
        let Reply { api, target, separate_media, .. } = self.reply;
        let Part::Media(media) = &part else { return Piece::Text(part.in_words()) };
        let is_taken = target
            .as_ref()
            .is_none_or(|target| target.takes_media(&media.media_type, media.bytes().is_none()));
        let earlier = self.placed.iter().filter(|kind| **kind == media.kind()).count();
        let Some(place) = media::place(*api, media, is_error, earlier).filter(|_| is_taken) else {
            let length = media.as_text().map_or(0, str::len);
            let Some(left) = room.checked_sub(length) else {
                return Piece::Text(format!("[Left out, as it is too long: {}.]", media.summary()));
            };
            *room = left;
            return Piece::Text(part.in_words());
        };
        self.placed.push(media.kind());
        let name = format!("{} {}", call.id().unwrap_or(call.name()), self.placed.len());
        if place == Place::Result && !separate_media {
            return Piece::Media(media.clone(), name);
        }
        let number = self.attachments.len() / 2 + 1;
        let label = format!("Attachment {number}, from the result of {}:", call.name());
        self.attachments.extend([Piece::Text(label), Piece::Media(media.clone(), name)]);
        Piece::Text(format!("[Attachment {number} follows the results: {}.]", media.summary()))
    }
}
