//! What both kinds of HTTP server need: a client, and requests that can be cancelled.

use std::collections::HashMap;
use std::error::Error as _;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use reqwest::redirect::{Attempt, Policy};
use reqwest::{Client, Response};
use tokio::runtime::{Builder, Handle};
use tokio::task::AbortHandle;

use super::too_long;
use crate::{Error, lock};

pub(super) struct Http {
    pub(super) client: Client,
    runtime: Handle,
    running: Arc<Mutex<HashMap<String, AbortHandle>>>,
}

impl Http {
    pub(super) fn new() -> Result<Self, Error> {
        let failure =
            |cause: String| Error::new("server-start", format!("cannot set up HTTP: {cause}"));
        #[allow(deprecated, reason = "the other provider takes minutes to build")]
        let provider = rustls::crypto::ring::default_provider();
        _ = provider.install_default();
        let builder = Client::builder()
            .redirect(Policy::custom(follow))
            .connect_timeout(Duration::from_secs(20));
        let client = builder
            .user_agent(concat!("toolwire/", env!("CARGO_PKG_VERSION")))
            .build()
            .map_err(|error| failure(describe(error)))?;
        let runtime = Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| failure(error.to_string()))?;
        let handle = runtime.handle().clone();
        std::thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
        Ok(Self { client, runtime: handle, running: Arc::default() })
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

/// The redirect policy. Any header may be a credential, so no redirect may leave the origin.
fn follow(attempt: Attempt<'_>) -> reqwest::redirect::Action {
    let stays =
        attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
    if stays && attempt.previous().len() <= 10 { attempt.follow() } else { attempt.stop() }
}

pub(super) fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

pub(super) async fn read_body(mut response: Response, limit: usize) -> Result<Vec<u8>, String> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(describe)? {
        body.extend_from_slice(&chunk);
        if body.len() > limit {
            return Err(too_long(limit));
        }
    }
    Ok(body)
}

/// An error's text with its causes, and without the URL, which may hold a key.
pub(super) fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    std::iter::successors(error.source(), |&cause| cause.source())
        .fold(error.to_string(), |text, cause| format!("{text}: {cause}"))
}
