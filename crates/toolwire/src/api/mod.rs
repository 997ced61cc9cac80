//! APIs: the envelopes around a schema. Any target goes in any of them, as behind a router.
//!
//! Each API has a folder with its readers and writers: `request` for a request's fields, `turn` for its
//! history, and `answer` for what comes back. What they share is in [`common`], and [`framing`] cuts a
//! stream's bytes into frames. [`translation`] has what matters only between two APIs.

pub(crate) mod common;
pub(crate) mod framing;
pub(crate) mod translation;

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
mod response;
mod response_stream;
#[cfg(test)]
mod round_trip;
mod route;

use std::str::FromStr;

use common::answer::AnswerFormat;
use common::request::RequestFormat;
pub use common::tools::ToolChoice;
use common::tools::{Layout, ToolFormat};
pub use response::Response;
pub(crate) use response_stream::Filter;
pub use response_stream::{Delta, ResponseStream};
pub use route::Address;
pub(crate) use route::Route;

use crate::conversation::{OutputFormat, OutputSchema};
use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;
use crate::util::{did_you_mean, named_enum};

/// An API that has a model behind it. No method of its traits has a default, so a new API cannot take
/// on another's behaviour unnoticed.
pub(crate) trait ModelApi: RequestFormat + AnswerFormat {}

impl<T: RequestFormat + AnswerFormat> ModelApi for T {}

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
    /// The API whose form a client is likeliest to read, where nothing tells its own.
    pub(crate) const MOST_KNOWN: Self = Self::OpenAiChat;

    /// Every API.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied()
    }

    /// Fails for an API that has no model behind it.
    pub(crate) fn model(self) -> Result<&'static dyn ModelApi, Error> {
        Ok(match self {
            Self::OpenAiChat => &openai_chat::OPENAI,
            Self::OpenAiResponses => &openai_responses::OpenAiResponses,
            Self::Anthropic => &anthropic::Anthropic,
            Self::Gemini => &gemini::Gemini,
            Self::GeminiInteractions => &gemini_interactions::GeminiInteractions,
            Self::Bedrock => &bedrock::Bedrock,
            Self::Ollama => &ollama::Ollama,
            Self::Mistral => &mistral::MISTRAL,
            Self::Cohere => &cohere::Cohere,
            Self::Mcp | Self::Copilot => {
                let message = format!("{self} has no conversations with a model");
                return Err(Error::new(ErrorCode::Unsupported, message));
            }
        })
    }

    pub(crate) fn tools(self) -> &'static dyn ToolFormat {
        match self {
            Self::Mcp => &mcp::Mcp,
            Self::Copilot => &copilot::Copilot,
            _ => self.model().expect("the other APIs have a model"),
        }
    }

    pub(crate) fn layout(self) -> &'static Layout {
        self.tools().layout()
    }

    /// The request's fields for an output, where the model takes no schema and must be told of it.
    pub(crate) fn fields_in_words(self, output: &OutputSchema, words: &str) -> Value {
        match self.model() {
            Ok(api) => {
                let mut request = api.read(&Value::empty_object());
                request.output = Some(OutputFormat::AnyJson);
                request.instruct(words);
                api.write(&request)
            }
            Err(_) if self == Self::Copilot => Value::nested("prompt", words),
            // MCP's schema is for the client, so it does not matter what the model takes.
            Err(_) => self.tools().output_fields(output),
        }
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
