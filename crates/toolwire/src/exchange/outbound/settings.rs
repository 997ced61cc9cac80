//! The limit on the output, thinking and sampling, as the provider's model takes them.

use super::{Changes, Destination};
use crate::conversation::{Effort, Extras, Request, Setting, Thinking, ThinkingForm};
use crate::json::Value;
use crate::targets::Feature;

/// The efforts that every model takes which takes any.
const USUAL_EFFORTS: [Effort; 3] = [Effort::Low, Effort::Medium, Effort::High];

/// The budget in tokens that stands for each effort. They span what both Claude and Gemini take.
const BUDGETS: [(Effort, usize); 5] = [
    (Effort::Minimal, LEAST_BUDGET),
    (Effort::Low, 2048),
    (Effort::Medium, 8192),
    (Effort::High, 16384),
    (Effort::Higher, MOST_BUDGET),
];
const LEAST_BUDGET: usize = 1024;
const MOST_BUDGET: usize = 24576;

/// Without translation, the client has chosen its settings for this provider, so only the options apply.
pub(super) fn fit(request: &mut Request, to: &Destination<'_>, changes: &mut Changes) {
    let limit = output_limit(request, to);
    if let Some(limit) =
        limit.filter(|limit| Some(*limit) != request.setting(Setting::OutputTokens).as_count())
    {
        request.set(Setting::OutputTokens, Value::integer(limit as u64));
    }
    if !to.is_translated() {
        return keep_own_thinking(request, limit, to);
    }
    let (wish, demands) = (request.thinking, to.demands());
    let is_barred = !to.gateway.allows_thinking
        || (demands.refuses(Feature::ThinkingBesideTools)
            && !to.gateway.prompts_tools
            && request.tool_lists().any(|list| list.has_tools()));
    request.thinking =
        thinking(if is_barred { Thinking { is_on: Some(false), ..wish } } else { wish }, limit, to);
    if wish.is_on == Some(true)
        && request.thinking.is_on != Some(true)
        && to.gateway.allows_thinking
    {
        changes.leave_out("thinking");
    }
    request.extras = Extras {
        wants_usage: !demands.refuses(Feature::StreamUsage),
        wants_cache: true,
        loosens_binding: demands.takes(Feature::LooseBinding),
        wants_seals: request.thinking.is_on.unwrap_or(demands.thinks_by_default),
        has_newer_limit_field: demands.refuses(Feature::OldLimitField),
    };
    fit_sampling(request, to, changes);
}

/// A client that turns thinking off has the provider's own words for that, so they stay.
fn keep_own_thinking(request: &mut Request, limit: Option<usize>, to: &Destination<'_>) {
    let lowered = limit.filter(|limit| request.thinking.budget >= Some(*limit)).map(most_budget);
    request.thinking.budget = lowered.or(request.thinking.budget);
    let is_barred =
        !to.gateway.allows_thinking || lowered.is_some_and(|budget| budget < LEAST_BUDGET);
    if is_barred && request.thinking.is_on != Some(false) {
        (request.thinking, request.is_without_thinking) = (Thinking::default(), true);
    }
}

/// The limit counts the thinking too, and must leave room for an answer.
fn most_budget(limit: usize) -> usize {
    limit / 4 * 3
}

fn output_limit(request: &Request, to: &Destination<'_>) -> Option<usize> {
    let (asked, option) =
        (request.setting(Setting::OutputTokens).as_count(), to.gateway.max_output_tokens);
    let asked = [asked, option].into_iter().flatten().min();
    if !to.is_translated() {
        return option.and(asked);
    }
    let (bounds, most) = (to.api.bounds(), to.demands().most_output_tokens);
    let limit = asked.or(bounds.default_output_tokens)?;
    Some(limit.min(most.unwrap_or(usize::MAX)).max(bounds.least_output_tokens))
}

/// The client's wish in the model's form. What the model cannot be told is left to it.
fn thinking(wish: Thinking, limit: Option<usize>, to: &Destination<'_>) -> Thinking {
    let demands = to.demands();
    let form = demands.thinking.or(to.api.usual_thinking()).unwrap_or(ThinkingForm::None);
    let can_stop = demands.efforts.contains(&Effort::None);
    let Some(is_on) = wish.is_on.filter(|is_on| *is_on || can_stop) else {
        return Thinking::default();
    };
    let plain =
        Thinking { is_on: Some(is_on), is_shown: is_on && wish.is_shown, ..Thinking::default() };
    let by_budget = |budget| {
        BUDGETS.iter().find(|(_, own)| budget <= *own).map_or(Effort::Higher, |(effort, _)| *effort)
    };
    let effort = wish.effort.or(wish.budget.map(by_budget)).unwrap_or(Effort::Medium);
    match form {
        ThinkingForm::None => Thinking::default(),
        ThinkingForm::Switch => plain,
        ThinkingForm::Effort if !is_on => Thinking { effort: Some(Effort::None), ..plain },
        ThinkingForm::Effort => Thinking { effort: nearest(effort, &demands.efforts), ..plain },
        ThinkingForm::Budget if !is_on => Thinking { budget: Some(0), ..plain },
        ThinkingForm::Budget => {
            let by_effort = BUDGETS
                .iter()
                .find(|(own, _)| effort <= *own)
                .map_or(MOST_BUDGET, |(_, budget)| *budget);
            let most = limit.map_or(MOST_BUDGET, |limit| MOST_BUDGET.min(most_budget(limit)));
            let budget = wish.budget.unwrap_or(by_effort).max(LEAST_BUDGET).min(most);
            if budget < LEAST_BUDGET {
                Thinking::default()
            } else {
                Thinking { budget: Some(budget), ..plain }
            }
        }
    }
}

/// Of two that are as near, it is the higher.
fn nearest(effort: Effort, known: &[Effort]) -> Option<Effort> {
    let taken = if known.iter().all(|own| *own == Effort::None) { &USUAL_EFFORTS } else { known };
    let distance =
        |own: &Effort| ((*own as usize).abs_diff(effort as usize), std::cmp::Reverse(*own));
    taken.iter().copied().filter(|own| *own != Effort::None).min_by_key(distance)
}

fn fit_sampling(request: &mut Request, to: &Destination<'_>, changes: &mut Changes) {
    let (demands, bounds) = (to.demands(), to.api.bounds());
    let refuses_sampling = demands.refuses(Feature::Sampling)
        || (demands.refuses(Feature::SamplingWhileThinking) && demands.thinks(request.thinking));
    let has_temperature = !request.setting(Setting::Temperature).is_null();
    for &setting in Setting::ALL {
        let is_refused = match setting {
            Setting::TopP if has_temperature && demands.refuses(Feature::TopPBesideTemperature) => {
                true
            }
            Setting::Temperature | Setting::TopP | Setting::TopK => refuses_sampling,
            _ => false,
        };
        let has_place = to.format.places().settings.iter().any(|(own, _)| *own == setting);
        if (is_refused || !has_place) && !request.setting(setting).is_null() {
            request.set(setting, Value::NULL);
            changes.leave_out(setting.as_str());
        }
    }
    let temperature =
        request.setting(Setting::Temperature).to_string().parse::<f64>().unwrap_or_default();
    if let Some(most) = bounds.most_temperature.filter(|most| temperature > *most as f64) {
        request.set(Setting::Temperature, Value::integer(most as u64));
    }
    let stops = request.stops();
    if stops.len() > bounds.most_stops {
        changes.leave_out(Setting::Stops.as_str());
    }
    let kept = Value::array(stops.iter().take(bounds.most_stops).cloned());
    request.set(Setting::Stops, if kept.items().is_empty() { Value::NULL } else { kept });
}
