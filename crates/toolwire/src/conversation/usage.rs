//! The tokens that a provider counted.

use std::fmt;

use crate::json::Json;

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
    pub(crate) raw: Json,
    pub(crate) tokens: Tokens,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tokens {
    pub(crate) input: u64,
    /// The parts of the input that were read from the prompt cache, and written to it.
    pub(crate) cache_read: u64,
    pub(crate) cache_written: u64,
    pub(crate) output: u64,
    /// The part of the output that was reasoning.
    pub(crate) reasoning: u64,
}

impl Usage {
    /// The tokens of the request, cached ones included.
    pub fn input_tokens(&self) -> u64 {
        self.tokens.input
    }

    /// The tokens of the answer, reasoning included.
    pub fn output_tokens(&self) -> u64 {
        self.tokens.output
    }

    /// The provider's own object, with its further details.
    pub fn raw(&self) -> &Json {
        &self.raw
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
