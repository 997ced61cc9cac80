//! Choices that the caller makes.

use std::str::FromStr;

use crate::diagnostics::{Error, ErrorCode};
use crate::json::{Json, Value};
use crate::limits::{self, Limit, Limits};
use crate::util::did_you_mean;

/// What becomes of `$ref`, on a target that takes references.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refs {
    /// Every definition that the root can reach stays in `$defs`.
    Keep,
    /// Only definitions that can reach themselves stay.
    Inline,
}

/// How to compile and decode. Whoever decodes must use the options of whoever compiled.
///
/// ```
/// use toolwire::{Options, Refs};
///
/// let options = Options::new().refs(Refs::Inline).check_formats(true);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(crate) refs: Option<Refs>,
    pub(crate) keep_default_null: bool,
    pub(crate) check_formats: bool,
    pub(crate) validate: bool,
    pub(crate) repair: bool,
    pub(crate) client_prefix: String,
    pub(crate) limits: Limits,
    /// In an exchange nobody can mend a schema. So a reference to nothing stands for any value, and the
    /// report tells of an object that can only be empty.
    pub(crate) is_for_exchange: bool,
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self {
            refs: None,
            keep_default_null: false,
            check_formats: false,
            validate: true,
            repair: true,
            client_prefix: String::new(),
            limits: Limits::DEFAULT,
            is_for_exchange: false,
        }
    }

    /// Options for a value that the program itself built: the limits on its size are lifted as far
    /// as they go, and only the limit on its depth stays.
    pub(crate) fn for_own_values() -> Self {
        Self::new().limit(Limit::Values, usize::MAX).limit(Limit::SourceBytes, limits::INPUT_BYTES)
    }

    /// Overrides the target's choice between keeping and inlining references.
    pub fn refs(self, refs: Refs) -> Self {
        Self { refs: Some(refs), ..self }
    }

    /// Keeps null and absence apart even under a property's own `default: null`. Off by default,
    /// because it makes schemas longer on targets where every property is required.
    pub fn keep_default_null(self, keep_default_null: bool) -> Self {
        Self { keep_default_null, ..self }
    }

    /// Leaves room in tools' names for what a client puts before them, such as `mcp__server__`.
    pub fn client_prefix(self, prefix: &str) -> Self {
        Self { client_prefix: prefix.to_owned(), ..self }
    }

    /// Makes `format` a constraint. By default it is an annotation, as JSON Schema says.
    pub fn check_formats(self, check_formats: bool) -> Self {
        Self { check_formats, ..self }
    }

    /// With `false`, values are restored but not validated: for a server whose schema is wrong.
    pub fn validate(self, validate: bool) -> Self {
        Self { validate, ..self }
    }

    /// With `false`, whatever would need a repair is refused.
    pub fn repair(self, repair: bool) -> Self {
        Self { repair, ..self }
    }

    /// Changes a limit. The limits on a source take effect in
    /// [`Source::parse_with`](crate::Source::parse_with).
    pub fn limit(self, limit: Limit, value: usize) -> Self {
        Self { limits: self.limits.with(limit, value), ..self }
    }
}

/// Reads `{"repair": false, "limits": {"values": 1000}}` and the like. The keys are `repair`,
/// `validate`, `check_formats`, `keep_default_null`, `inline_refs`, `client_prefix`, and `limits`
/// with a count for each [`Limit`] by its name. Null keeps a default.
impl TryFrom<&Json> for Options {
    type Error = Error;

    fn try_from(Json(json): &Json) -> Result<Self, Error> {
        let members = json.as_object().ok_or_else(|| expected("the options", "an object", json))?;
        let mut given = members.iter().filter(|(_, value)| !value.is_null());
        given.try_fold(Self::new(), |options, (key, value)| options.with(key, value))
    }
}

impl Options {
    fn with(self, key: &str, value: &Value) -> Result<Self, Error> {
        const KEYS: [&str; 7] = [
            "repair",
            "validate",
            "check_formats",
            "keep_default_null",
            "inline_refs",
            "client_prefix",
            "limits",
        ];
        let flag = || value.as_bool().ok_or_else(|| expected(key, "true or false", value));
        Ok(match key {
            "repair" => self.repair(flag()?),
            "validate" => self.validate(flag()?),
            "check_formats" => self.check_formats(flag()?),
            "keep_default_null" => self.keep_default_null(flag()?),
            "inline_refs" => self.refs(if flag()? { Refs::Inline } else { Refs::Keep }),
            "client_prefix" => {
                self.client_prefix(value.as_str().ok_or_else(|| expected(key, "a string", value))?)
            }
            "limits" => {
                let limits = value.as_object().ok_or_else(|| expected(key, "an object", value))?;
                limits.iter().filter(|(_, value)| !value.is_null()).try_fold(
                    self,
                    |options, (name, value)| {
                        let count = value
                            .as_count()
                            .ok_or_else(|| expected(name, "a whole number", value))?;
                        Ok::<_, Error>(options.limit(name.parse()?, count))
                    },
                )?
            }
            _ => {
                let error =
                    Error::new(ErrorCode::InvalidOptions, format!("there is no option `{key}`"));
                return Err(error.suggest(did_you_mean(key, KEYS)));
            }
        })
    }
}

fn expected(subject: &str, what: &str, found: &Value) -> Error {
    let message = format!("for {subject}, expected {what}, got {}", found.excerpt());
    Error::new(ErrorCode::InvalidOptions, message)
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}

impl FromStr for Limit {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::from_name(name).ok_or_else(|| {
            let all = || format!("the limits are {}", Self::names().collect::<Vec<_>>().join(", "));
            Error::new(ErrorCode::UnknownLimit, format!("there is no limit `{name}`"))
                .suggest(did_you_mean(name, Self::names()).unwrap_or_else(all))
        })
    }
}
