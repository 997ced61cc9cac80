//! A target's objection to one thing, with the evidence that its file gives.

use super::capabilities::Verdict;
use super::{Capabilities, NameRule, Quota, Structure};
use crate::json::Value;
use crate::schema::{PatternFeature, constrains, is_keyword};
use crate::util::{Text, named_enum};

named_enum! {
    pub(crate) enum NameKind {
        Tool = "tool",
        Property = "property",
        Enum = "enum",
    }
}

/// Something that a tool uses, and on which a target's file may have a verdict.
#[derive(Clone)]
pub(crate) enum Fact {
    Keyword(Text),
    Format {
        name: Text,
        is_on_string: bool,
    },
    Structure(Structure),
    Pattern(PatternFeature),
    Name(NameKind, Text),
    Limit(Quota, usize),
    /// A keyword, and the repetitions that it would put into a grammar.
    Bound(Text, usize),
}

#[derive(Clone, Default)]
pub(super) struct Evidence {
    pub(super) error: Option<String>,
    pub(super) caution: Option<Caution>,
}

/// Which part of a fact is our own precaution, and not known to be refused.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Caution {
    Whole,
    /// Only the length limit on names.
    Length,
    /// All of a rule on names but its length limit.
    Characters,
    /// Only the refusal of formats on types other than strings.
    Numbers,
}

/// Every target takes these, and no file mentions them.
const BASIC: [&str; 6] = ["type", "description", "properties", "required", "items", "anyOf"];

/// A target refuses or drops something.
pub(crate) struct Objection<'a> {
    /// The request fails. Otherwise the provider only drops the thing.
    pub(crate) is_refused: bool,
    /// The objection is our own precaution, or the sources disagree.
    pub(crate) is_cautious: bool,
    /// Dropping the thing loses more than an annotation.
    pub(crate) loses_meaning: bool,
    /// The provider's error text, where it is known.
    pub(crate) error: Option<&'a str>,
}

impl Capabilities {
    /// The target's objection to a fact. `None` if the target takes it, or objects to the whole
    /// keyword that it belongs to, which is reported separately.
    pub(crate) fn objection(&self, fact: &Fact) -> Option<Objection<'_>> {
        let refused_if =
            |is_refused: bool| if is_refused { Verdict::Rejected } else { Verdict::Hint };
        let verdict = match fact {
            Fact::Keyword(keyword) if BASIC.contains(&&**keyword) => Verdict::Hint,
            // Protobuf's JSON takes either spelling of a field.
            Fact::Keyword(keyword)
                if self.classic && keyword.contains('_') && is_keyword(&camel_case(keyword)) =>
            {
                return self.objection(&Fact::Keyword(camel_case(keyword).into()));
            }
            Fact::Keyword(keyword) => self.verdict(keyword),
            Fact::Format { name, .. } => {
                refused_if(self.takes_keyword("format") && !self.takes_format(name, true))
            }
            // A target without `additionalProperties` cannot require objects to be closed.
            Fact::Structure(Structure::OpenObject)
                if !self.takes_keyword("additionalProperties") =>
            {
                Verdict::Hint
            }
            Fact::Structure(
                Structure::Recursion | Structure::AnnotatedRef | Structure::PointerRef,
            ) if !self.takes_keyword("$ref") => Verdict::Hint,
            Fact::Structure(structure) => self.structures[*structure as usize],
            Fact::Pattern(feature) if self.takes_keyword("pattern") => {
                self.patterns[*feature as usize]
            }
            Fact::Pattern(_) => Verdict::Hint,
            Fact::Name(kind, name) => refused_if(!self.names(*kind).takes(name)),
            Fact::Limit(Quota::DescribedBytes, size)
                if *size > self.limit(Quota::DescribedBytes) =>
            {
                Verdict::Dropped
            }
            Fact::Limit(limit, count) => refused_if(*count > self.limit(*limit)),
            Fact::Bound(keyword, count) => {
                refused_if(self.enforces(keyword) && *count > self.limit(Quota::Repetitions))
            }
        };
        if verdict.is_taken() {
            return None;
        }
        let key = match fact {
            Fact::Keyword(keyword) if self.lists(keyword) => format!("keywords.{keyword}"),
            Fact::Keyword(keyword) => {
                format!("keywords.{}", if is_keyword(keyword) { "other" } else { "unknown" })
            }
            Fact::Format { .. } => "formats".to_owned(),
            Fact::Structure(structure) => format!("structure.{structure}"),
            Fact::Pattern(feature) => format!("patterns.{feature}"),
            Fact::Name(kind, _) => format!("names.{kind}"),
            Fact::Limit(limit, _) => format!("limits.{limit}"),
            Fact::Bound(..) => format!("limits.{}", Quota::Repetitions),
        };
        let evidence = self.evidence.get(&key);
        Some(Objection {
            is_refused: verdict == Verdict::Rejected,
            is_cautious: evidence
                .and_then(|evidence| evidence.caution)
                .is_some_and(|caution| self.is_caution(caution, fact)),
            loses_meaning: !matches!(fact, Fact::Keyword(keyword) if !constrains(keyword)),
            error: evidence.and_then(|evidence| evidence.error.as_deref()),
        })
    }

    /// For a name or a limit, what exactly the target objects to.
    pub(crate) fn detail(&self, fact: &Fact) -> Option<String> {
        match fact {
            Fact::Name(kind, name) => {
                let shown = Value::from(name.clone()).excerpt();
                Some(format!("{shown} {}", self.names(*kind).fault(name)))
            }
            Fact::Limit(quota, count) => {
                Some(format!("{count}, where {} are taken", self.limit(*quota)))
            }
            _ => None,
        }
    }

    fn is_caution(&self, caution: Caution, fact: &Fact) -> bool {
        match (caution, fact) {
            (Caution::Length, Fact::Name(kind, name)) => {
                NameRule { length: None, ..self.names(*kind).clone() }.takes(name)
            }
            (Caution::Characters, Fact::Name(kind, name)) => {
                NameRule { length: self.names(*kind).length, ..NameRule::default() }.takes(name)
            }
            (Caution::Numbers, Fact::Format { is_on_string, .. }) => !is_on_string,
            _ => caution == Caution::Whole,
        }
    }

    fn names(&self, kind: NameKind) -> &NameRule {
        match kind {
            NameKind::Tool => &self.tool_names,
            NameKind::Property => &self.property_names,
            NameKind::Enum => &self.enum_strings,
        }
    }
}

fn camel_case(name: &str) -> String {
    let capitalised = |word: &str| {
        word.chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(word.chars().skip(1))
            .collect::<String>()
    };
    let mut words = name.split('_');
    words.next().unwrap_or_default().to_owned() + &words.map(capitalised).collect::<String>()
}
