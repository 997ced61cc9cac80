//! Sources and targets, from files, standard input and arguments.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use toolwire::adapters::{choose_target, with_neighbours};
use toolwire::{Options, Schema, Source, Syntax, Target, Tools};
use toolwire_mcp::{Server, list_tools};

use crate::args::{SelectionArgs, SourceArgs, SourceKind, TargetArgs};
use crate::failure::Failure;

pub(crate) struct Input {
    pub(crate) name: String,
    prefix: Option<String>,
    pub(crate) bytes: Vec<u8>,
    syntax: Option<Syntax>,
    /// The file that it was read from.
    file: Option<PathBuf>,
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
            return Ok(vec![Input::listed_by(server, "toolwire", self.timeout)?]);
        }
        if let Some(text) = &self.expr {
            // In a file `[]` is PHP's empty schema. Typed by hand, it is a list without fields.
            let syntax = (text.trim() == "[]").then_some(Syntax::Shorthand);
            return Ok(vec![Input::given("--expr", text.clone(), syntax)]);
        }
        self.sources.iter().map(|source| Input::read(source)).collect()
    }
}

impl Input {
    /// An input that is no file.
    pub(crate) fn given(name: &str, bytes: impl Into<Vec<u8>>, syntax: Option<Syntax>) -> Self {
        Self { name: name.to_owned(), prefix: None, bytes: bytes.into(), syntax, file: None }
    }

    /// The tools that a live server lists for a client of this name.
    pub(crate) fn listed_by(server: Server, client: &str, seconds: u32) -> Result<Self, Failure> {
        let tools = list_tools(server, client, Duration::from_secs(seconds.into()))?;
        // Indented, so that an error can show its line.
        let text = tools.parse::<toolwire::Json>().map_or(tools, |json| format!("{json:#}"));
        Ok(Self::given("tools/list", text, Some(Syntax::Json)))
    }

    pub(crate) fn read(source: &Path) -> Result<Self, Failure> {
        let (prefix, path) = split_prefix(source);
        let prefix = prefix.map(str::to_owned);
        if path == Path::new("-") {
            return Ok(Self { prefix, ..Self::given("standard input", read_stdin()?, None) });
        }
        let bytes = fs::read(path).map_err(|error| Failure::io(path.display(), &error))?;
        let name = path.display().to_string();
        Ok(Self { name, prefix, bytes, syntax: syntax_of(path), file: Some(path.into()) })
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
        let source = match from {
            Some(SourceKind::Schema) => source.holding_tools(false),
            Some(SourceKind::Tools) => source.holding_tools(true),
            _ => source,
        };
        let Some(file) = self.file.as_deref().filter(|_| source.is_openapi()) else {
            return Ok(source);
        };
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        with_neighbours(source, &name, options, &mut |path| read_neighbour(file, path, options))
            .map_err(|error| self.failure(&error))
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

fn syntax_of(file: &Path) -> Option<Syntax> {
    match &*file.extension()?.to_str()?.to_lowercase() {
        "yaml" | "yml" => Some(Syntax::Yaml),
        "json" | "jsonc" | "jsonl" => Some(Syntax::Json),
        _ => None,
    }
}

/// Reads a file that an OpenAPI document refers to. A document may be anyone's, and what it reaches
/// goes to a model, so no link may lead out of its folder.
fn read_neighbour(document: &Path, path: &str, options: &Options) -> Result<Source, String> {
    let real = |path: &Path| {
        document.with_file_name(path).canonicalize().map_err(|error| error.to_string())
    };
    let (folder, file) = (real(".".as_ref())?, real(path.as_ref())?);
    if !file.starts_with(folder) {
        return Err("it is outside the document's folder".into());
    }
    let syntax =
        syntax_of(path.as_ref()).filter(|_| file.is_file()).ok_or("it is no JSON or YAML file")?;
    let bytes = fs::read(file).map_err(|error| error.to_string())?;
    Source::parse_with(bytes, Some(syntax), options).map_err(|error| error.to_string())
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

/// Whether an input starts as no UTF-8 text does. PowerShell writes UTF-16 when it redirects output.
pub(crate) fn is_not_utf8(start: &[u8]) -> bool {
    matches!(start, [0xFE | 0xFF | 0, ..] | [_, 0, ..])
}

/// A response as UTF-8, or as Bedrock's binary frames. Those start with a zero as wide text
/// may, but have a checksum in bytes 8 to 11.
pub(crate) fn narrowed(bytes: Vec<u8>) -> Result<Vec<u8>, Failure> {
    let is_binary =
        matches!(bytes[..], [0, _, _, _, _, _, _, _, third, _, fourth, ..] if third | fourth != 0);
    Ok(if is_not_utf8(&bytes) && !is_binary {
        toolwire::decode_text(bytes)?.into_bytes()
    } else {
        bytes
    })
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
