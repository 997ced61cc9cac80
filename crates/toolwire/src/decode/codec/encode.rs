//! From the source's terms to the wire's, as a model would have written the value.

use foldhash::HashMap;

use crate::diagnostics::{Error, ErrorCode, Problem};
use crate::json::{Member, Value, to_json_text};
use crate::lower::plan::{
    ENTRY_KEY, ENTRY_VALUE, Field, Form, Holds, Object, PLACEHOLDER, Plan, SHADOWED, StandsFor,
    Union, WireId,
};
use crate::schema::Additional;
use crate::schema::validate::Validator;
use crate::util::{Path, Text};

/// Encodes a value by the node `start`. `is_valid` says that the value is known to satisfy the
/// source schema.
pub(crate) fn encode(
    plan: &Plan,
    start: WireId,
    validator: Validator<'_>,
    value: &Value,
    is_valid: bool,
) -> Result<Value, Error> {
    let mut encoder = Encoder { plan, validator, is_valid, known: HashMap::default() };
    encoder
        .node(start, value, &Path::Root)
        .map_err(|problem| Error::from_problems(ErrorCode::NotEncodable, vec![problem]))
}

type Encoded = Result<Value, Problem>;

struct Encoder<'a> {
    plan: &'a Plan,
    validator: Validator<'a>,
    is_valid: bool,
    /// Results by union and the value's address, so that no union is tried twice on one value.
    known: HashMap<(WireId, usize), Encoded>,
}

impl Encoder<'_> {
    fn node(&mut self, id: WireId, value: &Value, path: &Path<'_>) -> Encoded {
        let id = self.plan.resolve(id);
        match (&self.plan[id].form, value.as_array(), value.as_object()) {
            (Form::Any(types) | Form::Typed(types), ..) if types.admits(value) => Ok(value.clone()),
            (Form::Choice(choice), ..) => {
                let index = choice.position(value).ok_or_else(|| shut_out(value, path))?;
                Ok(choice.aliases.as_ref().map_or(value, |aliases| &aliases[index]).clone())
            }
            (Form::Text, ..) => Ok(to_json_text(value)),
            (Form::Union(union), ..) => self.union(id, union, value, path),
            (Form::List(list), Some(items), _) => {
                self.items(items, 0, |index| list.item(index), path)
            }
            (Form::Entries(_), _, Some(members)) => {
                self.others(id, &members.iter().collect::<Vec<_>>(), path)
            }
            (Form::Object(object), items, members) => match (object.stands_for, items, members) {
                (StandsFor::Object, _, Some(members)) => self.object(id, object, members, path),
                (StandsFor::Tuple, Some(items), _) => self.tuple(object, items, path),
                (StandsFor::Content, ..) => {
                    let wrap = |(name, field): (&Text, &Field)| {
                        Ok((name.clone(), self.node(field.node, value, path)?))
                    };
                    object.fields.iter().map(wrap).collect::<Result<Vec<_>, _>>().map(Value::object)
                }
                _ => Err(shut_out(value, path)),
            },
            _ => Err(shut_out(value, path)),
        }
    }

    fn union(&mut self, id: WireId, union: &Union, value: &Value, path: &Path<'_>) -> Encoded {
        let key = (id, value.address());
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let mut branches: Vec<WireId> =
            union.branches.iter().copied().filter(|&branch| self.is_meant(branch, value)).collect();
        if branches.is_empty() && !self.is_valid {
            branches = union.branches.to_vec();
        }
        let mut attempts = branches.into_iter().map(|branch| self.node(branch, value, path));
        let first = attempts.next().unwrap_or_else(|| Err(shut_out(value, path)));
        let outcome = first.or_else(|refusal| attempts.find_map(Result::ok).ok_or(refusal));
        self.known.insert(key, outcome.clone());
        outcome
    }

    /// Whether this node's source admits the value, so that the encoded value fits its constraints.
    fn is_meant(&mut self, id: WireId, value: &Value) -> bool {
        let wire = &self.plan[id];
        !matches!(wire.form, Form::Absent)
            && wire.sources.iter().all(|&node| self.validator.verdict(node, value) == Some(true))
    }

    fn items(
        &mut self,
        items: &[Value],
        first: usize,
        node_at: impl Fn(usize) -> Option<WireId>,
        path: &Path<'_>,
    ) -> Encoded {
        let encode = |(index, item): (usize, &Value)| match node_at(index) {
            Some(node) => self.node(node, item, &path.index(index)),
            None => Ok(item.clone()),
        };
        items
            .iter()
            .enumerate()
            .skip(first)
            .map(encode)
            .collect::<Result<Vec<_>, _>>()
            .map(Value::array)
    }

    fn tuple(&mut self, object: &Object, items: &[Value], path: &Path<'_>) -> Encoded {
        let mut members: Vec<Member> = Vec::new();
        let mut carried = 0;
        for (position, (name, field)) in object.fields.iter().enumerate() {
            let encoded = match (&field.holds, &self.plan[field.node].form, items.get(position)) {
                (Holds::AdditionalItems(_), Form::List(list), first)
                    if first.is_some() || field.is_required =>
                {
                    carried = items.len();
                    self.items(items, position, |_| list.rest, path)?
                }
                (_, _, Some(item)) => {
                    carried += 1;
                    self.node(field.node, item, &path.index(position))?
                }
                _ if field.is_required => Value::NULL,
                _ => continue,
            };
            members.push((name.clone(), encoded));
        }
        match items.get(carried) {
            Some(item) => Err(shut_out(item, &path.index(carried))),
            None => Ok(Value::object(members)),
        }
    }

    fn object(
        &mut self,
        id: WireId,
        object: &Object,
        members: &[Member],
        path: &Path<'_>,
    ) -> Encoded {
        let fields = &object.fields;
        let renamed =
            fields.iter().enumerate().filter_map(|(position, (name, field))| match &field.holds {
                Holds::Property(source) if source != name => Some((source.as_str(), position)),
                _ => None,
            });
        let renamed: HashMap<&str, usize> = renamed.collect();
        let overflow = fields.iter().find(|(_, field)| field.holds == Holds::AdditionalProperties);
        let mut is_given = vec![false; fields.len()];
        let mut encoded: Vec<(usize, Member)> = Vec::with_capacity(fields.len());
        let mut others: Vec<&Member> = Vec::new();
        for member @ (name, value) in members {
            let (path, own) = (path.key(name), object.fields.get_index_of(name));
            match own
                .filter(|&position| fields[position].keeps_name(name))
                .or_else(|| renamed.get(&**name).copied())
            {
                Some(position) => {
                    let (wire_name, field) = object.field(position);
                    is_given[position] = true;
                    encoded.push((
                        position,
                        (wire_name.clone(), self.field(id, field, value, &path)?),
                    ));
                }
                None if overflow.is_some() => others.push(member),
                None => {
                    let is_shadowed = object.shadows(name);
                    let key =
                        if is_shadowed { format!("{name}{SHADOWED}").into() } else { name.clone() };
                    encoded.push((0, (key, self.additional(object.additional, value, &path)?)));
                }
            }
        }
        let mut filled = Vec::new();
        for (position, (name, field)) in
            fields.iter().enumerate().filter(|(position, _)| !is_given[*position])
        {
            let value = match &field.holds {
                Holds::AdditionalProperties if field.is_required || !others.is_empty() => {
                    self.others(field.node, &others, path)?
                }
                _ if !field.is_required => continue,
                Holds::Property(source)
                    if self.is_valid && !self.plan.takes_absence(field.node) =>
                {
                    return Err(Problem::new(
                        path.key(source),
                        "the compiled schema requires this property",
                    ));
                }
                Holds::Property(_) if !self.plan.takes_absence(field.node) => continue,
                Holds::Nothing => PLACEHOLDER.into(),
                _ => Value::NULL,
            };
            filled.push((position, (name.clone(), value)));
        }
        Ok(Value::object(interleave(encoded, filled)))
    }

    fn field(&mut self, owner: WireId, field: &Field, value: &Value, path: &Path<'_>) -> Encoded {
        if field.null_is_absent && value.is_null() {
            return Ok(Value::NULL);
        }
        // In a merged root, a property has the types that the branches declaring it give it. A
        // branch that does not declare the property may have admitted a value of another type.
        if owner == self.plan.root && self.is_valid && !self.is_meant(field.node, value) {
            return Err(shut_out(value, path));
        }
        self.node(field.node, value, path)
    }

    fn additional(
        &mut self,
        additional: Additional<WireId>,
        value: &Value,
        path: &Path<'_>,
    ) -> Encoded {
        match additional {
            Additional::Forbidden => Err(Problem::new(
                path,
                "this property is not declared, and the target takes only closed objects",
            )),
            Additional::Unstated | Additional::Allowed => Ok(value.clone()),
            Additional::Matching(node) => self.node(node, value, path),
        }
    }

    /// The members of a map, as entries or as JSON text.
    fn others(&mut self, id: WireId, members: &[&Member], path: &Path<'_>) -> Encoded {
        let entry = match self.plan[id].form {
            Form::Entries(entry) => entry,
            _ => return Ok(to_json_text(&Value::object(members.iter().copied().cloned()))),
        };
        let nodes: Vec<WireId> = self.plan[entry].children().collect();
        let encode = |(name, value): &&Member| {
            let path = path.key(name);
            Ok(Value::object([
                (ENTRY_KEY, self.key(nodes[0], name, &path)?),
                (ENTRY_VALUE, self.node(nodes[1], value, &path)?),
            ]))
        };
        members.iter().map(encode).collect::<Result<Vec<_>, _>>().map(Value::array)
    }

    /// Encodes a map's key, with empty caches. The validator and `known` both cache by address, and
    /// every key is a temporary value at the same address.
    fn key(&mut self, id: WireId, name: &Text, path: &Path<'_>) -> Encoded {
        Self { validator: self.validator.fresh(), known: HashMap::default(), ..*self }.node(
            id,
            &name.clone().into(),
            path,
        )
    }
}

/// Keeps the given members in their order, and inserts each member that encoding filled in at its
/// position in the schema.
fn interleave(given: Vec<(usize, Member)>, filled: Vec<(usize, Member)>) -> Vec<Member> {
    let mut members = Vec::with_capacity(given.len() + filled.len());
    let mut filled = filled.into_iter().peekable();
    for (position, member) in given {
        members.extend(
            std::iter::from_fn(|| filled.next_if(|(earlier, _)| *earlier < position))
                .map(|(_, member)| member),
        );
        members.push(member);
    }
    members.extend(filled.map(|(_, member)| member));
    members
}

fn shut_out(value: &Value, path: &Path<'_>) -> Problem {
    Problem::new(path, format!("the compiled schema has no form for {}", value.excerpt()))
}
