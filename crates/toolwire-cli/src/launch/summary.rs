//! Counts the lines of the gateway's log, to say in one line what it did.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
#[cfg(unix)]
use std::os::fd::OwnedFd as Owned;
#[cfg(windows)]
use std::os::windows::io::OwnedHandle as Owned;
use std::thread::{self, JoinHandle};

use serde_json::Value;
use toolwire::Fate;

/// Errors in the log of a request that the gateway has nonetheless served.
const NO_FAILURES: [&str; 2] = ["client-hung-up", "tools-passed-untouched"];

pub(super) struct Counter(JoinHandle<Summary>);

impl Counter {
    /// Puts a pipe in the place of `log`, and copies its lines to the file that was there.
    pub(super) fn of(log: &mut Option<File>) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let mut file = log.replace(Owned::from(writer).into());
        let count = move || {
            let mut summary = Summary::default();
            for mut line in BufReader::new(reader).split(b'\n').map_while(Result::ok) {
                summary.add(&serde_json::from_slice(&line).unwrap_or_default());
                line.push(b'\n');
                if let Some(Err(error)) = file.as_mut().map(|file| file.write_all(&line)) {
                    summary.log_error = Some(error);
                }
            }
            summary
        };
        thread::Builder::new().spawn(count).map(Self)
    }

    /// Waits for the gateway to close its log.
    pub(super) fn finish(self) -> Summary {
        self.0.join().unwrap_or_default()
    }
}

#[derive(Default)]
pub(super) struct Summary {
    requests: usize,
    calls: usize,
    repaired: usize,
    withheld: usize,
    errors: usize,
    /// The log was not on the screen, so this may be all that the user learns of the cause.
    last_error: Option<String>,
    log_error: Option<io::Error>,
}

impl Summary {
    fn add(&mut self, row: &Value) {
        self.requests += 1;
        for call in row["calls"].as_array().into_iter().flatten() {
            self.calls += 1;
            if call["fate"] == Fate::Withheld.as_str() {
                self.withheld += 1;
            } else if call["repairs"].as_array().is_some_and(|repairs| !repairs.is_empty()) {
                self.repaired += 1;
            }
        }
        let cause = match (row["error"].as_str(), row["status"].as_u64()) {
            (Some(code), _) if !NO_FAILURES.contains(&code) => code.to_owned(),
            (_, Some(status @ 400..)) => format!("status {status}"),
            _ => return,
        };
        self.errors += 1;
        self.last_error = Some(format!("{cause} for {}", row["path"].as_str().unwrap_or_default()));
    }
}

impl Display for Summary {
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
        if let Some(error) = &self.log_error {
            write!(f, "; cannot write the log: {error}")?;
        }
        Ok(())
    }
}
