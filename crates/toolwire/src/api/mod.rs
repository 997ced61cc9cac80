//! APIs: the envelopes around a schema. Any target goes in any of them, as behind a router.
//!
//! Each API has a folder, which implements [`Protocol`]. What they share is in [`common`], and
//! [`framing`] cuts a stream's bytes into frames.

pub(crate) mod common;
pub(crate) mod framing;

mod anthropic;
mod bedrock;
mod cohere;
mod copilot;
mod gemini;
mod gemini_interactions;
mod mcp;
mod mistral;
mod ollama;
mod openai_chat;
mod openai_responses;

use std::str::FromStr;

use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;
use crate::util::{did_you_mean, named_enum};
use common::reply::{ResultKey, Results};
use common::request::RequestFormat;
pub use common::request::ToolChoice;
use common::response::ResponseFormat;
pub use common::response::{Call, Response, Stop, Usage};
use common::rewrite::Rewriting;
pub use common::stream::{Delta, ResponseStream};

/// All that an API must do. No method here, or in the traits of its parts, has a default, so a new
/// API cannot take on another's behaviour unnoticed.
pub(crate) trait Protocol: Sync {
    /// How its requests declare tools and ask for structured output.
    fn requests(&self) -> &dyn RequestFormat;

    /// How a model answers through it. `None` for an API that has no model behind it.
    fn responses(&self) -> Option<&dyn ResponseFormat>;

    /// What a result must repeat of its call.
    fn result_key(&self) -> ResultKey;

    /// The messages or items that answer a turn's calls.
    fn reply(&self, results: &Results<'_>) -> Vec<Value>;

    /// How its whole requests and answers are rewritten. `None` as for `responses`.
    fn rewriting(&self) -> Option<&'static Rewriting>;
}

named_enum! {
    /// A request format.
    #[non_exhaustive]
    pub enum Api {
        /// OpenAI's Chat Completions, and the many servers that copy it.
        OpenAiChat = "openai-chat",
        /// OpenAI's Responses.
        OpenAiResponses = "openai-responses",
        /// Anthropic's Messages.
        Anthropic = "anthropic",
        /// Gemini's `generateContent`.
        Gemini = "gemini",
        /// Gemini's Interactions.
        GeminiInteractions = "gemini-interactions",
        /// Amazon Bedrock's Converse.
        Bedrock = "bedrock",
        /// Ollama's `/api/chat`.
        Ollama = "ollama",
        /// Mistral's chat completions.
        Mistral = "mistral",
        /// Cohere's Chat v2.
        Cohere = "cohere",
        /// The Model Context Protocol.
        Mcp = "mcp",
        /// The GitHub Copilot SDK.
        Copilot = "copilot",
    }
}

impl Api {
    /// Every API.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied()
    }

    pub(crate) fn protocol(self) -> &'static dyn Protocol {
        match self {
            Self::OpenAiChat => &openai_chat::OpenAiChat,
            Self::OpenAiResponses => &openai_responses::OpenAiResponses,
            Self::Anthropic => &anthropic::Anthropic,
            Self::Gemini => &gemini::Gemini,
            Self::GeminiInteractions => &gemini_interactions::GeminiInteractions,
            Self::Bedrock => &bedrock::Bedrock,
            Self::Ollama => &ollama::Ollama,
            Self::Mistral => &mistral::Mistral,
            Self::Cohere => &cohere::Cohere,
            Self::Mcp => &mcp::Mcp,
            Self::Copilot => &copilot::Copilot,
        }
    }

    pub(crate) fn requests(self) -> &'static dyn RequestFormat {
        self.protocol().requests()
    }

    pub(crate) fn responses(self) -> Result<&'static dyn ResponseFormat, Error> {
        self.protocol().responses().ok_or_else(|| {
            Error::new(ErrorCode::Unsupported, format!("{self} has no model responses"))
        })
    }
}

impl FromStr for Api {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::from_name(name).ok_or_else(|| {
            let all = || format!("the APIs are {}", Self::names().collect::<Vec<_>>().join(", "));
            Error::new(ErrorCode::UnknownApi, format!("there is no API `{name}`"))
                .suggest(did_you_mean(name, Self::names()).unwrap_or_else(all))
        })
    }
}
