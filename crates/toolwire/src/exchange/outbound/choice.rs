//! A forced call, for a model that cannot be forced.

use super::Changes;
use crate::api::{ModelApi, ToolChoice};
use crate::conversation::{Choice, Mode, Request};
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

/// Makes the choice one that every server with this API can be told, and says how far it can be forced there.
pub(super) fn fit_to_api(
    request: &mut Request,
    forcing: Forcing,
    api: &dyn ModelApi,
    changes: &mut Changes,
) -> Forcing {
    let can_say = |choice: &Choice| api.choice_fields(choice).is_some();
    if request.choice.is_one_call && api.places().choice.one_call.is_none() {
        changes.leave_out("one call at a time");
    }
    if request.choice.mode == Mode::Forbidden && !can_say(&request.choice) {
        request.remove_tools();
    }
    // Few servers take a selection of tools, and a shorter list says the same.
    let Choice { mode, names, .. } = &mut request.choice;
    if !names.is_empty() && (names.len() > 1 || *mode != Mode::Required) {
        let names = std::mem::take(names);
        request
            .tools
            .iter_mut()
            .for_each(|list| list.tools.retain(|tool| names.contains(&tool.name)));
    }
    let is_usable = |choice: ToolChoice<'_>| forcing.takes(choice) && can_say(&choice.to_choice());
    match (is_usable(ToolChoice::Tool("any")), is_usable(ToolChoice::Required)) {
        (true, _) => Forcing::Tool,
        (false, true) => Forcing::Call,
        (false, false) => Forcing::None,
    }
}
