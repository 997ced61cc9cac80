//! Sources and targets, from files, standard input and arguments.

use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use toolwire::adapters::{choose_target, is_wide_text};
use toolwire::{Options, Schema, Source, Syntax, Target, Tools};

use crate::args::{SelectionArgs, SourceArgs, SourceKind, TargetArgs};
use crate::failure::Failure;

pub(crate) struct Input {
    pub(crate) name: String,
    prefix: Option<String>,
    pub(crate) bytes: Vec<u8>,
    syntax: Option<Syntax>,
}

/// One schema, and where it came from.
pub(crate) struct Selected {
    pub(crate) schema: Schema,
    pub(crate) is_parameters: bool,
}

impl SourceArgs {
    pub(crate) fn tools(&self) -> Result<Tools, Failure> {
        Ok(self.each()?.into_iter().map(|(_, tools)| tools).fold(Tools::new(), Tools::join))
    }

    /// Each source's name and tools.
    pub(crate) fn each(&self) -> Result<Vec<(String, Tools)>, Failure> {
        let read = |input: Input| {
            let tools = input.tools(self.from, &self.selection, &self.limits.options())?;
            Ok((input.name, tools))
        };
        self.inputs()?.into_iter().map(read).collect()
    }

    pub(crate) fn schema(&self, tool: Option<&str>) -> Result<Selected, Failure> {
        let [input] = &self.inputs()?[..] else { return Err(Failure::usage("give one source")) };
        let source = input.parse(self.from, &self.limits.options())?;
        let schema = match (source.schema(), tool) {
            (Ok(schema), None) => return Ok(Selected { schema, is_parameters: false }),
            (Err(error), _) if !source.holds_tools() => Err(error),
            _ => source.tools().and_then(|tools| tools.parameters(tool).cloned()),
        };
        match schema {
            Err(error) if tool.is_none() && source.holds_tools() => {
                Err(Failure::usage(format!("{}: {error}; choose one with --tool", input.name)))
            }
            _ => Ok(Selected {
                schema: schema.map_err(|error| input.failure(&error))?,
                is_parameters: true,
            }),
        }
    }

    /// Refuses `-` as a source, for commands that read `data` from standard input.
    pub(crate) fn leave_stdin(&self, data: &str) -> Result<(), Failure> {
        if self.sources.iter().any(|source| split_prefix(source).1 == Path::new("-")) {
            return Err(Failure::usage(format!(
                "standard input holds {data}, so SOURCE must be a file or --expr"
            )));
        }
        Ok(())
    }

    pub(crate) fn inputs(&self) -> Result<Vec<Input>, Failure> {
        if let Some(server) = self.server.server()? {
            let tools = toolwire_mcp::list_tools(server, Duration::from_secs(self.timeout.into()))?;
            // Indented, so that an error can show its line.
            let text = tools.parse::<toolwire::Json>().map_or(tools, |json| format!("{json:#}"));
            return Ok(vec![Input {
                name: "tools/list".into(),
                prefix: None,
                bytes: text.into_bytes(),
                syntax: Some(Syntax::Json),
            }]);
        }
        if let Some(text) = &self.expr {
            // In a file `[]` is PHP's empty schema. Typed by hand, it is a list without fields.
            let syntax = (text.trim() == "[]").then_some(Syntax::Shorthand);
            return Ok(vec![Input {
                name: "--expr".into(),
                prefix: None,
                bytes: text.clone().into_bytes(),
                syntax,
            }]);
        }
        self.sources.iter().map(|source| Input::read(source)).collect()
    }
}

impl Input {
    pub(crate) fn read(source: &Path) -> Result<Self, Failure> {
        let (prefix, path) = split_prefix(source);
        let prefix = prefix.map(str::to_owned);
        if path == Path::new("-") {
            return Ok(Self {
                name: "standard input".into(),
                prefix,
                bytes: read_stdin()?,
                syntax: None,
            });
        }
        let syntax = match path
            .extension()
            .and_then(|extension| extension.to_str())
            .map(str::to_lowercase)
            .as_deref()
        {
            Some("yaml" | "yml") => Some(Syntax::Yaml),
            Some("json" | "jsonc" | "jsonl") => Some(Syntax::Json),
            _ => None,
        };
        let bytes = fs::read(path).map_err(|error| Failure::io(path.display(), &error))?;
        Ok(Self { name: path.display().to_string(), prefix, bytes, syntax })
    }

    pub(crate) fn parse(
        &self,
        from: Option<SourceKind>,
        options: &Options,
    ) -> Result<Source, Failure> {
        let syntax = match from {
            Some(SourceKind::Json) => Some(Syntax::Json),
            Some(SourceKind::Yaml) => Some(Syntax::Yaml),
            Some(SourceKind::Plist) => Some(Syntax::Plist),
            Some(SourceKind::Shorthand) => Some(Syntax::Shorthand),
            Some(SourceKind::Schema | SourceKind::Tools) | None => self.syntax,
        };
        let source = Source::parse_with(&self.bytes, syntax, options);
        let source = source.map_err(|error| self.failure(&error))?;
        match from {
            Some(SourceKind::Schema) => Ok(source.holding_tools(false)),
            Some(SourceKind::Tools) => Ok(source.holding_tools(true)),
            _ => Ok(source),
        }
    }

    pub(crate) fn tools(
        &self,
        from: Option<SourceKind>,
        selection: &SelectionArgs,
        options: &Options,
    ) -> Result<Tools, Failure> {
        let tools =
            selection.tools(&self.parse(from, options)?).map_err(|error| self.failure(&error))?;
        Ok(self.prefix.iter().fold(tools, |tools, prefix| tools.with_prefix(prefix)))
    }

    pub(crate) fn failure(&self, error: &toolwire::Error) -> Failure {
        Failure::in_input(error, &self.name, &self.bytes)
    }
}

/// `PREFIX=FILE`, unless a file has that whole name.
fn split_prefix(source: &Path) -> (Option<&str>, &Path) {
    match source.to_str().and_then(|text| text.split_once('=')) {
        Some((prefix, file)) if !prefix.is_empty() && !source.exists() => {
            (Some(prefix), Path::new(file))
        }
        _ => (None, source),
    }
}

pub(crate) fn read_stdin() -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(|error| Failure::io("standard input", &error))?;
    Ok(bytes)
}

/// Converts UTF-16, which PowerShell writes when it redirects output, or UTF-32 to UTF-8. Any other
/// bytes stay as they are.
pub(crate) fn narrowed(bytes: Vec<u8>) -> Result<Vec<u8>, Failure> {
    Ok(if is_wide_text(&bytes) { toolwire::decode_text(bytes)?.into_bytes() } else { bytes })
}

impl TargetArgs {
    pub(crate) fn optional(&self) -> Result<Option<Target>, Failure> {
        let model = self.model.as_deref();
        Ok(match (&self.target, self.provider.as_deref(), model) {
            (Some(name), _, Some(model)) => Some(load_target(name)?.with_model(model)),
            (Some(name), _, None) => Some(load_target(name)?),
            (None, None, None) => None,
            (None, provider, _) => Some(choose_target(provider, model.unwrap_or_default())?.0),
        })
    }

    pub(crate) fn required(&self) -> Result<Target, Failure> {
        self.optional()?.ok_or_else(|| {
            Failure::usage("give --target or --model; `toolwire targets` lists the targets")
        })
    }
}

/// Loads a built-in target or a target file. A built-in name wins, so that a stray file cannot
/// change what `-t openai` means.
pub(crate) fn load_target(name: &str) -> Result<Target, Failure> {
    match Target::named(name) {
        Err(_) if name.contains(['/', '\\', '.']) || Path::new(name).is_file() => {
            let bytes = fs::read(name).map_err(|error| Failure::io(name, &error))?;
            Target::parse(&bytes).map_err(|error| Failure::in_input(&error, name, &bytes))
        }
        outcome => Ok(outcome?),
    }
}
