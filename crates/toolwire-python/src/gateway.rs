//! Exchanges, for the HTTP transport, and histories.

use std::borrow::Cow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use toolwire::adapters::{BODY_HEADERS, choose_target, signature_refusal};
use toolwire::{History, Json};

use crate::errors::{Failure, Outcome};
use crate::load::load_row;
use crate::responses::texts;
use crate::settings::{Options, Target};
use crate::sized;
use crate::toolbox::Toolbox;

/// The attributes of `toolwire._transport.GatewaySettings`.
#[derive(FromPyObject)]
struct Settings {
    provider: Option<String>,
    retries: usize,
    text_calls: bool,
    prompt_tools: bool,
    max_held_bytes: usize,
    options: Options,
}

#[pyclass(frozen)]
pub(crate) struct Gateway {
    gateway: toolwire::Gateway,
    provider: Option<String>,
}

#[pymethods]
impl Gateway {
    #[new]
    fn new(target: Option<&Target>, settings: Settings) -> Outcome<Self> {
        choose_target(settings.provider.as_deref(), "")?;
        let gateway = toolwire::Gateway::new()
            .options(&settings.options.0)
            .retries(settings.retries)
            .text_calls(settings.text_calls)
            .prompt_tools(settings.prompt_tools)
            .max_held_bytes(settings.max_held_bytes);
        let gateway = target.iter().fold(gateway, |gateway, target| gateway.target(&target.target));
        Ok(Self { gateway, provider: settings.provider })
    }

    #[staticmethod]
    fn body_headers() -> Vec<&'static str> {
        BODY_HEADERS.to_vec()
    }

    fn rewrites(&self, path: &str) -> bool {
        self.gateway.rewrites(path)
    }

    /// The body of a 400, for a request that cannot be rewritten.
    fn refusal(&self, path: &str, authorization: &str) -> Option<Vec<u8>> {
        signature_refusal(authorization, path)
            .map(|cause| self.gateway.error_body(path, 400, cause))
    }

    /// The body is `None` if it stays as it is.
    fn exchange(
        &self,
        py: Python<'_>,
        origin: &str,
        path: &str,
        body: &[u8],
    ) -> (Exchange, Option<Vec<u8>>) {
        let gateway = self.gateway.clone().host(self.provider.as_deref().unwrap_or(origin));
        let (exchange, sent) = sized(py, body.len(), || gateway.exchange(path, body));
        (Exchange(exchange.into()), if let Cow::Owned(sent) = sent { Some(sent) } else { None })
    }
}

#[pyclass(frozen)]
pub(crate) struct Exchange(Mutex<toolwire::Exchange>);

#[pymethods]
impl Exchange {
    fn rewrites_answer(&self) -> bool {
        self.inner().rewrites_answer()
    }

    fn rewrites_stream(&self) -> bool {
        self.inner().rewrites_stream()
    }

    fn push(&self, py: Python<'_>, bytes: &[u8]) -> Outcome<Vec<u8>> {
        Ok(sized(py, bytes.len(), || self.inner().push(bytes))?)
    }

    /// The last bytes, and the body of a retry if there is one.
    fn finish(&self) -> Outcome<(Vec<u8>, Option<Vec<u8>>)> {
        let ending = self.inner().finish()?;
        Ok((ending.bytes().to_vec(), ending.retry().map(Vec::from)))
    }

    fn give_up(&self) -> Option<Vec<u8>> {
        self.inner().give_up()
    }

    fn fail(&self, status: u16, message: &str) -> Vec<u8> {
        self.inner().fail(status, message)
    }

    fn has_errors(&self) -> bool {
        let report = self.inner().report();
        report.errors().next().is_some() || report.has_unread_call()
    }

    /// The report as one line, and as data.
    fn report<'py>(&self, py: Python<'py>) -> PyResult<(String, Bound<'py, PyAny>)> {
        let report = self.inner().report();
        let hint = if report.has_unread_call() {
            "; `text_calls=True` would read a call in the text"
        } else {
            ""
        };
        Ok((format!("{report}{hint}"), load_row(py, &report)?))
    }
}

impl Exchange {
    fn inner(&self) -> MutexGuard<'_, toolwire::Exchange> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The mended messages as JSON texts, and the changes.
#[pyfunction]
pub(crate) fn mend_history<'py>(
    py: Python<'py>,
    messages: &str,
    target: &Target,
    model: &str,
    toolbox: Option<&Toolbox>,
) -> PyResult<(Vec<String>, Bound<'py, PyAny>)> {
    let history = History::new(target.api, &target.target).model(model);
    let history =
        toolbox.iter().fold(history, |history, own| history.tools(own.toolbox.compiled()));
    let mended = sized(py, messages.len(), || history.mend(messages.parse::<Json>()?.items()));
    let mended = mended.map_err(Failure::from)?;
    Ok((texts(mended.messages()), load_row(py, &mended.changes())?))
}
