//! `toolwire config check`.

use std::path::Path;
use std::{env, io, thread};

use indexmap::IndexMap;
use serde_json::json;
use toolwire::adapters::{Client, inert, join_tools, tool_limit, tool_names};
use toolwire::{Finding, Options, Rule, Severity, Tools};

use crate::args::{ConfigCheckArgs, Format, SelectionArgs};
use crate::commands::print;
use crate::config::{Configuration, Entry};
use crate::costs::{Costs, DEAREST, about};
use crate::failure::{Failure, Status};
use crate::findings::{self, Found, counted};
use crate::input::Input;
use crate::judge::Judge;

/// For a client without a profile, take the longest prefix that is common.
const USUAL_PREFIX: &str = "mcp__{server}__";
/// How many servers run at the same time.
const AT_ONCE: usize = 8;

/// What is known of one server.
struct Report {
    label: String,
    address: String,
    is_wrapped: bool,
    prefix: String,
    state: State,
    found: Vec<Found>,
    tokens: Option<usize>,
}

/// What is known of all servers together.
struct Whole<'a> {
    /// The number of tools, if the servers were started.
    tools: Option<usize>,
    costs: Costs,
    limits: Vec<Found>,
    /// The lowest limit on the number of tools, if they are past it.
    max_tools: Option<usize>,
    clashes: Vec<Clash<'a>>,
}

enum State {
    NotStarted(&'static str),
    Failed(String),
    Listed(Tools),
}

/// Tools of several servers that have one name.
struct Clash<'a> {
    name: String,
    servers: Vec<&'a str>,
    /// An error if they have it even with their prefixes. Otherwise only the model may mistake them.
    severity: Severity,
}

pub(super) fn check(args: &ConfigCheckArgs) -> Result<Status, Failure> {
    let file = Configuration::read(&args.config.file)?;
    let entries = super::chosen(&file, &args.config)?;
    let judge = Judge::new(&args.judge, entries.first().and_then(Entry::client))?;
    let survey = Survey { args, file: &file, options: args.limits.options() };
    let mut reports = Vec::new();
    for batch in entries.chunks(AT_ONCE) {
        let states = survey.start_all(batch, &judge);
        reports.extend(
            batch.iter().zip(states).map(|(entry, state)| survey.report(entry, state, &judge)),
        );
    }

    let mut costs = Costs::default();
    for report in &mut reports {
        report.tokens = report.tools().map(|tools| costs.add(&report.label, tools));
    }

    let all = join_tools(reports.iter().filter_map(Report::tools).cloned().collect());
    let is_of_all = |finding: &Finding| {
        finding.tool().is_none() && finding.rule() == Rule::RequestBudget && judge.counts(finding)
    };
    let limits = all.check(&judge.targets, &survey.options).into_iter().filter(is_of_all);
    let limits = placed(limits, &file.path.display().to_string());
    let lowest_limit = judge.targets.iter().map(tool_limit).min();
    // With no finding, the user has allowed the rule and wants no advice on it.
    let max_tools =
        lowest_limit.filter(|&limit| !limits.is_empty() && tool_names(&all).count() > limit);
    let tools = args.start.then_some(all.len());
    let whole = Whole { tools, costs, limits, max_tools, clashes: clashes(&reports) };
    let found = || reports.iter().flat_map(|report| &report.found).chain(&whole.limits);
    match args.judge.format {
        Format::Text => print_text(&reports, &whole)?,
        Format::Json => print_json(&reports, &whole)?,
        Format::Github => {
            return Err(Failure::usage(
                "a server's list has no lines to annotate; use text or json",
            ));
        }
    }
    let failures = reports.iter().filter(|report| matches!(report.state, State::Failed(_)));
    let severities = found().map(|found| found.finding.severity());
    Ok(judge.status(
        severities
            .chain(whole.clashes.iter().map(|clash| clash.severity))
            .chain(failures.map(|_| Severity::Error)),
    ))
}

struct Survey<'a> {
    args: &'a ConfigCheckArgs,
    file: &'a Configuration,
    options: Options,
}

impl Survey<'_> {
    fn start_all(&self, entries: &[Entry<'_>], judge: &Judge<'_>) -> Vec<State> {
        // Threads only help to wait for servers, and cost more than reading an entry does.
        if !self.args.start {
            return entries.iter().map(|entry| self.start(entry, judge)).collect();
        }
        thread::scope(|scope| {
            let start = |entry| scope.spawn(move || self.start(entry, judge));
            let running: Vec<_> = entries.iter().map(start).collect();
            let crashed = |_| State::Failed("toolwire failed while it listed the tools".into());
            running.into_iter().map(|one| one.join().unwrap_or_else(crashed)).collect()
        })
    }

    fn start(&self, entry: &Entry<'_>, judge: &Judge<'_>) -> State {
        let here = env::current_dir().unwrap_or_default();
        if entry.is_disabled() {
            return State::NotStarted("disabled");
        } else if entry.project.is_some_and(|project| Path::new(project) != here) {
            return State::NotStarted("of another project");
        }
        if !self.args.start && entry.shown_address().is_some() {
            return State::NotStarted("not started");
        }
        let named_client = judge.client.as_ref().filter(|_| self.args.judge.client.is_some());
        let server = match self.file.server(entry, named_client.map(Client::name)) {
            Ok(server) => server,
            Err(cause) => return State::Failed(inert(&cause)),
        };
        // The proxy lists what suits the client that it meets.
        let client = judge.client.clone().filter(|_| entry.is_wrapped());
        let name = client
            .map_or("toolwire".into(), |client| client.with_server(entry.name).introduction());
        let secrets = server.secrets.clone();
        let tools = Input::listed_by(server, &name, self.args.timeout)
            .and_then(|input| input.tools(None, &SelectionArgs::default(), &self.options));
        match tools {
            Ok(tools) => State::Listed(tools.select(|name| entry.offers(name))),
            Err(failure) => State::Failed(secrets.hide_every_part(&failure.to_string())),
        }
    }

    fn report(&self, entry: &Entry<'_>, state: State, judge: &Judge<'_>) -> Report {
        let prefix = judge
            .prefix(Some(entry.name))
            .unwrap_or_else(|| USUAL_PREFIX.replace("{server}", entry.name));
        let mut report = Report {
            label: entry.label(),
            address: entry.shown_address().unwrap_or_default(),
            is_wrapped: entry.is_wrapped(),
            prefix: respelt(&prefix),
            state,
            found: Vec::new(),
            tokens: None,
        };
        let options = self.options.clone().client_prefix(&report.prefix);
        let findings =
            report.tools().into_iter().flat_map(|tools| tools.check(&judge.targets, &options));
        // The limits on a request are judged once, for all servers together.
        let own = findings.filter(|one| one.rule() != Rule::RequestBudget && judge.counts(one));
        report.found = placed(own, &report.label);
        report
    }
}

impl Report {
    fn tools(&self) -> Option<&Tools> {
        if let State::Listed(tools) = &self.state { Some(tools) } else { None }
    }
}

fn placed(findings: impl Iterator<Item = Finding>, place: &str) -> Vec<Found> {
    let file = std::rc::Rc::<str>::from(place);
    findings.map(|finding| Found { file: file.clone(), has_lines: false, finding }).collect()
}

/// A name as clients make it fit for a provider.
fn respelt(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

fn clashes(reports: &[Report]) -> Vec<Clash<'_>> {
    let mut owners: IndexMap<(Severity, String), Vec<&str>> = IndexMap::new();
    for report in reports {
        // Codex keeps each server's tools in a namespace, and so has no prefix.
        let prefix = if report.prefix.is_empty() {
            format!("{}.", report.label)
        } else {
            report.prefix.clone()
        };
        for name in report.tools().into_iter().flat_map(tool_names) {
            for key in [
                (Severity::Error, format!("{prefix}{}", respelt(&name))),
                (Severity::Warning, name.to_string()),
            ] {
                owners.entry(key).or_default().push(&report.label);
            }
        }
    }
    let shared = owners.into_iter().filter(|(_, servers)| servers.len() > 1);
    let mut clashes: Vec<_> =
        shared.map(|((severity, name), servers)| Clash { name, servers, severity }).collect();
    clashes.sort_by_key(|clash| std::cmp::Reverse(clash.severity));
    clashes
}

fn print_text(reports: &[Report], whole: &Whole<'_>) -> Result<(), Failure> {
    let mut summaries = Vec::new();
    for report in reports {
        summaries.push(match &report.state {
            State::NotStarted(reason) => format!("{reason}: {}", inert(&report.address)),
            State::Failed(cause) => format!("failed: {cause}"),
            State::Listed(tools) => format!(
                "{}, {}; {}",
                counted(tools.len(), "tool"),
                about(report.tokens.unwrap_or_default()),
                findings::print_folded(&report.found)?
            ),
        });
    }
    findings::print_folded(&whole.limits)?;
    let mut by_servers: IndexMap<_, Vec<String>> = IndexMap::new();
    for clash in &whole.clashes {
        by_servers
            .entry((clash.severity, &clash.servers))
            .or_default()
            .push(format!("`{}`", clash.name));
    }
    for ((severity, servers), names) in by_servers {
        let what = if severity == Severity::Error {
            "reach the model under one name"
        } else {
            "have the same name"
        };
        let line = format!(
            "{severity}[name-clash]: tools of {} {what}: {}",
            servers.join(" and "),
            names.join(", ")
        );
        print(format_args!("{}\n", inert(&line)))?;
    }
    let width =
        reports.iter().map(|report| report.label.chars().count().min(40)).max().unwrap_or(0);
    for (report, summary) in reports.iter().zip(summaries) {
        let way = if report.is_wrapped { "wrapped" } else { "direct " };
        print(format_args!("{:width$}  {way}  {summary}", inert(&report.label)))?;
    }
    let servers = counted(reports.len(), "server");
    let Some(tools) = whole.tools else {
        return print(format_args!("{servers}. Add --start to run them and check their tools."));
    };
    let (tools, tokens) = (counted(tools, "tool"), about(whole.costs.total()));
    print(format_args!("{servers}, with {tools} in all. They add {tokens} to a request."))?;
    if let Some(table) = whole.costs.dearest(DEAREST) {
        print(table)?;
    }
    if let Some(limit) = whole.max_tools {
        print(format_args!(
            "help: `toolwire serve --max-tools {limit}` stays within the limit on tools, \
             and lets the model search for the rest"
        ))?;
    }
    Ok(())
}

fn print_json(reports: &[Report], whole: &Whole<'_>) -> Result<(), Failure> {
    let findings =
        |found: &[Found]| found.iter().map(|found| json!(found.finding)).collect::<Vec<_>>();
    let server = |report: &Report| {
        let (state, reason) = match &report.state {
            State::NotStarted(reason) => ("not-started", Some(*reason)),
            State::Failed(cause) => ("failed", Some(&**cause)),
            State::Listed(_) => ("listed", None),
        };
        json!({"name": report.label, "address": report.address, "wrapped": report.is_wrapped, "state": state,
            "reason": reason, "tools": report.tools().map(Tools::len), "findings": findings(&report.found),
            "tokens": report.tokens})
    };
    let clash = |clash: &Clash<'_>| json!({"name": clash.name, "servers": clash.servers, "severity": clash.severity.as_str()});
    let all = json!({"servers": reports.iter().map(server).collect::<Vec<_>>(), "tools": whole.tools,
        "clashes": whole.clashes.iter().map(clash).collect::<Vec<_>>(), "findings": findings(&whole.limits),
        "tokens": whole.tools.is_some().then(|| whole.costs.total()), "costs": whole.costs.ranked(),
        "max_tools": whole.max_tools});
    print(serde_json::to_string_pretty(&all).map_err(io::Error::from)?)
}
