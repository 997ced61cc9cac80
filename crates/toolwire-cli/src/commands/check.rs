//! `toolwire check` and `toolwire explain`.

use std::collections::HashSet;
use std::fmt;
use std::rc::Rc;

use toolwire::adapters::check_each;
use toolwire::{Finding, Rule, Severity, Target, Tools};

use super::print;
use crate::args::{CheckArgs, ExplainArgs, FailOn, Format};
use crate::failure::{Failure, Status};
use crate::findings::{self, Found};
use crate::input::load_target;

pub(crate) fn check(args: &CheckArgs) -> Result<Status, Failure> {
    let (chosen, allowed) = (targets(args)?, allowances(&args.allow)?);
    let is_chosen = |name: &str| chosen.iter().any(|target| target.name() == name);
    // The text ends with a table of all targets.
    let others =
        Target::all().filter(|target| args.format == Format::Text && !is_chosen(target.name()));
    let all: Vec<Target> = chosen.iter().cloned().chain(others).collect();
    let is_live = args.source.server.is_given();
    let options = args.source.limits.options().client_prefix(&args.client_prefix);

    // The sources go into one request, so their names and their limits are judged together.
    let (mut tools, mut files) = (Tools::new(), Vec::new());
    for (file, more) in args.source.each()? {
        files.extend(std::iter::repeat_n(Rc::<str>::from(file), more.len()));
        tools = tools.join(more);
    }
    let (mut found, mut table) = (Vec::new(), Table::new(&all, tools.len()));
    check_each(&tools, &all, &options, |position, finding| {
        table.count(position, &finding);
        let covers = |(rule, tool): &(Rule, Option<&str>)| {
            finding.rule() == *rule && (tool.is_none() || *tool == finding.tool())
        };
        if finding.target().is_none_or(is_chosen) && !allowed.iter().any(covers) {
            let file = files[position.unwrap_or(0)].clone();
            found.push(Found { file, has_lines: !is_live, finding });
        }
    });
    match args.format {
        Format::Text => findings::print_text(&found, &table.to_string())?,
        Format::Github => findings::github(&found).iter().try_for_each(print)?,
        Format::Json => {
            let rows: Vec<&Finding> = found.iter().map(|found| &found.finding).collect();
            print(serde_json::to_string_pretty(&rows).map_err(std::io::Error::from)?)?;
        }
    }
    let least = match args.fail_on {
        FailOn::Error => Severity::Error,
        FailOn::Warning => Severity::Warning,
        FailOn::Note => Severity::Note,
        FailOn::Never => return Ok(Status::Done),
    };
    Ok(Status::unless(found.iter().any(|found| found.finding.severity() >= least)))
}

fn targets(args: &CheckArgs) -> Result<Vec<Target>, Failure> {
    let mut targets: Vec<Target> =
        args.model.iter().map(|model| Target::for_model(model)).collect();
    let defaults = ["openai", "anthropic", "gemini"]
        .into_iter()
        .filter(|_| args.target.is_empty() && args.model.is_empty());
    for name in args.target.iter().map(String::as_str).chain(defaults) {
        targets.extend(if name == "all" {
            Target::all().collect()
        } else {
            vec![load_target(name)?]
        });
    }
    let mut seen = HashSet::new();
    targets.retain(|target| seen.insert(target.name().to_owned()));
    Ok(targets)
}

/// `RULE` or `RULE:TOOL`.
fn allowances(texts: &[String]) -> Result<Vec<(Rule, Option<&str>)>, Failure> {
    let split = texts.iter().map(|text| {
        text.split_once(':').map_or((&**text, None), |(rule, tool)| (rule, Some(tool)))
    });
    split.map(|(rule, tool)| Ok((rule.parse()?, tool))).collect()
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
