//! One run of a server's program.

use std::collections::VecDeque;
use std::io::{BufReader, Read, Write};
use std::process::{ChildStdin, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{env, path};

use process_wrap::std::{ChildWrapper, CommandWrap};
use serde_json::Deserializer;
use serde_json::value::RawValue;

#[cfg(unix)]
use super::watchdog::Watchdog;
use crate::lines::{Line, outline_of, read_line};
use crate::message::{INTERNAL_ERROR, INVALID_REQUEST, Message};
use crate::upstream::{Event, Program, Sink, Stderr, too_long};
use crate::{Error, lock, say};

pub(super) struct Child {
    process: Mutex<Box<dyn ChildWrapper>>,
    stdin: Mutex<Option<ChildStdin>>,
    #[cfg(unix)]
    watchdog: Mutex<Option<Watchdog>>,
    stderr: Stderr,
    last_lines: Mutex<VecDeque<String>>,
}

pub(super) fn start(
    Program { command, environment, directory }: &Program,
    stderr: Stderr,
    limit: usize,
    sink: Sink,
) -> Result<Arc<Child>, Error> {
    let [name, arguments @ ..] = &command[..] else {
        return Err(Error::new("usage", "there is no command"));
    };
    let failure = |cause: &dyn std::fmt::Display| {
        Error::new("server-start", format!("cannot start `{}`: {cause}", name.display()))
    };
    // On Windows this is what finds `npx.cmd` for `npx`.
    let own_paths =
        environment.iter().flatten().rfind(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    let paths = own_paths.map(|(_, paths)| paths.into()).or_else(|| env::var_os("PATH"));
    let directory = path::absolute(directory.as_deref().unwrap_or(".".as_ref()))
        .map_err(|error| failure(&error))?;
    let program = which::which_in(name, paths, &directory)
        .map_err(|_| failure(&"there is no such program"))?;
    let mut wrapped = CommandWrap::with_new(program, |command| {
        let stderr = if stderr == Stderr::Keep { Stdio::piped() } else { Stdio::inherit() };
        command.args(arguments).current_dir(&directory);
        if let Some(variables) = environment {
            command.env_clear().envs(variables.iter().cloned());
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr);
    });
    #[cfg(unix)]
    wrapped.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    wrapped.wrap(process_wrap::std::JobObject);
    let mut process = wrapped.spawn().map_err(|error| failure(&error))?;

    let (stdin, stdout, errors) =
        (process.stdin().take(), process.stdout().take(), process.stderr().take());
    let child = Arc::new(Child {
        #[cfg(unix)]
        watchdog: Mutex::new(Watchdog::watch(process.id())),
        process: Mutex::new(process),
        stdin: Mutex::new(stdin),
        stderr,
        last_lines: Mutex::default(),
    });
    let (reader, listener, watcher, forward) =
        (child.clone(), child.clone(), child.clone(), sink.clone());
    let messages = thread::spawn(move || {
        stdout.into_iter().for_each(|stdout| reader.read_messages(stdout, limit, &forward))
    });
    let errors =
        thread::spawn(move || errors.into_iter().for_each(|errors| listener.read_errors(errors)));
    thread::spawn(move || sink(Event::Ended(watcher.watch(&messages, &errors))));
    Ok(child)
}

impl Child {
    fn read_messages(self: &Arc<Self>, stdout: impl Read, limit: usize, sink: &Sink) {
        let mut reader = BufReader::with_capacity(1 << 16, stdout);
        while let Some(line) = read_line(&mut reader, limit) {
            match line {
                Line::Text(text) => self
                    .sort_out(&text)
                    .into_iter()
                    .for_each(|message| sink(Event::Message(message))),
                Line::TooLong(Some(Message { id: Some(id), method: None, .. })) => {
                    sink(Event::Message(Message::error(&id, INTERNAL_ERROR, too_long(limit))));
                }
                Line::TooLong(Some(Message { id: Some(id), .. })) => {
                    // Answer on a thread: the server may not read its input until we have read more
                    // of its output.
                    let child = Arc::clone(self);
                    thread::spawn(move || {
                        child.send(Message::error(&id, INVALID_REQUEST, too_long(limit)))
                    });
                }
                Line::TooLong(_) => self.noise(&too_long(limit)),
            }
        }
    }

    /// The messages on a line of the server's output. A server that prints without a line end puts
    /// noise or further messages on the same line.
    fn sort_out(&self, line: &str) -> Vec<Message> {
        // Each try may read the whole rest of the line.
        const MOST_TRIES: usize = 8;
        if let Ok(messages) = Message::parse_from_server(line) {
            return messages;
        }
        let leading = |text: &str| {
            let json = Deserializer::from_str(text).into_iter::<&RawValue>().next()?.ok()?.get();
            Some((Message::parse(json).ok()?, json.len()))
        };
        let (mut messages, mut rest) = (Vec::new(), line);
        while let Some((start, (message, length))) = rest
            .match_indices('{')
            .filter(|(start, _)| rest[start + 1..].trim_start().starts_with('"'))
            .take(MOST_TRIES)
            .find_map(|(start, _)| Some((start, leading(&rest[start..])?)))
        {
            self.noise(&rest[..start]);
            messages.push(message);
            rest = &rest[start + length..];
        }
        self.noise(rest);
        if let Some(id) = outline_of(rest).as_ref().and_then(Message::response_id) {
            messages.push(Message::error(id, INTERNAL_ERROR, "the server's answer is not JSON"));
        }
        messages
    }

    fn read_errors(&self, stderr: impl Read) {
        let mut reader = BufReader::new(stderr);
        while let Some(line) = read_line(&mut reader, 1 << 16) {
            if let Line::Text(text) = line {
                self.noise(&text);
            }
        }
    }

    fn noise(&self, text: &str) {
        const KEPT: usize = 12;
        match (text.trim_end(), self.stderr) {
            ("", _) => {}
            (text, Stderr::Pass) => say(text),
            (text, Stderr::Keep) => {
                let mut lines = lock(&self.last_lines);
                lines.push_back(format!("  {text:.300}"));
                (lines.len() > KEPT).then(|| lines.pop_front());
            }
        }
    }

    /// Waits until the server exits or closes its output, and says which. Either may happen alone:
    /// a grandchild can hold the pipe open, and a running server can close it.
    fn watch(&self, messages: &JoinHandle<()>, errors: &JoinHandle<()>) -> Error {
        while !messages.is_finished() && self.status().is_none() {
            thread::sleep(Duration::from_millis(50));
        }
        wait_until(|| self.status().is_some());
        wait_until(|| messages.is_finished() && errors.is_finished());
        let cause = self
            .status()
            .map_or("closed its standard output".to_owned(), |status| format!("ended ({status})"));
        Error::new("server-ended", format!("the server {cause}"))
    }

    fn status(&self) -> Option<ExitStatus> {
        lock(&self.process).try_wait().ok().flatten()
    }

    pub(super) fn send(&self, message: Message) {
        // If it cannot be written, the server is ending, and `watch` will say why.
        lock(&self.stdin).as_mut().map(|stdin| stdin.write_all((message.text() + "\n").as_bytes()));
    }

    pub(super) fn hang_up(&self) {
        // Only try the lock: a writer that is blocked on the server may be holding it.
        self.stdin.try_lock().into_iter().for_each(|mut stdin| *stdin = None);
    }

    pub(super) fn close(&self) {
        self.hang_up();
        wait_until(|| self.status().is_some());
        #[cfg(unix)]
        {
            const SIGTERM: i32 = 15;
            _ = lock(&self.process).signal(SIGTERM);
            wait_until(|| self.status().is_some());
        }
        // Also ends what the server started and left behind.
        _ = lock(&self.process).start_kill();
        wait_until(|| self.status().is_some());
        #[cfg(unix)]
        if let Some(watchdog) = lock(&self.watchdog).take() {
            watchdog.dismiss();
        }
    }

    pub(super) fn last_words(&self) -> String {
        lock(&self.last_lines).make_contiguous().join("\n")
    }
}

/// Waits briefly for a condition. Clients kill us about two seconds after they close, and we must
/// have ended the server by then.
fn wait_until(is_done: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_millis(700);
    while !is_done() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(5));
    }
}
