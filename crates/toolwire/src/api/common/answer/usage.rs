//! Reads the tokens that a provider counted.

use crate::conversation::{Tokens, Usage};
use crate::json::{Json, Value};
use crate::util::NameMap;

/// Where an API has its counts. Those in each list add up.
pub(crate) struct UsageLayout {
    /// The object of counts, in a body or in an event. With none, the counts stand at the top.
    pub(crate) places: &'static [&'static str],
    pub(crate) input: &'static [&'static str],
    pub(crate) cache_read: &'static [&'static str],
    pub(crate) cache_written: &'static [&'static str],
    pub(crate) output: &'static [&'static str],
    pub(crate) reasoning: &'static [&'static str],
}

impl UsageLayout {
    /// The counts after a payload that has any. In a stream, later counts replace earlier ones.
    pub(super) fn read(&self, payload: &Value, earlier: Option<&Usage>) -> Option<Usage> {
        let found = match self.places {
            [] => payload.only(&[self.input, self.output].concat()),
            places => places
                .iter()
                .find_map(|path| payload.find(path).filter(|own| own.is_object()))?
                .built(),
        };
        if found.members().is_empty() {
            return None;
        }
        let mut counts: NameMap<Value> =
            earlier.iter().flat_map(|usage| usage.raw.0.members()).cloned().collect();
        counts.extend(found.members().iter().filter(|(_, count)| !count.is_null()).cloned());
        let raw = Value::object(counts);
        let sum = |paths: &[&str]| {
            let counts = paths.iter().filter_map(|path| raw.find(path)?.as_count());
            counts.fold(0_u64, |sum, count| sum.saturating_add(count as u64))
        };
        let tokens = Tokens {
            input: sum(self.input),
            cache_read: sum(self.cache_read),
            cache_written: sum(self.cache_written),
            output: sum(self.output),
            reasoning: sum(self.reasoning),
        };
        Some(Usage { raw: Json(raw), tokens })
    }
}
