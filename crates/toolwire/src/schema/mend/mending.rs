//! One schema's keywords while they are being mended.

use std::borrow::Cow;

use crate::diagnostics::{ChangeCode, Log};
use crate::json::{Member, Value};
use crate::util::{Span, Text};

/// A schema's keywords, which are copied only at the first edit.
pub(super) struct Mending<'a, 'log> {
    members: Cow<'a, [Member]>,
    pub(super) span: Span,
    log: &'log mut Log,
}

impl<'a, 'log> Mending<'a, 'log> {
    pub(super) fn new(members: &'a [Member], span: Span, log: &'log mut Log) -> Self {
        Self { members: Cow::Borrowed(members), span, log }
    }

    pub(super) fn finish(self) -> Cow<'a, [Member]> {
        self.members
    }

    pub(super) fn members(&self) -> &[Member] {
        &self.members
    }

    pub(super) fn members_mut(&mut self) -> &mut Vec<Member> {
        self.members.to_mut()
    }

    fn position(&self, keyword: &str) -> Option<usize> {
        self.members.iter().position(|(key, _)| *key == keyword)
    }

    pub(super) fn get(&self, keyword: &str) -> Option<&Value> {
        self.position(keyword).map(|index| &self.members[index].1)
    }

    pub(super) fn has(&self, keyword: &str) -> bool {
        self.position(keyword).is_some()
    }

    /// The new value takes the place and the span of the old one.
    pub(super) fn set(&mut self, keyword: &'static str, value: Value) {
        match self.position(keyword) {
            Some(index) => {
                let old = &mut self.members_mut()[index].1;
                *old = value.at(old.span);
            }
            None => {
                let span = self.span;
                self.members_mut().push((keyword.into(), value.at(span)));
            }
        }
    }

    pub(super) fn remove(&mut self, keyword: &str) -> Option<Value> {
        self.position(keyword).map(|index| self.members_mut().remove(index).1)
    }

    pub(super) fn rename(&mut self, from: &str, to: &'static str) {
        if let Some(index) = self.position(from) {
            self.members_mut()[index].0 = to.into();
        }
    }

    /// Logs the rewrite of another dialect's form, which JSON Schema allows but reads differently.
    pub(super) fn translated(&mut self, span: Span, what: impl Into<Text>) {
        self.log.note(ChangeCode::Translated, span, what);
    }

    /// Logs the rewrite of something that is valid, but would refuse the values that it was written
    /// to admit.
    pub(super) fn read_as_meant(&mut self, span: Span, what: impl Into<Text>) {
        self.log.note(ChangeCode::ReadAsMeant, span, what);
    }

    /// Logs the correction of something that is invalid.
    pub(super) fn report(&mut self, span: Span, fault: impl Into<Text>) {
        self.log.note(ChangeCode::Mended, span, fault);
    }
}
