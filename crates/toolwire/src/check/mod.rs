//! Which providers will refuse a tool as it is written, and why.
//!
//! [`features`] and [`flaws`] list what a tool uses, without knowing any target. Each target's file
//! then gives its verdicts, which are the same ones that lowering acts on.

mod features;
mod finding;
mod flaws;
mod rule;

use foldhash::HashSet;

use crate::diagnostics::Error;
use crate::json::Value;
use crate::lower::{Budget, SchemaCounts};
use crate::options::Options;
use crate::schema::Draft;
use crate::source::{Declaration, Function};
use crate::targets::{Capabilities, Fact, NameKind, Objection, Quota, Structure, Target};
use crate::util::{Span, Text};
use features::{Feature, Mark, at_key};
pub use finding::{Finding, Severity};
use flaws::{Analysis, Flaw};
pub use rule::Rule;

/// Reports each finding as it is made, with the position of its tool. One about all tools together
/// has none.
pub(crate) fn check(
    declarations: &[Declaration],
    targets: &[Target],
    options: &Options,
    mut report: impl FnMut(Option<usize>, Finding),
) {
    let mut names = HashSet::default();
    let mut all_counts: Vec<(&Function, SchemaCounts)> = Vec::new();
    for (position, declaration) in declarations.iter().enumerate() {
        match declaration {
            Declaration::Function(function) => {
                let analysis = analyse(function, options, !names.insert(function.full_name()));
                for finding in judge(function, &analysis, targets) {
                    report(Some(position), finding);
                }
                all_counts.push((function, analysis.counts));
            }
            Declaration::Broken(error) => report(Some(position), broken(error)),
            Declaration::BuiltIn(_) => {}
        }
    }
    let totals = targets.iter().flat_map(|target| budgets(&all_counts, target));
    totals.for_each(|finding| report(None, finding));
}

fn analyse(function: &Function, options: &Options, is_duplicate: bool) -> Analysis {
    let (schema, tool) = (function.parameters.written(), function.declared());
    // A tool may leave its parameters out.
    let mut analysis =
        if schema.span.len() == 0 { Analysis::default() } else { Analysis::of(schema, options) };
    let own = (schema.span.len() > 0).then(|| features::of_schema(schema));
    analysis.features.extend(own.into_iter().flatten());

    // An OpenAPI operation has no `name` field, so its findings point at its schema.
    let at_field = |key| if tool.has("name") { at_key(tool, key) } else { Mark::Key(schema.span) };
    if schema.span.len() == 0 && function.origin.is_none() && tool.has("name") {
        analysis.flaw(
            Rule::MissingSchema,
            Severity::Warning,
            at_field("name"),
            "a tool has no schema",
        );
    }
    let mut add = |fact, rule, place, message: &str| {
        analysis.features.push(Feature::new(fact, rule, place, message))
    };
    let name = format!("{}{}", options.client_prefix, function.prefixed_name());
    add(
        Fact::Name(NameKind::Tool, name.into()),
        Rule::ToolName,
        at_field("name"),
        "a tool's name is not allowed",
    );
    match function.description.as_deref().map(|text| text.encode_utf16().count()) {
        Some(0) => add(
            Fact::Structure(Structure::EmptyDescription),
            Rule::EmptyDescription,
            at_field("description"),
            "a description is empty",
        ),
        Some(length) => add(
            Fact::Limit(Quota::DescriptionLength, length),
            Rule::OverLimit,
            at_field("description"),
            "a description is too long",
        ),
        None => {}
    }
    for (limit, count) in analysis.counts.counts() {
        add(
            Fact::Limit(limit, count),
            Rule::OverLimit,
            Mark::Key(schema.span),
            &format!("a schema is past the limit on {limit}"),
        );
    }
    if is_duplicate {
        analysis.flaw(
            Rule::DuplicateTool,
            Severity::Warning,
            at_field("name"),
            "an earlier tool has the same name",
        );
    }
    if let Some((_, output)) =
        function.fields.iter().find(|(key, _)| matches!(&**key, "outputSchema" | "output_schema"))
    {
        analyse_output(output, options, &mut analysis);
    }
    analysis
}

/// An output schema is for the MCP client and never reaches a provider, so its flaws are at most
/// warnings.
fn analyse_output(output: &Value, options: &Options, analysis: &mut Analysis) {
    let flaws = Analysis::of(output, options).flaws.into_iter();
    analysis.flaws.extend(
        flaws.map(|fault| Flaw { severity: fault.severity.min(Severity::Warning), ..fault }),
    );
    if Draft::of(output) != Draft::V2020 {
        analysis.flaw(
            Rule::OutputSchema,
            Severity::Warning,
            at_key(output, "$schema"),
            "an output schema is in an older draft",
        );
    }
    if output["type"].text() != "object" {
        analysis.flaw(
            Rule::OutputSchema,
            Severity::Warning,
            at_key(output, "type"),
            "an output schema is not of type `object`",
        );
    }
}

fn judge(function: &Function, analysis: &Analysis, targets: &[Target]) -> Vec<Finding> {
    let mut findings: Vec<Finding> =
        analysis.flaws.iter().map(|fault| located(function, fault)).collect();
    for target in targets {
        let fallback = fallback(function, target);
        let capabilities = fallback.as_ref().unwrap_or(target).tool_capabilities();
        for Feature { fact, rule, place, message, is_doubtful } in &analysis.features {
            if let Some(objection) = capabilities.objection(fact) {
                let fault = Flaw {
                    rule: *rule,
                    severity: severity(&objection).min(if *is_doubtful {
                        Severity::Warning
                    } else {
                        Severity::Error
                    }),
                    detail: capabilities.detail(fact),
                    place: *place,
                    message: message.clone(),
                };
                let provider_error = objection.error.map(str::to_owned);
                findings.push(Finding {
                    target: Some(target.name().to_owned()),
                    provider_error,
                    help: rule.fix_for(fact),
                    ..located(function, &fault)
                });
            }
        }
    }
    // Remove duplicates: a definition may be visited several times, and one place may go against
    // two facts that share a rule.
    findings.sort_by_key(|finding| (finding.order, std::cmp::Reverse(finding.severity)));
    let mut seen = HashSet::default();
    findings.retain(|finding| {
        seen.insert((
            finding.rule,
            finding.target.clone(),
            finding.path.clone(),
            finding.message.clone(),
        ))
    });
    findings
}

/// The target to judge a tool by in place of a strict one, if the tool says `"strict": false`.
fn fallback(function: &Function, target: &Target) -> Option<Target> {
    let name = target
        .tool_capabilities()
        .fallback
        .as_ref()
        .filter(|_| function.declared()["strict"].as_bool() == Some(false))?;
    Target::named(name).ok()
}

fn severity(objection: &Objection<'_>) -> Severity {
    match (objection.is_refused, objection.is_cautious) {
        (true, false) => Severity::Error,
        (true, true) => Severity::Warning,
        (false, false) if objection.loses_meaning => Severity::Warning,
        (false, _) => Severity::Note,
    }
}

fn budgets(tools: &[(&Function, SchemaCounts)], target: &Target) -> Vec<Finding> {
    let capabilities: &Capabilities = target.tool_capabilities();
    let strict = tools.iter().filter(|(function, _)| fallback(function, target).is_none());
    let budget = strict.fold(Budget::default(), |budget, (_, counts)| budget.with(counts));
    let totals = [(Quota::Tools, tools.len())].into_iter().chain(budget.totals());
    let finding = |(limit, total): (Quota, usize)| {
        let objection = capabilities.objection(&Fact::Limit(limit, total))?;
        let message = format!(
            "together the tools are past the limit on {limit}: {total}, where {} are taken",
            capabilities.limit(limit)
        );
        let (target, provider_error) =
            (Some(target.name().to_owned()), objection.error.map(str::to_owned));
        Some(Finding {
            target,
            provider_error,
            ..unplaced(Rule::RequestBudget, Severity::Warning, message)
        })
    };
    totals.filter_map(finding).collect()
}

fn located(function: &Function, fault: &Flaw) -> Finding {
    let (Mark::Key(span) | Mark::Value(span)) = fault.place;
    let span = if span.len() == 0 { function.parameters.written().span } else { span };
    let mark = |text: &Text| match fault.place {
        Mark::Key(_) => (text.clone(), key_before(text, span).unwrap_or(span)),
        Mark::Value(_) => (text.clone(), span),
    };
    let mark = function.source.text().map(mark);
    Finding {
        position: mark.as_ref().and_then(|(_, span)| function.source.position(span.start as usize)),
        tool: Some(function.full_name()),
        detail: fault.detail.clone(),
        path: function.source.path_to(span),
        order: (span.start, matches!(fault.place, Mark::Value(_))),
        mark,
        ..unplaced(fault.rule, fault.severity, fault.message.clone())
    }
}

/// The span of the key before a value. It is searched for in the text, because only values have
/// spans.
fn key_before(text: &str, value: Span) -> Option<Span> {
    let written = text.get(..value.start as usize)?.trim_end().strip_suffix(':')?.trim_end();
    let start = match written.chars().next_back()? {
        quote @ ('"' | '\'') => written.strip_suffix(quote)?.rfind(quote)?,
        _ => written.trim_end_matches(|c: char| !c.is_whitespace() && !"{[,".contains(c)).len(),
    };
    Some(Span::new(start, written.len()))
}

fn broken(error: &Error) -> Finding {
    Finding {
        tool: error.tool().map(Text::copy),
        path: error.path().unwrap_or_default().to_owned(),
        position: error.line().zip(error.column()),
        ..unplaced(Rule::BrokenSchema, Severity::Error, error.feedback())
    }
}

fn unplaced(rule: Rule, severity: Severity, message: String) -> Finding {
    Finding {
        rule,
        severity,
        message,
        detail: None,
        help: rule.fix(),
        tool: None,
        target: None,
        path: String::new(),
        provider_error: None,
        order: (0, false),
        mark: None,
        position: None,
    }
}
