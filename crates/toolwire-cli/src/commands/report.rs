//! `toolwire report`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toolwire::ErrorCode;
use toolwire::adapters::inert;
use toolwire_gateway::HUNG_UP;

use super::{print, print_json};
use crate::args::ReportArgs;
use crate::failure::{Failure, Status};
use crate::log_file::{self, Kind as LineKind};

/// So many kinds are counted apart in one table, which bounds the memory. The rest are counted together.
const MOST_KINDS: usize = 1000;
const OTHERS: &str = "(others)";

/// The fields of a line that are counted. A line of the proxy's is itself a call.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    upstream_api: Option<String>,
    searches: usize,
    refused_as_it_came: Vec<String>,
    left_out: Vec<String>,
    calls: Vec<Call>,
    output: Option<Call>,
    provider_error: Option<ProviderError>,
    tool: Option<String>,
    repairs: Vec<Coded>,
    error: Option<Error>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Error {
    OfGateway(String),
    OfCall(Coded),
}

#[derive(Deserialize)]
struct Call {
    tool: Option<String>,
    fate: String,
    repairs: Vec<Coded>,
    error: Option<Coded>,
}

impl Call {
    /// Whether it only says that a required call was not made.
    fn is_missing(&self) -> bool {
        self.error.as_ref().is_some_and(|error| error.code == ErrorCode::MissingCall.as_str())
    }
}

#[derive(Deserialize)]
struct Coded {
    code: String,
}

#[derive(Deserialize)]
struct ProviderError {
    status: u16,
    #[serde(rename = "type")]
    kind: Option<String>,
    code: Option<String>,
    tool: Option<String>,
}

#[derive(Default, Serialize)]
struct Summary {
    requests: usize,
    translated: usize,
    calls: usize,
    searches: usize,
    refused_as_they_came: Table,
    repaired: Table,
    withheld: Table,
    invalid: Table,
    retried: Table,
    left_out: Table,
    provider_errors: Table,
    gateway_errors: Table,
    hung_up: Table,
}

#[derive(Default, Serialize)]
struct Table {
    count: usize,
    kinds: BTreeMap<String, Kind>,
}

#[derive(Serialize)]
struct Kind {
    count: usize,
    first_line: usize,
}

pub(crate) fn report(args: &ReportArgs) -> Result<Status, Failure> {
    let mut summary = Summary::default();
    log_file::read(&args.file, None, |row| {
        row.parse().map(|line| summary.add(line, row.kind, row.line))
    })?;
    if args.json { print_json(&summary) } else { print(summary.text()) }?;
    Ok(Status::Done)
}

impl Summary {
    fn add(&mut self, line: Line, kind: LineKind, number: usize) {
        let (mut calls, mut of_call) = (line.calls, None);
        match line.error {
            Some(Error::OfGateway(code)) if code == HUNG_UP => self.hung_up.add([code], number),
            Some(Error::OfGateway(code)) => self.gateway_errors.add([code], number),
            Some(Error::OfCall(error)) => of_call = Some(error),
            None => {}
        }
        if kind == LineKind::ProxyLog {
            let fate = if of_call.is_some() { "invalid" } else { "valid" }.to_owned();
            calls.push(Call { tool: line.tool, fate, repairs: line.repairs, error: of_call });
        }
        self.requests += usize::from(kind != LineKind::ProxyLog);
        self.translated += usize::from(line.upstream_api.is_some());
        self.searches = self.searches.saturating_add(line.searches);
        self.calls += calls.iter().filter(|call| !call.is_missing()).count();
        self.refused_as_they_came.add(line.refused_as_it_came, number);
        self.left_out.add(line.left_out, number);
        for (call, unnamed) in calls
            .iter()
            .map(|call| (call, if call.is_missing() { "(no call)" } else { "(no known tool)" }))
            .chain(line.output.iter().map(|output| (output, "(the output)")))
        {
            let kind =
                |own: &Coded| format!("{}: {}", call.tool.as_deref().unwrap_or(unnamed), own.code);
            let table = match call.fate.as_str() {
                "withheld" => &mut self.withheld,
                "retried" => &mut self.retried,
                _ => &mut self.invalid,
            };
            table.add(call.error.iter().map(kind), number);
            self.repaired.add(call.repairs.iter().map(kind), number);
        }
        let described = line.provider_error.map(|error| {
            let words = [
                Some(error.status.to_string()),
                error.kind,
                error.code,
                error.tool.map(|tool| format!("about {tool}")),
            ];
            Vec::from_iter(words.into_iter().flatten()).join(" ")
        });
        self.provider_errors.add(described, number);
    }

    fn text(&self) -> String {
        let Self { requests, translated, calls, searches, .. } = self;
        let mut text = format!(
            "requests: {requests} ({translated} translated); calls: {calls}; searches: {searches}"
        );
        for (title, table) in [
            ("requests that would have been refused as they came", &self.refused_as_they_came),
            ("repaired", &self.repaired),
            ("withheld", &self.withheld),
            ("invalid", &self.invalid),
            ("asked for again", &self.retried),
            ("requests with something that had no counterpart", &self.left_out),
            ("the provider's errors", &self.provider_errors),
            ("the gateway's errors", &self.gateway_errors),
            ("requests that the client gave up", &self.hung_up),
        ] {
            if table.count > 0 {
                text += &format!("\n\n{title}: {}", table.count);
            }
            let mut kinds = Vec::from_iter(&table.kinds);
            kinds.sort_by_key(|(_, kind)| Reverse(kind.count));
            for (name, Kind { count, first_line }) in kinds {
                text += &format!("\n{count:7}  {} (first on line {first_line})", inert(name));
            }
        }
        text
    }
}

impl Table {
    /// Counts one request or call under each of its kinds, if it has any.
    fn add(&mut self, kinds: impl IntoIterator<Item = String>, line: usize) {
        let kinds = std::collections::BTreeSet::from_iter(kinds);
        self.count += usize::from(!kinds.is_empty());
        for name in kinds.into_iter().map(|name| format!("{name:.300}")) {
            let has_room = self.kinds.len() < MOST_KINDS || self.kinds.contains_key(&name);
            let name = if has_room { name } else { OTHERS.to_owned() };
            self.kinds.entry(name).or_insert(Kind { count: 0, first_line: line }).count += 1;
        }
    }
}
