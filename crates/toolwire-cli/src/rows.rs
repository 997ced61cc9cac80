//! The lines of a log or a recording, one at a time, so that a file of any size takes little memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::Deserialize;
use toolwire_gateway::recording::VERSION;

use crate::failure::{Failure, say};

/// Longer than a recorded exchange with the default limits, several attempts included.
const LINE_BYTES: u64 = 1 << 30;

/// What every line has.
#[derive(Deserialize)]
struct Head {
    #[serde(rename = "time")]
    _time: serde::de::IgnoredAny,
    recording: Option<u32>,
}

pub(crate) struct Row<'a> {
    /// It counts from 1.
    pub(crate) line: usize,
    pub(crate) text: &'a [u8],
    pub(crate) is_recorded: bool,
}

impl<'a> Row<'a> {
    pub(crate) fn parse<T: Deserialize<'a>>(&self) -> Result<T, Failure> {
        serde_json::from_slice(self.text).map_err(|error| {
            Failure::new("invalid-line", format_args!("line {}: {error}", self.line))
        })
    }
}

/// Gives `take` each whole line. One that was cut off, as by a full disk, is skipped with a note.
pub(crate) fn read(
    path: &Path,
    mut take: impl FnMut(Row<'_>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let failed = |error: io::Error| Failure::io(path.display(), &error);
    let mut reader: Box<dyn BufRead> = match path == Path::new("-") {
        true => Box::new(io::stdin().lock()),
        false => Box::new(BufReader::with_capacity(1 << 20, File::open(path).map_err(failed)?)),
    };
    let (mut bytes, mut has_rows, mut skipped, mut first_skipped) = (Vec::new(), false, 0, 0);
    for line in 1.. {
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
            _ => {}
        }
        let text = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes).trim_ascii();
        match serde_json::from_slice(text) {
            Ok(Head { recording: Some(later), .. }) if later > VERSION => {
                return Err(Failure::new(
                    "unsupported",
                    format_args!(
                        "line {line} is a recording of version {later}, which needs a later toolwire"
                    ),
                ));
            }
            Ok(Head { recording, .. }) => {
                has_rows = true;
                take(Row { line, text, is_recorded: recording.is_some() })?;
            }
            Err(_) if text.is_empty() => {}
            Err(_) => {
                (skipped, first_skipped) =
                    (skipped + 1, if skipped == 0 { line } else { first_skipped })
            }
        }
    }
    match (skipped, has_rows) {
        (0, _) => {}
        (_, true) => say(format_args!(
            "note: skipped what is cut off or damaged: {skipped} of the lines, first line {first_skipped}"
        )),
        (_, false) => {
            let message = format_args!(
                "{} has no line of --log or --record, which are JSON Lines in UTF-8",
                path.display()
            );
            return Err(Failure::new("invalid-line", message));
        }
    }
    Ok(())
}
