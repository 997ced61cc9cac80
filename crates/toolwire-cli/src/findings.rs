//! Prints findings for people. Findings with the same rule and message are shown as one.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io::Write;
use std::rc::Rc;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use indexmap::IndexMap;
use toolwire::adapters::inert;
use toolwire::{Finding, Rule, Severity};

use crate::failure::Failure;

pub(crate) struct Found {
    pub(crate) file: Rc<str>,
    /// A live server's list is no file that its author could open at a line.
    pub(crate) has_lines: bool,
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

/// Prints the findings, and gives how many there are of each severity, in words.
pub(crate) fn print_folded(found: &[Found]) -> Result<String, Failure> {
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
    Ok(format!("{errors}, {warnings}, {notes}"))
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

    /// The first finding's line and column, if they are of use.
    fn position(&self) -> Option<(usize, usize)> {
        self.first().line().zip(self.first().column()).filter(|_| self.0[0].has_lines)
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
        let escaped = |text: &str| inert(text).replace('%', "%25");
        let first = self.first();
        let level =
            if first.severity() == Severity::Note { "notice" } else { first.severity().as_str() };
        let file = escaped(&self.0[0].file).replace(':', "%3A").replace(',', "%2C");
        let place = self.position().map(|(line, column)| format!(",line={line},col={column}"));
        let lines = [first.message().to_owned(), self.label()].into_iter().chain(self.notes());
        let lines = lines.chain([format!("help: {}", first.help())]).map(|line| escaped(&line));
        let text = lines.collect::<Vec<_>>().join("%0A");
        format!("::{level} file={file}{},title={}::{text}", place.unwrap_or_default(), first.rule())
    }

    fn render(&self) -> String {
        let (first, file) = (self.first(), inert(&self.0[0].file));
        let level = match first.severity() {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            _ => Level::NOTE,
        };
        let title = level.primary_title(inert(first.message())).id(first.rule().as_str());
        let (title, label) = (Group::with_title(title), inert(&self.label()));
        let notes = self.notes().into_iter().map(|note| Level::NOTE.message(inert(&note)));
        let finish = |group| {
            Renderer::styled()
                .render(&[Group::elements(group, notes).element(Level::HELP.message(first.help()))])
        };
        let (Some(pieces), Some((line, column))) = (first.excerpt(), self.position()) else {
            return finish(title.element(Origin::path(&file)).element(Level::NOTE.message(label)));
        };
        let [before, marked, after] = pieces.map(|piece| inert(&piece.replace('\t', " ")));
        let (span, shown_column) =
            (before.len()..before.len() + marked.len(), before.chars().count() + 1);
        let snippet = Snippet::source([before, marked, after].concat())
            .path(&file)
            .line_start(line)
            .annotation(AnnotationKind::Primary.span(span).label(label));
        // The renderer counts the column from the start of the excerpt, which may lack the start
        // of a long line.
        let place = |column: usize| format!("{file}:{line}:{column}");
        finish(title.element(snippet)).replacen(&place(shown_column), &place(column), 1)
    }

    fn label(&self) -> String {
        let first = self.first();
        let Some(tool) = first.tool() else { return "in a request with all tools".to_owned() };
        let path = match self.position() {
            None if !first.path().is_empty() => format!(" {}", first.path()),
            _ => String::new(),
        };
        let detail = first.detail().map(|detail| format!(": {detail}"));
        format!("in `{tool}`{path}{}", detail.unwrap_or_default())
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
        // A target that treats the places differently is named once, under the worst.
        let mut judged = HashSet::new();
        for (severity, verdict) in verdicts {
            let targets: Vec<&str> = findings()
                .filter(|finding| finding.severity() == severity)
                .filter_map(Finding::target)
                .filter(|target| judged.insert(*target))
                .collect();
            notes
                .extend((!targets.is_empty()).then(|| format!("{verdict} {}", targets.join(", "))));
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
            let (tool, path) = (place.first().tool().unwrap_or_default(), place.first().path());
            match place.position() {
                Some((line, column)) => format!("`{tool}` at {line}:{column}"),
                None if path.is_empty() => format!("`{tool}`"),
                None => format!("`{tool}` at {path}"),
            }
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
