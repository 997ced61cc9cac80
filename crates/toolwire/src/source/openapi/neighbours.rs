//! Makes one document of an OpenAPI document and the files that it refers to. The caller opens them.

use std::collections::VecDeque;

use percent_encoding::percent_decode_str;

use crate::diagnostics::Error;
use crate::json::{Member, Value};
use crate::limits::Limit;
use crate::options::Options;
use crate::source::Source;
use crate::util::{NameMap, Path, Text};

/// The key under which each file is kept: by its path, and then by the name for its schema.
pub(super) const FILES: &str = "x-files";
/// The key under which a reference that could not be followed has its cause.
pub(super) const UNREAD: &str = "x-unread-files";

/// Gives the document with every file that it reaches inside it. `name` is the document's own file,
/// and `open` gets paths from its folder that never step out of that.
///
/// A file that cannot be read sets aside only the operations that need it.
///
/// # Errors
///
/// When the files together are past a limit.
pub fn with_neighbours(
    source: Source,
    name: &str,
    options: &Options,
    open: &mut dyn FnMut(&str) -> Result<Source, String>,
) -> Result<Source, Error> {
    let mut bundle = Bundle {
        name,
        open,
        opened: NameMap::default(),
        waiting: VecDeque::new(),
        unread: NameMap::default(),
        has_changed: false,
    };
    let root = bundle.rewrite(source.root(), name, false);
    if !bundle.has_changed {
        return Ok(source);
    }
    let (mut files, mut size) = (Vec::<Member>::new(), 0);
    while let Some((path, file)) = bundle.waiting.pop_front() {
        size += file.text().map_or(0, |text| text.len());
        options.limits.check(Limit::SourceBytes, size, "the document with its other files")?;
        let content =
            Value::object([(Text::copy(stem(&path)), bundle.rewrite(file.root(), &path, false))]);
        files.push((path, content));
    }
    let whole = root.with(FILES, Value::object(files)).with(UNREAD, Value::object(bundle.unread));
    // It is read anew, since values are told apart by their places in one text.
    let root = crate::source::syntax::parse_generated(whole.to_string(), &options.limits)?;
    Ok(Source { root, text: None, ..source })
}

struct Bundle<'a> {
    name: &'a str,
    open: &'a mut dyn FnMut(&str) -> Result<Source, String>,
    /// By path, whether each file could be read.
    opened: NameMap<Result<(), String>>,
    /// The files whose own references are still to be followed.
    waiting: VecDeque<(Text, Source)>,
    unread: NameMap<Value>,
    has_changed: bool,
}

impl Bundle<'_> {
    /// Rewrites the references in a value of the file `within`.
    fn rewrite(&mut self, value: &Value, within: &str, is_discriminator: bool) -> Value {
        if let Some(items) = value.as_array() {
            return Value::array(items.iter().map(|item| self.rewrite(item, within, false)));
        }
        let Some(members) = value.as_object() else { return value.clone() };
        Value::object(members.iter().map(|(key, member)| {
            let member = match &**key {
                "$ref" if member.as_str().is_some() => self.reference(member, within),
                "mapping" if is_discriminator => {
                    // A mapping has references and the bare names of schemas.
                    Value::object(member.members().iter().map(|(tag, target)| {
                        let text = target.text();
                        let is_reference = text.contains(['#', '/'])
                            || [".json", ".yaml", ".yml"].iter().any(|end| text.ends_with(end));
                        (
                            tag.clone(),
                            if is_reference {
                                self.reference(target, within)
                            } else {
                                target.clone()
                            },
                        )
                    }))
                }
                _ => self.rewrite(member, within, *key == "discriminator"),
            };
            (key.clone(), member)
        }))
    }

    fn reference(&mut self, reference: &Value, within: &str) -> Value {
        let (file, pointer) = reference.text().split_once('#').unwrap_or((reference.text(), ""));
        let is_url = file.starts_with("//")
            || file.split('/').next().is_some_and(|first| first.contains(':'));
        if is_url || (file.is_empty() && within == self.name) {
            return reference.clone();
        }
        self.has_changed = true;
        let path = if file.is_empty() { Some(within.to_owned()) } else { beside(within, file) };
        let read = match &path {
            Some(path) if path == self.name => return format!("#{pointer}").into(),
            Some(path) => self.read(path),
            None => Err("it is outside the document's folder".to_owned()),
        };
        let path = path.unwrap_or_else(|| file.to_owned());
        if let Err(cause) = read {
            self.unread.insert(Text::copy(&path), cause.into());
            return path.into();
        }
        let place = Path::Root.key(FILES).key(&path).key(stem(&path)).to_string();
        format!("#{}{pointer}", place.replace('%', "%25")).into()
    }

    fn read(&mut self, path: &str) -> Result<(), String> {
        let opened = self.opened.entry(Text::copy(path)).or_insert_with(|| {
            (self.open)(path).map(|file| self.waiting.push_back((Text::copy(path), file)))
        });
        opened.clone()
    }
}

/// The path of `file` from the document's folder, where the file `within` names it. `None` if it
/// leaves that folder.
fn beside(within: &str, file: &str) -> Option<String> {
    let file = percent_decode_str(file).decode_utf8_lossy().replace('\\', "/");
    let mut steps: Vec<&str> = within.split('/').collect();
    steps.pop();
    for step in Some(&file).filter(|file| !file.starts_with('/'))?.split('/') {
        match step {
            "" | "." => {}
            ".." => _ = steps.pop()?,
            step => steps.push(step),
        }
    }
    Some(steps.join("/"))
}

/// A file's name without its folder and its extension.
fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
