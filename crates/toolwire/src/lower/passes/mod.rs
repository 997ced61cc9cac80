//! The passes that need the whole plan, and so run after lowering.

mod annotations;
mod counts;
mod enums;
mod overlap;
mod tags;
mod unions;

use crate::diagnostics::Log;
use crate::lower::plan::Plan;
use crate::targets::Capabilities;
pub(crate) use counts::SchemaCounts;

pub(super) fn run(plan: &mut Plan, capabilities: &Capabilities, log: &mut Log) {
    let mut order = plan.walk();
    enums::spell(plan, &order, capabilities, log);
    tags::separate(plan, &mut order, log);
    unions::settle(plan, &order, capabilities, log);
    annotations::place(plan, &order, capabilities, log);
}
