//! An entry as a server that can be started, with its variables expanded as its client would.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Captures;
use toolwire_mcp::{Address, Program, Secrets, Server};

use super::Configuration;
use super::entry::{self, Entry, text};
use crate::server::Pairs;

impl Configuration {
    /// Fails with the reason, as the end of a sentence.
    pub(crate) fn server(&self, entry: &Entry<'_>) -> Result<Server, String> {
        let mut expander = Expander { entry, folder: self.folder(), secrets: Secrets::default() };
        let address = match entry.address()? {
            entry::Address::Program(words) => {
                let command =
                    words.into_iter().map(|word| expander.expand(text(word)).map(Into::into));
                let command = command.collect::<Result<_, _>>()?;
                let (environment, directory) = (expander.environment()?, expander.path("cwd")?);
                if let Some(missing) = directory.as_ref().filter(|folder| !folder.is_dir()) {
                    return Err(format!("its `cwd`, {}, is no folder", missing.display()));
                }
                Address::Program(Program { command, environment, directory })
            }
            entry::Address::Url(url) => {
                let url = expander.expand(text(&url.value))?;
                expander.secrets.add_from_url(&url);
                expander.secrets.add_from_path(&url);
                Address::Url(url, expander.headers()?)
            }
        };
        Ok(Server { address, secrets: expander.secrets })
    }
}

struct Expander<'a> {
    entry: &'a Entry<'a>,
    /// The folder of the file.
    folder: PathBuf,
    secrets: Secrets,
}

impl Expander<'_> {
    fn environment(&mut self) -> Result<Pairs, String> {
        let read = |file: PathBuf| {
            // The library's message would quote a line of the file.
            let pairs =
                dotenvy::from_path_iter(&file).and_then(Iterator::collect::<Result<Pairs, _>>);
            pairs.map_err(|_| format!("its `envFile`, {}, cannot be read", file.display()))
        };
        let mut pairs = self.path("envFile")?.map(read).transpose()?.unwrap_or_default();
        pairs.iter().for_each(|(name, value)| self.secrets.add_if_credential(name, value));
        pairs.extend(self.pairs(&self.entry.format.environment)?);
        Ok(pairs)
    }

    fn headers(&mut self) -> Result<Pairs, String> {
        let mut headers = self.pairs(&self.entry.format.headers)?;
        let Some(keys) = &self.entry.format.forwarding else { return Ok(headers) };
        for header in self.entry.members_of(&keys.headers) {
            headers.push((header.key.clone(), variable(text(&header.value))?));
        }
        if let Some(name) = self.entry.table.get(&keys.bearer) {
            headers.push(("Authorization".into(), format!("Bearer {}", variable(text(name))?)));
        }
        headers.iter().for_each(|(name, value)| self.secrets.add_if_credential(name, value));
        Ok(headers)
    }

    fn pairs(&mut self, key: &str) -> Result<Pairs, String> {
        let mut pairs = Pairs::new();
        for member in self.entry.members_of(key) {
            let flag = member.value.flag().map(|flag| flag.to_string());
            let Some(value) = member.value.text().or(flag.as_deref()) else { continue };
            let value = self.expand(value)?;
            self.secrets.add_if_credential(&member.key, &value);
            pairs.push((member.key.clone(), value));
        }
        Ok(pairs)
    }

    fn path(&mut self, key: &str) -> Result<Option<PathBuf>, String> {
        self.entry.table.get(key).map(|path| self.expand(text(path)).map(PathBuf::from)).transpose()
    }

    fn expand(&mut self, text: &str) -> Result<String, String> {
        let Some(pattern) = &self.entry.format.variables else { return Ok(text.to_owned()) };
        let mut failure = None;
        let expanded = pattern.replace_all(text, |found: &Captures<'_>| {
            let name = found.iter().skip(1).flatten().next().map_or("", |name| name.as_str());
            // A program may expand what its own entry defines, as `mcp-remote` does.
            let own = self.entry.members_of(&self.entry.format.environment).iter();
            let is_own =
                own.filter(|one| one.value.text() != Some(text)).any(|one| one.key == name);
            match self.value_of(name) {
                Ok(value) => return value,
                Err(_) if is_own => {}
                Err(cause) => failure = Some(cause),
            }
            found[0].to_owned()
        });
        failure.map_or(Ok(expanded.into_owned()), Err)
    }

    fn value_of(&mut self, reference: &str) -> Result<String, String> {
        let shown = |path: &Path| path.display().to_string();
        let home = env::home_dir().unwrap_or_default();
        let (reference, default) = reference
            .split_once(":-")
            .map_or((reference, None), |(name, default)| (name, Some(default)));
        let value = match reference.split_once(':').unwrap_or(("env", reference)) {
            ("env", "userHome") => shown(&home),
            ("env", "/" | "pathSeparator") => std::path::MAIN_SEPARATOR.to_string(),
            ("env", "workspaceFolder") => {
                // The file is in the workspace itself, or in a folder such as `.vscode`.
                let is_hidden = self
                    .folder
                    .file_name()
                    .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
                shown(self.folder.parent().filter(|_| is_hidden).unwrap_or(&self.folder))
            }
            ("env", name) => {
                variable(name).or_else(|cause| default.map(str::to_owned).ok_or(cause))?
            }
            ("file", path) => {
                let file = path
                    .strip_prefix("~/")
                    .map_or_else(|| self.folder.join(path), |rest| home.join(rest));
                fs::read_to_string(file)
                    .map_err(|error| format!("{path}: {error}"))?
                    .trim()
                    .to_owned()
            }
            _ => return Err(format!("only the client knows the value of `{reference}`")),
        };
        self.secrets.add_if_credential(reference, &value);
        Ok(value)
    }
}

fn variable(name: &str) -> Result<String, String> {
    crate::server::variable(name).map_err(|failure| failure.to_string())
}
