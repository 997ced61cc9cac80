//! An entry as a server that can be started, with its variables expanded as its client would.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Captures;
use toolwire_http::Secrets;
use toolwire_mcp::{Address, Program, Server};

use super::Configuration;
use super::entry::{self, Entry, text};
use super::show::takes_secret;
use super::tree::Node;
use crate::server::Pairs;

impl Configuration {
    /// `client` is the one that the user named. Fails with the reason, as the end of a sentence.
    pub(crate) fn server(&self, entry: &Entry<'_>, client: Option<&str>) -> Result<Server, String> {
        let mut expander = Expander { entry, folder: self.folder(), secrets: Secrets::default() };
        let address = match entry.address()? {
            entry::Address::Program(words) => {
                let command = expander.command(&words)?;
                let (environment, directory) =
                    (Some(expander.environment(client)?), expander.path("cwd")?);
                if directory.as_ref().is_some_and(|folder| !folder.is_dir()) {
                    return Err("its `cwd` is no folder".into());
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
    /// A server that fails may print its arguments, so those that may be secrets are noted.
    fn command(&mut self, words: &[&Node]) -> Result<Vec<OsString>, String> {
        let words =
            words.iter().map(|word| self.expand(text(word))).collect::<Result<Vec<_>, _>>()?;
        for pair in words.windows(2).filter(|pair| takes_secret(&pair[0])) {
            if !pair[1].starts_with('-') && !Path::new(&pair[1]).exists() {
                self.secrets.add_unless_setting(&pair[0], &pair[1]);
            }
        }
        // One word may be a whole command line, or a header.
        let pieces: Vec<&str> = words.iter().flat_map(|word| word.split_whitespace()).collect();
        for pair in pieces.windows(2) {
            let (name, value) = match pair[1].split_once('=') {
                Some((name, value)) if !name.contains('/') => (name, value),
                _ if pair[1].starts_with("--") => continue,
                _ if pair[0].starts_with('-') || pair[0].ends_with(':') || pair[0] == "Bearer" => {
                    (pair[0], pair[1])
                }
                _ => ("", pair[1]),
            };
            self.secrets.add_from_path(value);
            if value.contains("://") || Path::new(value).exists() {
                self.secrets.add_found(name, value);
            } else {
                self.secrets.add_doubtful(name, value);
            }
        }
        if let Some((name, value)) = pieces.first().and_then(|first| first.split_once('=')) {
            self.secrets.add_doubtful(name, value);
        }
        Ok(words.into_iter().map(Into::into).collect())
    }

    fn environment(&mut self, client: Option<&str>) -> Result<Vec<(OsString, OsString)>, String> {
        let read = |file: PathBuf| {
            // The library's message would quote a line of the file.
            let pairs =
                dotenvy::from_path_iter(&file).and_then(Iterator::collect::<Result<Pairs, _>>);
            pairs.map_err(|_| format!("its `envFile`, {}, cannot be read", file.display()))
        };
        let mut pairs = self.path("envFile")?.map(read).transpose()?.unwrap_or_default();
        pairs.iter().for_each(|(name, value)| self.secrets.add_unless_setting(name, value));
        pairs.extend(self.pairs(&self.entry.format.environment)?);
        let mut all = self.entry.inherited(client);
        for (name, value) in &all {
            self.secrets.add_found(&name.to_string_lossy(), &value.to_string_lossy());
        }
        all.extend(pairs.into_iter().map(|(name, value)| (name.into(), value.into())));
        Ok(all)
    }

    fn headers(&mut self) -> Result<Pairs, String> {
        let mut headers = self.pairs(&self.entry.format.headers)?;
        let Some(keys) = &self.entry.format.forwarding else { return Ok(headers) };
        for header in self.entry.members_of(&keys.headers) {
            headers.extend(
                variable(text(&header.value)).ok().map(|value| (header.key.clone(), value)),
            );
        }
        if let Some(name) = self.entry.table.get(&keys.bearer) {
            headers.push(("Authorization".into(), format!("Bearer {}", variable(text(name))?)));
        }
        headers.iter().for_each(|(name, value)| self.secrets.add_doubtful(name, value));
        Ok(headers)
    }

    fn pairs(&mut self, key: &str) -> Result<Pairs, String> {
        let mut pairs = Pairs::new();
        for member in self.entry.members_of(key) {
            let flag = member.value.flag().map(|flag| flag.to_string());
            let Some(value) = member.value.text().or(flag.as_deref()) else { continue };
            let value = self.expand(value)?;
            self.secrets.add_unless_setting(&member.key, &value);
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
            ("env", "workspaceFolder") => shown(workspace(&self.folder)),
            ("env", "workspaceFolderBasename") => {
                shown(workspace(&self.folder).file_name().unwrap_or_default().as_ref())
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
        self.secrets.add_found(reference, &value);
        Ok(value)
    }
}

fn variable(name: &str) -> Result<String, String> {
    crate::server::variable(name).map_err(|failure| failure.to_string())
}

/// A file is in its workspace itself, or in a folder such as `.vscode`.
pub(super) fn workspace(folder: &Path) -> &Path {
    match (folder.file_name(), folder.parent()) {
        (Some(name), Some(parent)) if name.as_encoded_bytes().starts_with(b".") => parent,
        _ => folder,
    }
}
