//! An HTTP API that is made to look like an MCP server.

use std::sync::Arc;
use std::time::Duration;

use reqwest::{Request, Response, StatusCode};
use serde_json::json;
use toolwire::adapters::Tree;
use toolwire::{Endpoint, HttpRequest, Json, OpenApi, Status, Target, ToolResult};

use super::http::{Http, describe, header, read_body};
use super::{Event, Sink, Transport};
use crate::message::{METHOD_NOT_FOUND, Message, NEW_REVISION, OLD_REVISION, UNSUPPORTED_REVISION};
use crate::{Error, say};

const PATIENCE: Duration = Duration::from_secs(120);
const OLD_REVISIONS: [&str; 4] = [OLD_REVISION, "2025-06-18", "2025-03-26", "2024-11-05"];

pub(super) struct Api {
    http: Http,
    api: OpenApi,
    endpoint: Endpoint,
    limit: usize,
    sink: Sink,
}

pub(super) fn serve(
    api: OpenApi,
    endpoint: Endpoint,
    limit: usize,
    sink: Sink,
) -> Result<Arc<Api>, Error> {
    let library = |error: toolwire::Error| Error::new(error.code().as_str(), error);
    api.operations()
        .iter()
        .try_for_each(|operation| operation.base_url(&endpoint).map(drop))
        .map_err(library)?;
    // Operations that could not be imported are not in `tools/list`, so they are reported here.
    let broken = api.clone().select(|operation| !operation.is_imported()).tools();
    for error in broken.compile(&Target::named("anthropic").map_err(library)?).errors() {
        say(format_args!("error[{}]: {error}", error.code()));
    }
    Ok(Arc::new(Api { http: Http::new()?, api, endpoint, limit, sink }))
}

impl Transport for Arc<Api> {
    fn send(&self, message: Message, _: Vec<(String, String)>) {
        message.cancelled_id().inspect(|id| self.http.cancel(id));
        if let Some(id) = message.request_id().map(str::to_owned) {
            let api = Arc::clone(self);
            self.http.spawn(Some(id.clone()), async move {
                (api.sink)(Event::Message(api.answer(&id, &message).await))
            });
        }
    }
}

impl Api {
    async fn answer(&self, id: &str, request: &Message) -> Message {
        if let Some(revision) = request.revision().filter(|revision| *revision != NEW_REVISION) {
            let data = json!({"supported": [NEW_REVISION], "requested": revision});
            let message = "this revision of MCP is not supported";
            let error = json!({"code": UNSUPPORTED_REVISION, "message": message, "data": data});
            return Message::response(id, "error", Tree::of(&error));
        }
        let info = json!({"name": "toolwire", "version": env!("CARGO_PKG_VERSION")});
        let cached = |result: Tree| match request.revision() {
            Some(_) => request
                .answer(result.with("ttlMs", Tree::of(&3_600_000)).with("cacheScope", "private")),
            None => request.answer(result),
        };
        match request.method.as_deref().unwrap_or_default() {
            "initialize" => {
                let wanted = request.params()["protocolVersion"].as_str().unwrap_or_default();
                let revision = OLD_REVISIONS
                    .into_iter()
                    .find(|known| *known == wanted)
                    .unwrap_or(OLD_REVISION);
                let result = json!({"protocolVersion": revision, "capabilities": {"tools": {}}, "serverInfo": info});
                Message::result(id, Tree::of(&result))
            }
            "server/discover" => {
                let meta = json!({"io.modelcontextprotocol/serverInfo": info});
                let result = json!({"supportedVersions": [NEW_REVISION], "capabilities": {"tools": {}}, "_meta": meta});
                cached(Tree::of(&result))
            }
            "ping" => Message::result(id, Tree::object([])),
            "tools/list" => cached(self.api.tools().to_mcp().into()),
            "tools/call" => {
                let result = match self.request(request) {
                    Ok(http) => self.call(&http).await,
                    Err(error) => ToolResult::from_error(&error),
                };
                request.answer(result.to_mcp())
            }
            method => {
                Message::error(id, METHOD_NOT_FOUND, format!("there is no method `{method:.100}`"))
            }
        }
    }

    fn request(&self, call: &Message) -> Result<HttpRequest, toolwire::Error> {
        let params = call.params();
        let arguments: Json =
            params.get("arguments").map_or("{}".into(), Tree::to_string).parse()?;
        self.api
            .operation(params["name"].as_str().unwrap_or_default())?
            .request(&arguments, &self.endpoint)
    }

    async fn call(&self, request: &HttpRequest) -> ToolResult {
        let _turn = self.http.turn().await;
        let response = match async { self.http.send(self.build(request)?).await }.await {
            Ok(response) => response,
            Err(error) => return unanswered(error),
        };
        let (status, location) = (response.status(), header(&response, "location"));
        if !status.is_redirection() || location.is_empty() {
            return self.result_of(response).await;
        }
        let redirect = format!("HTTP {}: the API redirects to {location}", status.as_u16());
        match self.build(request) {
            Ok(sent) if status == StatusCode::SEE_OTHER && !sent.method().is_safe() => {
                match self.http.see_other(sent, &response).await {
                    Some(page) if header(&page, "content-type").starts_with("text/html") => {
                        ToolResult::failure(format!(
                            "{redirect}, which is a web page, perhaps for logging in. Check whether the API has acted before you repeat the call."
                        ))
                    }
                    Some(outcome) => self.result_of(outcome).await,
                    None => ToolResult::new(Status::Success)
                        .with_text(format!("{redirect} for the outcome, which was not read.")),
                }
            }
            Ok(sent) if status == StatusCode::FOUND && !sent.method().is_safe() => {
                ToolResult::failure(format!(
                    "{redirect}. That was not followed. The API may have acted, so check before you repeat the call."
                ))
            }
            _ => ToolResult::failure(format!(
                "{redirect}. That was not followed, so the request was not carried out."
            )),
        }
    }

    fn build(&self, request: &HttpRequest) -> reqwest::Result<Request> {
        let method = request.method().parse().unwrap_or_default();
        let builder = self.http.client.request(method, request.url()).timeout(PATIENCE);
        let builder =
            request.headers().fold(builder, |builder, (name, value)| builder.header(name, value));
        let builder = match request.body() {
            Some(body) => builder.body(body.to_vec()),
            None if matches!(request.method(), "POST" | "PUT" | "PATCH") => {
                builder.header("Content-Length", "0")
            }
            None => builder,
        };
        builder.build()
    }

    async fn result_of(&self, response: Response) -> ToolResult {
        let (status, [content_type, location]) = (
            response.status(),
            ["content-type", "location"].map(|name| header(&response, name).to_owned()),
        );
        match read_body(response, self.limit).await {
            Ok(body) if body.is_empty() && !location.is_empty() => {
                ToolResult::from_http(status.as_u16(), "", &[])
                    .with_text(format!("Location: {location}"))
            }
            Ok(body) => ToolResult::from_http(status.as_u16(), &content_type, &body),
            Err(cause) => {
                let verdict =
                    if status.is_success() { "The API took the request" } else { "It failed" };
                ToolResult::failure(format!(
                    "HTTP {}. {verdict}, and its answer was not read: {cause}",
                    status.as_u16()
                ))
            }
        }
    }
}

/// Tells the model whether it is safe to repeat a request that got no answer.
fn unanswered(error: reqwest::Error) -> ToolResult {
    if error.is_connect() || error.is_builder() {
        return ToolResult::failure(format!("The request was not sent: {}", describe(error)));
    }
    let status = if error.is_timeout() { Status::Timeout } else { Status::Failure };
    ToolResult::new(status)
        .with_text(format!("No answer came, but the API may still have acted: {}", describe(error)))
}
