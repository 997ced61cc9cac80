//! A JSON object holds the name and the arguments. It is read member by member, so that a call that
//! is cut off still has its name, and other JSON is let go at its first key.

use super::Reading;
use crate::json::{Json, Value};
use crate::text_calls::forms::{Evidence, FORMS, Miss, Read};

#[derive(Default)]
struct Envelope<'a> {
    arguments: Option<&'a str>,
    /// Each member but the name, as it was written.
    rest: Vec<&'a str>,
    has_foreign_key: bool,
}

impl<'a> Reading<'a> {
    pub(super) fn envelope(&mut self) -> Read<String> {
        let mut envelope = Envelope::default();
        self.members(&mut envelope, false)?;
        match envelope.arguments {
            _ if self.name.is_empty() => Err(Miss::Wrong),
            // OpenAI's form has the arguments as a string.
            Some(arguments) if !envelope.has_foreign_key => Ok(match arguments.parse::<Json>() {
                Ok(Json(text)) if text.as_str().is_some() => text.text().to_owned(),
                Ok(Json(null)) if null.is_null() => "{}".to_owned(),
                _ => arguments.to_owned(),
            }),
            _ if self.family.evidence > Evidence::Markers => Err(Miss::Wrong),
            // Arguments stand beside the name, and none of them may get lost.
            _ => {
                self.id.clear();
                Ok(format!("{{{}}}", envelope.rest.join(", ")))
            }
        }
    }

    fn members(&mut self, envelope: &mut Envelope<'a>, is_inner: bool) -> Read<()> {
        self.cursor.expect(b"{")?;
        while !self.cursor.takes(b"}")? {
            self.member(envelope, is_inner)?;
            // Models forget the last brace.
            let is_closed = envelope.arguments.is_some() && self.cursor.sees(&self.family.close)?;
            if is_closed && self.cursor.peek()? != b'}' {
                break;
            }
            if !self.cursor.takes(b",")? && self.cursor.peek()? != b'}' {
                return Err(Miss::Wrong);
            }
        }
        Ok(())
    }

    fn member(&mut self, envelope: &mut Envelope<'a>, is_inner: bool) -> Read<()> {
        let start = self.cursor.at;
        let key = self.key(b':')?;
        let (key, first) = (key.as_str(), self.cursor.peek()?);
        let is_string = matches!(first, b'"' | b'\'');
        if key == "function" && first == b'{' && !is_inner {
            return self.members(envelope, true);
        }
        if self.name.is_empty() && is_string && FORMS.name_keys.contains(&key) {
            let name = self.cursor.json()?;
            return self.set_name(name.text());
        }
        let is_name = self.family.name_is_key && self.name.is_empty();
        if is_name {
            self.set_name(key)?;
        }
        let is_arguments =
            is_name || key == "arguments" || (first == b'{' && FORMS.argument_keys.contains(&key));
        if is_arguments && envelope.arguments.is_none() {
            envelope.arguments = Some(self.json_arguments()?);
        } else if FORMS.other_keys.contains(&key) {
            match (key, self.cursor.json()?) {
                ("type", kind) if kind == Value::from("function") => return Ok(()),
                ("id", id) => self.id = id.text().to_owned(),
                _ => {}
            }
        } else if self.family.evidence > Evidence::Markers {
            return Err(Miss::Wrong);
        } else {
            envelope.has_foreign_key = true;
            self.cursor.json()?;
        }
        envelope.rest.push(self.cursor.since(start));
        Ok(())
    }
}
