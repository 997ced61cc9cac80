//! Prints findings for people. Findings with the same rule and message are shown as one.

use std::cmp::Reverse;
use std::io::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use indexmap::{IndexMap, IndexSet};
use toolwire::{Finding, Rule, Severity};

use crate::failure::Failure;

pub(crate) struct Found {
    pub(crate) file: String,
    pub(crate) finding: Finding,
}

/// Findings with the same rule and message. Never empty, and the most severe comes first.
struct Fold<'a>(Vec<&'a Found>);

fn folded(found: &[Found]) -> Vec<Fold<'_>> {
    let mut groups: IndexMap<_, Vec<&Found>> = IndexMap::new();
    for one in found {
        groups.entry((one.finding.rule(), one.finding.message())).or_default().push(one);
    }
    let mut folds: Vec<Fold<'_>> = groups.into_values().map(Fold).collect();
    folds.iter_mut().for_each(|fold| fold.0.sort_by_key(|found| Reverse(found.finding.severity())));
    folds.sort_by_key(|fold| Reverse(fold.first().severity()));
    folds
}

pub(crate) fn print_text(found: &[Found], table: &str) -> Result<(), Failure> {
    let folds = folded(found);
    // `anstream` strips the colours unless this is a terminal, and honours NO_COLOR.
    let mut stdout = anstream::stdout().lock();
    folds.iter().try_for_each(|fold| writeln!(stdout, "{}\n", fold.render()))?;
    let count = |severity| {
        counted(
            folds.iter().filter(|fold| fold.first().severity() == severity).count(),
            severity.as_str(),
        )
    };
    let [errors, warnings, notes] = [Severity::Error, Severity::Warning, Severity::Note].map(count);
    Ok(writeln!(stdout, "{errors}, {warnings}, {notes}. {table}")?)
}

/// GitHub Actions' workflow commands, one for each place. GitHub shows only the first ten of each
/// severity, so repeats of a finding come last.
pub(crate) fn github(found: &[Found]) -> Vec<String> {
    let mut commands: Vec<(usize, String)> = Vec::new();
    for fold in folded(found) {
        commands.extend(fold.places().map(|place| place.command()).enumerate());
    }
    commands.sort_by_key(|(repeat, _)| *repeat);
    commands.into_iter().map(|(_, command)| command).collect()
}

impl<'a> Fold<'a> {
    fn first(&self) -> &Finding {
        &self.0[0].finding
    }

    /// The findings, grouped by their place.
    fn places(&self) -> impl Iterator<Item = Self> + use<'a> {
        let mut places: IndexMap<_, Vec<&Found>> = IndexMap::new();
        for &found in &self.0 {
            places
                .entry((&found.file, found.finding.tool(), found.finding.path()))
                .or_default()
                .push(found);
        }
        places.into_values().map(Fold)
    }

    fn command(&self) -> String {
        let escaped =
            |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let first = self.first();
        let level =
            if first.severity() == Severity::Note { "notice" } else { first.severity().as_str() };
        let file = escaped(&self.0[0].file).replace(':', "%3A").replace(',', "%2C");
        let place = first
            .line()
            .zip(first.column())
            .map(|(line, column)| format!(",line={line},col={column}"));
        let lines: Vec<String> =
            [first.message().to_owned(), self.label()].into_iter().chain(self.notes()).collect();
        let text = escaped(&format!("{}\nhelp: {}", lines.join("\n"), first.help()));
        format!("::{level} file={file}{},title={}::{text}", place.unwrap_or_default(), first.rule())
    }

    fn render(&self) -> String {
        let (first, file) = (self.first(), &*self.0[0].file);
        let level = match first.severity() {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            _ => Level::NOTE,
        };
        let title =
            Group::with_title(level.primary_title(first.message()).id(first.rule().as_str()));
        let group = match (first.excerpt(), first.line().zip(first.column())) {
            (Some([before, marked, after]), Some((line, column))) => {
                // The excerpt may lack the start of a long line, so pad it to keep the column
                // right.
                let before = format!(
                    "{}{before}",
                    " ".repeat(column.saturating_sub(before.chars().count() + 1))
                );
                let mark = AnnotationKind::Primary
                    .span(before.len()..before.len() + marked.len())
                    .label(self.label());
                let line = Snippet::source([&before, marked, after].concat()).line_start(line);
                title.element(line.path(file).annotation(mark))
            }
            _ => title.element(Origin::path(file)).element(
                Level::NOTE
                    .message(format!("{} {}", self.label(), first.path()).trim_end().to_owned()),
            ),
        };
        let notes = self.notes().into_iter().map(|note| Level::NOTE.message(note));
        Renderer::styled()
            .render(&[group.elements(notes).element(Level::HELP.message(first.help()))])
    }

    fn label(&self) -> String {
        match (self.first().tool(), self.first().detail()) {
            (None, _) => "in a request with all tools".to_owned(),
            (Some(tool), None) => format!("in `{tool}`"),
            (Some(tool), Some(detail)) => format!("in `{tool}`: {detail}"),
        }
    }

    fn notes(&self) -> Vec<String> {
        let findings = || self.0.iter().map(|found| &found.finding);
        let mut notes = Vec::new();
        let is_name = matches!(self.first().rule(), Rule::ToolName | Rule::PropertyName);
        let verdicts = [
            (Severity::Error, "refused by"),
            (
                Severity::Warning,
                if is_name { "perhaps refused by" } else { "dropped, or perhaps refused, by" },
            ),
            (Severity::Note, "probably harmless on"),
        ];
        for (severity, verdict) in verdicts {
            let targets: IndexSet<&str> = findings()
                .filter(|finding| finding.severity() == severity)
                .filter_map(Finding::target)
                .collect();
            notes.extend(
                (!targets.is_empty())
                    .then(|| format!("{verdict} {}", Vec::from_iter(targets).join(", "))),
            );
        }
        let mut quotes: IndexMap<&str, &str> = IndexMap::new();
        for (quote, target) in
            findings().filter_map(|finding| finding.provider_error().zip(finding.target()))
        {
            quotes.entry(quote).or_insert(target);
        }
        notes.extend(quotes.into_iter().map(|(quote, target)| format!("{target} says: {quote}")));
        notes.extend(self.repeats());
        notes
    }

    fn repeats(&self) -> Option<String> {
        const NAMED: usize = 3;
        let others: Vec<Self> = self.places().skip(1).collect();
        let name = |place: &Self| {
            let line = place
                .first()
                .line()
                .zip(place.first().column())
                .map(|(line, column)| format!(" at {line}:{column}"));
            format!("`{}`{}", place.first().tool().unwrap_or_default(), line.unwrap_or_default())
        };
        let named: Vec<String> = others.iter().take(NAMED).map(name).collect();
        let rest = (others.len() > NAMED)
            .then(|| format!(" and {}", counted(others.len() - NAMED, "more place")));
        (!others.is_empty())
            .then(|| format!("also in {}{}", named.join(", "), rest.unwrap_or_default()))
    }
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
