//! Counts and latencies in Prometheus's text form. No label has anybody's text, so their number is bounded.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use toolwire::adapters::has_provider_error;
use toolwire::{Api, Report};

use crate::log::Row;

/// In seconds.
const BUCKETS: [f64; 11] = [0.01, 0.05, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 120.0, 600.0];

/// Each metric's name after `toolwire_`, and what it is.
const COUNTERS: [(&str, &str); 8] = [
    ("requests_total", "Requests, by the client's API and the status that it got."),
    (
        "errors_total",
        "Requests that were refused or not finished, by the log's name for the cause.",
    ),
    ("provider_errors_total", "Requests with an error of the provider's, also inside a stream."),
    ("calls_total", "Calls, by their fate."),
    ("repairs_total", "Repairs to calls, by their kind."),
    ("retries_total", "Further attempts after something wrong."),
    ("searches_total", "Attempts that ended in the gateway's search."),
    ("tokens_total", "The tokens of all attempts."),
];
const HISTOGRAMS: [(&str, &str); 2] = [
    ("first_byte_seconds", "The time until the client's response began."),
    ("request_seconds", "The time until the client's response ended."),
];

#[derive(Default)]
pub(crate) struct Metrics(Mutex<Samples>);

/// Each by its metric's name and its labels.
#[derive(Default)]
struct Samples {
    counters: BTreeMap<(&'static str, String), u64>,
    histograms: BTreeMap<(&'static str, String), Histogram>,
}

#[derive(Default)]
struct Histogram {
    /// How many times were within each of [`BUCKETS`].
    within: [u64; BUCKETS.len()],
    sum: f64,
    count: u64,
}

impl Metrics {
    pub(crate) fn add(&self, row: &Row<'_>, first_byte: Option<Duration>, whole: Duration) {
        let Samples { counters, histograms } =
            &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let api =
            format!(r#"api="{}""#, row.report.and_then(Report::api).map_or("other", Api::as_str));
        for (name, time) in [("first_byte_seconds", first_byte), ("request_seconds", Some(whole))] {
            if let Some(time) = time {
                histograms.entry((name, api.clone())).or_default().add(time.as_secs_f64());
            }
        }
        let mut count = |name, labels: String, value: u64| {
            let total = counters.entry((name, labels)).or_default();
            *total = total.saturating_add(value);
        };
        let status = row.status.map_or("none".to_owned(), |status| status.to_string());
        count("requests_total", format!(r#"{api},status="{status}""#), 1);
        if let Some(error) = row.error {
            count("errors_total", format!(r#"error="{error}""#), 1);
        }
        let Some(report) = row.report else { return };
        count("provider_errors_total", api.clone(), has_provider_error(report).into());
        for call in report.calls() {
            count("calls_total", format!(r#"fate="{}""#, call.fate()), 1);
            for repair in call.repairs() {
                count("repairs_total", format!(r#"repair="{}""#, repair.code()), 1);
            }
        }
        count("retries_total", api.clone(), report.retries() as u64);
        count("searches_total", api, report.searches() as u64);
        count("tokens_total", r#"direction="input""#.into(), report.input_tokens());
        count("tokens_total", r#"direction="output""#.into(), report.output_tokens());
    }

    pub(crate) fn text(&self) -> String {
        let (samples, mut text) =
            (self.0.lock().unwrap_or_else(PoisonError::into_inner), String::new());
        for (name, help) in COUNTERS {
            _ = writeln!(text, "# HELP toolwire_{name} {help}\n# TYPE toolwire_{name} counter");
            for ((_, labels), value) in samples.counters.iter().filter(|((own, _), _)| *own == name)
            {
                _ = writeln!(text, "toolwire_{name}{{{labels}}} {value}");
            }
        }
        for (name, help) in HISTOGRAMS {
            _ = writeln!(text, "# HELP toolwire_{name} {help}\n# TYPE toolwire_{name} histogram");
            for ((_, labels), histogram) in
                samples.histograms.iter().filter(|((own, _), _)| *own == name)
            {
                histogram.write(name, labels, &mut text);
            }
        }
        text
    }
}

impl Histogram {
    fn add(&mut self, seconds: f64) {
        for (within, bound) in self.within.iter_mut().zip(BUCKETS) {
            *within += u64::from(seconds <= bound);
        }
        self.sum += seconds;
        self.count += 1;
    }

    fn write(&self, name: &str, labels: &str, text: &mut String) {
        let Self { within, sum, count } = self;
        for (within, bound) in within.iter().zip(BUCKETS) {
            _ = writeln!(text, r#"toolwire_{name}_bucket{{{labels},le="{bound}"}} {within}"#);
        }
        _ = writeln!(text, r#"toolwire_{name}_bucket{{{labels},le="+Inf"}} {count}"#);
        _ = writeln!(text, "toolwire_{name}_sum{{{labels}}} {sum}");
        _ = writeln!(text, "toolwire_{name}_count{{{labels}}} {count}");
    }
}
