//! A forced call, for a model that cannot be forced.

use crate::api::ToolChoice;
use crate::conversation::{Mode, Request};
use crate::targets::Forcing;
use crate::util::listed;

/// Leaves as much of the choice as the model allows, and says all of it in words. The result tells
/// whether that was needed.
pub(super) fn put_into_words(request: &mut Request, forcing: Forcing) -> bool {
    let choice = &mut request.choice;
    let asked =
        choice.names.first().map_or(ToolChoice::Required, |tool| ToolChoice::Tool(&tool.name));
    if choice.mode != Mode::Required || forcing.takes(asked) {
        return false;
    }
    let demand = match &std::mem::take(&mut choice.names)[..] {
        [] => "You must answer with a call to a tool.".to_owned(),
        names => {
            let names = listed(names.iter().map(|tool| format!("`{}`", tool.name)), "or");
            format!("You must answer with a call to the tool {names}.")
        }
    };
    if !forcing.takes(ToolChoice::Required) {
        choice.mode = Mode::Auto;
    }
    request.instruct(&demand);
    true
}
