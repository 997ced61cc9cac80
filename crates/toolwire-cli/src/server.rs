//! A live server, and the secrets that it needs.

use std::env;

use toolwire_mcp::Server;

use crate::args::ServerArgs;
use crate::failure::Failure;

impl ServerArgs {
    pub(crate) fn server(&self) -> Result<Option<Server>, Failure> {
        Ok(match &self.url {
            Some(url) => Some(Server::Url(expanded(url)?, pairs(&self.header, ':')?)),
            None => (!self.command.is_empty()).then(|| Server::Command(self.command.clone())),
        })
    }
}

/// Splits each text into a name and a value. No error quotes a value, which may be a secret.
pub(crate) fn pairs(texts: &[String], separator: char) -> Result<Vec<(String, String)>, Failure> {
    let pair = |text: &String| {
        let (name, value) = text.split_once(separator).ok_or_else(|| {
            Failure::usage(format!("write a name and a value with `{separator}` between them"))
        })?;
        Ok((name.trim().to_owned(), expanded(value.trim())?))
    };
    texts.iter().map(pair).collect()
}

/// Replaces each `${NAME}` from the environment. A secret that the shell expanded would show in the
/// list of processes.
pub(crate) fn expanded(mut text: &str) -> Result<String, Failure> {
    let mut done = String::new();
    while let Some((before, (name, after))) =
        text.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        let value = env::var(name)
            .map_err(|_| Failure::usage(format!("the environment has no variable `{name}`")))?;
        done += &[before, value.trim()].concat();
        text = after;
    }
    Ok(done + text)
}
