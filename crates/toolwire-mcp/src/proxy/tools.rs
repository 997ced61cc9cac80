//! The two requests that the proxy rewrites: `tools/list` and `tools/call`.

use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde_json::json;
use toolwire::adapters::ErrorRow;
use toolwire::{Call, Decoded, Error, ToolResult};

use super::Proxy;
use super::catalog::Catalog;
use crate::connection::{Connection, Listing, Refusal};
use crate::lock;
use crate::message::{self, INVALID_PARAMS, Message, object, string};

const LISTING_PATIENCE: Duration = Duration::from_secs(120);

impl Proxy {
    /// Names and budgets depend on all tools, so all pages are fetched and given as one.
    pub(super) fn list(&self, connection: &Connection, id: &str, request: &Message) {
        let mut params = request.params();
        params.shift_remove("cursor");
        self.answer(match self.fetch(connection, &message::text(&params)) {
            Ok((catalog, listing)) => Message::result(id, catalog.result(&listing)),
            Err(refusal) => refusal.to_response(id),
        });
    }

    /// Handles a call that comes before any list, or after the list has changed, by fetching the
    /// list first.
    pub(super) fn fetch_and_call(&self, connection: &Connection, id: &str, request: Message) {
        let fetch = || {
            let mut meta = object(request.params().get("_meta").copied());
            meta.retain(|key, _| {
                key.starts_with("io.modelcontextprotocol/") && !key.contains("task")
            });
            let params =
                if meta.is_empty() { "{}".to_owned() } else { json!({"_meta": meta}).to_string() };
            self.fetch(connection, &params).map(|(catalog, _)| catalog)
        };
        let known = lock(&self.state).catalog.clone();
        match known.map_or_else(fetch, Ok) {
            // The call may have been cancelled while it waited.
            Ok(_) if !lock(&self.state).pending.contains_key(id) => {}
            Ok(catalog) => self.call(connection, &catalog, id, request),
            Err(refusal) => self.answer(refusal.to_response(id)),
        }
    }

    fn fetch(
        &self,
        connection: &Connection,
        params: &str,
    ) -> Result<(Arc<Catalog>, Listing), Refusal> {
        let changes = lock(&self.state).list_changes;
        let listing = connection.list_tools(params, LISTING_PATIENCE)?;
        let catalog = Arc::new(Catalog::new(&listing, &self.settings));
        let mut state = lock(&self.state);
        if state.list_changes == changes {
            state.catalog = Some(Arc::clone(&catalog));
        }
        Ok((catalog, listing))
    }

    pub(super) fn call(
        &self,
        connection: &Connection,
        catalog: &Catalog,
        id: &str,
        request: Message,
    ) {
        let written = request.body().params;
        let params = object(written);
        let called = string(&params, "name").unwrap_or_default();
        let tool = match catalog.tools.called(&called) {
            Ok(tool) => tool,
            Err(error) => {
                self.log(&called, Err(&error));
                return self.answer(Message::error(id, INVALID_PARAMS, error.feedback()));
            }
        };
        let sent = params.get("arguments").map(|arguments| arguments.get());
        let call = Call::new(tool.wire_name(), sent.unwrap_or("{}"));
        let decoded = catalog.tools.decode(&call).map(|(_, decoded)| decoded);
        self.log(tool.name(), decoded.as_ref());
        let arguments = match &decoded {
            Ok(decoded) => decoded.value(),
            Err(error) => {
                return self.answer(request.answer(&ToolResult::from_error(error).to_mcp()));
            }
        };
        let (name, text) = (json!(tool.name()).to_string(), arguments.to_string());
        let changes = [("name", &*name)]
            .into_iter()
            .chain((sent.is_some() || text != "{}").then_some(("arguments", &*text)));
        let params = message::with(written.map_or("{}", |params| params.get()), changes);
        connection
            .transport
            .send(request.with("params", &params), catalog.headers(tool.name(), arguments));
    }

    /// Converts a finished result for `--plain-results`. A request for input, or a task, passes
    /// unchanged.
    pub(super) fn plain_result(response: Message) -> Message {
        let result = response.body().result.filter(|result| {
            string(&object(Some(result)), "resultType").is_none_or(|kind| kind == "complete")
        });
        match result.and_then(|result| ToolResult::from_mcp(&result).ok()) {
            Some(result) => response.with("result", &result.to_plain_mcp().to_string()),
            None => response,
        }
    }

    /// Logs a call's repairs or refusal. It writes only codes and paths, since values and messages
    /// may hold secrets.
    fn log(&self, tool: &str, outcome: Result<&Decoded, &Error>) {
        let Some(mut file) = self.settings.log.as_ref() else { return };
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let line = match outcome {
            Ok(decoded) if decoded.repairs().is_empty() => return,
            Ok(decoded) => json!({"time": time, "tool": tool, "repairs": decoded.repairs()}),
            Err(error) => json!({"time": time, "tool": tool, "error": ErrorRow::Logged(error)}),
        };
        _ = file.write_all(format!("{line}\n").as_bytes());
    }
}
