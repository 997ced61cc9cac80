//! The two requests that the proxy rewrites: `tools/list` and `tools/call`.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use toolwire::adapters::{Logged, Tree, any_mcp_result};
use toolwire::{Call, Compiled, Decoded, Error, Json, ToolResult};

use super::Proxy;
use super::catalog::Catalog;
use crate::connection::{Connection, Listing, Patience, Refusal};
use crate::message::{INVALID_PARAMS, Message};
use crate::{lock, say};

const LISTING_PATIENCE: Duration = Duration::from_secs(120);

impl Proxy {
    /// Names and budgets depend on all tools, so all pages are fetched and given as one.
    pub(super) fn list(&self, connection: &Connection, id: &str, request: &Message) {
        let params = request.params().retaining(|key, _| key != "cursor");
        let is_pending = || self.is_pending(id);
        let answer = match self.fetch(connection, &params, &is_pending) {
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
            let meta = request.params()["_meta"].retaining(|key, _| {
                key.starts_with("io.modelcontextprotocol/") && !key.contains("task")
            });
            let has_meta = meta.members().next().is_some();
            let params = Tree::object(has_meta.then_some(("_meta", meta)));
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
        params: &Tree,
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
        let params = request.params();
        let called = params["name"].as_str().unwrap_or_default();
        let tool = match catalog.tools.called(called) {
            Ok(tool) => tool,
            Err(error) => {
                // A model may write its arguments into the name.
                let is_name = called.len() <= 128
                    && called
                        .bytes()
                        .all(|byte| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte));
                self.log(is_name.then_some(called), Err(&error), None);
                return self.answer(Message::error(id, INVALID_PARAMS, error.feedback()));
            }
        };
        let sent = params.get("arguments").map(Tree::to_string);
        let call = Call::new(tool.wire_name(), sent.as_deref().unwrap_or("{}"));
        let decoded = catalog.tools.decode(&call).map(|(_, decoded)| decoded);
        self.log(Some(tool.name()), decoded.as_ref(), Some(tool.compiled()));
        let arguments = match &decoded {
            Ok(decoded) => decoded.value(),
            // A client that asked for a task reads any result as one.
            Err(error) if !params["task"].is_null() => {
                return self.answer(Message::error(id, INVALID_PARAMS, error.feedback()));
            }
            Err(error) => {
                return self.answer(request.answer(ToolResult::from_error(error).to_mcp()));
            }
        };
        let mut params = params.with("name", tool.name());
        if sent.is_some() || arguments.members().len() > 0 {
            params = params.with("arguments", arguments.clone());
        }
        connection
            .transport
            .send(request.with("params", params), catalog.headers(tool.name(), arguments));
    }

    /// Converts a finished result for `--plain-results`. A request for input, or a task, passes
    /// unchanged.
    pub(super) fn plain_result(response: Message) -> Message {
        let written = &response.json["result"];
        let is_task = written["task"]["taskId"].as_str().is_some();
        let kind = written["resultType"].as_str();
        let is_finished = !written.is_null() && kind.map_or(!is_task, |kind| kind == "complete");
        let read = || any_mcp_result(&written.to_string().parse::<Json>().ok()?).ok();
        let Some(result) = is_finished.then(read).flatten() else { return response };
        let plain = Tree::from(result.to_plain_mcp());
        let plain = match written.get("resultType") {
            Some(kind) => plain.with("resultType", kind.clone()),
            // In the revisions without `resultType`, clients refuse data that is not an object.
            None => plain.retaining(|key, data| key != "structuredContent" || data.is_object()),
        };
        response.with("result", plain)
    }

    /// Logs a call with only codes and paths, since values and messages may hold secrets.
    fn log(
        &self,
        tool: Option<&str>,
        outcome: Result<&Decoded, &Error>,
        schema: Option<&Compiled>,
    ) {
        let Some(file) = self.settings.log.as_ref() else { return };
        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let server = self.settings.audience.server_name.as_ref().or(self.server.get());
        let Logged { repairs, error } =
            Logged::new(outcome.map_or(&[], Decoded::repairs), outcome.err(), schema);
        let outcome = match error {
            None => ("repairs", Tree::of(&repairs)),
            Some(error) => ("error", Tree::of(&error)),
        };
        let line = Tree::object([
            ("time", Tree::of(&time)),
            ("server", Tree::of(&server)),
            ("tool", Tree::of(&tool)),
            outcome,
        ]);
        if let Err(error) = file.append(&line.to_string()) {
            say(format_args!("warning: cannot write the log: {error}"));
        }
    }

    /// Notes the name that the server gives itself, for the log.
    pub(super) fn note_server(&self, response: &Message) {
        let result = &response.json["result"];
        let info = result
            .get("serverInfo")
            .unwrap_or(&result["_meta"]["io.modelcontextprotocol/serverInfo"]);
        if let Some(name) = info["name"].as_str() {
            self.server.get_or_init(|| format!("{name:.200}"));
        }
    }
}
