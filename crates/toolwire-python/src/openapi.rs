//! OpenAPI documents.

use pyo3::prelude::*;
use toolwire::Endpoint;

use crate::errors::{Failure, Outcome};
use crate::input::Input;
use crate::settings::Options;
use crate::sized;

type Pairs = Vec<(String, String)>;

#[pyclass(frozen, module = "toolwire._core")]
pub(crate) struct OpenApi(pub(crate) toolwire::OpenApi, (Input, Options, Vec<String>, Vec<String>));

#[pymethods]
impl OpenApi {
    #[new]
    fn new(
        py: Python<'_>,
        document: &Bound<'_, PyAny>,
        options: Options,
        tags: Vec<String>,
        names: Vec<String>,
    ) -> PyResult<Self> {
        let document = Input::new(document)?;
        let api = sized(py, document.len(), || {
            Outcome::Ok(toolwire::OpenApi::from_source(&document.read(&options)?)?)
        })?;
        names.iter().try_for_each(|name| api.operation(name).map(drop)).map_err(Failure::from)?;
        let keeps_all = tags.is_empty() && names.is_empty();
        let api = api.select(|operation| {
            keeps_all
                || names.iter().any(|name| name == operation.name())
                || operation.tags().any(|own| tags.iter().any(|tag| tag == own))
        });
        Ok(Self(api, (document, options, tags, names)))
    }

    fn __getnewargs__(&self) -> (&[u8], &Py<PyAny>, Vec<String>, Vec<String>) {
        let (document, options, tags, names) = &self.1;
        (document.bytes(), &options.1, tags.clone(), names.clone())
    }

    /// The method, the URL, the headers and the body.
    fn request(
        &self,
        name: &str,
        arguments: &str,
        base_url: Option<&str>,
        headers: Pairs,
    ) -> Outcome<(String, String, Pairs, Option<Vec<u8>>)> {
        let endpoint = base_url.into_iter().fold(Endpoint::new(), Endpoint::base_url);
        let endpoint =
            headers.iter().fold(endpoint, |endpoint, (name, value)| endpoint.header(name, value));
        let request = self.0.operation(name)?.request(&arguments.parse()?, &endpoint)?;
        let headers = request.headers().map(|(name, value)| (name.to_owned(), value.to_owned()));
        Ok((
            request.method().to_owned(),
            request.url().to_owned(),
            headers.collect(),
            request.body().map(Vec::from),
        ))
    }
}
