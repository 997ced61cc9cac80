//! Objects: their keys, and wrappers around them.

use std::collections::HashMap;

use super::text::{LABELS, opens_json};
use super::{Fit, Reading, Repair, RepairCode, Repairer, Within, scalars, spelling};
use crate::json::{Member, Path, Text, Value, quoted};
use crate::plan::{Field, Form, Holds, Object, Strangers, WireId};
use crate::util::{Table, listed};
use crate::{ErrorCode, Problem};

impl Repairer<'_> {
    pub(super) fn object(&mut self, object: &Object, value: &Value) -> Reading {
        if let [only] = value.items()
            && only.as_object().is_some()
        {
            return self.object(object, only).after(RepairCode::NeedlessWrapper);
        }
        let Some(members) = value.as_object() else { return Reading::of(value, Fit::None) };
        let mut reading = Reading::of(value, Fit::Whole);
        let mut members = members.to_vec();
        if members.iter().any(|(key, _)| !object.fields.contains(key)) {
            self.steps = self.steps.saturating_add(object.fields.len());
            let keys = Keys::of(object);
            members = self.hoist(&keys, members, &mut reading);
            members = self.respell(&keys, members, &mut reading);
        }
        let mut read = Table::with_capacity(members.len());
        for (key, member) in members {
            let member = match (object.fields.get(&key), object.extras.node()) {
                (Some(field), _) => self.field(field, &member, &mut reading),
                (None, Some(node)) => Some(
                    reading.absorb(Path::Root.key(&key), self.read(node, &member, Within::Other)),
                ),
                (None, None) => {
                    if object.strangers == Strangers::Refused {
                        reading.fit = Fit::Partial;
                    }
                    Some(member)
                }
            };
            member.map(|member| read.insert(key, member));
        }
        // With every required key, the result takes the same branch of a union when it is restored.
        for (name, field) in object.fields.rows().iter().filter(|(_, field)| field.is_required) {
            match (&field.holds, &self.plan[field.node].form) {
                _ if read.contains(name) => {}
                _ if self.plan.takes_absence(field.node) => {
                    _ = read.insert(name.clone(), Value::NULL)
                }
                (
                    Holds::OtherProperties | Holds::OtherItems(_),
                    Form::Entries(_) | Form::List(_),
                ) => {
                    read.insert(name.clone(), Value::array([]));
                }
                (Holds::OtherProperties | Holds::Nothing, _) => {}
                _ => reading.fit = Fit::Partial,
            }
        }
        Reading { value: Value::object(read.into_rows()), ..reading }
    }

    /// `None` when the member is left out.
    fn field(&mut self, field: &Field, member: &Value, reading: &mut Reading) -> Option<Value> {
        let child = match (&field.holds, &self.plan[field.node].form, member.as_array()) {
            (Holds::Nothing, ..) => return Some(member.clone()),
            (&Holds::OtherItems(first), Form::List(list), Some(items)) => {
                self.items(list, items, first)
            }
            _ => self.read(field.node, member, Within::Other),
        };
        let is_optional = !self.is_required(field);
        if is_optional && child.fit != Fit::Whole && scalars::is_placeholder(member) {
            reading
                .repairs
                .push(Repair { code: RepairCode::Placeholder, path: field.step().to_string() });
            return None;
        }
        Some(reading.absorb(field.step(), child))
    }

    fn is_required(&self, field: &Field) -> bool {
        field.is_required
            && matches!(field.holds, Holds::Property(_) | Holds::Item(_))
            && !self.plan.takes_absence(field.node)
    }

    /// The fields that the members give a value, and not just the null that means absence.
    fn given(&self, object: &Object, members: &[Member]) -> Vec<bool> {
        let mut given = vec![false; object.fields.len()];
        for (key, member) in members {
            if let Some(position) = object.fields.position(key) {
                let node = object.fields.rows()[position].1.node;
                given[position] |= !(member.is_null() && self.plan.takes_absence(node));
            }
        }
        given
    }

    /// Where the source welcomes other keys, one is a slip only if a required field is missing.
    fn may_fill(&self, object: &Object, position: usize, given: &[bool]) -> bool {
        !given[position]
            && (object.strangers != Strangers::Welcome
                || self.is_required(&object.fields.rows()[position].1))
    }

    /// Lifts declared properties out of an undeclared key.
    fn hoist(
        &mut self,
        keys: &Keys<'_>,
        mut members: Vec<Member>,
        reading: &mut Reading,
    ) -> Vec<Member> {
        let given = self.given(keys.object, &members);
        let is_alone = members.len() == 1;
        let mut lifted = Vec::new();
        members.retain(|(key, member)| {
            let is_strange = keys.is_strange(key) && keys.matches(key).is_empty();
            let inner = match member.as_str() {
                _ if !is_strange => None,
                Some(text) if opens_json(text) => match self.parse(member) {
                    Ok(parsed) => Some(parsed.after(RepairCode::Stringified)),
                    Err(refusal) => {
                        reading.faults.extend(
                            refusal.faults.into_iter().filter(|_| is_alone && keys.is_label(key)),
                        );
                        None
                    }
                },
                _ => Some(Reading::of(member, Fit::Whole)),
            };
            let Some(inner) = inner.filter(|inner| inner.value.as_object().is_some()) else {
                return true;
            };
            let found: Vec<&[usize]> =
                inner.value.members().iter().map(|(key, _)| keys.matches(key)).collect();
            let declared = found.iter().filter(|positions| !positions.is_empty()).count();
            let fills =
                found.iter().copied().flatten().any(|&at| self.may_fill(keys.object, at, &given));
            let is_wrapper = if found.is_empty() {
                keys.object.strangers == Strangers::Refused && is_alone && keys.is_label(key)
            } else {
                fills
                    && (declared == found.len()
                        || (is_alone && (keys.is_label(key) || 2 * declared > found.len())))
            };
            if is_wrapper {
                reading.repairs.push(Repair::here(RepairCode::NeedlessWrapper));
                reading.repairs.extend(inner.repairs);
                lifted.extend_from_slice(inner.value.members());
            }
            !is_wrapper
        });
        members.extend(lifted);
        members
    }

    /// Gives each key its declared spelling, and each field one value.
    fn respell(&self, keys: &Keys<'_>, members: Vec<Member>, reading: &mut Reading) -> Vec<Member> {
        let (object, rows) = (keys.object, keys.object.fields.rows());
        let given = self.given(object, &members);
        let mut settled: Table<Value> = Table::with_capacity(members.len());
        for (key, member) in members {
            let name = match keys.matches(&key) {
                _ if !keys.is_strange(&key) => key,
                // Real data has keys with a space at an end, so that alone makes nothing fail.
                &[at]
                    if key.trim() != &*key
                        && object.strangers != Strangers::Refused
                        && !self.is_required(&rows[at].1) =>
                {
                    key
                }
                &[at] if keys.originals.get(&*key) == Some(&at) => {
                    reading.repairs.push(Repair {
                        code: RepairCode::SourceForm,
                        path: rows[at].1.step().to_string(),
                    });
                    rows[at].0.clone()
                }
                &[at] if self.may_fill(object, at, &given) => {
                    reading.repairs.push(Repair {
                        code: RepairCode::RespelledKey,
                        path: rows[at].1.step().to_string(),
                    });
                    rows[at].0.clone()
                }
                several if several.iter().any(|&at| self.may_fill(object, at, &given)) => {
                    let names = listed(several.iter().map(|&at| quoted(&rows[at].0)), "or");
                    let problem =
                        Problem::new(Path::Root.key(&key), format!("this key could mean {names}"));
                    reading.faults.push(problem.coded(ErrorCode::AmbiguousValue));
                    key
                }
                _ => key,
            };
            let field = object.fields.get(&name);
            let is_absent = |value: &Value| {
                value.is_null() && field.is_some_and(|field| self.plan.takes_absence(field.node))
            };
            match settled.get_mut(&name) {
                None => _ = settled.insert(name, member),
                Some(earlier) if is_absent(earlier) => *earlier = member,
                Some(earlier) if *earlier == member || is_absent(&member) => {}
                Some(_) => {
                    let step = field.map_or(Path::Root.key(&name), Field::step);
                    reading.faults.push(
                        Problem::new(step, "this key is given twice").coded(ErrorCode::RepeatedKey),
                    );
                }
            }
        }
        settled.into_rows()
    }

    /// A root that is no object, or a tagged branch.
    pub(super) fn wrapper(
        &mut self,
        id: WireId,
        object: &Object,
        value: &Value,
        within: Within,
    ) -> Reading {
        let Some((name, field)) = object.fields.rows().first() else {
            return Reading::of(value, Fit::None);
        };
        let wrap = |content: Reading| Reading {
            value: Value::object([(name.clone(), content.value.clone())]),
            ..content
        };
        let is_wrapped = |value: &Value| matches!(value.members(), [(key, _)] if key == name);
        if let (true, [(_, content)]) = (is_wrapped(value), value.members()) {
            let content = self.read(field.node, content, within);
            return wrap(Reading { fit: content.fit.max(Fit::Partial), ..content });
        }
        if value.as_str().is_some_and(opens_json)
            && self.parse(value).is_ok_and(|parsed| is_wrapped(&parsed.value))
        {
            return self.stringified(id, value);
        }
        match self.read(field.node, value, within) {
            content if content.fit == Fit::None => content,
            content if content.repairs.first() == Some(&Repair::here(RepairCode::SourceForm)) => {
                wrap(content)
            }
            content => wrap(content).after(RepairCode::SourceForm),
        }
    }
}

/// The positions of an object's fields, by other spellings.
struct Keys<'a> {
    object: &'a Object,
    /// By the source's name, where that was changed.
    originals: HashMap<&'a str, usize>,
    plain: HashMap<String, Vec<usize>>,
}

impl<'a> Keys<'a> {
    fn of(object: &'a Object) -> Self {
        let mut keys = Self { object, originals: HashMap::new(), plain: HashMap::new() };
        for (position, (name, field)) in object.fields.rows().iter().enumerate() {
            let original: Option<&Text> = match &field.holds {
                Holds::Property(source) if source != name => Some(source),
                _ => None,
            };
            keys.originals.extend(original.map(|source| (source.as_str(), position)));
            for spelling in [name].into_iter().chain(original) {
                let positions = keys.plain.entry(spelling::plain(spelling)).or_default();
                positions.extend((!positions.contains(&position)).then_some(position));
            }
        }
        keys
    }

    fn is_strange(&self, key: &Text) -> bool {
        !self.object.fields.contains(key) && !self.object.conditional.contains(key)
    }

    fn is_label(&self, key: &str) -> bool {
        LABELS.contains(&key) && self.object.strangers != Strangers::Welcome
    }

    fn matches(&self, key: &str) -> &[usize] {
        match self.originals.get(key) {
            Some(position) => std::slice::from_ref(position),
            None => self.plain.get(&spelling::plain(key)).map_or(&[], Vec::as_slice),
        }
    }
}
