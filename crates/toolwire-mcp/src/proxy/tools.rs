//! The two requests that the proxy rewrites: `tools/list` and `tools/call`.

use std::io::Write;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use serde_json::json;
use toolwire::adapters::{ErrorRow, any_mcp_result};
use toolwire::{Call, Decoded, Error, Json, ToolResult};

use super::Proxy;
use super::catalog::Catalog;
use crate::connection::{Connection, Listing, Patience, Refusal};
use crate::lock;
use crate::message::{self, INVALID_PARAMS, Message, Object, object, string};

const LISTING_PATIENCE: Duration = Duration::from_secs(120);

impl Proxy {
    /// Names and budgets depend on all tools, so all pages are fetched and given as one.
    pub(super) fn list(&self, connection: &Connection, id: &str, request: &Message) {
        let mut params = request.params();
        params.shift_remove("cursor");
        let is_pending = || self.is_pending(id);
        let answer = match self.fetch(connection, &message::text(&params), &is_pending) {
            Ok((catalog, listing)) => Message::result(id, catalog.result(&listing)),
            Err(refusal) => refusal.to_response(id),
        };
        if is_pending() {
            self.answer(answer);
        }
    }

    /// Handles a call that comes before any list, or after the list has changed, by fetching the
    /// list first.
    pub(super) fn fetch_and_call(&self, connection: &Connection, id: &str, request: Message) {
        let known = || lock(&self.state).catalog.clone();
        let needs_list = || self.is_pending(id) && known().is_none();
        // The client's own list may be on its way, or may be lost.
        let deadline = Instant::now() + Duration::from_secs(2);
        while needs_list() && lock(&self.state).lists > 0 && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(2));
        }
        let fetch = || {
            let mut meta = object(request.params().get("_meta").copied());
            meta.retain(|key, _| {
                key.starts_with("io.modelcontextprotocol/") && !key.contains("task")
            });
            let params =
                if meta.is_empty() { "{}".to_owned() } else { json!({"_meta": meta}).to_string() };
            let fetched = self.fetch(connection, &params, &needs_list);
            fetched.map(|(catalog, _)| catalog).or_else(|refusal| known().ok_or(refusal))
        };
        match self.is_pending(id).then(|| known().map_or_else(fetch, Ok)) {
            // The call may have been cancelled while it waited.
            Some(Ok(catalog)) if self.is_pending(id) => {
                self.call(connection, &catalog, id, request)
            }
            Some(Err(refusal)) if self.is_pending(id) => self.answer(refusal.to_response(id)),
            _ => {}
        }
    }

    fn is_pending(&self, id: &str) -> bool {
        lock(&self.state).pending.contains_key(id)
    }

    fn fetch(
        &self,
        connection: &Connection,
        params: &str,
        is_wanted: &dyn Fn() -> bool,
    ) -> Result<(Arc<Catalog>, Listing), Refusal> {
        let changes = lock(&self.state).list_changes;
        let patience = Patience { deadline: Instant::now() + LISTING_PATIENCE, is_wanted };
        let listing = connection.list_tools(params, patience)?;
        let sends_headers = connection.transport.sends_headers();
        let client = self.client.get_or_init(|| None).as_ref();
        let catalog = Arc::new(Catalog::new(&listing, &self.settings, client, sends_headers));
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
            // A client that asked for a task reads any result as one.
            Err(error) if params.get("task").is_some_and(|task| task.get() != "null") => {
                return self.answer(Message::error(id, INVALID_PARAMS, error.feedback()));
            }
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
        let Some(written) = response.body().result else { return response };
        let fields = object(Some(written));
        let kind = string(&fields, "resultType");
        let is_task = string(&object(fields.get("task").copied()), "taskId").is_some();
        let is_finished = kind.as_deref().map_or(!is_task, |kind| kind == "complete");
        let read = || any_mcp_result(&written.get().parse::<Json>().ok()?).ok();
        let Some(result) = is_finished.then(read).flatten() else { return response };
        let plain = result.to_plain_mcp().to_string();
        let mut plain: Object<'_> = serde_json::from_str(&plain).unwrap_or_default();
        match fields.get("resultType") {
            Some(kind) => _ = plain.insert("resultType".into(), kind),
            // In the revisions without `resultType`, clients refuse data that is not an object.
            None => {
                plain.retain(|key, data| key != "structuredContent" || data.get().starts_with('{'))
            }
        }
        let plain = message::text(&plain);
        response.with("result", &plain)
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
