//! Runs each `console` block of the manual, and compares what it prints.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::support::{BINARY, repository};

/// Each command, with the lines that follow it.
fn examples(page: &str) -> Vec<(String, Vec<&str>)> {
    let blocks = page.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let mut found: Vec<(String, Vec<&str>)> = Vec::new();
    for line in blocks.flat_map(str::lines) {
        match (line.strip_prefix("$ "), found.last_mut()) {
            (Some(command), _) => found.push((command.to_owned(), Vec::new())),
            (_, Some((command, _))) if command.ends_with(['\\', '|']) => {
                *command += &format!("\n{line}")
            }
            (_, last) => last.unwrap().1.push(line),
        }
    }
    found
}

/// A line that is only `…` stands for any number of lines.
fn matches(expected: &[&str], printed: &[&str]) -> bool {
    match (expected, printed) {
        ([gap, rest @ ..], _) if gap.trim() == "…" => {
            (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..]))
        }
        ([a, expected @ ..], [b, printed @ ..]) => *a == b.trim_end() && matches(expected, printed),
        _ => expected.is_empty() && printed.is_empty(),
    }
}

#[test]
fn every_example_prints_what_the_manual_says() {
    let pages = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|page| page.extension().is_some_and(|kind| kind == "md"));
    let path =
        format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), env::var("PATH").unwrap());
    let mut wrong = String::new();
    for page in pages.chain([repository().join("README.md")]) {
        for (command, expected) in examples(&fs::read_to_string(&page).unwrap()) {
            let mut shell = Command::new("sh");
            shell.args(["-c", &format!("exec 2>&1; {command}")]).env("PATH", &path);
            let printed =
                String::from_utf8(shell.current_dir(repository()).output().unwrap().stdout)
                    .unwrap();
            if !matches(&expected, &printed.lines().collect::<Vec<_>>()) {
                wrong += &format!("{}:\n$ {command}\n{printed}\n", page.display());
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}
