//! Times real work beside serde_json: `speed FOLDER [WORK [TARGET]]`, with the folder that `corpus.py` made.

use std::collections::hash_map::{Entry, HashMap};
use std::hint::black_box;
use std::path::Path;
use std::{env, fs};

use serde_json::Value;
use toolwire::{Compiled, Schema, Target, Tools};
use toolwire_bench::{Outcome, race, report};

const ROUNDS: usize = 30;

type Work = fn(&Path, &Target) -> Outcome<[f64; 2]>;

fn main() -> Outcome {
    let args: Vec<String> = env::args().skip(1).collect();
    let folder = Path::new(args.first().ok_or("name the corpus's folder")?);
    let hardest = ["openai-strict", "anthropic", "gemini-openapi"];
    let works: [(&str, Work, &[&str]); 5] = [
        ("schemas", schemas, &hardest),
        ("lists", lists, &hardest),
        ("calls", |folder, target| calls(folder, target, 100), &hardest[..2]),
        ("scattered-calls", |folder, target| calls(folder, target, usize::MAX), &hardest[..2]),
        ("openapi", openapi, &["anthropic"]),
    ];
    let is_chosen = |index: usize, name: &str| args.get(index).is_none_or(|chosen| chosen == name);
    for (name, work, targets) in works.into_iter().filter(|(name, ..)| is_chosen(1, name)) {
        for target in targets.iter().filter(|target| is_chosen(2, target)) {
            report(name, target, work(folder, &Target::named(target)?)?);
        }
    }
    Ok(())
}

fn reprint(text: &str) -> Outcome<String> {
    Ok(serde_json::to_string(&serde_json::from_str::<Value>(text)?)?)
}

/// The mean time for one of the texts, of which each line has one. Any failure fails the benchmark.
fn per_line(file: &Path, compile: impl Fn(&str) -> Outcome<String>) -> Outcome<[f64; 2]> {
    let lines: Vec<String> =
        fs::read_to_string(file)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let all = |work: &dyn Fn(&str) -> Outcome<String>| {
        lines.iter().try_for_each(|line| work(line).map(|text| drop(black_box(text))))
    };
    all(&compile)?;
    Ok(race(ROUNDS, || all(&compile), || all(&reprint)).map(|time| time / lines.len() as f64))
}

fn compile_tools(text: &str, target: &Target) -> Outcome<String> {
    let compiled = Tools::parse(text)?.compile(target);
    match compiled.errors().iter().find(|error| error.tool().is_some()) {
        Some(error) => Err(error.clone().into()),
        None => Ok(compiled.declarations().to_string()),
    }
}

fn schemas(folder: &Path, target: &Target) -> Outcome<[f64; 2]> {
    let compile = |text: &str| Ok(Schema::parse(text)?.compile(target)?.schema().to_string());
    per_line(&folder.join("schemas.jsonl"), compile)
}

fn lists(folder: &Path, target: &Target) -> Outcome<[f64; 2]> {
    per_line(&folder.join("lists.jsonl"), |text| compile_tools(text, target))
}

fn openapi(folder: &Path, target: &Target) -> Outcome<[f64; 2]> {
    let text = fs::read_to_string(folder.join("openapi.json"))?;
    compile_tools(&text, target)?;
    Ok(race(ROUNDS, || compile_tools(&text, target), || reprint(&text)))
}

/// Goes round `batch` calls at a time. The tools of all the calls do not fit in a core's cache.
fn calls(folder: &Path, target: &Target, batch: usize) -> Outcome<[f64; 2]> {
    let (mut tools, mut calls) = (HashMap::<String, Compiled>::new(), Vec::new());
    for line in fs::read_to_string(folder.join("calls.jsonl"))?.lines() {
        let [schema, arguments]: [String; 2] = serde_json::from_str(line)?;
        let compiled = match tools.entry(schema) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                let compiled = Schema::parse(new.key())?.compile(target)?;
                new.insert(compiled).clone()
            }
        };
        let wire = compiled.encode(&arguments)?.to_string();
        compiled.decode(&wire)?;
        calls.push((compiled, wire));
    }
    let mut totals = [0.0; 2];
    for calls in calls.chunks(batch) {
        let decode =
            || calls.iter().for_each(|(compiled, text)| drop(black_box(compiled.decode(text))));
        let parse = || {
            calls.iter().for_each(|(_, text)| drop(black_box(serde_json::from_str::<Value>(text))));
        };
        let [ours, theirs] = race(ROUNDS * 10, decode, parse);
        totals = [totals[0] + ours, totals[1] + theirs];
    }
    Ok(totals.map(|time| time / calls.len() as f64))
}
