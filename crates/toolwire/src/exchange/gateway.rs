//! The settings and the cache that many exchanges share.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::outbound::{Cache, Obstacle, Original};
use super::{Exchange, error_body};
use crate::api::{Api, Route};
use crate::conversation::Failure;
use crate::diagnostics::{Error, ErrorCode};
use crate::limits;
use crate::options::Options;
use crate::targets::{Provider, Target};
use crate::util::{Text, listed};

/// Starts an [`Exchange`] for each request to a model. It is `Send + Sync`, and its clones share
/// one cache of compiled tools.
///
/// ```
/// use toolwire::Gateway;
///
/// let gateway = Gateway::new().target(&"openai".parse()?);
/// let body = br#"{"messages": [], "tools": [{"type": "function", "function": {"name": "clock.now"}}]}"#;
///
/// let (mut exchange, request) = gateway.exchange("/v1/chat/completions", body);
/// assert!(String::from_utf8_lossy(&request).contains("clock_now")); // send this to the provider
///
/// let answer = exchange.push(r#"{"choices": [{"finish_reason": "tool_calls", "message": {"tool_calls":
///     [{"id": "call_1", "function": {"name": "clock_now", "arguments": "{}"}}]}}]}"#)?;
/// assert!(String::from_utf8_lossy(&answer).contains("clock.now")); // and this to the client
/// assert!(exchange.finish()?.retry().is_none());
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Gateway {
    provider: Option<Provider>,
    pub(super) host: String,
    pub(super) upstream_api: Option<Api>,
    pub(super) upstream_model: Option<Text>,
    pub(super) max_output_tokens: Option<usize>,
    pub(super) allows_thinking: bool,
    pub(super) options: Options,
    pub(super) retries: usize,
    pub(super) reads_text_calls: bool,
    pub(super) prompts_tools: bool,
    pub(super) streamed_tools: Arc<[String]>,
    pub(super) max_tools: Option<usize>,
    pub(super) kept_tools: Arc<[String]>,
    pub(super) max_held_bytes: usize,
    pub(super) unwraps_items: bool,
    pub(super) cache: Cache,
}

impl Gateway {
    /// A gateway that chooses a target for each request, and never asks again.
    pub fn new() -> Self {
        Self {
            provider: None,
            host: String::new(),
            upstream_api: None,
            upstream_model: None,
            max_output_tokens: None,
            allows_thinking: true,
            options: Options { is_for_exchange: true, ..Options::new() },
            retries: 0,
            reads_text_calls: false,
            prompts_tools: false,
            streamed_tools: Arc::default(),
            max_tools: None,
            kept_tools: Arc::default(),
            max_held_bytes: limits::HELD_BYTES,
            unwraps_items: false,
            cache: Cache::default(),
        }
    }

    /// Compiles for this target. A strict one asks for strict mode for every tool.
    pub fn target(self, target: &Target) -> Self {
        Self { provider: Some(Provider::of(target)), cache: Cache::default(), ..self }
    }

    /// Names the provider by its URL, its host, or a name such as `groq`. Without a
    /// [`target`](Self::target), this, the API and each request's model choose one.
    pub fn host(self, host: &str) -> Self {
        Self { host: host.to_owned(), ..self }
    }

    /// Translates each request that is in another API into this one, and the answer back. The path and
    /// the headers then change too, so use [`drive`](Self::drive).
    ///
    /// # Errors
    ///
    /// [`Unsupported`](crate::ErrorCode::Unsupported) for an API into which nothing can be translated.
    pub fn upstream_api(self, api: Api) -> Result<Self, Error> {
        let is_usable = |api: &Api| api.usual_thinking().is_some();
        if !is_usable(&api) {
            let usable = listed(Api::all().filter(is_usable).map(|api| api.to_string()), "or");
            let error = Error::new(
                ErrorCode::Unsupported,
                format!("no request can be translated into {api}"),
            );
            return Err(error.suggest(format!("name {usable}")));
        }
        Ok(Self { upstream_api: Some(api), ..self })
    }

    /// Asks this model in every request, and chooses the target by it. Answers keep the client's name.
    pub fn upstream_model(self, model: &str) -> Self {
        Self { upstream_model: Some(model.into()), ..self }
    }

    /// Lowers each request's limit on the output to this, and gives it to one that has none.
    pub fn max_output_tokens(self, tokens: usize) -> Self {
        Self { max_output_tokens: Some(tokens.max(1)), ..self }
    }

    /// With `false`, no request asks the model to think, for a server that refuses that.
    pub fn thinking(self, allows_thinking: bool) -> Self {
        Self { allows_thinking, ..self }
    }

    /// Compiles and decodes with these options.
    pub fn options(self, options: &Options) -> Self {
        Self {
            options: Options { is_for_exchange: true, ..options.clone() },
            cache: Cache::default(),
            ..self
        }
    }

    /// Asks the model again with feedback, up to so many times, before the client gets a wrong call.
    pub fn retries(self, retries: usize) -> Self {
        Self { retries, ..self }
    }

    /// Turns calls that the model wrote as text into ordinary calls. Text that a model merely
    /// repeats can look like a call, so it is off unless set.
    pub fn text_calls(self, reads_text_calls: bool) -> Self {
        Self { reads_text_calls, ..self }
    }

    /// Offers the tools in the system text, for a model or a server without a tool API. It implies
    /// [`text_calls`](Self::text_calls).
    pub fn prompt_tools(self, prompts_tools: bool) -> Self {
        Self { prompts_tools, cache: Cache::default(), ..self }
    }

    /// Sends the calls of these tools piece by piece, as a structured output is sent, for a framework
    /// whose output is a call. Such a call cannot be withheld, so name no tool that acts.
    pub fn streamed_tools(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { streamed_tools: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Past so many tools, hides the largest families of them behind a search that the exchange answers
    /// itself. Unless set, that happens only past a limit that the provider is known to have.
    pub fn max_tools(self, count: usize) -> Self {
        // The search and one tool that it has found.
        Self { max_tools: Some(count.max(2)), cache: Cache::default(), ..self }
    }

    /// Never hides these tools behind that search.
    pub fn kept_tools(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            kept_tools: names.into_iter().map(Into::into).collect(),
            cache: Cache::default(),
            ..self
        }
    }

    /// Bounds what one exchange holds back of an answer. It is 64 MiB unless set, and at most 256.
    pub fn max_held_bytes(self, max_held_bytes: usize) -> Self {
        Self { max_held_bytes: max_held_bytes.min(limits::INPUT_BYTES), ..self }
    }

    /// Gives the client a bare array where its output schema is only gptel's wrapper around one: a closed
    /// object whose one property, `items`, is required.
    pub fn unwrap_items(self, unwraps_items: bool) -> Self {
        Self { unwraps_items, ..self }
    }

    /// Whether a POST to this path asks a model. Any other request needs no exchange.
    pub fn rewrites(&self, path: &str) -> bool {
        Route::of(path).is_some()
    }

    /// Starts the exchange for a POST to this path, and gives the body to send to the provider. The
    /// path may have a query, and its end tells the API.
    ///
    /// It cannot fail. A request that needs no change or cannot be rewritten comes back borrowed,
    /// and the exchange's [`report`](Exchange::report) says why.
    pub fn exchange<'a>(&self, path: &str, body: &'a [u8]) -> (Exchange, Cow<'a, [u8]>) {
        self.exchange_for("", path, body)
    }

    pub(super) fn exchange_for<'a>(
        &self,
        user_agent: &str,
        path: &str,
        body: &'a [u8],
    ) -> (Exchange, Cow<'a, [u8]>) {
        let Some(route) = Route::of(path) else { return (Exchange::passing(None), body.into()) };
        let (mut passing, is_translated) =
            (Exchange::passing(Some(route.api)), self.translates(route.api));
        match Original::new(self, route, user_agent, body)
            .map_err(Obstacle::from)
            .and_then(|original| Exchange::start(self, original))
        {
            Ok((exchange, sent)) => (exchange, sent.map_or(body.into(), Cow::Owned)),
            Err(Obstacle { error, refusal }) => {
                // The provider could not read the request as it is.
                passing.refusal = refusal
                    .map(|own| *own)
                    .or_else(|| is_translated.then(|| Failure::new(400, error.to_string())));
                passing.report.errors.push(error);
                (passing, body.into())
            }
        }
    }

    /// The body for an error with this HTTP status, in the form of the API that the path tells. For
    /// any other path it has OpenAI's form.
    pub fn error_body(&self, path: &str, status: u16, message: &str) -> Vec<u8> {
        error_body(Route::of(path).map(|route| route.api), &Failure::new(status, message))
    }

    /// Whether the provider speaks another API than this client's.
    pub(super) fn translates(&self, client: Api) -> bool {
        self.upstream_api.is_some_and(|own| client.as_spoken_by(own) != own)
    }

    pub(super) fn provider(&self, api: Api, model: &str) -> Provider {
        match &self.provider {
            Some(provider) => provider.with_model(model),
            None => Provider::choose(&self.host, Some(api), model),
        }
    }
}

impl Default for Gateway {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Gateway {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gateway")
            .field("target", &self.provider.as_ref().map(|provider| &provider.target))
            .field("retries", &self.retries)
            .finish_non_exhaustive()
    }
}
