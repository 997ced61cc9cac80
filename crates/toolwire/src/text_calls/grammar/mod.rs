//! Reads the calls that start at one place, in whichever family's form.

mod envelope;
mod header;
mod literal;
mod tags;
mod typing;

use super::Offered;
use super::forms::{Cursor, Evidence, FORMS, Family, Grammar, Miss, Patterns, Read};
pub(super) use tags::is_at_ending;
use typing::Raw;

/// More wrappers than any family puts before a call.
const WRAPPERS: usize = 4;

pub(super) struct TextCall {
    pub(super) name: String,
    /// It is empty unless the model gave one.
    pub(super) id: String,
    /// As JSON text, perhaps with the model's slips. `None` for a call that was cut off.
    pub(super) arguments: Option<String>,
}

/// Calls that follow one another, with the family of the last.
pub(super) struct Found {
    pub(super) calls: Vec<TextCall>,
    pub(super) family: &'static Family,
}

impl Found {
    pub(super) fn is_cut_off(&self) -> bool {
        self.calls.iter().any(|call| call.arguments.is_none())
    }
}

/// Reads the calls at the cursor. After a miss the cursor stands at the furthest fault, and going
/// on from there keeps the search linear.
pub(super) fn calls(cursor: &mut Cursor<'_>, tools: &Offered, is_start: bool) -> Read<Found> {
    let mut found = of_any_family(cursor, tools, is_start)?;
    while found.family.evidence >= Evidence::Last {
        let mut next = *cursor;
        while next.skip_blank().skips(&FORMS.after_calls)? || next.skips(&FORMS.end_frames)? {}
        if next.rest().is_empty() || next.sees(&FORMS.results)? {
            break;
        }
        *cursor = next;
        let more = of_any_family(cursor, tools, true)?;
        found.calls.extend(more.calls);
        found.family = more.family;
    }
    Ok(found)
}

fn of_any_family(cursor: &mut Cursor<'_>, tools: &Offered, is_start: bool) -> Read<Found> {
    let mut start = *cursor;
    for _ in 0..WRAPPERS {
        let mut cut_off = None;
        for family in
            FORMS.families.iter().filter(|family| is_start || family.evidence != Evidence::Whole)
        {
            let mut reading = Reading {
                cursor: start,
                family,
                tools,
                name: String::new(),
                id: String::new(),
                is_doubtful: false,
            };
            match reading.group().map(|calls| Found { calls, family }) {
                // Families share openers, and another may read all of it.
                Ok(found) if found.is_cut_off() => {
                    cut_off = cut_off.or(Some((found, reading.cursor.at)))
                }
                Ok(found) => {
                    cursor.at = reading.cursor.at;
                    return Ok(found);
                }
                Err(Miss::Short) if !start.is_final => return Err(Miss::Short),
                Err(_) => cursor.at = cursor.at.max(reading.cursor.at),
            }
        }
        if let Some((found, end)) = cut_off {
            cursor.at = end;
            return Ok(found);
        }
        if !start.skips(&FORMS.before_calls)? {
            break;
        }
        start.skip_blank();
    }
    Err(Miss::Wrong)
}

/// One family's attempt at the text.
struct Reading<'a> {
    cursor: Cursor<'a>,
    family: &'static Family,
    tools: &'a Offered,
    /// Of the call that is being read, as soon as they are known.
    name: String,
    id: String,
    /// Whether that call has another reading too, so that it must not run.
    is_doubtful: bool,
}

impl Reading<'_> {
    /// Reads the family's opener, its calls and its closer.
    fn group(&mut self) -> Read<Vec<TextCall>> {
        let mut is_in_list = false;
        if !self.family.open.is_empty() {
            self.marker(&self.family.open)?;
            is_in_list = self.cursor.takes(b"[")?;
        }
        let mut calls = vec![self.call()?];
        while !self.cursor.rest().is_empty() || !self.cursor.is_final {
            let end = self.cursor;
            let next = self.cursor.takes(b",;").and_then(|_| self.call());
            if !self.cursor.decided(next.as_ref().map_err(|miss| *miss))? {
                self.cursor = end;
                break;
            }
            calls.extend(next);
        }
        if !self.close(is_in_list)? {
            calls.last_mut().into_iter().for_each(|call| call.arguments = None);
        }
        Ok(calls)
    }

    /// Steps past the end of the list and the closer, and tells whether the last call has really
    /// ended. After a bracket too many or a quote without its escape, more of its arguments follow.
    fn close(&mut self, is_in_list: bool) -> Read<bool> {
        let mut next = self.cursor;
        let rest =
            next.rest().trim_start_matches(|c: char| c.is_ascii_whitespace() || ",;}".contains(c));
        next.at = next.text.len() - rest.len();
        let mut has_ended = !is_in_list
            && !next.since(self.cursor.at).contains(',')
            && !rest.starts_with(['"', '\'']);
        if is_in_list && rest.starts_with(']') {
            next.at += 1;
            (self.cursor, has_ended) = (next, true);
        }
        match next.skip_blank().take(&self.family.close) {
            Ok(_) => self.cursor = next,
            Err(Miss::Wrong) if !next.rest().is_empty() => return Ok(has_ended),
            Err(_) if !next.is_final => return Err(Miss::Short),
            Err(_) => self.cursor.at = next.text.len(),
        }
        Ok(true)
    }

    fn call(&mut self) -> Read<TextCall> {
        (self.name, self.id, self.is_doubtful) = Default::default();
        self.cursor.skip_blank();
        let is_demanded = self.tools.is_demanded && self.family.grammar == Grammar::Envelope;
        let is_demanded = is_demanded
            && (self.cursor.rest().starts_with('{')
                || self.cursor.text[..self.cursor.at].ends_with('['));
        let read = match self.family.grammar {
            Grammar::Envelope => self.envelope(),
            Grammar::Header => self.header(),
            Grammar::Tags => self.tags(),
            Grammar::NestedTags => self.nested_tags(),
            Grammar::Literal => self.literal(),
        };
        let arguments = match read {
            Err(Miss::Short)
                if self.cursor.is_final && (is_demanded || self.tools.knows(&self.name)) =>
            {
                self.cursor.at = self.cursor.text.len();
                None
            }
            read => Some(read?).filter(|_| !self.is_doubtful),
        };
        Ok(TextCall { name: self.name.clone(), id: self.id.clone(), arguments })
    }

    /// Steps past a marker, and notes the name and the id in it.
    fn marker(&mut self, patterns: &Patterns) -> Read<()> {
        let mut after = self.cursor;
        let (read, captures) = after.take_partly(patterns);
        let name = captures.name();
        match read {
            _ if name.is_empty() => {}
            Err(_) if self.family.evidence > Evidence::Markers && !self.tools.may_begin(name) => {
                return Err(Miss::Wrong);
            }
            // A name that the text ends with is no sign of a call.
            Err(_) if self.cursor.text.ends_with(name) => {}
            _ => self.set_name(name)?,
        }
        self.id = if self.family.name_is_id { name } else { captures.id() }.to_owned();
        self.cursor = after;
        read
    }

    fn set_name(&mut self, name: &str) -> Read<()> {
        let name = self.tools.plain(name);
        let has_evidence = self.family.evidence == Evidence::Markers || self.tools.knows(name);
        (has_evidence && self.tools.allows(name))
            .then(|| self.name = name.to_owned())
            .ok_or(Miss::Wrong)
    }

    /// Arguments as JSON text, with each raw value typed by the tool's schema.
    fn typed(&self, members: Vec<(String, Raw<'_>)>) -> String {
        typing::typed(members, self.tools, &self.name).to_string()
    }
}
