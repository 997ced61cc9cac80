//! The limits that a provider puts on all the strict tools of a request together.

use super::SchemaCounts;
use crate::targets::{Capabilities, Quota};

/// What the strict tools of one request have used so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Budget {
    tools: usize,
    optional_parameters: usize,
    union_parameters: usize,
}

impl Budget {
    pub(crate) fn with(self, tool: &SchemaCounts) -> Self {
        Self {
            tools: self.tools + 1,
            optional_parameters: self.optional_parameters + tool.optional_parameters,
            union_parameters: self.union_parameters + tool.union_parameters,
        }
    }

    pub(crate) fn totals(self) -> [(Quota, usize); 3] {
        [
            (Quota::StrictTools, self.tools),
            (Quota::OptionalParameters, self.optional_parameters),
            (Quota::UnionParameters, self.union_parameters),
        ]
    }

    /// Adds a tool's counts. If that would exceed a limit, it adds nothing and returns the limit.
    pub(crate) fn spend(
        &mut self,
        tool: &SchemaCounts,
        capabilities: &Capabilities,
    ) -> Option<Quota> {
        let spent = self.with(tool);
        let passed =
            spent.totals().into_iter().find(|&(limit, total)| total > capabilities.limit(limit));
        if passed.is_none() {
            *self = spent;
        }
        passed.map(|(limit, _)| limit)
    }
}
