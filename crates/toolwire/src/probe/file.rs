//! Writes what an endpoint answered as a target file.

use std::fmt::Write;

use indexmap::IndexMap;

use super::samples::{Part, Question};
use super::survey::Survey;
use super::{Answer, Findings};
use crate::json::{Value, quoted};
use crate::schema::ConstraintKind;
use crate::targets::{Capabilities, NameRule};
use crate::util::inert;

const HEAD: &str = "\
# Written by `toolwire probe`. It can tell what is refused from what is taken, but not what is taken
# from what is honoured. So `hint` here only means that the request succeeded.
";

/// One fact of the file.
#[derive(Default)]
struct Entry {
    /// Its keys, each with its value in TOML.
    fields: Vec<(&'static str, String)>,
    error: Option<String>,
    note: Option<String>,
}

/// By key, such as `keywords.minimum`.
type Entries = IndexMap<String, Entry>;
type Answers<'a> = [&'a (Question, Answer)];

impl Findings<'_> {
    /// The target file, in TOML. `date` is today, as `YYYY-MM-DD`.
    pub fn file(&self, host: &str, date: &str) -> String {
        let (api, model) = (self.requests.api, &self.requests.model);
        let mut text = HEAD.to_owned();
        for question in self.unanswered() {
            _ = writeln!(text, "# No answer, and so no fact, for {}", inert(&question));
        }
        let subject = format!("{model} at {host}");
        let source = string(&format!("toolwire probe of {subject}, through {api}"));
        let (summary, date) = (string(&format!("{subject}, as probed")), string(date));
        _ = writeln!(text, "version = 1\nname = \"probed\"\nsummary = {summary}\ndate = {date}");
        _ = writeln!(text, "api = \"{api}\"");
        if self.tools.mode.is_strict {
            text += "strict = true\nfallback = \"portable\"\n";
        }
        let source = format!("where = {source}, date = {date}, confidence = \"recording\"");
        _ = writeln!(text, "sources.probe = {{ {source} }}");

        let (tools, mut output) = (entries(&self.tools), entries(&self.output));
        // An output inherits the facts of tools.
        output.retain(|key, own| tools.get(key).is_none_or(|other| other.fields != own.fields));
        // A rule for names is inherited part by part, so the parts that an output lacks are lifted.
        for (_, entry) in output.iter_mut().filter(|(key, _)| key.starts_with("names.")) {
            let is_unset = |key: &&str| !entry.fields.iter().any(|(own, _)| own == key);
            let unset: Vec<_> = NameRule::KEYS.into_iter().filter(is_unset).collect();
            entry.fields.extend(unset.into_iter().map(|key| (key, "false".to_owned())));
        }
        write_tables(&mut text, &tools, "");
        if !output.is_empty() || self.tools.mode.is_strict {
            text += "\n[output]\n";
            text += if self.tools.mode.is_strict { "fallback = false\n" } else { "" };
        }
        write_tables(&mut text, &output, "output.");
        text
    }
}

fn write_tables(text: &mut String, entries: &Entries, prefix: &str) {
    for (key, entry) in entries.iter().filter(|(key, _)| !key.contains('.')) {
        *text += &entry.line(key);
    }
    for table in Capabilities::TABLES {
        let own = entries.iter().filter_map(|(key, entry)| {
            Some(entry.line(key.strip_prefix(table)?.strip_prefix('.')?))
        });
        let lines: String = own.collect();
        if !lines.is_empty() {
            _ = write!(text, "\n[{prefix}{table}]\n{lines}");
        }
    }
}

impl Entry {
    fn of(key: &'static str, value: String) -> Self {
        Self { fields: vec![(key, value)], ..Self::default() }
    }

    fn line(&self, key: &str) -> String {
        let texts = [("error", &self.error), ("note", &self.note)].into_iter();
        let texts = texts.filter_map(|(key, text)| Some((key, string(text.as_ref()?))));
        let all = self.fields.iter().cloned().chain([("source", string("probe"))]).chain(texts);
        let fields: Vec<String> = all.map(|(key, value)| format!("{key} = {value}")).collect();
        let key = if key.starts_with('$') { string(key) } else { key.to_owned() };
        format!("{key} = {{ {} }}\n", fields.join(", "))
    }
}

fn entries(survey: &Survey) -> Entries {
    let mut by_key: IndexMap<&str, Vec<_>> = IndexMap::new();
    for pair in survey.answers.iter().filter(|(_, answer)| !answer.is_missing()) {
        for key in pair.0.written_keys() {
            by_key.entry(key).or_default().push(pair);
        }
    }
    let has_grammar =
        by_key.get("limits.repetitions").is_some_and(|all| first_error(all).is_some());
    let entry = |(key, answers): (&&str, &Vec<_>)| {
        let error = first_error(answers);
        let entry = match key.split_once('.') {
            None => formats(answers),
            Some(("names", _)) => names(answers),
            Some(("limits", _)) => limit(answers),
            _ if error.is_some() => Entry::of("verdict", string("rejected")),
            // The limit on repetitions holds only for the keywords that are enforced.
            Some(("keywords", keyword)) if has_grammar && is_repeating(keyword) => Entry {
                note: Some("A large bound is refused, which points to a grammar.".to_owned()),
                ..Entry::of("verdict", string("enforced"))
            },
            _ => Entry::of("verdict", string("hint")),
        };
        (key.to_string(), Entry { error, ..entry })
    };
    let mut entries: Entries = by_key.iter().map(entry).collect();
    // This is an output's, since a refusal of the plainest tool ends the probe.
    if let Some(error) = survey.plainest.refusal() {
        let json = Entry {
            error: Some(error.to_owned()),
            note: Some("A schema is refused. The plain JSON mode was not tried.".to_owned()),
            ..Entry::of("value", string("json"))
        };
        entries.insert("mode".to_owned(), json);
    }
    entries
}

fn is_repeating(keyword: &str) -> bool {
    use ConstraintKind::{MaxItems, MaxLength, MinItems, MinLength, Pattern};
    let kind = ConstraintKind::from_name(keyword);
    matches!(kind, Some(MinLength | MaxLength | MinItems | MaxItems | Pattern))
}

fn first_error(answers: &Answers<'_>) -> Option<String> {
    answers.iter().find_map(|(_, answer)| answer.refusal()).map(str::to_owned)
}

/// The parts that were taken, or those that were refused.
fn parts<'a>(answers: &'a Answers<'a>, are_taken: bool) -> impl Iterator<Item = &'a Part> {
    let chosen = answers.iter().filter(move |(_, answer)| (*answer == Answer::Taken) == are_taken);
    chosen.map(|(question, _)| &question.part)
}

fn count<'a>(mut parts: impl Iterator<Item = &'a Part>) -> Option<usize> {
    parts.find_map(|part| if let Part::Count(count) = part { Some(*count) } else { None })
}

fn words<'a>(parts: impl Iterator<Item = &'a Part>) -> Vec<String> {
    let word = |part: &Part| if let Part::Word(word) = part { Some(string(word)) } else { None };
    parts.filter_map(word).collect()
}

fn formats(answers: &Answers<'_>) -> Entry {
    match first_error(answers) {
        None => Entry::of("value", string("any")),
        Some(_) => Entry::of("value", format!("[{}]", words(parts(answers, true)).join(", "))),
    }
}

fn limit(answers: &Answers<'_>) -> Entry {
    match count(parts(answers, false)) {
        Some(refused) => Entry::of("value", (refused - 1).to_string()),
        None => Entry {
            note: count(parts(answers, true)).map(|most| format!("Asked up to {most}.")),
            ..Entry::of("value", string("none"))
        },
    }
}

fn names(answers: &Answers<'_>) -> Entry {
    let inside = |are_taken| -> String {
        let own = |part: &Part| if let Part::Inside(one) = part { Some(*one) } else { None };
        parts(answers, are_taken).filter_map(own).collect()
    };
    let first = |are_taken| -> String {
        let own = |part: &Part| if let Part::First(one) = part { Some(*one) } else { None };
        parts(answers, are_taken).filter_map(own).collect()
    };
    let (refused, reserved) = (inside(false), words(parts(answers, false)));
    let mut fields = Vec::new();
    // An endpoint that refuses a letter with an accent has a list of the characters that it takes.
    if !refused.is_ascii() {
        let hyphen = if inside(true).contains('-') { "-" } else { "" };
        let others = inside(true).replace('-', "");
        fields.push(("characters", string(&format!("A-Za-z0-9_{others}{hyphen}"))));
    } else if !refused.is_empty() {
        // Not `string`, which would turn a line break into two other characters.
        fields.push(("refused", Value::from(refused).to_string()));
    }
    if !first(false).is_empty() {
        fields.push(("first", string(&format!("A-Za-z{}", first(true).replace('1', "0-9")))));
    }
    fields.extend(count(parts(answers, false)).map(|length| ("length", (length - 1).to_string())));
    if !reserved.is_empty() {
        fields.push(("reserved", format!("[{}]", reserved.join(", "))));
    }
    Entry { fields, ..Entry::default() }
}

/// A string in TOML. Once the text has no control characters, JSON's quoting is also TOML's.
fn string(text: &str) -> String {
    quoted(&inert(text)).to_string()
}
