//! The file that `--report` writes.

use std::fs;
use std::path::Path;

use serde::Serialize;
use toolwire::{Change, Error};

use crate::failure::Failure;

#[derive(Serialize)]
struct Report<'a> {
    changes: &'a [Change],
    errors: &'a [Error],
}

pub(crate) fn write(file: &Path, changes: &[Change], errors: &[Error]) -> Result<(), Failure> {
    let text = serde_json::to_string_pretty(&Report { changes, errors });
    text.map_err(Into::into)
        .and_then(|text| fs::write(file, text + "\n"))
        .map_err(|error| Failure::io(file.display(), &error))
}
