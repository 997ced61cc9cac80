//! Reads a text as it comes: prose goes on at once, and calls are kept until the end.

mod drafts;
mod quoting;

use std::mem;
use std::sync::Arc;

use super::Offered;
use super::forms::{Cursor, Evidence, FORMS, Family, Grammar, Miss, Read};
use super::grammar::{self, Found, TextCall};
use crate::util::Text;
use drafts::Sorted;
use quoting::Quoting;

/// Text that may become a call is read again only when it has grown by this part of its length.
/// So the work stays linear, and no grammar has to stop and go on in the middle of a call.
const GROWTH_DIVISOR: usize = 16;

/// The tags that stand for a message of reasoning.
const THINK: (&str, &str) = ("<think>", "</think>");

#[derive(Default)]
pub(super) struct Reader {
    tools: Arc<Offered>,
    /// The text that is not decided yet.
    pending: String,
    read_again_at: usize,
    sorted: Sorted,
    quoting: Quoting,
    /// The tags of the reasoning that is open, if its opening tag was seen.
    reasoning: Option<(&'static str, &'static str)>,
    /// The family of the last call, until the text has another opener of it.
    last_family: Option<&'static Family>,
    /// Whether the present message has had prose.
    has_begun: bool,
    is_within_word: bool,
    /// Whether the answer is made of messages in frames.
    is_framed: bool,
    /// Whether reasoning has ended, so that a closing tag alone is only mentioned.
    has_reasoned: bool,
    /// Whether a draft that broke off has been read twice. Once is enough, and stays linear.
    has_cut_draft: bool,
    /// Whether the model has gone on to make up a result.
    is_muted: bool,
}

/// What the text at one place is, if it is no prose.
enum Mark {
    Calls(Found),
    AfterCalls,
    MadeUpResult,
    OpenReasoning((&'static str, &'static str)),
    CloseReasoning,
    ThoughtFrame,
    ProseFrame,
    EndFrame,
}

impl Reader {
    pub(super) fn new(tools: Arc<Offered>) -> Self {
        Self { tools, ..Self::default() }
    }

    /// For a text that is reasoning from its start.
    pub(super) fn in_reasoning(mut self) -> Self {
        self.sorted.is_reasoning = true;
        self
    }

    /// Takes more text, and gives the prose that is certain now.
    pub(super) fn push(&mut self, text: &str) -> String {
        self.pending += text;
        if self.pending.len() >= self.read_again_at {
            self.read(false);
        }
        mem::take(&mut self.sorted.prose)
    }

    /// Takes the last text of a block, and gives the rest of its prose. No call goes on in the next.
    pub(super) fn end_block(&mut self, text: &str) -> String {
        self.pending += text;
        self.read(true);
        self.sorted.end_block();
        mem::take(&mut self.sorted.prose)
    }

    /// For an answer that was not cut off: a last sentence that only began like a call, such as
    /// `save("notes) lacks a quote`.
    pub(super) fn take_sentence(&mut self) -> Option<String> {
        self.last_family
            .filter(|own| own.grammar == Grammar::Literal && own.evidence > Evidence::Markers)?;
        self.sorted.take_unended()
    }

    pub(super) fn take_calls(&mut self) -> Vec<TextCall> {
        self.sorted.take_calls()
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.pending.len() + self.sorted.held_bytes()
    }

    fn read(&mut self, is_final: bool) {
        let text = Text::copy(&self.pending);
        let mut cursor = Cursor { text: &text, at: 0, is_final };
        while !cursor.rest().is_empty() && !self.is_muted {
            let Ok(next) = self.step(cursor) else { break };
            cursor.at = next;
        }
        self.pending.drain(..if self.is_muted { text.len() } else { cursor.at });
        self.read_again_at = self.pending.len() + self.pending.len() / GROWTH_DIVISOR;
    }

    /// Reads white space, a mark or a piece of prose, and gives its end. It only fails as short.
    fn step(&mut self, start: Cursor<'_>) -> Read<usize> {
        let (mut cursor, first) = (start, start.rest().as_bytes()[0]);
        if first.is_ascii_whitespace() {
            let blank = cursor.skip_blank().since(start.at);
            self.sorted.add_blank(blank);
            self.quoting.read(blank);
            self.is_within_word = false;
            return Ok(cursor.at);
        }
        let is_inside_word = self.is_within_word && first.is_ascii_alphanumeric();
        if !self.has_begun || (FORMS.may_begin_with(first) && !is_inside_word) {
            self.check_last_call(start)?;
            if let Some(mark) = self.unquoted_mark(&mut cursor)? {
                self.act(mark, cursor.since(start.at));
                return Ok(cursor.at);
            }
        }
        let prose = start
            .rest()
            .get(..cursor.at - start.at)
            .map(str::trim_ascii_end)
            .filter(|read| !read.is_empty());
        let prose = prose.unwrap_or_else(|| first_word(start.rest()));
        self.sorted.add_prose(prose);
        self.quoting.read(prose);
        (self.has_begun, self.is_within_word) =
            (true, prose.ends_with(|c: char| c.is_ascii_alphanumeric()));
        Ok(start.at + prose.len())
    }

    /// A second ending after a call means that a value held that ending, and so that
    /// the call was read too short.
    fn check_last_call(&mut self, cursor: Cursor<'_>) -> Read<()> {
        let Some(family) = self.last_family else {
            return Ok(());
        };
        if grammar::is_at_ending(cursor, family)? {
            self.sorted.distrust();
        } else if cursor.sees(&family.call)? {
            self.last_family = None;
        }
        Ok(())
    }

    fn unquoted_mark(&mut self, cursor: &mut Cursor<'_>) -> Read<Option<Mark>> {
        let start = *cursor;
        match self.quoting.is_in_code(start) {
            // A fence that the reasoning left open does not go on in the answer.
            Ok(true) if self.quoting.is_in_fence() && self.sorted.is_reasoning => {
                self.end_of_reasoning(cursor)
            }
            Ok(true) => Ok(None),
            Ok(false) => {
                let mark = self.mark(cursor)?;
                let end = mark
                    .as_ref()
                    .and_then(|mark| self.end_of_broken_draft(mark, cursor.since(start.at)));
                let Some(end) = end else { return Ok(mark) };
                (cursor.at, self.has_cut_draft) = (start.at + end, true);
                Ok(None)
            }
            // Only markup has to wait for the end of the span.
            Err(short) => self.mark(&mut { start })?.map_or(Ok(None), |_| Err(short)),
        }
    }

    /// Steps past the mark at the cursor. Without one, it steps past what is surely prose.
    fn mark(&self, cursor: &mut Cursor<'_>) -> Read<Option<Mark>> {
        let (mut after_calls, sorted) = (*cursor, &self.sorted);
        let found =
            grammar::calls(&mut after_calls, &self.tools, !self.has_begun && !sorted.is_reasoning);
        let mark = if cursor.decided(found.as_ref().map_err(|miss| *miss))? {
            *cursor = after_calls;
            found.ok().map(Mark::Calls)
        } else if sorted.has_calls() && !sorted.is_within_line && cursor.skips(&FORMS.results)? {
            Some(Mark::MadeUpResult)
        } else if sorted.is_after_call() && takes_wrapper(cursor)? {
            Some(Mark::AfterCalls)
        } else if cursor.skips(&FORMS.thought_frames)? {
            Some(Mark::ThoughtFrame)
        } else if cursor.skips(&FORMS.prose_frames)? {
            Some(Mark::ProseFrame)
        } else if (self.is_framed || !self.has_begun || sorted.is_after_call())
            && cursor.skips(&FORMS.end_frames)?
        {
            Some(Mark::EndFrame)
        } else {
            self.end_of_reasoning(cursor)?
                .map_or_else(|| self.start_of_reasoning(cursor), |end| Ok(Some(end)))?
        };
        if mark.is_none() {
            *cursor = after_calls;
        }
        Ok(mark)
    }

    fn start_of_reasoning(&self, cursor: &mut Cursor<'_>) -> Read<Option<Mark>> {
        let all = if self.sorted.is_reasoning { &[] } else { &FORMS.reasoning[..] };
        Ok(tag_among(cursor, all, |(open, _)| open)?.map(Mark::OpenReasoning))
    }

    fn end_of_reasoning(&self, cursor: &mut Cursor<'_>) -> Read<Option<Mark>> {
        let unopened = if self.has_reasoned { &[] } else { &FORMS.reasoning[..] };
        let all = self.reasoning.as_ref().map_or(unopened, std::slice::from_ref);
        Ok(tag_among(cursor, all, |(_, close)| close)?.map(|_| Mark::CloseReasoning))
    }

    /// For a draft that breaks off, and has taken the end of the reasoning for a part of a value:
    /// where that end is in its markup.
    fn end_of_broken_draft(&self, mark: &Mark, markup: &str) -> Option<usize> {
        let (Mark::Calls(found), Some((open, close)), false) =
            (mark, self.reasoning, self.has_cut_draft)
        else {
            return None;
        };
        let may_run_on = found.is_cut_off() || found.family.grammar == Grammar::Tags;
        markup
            .find(close)
            .filter(|_| may_run_on && markup.matches(close).count() > markup.matches(open).count())
    }

    fn act(&mut self, mark: Mark, text: &str) {
        (self.quoting, self.is_within_word) = Default::default();
        match mark {
            Mark::Calls(found) => {
                self.last_family = Some(found.family);
                self.sorted.add_calls(found.calls, text);
            }
            Mark::AfterCalls => self.sorted.add_calls(Vec::new(), text),
            Mark::MadeUpResult => self.is_muted = true,
            // Within a sentence it is only mentioned, unless its closing tag follows.
            Mark::OpenReasoning(_) if self.sorted.is_within_line => {
                self.sorted.add_prose(text);
                self.has_reasoned = false;
            }
            Mark::OpenReasoning(tags) => self.open_reasoning(tags, text),
            Mark::CloseReasoning => self.close_reasoning(text),
            Mark::ThoughtFrame | Mark::ProseFrame | Mark::EndFrame => {
                if let Some((_, close)) = self.reasoning {
                    self.close_reasoning(close);
                }
                (self.is_framed, self.has_begun) = (true, false);
                match mark {
                    Mark::ThoughtFrame => self.open_reasoning(THINK, THINK.0),
                    Mark::ProseFrame => self.sorted.begin_message(),
                    _ => self.sorted.end_message(),
                }
            }
        }
    }

    fn open_reasoning(&mut self, tags: (&'static str, &'static str), text: &str) {
        self.sorted.open_reasoning(text);
        (self.reasoning, self.has_begun) = (Some(tags), true);
    }

    fn close_reasoning(&mut self, text: &str) {
        self.sorted.close_reasoning(text);
        (self.reasoning, self.has_begun, self.last_family) = (None, false, None);
        self.has_reasoned = true;
    }
}

/// Steps past a wrapper's closing tag, even if the text ends in the middle of it.
fn takes_wrapper(cursor: &mut Cursor<'_>) -> Read<bool> {
    match cursor.take(&FORMS.after_calls) {
        Err(Miss::Short) if cursor.is_final => cursor.at = cursor.text.len(),
        read => return cursor.decided(read),
    }
    Ok(true)
}

/// Steps past one of the tags that `pick` takes from these pairs, and gives its pair.
fn tag_among<T: Copy>(
    cursor: &mut Cursor<'_>,
    pairs: &[T],
    pick: fn(T) -> &'static str,
) -> Read<Option<T>> {
    for &pair in pairs {
        let read = cursor.plain(pick(pair));
        if cursor.decided(read)? {
            return Ok(Some(pair));
        }
    }
    Ok(None)
}

/// The letters and digits that a text begins with, or else its first character.
fn first_word(text: &str) -> &str {
    let word = text.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(text.len());
    &text[..word.max(text.chars().next().map_or(0, char::len_utf8))]
}
