//! Restores the calls and the output of one attempt, in a whole body and in every copy of them.

use foldhash::HashMap;

use super::output::OutputVerdict;
use super::verdict::{Trust, Verdict};
use crate::api::common::rewrite::{SentCall, TextPaths};
use crate::api::common::stream::{Assembly, is_blank};
use crate::api::{Call, Response, Stop};
use crate::diagnostics::{Error, ErrorCode};
use crate::exchange::report::{Fate, Outcome};
use crate::exchange::request::Asked;
use crate::json::Value;

#[derive(Default)]
pub(super) struct Restorer {
    pub(super) outcomes: Vec<Outcome>,
    /// By the call's id, name and arguments, so that every copy of a call gets the same.
    verdicts: HashMap<[String; 3], Verdict>,
    /// The last call with each id, for a copy that has lost its arguments.
    by_id: HashMap<String, Call>,
    /// The output as the model wrote it, and as the client gets it.
    output: Option<(String, String)>,
}

impl Restorer {
    pub(super) fn judge(&mut self, call: &Call, asked: &Asked) -> Verdict {
        self.by_id.extend(call.id().map(|id| (id.to_owned(), call.clone())));
        let key = [call.id().unwrap_or_default(), call.name(), call.arguments()].map(str::to_owned);
        // Without an id, an equal call is another call and no copy.
        let known = self.verdicts.get(&key).filter(|_| call.id().is_some());
        let known = known.filter(|known| call.is_complete() || known.notice().is_some());
        known.cloned().unwrap_or_else(|| {
            let verdict = Verdict::of(call, asked);
            self.outcomes.push(verdict.outcome.clone());
            self.verdicts.insert(key, verdict.clone());
            verdict
        })
    }

    /// Decodes a response's text as the output that was asked for. If the client is to get another
    /// text, it gives the model's and the client's.
    pub(super) fn judge_output(
        &mut self,
        response: &Response,
        asked: &Asked,
    ) -> Option<&(String, String)> {
        let OutputVerdict { given, for_client, outcome } =
            OutputVerdict::of(response, asked.output.as_ref()?)?;
        self.outcomes.push(outcome);
        Some(self.output.insert((given.to_owned(), for_client?)))
    }

    /// Notes, once, that an answer lacks the call that the prompt demanded.
    pub(super) fn note_missing_call(&mut self, response: &Response, asked: &Asked) {
        if asked.must_call && self.outcomes.is_empty() && response.stop() == Stop::Finished {
            let error =
                Error::new(ErrorCode::MissingCall, "it has no call, and you must call a tool");
            self.outcomes.push(Outcome { error: Some(error), ..Outcome::new(Fate::Unchanged) });
        }
    }

    /// A whole response for the client.
    pub(super) fn body(&mut self, body: &Value, asked: &Asked) -> Value {
        let body = self.body_or_copy(body, asked, false);
        self.with_true_reason(body, asked)
    }

    /// An event that is no piece of a call, with each copy in it restored.
    pub(super) fn event(&mut self, event: &Value, asked: &Asked) -> Value {
        let layout = &asked.dialect.answer;
        let copy = asked.dialect.responses.is_body(event).then_some("").or(layout.body_in_event);
        let mut event = copy.map_or_else(
            || event.clone(),
            |path| event.mapped(path, |body| self.body_or_copy(body, asked, true)),
        );
        if let Some(tools) = &asked.tools {
            event = event.mapped("item", |item| tools.with_source_tools(item));
        }
        self.with_true_reason(event, asked)
    }

    /// Something with the restored output, if its text at these paths ends with a copy of the model's.
    pub(super) fn with_output(&self, holder: &Value, paths: TextPaths) -> Value {
        let Some((given, restored)) = &self.output else { return holder.clone() };
        paths.with_last_text(holder, given, restored)
    }

    fn body_or_copy(&mut self, body: &Value, asked: &Asked, is_copy: bool) -> Value {
        let restored = match asked.dialect.answer.alternatives {
            Some(key) => body.mapped(key, |answers| {
                answers.mapped("*", |answer| {
                    let alone =
                        || body.with(key, Value::array([answer.with("index", Value::integer(0))]));
                    self.answer(answer, &alone, asked, is_copy)
                })
            }),
            None => self.answer(body, &|| body.clone(), asked, is_copy),
        };
        asked.echoes.iter().fold(restored, |body, (path, own)| body.mapped(path, |_| own.clone()))
    }

    /// One of a body's alternative answers. `alone` gives the body with only this one.
    fn answer(
        &mut self,
        answer: &Value,
        alone: &dyn Fn() -> Value,
        asked: &Asked,
        is_copy: bool,
    ) -> Value {
        let (dialect, layout) = (asked.dialect, &asked.dialect.answer);
        let has_calls =
            answer.all_at(layout.entries).into_iter().any(|entry| dialect.history.has_calls(entry));
        let has_output = asked.output.is_some() && !is_copy;
        let response = (has_calls || has_output).then(|| read(&alone(), asked)).flatten();
        if let Some(Ok(response)) = response.as_ref().filter(|_| has_output) {
            self.judge_output(response, asked);
        }
        let trust = Trust::of(response.as_ref());
        let answer = self.with_output(answer, layout.body_text());
        let Some(tools) = &asked.tools else { return answer };
        let mut restore = |entry: &Value| {
            Some(tools.with_source_tools(&self.entry(entry, &trust, asked, is_copy)?))
        };
        answer.edited(layout.entries, &mut restore).unwrap_or(answer)
    }

    fn entry(
        &mut self,
        entry: &Value,
        trust: &Trust<'_>,
        asked: &Asked,
        is_copy: bool,
    ) -> Option<Value> {
        let (dialect, mut words) = (asked.dialect, Vec::new());
        let restored = dialect.history.edit_calls(entry, |shape, item| {
            let call = shape.read(item);
            let has_lost_arguments = is_copy && is_blank(item.at_path(shape.arguments));
            let streamed =
                call.id().and_then(|id| self.by_id.get(id)).filter(|_| has_lost_arguments);
            let call = streamed.cloned().unwrap_or_else(|| trust.settle(call, true));
            let verdict = self.judge(&call, asked);
            let place = SentCall { index: 0, number: 0, item, arguments: "", seen: &[] };
            match verdict.notice().and_then(|text| dialect.events.notice(&place, text)) {
                Some((text, _)) if text.as_str().is_some() => {
                    words.push(text);
                    None
                }
                Some((notice, _)) => Some(notice),
                None if verdict.is_left_out(shape) => None,
                None => Some(verdict.apply(item, shape, dialect)),
            }
        });
        Some(words.iter().fold(restored?, |entry, text| {
            entry.with(
                "content",
                format!("{}\n{}", entry["content"].text(), text.text()).trim_start().into(),
            )
        }))
    }

    /// A client that is told of calls and finds none may loop or fail.
    fn with_true_reason(&self, holder: Value, asked: &Asked) -> Value {
        let (paths, instead) = asked.dialect.answer.stop_for_calls;
        let is_withheld = |outcome: &Outcome| outcome.fate == Fate::Withheld;
        if self.outcomes.is_empty() || !self.outcomes.iter().all(is_withheld) {
            return holder;
        }
        let corrected = |reason: &Value| {
            if Stop::is_for_calls(reason.text()) { instead.into() } else { reason.clone() }
        };
        paths.iter().fold(holder, |holder, path| holder.mapped(path, corrected))
    }
}

fn read(body: &Value, asked: &Asked) -> Option<Result<Response, Error>> {
    let mut assembly = Assembly::new(asked.dialect.responses);
    match assembly.push(body, &mut Vec::new()) {
        Ok(_) => assembly.response(true),
        Err(error) => Some(Err(error)),
    }
}
