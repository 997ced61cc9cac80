//! The changes to a request, for its report.

use crate::api::ModelApi;
use crate::diagnostics::{Change, ChangeCode};

pub(in crate::exchange) struct Changes {
    /// The request's key for its history.
    history_key: &'static str,
    pub(in crate::exchange) list: Vec<Change>,
}

impl Changes {
    pub(in crate::exchange) fn new(format: &dyn ModelApi) -> Self {
        Self { history_key: format.places().history, list: Vec::new() }
    }

    /// A change to the turn that stood at this position of the client's history.
    pub(super) fn note(&mut self, code: ChangeCode, position: usize) {
        self.note_at(code, format!("/{}/{position}", self.history_key));
    }

    pub(super) fn note_at(&mut self, code: ChangeCode, path: String) {
        self.list.push(Change { code, tool: None, path, detail: String::new() });
    }
}
