//! `toolwire serve -- CLIENT…`: starts a client that is pointed at the gateway.

mod address;
mod recipe;

use std::env;
use std::ffi::{OsStr, OsString};
use std::process::{Command, ExitStatus};

use toolwire::Api;
use toolwire_gateway::Settings;

use crate::failure::{Failure, Status, say};
use address::{Address, Version};
use recipe::Recipe;

/// A client that has no key falls back on its stored login, so it always gets one.
const DUMMY_KEY: &str = "toolwire-has-no-key";

pub(crate) struct Launch<'a> {
    pub(crate) program: &'a OsStr,
    pub(crate) arguments: &'a [OsString],
    /// The environment variable that holds the upstream's key.
    pub(crate) key_variable: Option<&'a str>,
    pub(crate) upstream_api: Option<Api>,
    pub(crate) upstream_model: Option<&'a str>,
}

impl Launch<'_> {
    pub(crate) fn run(&self, mut settings: Settings) -> Result<Status, Failure> {
        let (key, recipe) = (self.key()?, Recipe::of(self.program)?);
        let version = match self.upstream_api {
            Some(_) => Version::Usual,
            None => Version::take_from(&mut settings.upstream),
        };
        let served = settings.serve_child(|own| {
            let address = Address::new(own, version);
            let mut command = Command::new(self.executable());
            recipe.apply(&mut command, self, &address, &key).map_err(|failure| {
                toolwire_gateway::Error { code: "usage", message: failure.to_string() }
            })?;
            address.exempt_from_proxies(&mut command);
            Ok(command)
        });
        let (status, tally) = served.map_err(|error| Failure::new(error.code, error))?;
        say(format_args!("toolwire: {tally}"));
        tally.hints().for_each(say);
        Ok(Status::OfClient(exit_code(status)))
    }

    fn key(&self) -> Result<String, Failure> {
        let Some(variable) = self.key_variable else { return Ok(DUMMY_KEY.into()) };
        // The name is not quoted, since `--key-env $KEY` is an easy slip.
        env::var(variable).ok().filter(|key| !key.is_empty()).ok_or_else(|| {
            Failure::usage(
                "the variable that --key-env names is unset or empty; export it, and give its name without a `$`",
            )
        })
    }

    /// On Windows npm installs a client as `NAME.cmd`, which `Command` does not look for.
    fn executable(&self) -> OsString {
        match cfg!(windows).then(|| which::which(self.program)) {
            Some(Ok(path)) => path.into(),
            _ => self.program.to_owned(),
        }
    }
}

/// As a shell reports it.
fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    let code = {
        use std::os::unix::process::ExitStatusExt;
        status.code().or_else(|| Some(128 + status.signal()?))
    };
    #[cfg(not(unix))]
    let code = status.code();
    // Windows has wider codes, whose last byte may be 0.
    code.and_then(|code| code.try_into().ok()).unwrap_or(1)
}
