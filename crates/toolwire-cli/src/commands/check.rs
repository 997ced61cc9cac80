//! `toolwire check` and `toolwire explain`.

use std::collections::HashSet;
use std::fmt;
use std::rc::Rc;

use serde::Serialize;
use toolwire::adapters::{check_each, inert, join_tools};
use toolwire::{Finding, Rule, Severity, Target};

use super::print;
use crate::args::{CheckArgs, ExplainArgs, Format};
use crate::costs::{Cost, Costs, DEAREST, about};
use crate::failure::{Failure, Status};
use crate::findings::{self, Found, counted};
use crate::judge::Judge;

pub(crate) fn check(args: &CheckArgs) -> Result<Status, Failure> {
    let judge = Judge::new(&args.judge, None)?;
    // The text ends with a table of all targets. Most are never behind a given client.
    let shows_all = args.judge.format == Format::Text && judge.client.is_none();
    let others = Target::all().filter(|target| shows_all && !judge.is_chosen(target.name()));
    let all: Vec<Target> = judge.targets.iter().cloned().chain(others).collect();
    let is_live = args.source.server.is_given();
    let prefix = judge.prefix(args.server_name.as_deref()).unwrap_or_default();
    let options = args.source.limits.options().client_prefix(&prefix);

    // The sources go into one request, so their names and their limits are judged together.
    let (mut lists, mut files) = (Vec::new(), Vec::new());
    let (mut servers, mut costs) = (Vec::new(), Costs::default());
    for (name, tools) in args.source.each()? {
        files.extend(std::iter::repeat_n(Rc::<str>::from(&*name), tools.len()));
        servers.push(Server { tools: tools.len(), tokens: costs.add(&name, &tools), name });
        lists.push(tools);
    }
    let tools = join_tools(lists);
    let (mut found, mut table) = (Vec::new(), Table::new(&all, tools.len()));
    check_each(&tools, &all, &options, |position, finding| {
        table.count(position, &finding);
        if judge.counts(&finding) {
            let file = files[position.unwrap_or(0)].clone();
            found.push(Found { file, has_lines: !is_live, finding });
        }
    });
    match args.judge.format {
        Format::Text => {
            print(format!("{}. {table}", findings::print_folded(&found)?))?;
            print_costs(&servers, &costs, if args.tokens { usize::MAX } else { DEAREST })?;
        }
        Format::Github => findings::github(&found).iter().try_for_each(print)?,
        Format::Json => {
            let rows: Vec<&Finding> = found.iter().map(|found| &found.finding).collect();
            // Programs take each row of the plain list for a finding, so it has no room for more.
            let text = if args.tokens {
                let (tokens, costs) = (costs.total(), costs.ranked());
                serde_json::to_string_pretty(&Report { findings: rows, servers, tokens, costs })
            } else {
                serde_json::to_string_pretty(&rows)
            };
            print(text.map_err(std::io::Error::from)?)?;
        }
    }
    Ok(judge.status(found.iter().map(|found| found.finding.severity())))
}

/// What `--format json --tokens` prints.
#[derive(Serialize)]
struct Report<'a> {
    findings: Vec<&'a Finding>,
    servers: Vec<Server>,
    tokens: usize,
    costs: Vec<&'a Cost>,
}

/// One source of tools.
#[derive(Serialize)]
struct Server {
    name: String,
    tools: usize,
    tokens: usize,
}

fn print_costs(servers: &[Server], costs: &Costs, dearest: usize) -> Result<(), Failure> {
    print(format_args!("\nThe tools add {} to a request.", about(costs.total())))?;
    if servers.len() > 1 {
        for Server { name, tools, tokens } in servers {
            print(format_args!("{tokens:>8}  {}, with {}", inert(name), counted(*tools, "tool")))?;
        }
    }
    costs.dearest(dearest).into_iter().try_for_each(print)
}

/// How many tools each target takes. It ignores `--allow`, since allowing a rule does not make a
/// provider take a tool.
struct Table<'a> {
    /// Each target, with the positions of the tools that it refuses.
    refused: Vec<(&'a str, HashSet<usize>)>,
    tool_count: usize,
}

impl<'a> Table<'a> {
    fn new(targets: &'a [Target], tool_count: usize) -> Self {
        let mut refused: Vec<_> = targets.iter().map(|one| (one.name(), HashSet::new())).collect();
        let rank = |name: &str| Target::all().position(|known| known.name() == name);
        refused.sort_by_key(|(name, _)| rank(name).unwrap_or(usize::MAX));
        Self { refused, tool_count }
    }

    fn count(&mut self, position: Option<usize>, finding: &Finding) {
        for (name, refused) in &mut self.refused {
            if finding.severity() == Severity::Error
                && finding.target().is_none_or(|own| own == *name)
            {
                refused.extend(position);
            }
        }
    }
}

impl fmt::Display for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tools that each target takes as written, of {}:", self.tool_count)?;
        for row in self.refused.chunks(4) {
            writeln!(f)?;
            for (name, refused) in row {
                write!(f, "  {name:<17}{:>5}", self.tool_count - refused.len())?;
            }
        }
        Ok(())
    }
}

pub(crate) fn explain(args: &ExplainArgs) -> Result<Status, Failure> {
    match args.rule.as_deref().map(str::parse::<Rule>).transpose()? {
        Some(rule) => {
            print(format_args!("{rule}\n\n{}\n\nTo fix it, {}.", rule.meaning(), rule.fix()))?
        }
        None => Rule::all().try_for_each(print)?,
    }
    Ok(Status::Done)
}
