//! `--include`, `--exclude`, `--tag` and `--method`.

use toolwire::{Error, OpenApi, Source, Tools};
use wildmatch::WildMatch;

use crate::args::SelectionArgs;

impl SelectionArgs {
    pub(crate) fn tools(&self, source: &Source) -> Result<Tools, Error> {
        let tools = if source.is_openapi() {
            self.operations(OpenApi::from_source(source)?).tools()
        } else {
            source.tools()?
        };
        Ok(tools.select(|name| self.keeps(name)))
    }

    pub(crate) fn operations(&self, api: OpenApi) -> OpenApi {
        let is_any = |wanted: &[String], found: &str| {
            wanted.iter().any(|name| name.eq_ignore_ascii_case(found))
        };
        api.select(|operation| {
            (self.tag.is_empty() || operation.tags().any(|tag| is_any(&self.tag, tag)))
                && (self.method.is_empty() || is_any(&self.method, operation.method()))
                && self.keeps(operation.name())
        })
    }

    pub(crate) fn keeps(&self, name: &str) -> bool {
        let matches = |pattern: &String| WildMatch::new(pattern).matches(name);
        (self.include.is_empty() || self.include.iter().any(matches))
            && !self.exclude.iter().any(matches)
    }
}
