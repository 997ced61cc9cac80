//! Translates values between the source's form and the wire's form, in both directions, by the
//! plan.

mod branches;
mod encode;
mod locate;
mod restore;

pub(crate) use branches::Branches;
pub(crate) use encode::encode;
pub(crate) use locate::{WireLocation, expectation, locate};
pub(crate) use restore::{restore, restore_misfits};
