//! The questions that have yes or no for an answer. `samples.jsonc` lists them.

use std::fmt;
use std::sync::LazyLock;

use super::request::{TrialTool, closed_object};
use crate::api::common::request::merged;
use crate::json::{Value, data_file, quoted};
use crate::schema::PatternFeature;
use crate::targets::{Fact, NameKind, Quota, Structure};
use crate::util::Text;

pub(super) static DATA: LazyLock<Value> =
    LazyLock::new(|| data_file(include_str!("samples.jsonc")));

pub(super) static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let listed = DATA["samples"].items().iter().filter_map(Sample::listed);
    let formats = DATA["formats"].members().iter().flat_map(|(base, names)| {
        names.items().iter().map(move |name| Sample::of_format(base, name.text()))
    });
    listed
        .chain(NameKind::ALL.iter().flat_map(|kind| Sample::of_names(*kind)))
        .chain(formats)
        .collect()
});

/// One thing that an endpoint takes or refuses.
#[derive(Clone)]
pub(super) struct Question {
    /// Its key in a target file, such as `keywords.minimum`.
    pub(super) key: Text,
    /// Which part of that key it is about, where there are several.
    pub(super) part: Part,
    /// The same, as a target is asked about it.
    pub(super) fact: Fact,
    /// The part of `samples.jsonc` that it was read from.
    pub(super) row: &'static Value,
    /// The keys of the questions that must have been answered with yes.
    pub(super) needs: Vec<&'static str>,
}

/// Which of the questions under one key is meant.
#[derive(Clone, PartialEq)]
pub(super) enum Part {
    /// The key has only one.
    Whole,
    /// A format, or a name.
    Word(Text),
    /// A character inside a name.
    Inside(char),
    /// A character at the start of a name.
    First(char),
    /// So many of what a limit counts, or a name of this length.
    Count(usize),
}

impl Question {
    pub(super) fn of_row(row: &'static Value, part: Part, fact: Fact) -> Self {
        let needs = row["needs"].items().iter().map(Value::text).collect();
        Self { key: row["fact"].text().into(), part, fact, row, needs }
    }

    /// Whether it takes a large request, which a small or slow model may fail to answer.
    pub(super) fn is_large(&self) -> bool {
        self.row.has("most")
    }

    /// The keys that its answer is written under.
    pub(super) fn written_keys(&self) -> Vec<&str> {
        match self.row.get("keys") {
            Some(keys) => keys.items().iter().map(Value::text).collect(),
            None => vec![&self.key],
        }
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = self.written_keys()[0];
        match &self.part {
            Part::Whole => write!(f, "{key}"),
            Part::Word(word) => write!(f, "{key} {}", quoted(word)),
            Part::Inside(character) => write!(f, "{key} with {character:?}"),
            Part::First(character) => write!(f, "{key} that starts with {character:?}"),
            Part::Count(count) => write!(f, "{key} of {count}"),
        }
    }
}

pub(super) struct Sample {
    pub(super) question: Question,
    place: Place,
}

enum Place {
    /// A property of a schema that samples share. Without a name it gets a number.
    Property { name: Option<Text>, schema: Value },
    /// A schema of its own.
    Root(Value),
    /// A tool of its own, which no output can stand for.
    Tool(TrialTool),
}

impl Sample {
    fn listed(row: &'static Value) -> Option<Self> {
        let (part, fact) = match row["fact"].text().split_once('.')? {
            ("keywords", name) => (Part::Whole, Fact::Keyword(name.into())),
            ("structure", name) => (Part::Whole, Fact::Structure(Structure::from_name(name)?)),
            ("patterns", name) => (Part::Whole, Fact::Pattern(PatternFeature::from_name(name)?)),
            // A limit here only asks whether there can be two.
            (_, name) => (Part::Count(2), Fact::Limit(Quota::from_name(name)?, 2)),
        };
        let place = if let Some(schema) = row.get("whole") {
            Place::Root(schema.clone())
        } else if let Some(tool) = row.get("tool") {
            Place::Tool(TrialTool { description: tool["description"].text().into(), ..plainest() })
        } else {
            let removed: Vec<&str> = row["without"].items().iter().map(Value::text).collect();
            let schema = merged(&base(row["on"].text()).without(&removed), &row["with"]);
            Place::Property { name: None, schema }
        };
        Some(Self { question: Question::of_row(row, part, fact), place })
    }

    fn of_format(on: &str, name: &'static str) -> Self {
        let question = Question {
            key: "formats".into(),
            part: Part::Word(name.into()),
            fact: Fact::Format { name: name.into(), is_on_string: on == "string" },
            row: &DATA["formats"],
            needs: vec!["keywords.format"],
        };
        let schema = base(on).with("format", name.into());
        Self { question, place: Place::Property { name: None, schema } }
    }

    fn of_names(kind: NameKind) -> impl Iterator<Item = Self> {
        let row = &DATA["names"][kind.as_str()];
        let inside = row["inside"].text().chars().map(|c| (Part::Inside(c), format!("a{c}b")));
        let first = row["first"].text().chars().map(|c| (Part::First(c), format!("{c}a")));
        let words = row["words"].items().iter().map(Value::text);
        let words = words.map(|word| (Part::Word(word.into()), word.to_owned()));
        inside.chain(first).chain(words).map(move |(part, name)| {
            let name = Text::from(name);
            let question = Question {
                key: format!("names.{kind}").into(),
                part,
                fact: Fact::Name(kind, name.clone()),
                row,
                needs: if kind == NameKind::Enum { vec!["keywords.enum"] } else { Vec::new() },
            };
            let place = match kind {
                NameKind::Tool => Place::Tool(TrialTool { name, ..plainest() }),
                NameKind::Property => Place::Property { name: Some(name), schema: base("string") },
                NameKind::Enum => {
                    let schema = base("string").with("enum", Value::array([name.into()]));
                    Place::Property { name: None, schema }
                }
            };
            Self { question, place }
        })
    }

    pub(super) fn is_only_for_tools(&self) -> bool {
        matches!(self.place, Place::Tool(_))
    }

    pub(super) fn can_share_a_schema(&self) -> bool {
        matches!(self.place, Place::Property { .. })
    }
}

/// The plain schema of this name in `samples.jsonc`, or an empty one.
pub(super) fn base(name: &str) -> Value {
    DATA["bases"].get(name).cloned().unwrap_or_else(Value::empty_object)
}

/// The tool that every endpoint with tools must take.
pub(super) fn plainest() -> TrialTool {
    TrialTool::new(closed_object([("a".into(), base("string"))]))
}

/// The tools that carry these samples in one request.
pub(super) fn tools_for(samples: &[&Sample]) -> Vec<TrialTool> {
    let (mut tools, mut properties, mut root) = (Vec::new(), Vec::new(), Value::empty_object());
    for (number, sample) in samples.iter().enumerate() {
        let numbered = Text::from(format!("p{number}"));
        match &sample.place {
            Place::Property { name, schema } => {
                properties.push((name.clone().unwrap_or(numbered), schema.clone()));
                root = merged(&root, &sample.question.row["root"]);
            }
            Place::Root(schema) => {
                tools.push(TrialTool { name: numbered, ..TrialTool::new(schema.clone()) })
            }
            Place::Tool(tool) if matches!(sample.question.fact, Fact::Name(..)) => {
                tools.push(tool.clone())
            }
            Place::Tool(tool) => tools.push(TrialTool { name: numbered, ..tool.clone() }),
        }
    }
    if !properties.is_empty() {
        tools.push(TrialTool::new(merged(&closed_object(properties), &root)));
    }
    tools
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A misspelt fact in the data would be skipped without a word.
    #[test]
    fn every_row_is_read_and_every_feature_has_a_sample() {
        let has = |key: &str| SAMPLES.iter().any(|sample| sample.question.key == key);
        let rows = DATA["samples"].items().iter().chain(DATA["counts"].items());
        let needed = rows.flat_map(|row| row["needs"].items()).map(|key| key.text().to_owned());
        let listed = DATA["samples"].items().iter().map(|row| row["fact"].text().to_owned());
        // Only clients mind these, and no request could show that one does.
        let of_clients = [
            Structure::NullAmongBranches,
            Structure::RequiredAfterOptional,
            Structure::DescribedUntypedNode,
        ];
        let structures = Structure::ALL.iter().filter(|one| !of_clients.contains(one));
        let structures = structures.map(|name| format!("structure.{name}"));
        let patterns = PatternFeature::names().map(|name| format!("patterns.{name}"));
        let all = needed.chain(listed).chain(structures).chain(patterns);
        assert_eq!(all.filter(|key| !has(key)).collect::<Vec<_>>(), [""; 0]);
    }
}
