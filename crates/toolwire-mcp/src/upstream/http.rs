//! What both kinds of HTTP server need: a client, and requests that can be cancelled.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use reqwest::header::{ACCEPT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};
use reqwest::{Client, Method, Request, Response, StatusCode, Url};
use tokio::io::AsyncReadExt;
use tokio::runtime::{Builder, Handle};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::task::AbortHandle;
use toolwire_http::{coding, with_causes};

use super::too_long;
use crate::{Error, lock};

/// Each call holds a connection, and a process on macOS starts with only 256 descriptors.
const CONCURRENT_CALLS: usize = 100;
const MOST_REDIRECTS: usize = 10;

pub(super) struct Http {
    pub(super) client: Client,
    runtime: Handle,
    running: Arc<Mutex<HashMap<String, AbortHandle>>>,
    turns: Semaphore,
}

impl Http {
    pub(super) fn new() -> Result<Self, Error> {
        let failure =
            |cause: String| Error::new("server-start", format!("cannot set up HTTP: {cause}"));
        let accepted = [(ACCEPT_ENCODING, HeaderValue::from_static(coding::ACCEPTED))];
        let client = toolwire_http::client()
            .default_headers(accepted.into_iter().collect())
            .user_agent(concat!("toolwire/", env!("CARGO_PKG_VERSION")))
            .build()
            .map_err(|error| failure(describe(error)))?;
        let runtime = Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| failure(error.to_string()))?;
        let handle = runtime.handle().clone();
        std::thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
        Ok(Self {
            client,
            runtime: handle,
            running: Arc::default(),
            turns: Semaphore::new(CONCURRENT_CALLS),
        })
    }

    /// Runs `work` in the background. Given a request's id, it can be cancelled by that id.
    pub(super) fn spawn(
        &self,
        id: Option<String>,
        work: impl Future<Output = ()> + Send + 'static,
    ) {
        let (running, own_id) = (Arc::clone(&self.running), id.clone());
        // Hold the lock until the task is listed, so that it cannot try to remove itself before
        // that.
        let mut listed = lock(&self.running);
        let task = self.runtime.spawn(async move {
            work.await;
            own_id.map(|id| lock(&running).remove(&id));
        });
        listed.extend(id.map(|id| (id, task.abort_handle())));
    }

    /// Waits until one more call may run. It may while the permit is held.
    pub(super) async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        self.turns.acquire().await.ok()
    }

    /// Sends a request, and follows the redirects that ask for the same request again.
    ///
    /// Clients usually turn a POST into a GET after 301 or 302, and so report a write that never
    /// happened. Posting again could do it twice. So that redirect is returned.
    pub(super) async fn send(&self, mut request: Request) -> reqwest::Result<Response> {
        for _ in 0..MOST_REDIRECTS {
            let Some(attempt) = request.try_clone() else { break };
            let response = self.client.execute(attempt).await?;
            let repeats = match response.status() {
                StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT => true,
                status => status.is_redirection() && request.method().is_safe(),
            };
            match next_url(&response).filter(|_| repeats) {
                Some(url) => *request.url_mut() = url,
                None => return Ok(response),
            }
        }
        self.client.execute(request).await
    }

    /// Fetches the outcome of a request that was answered with 303, if that can be had.
    pub(super) async fn see_other(
        &self,
        mut request: Request,
        answer: &Response,
    ) -> Option<Response> {
        *request.url_mut() = next_url(answer)?;
        (*request.method_mut(), *request.body_mut()) = (Method::GET, None);
        request.headers_mut().remove(CONTENT_TYPE);
        request.headers_mut().remove(CONTENT_LENGTH);
        self.send(request).await.ok().filter(|outcome| outcome.status().is_success())
    }

    pub(super) fn cancel(&self, id: &str) {
        lock(&self.running).remove(id).inspect(AbortHandle::abort);
    }

    pub(super) fn wait_for(
        &self,
        patience: Duration,
        work: impl Future<Output = ()> + Send + 'static,
    ) {
        let (sender, done) = mpsc::channel();
        self.spawn(None, async move {
            work.await;
            _ = sender.send(());
        });
        _ = done.recv_timeout(patience);
    }
}

/// Where a redirect leads. Any header may be a credential, so no redirect may leave the origin.
fn next_url(response: &Response) -> Option<Url> {
    let location = Some(header(response, "location")).filter(|location| !location.is_empty())?;
    response.url().join(location).ok().filter(|url| url.origin() == response.url().origin())
}

pub(super) fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// An answer's body, unpacked.
pub(super) fn body_of(response: Response) -> Result<coding::Reader<'static>, String> {
    let name = header(&response, "content-encoding").to_owned();
    coding::body_of(response)
        .ok_or_else(|| format!("it is compressed as `{name}`, which cannot be unpacked"))
}

pub(super) async fn read_body(response: Response, limit: usize) -> Result<Vec<u8>, String> {
    let (mut reader, mut body) =
        (body_of(response)?.take((limit as u64).saturating_add(1)), Vec::new());
    reader.read_to_end(&mut body).await.map_err(|error| with_causes(&error))?;
    if body.len() > limit { Err(too_long(limit)) } else { Ok(body) }
}

/// An error's text with its causes, and without the URL, which may hold a key.
pub(super) fn describe(error: reqwest::Error) -> String {
    with_causes(&error.without_url())
}
