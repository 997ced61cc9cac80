//! Each part of a history without the client's JSON, and the provider's reasoning out of its envelope.

use crate::api::ModelApi;
use crate::api::common::results::Placer;
use crate::api::translation::{Envelope, State, text_in, type_of, unwrapped};
use crate::conversation::{ArgumentForm, Call, CallResult, Node, Part, Role, Turn};
use crate::diagnostics::Error;
use crate::exchange::outbound::state::own_id;
use crate::exchange::outbound::{Changes, Recipient};
use crate::json::Value;
use crate::result::{Media, MediaKind};
use crate::util::Text;

pub(super) struct Converter<'a> {
    to: Recipient<'a>,
    format: &'static dyn ModelApi,
    changes: &'a mut Changes,
    /// What the provider has signed its next call with.
    signature: Option<Text>,
}

impl<'a> Converter<'a> {
    pub(super) fn new(to: Recipient<'a>, changes: &'a mut Changes) -> Result<Self, Error> {
        Ok(Self { to, format: to.api.model()?, changes, signature: None })
    }

    /// Adds the parts of one of the client's turns to those of a turn with this role.
    pub(super) fn add(
        &mut self,
        given: &Turn,
        role: Role,
        parts: &mut Vec<Node<Part>>,
    ) -> Result<(), Error> {
        let target = self.to.target;
        let takes_media = |media: &Media| {
            role == Role::User && target.takes_media(&media.media_type, !media.is_inline())
        };
        let mut placer = Placer::new(self.to.rules, &takes_media, &takes_media);
        self.signature.take_if(|_| role != Role::Model);
        for part in &given.parts {
            match &**part {
                Part::Text(text)
                    if given.role == Role::System && self.to.client.is_note_for_maker(text) => {}
                Part::Reasoning(own) => self.unpack(own.seal.text(), parts),
                Part::Call(call) => {
                    let in_id = call.id().and_then(Envelope::split_id).map(|(_, packed)| packed);
                    self.unpack(in_id.or(call.signature.as_deref()).unwrap_or_default(), parts);
                    parts.push(Node::made(Part::Call(Call {
                        signature: self.signature.take(),
                        ..self.call(call)
                    })));
                }
                Part::Result(result) => {
                    parts.push(Node::made(self.result(result, &mut placer)?.into()))
                }
                Part::Media(media) => {
                    parts.extend(self.caption(part));
                    parts.push(self.placed(media, &mut placer, given.position)?)
                }
                _ => parts.extend(self.text(part)?.map(Part::saying)),
            }
        }
        Ok(())
    }

    /// State that is damaged, or another provider's, is dropped.
    fn unpack(&mut self, packed: &str, parts: &mut Vec<Node<Part>>) {
        let envelope = Envelope::open(packed).filter(|own| own.api == self.to.api);
        let mut leading = 0;
        for state in envelope.into_iter().flat_map(|own| own.state) {
            match state {
                State::Signature(signature) => self.signature = Some(signature),
                State::Part { json, is_first } => {
                    let part = Node::read(self.format.read_part(&json), &json);
                    if part.is_reasoning() {
                        parts.insert(if is_first { leading } else { parts.len() }, part);
                        leading += usize::from(is_first);
                    }
                }
            }
        }
    }

    fn call(&self, given: &Call) -> Call {
        let form = if given.is_custom() { ArgumentForm::Text } else { self.to.rules.arguments };
        let id = given.id().map(|id| own_id(id).into());
        Call {
            id,
            tool: given.tool.clone(),
            form,
            kind: given.kind,
            ..Call::of(Text::default(), given.arguments.clone())
        }
    }

    fn result(&mut self, given: &CallResult, placer: &mut Placer<'_>) -> Result<CallResult, Error> {
        let (mut content, mut is_error) = (Vec::new(), given.is_error);
        for part in given.content.iter() {
            match &**part {
                Part::Media(media) => {
                    content.extend(self.caption(part));
                    content.push(self.placed(media, placer, 0)?);
                }
                Part::Data(data) => {
                    let (inner, tells_of_error) = unwrapped(data);
                    is_error |= tells_of_error;
                    content.push(Part::saying(if inner.is_string() {
                        inner.clone()
                    } else {
                        inner.to_string().into()
                    }));
                }
                _ => content.extend(self.text(part)?.map(Part::saying)),
            }
        }
        let mut result =
            CallResult { is_error, ..CallResult::new(self.call(&given.call), Node::made(content)) };
        // Many servers take only a string here.
        if result.content.len() > 1 && result.media().next().is_none() {
            result.content = Node::made(vec![Part::saying(result.text())]);
        }
        Ok(result)
    }

    fn caption(&self, media: &Node<Part>) -> Option<Node<Part>> {
        self.to.client.caption_of(media.json()).map(Part::saying)
    }

    /// The media, or the words that stand for it if the provider cannot take it.
    fn placed(
        &mut self,
        given: &Media,
        placer: &mut Placer<'_>,
        position: usize,
    ) -> Result<Node<Part>, Error> {
        let placed = placer.alone(&self.media(given)?, &format!("message {position}"));
        if placed.prose().is_some() && given.decoded().as_text().is_none() {
            self.changes.leave_out(&given.media_type);
        }
        Ok(placed)
    }

    fn media(&self, given: &Media) -> Result<Media, Error> {
        if given.is_stored() && !self.to.client.shares_files_with(self.to.api) {
            return Err(super::stored("a file", self.to.api));
        }
        // One API demands a level of detail, and the other lacks some of its levels.
        let known = given.detail.clone().filter(|detail| matches!(&**detail, "low" | "high"));
        let detail = (given.kind() == MediaKind::Image).then(|| known.unwrap_or("auto".into()));
        Ok(Media { detail, ..given.clone() })
    }

    /// A part's text, unless that is blank. A part of another kind may have some too.
    fn text(&mut self, part: &Node<Part>) -> Result<Option<Value>, Error> {
        let text = match part.prose() {
            Some(text) => text.clone(),
            None => {
                let kind = type_of(part.json());
                if self.to.client.cannot_do_without(kind) {
                    return Err(super::stored("a history", self.to.api));
                }
                self.changes.leave_out(kind);
                text_in(part.json())
            }
        };
        Ok((!text.is_blank_string()).then_some(text))
    }
}
