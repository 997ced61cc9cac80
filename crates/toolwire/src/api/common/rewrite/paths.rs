//! The answer's own text in a body or an event, without reasoning.

use std::mem;

use crate::json::Value;

type Map<'a> = &'a mut dyn FnMut(&str) -> String;

#[derive(Clone, Copy)]
pub(crate) struct TextPaths {
    pub(crate) paths: &'static [&'static str],
    /// Whether an item on the way to some text is to be passed over.
    pub(crate) is_aside: fn(&Value) -> bool,
}

impl TextPaths {
    /// Whether there is a piece of text, even an empty one.
    pub(crate) fn has_any(self, holder: &Value) -> bool {
        let mut has_any = false;
        self.mapped(holder, &mut |piece| {
            has_any = true;
            piece.to_owned()
        });
        has_any
    }

    pub(crate) fn joined(self, holder: &Value) -> String {
        let mut joined = String::new();
        self.mapped(holder, &mut |piece| {
            joined += piece;
            piece.to_owned()
        });
        joined
    }

    /// The holder with this text in its first piece, and nothing in the others.
    pub(crate) fn with_text(self, holder: &Value, text: &str) -> Value {
        self.with_text_after(holder, 0, text)
    }

    /// The holder with `new` in place of its last pieces, if those add up to `old`.
    pub(crate) fn with_last_text(self, holder: &Value, old: &str, new: &str) -> Value {
        let before = self.joined(holder).strip_suffix(old).map(str::len);
        before.map_or_else(|| holder.clone(), |before| self.with_text_after(holder, before, new))
    }

    fn with_text_after(self, holder: &Value, mut before: usize, mut text: &str) -> Value {
        self.mapped(holder, &mut |piece| {
            let stays = before > 0 || piece.is_empty();
            before = before.saturating_sub(piece.len());
            if stays { piece } else { mem::take(&mut text) }.to_owned()
        })
    }

    pub(crate) fn mapped(self, holder: &Value, map: Map<'_>) -> Value {
        self.paths
            .iter()
            .fold(holder.clone(), |holder, path| self.edit(&holder, path, false, map).0)
    }

    /// Like [`mapped`](Self::mapped), but a list loses each item whose text is emptied.
    pub(crate) fn pruned(self, holder: &Value, map: Map<'_>) -> Value {
        self.paths.iter().fold(holder.clone(), |holder, path| self.edit(&holder, path, true, map).0)
    }

    /// The edited value, and whether it has been emptied.
    fn edit(self, value: &Value, path: &str, prunes: bool, map: Map<'_>) -> (Value, bool) {
        let (step, rest) = path.split_once('.').unwrap_or((path, ""));
        if (self.is_aside)(value) || step.is_empty() {
            let new = value.as_str().map(map).filter(|new| new != value.text());
            return new.map_or_else(
                || (value.clone(), false),
                |new| (new.as_str().into(), new.is_empty()),
            );
        }
        let (prunes_here, mut emptied, mut count) = (prunes && value.as_array().is_some(), 0, 0);
        let edited = value.edited(step, &mut |inner| {
            let (inner, is_emptied) = self.edit(inner, rest, prunes, map);
            (emptied, count) = (emptied + usize::from(is_emptied), count + 1);
            Some(inner).filter(|_| !(is_emptied && prunes_here))
        });
        (edited.unwrap_or(Value::NULL), emptied > 0 && emptied == count)
    }
}
