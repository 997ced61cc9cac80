//! Tells calls that are meant from drafts, which stay in the text.
//!
//! A call in reasoning is a draft, unless it ends the reasoning and nothing follows. A template may
//! have opened the reasoning in the prompt, so any call may still turn out to have been in it.

use std::mem;

use crate::text_calls::grammar::TextCall;

/// The answer so far, sorted into prose and calls.
#[derive(Default)]
pub(super) struct Sorted {
    /// What can go to the client now.
    pub(super) prose: String,
    /// White space that is dropped if a call follows it.
    blank: String,
    /// Calls that came before any reasoning began.
    meant: Vec<TextCall>,
    /// Calls that prose has followed.
    earlier: Held,
    /// Calls that nothing has followed, but perhaps the end of reasoning.
    latest: Held,
    end_of_reasoning: Option<String>,
    /// Whether the text is known to be reasoning, by a tag or by the field that it came in.
    pub(super) is_reasoning: bool,
    has_prose: bool,
    /// Whether prose came last, so that spaces after it need not wait.
    pub(super) is_within_line: bool,
}

#[derive(Default)]
struct Held {
    calls: Vec<TextCall>,
    /// Their text, in case they are drafts.
    markup: String,
    /// How many of them have been marked, so that none is visited twice.
    distrusted: usize,
}

impl Sorted {
    pub(super) fn held_bytes(&self) -> usize {
        self.blank.len() + self.earlier.markup.len() + self.latest.markup.len()
    }

    pub(super) fn is_after_call(&self) -> bool {
        !self.latest.calls.is_empty()
    }

    /// Whether there are calls outside reasoning, as far as is known.
    pub(super) fn has_calls(&self) -> bool {
        !self.is_reasoning && (self.is_after_call() || !self.earlier.calls.is_empty())
    }

    pub(super) fn add_blank(&mut self, blank: &str) {
        let spaces =
            if self.is_within_line { blank.find(['\n', '\r']).unwrap_or(blank.len()) } else { 0 };
        self.is_within_line &= spaces == blank.len();
        self.prose += &blank[..spaces];
        self.blank += &blank[spaces..];
    }

    pub(super) fn add_prose(&mut self, text: &str) {
        if self.is_reasoning || self.end_of_reasoning.is_some() {
            self.release_latest();
        } else if self.is_after_call() {
            let Held { calls, markup, .. } = mem::take(&mut self.latest);
            self.earlier.calls.extend(calls);
            self.earlier.markup += &markup;
            match (self.has_prose, self.blank.is_empty()) {
                (false, _) => self.blank.clear(),
                (true, true) => self.blank.push('\n'),
                (true, false) => {}
            }
        }
        self.prose += &mem::take(&mut self.blank);
        self.prose += text;
        (self.has_prose, self.is_within_line) = (true, true);
    }

    /// Adds calls with their text or, without calls, more of the latest ones' text.
    pub(super) fn add_calls(&mut self, calls: Vec<TextCall>, markup: &str) {
        if self.end_of_reasoning.is_some() && !calls.is_empty() {
            self.release_latest();
        }
        self.is_within_line = false;
        self.latest.calls.extend(calls);
        self.latest.markup += &mem::take(&mut self.blank);
        self.latest.markup += markup;
    }

    pub(super) fn open_reasoning(&mut self, tag: &str) {
        self.add_prose(tag);
        self.meant.extend(mem::take(&mut self.earlier).calls);
        self.is_reasoning = true;
    }

    pub(super) fn close_reasoning(&mut self, tag: &str) {
        // The prose after these drafts has gone already, so they come back late.
        self.prose += &mem::take(&mut self.earlier).markup;
        let end = mem::take(&mut self.blank) + tag;
        if self.is_after_call() {
            self.end_of_reasoning.get_or_insert_default().push_str(&end);
        } else {
            self.prose += &end;
        }
        (self.is_reasoning, self.has_prose, self.is_within_line) = (false, false, false);
    }

    pub(super) fn end_message(&mut self) {
        self.is_within_line = false;
    }

    pub(super) fn begin_message(&mut self) {
        self.end_message();
        self.blank = if self.has_prose { "\n" } else { "" }.to_owned();
    }

    /// Marks the calls so far as ones that must not run.
    pub(super) fn distrust(&mut self) {
        for held in [&mut self.earlier, &mut self.latest] {
            let unmarked = held.calls.iter_mut().skip(held.distrusted);
            unmarked.for_each(|call| call.arguments = None);
            held.distrusted = held.calls.len();
        }
    }

    pub(super) fn end_block(&mut self) {
        self.prose.extend(self.end_of_reasoning.as_mut().map(mem::take));
        if !self.is_after_call() {
            self.prose += &mem::take(&mut self.blank);
        }
    }

    /// Takes back the last call if that is the only one and has not ended, and gives its text.
    pub(super) fn take_unended(&mut self) -> Option<String> {
        matches!(self.latest.calls[..], [TextCall { arguments: None, .. }])
            .then(|| mem::take(&mut self.latest).markup)
    }

    pub(super) fn take_calls(&mut self) -> Vec<TextCall> {
        (self.blank, self.end_of_reasoning) = Default::default();
        let held = [mem::take(&mut self.earlier), mem::take(&mut self.latest)];
        self.meant.drain(..).chain(held.into_iter().flat_map(|held| held.calls)).collect()
    }

    fn release_latest(&mut self) {
        self.prose += &mem::take(&mut self.latest).markup;
        self.prose.extend(self.end_of_reasoning.take());
    }
}
