//! Says in words what a target cannot take as keywords. A model reads these words on every request,
//! so they are kept short.

mod applicators;
mod constraints;
mod notation;

pub(crate) use applicators::describe_applicator;
pub(crate) use constraints::{describe_constraints, is_machine_format, spoken};
pub(crate) use notation::Notation;
