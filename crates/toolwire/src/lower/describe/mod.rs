//! Says in words what a target cannot take as keywords. Every word here is read by a model on
//! every request, so they are few.

mod constraints;
mod notation;
mod rules;

pub(crate) use constraints::{describe_constraints, is_machine_format};
pub(crate) use notation::Notation;
pub(crate) use rules::describe_rule;
