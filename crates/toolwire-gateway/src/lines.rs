//! A file of JSON lines that is only appended to.

use std::fs::File;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use serde::Serialize;

/// The file, and whether it may end in the middle of a line.
pub(crate) struct Lines(Mutex<(File, bool)>);

impl Lines {
    /// `may_be_cut` says that an earlier run may have left half a line.
    pub(crate) fn new(file: File, may_be_cut: bool) -> Self {
        Self(Mutex::new((file, may_be_cut)))
    }

    /// After a write that failed, as on a full disk, the next starts a line of its own.
    pub(crate) fn append(&self, row: &impl Serialize) -> io::Result<()> {
        let mut line = vec![b'\n'];
        serde_json::to_writer(&mut line, row)?;
        line.push(b'\n');
        let (file, may_be_cut) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // One write for the whole line, so that the lines of replicas do not mix.
        let written = file.write_all(&line[usize::from(!*may_be_cut)..]);
        *may_be_cut = written.is_err();
        written
    }
}
