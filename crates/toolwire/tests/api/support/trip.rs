//! A request's whole way through a driver, with a scripted provider.

use serde_json::Value;
use toolwire::{Api, Gateway, Headers, Report, Response, Step};

use super::conversation::path;

pub(crate) const CLIENTS: [Api; 4] =
    [Api::Anthropic, Api::OpenAiResponses, Api::OpenAiChat, Api::Gemini];

pub(crate) struct Trip {
    /// The path, the headers and the body of each request that the provider got.
    pub(crate) sent: Vec<(String, Headers, Value)>,
    pub(crate) status: u16,
    pub(crate) headers: Headers,
    pub(crate) got: String,
    pub(crate) report: Report,
}

pub(crate) fn pairs(headers: &[(&str, &str)]) -> Headers {
    headers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
}

pub(crate) fn translating(provider: Api) -> Gateway {
    Gateway::new().upstream_api(provider).unwrap()
}

pub(crate) fn trip(gateway: &Gateway, api: Api, request: &Value, answers: &[&str]) -> Trip {
    let answers = Vec::from_iter(answers.iter().map(|body| (200, *body)));
    trip_to(gateway, "http://host", path(api, request["stream"] == true), &[], request, &answers)
}

pub(crate) fn trip_to(
    gateway: &Gateway,
    upstream: &str,
    path: &str,
    headers: &[(&str, &str)],
    request: &Value,
    answers: &[(u16, &str)],
) -> Trip {
    let mut driver = gateway.drive(upstream, path, pairs(headers), request.to_string().as_bytes());
    let (mut answers, mut unread) = (answers.iter(), None);
    let (mut sent, mut head, mut got) = (Vec::new(), (0, Headers::new()), Vec::new());
    loop {
        match driver.step() {
            Step::Send { path, headers, body } => {
                sent.push((
                    path,
                    headers,
                    body.map_or(request.clone(), |body| serde_json::from_slice(&body).unwrap()),
                ));
                let (status, body) = answers.next().unwrap_or(&(500, "{}"));
                driver.answered(*status, Headers::new());
                (unread, head.0) = (Some(*body), if head.0 == 0 { *status } else { head.0 });
            }
            Step::Read => match unread.take() {
                Some(body) => driver.received(body.as_bytes()),
                None => driver.ended(),
            },
            Step::Pass => got.extend(unread.take().unwrap().bytes()),
            Step::Respond { status, headers, body } => (head, got) = ((status, headers), body),
            Step::Begin { status, headers } => head = (status, headers),
            Step::Emit(bytes) => got.extend(bytes),
            Step::Done => break,
        }
    }
    Trip {
        sent,
        status: head.0,
        headers: head.1,
        got: String::from_utf8(got).unwrap(),
        report: driver.report(),
    }
}

impl Trip {
    /// The last request that the provider got.
    pub(crate) fn request(&self) -> &Value {
        &self.sent.last().unwrap_or_else(|| panic!("nothing was sent: {}", self.got)).2
    }

    pub(crate) fn response(&self, api: Api) -> Response {
        Response::parse(api, &self.got)
            .unwrap_or_else(|error| panic!("{api}: {error} in {}", self.got))
    }
}
