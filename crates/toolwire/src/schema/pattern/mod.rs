//! Regular expressions. Translates JSON Schema's flavour (ECMA-262) into the regex engine's, and
//! notes each feature of a pattern that some provider refuses.

mod scan;

use std::sync::OnceLock;

use fancy_regex::{Regex, RegexBuilder};
use regex_syntax::ast::parse::Parser;

use crate::limits;
use crate::util::{Text, named_enum};
use scan::Scanner;

named_enum! {
    pub(crate) enum PatternFeature {
        Lookaround = "lookaround",
        Backreference = "backreference",
        UnicodeProperty = "unicode-property",
        WordBoundary = "word-boundary",
        ClassEscape = "class-escape",
        /// A backslash before punctuation that would be literal there anyway, or `\-` in a class.
        PunctuationEscape = "punctuation-escape",
        /// `^` or `$`.
        Anchor = "anchor",
        /// The pattern can match a substring, because it is not wholly enclosed in `^` and `$`.
        Unanchored = "unanchored",
        /// What engines disagree about: named groups, flags, rare escapes, `[^]`, `[\w-.]`.
        UncommonSyntax = "uncommon-syntax",
    }
}

pub(crate) struct Pattern {
    pub(crate) source: Text,
    pub(crate) features: Vec<PatternFeature>,
    /// The largest count of a `{n,m}`, with nested counts multiplied.
    pub(crate) repetitions: usize,
    /// Roughly what the pattern's automaton costs to build.
    pub(crate) size: usize,
    translated: String,
    /// The same regex under growing backtracking limits. The engine does not report what a match
    /// cost, so the first limit that suffices serves as an estimate.
    efforts: [Effort; 3],
}

struct Effort {
    steps: usize,
    regex: OnceLock<Result<Regex, String>>,
}

pub(crate) struct Match {
    /// Whether the text matches, or `None` if the engine ran out of backtracking steps.
    pub(crate) verdict: Option<bool>,
    /// An upper bound on the backtracking steps, or 0 if the lowest limit sufficed.
    pub(crate) steps: usize,
}

impl Pattern {
    pub(crate) fn new(source: &Text, most_steps: usize) -> Self {
        let mut scanner = Scanner::new(source);
        scanner.scan();
        let Scanner { out: translated, features, groups, sizes, .. } = scanner;
        let repetitions = groups.into_iter().max().unwrap_or(1);
        let size = sizes.into_iter().fold(0, usize::saturating_add);
        let efforts = [most_steps >> 10, most_steps >> 5, most_steps]
            .map(|steps| Effort { steps, regex: OnceLock::new() });
        Self { source: source.clone(), features, repetitions, size, translated, efforts }
    }

    /// Checks that the regex can be built. Building costs more than compiling a whole tool, so
    /// where parsing alone proves success, building is left to the first match.
    pub(crate) fn check(&self) -> Result<(), String> {
        // A pattern within these bounds stays far below the engine's limits on size and nesting.
        const SMALL_SIZE: usize = 20_000;
        const FEW_GROUPS: usize = 50;
        let is_simple = self.size <= SMALL_SIZE
            && !self.features.contains(&PatternFeature::UnicodeProperty)
            && !self.features.contains(&PatternFeature::UncommonSyntax)
            && self.source.matches('(').count() < FEW_GROUPS;
        if is_simple && Parser::new().parse(&self.translated).is_ok() {
            return Ok(());
        }
        self.regex(&self.efforts[0]).as_ref().map(drop).map_err(String::clone)
    }

    fn regex<'a>(&self, effort: &'a Effort) -> &'a Result<Regex, String> {
        effort.regex.get_or_init(|| {
            RegexBuilder::new(&self.translated)
                .backtrack_limit(effort.steps)
                .delegate_size_limit(limits::REGEX_BYTES)
                .build()
                .map_err(|error| cause(&self.translated).unwrap_or_else(|| error.to_string()))
        })
    }

    /// Whether the pattern is written as a regex literal, like `/^a$/i`. A pattern for a path may
    /// start and end with a slash too, but has no anchor between them.
    pub(crate) fn has_delimiters(&self) -> bool {
        let parts = self.source.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'));
        parts.is_some_and(|(body, flags)| {
            (body.starts_with('^') || (body.ends_with('$') && !body.ends_with(r"\$")))
                && flags.bytes().all(|flag| flag.is_ascii_alphabetic())
        })
    }

    pub(crate) fn matches(&self, text: &str) -> Match {
        let mut steps = 0;
        let verdict = self.efforts.iter().enumerate().find_map(|(index, effort)| {
            steps = if index == 0 { 0 } else { effort.steps };
            self.regex(effort).as_ref().ok()?.is_match(text).ok()
        });
        Match { verdict, steps }
    }
}

/// Why a class such as `\p{javaLowerCase}` was refused. `fancy-regex` hides that message of the
/// engine that it delegates to.
fn cause(pattern: &str) -> Option<String> {
    match regex_syntax::parse(pattern) {
        Err(regex_syntax::Error::Translate(error)) => Some(error.kind().to_string()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::PatternFeature::*;
    use super::*;

    fn pattern(source: &str) -> Pattern {
        Pattern::new(&source.into(), 1_000_000)
    }

    #[test]
    fn a_pattern_means_what_it_means_in_javascript() {
        let cases = [
            (r"^\d\w$", "7_", "٧é"),
            (r"^\s$", "\u{FEFF}", "\u{85}"),
            (r"^a.b$", "a b", "a\u{2028}b"),
            (r"^[\w-.]+$", "a-.", "a,"),
            (r"^[^]$", "\n", ""),
            (r"^[[a]+$", "[a", "b"),
            (r"^a{,2}$", "a{,2}", "aa"),
            (r"^\uD83D\uDE00\cJ$", "😀\n", "😀"),
            (r"^a$", "a", "a\n"),
        ];
        for (source, matching, other) in cases {
            let verdicts = [matching, other].map(|text| pattern(source).matches(text).verdict);
            assert_eq!(verdicts, [Some(true), Some(false)], "{source}");
        }
    }

    #[test]
    fn features_that_providers_refuse_are_noted() {
        assert_eq!(pattern("^a$").features, [Anchor]);
        assert_eq!(pattern(r"(?=a)(b)\1").features, [Lookaround, Backreference, Unanchored]);
        assert_eq!(
            pattern(r"^\p{L}\b|\/$").features,
            [Anchor, UnicodeProperty, WordBoundary, Unanchored, PunctuationEscape]
        );
    }

    #[test]
    fn nested_repetitions_multiply() {
        assert_eq!(pattern("(a{2,10}b{3}){5}c{7}").repetitions, 50);
    }
}
