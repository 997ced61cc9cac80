//! From arguments to an HTTP request. Every value is escaped or checked, so that a model's text
//! cannot change the request's structure.

use std::fmt;

use super::blueprint::Blueprint;
use super::document::Version;
use super::operation::Operation;
use super::parameters::{Location, Parameter};
use super::style::{Format, plain};
use crate::diagnostics::{Error, ErrorCode, Problem};
use crate::json::{Json, Value, quoted};
use crate::util::{Path, Text};

/// Where requests go, and the credentials that they carry.
///
/// ```
/// use toolwire::{Endpoint, OpenApi};
///
/// let api = OpenApi::parse(r#"{"openapi": "3.1.0", "paths": {"/notes": {"get": {"operationId": "list"}}}}"#)?;
/// let endpoint = Endpoint::new().base_url("https://example.org").query("key", "k");
/// let request = api.operation("list")?.request(&"{}".parse()?, &endpoint)?;
/// assert_eq!((request.method(), request.url()), ("GET", "https://example.org/notes?key=k"));
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Endpoint {
    base_url: Option<String>,
    variables: Vec<(String, String)>,
    headers: Vec<(String, String)>,
    query: Vec<(String, String)>,
}

/// A request for any HTTP client to send. It holds the credentials, so it does not print them.
/// [`Endpoint`] has an example.
#[derive(Clone)]
pub struct HttpRequest {
    method: Text,
    url: String,
    headers: Vec<(String, String)>,
    body: Option<Vec<u8>>,
}

impl Endpoint {
    /// The document's first server, with its variables' defaults and no credentials.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces every server of the document. If `url` has no path and the document's server URL is
    /// relative, that relative URL is appended.
    pub fn base_url(self, url: &str) -> Self {
        Self { base_url: Some(url.trim_end_matches('/').to_owned()), ..self }
    }

    /// Sets a variable of the server's URL.
    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Adds a header to every request. No argument can replace it.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Adds a query parameter to every request. No argument can replace it.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.query.push((name.into(), value.into()));
        self
    }
}

impl HttpRequest {
    /// The HTTP method, in upper case.
    pub fn method(&self) -> &str {
        &self.method
    }

    /// The absolute URL, with its query.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Names and values, with the content type if there is a body, and what the operation answers with
    /// as `Accept`.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.headers.iter().map(|(name, value)| (&**name, &**value))
    }

    /// Its body.
    pub fn body(&self) -> Option<&[u8]> {
        self.body.as_deref()
    }
}

impl Operation {
    /// Builds the request for decoded arguments.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::InvalidArguments`] for a value that would not stay in its place, such as `..`
    /// in a path or a line break in a header, and as for [`base_url`](Self::base_url).
    pub fn request(&self, arguments: &Json, endpoint: &Endpoint) -> Result<HttpRequest, Error> {
        let (blueprint, arguments) = (self.blueprint.clone()?, &arguments.0);
        // Documents tell apart operations on one path by a fixed query or a fragment.
        let template = blueprint.template.split('#').next().unwrap_or_default();
        let (template, fixed) = template.split_once('?').unwrap_or((template, ""));
        let mut query: Vec<String> = fixed
            .split('&')
            .filter(|pair| !pair.is_empty() && !pair.contains('{'))
            .map(str::to_owned)
            .collect();
        let (mut headers, mut cookies) = (Vec::new(), Vec::new());
        for (argument, parameter) in &blueprint.parameters {
            let (Parameter { name, format, location, .. }, value) =
                (parameter, &arguments[&**argument]);
            let is_taken = |list: &[(String, String)]| {
                list.iter().any(|(own, _)| own.eq_ignore_ascii_case(name))
            };
            match location {
                _ if value.is_null() => {}
                Location::Path => {}
                Location::QueryString => query.push(format.segment(name, value)),
                Location::Header if is_taken(&endpoint.headers) => {}
                Location::Header => {
                    headers.push((name.to_string(), header(argument, format.header(value))?))
                }
                Location::Query if is_taken(&endpoint.query) => {}
                Location::Query | Location::Cookie => {
                    self.check_keys(&blueprint, argument, value, endpoint)?;
                    if *location == Location::Query { &mut query } else { &mut cookies }
                        .extend(format.pairs(name, value));
                }
            }
        }
        query.extend(
            endpoint
                .query
                .iter()
                .flat_map(|(name, value)| Format::FORM.pairs(name, &value.clone().into())),
        );
        let (own_cookies, own): (Vec<_>, Vec<_>) = endpoint
            .headers
            .iter()
            .cloned()
            .partition(|(name, _)| name.eq_ignore_ascii_case("cookie"));
        cookies.extend(own_cookies.into_iter().map(|(_, value)| value));
        headers.extend((!cookies.is_empty()).then(|| ("Cookie".to_owned(), cookies.join("; "))));
        let (content_type, body) = body(&blueprint, arguments)?.unzip();
        for (name, value) in [("Content-Type", content_type), ("Accept", self.accepted())] {
            let is_given = own.iter().any(|(own, _)| own.eq_ignore_ascii_case(name));
            headers.extend(value.filter(|_| !is_given).map(|value| (name.to_owned(), value)));
        }
        headers.extend(own);

        let mut url = self.base_url(endpoint)? + &path(&blueprint, template, arguments)?;
        url.extend((!query.is_empty()).then(|| format!("?{}", query.join("&"))));
        Ok(HttpRequest { method: self.method.clone(), url, headers, body })
    }

    /// Where its requests go.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::NoServer`] when neither the document nor the endpoint gives an absolute URL.
    pub fn base_url(&self, endpoint: &Endpoint) -> Result<String, Error> {
        let document = &self.shared.document;
        let root = document.root();
        let server = [&self.declared, &self.item, root]
            .into_iter()
            .find_map(|level| level["servers"].items().first());
        let mut url = match (document.version, root["host"].as_str()) {
            (Version::Swagger, Some(host)) => {
                let schemes = self.declared.get("schemes").unwrap_or(&root["schemes"]).items();
                let is_plain = !schemes.is_empty() && !schemes.contains(&"https".into());
                format!(
                    "{}://{host}{}",
                    if is_plain { "http" } else { "https" },
                    root["basePath"].text()
                )
            }
            (Version::Swagger, None) => root["basePath"].text().to_owned(),
            _ => server.map_or("", |server| server["url"].text()).to_owned(),
        };
        for (name, variable) in server.map_or(&[][..], |server| server["variables"].members()) {
            let given = endpoint
                .variables
                .iter()
                .rfind(|(own, _)| *name == &**own)
                .map(|(_, value)| value.clone());
            url = url.replace(
                &format!("{{{name}}}"),
                &given.unwrap_or_else(|| plain(&variable["default"])),
            );
        }
        let url = match &endpoint.base_url {
            Some(base)
                if base.matches('/').count() == 2
                    && url.starts_with('/')
                    && !url.starts_with("//") =>
            {
                format!("{base}{url}")
            }
            Some(base) => base.clone(),
            None => url,
        };
        if !(url.starts_with("http://") || url.starts_with("https://"))
            || url.contains(['{', '?', '#'])
        {
            let error = Error::new(
                ErrorCode::NoServer,
                format!("{} is no URL to send requests to", quoted(&url)),
            );
            return Err(error.suggest("give a base URL".to_owned()));
        }
        Ok(url.trim_end_matches('/').to_owned())
    }

    /// The keys of an exploded object become parameters of their own. This refuses a key that could
    /// pose as another parameter or a credential.
    fn check_keys(
        &self,
        blueprint: &Blueprint,
        argument: &str,
        value: &Value,
        endpoint: &Endpoint,
    ) -> Result<(), Error> {
        let Some(parameter) =
            blueprint.parameters.get(argument).filter(|parameter| parameter.format.spreads_keys())
        else {
            return Ok(());
        };
        let is_other = |key: &Text| {
            let posing = Value::object([
                ("name", key.clone().into()),
                ("in", parameter.location.as_str().into()),
            ]);
            blueprint.parameters.values().any(|other| {
                other.name == *key
                    && other.location == parameter.location
                    && other.name != parameter.name
            }) || blueprint.hidden.contains(key)
                || endpoint.query.iter().any(|(own, _)| *key == &**own)
                || super::parameters::is_hidden(&self.shared.document, &posing)
        };
        let is_foreign = |key: &Text| {
            parameter.keys.as_ref().map_or_else(|| is_other(key), |keys| !keys.contains(key))
        };
        match value.members().iter().find(|(key, _)| is_foreign(key)) {
            Some((key, _)) => {
                Err(refusal(argument, format!("the key {} cannot be sent here", quoted(key))))
            }
            None => Ok(()),
        }
    }
}

fn path(blueprint: &Blueprint, template: &str, arguments: &Value) -> Result<String, Error> {
    let mut path = String::new();
    for segment in template.strip_prefix('/').unwrap_or(template).split('/') {
        let (mut filled, mut culprit) = (segment.to_owned(), None);
        let is_here = |(_, parameter): &(&Text, &Parameter)| {
            parameter.location == Location::Path
                && segment.contains(&format!("{{{}}}", parameter.name))
        };
        let is_left_out = |(argument, parameter): (&Text, &Parameter)| {
            !parameter.is_required && arguments[&**argument].is_null()
        };
        // Only the last segment can be optional.
        if blueprint.parameters.iter().filter(is_here).any(is_left_out) {
            break;
        }
        for (argument, Parameter { name, format, .. }) in
            blueprint.parameters.iter().filter(is_here)
        {
            filled = filled
                .replace(&format!("{{{name}}}"), &format.segment(name, &arguments[&**argument]));
            culprit = Some(argument);
        }
        // Some servers unescape a slash before they look at the path.
        let climbs =
            filled.replace("%5C", "%2F").split("%2F").any(|step| matches!(step, "." | ".."));
        if let Some(argument) = culprit.filter(|_| filled.is_empty() || climbs) {
            return Err(refusal(
                argument,
                "this is part of a URL's path, so it must not be empty or have `.` or `..` as a step",
            ));
        }
        path += &format!("/{filled}");
    }
    Ok(path)
}

fn header(argument: &str, text: String) -> Result<String, Error> {
    match text.chars().all(|c| c == '\t' || (' '..='~').contains(&c)) {
        true => Ok(text),
        false => Err(refusal(argument, "this is a header, so it must be ASCII on one line")),
    }
}

fn body(blueprint: &Blueprint, arguments: &Value) -> Result<Option<(String, Vec<u8>)>, Error> {
    let Some((body, holder)) = &blueprint.body else { return Ok(None) };
    let value = match holder {
        Some(holder) => arguments.get(holder).cloned(),
        None => {
            let members = arguments
                .members()
                .iter()
                .filter(|(name, _)| !blueprint.parameters.contains_key(name));
            Some(Value::object(members.cloned()))
                .filter(|value| body.is_required || !value.members().is_empty())
        }
    };
    value.map(|value| body.write(&value)).transpose()
}

fn refusal(argument: &str, message: impl Into<String>) -> Error {
    Error::from_problems(
        ErrorCode::InvalidArguments,
        vec![Problem::new(Path::Root.key(argument), message)],
    )
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint").finish_non_exhaustive()
    }
}

impl fmt::Debug for HttpRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.url.split('?').next().unwrap_or_default())
    }
}
