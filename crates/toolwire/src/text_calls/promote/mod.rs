//! Rewrites an answer's payloads into those that a server with the right parser would have sent.
//! Whatever reads them next needs to know nothing of text calls.

mod alternative;
mod blocks;
mod calls;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Offered;
use crate::api::Api;
use crate::api::common::response::ResponseFormat;
use crate::api::common::rewrite::Rewriting;
use crate::api::common::stream::Filter;
use crate::json::Value;
use crate::util::fingerprint;
use alternative::Alternative;

pub(crate) struct Promoter {
    setting: Setting,
    /// Each alternative answer, by its index.
    alternatives: BTreeMap<usize, Alternative>,
    held_bytes: usize,
    has_begun: bool,
}

/// What all alternatives of an answer share.
struct Setting {
    responses: &'static dyn ResponseFormat,
    rewriting: &'static Rewriting,
    tools: Arc<Offered>,
    /// Tells this answer's ids from those of other answers.
    seed: String,
}

impl Promoter {
    /// `turn` should differ between the answers of a conversation. `None` for an API without a model.
    pub(crate) fn new(api: Api, tools: Arc<Offered>, turn: usize) -> Option<Self> {
        let (responses, rewriting) = (api.protocol().responses()?, api.protocol().rewriting()?);
        let setting = Setting { responses, rewriting, tools, seed: turn.to_string() };
        Some(Self { setting, alternatives: BTreeMap::new(), held_bytes: 0, has_begun: false })
    }

    pub(crate) fn held_bytes(&self) -> usize {
        self.held_bytes
    }

    /// The payloads in place of this one. `is_alone` says that no other will follow it.
    pub(crate) fn promote(&mut self, payload: &Value, is_alone: bool) -> Vec<Value> {
        let Self { setting, alternatives, held_bytes, has_begun } = self;
        if !std::mem::replace(has_begun, true) {
            setting.seed += &fingerprint(&payload.to_string(), 0).to_string();
        }
        let layout = &setting.rewriting.answer;
        let (mut promoted, mut is_same, mut is_whole) = (Vec::new(), true, true);
        for (number, part, as_first) in layout.by_alternative(payload) {
            let alternative =
                alternatives.entry(number).or_insert_with(|| Alternative::new(setting));
            *held_bytes -= alternative.held_bytes();
            let own = alternative.promote(&part, &as_first, is_alone, setting);
            *held_bytes += alternative.held_bytes();
            is_same &= matches!(&own[..], [only] if only.is(&part));
            is_whole &= !alternative.is_stream();
            promoted.extend(own);
        }
        match layout.alternatives {
            _ if is_same => vec![payload.clone()],
            Some(key) if is_whole => vec![
                payload.with(key, Value::array(promoted.iter().map(|body| body[key][0].clone()))),
            ],
            _ => promoted,
        }
    }
}

impl Filter for Promoter {
    fn push(&mut self, payload: &Value) -> Vec<Value> {
        self.promote(payload, false)
    }

    fn end(&mut self, saw_done: bool) -> Vec<Value> {
        self.held_bytes = 0;
        let alternatives = std::mem::take(&mut self.alternatives).into_values();
        alternatives.flat_map(|mut alternative| alternative.stop(saw_done, &self.setting)).collect()
    }
}
