//! Drivers, for the HTTP transport, and histories.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use toolwire::adapters::choose_target;
use toolwire::{Headers, History, Json, Step};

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
    upstream_api: Option<String>,
    upstream_model: Option<String>,
    max_output_tokens: Option<usize>,
    thinking: bool,
    retries: usize,
    text_calls: bool,
    prompt_tools: bool,
    streamed_tools: Vec<String>,
    max_tools: Option<usize>,
    kept_tools: Vec<String>,
    max_held_bytes: usize,
    options: Options,
}

#[pyclass(frozen)]
pub(crate) struct Gateway(toolwire::Gateway);

#[pymethods]
impl Gateway {
    #[new]
    fn new(target: Option<&Target>, settings: Settings) -> Outcome<Self> {
        choose_target(settings.provider.as_deref(), "")?;
        let mut gateway = toolwire::Gateway::new()
            .host(settings.provider.as_deref().unwrap_or_default())
            .options(&settings.options.0)
            .retries(settings.retries)
            .text_calls(settings.text_calls)
            .prompt_tools(settings.prompt_tools)
            .streamed_tools(settings.streamed_tools)
            .kept_tools(settings.kept_tools)
            .thinking(settings.thinking)
            .max_held_bytes(settings.max_held_bytes);
        if let Some(api) = settings.upstream_api {
            gateway = gateway.upstream_api(api.parse()?)?;
        }
        if let Some(model) = settings.upstream_model {
            gateway = gateway.upstream_model(&model);
        }
        if let Some(count) = settings.max_tools {
            gateway = gateway.max_tools(count);
        }
        if let Some(tokens) = settings.max_output_tokens {
            gateway = gateway.max_output_tokens(tokens);
        }
        Ok(Self(match target {
            Some(target) => gateway.target(&target.target),
            None => gateway,
        }))
    }

    fn rewrites(&self, path: &str) -> bool {
        self.0.rewrites(path)
    }

    fn drive(
        &self,
        py: Python<'_>,
        origin: &str,
        path: &str,
        headers: Headers,
        body: &[u8],
    ) -> Driver {
        Driver(sized(py, body.len(), || self.0.drive(origin, path, headers, body)).into())
    }
}

#[pyclass(frozen)]
pub(crate) struct Driver(Mutex<toolwire::Driver>);

#[pymethods]
impl Driver {
    /// The fields of `toolwire._relay.Step`.
    fn step(&self) -> (&'static str, u16, String, Headers, Option<Vec<u8>>) {
        let (no_path, no_headers) = (String::new(), Headers::new());
        match self.inner().step() {
            Step::Send { path, headers, body } => ("send", 0, path, headers, body),
            Step::Read => ("read", 0, no_path, no_headers, None),
            Step::Pass => ("pass", 0, no_path, no_headers, None),
            Step::Respond { status, headers, body } => {
                ("respond", status, no_path, headers, Some(body))
            }
            Step::Begin { status, headers } => ("begin", status, no_path, headers, None),
            Step::Emit(bytes) => ("emit", 0, no_path, no_headers, Some(bytes)),
            Step::Done => ("done", 0, no_path, no_headers, None),
        }
    }

    fn answered(&self, status: u16, headers: Headers) {
        self.inner().answered(status, headers);
    }

    /// `None` says that the response has ended.
    fn received(&self, py: Python<'_>, bytes: Option<&[u8]>) {
        match bytes {
            Some(bytes) => sized(py, bytes.len(), || self.inner().received(bytes)),
            None => self.inner().ended(),
        }
    }

    fn fall_back(&self) -> bool {
        self.inner().fall_back()
    }

    fn has_errors(&self) -> bool {
        let driver = self.inner();
        let report = driver.report();
        driver.problem().is_some() || report.errors().next().is_some() || report.has_unread_call()
    }

    /// The report as one line, and as data.
    fn report<'py>(&self, py: Python<'py>) -> PyResult<(String, Bound<'py, PyAny>)> {
        let report = self.inner().report();
        let hint = if report.has_unread_call() {
            "; `text_calls=True` would read a call in the text"
        } else {
            ""
        };
        let problem =
            self.inner().problem().map(|problem| format!("; {problem}")).unwrap_or_default();
        Ok((format!("{report}{problem}{hint}"), load_row(py, &report)?))
    }
}

impl Driver {
    fn inner(&self) -> MutexGuard<'_, toolwire::Driver> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The mended messages as JSON texts, the system text, what was left out, and the changes.
type Mended<'py> = (Vec<String>, Option<String>, Vec<String>, Bound<'py, PyAny>);

#[pyfunction]
pub(crate) fn mend_history<'py>(
    py: Python<'py>,
    messages: &str,
    target: &Target,
    model: &str,
    toolbox: Option<&Toolbox>,
    from_api: &str,
) -> PyResult<Mended<'py>> {
    let from_api = from_api.parse().map_err(Failure::from)?;
    let history = History::new(target.api, &target.target).from_api(from_api).model(model);
    let history =
        toolbox.iter().fold(history, |history, own| history.tools(own.toolbox.compiled()));
    let mended = sized(py, messages.len(), || history.mend(messages.parse::<Json>()?.items()));
    let mended = mended.map_err(Failure::from)?;
    let system = mended.system().map(str::to_owned);
    Ok((
        texts(mended.messages()),
        system,
        mended.left_out().to_vec(),
        load_row(py, &mended.changes())?,
    ))
}
