//! JSON Lines on standard input.

use std::io::{self, BufRead, Read};

use crate::failure::Failure;
use crate::input::is_not_utf8;

/// The lines that are not blank, each as soon as it arrives.
pub(crate) fn read() -> Result<impl Iterator<Item = Result<Vec<u8>, Failure>>, Failure> {
    let failure = |error| Failure::io("standard input", &error);
    let mut stdin = io::stdin().lock();
    let reader: Box<dyn BufRead> = if is_not_utf8(stdin.fill_buf().map_err(failure)?) {
        // UTF-16 comes from a saved file and not a live pipe, so it can be read whole.
        let mut bytes = Vec::new();
        stdin.read_to_end(&mut bytes).map_err(failure)?;
        Box::new(io::Cursor::new(toolwire::decode_text(bytes)?))
    } else {
        Box::new(stdin)
    };
    let trimmed = |line: Vec<u8>| {
        line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&line).trim_ascii().to_vec()
    };
    let lines = reader.split(b'\n').map(move |line| line.map(trimmed).map_err(failure));
    Ok(lines.filter(|line| !line.as_ref().is_ok_and(Vec::is_empty)))
}
