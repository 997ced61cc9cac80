//! The lines of a log or a recording, one at a time, so that a file of any size takes little memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use toolwire_gateway::recording::VERSION;

use crate::failure::{Failure, say};

/// Longer than a recorded exchange with the default limits, several attempts included.
const LINE_BYTES: u64 = 1 << 30;

/// The fields that tell the kinds of line apart.
#[derive(Deserialize)]
struct Head {
    #[serde(rename = "time")]
    _time: IgnoredAny,
    recording: Option<u32>,
    method: Option<IgnoredAny>,
    millis: Option<IgnoredAny>,
    #[serde(rename = "tool", default, deserialize_with = "is_present")]
    has_tool: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Recorded,
    GatewayLog,
    ProxyLog,
}

impl Head {
    /// `None` for another program's line, or one that has lost a field.
    fn kind(&self) -> Option<Kind> {
        match (self.method.and(self.millis), self.recording) {
            (Some(_), Some(_)) => Some(Kind::Recorded),
            (Some(_), None) => Some(Kind::GatewayLog),
            (None, _) => self.has_tool.then_some(Kind::ProxyLog),
        }
    }
}

/// Also true for null.
fn is_present<'de, D: Deserializer<'de>>(value: D) -> Result<bool, D::Error> {
    IgnoredAny::deserialize(value).map(|_| true)
}

pub(crate) struct Row<'a> {
    /// It counts from 1.
    pub(crate) line: usize,
    pub(crate) text: &'a [u8],
    pub(crate) kind: Kind,
}

impl<'a> Row<'a> {
    pub(crate) fn parse<T: Deserialize<'a>>(&self) -> Result<T, Failure> {
        serde_json::from_slice(self.text).map_err(|error| {
            // serde always says line 1, so its position is dropped.
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            Failure::new("invalid-line", format_args!("line {} is damaged: {cause}", self.line))
        })
    }
}

/// Gives `take` each whole line, or only the one with the number `only`. One that was cut off, as by a full disk, is skipped with a note.
pub(crate) fn read(
    path: &Path,
    only: Option<usize>,
    mut take: impl FnMut(Row<'_>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let failed = |error: io::Error| Failure::io(path.display(), &error);
    let mut reader: Box<dyn BufRead> = match path == Path::new("-") {
        true => Box::new(io::stdin().lock()),
        false => Box::new(BufReader::with_capacity(1 << 20, File::open(path).map_err(failed)?)),
    };
    let (mut bytes, mut has_rows, mut skipped, mut first_skipped) = (Vec::new(), false, 0, 0);
    for line in 1..=only.unwrap_or(usize::MAX) {
        bytes.clear();
        match reader.by_ref().take(LINE_BYTES).read_until(b'\n', &mut bytes).map_err(failed)? as u64
        {
            0 => break,
            LINE_BYTES => {
                return Err(Failure::new(
                    "limit-exceeded",
                    format_args!("line {line} is longer than {LINE_BYTES} bytes"),
                ));
            }
            _ if only.is_some_and(|only| only != line) => continue,
            _ => {}
        }
        let text = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes).trim_ascii();
        let head = serde_json::from_slice::<Head>(text).ok();
        if let Some(later) =
            head.as_ref().and_then(|own| own.recording).filter(|own| *own > VERSION)
        {
            let message = format_args!(
                "line {line} is a recording of version {later}, which needs a later toolwire"
            );
            return Err(Failure::new("unsupported", message));
        }
        match head.as_ref().and_then(Head::kind) {
            Some(kind) => {
                has_rows = true;
                take(Row { line, text, kind })?;
            }
            None if text.is_empty() => {}
            None => {
                (skipped, first_skipped) =
                    (skipped + 1, if skipped == 0 { line } else { first_skipped })
            }
        }
    }
    match (skipped, has_rows) {
        (0, _) => {}
        _ if has_rows || only.is_some() => say(format_args!(
            "note: skipped what is cut off or damaged: {skipped} of the lines, first line {first_skipped}"
        )),
        _ => {
            let message = format_args!(
                "{} has no line of --log or --record, which are JSON Lines in UTF-8",
                path.display()
            );
            return Err(Failure::new("invalid-line", message));
        }
    }
    Ok(())
}
