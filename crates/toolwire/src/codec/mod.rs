//! The way there and back: values between the source's terms and the wire's, by the plan.

mod encode;
mod fit;
mod restore;

pub(crate) use encode::encode;
pub(crate) use restore::restore;
