//! Tags hold raw values. This is no XML: nothing in a value is escaped, and its white space is data.

use super::Reading;
use super::typing::{Raw, is_declared};
use crate::limits;
use crate::text_calls::forms::{Captures, Cursor, FORMS, Family, Grammar, Miss, Read};

impl<'a> Reading<'a> {
    pub(super) fn tags(&mut self) -> Read<String> {
        self.marker(&self.family.call)?;
        let mut members = Vec::new();
        while !self.cursor.skip_blank().skips(&self.family.call_end)? {
            let Ok(parameter) = self.cursor.take(&self.family.parameter) else {
                return Err(self.miss_between_values());
            };
            let key = match self.family.escapes_keys {
                true => parameter.key().replace("&quot;", "\"").replace("&amp;", "&"),
                false => parameter.key().to_owned(),
            };
            members.push((key, self.raw_value(parameter)?));
        }
        // `<tool_call>JSON</tool_call>` only speaks of calls.
        let is_call = !members.is_empty() || self.tools.knows(&self.name);
        is_call.then(|| self.typed(members)).ok_or(Miss::Wrong)
    }

    /// Why neither a parameter nor the call's end comes next.
    fn miss_between_values(&self) -> Miss {
        let is_short =
            |patterns| { self.cursor }.take(patterns).is_err_and(|miss| miss == Miss::Short);
        if is_short(&self.family.parameter) || is_short(&self.family.call_end) {
            Miss::Short
        } else {
            Miss::Wrong
        }
    }

    fn raw_value(&mut self, parameter: Captures<'a>) -> Read<Raw<'a>> {
        let end = self.family.value_end.filled(parameter);
        if let Some((open, close)) = self.family.quotes {
            let quote = self.cursor.plain(open);
            if self.cursor.decided(quote)? {
                return self.up_to(&format!("{close}{end}")).map(Raw::string);
            }
        }
        let mut value = self.up_to(&end)?;
        if let Some(pad) =
            ["\n", "\r\n"].into_iter().find(|pad| self.family.is_padded && value.starts_with(pad))
        {
            value = &value[pad.len()..];
            value = value.strip_suffix(pad).unwrap_or(value);
        }
        Ok(match parameter.kind() {
            "" => Raw::Text(value),
            kind if kind == self.family.string_type => Raw::string(value),
            _ => Raw::NoString(value),
        })
    }

    /// A value ends only where `end` is followed by another parameter or by the call's end.
    fn up_to(&mut self, end: &str) -> Read<&'a str> {
        let (start, first) = (self.cursor.at, end.chars().next().unwrap_or_default());
        // How many calls are open inside the value, and whether a parameter is.
        let (mut inner_calls, mut has_open_parameter) = (0, false);
        // The end of a call inside it looks like a sloppy end.
        let mut has_held_call = false;
        loop {
            self.cursor.until(first.encode_utf8(&mut [0; 4]))?;
            let mut tag = Cursor { at: self.cursor.at - first.len_utf8(), ..self.cursor };
            let value = tag.since(start);
            if tag.rest().starts_with(end) {
                tag.at += end.len();
                let ends_call = tag.sees(&self.family.call_end)?;
                if inner_calls == 0 && (ends_call || tag.sees(&self.family.parameter)?) {
                    // The model may have forgotten to end the value before that parameter.
                    self.is_doubtful |= has_open_parameter;
                    self.cursor = tag;
                    return Ok(value);
                }
                (inner_calls, has_open_parameter) = (inner_calls - usize::from(ends_call), false);
            } else if self.begins_call(tag, end)? {
                (inner_calls, has_held_call) = (inner_calls + 1, true);
            } else if value.ends_with('\n') && self.begins_parameter(tag)? {
                has_open_parameter = true;
            } else if !has_held_call && self.is_sloppy_end(tag)? {
                self.is_doubtful |= has_open_parameter;
                self.cursor = tag;
                return Ok(value);
            }
        }
    }

    /// Whether a call to an offered tool begins here, whose values end as the present one does. It is
    /// an example, or else the present call was broken off.
    fn begins_call(&self, mut cursor: Cursor<'_>, end: &str) -> Read<bool> {
        let call = cursor.take(&self.family.call);
        if !cursor.decided(call)? || !call.is_ok_and(|call| self.tools.knows(call.name())) {
            return Ok(false);
        }
        let parameter = cursor.skip_blank().take(&self.family.parameter);
        Ok(cursor.decided(parameter)?
            && parameter.is_ok_and(|parameter| self.family.value_end.filled(parameter) == end))
    }

    fn begins_parameter(&self, mut cursor: Cursor<'_>) -> Read<bool> {
        let parameter = cursor.take(&self.family.parameter);
        Ok(cursor.decided(parameter)?
            && parameter
                .is_ok_and(|parameter| is_declared(parameter.key(), self.tools, &self.name)))
    }

    /// Whether the call ends here without its last value's end, and no prose follows.
    fn is_sloppy_end(&self, mut cursor: Cursor<'_>) -> Read<bool> {
        Ok(cursor.skips(&self.family.sloppy_end)?
            && (cursor.sees(&FORMS.before_calls)? || cursor.skip_blank().rest().is_empty()))
    }

    /// Every key is a tag, to any depth. No value can hold the marker that precedes each tag.
    pub(super) fn nested_tags(&mut self) -> Read<String> {
        self.marker(&self.family.call)?;
        let members = self.elements(0)?;
        self.cursor.take(&self.family.call_end)?;
        Ok(self.typed(members))
    }

    /// The elements up to the next closing tag.
    fn elements(&mut self, depth: usize) -> Read<Vec<(String, Raw<'a>)>> {
        let mut elements = Vec::new();
        while let Some(tag) = self.opening_tag()? {
            let raw = match self.opening_tag_follows()? {
                true if depth == limits::VALUE_NESTING => return Err(Miss::Wrong),
                true => {
                    let inner = self.elements(depth + 1)?;
                    self.cursor.plain(&self.family.value_end.filled(tag))?;
                    Raw::Elements(inner)
                }
                false => match self.cursor.until(&self.family.value_end.filled(tag))? {
                    "" => Raw::Elements(Vec::new()),
                    // This element's own end is missing.
                    text if text.contains(&self.family.call_end.filled(tag)) => {
                        return Err(Miss::Wrong);
                    }
                    text => Raw::Text(text),
                },
            };
            elements.push((tag.key().to_owned(), raw));
        }
        Ok(elements)
    }

    fn opening_tag(&mut self) -> Read<Option<Captures<'a>>> {
        let mut after = *self.cursor.skip_blank();
        match after.take(&self.family.parameter) {
            Ok(tag) if !tag.key().starts_with('/') => {
                self.cursor = after;
                Ok(Some(tag))
            }
            Err(Miss::Short) => Err(Miss::Short),
            _ => Ok(None),
        }
    }

    fn opening_tag_follows(&mut self) -> Read<bool> {
        let start = self.cursor;
        let tag = self.opening_tag();
        self.cursor = start;
        Ok(tag?.is_some())
    }
}

/// Whether the last value and the call of this family end here.
pub(in crate::text_calls) fn is_at_ending(mut cursor: Cursor<'_>, family: &Family) -> Read<bool> {
    Ok(family.grammar == Grammar::Tags
        && cursor.skips(&family.value_end)?
        && cursor.skip_blank().skips(&family.call_end)?)
}
