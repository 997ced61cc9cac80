//! What toolwire tells its caller, as data with stable names: errors, the problems with a value,
//! the changes made to a schema, and the repairs made to arguments.

mod change;
mod error;
mod problem;
mod repair;
mod rows;

pub(crate) use change::Log;
pub use change::{Change, ChangeCode};
pub use error::{Error, ErrorCode};
pub(crate) use problem::Detail;
pub use problem::Problem;
pub use repair::{Repair, RepairCode};
pub use rows::ErrorRow;
