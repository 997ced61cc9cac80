//! `--include`, `--exclude`, `--tag` and `--method`.

use toolwire::adapters::check_size;
use toolwire::{Error, OpenApi, Source, Tools};
use wildmatch::WildMatch;

use crate::args::SelectionArgs;

impl SelectionArgs {
    pub(crate) fn tools(&self, source: &Source) -> Result<Tools, Error> {
        let tools =
            if source.is_openapi() { self.operations(source)?.tools() } else { source.tools()? };
        Ok(tools.select(|name| self.keeps(name)))
    }

    pub(crate) fn operations(&self, source: &Source) -> Result<OpenApi, Error> {
        let is_any = |wanted: &[String], found: &str| {
            wanted.iter().any(|name| name.eq_ignore_ascii_case(found))
        };
        let api = OpenApi::from_source(source)?.select(|operation| {
            (self.tag.is_empty() || operation.tags().any(|tag| is_any(&self.tag, tag)))
                && (self.method.is_empty() || is_any(&self.method, operation.method()))
                && self.keeps(operation.name())
        });
        check_size(&api).map(|()| api)
    }

    pub(crate) fn keeps(&self, name: &str) -> bool {
        is_selected(name, &self.include, &self.exclude)
    }
}

/// Whether a name matches one of `only`, if there are any, and none of `never`.
pub(crate) fn is_selected(name: &str, only: &[String], never: &[String]) -> bool {
    let matches = |pattern: &String| WildMatch::new(pattern).matches(name);
    (only.is_empty() || only.iter().any(matches)) && !never.iter().any(matches)
}
