//! Runs each `console` block of the manual, and follows each of its links.

use std::path::{Path, PathBuf};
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

fn pages() -> impl Iterator<Item = PathBuf> {
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|page| page.extension().is_some_and(|kind| kind == "md"));
    docs.chain(["README.md", "CONTRIBUTING.md"].map(|name| repository().join(name)))
}

/// As GitHub makes them from headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let headings = text.lines().filter_map(|line| line.strip_prefix('#'));
    let anchor = |heading: &str| {
        let kept = heading.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
        kept.trim().replace(' ', "-")
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for link in prose.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let goal = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !(goal.exists() && (anchor.is_empty() || anchors(&goal).contains(&anchor.into()))) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_example_prints_what_the_manual_says() {
    let path =
        format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), env::var("PATH").unwrap());
    let mut wrong = String::new();
    for page in pages() {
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
