//! `toolwire check` and `toolwire explain`.

use std::collections::HashSet;

use toolwire::{Finding, Rule, Severity, Target};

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
    let options = args.source.limits.options().client_prefix(&args.client_prefix);

    let (mut found, mut tool_count) = (Vec::new(), 0);
    for (file, tools) in args.source.each()? {
        tool_count += tools.len();
        found.extend(
            tools
                .check(&all, &options)
                .into_iter()
                .map(|finding| Found { file: file.clone(), finding }),
        );
    }
    let table = table(&found, &all, tool_count);
    found.retain(|Found { finding, .. }| {
        let covers = |(rule, tool): &(Rule, Option<&str>)| {
            finding.rule() == *rule && (tool.is_none() || *tool == finding.tool())
        };
        finding.target().is_none_or(is_chosen) && !allowed.iter().any(covers)
    });
    match args.format {
        Format::Text => findings::print_text(&found, &table)?,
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

/// The table of how many tools each target takes. It ignores `--allow`, since allowing a rule does
/// not make a provider take a tool.
fn table(found: &[Found], targets: &[Target], tool_count: usize) -> String {
    let built_in: Vec<String> = Target::all().map(|target| target.name().to_owned()).collect();
    let mut names: Vec<&str> = targets.iter().map(Target::name).collect();
    names.sort_by_key(|name| built_in.iter().position(|known| known == name).unwrap_or(usize::MAX));
    let cell = |name: &&str| {
        let refuses = |found: &&Found| {
            found.finding.severity() == Severity::Error
                && found.finding.target().is_none_or(|own| own == *name)
        };
        let refused: HashSet<_> =
            found.iter().filter(refuses).map(|found| (&found.file, found.finding.tool())).collect();
        format!("  {name:<17}{:>5}", tool_count.saturating_sub(refused.len()))
    };
    let rows: Vec<String> = names.chunks(4).map(|row| row.iter().map(cell).collect()).collect();
    format!("Tools that each target takes as written, of {tool_count}:\n{}", rows.join("\n"))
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
