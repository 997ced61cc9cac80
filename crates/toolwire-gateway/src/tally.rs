//! A few counts, to say in one line what the gateway did while its log was not on the screen.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use toolwire::adapters::has_provider_error;
use toolwire::{ErrorCode, Fate, Report};

use crate::log::{HUNG_UP, Row, UNTOUCHED};

/// What the gateway has done for its client.
#[derive(Default)]
pub struct Tally {
    requests: usize,
    calls: usize,
    repaired: usize,
    withheld: usize,
    errors: usize,
    /// This may be all that the user learns of the cause.
    last_error: Option<String>,
    hints: BTreeSet<&'static str>,
    /// Why a line of the log or the recording is lost.
    pub(crate) write_error: Option<String>,
}

impl Tally {
    /// Each names an option that would have helped.
    pub fn hints(&self) -> impl Iterator<Item = &str> {
        self.hints.iter().copied()
    }

    /// Gives the row's hint, unless an earlier row had the same.
    pub(crate) fn add(&mut self, row: &Row<'_>) -> Option<&'static str> {
        self.count(row);
        row.hint().filter(|hint| self.hints.insert(hint))
    }

    fn count(&mut self, row: &Row<'_>) {
        self.requests += 1;
        for call in row.report.into_iter().flat_map(Report::calls) {
            if call.error().is_some_and(|error| error.code() == ErrorCode::MissingCall) {
                continue;
            }
            self.calls += 1;
            if call.fate() == Fate::Withheld {
                self.withheld += 1;
            } else if !call.repairs().is_empty() {
                self.repaired += 1;
            }
        }
        let cause = match (row.error, row.status) {
            (Some(code), _) if code != HUNG_UP && code != UNTOUCHED => code.to_owned(),
            (_, Some(status @ 400..)) => format!("status {status}"),
            _ if row.report.is_some_and(has_provider_error) => "the provider's error".to_owned(),
            _ => return,
        };
        self.errors += 1;
        self.last_error = Some(format!("{cause} for {}", row.path));
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { repaired, withheld, .. } = self;
        if self.requests == 0 {
            return f.write_str("no request reached the gateway");
        }
        let [requests, calls, errors] =
            [(self.requests, "request"), (self.calls, "call"), (self.errors, "error")].map(
                |(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }),
            );
        write!(f, "{requests}, {calls} ({repaired} repaired, {withheld} withheld), {errors}")?;
        if let Some(error) = &self.last_error {
            write!(f, " (last: {error})")?;
        }
        if let Some(error) = &self.write_error {
            write!(f, "; {error}")?;
        }
        Ok(())
    }
}
