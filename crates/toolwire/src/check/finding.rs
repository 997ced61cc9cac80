//! What a check reports.

use serde::{Serialize, Serializer};

use super::Rule;
use crate::util::{Span, Text, named_enum, row};

named_enum! {
    /// How much a finding matters, the least first.
    #[derive(PartialOrd, Ord)]
    #[non_exhaustive]
    pub enum Severity {
        /// It does no harm, as far as is known.
        Note = "note",
        /// The tool is taken but part of its meaning is dropped, or the sources disagree.
        Warning = "warning",
        /// The provider refuses the tool as it is written.
        Error = "error",
    }
}

/// One thing that is wrong with a tool, for one target or for all.
///
/// ```
/// use toolwire::{Options, Rule, Tools};
///
/// let tools = Tools::parse(r#"{"name": "files.read", "parameters": {"type": "object"}}"#)?;
/// let findings = tools.check(&["anthropic".parse()?], &Options::new());
/// assert_eq!((findings[0].rule(), findings[0].path()), (Rule::ToolName, "/name"));
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Finding {
    pub(super) rule: Rule,
    pub(super) severity: Severity,
    pub(super) tool: Option<Text>,
    pub(super) target: Option<String>,
    pub(super) path: String,
    pub(super) message: String,
    pub(super) detail: Option<String>,
    pub(super) help: &'static str,
    pub(super) provider_error: Option<String>,
    /// A sort key for source order, which needs no source text: the value's offset, and `false` for
    /// its key or `true` for the value itself.
    pub(super) order: (u32, bool),
    /// The source's text, and what to mark in it.
    pub(super) mark: Option<(Text, Span)>,
    pub(super) position: Option<(usize, usize)>,
}

impl Finding {
    /// The kind of finding.
    pub fn rule(&self) -> Rule {
        self.rule
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// `None` when it is about all tools together.
    pub fn tool(&self) -> Option<&str> {
        self.tool.as_deref()
    }

    /// `None` when it hurts on any target.
    pub fn target(&self) -> Option<&str> {
        self.target.as_deref()
    }

    /// A JSON Pointer that starts at the tool: `/inputSchema/…`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What is wrong. It names neither the place nor the target, so findings can be grouped by it.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What is wrong in this one place, where the message does not say all.
    pub fn detail(&self) -> Option<&str> {
        self.detail.as_deref()
    }

    /// What to do about it.
    pub fn help(&self) -> &str {
        self.help
    }

    /// What the provider answers, where that is known.
    pub fn provider_error(&self) -> Option<&str> {
        self.provider_error.as_deref()
    }

    /// The line in the text, from 1.
    pub fn line(&self) -> Option<usize> {
        self.position.map(|(line, _)| line)
    }

    /// The column in the text, in characters from 1.
    pub fn column(&self) -> Option<usize> {
        self.position.map(|(_, column)| column)
    }

    /// The finding's line, or a part of a long line, in three pieces: the text before the mark, the
    /// marked text, and the text after.
    pub fn excerpt(&self) -> Option<[&str; 3]> {
        const CONTEXT: usize = 120;
        let (text, span) = self.mark.as_ref()?;
        let (before, rest) = text.split_at_checked(span.start as usize)?;
        let before =
            &before[before.char_indices().nth_back(CONTEXT).map_or(0, |(start, _)| start)..];
        let rest = &rest[..rest.char_indices().nth(2 * CONTEXT).map_or(rest.len(), |(end, _)| end)];
        let line = rest.lines().next().unwrap_or_default();
        let (marked, after) = line.split_at_checked(span.len()).unwrap_or((line, ""));
        Some([before.rsplit('\n').next().unwrap_or_default(), marked, after])
    }
}

/// An object with what each accessor returns, except the excerpt.
impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        row!(serializer, {
            "tool": self.tool(),
            "target": self.target(),
            "rule": self.rule.as_str(),
            "severity": self.severity.as_str(),
            "path": self.path,
            "line": self.line(),
            "column": self.column(),
            "message": self.message,
            "detail": self.detail,
            "help": self.help,
            "provider_error": self.provider_error,
        })
    }
}
