//! The file that `--report` writes.

use std::fs;
use std::path::Path;

use serde::Serialize;
use toolwire::{Change, Error};

use crate::failure::Failure;

#[derive(Serialize)]
struct Report<'a> {
    changes: Vec<ChangeRow<'a>>,
    errors: Vec<ErrorRow<'a>>,
}

#[derive(Serialize)]
struct ChangeRow<'a> {
    code: &'static str,
    tool: Option<&'a str>,
    path: &'a str,
    detail: &'a str,
    narrows: bool,
}

#[derive(Serialize)]
struct ErrorRow<'a> {
    code: &'static str,
    tool: Option<&'a str>,
    path: Option<&'a str>,
    message: &'a str,
}

pub(crate) fn write(file: &Path, changes: &[Change], errors: &[Error]) -> Result<(), Failure> {
    let changes = changes.iter().map(|change| ChangeRow {
        code: change.code().as_str(),
        tool: change.tool(),
        path: change.path(),
        detail: change.detail(),
        narrows: change.narrows(),
    });
    let errors = errors.iter().map(|error| ErrorRow {
        code: error.code().as_str(),
        tool: error.tool(),
        path: error.path(),
        message: error.message(),
    });
    let text = serde_json::to_string_pretty(&Report {
        changes: changes.collect(),
        errors: errors.collect(),
    });
    text.map_err(Into::into)
        .and_then(|text| fs::write(file, text + "\n"))
        .map_err(|error| Failure::io(file.display(), &error))
}
