//! What all APIs share: the traits that each implements, and the code that is written once on top
//! of them.

pub(crate) mod answer;
pub(crate) mod request;
pub(crate) mod results;
mod rules;
pub(crate) mod tools;

pub(crate) use rules::{Attachments, IdRule, Placement, ResultKey, Rules};
