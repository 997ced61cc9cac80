//! Compiling one schema.

use super::compiled::Prepared;
use crate::diagnostics::Error;
use crate::facade::{Compiled, Output};
use crate::options::Options;
use crate::schema::shape::Role;
use crate::source::Schema;
use crate::targets::Target;

impl Schema {
    /// Compiles it as a tool's parameters.
    ///
    /// # Errors
    ///
    /// When the schema is invalid, admits nothing, has a reference that leads nowhere, or is past
    /// a limit. No such fault waits for the first call.
    pub fn compile(&self, target: &Target) -> Result<Compiled, Error> {
        self.compile_with(target, &Options::new())
    }

    /// Like [`compile`](Self::compile), with options.
    ///
    /// # Errors
    ///
    /// As for [`compile`](Self::compile).
    pub fn compile_with(&self, target: &Target, options: &Options) -> Result<Compiled, Error> {
        Prepared::new(self, Role::Tool, options)?.compile(target, |_| None)
    }

    /// Compiles it as a structured output, for which some providers take less than for tools.
    ///
    /// # Errors
    ///
    /// As for [`compile`](Self::compile).
    pub fn output(&self, target: &Target) -> Result<Output, Error> {
        self.output_with(target, &Options::new())
    }

    /// Like [`output`](Self::output), with options.
    ///
    /// # Errors
    ///
    /// As for [`compile`](Self::compile).
    pub fn output_with(&self, target: &Target, options: &Options) -> Result<Output, Error> {
        Output::new(self, target, options)
    }
}
