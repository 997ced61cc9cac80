//! Past calls as the model's text, and their results as the user's.

use foldhash::HashMap;

use super::words;
use crate::api::common::reply::text_part;
use crate::api::common::rewrite::{Grouping, ResultShape};
use crate::exchange::dialect::Dialect;
use crate::json::Value;

/// The entries of a mended history, without calls, results or declarations of tools.
pub(in crate::exchange) fn as_text(entries: &[Value], dialect: Dialect) -> Vec<Value> {
    let mut writer = Writer {
        dialect,
        entries: Vec::new(),
        order: HashMap::default(),
        calls: Vec::new(),
        results: Vec::new(),
        is_open: false,
    };
    let layout = dialect.api.requests().layout();
    entries
        .iter()
        .filter(|entry| !layout.declares_tools(entry) && !layout.searches_tools(entry))
        .for_each(|entry| writer.entry(entry));
    writer.write_calls();
    writer.write_results();
    writer.entries
}

struct Writer {
    dialect: Dialect,
    entries: Vec<Value>,
    /// The position of each call in its turn, by its id. Only their order ties results to calls.
    order: HashMap<String, usize>,
    /// The calls and the results that have not been written yet.
    calls: Vec<String>,
    results: Vec<(usize, String, Vec<Value>)>,
    /// Whether the last entry holds results, so that the user's next words belong in it too.
    is_open: bool,
}

impl Writer {
    fn entry(&mut self, entry: &Value) {
        let Some(entry) = self.without_results(entry) else { return };
        self.write_results();
        let (dialect, earlier) = (self.dialect, self.calls.len());
        let rest = dialect.history.edit_calls(&entry, |shape, item| {
            let call = shape.read(item);
            let arguments =
                if call.is_custom() { call.arguments().into() } else { call.arguments_object() };
            self.order.extend(call.id().map(|id| (id.to_owned(), self.calls.len())));
            self.calls.push(words::call(call.name(), arguments, call.is_custom()));
            None
        });
        let Some(rest) = rest else { return };
        let own = self.calls.split_off(earlier);
        self.write_calls();
        let is_open = std::mem::take(&mut self.is_open);
        self.push(
            if rest.has("tool_calls") { rest.without(&["tool_calls"]) } else { rest },
            is_open,
        );
        self.calls = own;
    }

    /// Takes an entry's results, and gives the rest of it if there is any.
    fn without_results(&mut self, entry: &Value) -> Option<Value> {
        let dialect = self.dialect;
        let mut take = |item: &Value| match dialect.history.result_shape(item) {
            Some(shape) => {
                self.add_result(shape, item);
                None
            }
            None => Some(item.clone()),
        };
        match dialect.history.grouping {
            Grouping::Messages | Grouping::Items => take(entry),
            Grouping::Blocks { key, .. } => {
                let rest = entry.edited(&format!("{key}.*"), &mut take)?;
                Some(rest).filter(|rest| rest.is(entry) || !rest[key].one_or_many().is_empty())
            }
        }
    }

    fn add_result(&mut self, shape: &ResultShape, result: &Value) {
        self.write_calls();
        let (text, media) = self.dialect.history.content_of(shape, result);
        let is_error = result["is_error"].as_bool() == Some(true)
            || result["toolResult"]["status"].text() == "error";
        let position =
            shape.id.and_then(|path| self.order.get(result.at_path(path).text()).copied());
        self.results.push((
            position.unwrap_or(self.results.len()),
            words::result(&text, is_error),
            media,
        ));
    }

    fn write_calls(&mut self) {
        if !self.calls.is_empty() {
            let entry =
                (self.dialect.text.model_entry)(&std::mem::take(&mut self.calls).join("\n"));
            self.is_open = false;
            self.push(entry, true);
        }
    }

    fn write_results(&mut self) {
        if !self.results.is_empty() {
            self.results.sort_by_key(|(position, ..)| *position);
            let (texts, media): (Vec<_>, Vec<_>) =
                self.results.drain(..).map(|(_, text, media)| (text, media)).unzip();
            self.push((self.dialect.history.user_entry)(&texts.join("\n"), media.concat()), true);
            self.is_open = true;
        }
    }

    /// Many templates refuse two messages of one speaker in a row, so an entry may join the last.
    fn push(&mut self, entry: Value, may_join: bool) {
        let speaker = |entry: &Value| entry.get("role").unwrap_or(&entry["type"]).clone();
        let Some(last) = self.entries.pop_if(|last| may_join && speaker(last) == speaker(&entry))
        else {
            return self.entries.push(entry);
        };
        let key = self.dialect.text.content;
        let content = match (&last[key], &entry[key]) {
            (first, second) if first.text().is_empty() && first.one_or_many().is_empty() => {
                second.clone()
            }
            (first, second) if first.is_container() || second.is_container() => {
                Value::array([&last, &entry].into_iter().flat_map(|entry| self.parts(entry)))
            }
            (first, second) => format!("{}\n{}", first.text(), second.text()).into(),
        };
        let added = entry.members().iter().filter(|(key, _)| !last.has(key)).cloned();
        self.entries.push(last.joined(&Value::object(added)).with(key, content));
    }

    fn parts(&self, entry: &Value) -> Vec<Value> {
        let (dialect, content) = (self.dialect, &entry[self.dialect.text.content]);
        let Some(text) = content.as_str() else { return content.one_or_many().to_vec() };
        let made = match (dialect.history.is_from_model)(entry) {
            true => (dialect.text.model_entry)(text),
            false => (dialect.history.user_entry)(text, Vec::new()),
        };
        made[dialect.text.content].as_array().map_or_else(|| vec![text_part(text)], <[_]>::to_vec)
    }
}
