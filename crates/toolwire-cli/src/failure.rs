//! How a command ends, and what it says on standard error.

use std::fmt::{self, Display};
use std::io::{self, Write};

use toolwire::adapters::inert;

pub(crate) enum Status {
    Done,
    /// The output is there, but a tool or a call in it failed.
    SomethingFailed,
    /// The exit status of a client that `serve` started.
    OfClient(u8),
}

impl Status {
    pub(crate) fn unless(something_failed: bool) -> Self {
        if something_failed { Self::SomethingFailed } else { Self::Done }
    }
}

pub(crate) enum Failure {
    /// `message` has no control character but the breaks between its own lines. `excerpt` shows the place in the input, and may be empty.
    Message { code: &'static str, message: String, excerpt: String },
    /// Standard output was closed early, as by `| head`. This is not an error.
    ClosedPipe,
}

impl Failure {
    pub(crate) fn new(code: &'static str, message: impl Display) -> Self {
        Self::Message { code, message: inert(&message.to_string()), excerpt: String::new() }
    }

    pub(crate) fn usage(message: impl Display) -> Self {
        Self::new("usage", message)
    }

    pub(crate) fn io(subject: impl Display, error: &io::Error) -> Self {
        Self::new("io", format_args!("{subject}: {error}"))
    }

    /// An error in the input called `name`, with its line underlined.
    pub(crate) fn in_input(error: &toolwire::Error, name: &str, bytes: &[u8]) -> Self {
        let excerpt = error
            .line()
            .zip(error.column())
            .and_then(|(line, column)| underline(bytes, line, column));
        Self::Message {
            code: error.code().as_str(),
            message: format!("{}: {error}", inert(name)),
            excerpt: excerpt.unwrap_or_default(),
        }
    }

    pub(crate) fn print(&self) {
        if let Self::Message { code, message, excerpt } = self {
            _ = writeln!(io::stderr(), "error[{code}]: {message}{excerpt}");
        }
    }
}

/// The message alone, without its code and its excerpt.
impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Message { message, .. } => f.write_str(message),
            Self::ClosedPipe => f.write_str("standard output is closed"),
        }
    }
}

impl From<toolwire::Error> for Failure {
    fn from(error: toolwire::Error) -> Self {
        Self::Message {
            code: error.code().as_str(),
            message: error.to_string(),
            excerpt: String::new(),
        }
    }
}

impl From<clap::Error> for Failure {
    fn from(error: clap::Error) -> Self {
        let lines: Vec<String> =
            error.to_string().trim_start_matches("error: ").trim_end().lines().map(inert).collect();
        Self::Message { code: "usage", message: lines.join("\n"), excerpt: String::new() }
    }
}

impl From<toolwire_mcp::Error> for Failure {
    fn from(error: toolwire_mcp::Error) -> Self {
        // The lines after the first quote a server's standard error.
        let lines: Vec<String> = error.to_string().lines().map(inert).collect();
        Self::Message { code: error.code, message: lines.join("\n  | "), excerpt: String::new() }
    }
}

/// For a failed write to standard output.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe {
            Self::ClosedPipe
        } else {
            Self::io("standard output", &error)
        }
    }
}

/// Prints one line to standard error, with control characters escaped. Unlike `eprintln!`, this does not panic if that is closed.
pub(crate) fn say(message: impl Display) {
    _ = writeln!(io::stderr(), "{}", inert(&message.to_string()));
}

fn underline(bytes: &[u8], line: usize, column: usize) -> Option<String> {
    const CONTEXT: usize = 50;
    let text = str::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'))?
        .trim_start_matches('\u{FEFF}');
    let skipped = (column - 1).saturating_sub(CONTEXT);
    let shown = text.lines().nth(line - 1)?.chars().skip(skipped).take(2 * CONTEXT);
    let shown: String =
        shown.map(|character| if character.is_control() { ' ' } else { character }).collect();
    Some(format!("\n  {shown}\n  {}^", " ".repeat(column - 1 - skipped)))
}
