//! The places where a history names a tool without calling it.

use super::Mender;
use crate::conversation::{Node, Part, Request, Step, ToolName};
use crate::diagnostics::ChangeCode;

impl Mender<'_> {
    /// Each gets the tool's wire name. A provider refuses the name of a tool that is not sent.
    pub(super) fn mend_mentions(&mut self, request: &mut Request) {
        for turn in &mut request.turns {
            for place in 0..turn.parts.len() {
                if let Some(part) = self.mended_mention(&turn.parts[place], turn.position) {
                    turn.parts[place] = part;
                }
            }
        }
    }

    /// `None` if the part stays as it is.
    fn mended_mention(&mut self, own: &Node<Part>, position: usize) -> Option<Node<Part>> {
        let mended = match &**own {
            Part::Mention(tool) | Part::Removal(tool) => match self.sent_name(tool) {
                Some(sent) if sent == *tool => return None,
                Some(sent) if matches!(**own, Part::Mention(_)) => Part::Mention(sent),
                Some(sent) => Part::Removal(sent),
                None => {
                    self.changes.note(ChangeCode::DroppedReference, position);
                    return Some(Part::saying(format!("The tool {} is not available.", tool.name)));
                }
            },
            Part::Step(step) => {
                let found =
                    Vec::from_iter(step.found.iter().filter_map(|tool| self.sent_name(tool)));
                (found != step.found).then(|| Part::Step(Step { found, ..step.clone() }))?
            }
            Part::Result(result) => {
                let mut mended = None;
                for (place, part) in result.content.iter().enumerate() {
                    if let Some(part) = self.mended_mention(part, position) {
                        mended.get_or_insert_with(|| result.clone()).content[place] = part;
                    }
                }
                Part::Result(mended?)
            }
            _ => return None,
        };
        let mut part = own.clone();
        *part = mended;
        Some(part)
    }

    fn sent_name(&self, tool: &ToolName) -> Option<ToolName> {
        let Some(tools) = self.tools else { return Some(tool.clone()) };
        match tools.meant(tool) {
            Some(_) => Some(self.wire_name(tool)),
            None => (self.has_unseen_tools || tools.is_built_in(tool)).then(|| tool.clone()),
        }
    }
}
