//! The changes to a request, for its report.

use std::collections::BTreeSet;

use crate::api::ModelApi;
use crate::diagnostics::{Change, ChangeCode};

/// More names than a line of a log should have.
const MOST_NAMES: usize = 50;

pub(in crate::exchange) struct Changes {
    /// The request's key for its history.
    history_key: &'static str,
    pub(in crate::exchange) list: Vec<Change>,
    /// The names of what has no counterpart in the provider's API.
    pub(in crate::exchange) left_out: BTreeSet<String>,
}

impl Changes {
    pub(in crate::exchange) fn new(format: &dyn ModelApi) -> Self {
        Self { history_key: format.places().history, list: Vec::new(), left_out: BTreeSet::new() }
    }

    /// A change to the turn that stood at this position of the client's history.
    pub(super) fn note(&mut self, code: ChangeCode, position: usize) {
        self.note_at(code, format!("/{}/{position}", self.history_key));
    }

    pub(super) fn leave_out(&mut self, name: &str) {
        if self.left_out.len() < MOST_NAMES {
            self.left_out.insert(format!("{name:.100}"));
        }
    }

    pub(super) fn note_at(&mut self, code: ChangeCode, path: String) {
        self.list.push(Change { code, tool: None, path, detail: String::new() });
    }
}
