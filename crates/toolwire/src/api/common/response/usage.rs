//! The tokens that a provider counted.

use std::fmt;

use crate::json::{Json, Member, Value};
use crate::util::NameMap;

/// The tokens that a provider counted for one response.
///
/// ```
/// use toolwire::{Api, Response};
///
/// let body = r#"{"content": [], "usage": {"input_tokens": 4, "cache_read_input_tokens": 96}}"#;
/// let response = Response::parse(Api::Anthropic, body)?;
/// assert_eq!(response.usage().map(|usage| usage.input_tokens()), Some(100));
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone)]
pub struct Usage {
    raw: Json,
    layout: &'static UsageLayout,
}

/// Where an API has its counts, as paths with dots.
pub(crate) struct UsageLayout {
    /// The object of counts, in a body or in an event. With none, the counts stand at the top.
    pub(crate) places: &'static [&'static str],
    /// The counts that add up to all input.
    pub(crate) input: &'static [&'static str],
    /// The counts that add up to all output.
    pub(crate) output: &'static [&'static str],
}

impl Usage {
    /// The tokens of the request, cached ones included.
    pub fn input_tokens(&self) -> u64 {
        self.sum(self.layout.input)
    }

    /// The tokens of the answer, reasoning included.
    pub fn output_tokens(&self) -> u64 {
        self.sum(self.layout.output)
    }

    /// The provider's own object, with its further details.
    pub fn raw(&self) -> &Json {
        &self.raw
    }

    /// Takes the counts in a body or an event. In a stream, later counts replace earlier ones.
    pub(crate) fn update(usage: &mut Option<Self>, payload: &Value, layout: &'static UsageLayout) {
        let found = match layout.places {
            [] => Some(payload.only(&[layout.input, layout.output].concat())),
            places => places.iter().find_map(|path| payload.find(path)).cloned(),
        };
        let Some(found) = found.filter(|found| !found.members().is_empty()) else { return };
        let earlier = usage.iter().flat_map(|usage| usage.raw.0.members());
        let mut counts: NameMap<Value> = earlier.cloned().collect();
        let is_given = |(_, count): &&Member| !count.is_null();
        counts.extend(found.members().iter().filter(is_given).cloned());
        *usage = Some(Self { raw: Json(Value::object(counts)), layout });
    }

    fn sum(&self, paths: &[&str]) -> u64 {
        let counts = paths.iter().filter_map(|path| self.raw.0.find(path)?.as_count());
        counts.fold(0, |sum, count| sum.saturating_add(count as u64))
    }
}

impl fmt::Debug for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Usage")
            .field("input_tokens", &self.input_tokens())
            .field("output_tokens", &self.output_tokens())
            .finish_non_exhaustive()
    }
}
