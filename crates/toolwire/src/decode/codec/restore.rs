//! From the wire's terms back to the source's.

use super::{Branches, expectation};
use crate::diagnostics::{ErrorCode, Problem};
use crate::json::{Member, SyntaxError, Value, is_escaped_too_little, quoted};
use crate::limits;
use crate::lower::plan::{
    ENTRY_KEY, ENTRY_VALUE, Form, Holds, Object, Plan, StandsFor, Union, WireId,
};
use crate::schema::validate::one_of;
use crate::util::{NameMap, Path, Text};

pub(crate) struct Restored {
    /// `None` for absence. A part that has a problem is replaced by null.
    pub(crate) value: Option<Value>,
    pub(crate) problems: Vec<Problem>,
    pub(crate) has_undeclared_keys: bool,
}

/// Translates a value on the wire into the source's form. It reports only what it cannot translate,
/// and leaves validity to the validator.
pub(crate) fn restore(plan: &Plan, start: WireId, value: &Value) -> Restored {
    let mut restorer = Restorer::new(plan, false);
    let value = restorer.node(start, value, &Path::Root);
    Restored {
        value,
        problems: restorer.problems,
        has_undeclared_keys: restorer.has_undeclared_keys,
    }
}

/// Like [`restore`], but a part of the wrong type, or outside its enum, stays as it is. `None` if
/// anything else is wrong.
pub(crate) fn restore_misfits(plan: &Plan, value: &Value) -> Option<Value> {
    let mut restorer = Restorer::new(plan, true);
    restorer.node(plan.root, value, &Path::Root).filter(|_| restorer.problems.is_empty())
}

struct Restorer<'a> {
    plan: &'a Plan,
    branches: Branches<'a>,
    problems: Vec<Problem>,
    has_undeclared_keys: bool,
    keeps_misfits: bool,
}

impl<'a> Restorer<'a> {
    fn new(plan: &'a Plan, keeps_misfits: bool) -> Self {
        let (branches, problems) = (Branches::new(plan), Vec::new());
        Self { plan, branches, problems, has_undeclared_keys: false, keeps_misfits }
    }

    fn present(&mut self, id: WireId, value: &Value, path: &Path<'_>) -> Value {
        self.node(id, value, path).unwrap_or(Value::NULL)
    }

    /// `None` when the value stands for absence.
    fn node(&mut self, id: WireId, value: &Value, path: &Path<'_>) -> Option<Value> {
        let id = self.plan.resolve(id);
        let wire = &self.plan[id];
        // A verbatim root must still be an object: without `type`, the validator would admit a
        // string.
        if wire.is_verbatim && (id != self.plan.root || value.as_object().is_some()) {
            return Some(value.clone());
        }
        if !wire.types().admits(value) && !matches!(wire.form, Form::Choice(_)) {
            return Some(self.refuse_type(id, value, path));
        }
        Some(match &wire.form {
            Form::Absent => return None,
            Form::Union(union) => return self.union(id, union, value, path),
            Form::Any(_) | Form::Typed(_) | Form::Ref(_) => value.clone(),
            Form::Choice(choice) => choice
                .restore(value)
                .cloned()
                .unwrap_or_else(|| self.refuse_misfit(one_of(choice.on_wire()), value, path)),
            Form::Text => self.text(value, path),
            Form::List(list) => {
                Value::array(value.items().iter().enumerate().map(|(index, item)| {
                    match list.item(index) {
                        Some(node) => self.present(node, item, &path.index(index)),
                        None => item.clone(),
                    }
                }))
            }
            Form::Entries(entry) => self.entries(*entry, value, path),
            Form::Object(object) => match object.stands_for {
                StandsFor::Object => self.object(object, value, path),
                StandsFor::Tuple => self.tuple(object, value, path),
                StandsFor::Content => self.content(object, value, path),
            },
        })
    }

    fn union(
        &mut self,
        id: WireId,
        union: &Union,
        value: &Value,
        path: &Path<'_>,
    ) -> Option<Value> {
        // An optional property that has one type leaves nothing to choose.
        if let [only, absent] = union.branches[..]
            && matches!(self.plan[absent].form, Form::Absent)
            && let Form::Typed(types) = self.plan[only].form
        {
            if value.is_null() {
                return None;
            } else if types.admits(value) {
                return Some(value.clone());
            }
        }
        match self.branches.meant(id, union, value) {
            Some(branch) => self.node(branch, value, path),
            None => Some(self.refuse_type(id, value, path)),
        }
    }

    fn text(&mut self, value: &Value, path: &Path<'_>) -> Value {
        let Some(text) = value.as_text() else { return value.clone() };
        let error = match self.plan.parse(text) {
            Ok(_) if is_escaped_too_little(text) => SyntaxError::ESCAPED_TOO_LITTLE,
            Ok(held) => return held,
            Err(error) => error,
        };
        self.record(error.in_string(value, path))
    }

    fn entries(&mut self, entry: WireId, value: &Value, path: &Path<'_>) -> Value {
        let Form::Object(entry) = &self.plan[entry].form else { return value.clone() };
        let (key_field, value_field) = (&entry.fields[ENTRY_KEY], &entry.fields[ENTRY_VALUE]);
        let mut members = Vec::with_capacity(value.items().len());
        for item in value.items() {
            let (Some(key), Some(member), 2) =
                (item.get(ENTRY_KEY), item.get(ENTRY_VALUE), item.members().len())
            else {
                let expected =
                    format!("entries with just a \"{ENTRY_KEY}\" and a \"{ENTRY_VALUE}\"");
                self.refuse(path, format!("expected {expected}, got {}", item.excerpt()));
                continue;
            };
            match self.present(key_field.node, key, path).as_text() {
                Some(key) => members
                    .push((key.clone(), self.present(value_field.node, member, &path.key(key)))),
                None => {
                    _ = self.refuse(
                        path,
                        format!("expected a string as the key, got {}", key.excerpt()),
                    )
                }
            }
        }
        self.without_repeats(members, path)
    }

    fn object(&mut self, object: &Object, value: &Value, path: &Path<'_>) -> Value {
        let mut members: Vec<Member> = Vec::with_capacity(value.members().len());
        let mut may_repeat = false;
        for (name, member) in value.members() {
            let field = object.fields.get(name);
            may_repeat |= field.is_some_and(|field| !field.keeps_name(name));
            match field.map(|field| (field.node, &field.holds)) {
                Some((node, Holds::Property(source))) => {
                    members.extend(
                        self.node(node, member, &path.key(source))
                            .map(|restored| (source.clone(), restored)),
                    );
                }
                Some((node, Holds::AdditionalProperties)) => {
                    let before = self.problems.len();
                    let others = self.present(node, member, path);
                    if others.as_object().is_none() && self.problems.len() == before {
                        self.refuse(
                            path,
                            format!(
                                "expected {} to hold an object, got {}",
                                quoted(name),
                                others.excerpt()
                            ),
                        );
                    }
                    members.extend_from_slice(others.members());
                }
                Some(_) => {}
                // An undeclared key is kept, for the validator to admit or refuse.
                None => {
                    self.has_undeclared_keys = true;
                    let restored = object
                        .additional
                        .schema()
                        .map(|node| self.present(node, member, &path.key(name)));
                    let end = name.len() - usize::from(object.shadows(name));
                    members.push((name.slice(0..end), restored.unwrap_or_else(|| member.clone())));
                }
            }
        }
        if may_repeat { self.without_repeats(members, path) } else { Value::object(members) }
    }

    fn without_repeats(&mut self, members: Vec<Member>, path: &Path<'_>) -> Value {
        let mut unique = NameMap::with_capacity_and_hasher(members.len(), Default::default());
        for (key, member) in members {
            match unique.get(&key) {
                None => _ = unique.insert(key, member),
                Some(earlier) if *earlier == member => {}
                Some(_) => {
                    let problem = Problem::new(path.key(&key), "this key is given twice");
                    self.record(problem.coded(ErrorCode::RepeatedKey));
                }
            }
        }
        Value::object(unique)
    }

    fn tuple(&mut self, object: &Object, value: &Value, path: &Path<'_>) -> Value {
        self.refuse_undeclared_keys(object, value, path);
        let mut items = Vec::new();
        let mut gap: Option<&Text> = None;
        for (name, field) in &object.fields {
            let before = items.len();
            match (value.get(name), &field.holds) {
                (Some(member), Holds::Item(index)) => {
                    items.extend(self.node(field.node, member, &path.index(*index)))
                }
                (Some(member), _) if member.as_array().is_none() => {
                    _ = self.refuse_type(field.node, member, path)
                }
                (Some(member), _) => {
                    items.extend_from_slice(self.present(field.node, member, path).items())
                }
                (None, _) => {}
            }
            match gap {
                Some(missing) if items.len() > before => {
                    return self.refuse(path, format!("{name} needs {missing} before it"));
                }
                None if items.len() == before => gap = Some(name),
                _ => {}
            }
        }
        Value::array(items)
    }

    fn content(&mut self, object: &Object, value: &Value, path: &Path<'_>) -> Value {
        let Some((name, field)) = object.fields.first() else { return value.clone() };
        match value.members() {
            [(key, content)] if key == name => self.present(field.node, content, path),
            _ => self.refuse(
                path,
                format!("expected an object with just {}, got {}", quoted(name), value.excerpt()),
            ),
        }
    }

    fn refuse_undeclared_keys(&mut self, object: &Object, value: &Value, path: &Path<'_>) {
        for (name, _) in
            value.members().iter().filter(|(name, _)| !object.fields.contains_key(name))
        {
            self.refuse(path, format!("there is no property {}", quoted(name)));
        }
    }

    fn refuse_type(&mut self, id: WireId, value: &Value, path: &Path<'_>) -> Value {
        self.refuse_misfit(expectation(self.plan, id), value, path)
    }

    fn refuse_misfit(&mut self, expected: String, value: &Value, path: &Path<'_>) -> Value {
        if self.keeps_misfits {
            return value.clone();
        }
        self.refuse(path, format!("expected {expected}, got {}", value.excerpt()))
    }

    fn refuse(&mut self, path: &Path<'_>, message: String) -> Value {
        self.record(Problem::new(path, message))
    }

    /// Records a problem, and returns null as a stand-in so that the walk can find the other
    /// problems.
    fn record(&mut self, problem: Problem) -> Value {
        if self.problems.len() < limits::PROBLEMS {
            self.problems.push(problem);
        }
        Value::NULL
    }
}
