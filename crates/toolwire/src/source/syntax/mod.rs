//! The notations that a source may be written in. Each is parsed into the same JSON tree.

mod detect;
mod plist;
mod shorthand;
#[cfg(feature = "yaml")]
mod yaml;

use crate::diagnostics::Error;
use crate::json::{Strictness, Value, parse_within};
use crate::limits::{Limit, Limits};
use crate::util::{Text, named_enum};

named_enum! {
    /// The notation that a source is written in.
    #[non_exhaustive]
    pub enum Syntax {
        /// JSON. Comments and trailing commas are allowed.
        Json = "json",
        /// YAML 1.2. Needs the `yaml` feature.
        Yaml = "yaml",
        /// An Emacs Lisp property list, as gptel takes: `(:type object :properties (…))`.
        Plist = "plist",
        /// The shorthand of gptel and llm: `name, age int`.
        Shorthand = "shorthand",
    }
}

impl Syntax {
    pub(super) fn detect(text: &str) -> Self {
        detect::syntax(text)
    }

    /// Whether this text is expanded as shorthand. JSON is not, and is accepted here because gptel
    /// and llm take it wherever they take shorthand.
    pub(super) fn expands(self, text: &str) -> bool {
        self == Self::Shorthand && !text.trim_start().starts_with('{')
    }

    pub(super) fn parse(self, text: &Text, limits: &Limits) -> Result<Value, Error> {
        match self {
            Self::Shorthand if self.expands(text) => {
                parse_generated(shorthand::parse(text, limits)?.to_string(), limits)
            }
            Self::Json | Self::Shorthand => parse_json(text, limits),
            Self::Plist => plist::parse(text, limits),
            #[cfg(feature = "yaml")]
            Self::Yaml => yaml::parse(text, limits),
            #[cfg(not(feature = "yaml"))]
            Self::Yaml => Err(Error::new(
                crate::diagnostics::ErrorCode::UnsupportedSource,
                "reading YAML needs toolwire's `yaml` feature",
            )),
        }
    }
}

/// Parses JSON that a program wrote, to give its values the spans that paths are worked out from.
pub(super) fn parse_generated(json: String, limits: &Limits) -> Result<Value, Error> {
    limits.check(Limit::SourceBytes, json.len(), "the source")?;
    parse_json(&json.into(), limits)
}

fn parse_json(text: &Text, limits: &Limits) -> Result<Value, Error> {
    parse_within(text, Strictness::File, limits).map_err(|error| error.in_text(text))
}
