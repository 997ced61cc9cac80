//! What models write in place of leaving an optional property out.

use super::scalars::unquoted;
use super::{Fit, Reading, Repairer};
use crate::json::Value;
use crate::lower::plan::{Field, Form, WireId};

/// Whether a value is null, `""`, `"null"` or `"None"`.
pub(super) fn is_placeholder(value: &Value) -> bool {
    value.is_null()
        || value.as_str() == Some("")
        || unquoted(value).is_some_and(|bare| bare.is_null())
}

impl Repairer<'_> {
    /// Whether a field's value only stands for its absence. `reading` is the value's best reading.
    pub(super) fn is_dropped(&mut self, field: &Field, value: &Value, reading: &Reading) -> bool {
        if self.is_required(field) || !is_placeholder(value) {
            return false;
        }
        if reading.fit == Fit::Whole {
            return value.as_str() == Some("") && !self.takes_blank(field.node, value);
        }
        !self.may_be_member(field.node, value)
    }

    /// Whether a placeholder is also another spelling of a member of the node's enum, as "None" is
    /// of "none". To drop it would let the default apply, which may mean the opposite.
    pub(super) fn may_be_member(&mut self, id: WireId, value: &Value) -> bool {
        let plan = self.plan;
        self.any_branch(id, |repairer, id| {
            let item = match &plan[id].form {
                Form::List(list) => list.rest.unwrap_or(id),
                _ => id,
            };
            repairer.any_branch(item, |repairer, id| match &plan[id].form {
                Form::Choice(choice) => !repairer.members_like(id, choice, value).is_empty(),
                _ => false,
            })
        })
    }

    /// Whether the source admits `""` here. A `pattern` or a `minLength` may refuse it.
    fn takes_blank(&mut self, id: WireId, blank: &Value) -> bool {
        self.any_branch(id, |repairer, id| match &repairer.plan[id].form {
            Form::Choice(choice) => choice.restore(blank).is_some(),
            _ => repairer.plan[id].types().admits(blank) && repairer.admits(id, blank),
        })
    }

    fn any_branch(&mut self, id: WireId, mut test: impl FnMut(&mut Self, WireId) -> bool) -> bool {
        let branches = self.plan.alternatives(id);
        self.steps = self.steps.saturating_add(branches.len());
        branches.into_iter().any(|branch| test(self, branch))
    }
}
