//! Ends a server if the proxy is killed before it can do so itself.
//!
//! A shell waits on a pipe that only the proxy holds open. However the proxy ends, the system
//! closes that pipe, and the shell signals the server's process group.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

const SCRIPT: &str = r#"read -r _; kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1""#;

pub(super) struct Watchdog(Child);

impl Watchdog {
    /// `None` on a system without a shell.
    pub(super) fn watch(group: u32) -> Option<Self> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", SCRIPT, "toolwire-watchdog", &group.to_string()]);
        // It has a group of its own, since a client may kill the proxy's whole group.
        command.env_clear().env("PATH", "/usr/bin:/bin").current_dir("/").process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        command.spawn().ok().map(Self)
    }

    /// Ends the watch, once the server is gone and another process could get its number.
    pub(super) fn dismiss(mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
