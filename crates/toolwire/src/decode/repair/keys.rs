//! Undeclared keys that respell declared ones, or wrap them.

use foldhash::HashMap;

use super::{Fit, Reading, Repairer, Within, names, placeholders, spelling};
use crate::diagnostics::{ErrorCode, Problem, Repair, RepairCode};
use crate::json::in_prose::{is_neutral, opens_json};
use crate::json::{Member, Value, quoted};
use crate::lower::plan::{Field, Holds, Object};
use crate::schema::Additional;
use crate::util::{NameMap, Path, Text, listed};

/// How to treat an undeclared key that holds an object.
enum Holder {
    /// It is ordinary data, and stays.
    Data,
    /// It needlessly wraps declared properties, which are lifted out.
    Wrapper,
    /// It holds declared properties, but may change their meaning, as `exclude` does. This is an
    /// error.
    Unsure,
    /// It holds the arguments of a whole call to this very tool. They are lifted out, and the rest
    /// of the call is dropped.
    OwnCall,
}

/// Which tool a key such as `name` names. Where keys disagree, the variant that comes last here counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Callee {
    Own,
    /// The key is a declared property too, so it may name no tool at all.
    Perhaps,
    Other,
}

impl Repairer<'_> {
    /// Repairs an object's keys: drops placeholders, lifts wrapped properties, nests keys that
    /// spell paths, and corrects spellings.
    pub(super) fn settle_keys(
        &mut self,
        object: &Object,
        mut members: Vec<Member>,
        reading: &mut Reading,
    ) -> Vec<Member> {
        self.steps = self.steps.saturating_add(object.fields.len());
        // Placeholders such as `""` go first, so that a misspelt or wrapped key can fill their
        // fields.
        members.retain(|(key, member)| {
            let field = object.fields.get(key).filter(|_| placeholders::is_placeholder(member));
            let dropped = field.filter(|field| {
                let child = self.read(field.node, member, Within::Other);
                self.is_dropped(field, member, &child)
            });
            if let Some(field) = dropped {
                reading.repairs.push(Repair::at(RepairCode::Placeholder, field.step()));
            }
            dropped.is_none()
        });
        let keys = Keys::of(object);
        let members = self.hoist(&keys, members, reading);
        let members = self.nest_paths(object, members, reading);
        self.respell(&keys, members, reading)
    }

    /// For each field, whether the members give it a value other than the null that means absence.
    fn given(&self, object: &Object, members: &[Member]) -> Vec<bool> {
        let mut given = vec![false; object.fields.len()];
        for (key, member) in members {
            if let Some(position) = object.fields.get_index_of(key) {
                let node = object.fields[position].node;
                given[position] |= !(member.is_null() && self.plan.takes_absence(node));
            }
        }
        given
    }

    /// Whether an undeclared key may be taken for the field at `position`. The field must have no
    /// value yet and, where the source allows other keys, must be required.
    fn may_fill(&self, object: &Object, position: usize, given: &[bool]) -> bool {
        !given[position]
            && (object.source_additional != Additional::Allowed
                || self.is_required(&object.fields[position]))
    }

    /// Lifts declared properties out of an undeclared key.
    fn hoist(
        &mut self,
        keys: &Keys<'_>,
        members: Vec<Member>,
        reading: &mut Reading,
    ) -> Vec<Member> {
        let given = self.given(keys.object, &members);
        let (mut kept, mut lifted, mut is_own_call) = (Vec::new(), Vec::new(), false);
        if self.is_call_to_other(keys, &members) {
            reading.faults.push(Problem::new(
                Path::Root,
                "this is a call to another tool; give only this tool's own arguments",
            ));
            return members;
        }
        let callee = self.callee(keys, &members);
        for member @ (key, value) in &members {
            let inner = match value.as_str() {
                _ if !keys.is_undeclared(key) || !keys.matches(key).is_empty() => {
                    Reading::of(&Value::NULL, Fit::None)
                }
                Some(text) if opens_json(text) => self
                    .parse(value)
                    .map_or_else(|refusal| refusal, |parsed| parsed.after(RepairCode::Stringified)),
                _ => Reading::of(value, Fit::Whole),
            };
            if members.len() == 1 && keys.is_label(key) {
                reading.faults.extend(inner.faults);
            }
            match self.holder(keys, key, &inner.value, members.len() == 1, callee, &given) {
                Holder::Data => kept.push(member.clone()),
                holder @ (Holder::Wrapper | Holder::OwnCall) => {
                    is_own_call |= matches!(holder, Holder::OwnCall);
                    reading.repairs.push(Repair::here(RepairCode::NeedlessWrapper));
                    reading.repairs.extend(inner.repairs);
                    lifted.extend_from_slice(inner.value.members());
                }
                Holder::Unsure => {
                    let message = "there is no such property; give the declared properties inside it directly";
                    reading.faults.push(Problem::new(Path::Root.key(key), message));
                    kept.push(member.clone());
                }
            }
        }
        if is_own_call {
            kept.retain(|(key, _)| !(keys.is_undeclared(key) && names::is_envelope_key(key)));
        }
        [kept, lifted].concat()
    }

    /// Whether the members are nothing but a whole call to another offered tool. Where no property
    /// is required they would pass for undeclared keys, and this tool would run with no arguments.
    fn is_call_to_other(&self, keys: &Keys<'_>, members: &[Member]) -> bool {
        let is_foreign =
            |(key, _): &Member| keys.is_undeclared(key) && keys.matches(key).is_empty();
        let names_other = |(key, value): &Member| {
            names::is_envelope_key(key) && self.names.is_other(value.text())
        };
        let is_call = match members {
            [(key, value)] => value.as_object().is_some() && self.names.is_other(key),
            _ => {
                members.iter().any(names_other)
                    && members.iter().any(|(key, _)| names::is_arguments_key(key))
            }
        };
        let takes_any =
            keys.object.fields.is_empty() || keys.object.source_additional == Additional::Allowed;
        is_call && !takes_any && members.iter().all(is_foreign)
    }

    /// The tool that these members name, if they are a whole call and not just its arguments.
    fn callee(&self, keys: &Keys<'_>, members: &[Member]) -> Option<Callee> {
        let callee = |(key, value): &Member| {
            let names_tool = |name: &&str| {
                names::is_name_key(key) || (*key == "type" && self.names.is_other(name))
            };
            let name = value.as_str().or(value["name"].as_str()).filter(names_tool)?;
            let is_declared = !keys.is_undeclared(key) || !keys.matches(key).is_empty();
            match (self.names.is_own(name), is_declared) {
                (true, false) => Some(Callee::Own),
                (false, _) if !is_declared || self.names.is_other(name) => Some(Callee::Other),
                _ => Some(Callee::Perhaps),
            }
        };
        members.iter().filter_map(callee).max()
    }

    fn holder(
        &self,
        keys: &Keys<'_>,
        key: &str,
        inner: &Value,
        is_alone: bool,
        callee: Option<Callee>,
        given: &[bool],
    ) -> Holder {
        let object = keys.object;
        let found: Vec<&[usize]> =
            inner.members().iter().map(|(key, _)| keys.matches(key)).collect();
        let filled =
            || found.iter().copied().flatten().filter(|&&at| self.may_fill(object, at, given));
        let is_all_declared = found.iter().all(|positions| !positions.is_empty());
        let names_other_tool = || {
            self.names.may_be_other(key)
                || callee.max(self.callee(keys, inner.members())) == Some(Callee::Other)
        };
        match inner.as_object() {
            Some([])
                if object.source_additional == Additional::Forbidden
                    && is_alone
                    && keys.is_label(key) =>
            {
                Holder::Wrapper
            }
            _ if filled().next().is_none() => Holder::Data,
            _ if names_other_tool() && (keys.is_label(key) || is_all_declared) => Holder::Unsure,
            _ if callee == Some(Callee::Own) && keys.is_label(key) => Holder::OwnCall,
            _ if callee.is_some() && names::is_arguments_key(key) => Holder::Unsure,
            _ if keys.is_label(key) => Holder::Wrapper,
            _ if !is_all_declared => Holder::Data,
            _ if is_alone
                && !names::is_negating_key(key)
                && filled().any(|&at| self.is_required(&object.fields[at])) =>
            {
                Holder::Wrapper
            }
            _ => Holder::Unsure,
        }
    }

    /// Gives each key its declared spelling, and each field one value.
    fn respell(&self, keys: &Keys<'_>, members: Vec<Member>, reading: &mut Reading) -> Vec<Member> {
        let (object, fields) = (keys.object, &keys.object.fields);
        let given = self.given(object, &members);
        let mut settled: NameMap<Value> =
            NameMap::with_capacity_and_hasher(members.len(), Default::default());
        for (key, member) in members {
            let name = match keys.matches(&key) {
                _ if !keys.is_undeclared(&key) => key,
                // Real data has keys with a leading or trailing space. Such a key is left alone
                // unless it would make the value invalid.
                &[at]
                    if key.trim() != &*key
                        && object.source_additional != Additional::Forbidden
                        && !self.is_required(&fields[at]) =>
                {
                    key
                }
                &[at] if keys.originals.get(&*key) == Some(&at) => {
                    reading.repairs.push(Repair::at(RepairCode::SourceForm, fields[at].step()));
                    object.field(at).0.clone()
                }
                &[at] if self.may_fill(object, at, &given) => {
                    reading.repairs.push(Repair::at(RepairCode::RespelledKey, fields[at].step()));
                    object.field(at).0.clone()
                }
                several if several.iter().any(|&at| self.may_fill(object, at, &given)) => {
                    let names = listed(several.iter().map(|&at| quoted(object.field(at).0)), "or");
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
        settled.into_iter().collect()
    }
}

/// The positions of an object's fields, by other spellings.
struct Keys<'a> {
    object: &'a Object,
    /// By the property's name in the source, where lowering renamed it.
    originals: HashMap<&'a str, usize>,
    /// By the name without case and separators. Several fields may share one.
    plain: HashMap<String, Vec<usize>>,
}

impl<'a> Keys<'a> {
    fn of(object: &'a Object) -> Self {
        let mut keys = Self { object, originals: HashMap::default(), plain: HashMap::default() };
        for (position, (name, field)) in object.fields.iter().enumerate() {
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

    fn is_undeclared(&self, key: &Text) -> bool {
        !self.object.fields.contains_key(key) && !self.object.conditional.contains(key)
    }

    /// Whether a key merely labels its content, as `arguments` does, in an object that does not ask
    /// for other keys.
    fn is_label(&self, key: &str) -> bool {
        is_neutral(key) && self.object.source_additional != Additional::Allowed
    }

    /// The positions of the fields that a key may be another spelling of.
    fn matches(&self, key: &str) -> &[usize] {
        match self.originals.get(key) {
            Some(position) => std::slice::from_ref(position),
            None => self.plain.get(&spelling::plain(key)).map_or(&[], Vec::as_slice),
        }
    }
}
