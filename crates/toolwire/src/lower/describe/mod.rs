//! Says in words what a target cannot take as keywords. Every word here is read by a model on
//! every request, so they are few.

mod applicators;
mod constraints;
mod notation;

pub(crate) use applicators::describe_applicator;
pub(crate) use constraints::{describe_constraints, is_machine_format};
pub(crate) use notation::Notation;
