//! Small tools that know nothing of schemas.

mod arena;
mod cycles;
mod named;
mod suggest;
mod table;

pub(crate) use arena::{Arena, Id};
pub(crate) use cycles::Cycles;
pub(crate) use named::named_enum;
pub(crate) use suggest::{did_you_mean, listed};
pub(crate) use table::Table;
