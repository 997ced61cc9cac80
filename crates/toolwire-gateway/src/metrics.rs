//! Counts and latencies in Prometheus's text form. No label has anybody's text, so their number is bounded.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use toolwire::{Api, Report};

/// In seconds.
const BUCKETS: [f64; 11] = [0.01, 0.05, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 120.0, 600.0];

/// Each metric's name after `toolwire_`, its type, and what it is.
const METRICS: [(&str, &str, &str); 8] = [
    ("requests_total", "counter", "Requests, by the client's API and the status that it got."),
    (
        "errors_total",
        "counter",
        "Requests that the gateway refused or could not finish, by the log's name for the cause.",
    ),
    ("calls_total", "counter", "Calls, by their fate."),
    ("repairs_total", "counter", "Repairs to calls, by their kind."),
    (
        "hidden_attempts_total",
        "counter",
        "Further attempts, after something wrong or after a search.",
    ),
    ("tokens_total", "counter", "The tokens of all attempts whose answers were read."),
    ("first_byte_seconds", "histogram", "The time until the client's response began."),
    ("request_seconds", "histogram", "The time until a request was logged."),
];

/// By the metric, the labels, and the series of a histogram.
type Samples = BTreeMap<(&'static str, String, usize), f64>;

#[derive(Default)]
pub(crate) struct Metrics(Mutex<Samples>);

pub(crate) struct Measured<'a> {
    pub(crate) status: Option<u16>,
    pub(crate) error: Option<&'a str>,
    pub(crate) report: Option<&'a Report>,
    pub(crate) first_byte: Option<Duration>,
    pub(crate) whole: Duration,
}

impl Metrics {
    pub(crate) fn add(&self, request: &Measured<'_>) {
        let samples = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let api = format!(
            r#"api="{}""#,
            request.report.and_then(Report::api).map_or("other", Api::as_str)
        );
        for (name, time) in
            [("first_byte_seconds", request.first_byte), ("request_seconds", Some(request.whole))]
        {
            let Some(seconds) = time.map(|time| time.as_secs_f64()) else { continue };
            let buckets = BUCKETS.iter().map(|bound| f64::from(seconds <= *bound));
            for (series, value) in buckets.chain([1.0, seconds, 1.0]).enumerate() {
                *samples.entry((name, api.clone(), series)).or_default() += value;
            }
        }
        let mut count = |name, labels: String, value: u64| {
            *samples.entry((name, labels, 0)).or_default() += value as f64
        };
        let status = request.status.map_or("none".to_owned(), |status| status.to_string());
        count("requests_total", format!(r#"{api},status="{status}""#), 1);
        request
            .error
            .iter()
            .for_each(|error| count("errors_total", format!(r#"error="{error}""#), 1));
        let Some(report) = request.report else { return };
        for call in report.calls() {
            count("calls_total", format!(r#"fate="{}""#, call.fate()), 1);
            call.repairs().iter().for_each(|repair| {
                count("repairs_total", format!(r#"repair="{}""#, repair.code()), 1)
            });
        }
        count("hidden_attempts_total", r#"cause="retry""#.into(), report.retries() as u64);
        count("hidden_attempts_total", r#"cause="search""#.into(), report.searches() as u64);
        count("tokens_total", r#"direction="input""#.into(), report.input_tokens());
        count("tokens_total", r#"direction="output""#.into(), report.output_tokens());
    }

    pub(crate) fn text(&self) -> String {
        let (samples, mut text) =
            (self.0.lock().unwrap_or_else(PoisonError::into_inner), String::new());
        for (name, kind, help) in METRICS {
            _ = writeln!(text, "# HELP toolwire_{name} {help}\n# TYPE toolwire_{name} {kind}");
            for ((_, labels, series), value) in samples.iter().filter(|((own, ..), _)| *own == name)
            {
                let (suffix, bound) = match series.checked_sub(BUCKETS.len()) {
                    _ if kind == "counter" => ("", String::new()),
                    None => ("_bucket", format!(r#",le="{}""#, BUCKETS[*series])),
                    Some(0) => ("_bucket", r#",le="+Inf""#.to_owned()),
                    Some(1) => ("_sum", String::new()),
                    Some(_) => ("_count", String::new()),
                };
                _ = writeln!(text, "toolwire_{name}{suffix}{{{labels}{bound}}} {value}");
            }
        }
        text
    }
}
