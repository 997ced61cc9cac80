//! Each provider's words for why an answer ended.

use std::sync::LazyLock;

use crate::conversation::{Failure, Reason, Stop};
use crate::json::{Value, data_file};

static REASONS: LazyLock<Value> = LazyLock::new(|| data_file(include_str!("stop_reasons.jsonc")));

fn meaning_of(word: &str) -> &'static str {
    let is_word = |known: &Value| known.text().eq_ignore_ascii_case(word);
    let found = REASONS.members().iter().find(|(_, words)| words.items().iter().any(is_word));
    found.map_or("", |(meaning, _)| meaning.as_str())
}

/// Whether the provider has only taken the request, and is still to answer it.
pub(crate) fn is_pending(reason: &Reason) -> bool {
    meaning_of(&reason.word) == "pending"
}

pub(crate) fn read_reason(word: &str) -> Reason {
    let meaning = meaning_of(word);
    let stop = match meaning {
        "finished" | "called" => Stop::Finished,
        "length" => Stop::Length,
        "paused" => Stop::Paused,
        "refused" => Stop::Refused,
        "malformed" => Stop::Malformed,
        _ => Stop::Unknown,
    };
    let failure =
        (meaning == "failed").then(|| Failure::new(500, format!("the answer ended with `{word}`")));
    let (word, announces_calls) = (word.into(), meaning == "called");
    Reason {
        stop,
        word,
        announces_calls,
        is_as_read: true,
        refusal: None,
        failure,
        message: Value::NULL,
    }
}

/// The words that an API writes.
pub(crate) struct ReasonWords {
    pub(crate) finished: &'static str,
    pub(crate) called: &'static str,
    pub(crate) length: &'static str,
    pub(crate) refused: &'static str,
}

impl ReasonWords {
    pub(crate) fn word(&self, reason: &Reason) -> Value {
        match reason.stop {
            _ if reason.is_as_read && !reason.word.is_empty() => reason.word.clone().into(),
            Stop::Length => self.length.into(),
            Stop::Refused => self.refused.into(),
            _ if reason.announces_calls => self.called.into(),
            _ => self.finished.into(),
        }
    }

    /// A body or an event with this reason at a path.
    pub(crate) fn stated(&self, holder: &Value, path: &str, reason: Option<&Reason>) -> Value {
        let Some(reason) = reason else { return holder.clone() };
        if reason.is_as_read { holder.clone() } else { holder.having(path, self.word(reason)) }
    }
}
