//! Reading one schema: mend it, resolve its references, and build its typed graph.

mod constraint;
mod draft;
mod graph;
mod keys;
mod keyword;
mod mend;
mod pattern;
mod read;
mod resolve;
mod types;
mod upgrade;
mod write;

pub(crate) use constraint::{Constraint, ConstraintKind};
pub(crate) use draft::Draft;
pub(crate) use graph::{
    ArrayKeywords, Condition, Contains, Graph, Logic, Name, Node, NodeId, ObjectKeywords, PatternId,
};
#[cfg(feature = "openapi")]
pub(crate) use keyword::map_subschemas;
pub(crate) use keyword::{constrains, is_keyword, keyword_names, subschemas};
pub(crate) use mend::mend;
pub(crate) use pattern::{Match, Pattern, PatternFeature};
pub(crate) use types::Types;
pub(crate) use upgrade::upgrade;
pub(crate) use write::Writer;
