//! The questions that have a number for an answer, such as how deep a schema may be.

use super::request::{Mode, TrialTool, closed_object};
use super::samples::{DATA, Part, Question, base, plainest};
use crate::json::Value;
use crate::schema::shape::Role;
use crate::targets::{Fact, NameKind, Quota};
use crate::util::Text;

pub(super) struct Count {
    row: &'static Value,
    counted: Counted,
    /// A number that is known to be taken.
    pub(super) known: usize,
    /// The highest number that is asked.
    pub(super) most: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Counted {
    NameLength(NameKind),
    Limit(Quota),
}

impl Count {
    pub(super) fn all(mode: Mode) -> impl Iterator<Item = Self> {
        let holds = move |condition: &Value| match condition.text() {
            "strict" => mode.is_strict,
            _ => mode.role == Role::Tool,
        };
        let rows = DATA["counts"].items().iter();
        rows.filter(move |row| row["only"].items().iter().all(holds)).filter_map(|row| {
            let counted = match row["fact"].text().split_once('.')? {
                ("names", kind) => Counted::NameLength(NameKind::from_name(kind)?),
                (_, name) => Counted::Limit(Quota::from_name(name)?),
            };
            let (known, most) = (row["known"].as_count()?, row["most"].as_count()?);
            Some(Self { row, counted, known, most })
        })
    }

    pub(super) fn question(&self, count: usize) -> Question {
        let fact = match self.counted {
            Counted::NameLength(kind) => Fact::Name(kind, letters(count)),
            Counted::Limit(Quota::Repetitions) => Fact::Bound("maxLength".into(), count),
            Counted::Limit(quota) => Fact::Limit(quota, count),
        };
        Question::of_row(self.row, Part::Count(count), fact)
    }

    /// Strict tools have a lower limit of their own, so the limit on all tools is asked without any.
    pub(super) fn mode(&self, mode: Mode) -> Mode {
        Mode { is_strict: mode.is_strict && self.counted != Counted::Limit(Quota::Tools), ..mode }
    }

    /// Tools that have `count` of the thing.
    pub(super) fn tools(&self, count: usize) -> Vec<TrialTool> {
        let names = || (0..count).map(|number| Text::from(format!("p{number}")));
        let many = |kind: &str| closed_object(names().map(|name| (name, base(kind))));
        let holding = |schema: Value| closed_object([("a".into(), schema)]);
        let number = Value::integer(count as u64);
        let quota = match self.counted {
            Counted::NameLength(NameKind::Tool) => {
                return vec![TrialTool { name: letters(count), ..plainest() }];
            }
            Counted::NameLength(_) => {
                return vec![TrialTool::new(closed_object([(letters(count), base("string"))]))];
            }
            Counted::Limit(quota) => quota,
        };
        let schema = match quota {
            Quota::Tools | Quota::StrictTools => {
                return names().map(|name| TrialTool { name, ..plainest() }).collect();
            }
            Quota::DescriptionLength => {
                let description: String = "Test it".chars().cycle().take(count).collect();
                return vec![TrialTool { description: description.into(), ..plainest() }];
            }
            Quota::ObjectDepth => (0..count).fold(base("string"), |inner, _| holding(inner)),
            // The root and the string are two of the levels.
            Quota::SchemaDepth => holding(
                (2..count).fold(base("string"), |inner, _| base("array").with("items", inner)),
            ),
            Quota::EnumValues => {
                holding(base("string").with("enum", Value::array(names().map(Value::from))))
            }
            Quota::MinItems => holding(base("array").with("minItems", number)),
            Quota::Repetitions => holding(base("string").with("maxLength", number)),
            Quota::OptionalParameters => many("string").with("required", Value::array([])),
            Quota::UnionParameters => many("union"),
            _ => many("string"),
        };
        vec![TrialTool::new(schema)]
    }
}

fn letters(count: usize) -> Text {
    "a".repeat(count).into()
}
