//! What one schema means, whatever the target. The schema is mended (its generator's mistakes are
//! corrected) and read into a typed [`Graph`]. From the graph, [`shape`] works out the structure
//! that lowering needs, and [`validate`] checks values.

mod additional;
mod constraint;
mod draft;
mod graph;
mod keys;
mod keyword;
mod mend;
mod pattern;
mod read;
mod resolve;
pub(crate) mod shape;
mod types;
mod upgrade;
pub(crate) mod validate;
mod write;

pub(crate) use additional::Additional;
pub(crate) use constraint::{Constraint, ConstraintKind};
pub(crate) use draft::Draft;
pub(crate) use graph::{
    ArrayKeywords, Condition, Contains, Graph, Logic, Name, Node, NodeId, ObjectKeywords, PatternId,
};
pub(crate) use keyword::{constrains, is_keyword, keyword_names, map_subschemas, subschemas};
pub(crate) use mend::{is_root_in_disguise, mend};
pub(crate) use pattern::{Match, Pattern, PatternFeature};
pub(crate) use types::Types;
pub(crate) use upgrade::upgrade;
pub(crate) use write::Writer;
