//! Checking and compiling a set of tools.

use crate::api::Api;
use crate::check::{Finding, check};
use crate::facade::{CompiledTools, Earlier};
use crate::options::Options;
use crate::source::Tools;
use crate::targets::Target;

impl Tools {
    /// Finds what each target would refuse or drop if it were sent the tools as they are written,
    /// and what hurts on any target. Of the options, only the client's prefix and the limits count.
    pub fn check(&self, targets: &[Target], options: &Options) -> Vec<Finding> {
        let mut findings = Vec::new();
        check(self.declarations(), targets, options, |_, finding| findings.push(finding));
        findings
    }

    /// Compiles them for the target's usual API. It cannot fail as a whole: a tool that cannot be
    /// compiled is set aside, and [`CompiledTools::errors`] says why.
    pub fn compile(&self, target: &Target) -> CompiledTools {
        self.compile_with(target, target.api(), &Options::new())
    }

    /// Like [`compile`](Self::compile), for any API and with options.
    pub fn compile_with(&self, target: &Target, api: Api, options: &Options) -> CompiledTools {
        CompiledTools::new(self.declarations(), target, api, options, Earlier::default())
    }
}
