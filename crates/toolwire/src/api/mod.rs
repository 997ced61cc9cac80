//! APIs: the envelopes around a schema. Any target goes in any of them, as behind a router.

mod choice;
mod declarations;
mod output;

use std::str::FromStr;

use crate::diagnostics::{Error, ErrorCode};
pub use crate::response::{Call, Delta, Response, ResponseStream, Stop};
use crate::util::{did_you_mean, named_enum};
pub use choice::ToolChoice;
pub(crate) use declarations::{Declared, FunctionDeclaration};
pub(crate) use output::OutputFormat;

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
