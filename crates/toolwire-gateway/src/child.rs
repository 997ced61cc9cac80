//! Serves one client as its parent process, and leaves the terminal to it.

use std::io;
use std::net::SocketAddr;
use std::process::{Command, ExitStatus};

use tokio::process::Child;

use crate::{Error, Settings, Tally};

impl Settings {
    /// Starts the command that `client` makes for the server's address, and serves until it ends.
    ///
    /// # Errors
    ///
    /// As [`serve`](Self::serve), and when the command cannot be started.
    pub fn serve_child(
        self,
        client: impl FnOnce(SocketAddr) -> Result<Command, Error>,
    ) -> Result<(ExitStatus, Tally), Error> {
        // A line of the log would break the client's screen.
        crate::log::keep_quiet();
        let (status, logs) = self.listen(async |server| {
            let logs = server.relay.logs.clone();
            // Before the start, so that no signal can leave the client without its gateway.
            let mut signals = Signals::new().map_err(Error::of_signals)?;
            let command = client(server.address)?;
            let program = command.get_program().display().to_string();
            let failure =
                |error: io::Error| Error::new("io", format_args!("cannot run {program}: {error}"));
            let mut child = tokio::process::Command::from(command).spawn().map_err(failure)?;
            let (_, status) = server.accept_until(signals.wait_for(&mut child)).await;
            Ok((status.map_err(failure)?, logs))
        })?;
        // By now, the requests that were cut off have been logged too.
        Ok((status, std::mem::take(&mut *logs.tally())))
    }
}

/// The terminal sends Ctrl+C and Ctrl+\ to the client too, so here they are only caught. They are
/// not set to be ignored, since the client would inherit that.
#[cfg(unix)]
struct Signals {
    terminate: tokio::signal::unix::Signal,
    _caught: [tokio::signal::unix::Signal; 2],
}

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
            _caught: [signal(SignalKind::interrupt())?, signal(SignalKind::quit())?],
        })
    }

    async fn wait_for(&mut self, child: &mut Child) -> io::Result<ExitStatus> {
        use rustix::process::{Pid, Signal, kill_process};
        loop {
            tokio::select! {
                status = child.wait() => return status,
                _ = self.terminate.recv() => {}
            }
            if let Some(pid) = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
                _ = kill_process(pid, Signal::TERM);
            }
        }
    }
}

/// The console sends Ctrl+C and Ctrl+Break to the client too, so here they are only caught.
#[cfg(windows)]
struct Signals {
    _caught: (tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlBreak),
}

#[cfg(windows)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::windows::{ctrl_break, ctrl_c};
        Ok(Self { _caught: (ctrl_c()?, ctrl_break()?) })
    }

    async fn wait_for(&mut self, child: &mut Child) -> io::Result<ExitStatus> {
        child.wait().await
    }
}
