//! What became of one call, or of a structured output.

use std::fmt;

use serde::ser::{Serialize, Serializer};

use crate::diagnostics::{Error, Repair};
use crate::facade::{Compiled, Logged};
use crate::util::{inert, named_enum, row};

/// What became of one call, or of a structured output.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub(super) tool: Option<String>,
    pub(super) is_output: bool,
    /// Whether it calls the exchange's own search.
    pub(super) is_search: bool,
    pub(super) fate: Fate,
    pub(super) repairs: Vec<Repair>,
    pub(super) error: Option<Error>,
    /// It tells which steps of a path a log may have.
    pub(super) schema: Option<Compiled>,
}

named_enum! {
    /// How a call or an output reached the client. Programs may rely on these names.
    #[non_exhaustive]
    pub enum Fate {
        /// Restored and valid, perhaps after repairs.
        Valid = "valid",
        /// Restored, for the client's own validation to refuse.
        Invalid = "invalid",
        /// In a form that cannot run, since it was cut off or could not be restored.
        Withheld = "withheld",
        /// As it came: no schema is known for it, or it is an output that no client can parse.
        Unchanged = "unchanged",
        /// Not at all, since the model was asked again.
        Retried = "retried",
    }
}

impl Outcome {
    pub(super) fn new(fate: Fate) -> Self {
        Self {
            tool: None,
            is_output: false,
            is_search: false,
            fate,
            repairs: Vec::new(),
            error: None,
            schema: None,
        }
    }

    /// The client's name for the tool, if the request declared it.
    pub fn tool(&self) -> Option<&str> {
        self.tool.as_deref()
    }

    /// How it reached the client.
    pub fn fate(&self) -> Fate {
        self.fate
    }

    /// What had to be repaired.
    pub fn repairs(&self) -> &[Repair] {
        &self.repairs
    }

    /// What was wrong with it.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    fn logged(&self) -> Logged {
        Logged::new(&self.repairs, self.error(), self.schema.as_ref())
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tool() {
            Some(tool) => write!(f, "call {}: {}", inert(tool), self.fate)?,
            None => write!(f, "{}: {}", if self.is_output { "output" } else { "call" }, self.fate)?,
        }
        let Logged { repairs, error } = self.logged();
        let notes = Vec::from_iter(
            repairs.iter().map(Repair::to_string).chain(error.map(|own| own.to_string())),
        );
        if notes.is_empty() {
            Ok(())
        } else {
            write!(f, " ({})", inert(&format!("{:.300}", notes.join(", "))))
        }
    }
}

/// `{"tool", "fate", "repairs", "error"}`
impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Logged { repairs, error } = self.logged();
        row!(serializer, { "tool": self.tool(), "fate": self.fate.as_str(), "repairs": repairs, "error": error })
    }
}
