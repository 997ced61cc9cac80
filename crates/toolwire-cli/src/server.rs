//! A live server, and the secrets that it needs.

use std::env;

use toolwire_http::{Secrets, credential};
use toolwire_mcp::{Address, Program, Server};

use crate::args::ServerArgs;
use crate::failure::Failure;

pub(crate) type Pairs = Vec<(String, String)>;

impl ServerArgs {
    pub(crate) fn is_given(&self) -> bool {
        self.url.is_some() || self.url_env.is_some() || !self.command.is_empty()
    }

    pub(crate) fn server(&self) -> Result<Option<Server>, Failure> {
        let mut values = Values::default();
        let in_variable = self.url_env.as_ref().map(|name| format!("${{{name}}}"));
        let address = match self.url.as_ref().or(in_variable.as_ref()) {
            Some(url) => {
                let url = values.url(url)?;
                values.secrets.add_from_path(&url);
                Address::Url(url, self.headers(&mut values)?)
            }
            None if self.command.is_empty() => return Ok(None),
            None => {
                Address::Program(Program { command: self.command.clone(), ..Program::default() })
            }
        };
        Ok(Some(Server { address, secrets: values.secrets }))
    }

    pub(crate) fn headers(&self, values: &mut Values) -> Result<Pairs, Failure> {
        let mut headers = values.pairs(&self.header, ':')?;
        headers.extend(values.named_by_variables(&self.header_env, Secrets::add_doubtful)?);
        headers.extend(values.named_by_variables(&self.plain_header_env, Secrets::add_found)?);
        if let Some(name) = &self.bearer_env {
            let token = variable(name)?;
            values.secrets.add(&token);
            headers.push(("Authorization".into(), format!("Bearer {token}")));
        }
        Ok(headers)
    }
}

/// Reads what is sent to a server, and notes the secrets in it. No error quotes a value.
#[derive(Default)]
pub(crate) struct Values {
    pub(crate) secrets: Secrets,
}

impl Values {
    /// Splits each text into a name and a value, in which `${NAME}` is read from the environment.
    pub(crate) fn pairs(&mut self, texts: &[String], separator: char) -> Result<Pairs, Failure> {
        let pair = |text: &String| {
            let (name, value) = split(text, separator)?;
            let value = expanded(value, |name| {
                variable(name).inspect(|value| self.secrets.add_doubtful(name, value))
            })?;
            self.secrets.add_found(name, &value);
            Ok((name.to_owned(), value))
        };
        texts.iter().map(pair).collect()
    }

    /// Reads each `NAME=VARIABLE`. One that ends in `?` is left out if the variable has no value.
    pub(crate) fn named_by_variables(
        &mut self,
        texts: &[String],
        note: fn(&mut Secrets, &str, &str),
    ) -> Result<Pairs, Failure> {
        let mut pairs = Pairs::new();
        for text in texts {
            let (name, source) = split(text, '=')?;
            let value = match source.strip_suffix('?') {
                Some(optional) => variable(optional).ok().filter(|value| !value.is_empty()),
                None => Some(variable(source)?),
            };
            if let Some(value) = value {
                self.secrets.add_found(name, &value);
                // The variable's name may say more than the header's.
                note(
                    &mut self.secrets,
                    if credential::is_named(source) { source } else { name },
                    &value,
                );
                pairs.push((name.to_owned(), value));
            }
        }
        Ok(pairs)
    }

    /// Expands a URL. A variable that says where the server is stays no secret, since links need it.
    pub(crate) fn url(&mut self, text: &str) -> Result<String, Failure> {
        let mut read = Vec::new();
        let url = expanded(text, |name| {
            variable(name).inspect(|value| read.push((name.to_owned(), value.clone())))
        })?;
        let host =
            url.split('/').nth(2).and_then(|part| part.rsplit('@').next()).unwrap_or_default();
        read.retain(|(_, value)| !host.contains(value) && !value.contains(host));
        read.iter().for_each(|(name, value)| self.secrets.add_doubtful(name, value));
        self.secrets.add_from_url(&url);
        Ok(url)
    }
}

fn split(text: &str, separator: char) -> Result<(&str, &str), Failure> {
    let (name, value) = text.split_once(separator).ok_or_else(|| {
        Failure::usage(format!("write a name and a value with `{separator}` between them"))
    })?;
    Ok((name.trim(), value.trim()))
}

/// Replaces each `${NAME}`. A secret that the shell expanded would show in the list of processes.
fn expanded(
    mut text: &str,
    mut value_of: impl FnMut(&str) -> Result<String, Failure>,
) -> Result<String, Failure> {
    let mut done = String::new();
    while let Some((before, (name, after))) =
        text.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        done += &[before, &value_of(name)?].concat();
        text = after;
    }
    Ok(done + text)
}

pub(crate) fn variable(name: &str) -> Result<String, Failure> {
    // What cannot be a variable's name is likely the secret itself.
    let is_name = name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let value = env::var(name).map_err(|_| {
        let shown = if is_name { format!("`{name}`") } else { "of that name".to_owned() };
        Failure::usage(format!("the environment has no variable {shown}"))
    })?;
    Ok(value.trim().to_owned())
}
