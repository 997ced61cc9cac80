//! Which branch of a union a value on the wire belongs to.
//!
//! Structure alone decides. Lowering has made sure that all branches that fit a value agree on
//! what it stands for, and constraints are the validator's business.

use foldhash::HashMap;

use crate::json::{Member, Value};
use crate::lower::plan::{Form, Object, Plan, Union, WireId};
use crate::schema::Additional;

pub(crate) struct Branches<'a> {
    plan: &'a Plan,
    /// The chosen branch, by union and the value's address. With this cache, nested unions cannot
    /// multiply the work.
    chosen: HashMap<(WireId, usize), Option<WireId>>,
}

impl<'a> Branches<'a> {
    pub(crate) fn new(plan: &'a Plan) -> Self {
        Self { plan, chosen: HashMap::default() }
    }

    /// The first branch that fits exactly.
    pub(crate) fn fitting(&mut self, id: WireId, union: &Union, value: &Value) -> Option<WireId> {
        let key = (id, value.address());
        let has_references =
            || union.branches.iter().any(|&branch| matches!(self.plan[branch].form, Form::Ref(_)));
        let is_costly = value.is_container() || has_references();
        if let (true, Some(&known)) = (is_costly, self.chosen.get(&key)) {
            return known;
        }
        let found = union.branches.iter().copied().find(|&branch| self.fits(branch, value));
        if is_costly {
            self.chosen.insert(key, found);
        }
        found
    }

    /// The branch that fits, or else the likeliest branch of the value's type, whose problems will
    /// best tell the model what is wrong.
    pub(crate) fn meant(&mut self, id: WireId, union: &Union, value: &Value) -> Option<WireId> {
        let plan = self.plan;
        let has_its_type = |branch: &WireId| plan[plan.resolve(*branch)].types().admits(value);
        self.fitting(id, union, value).or_else(|| {
            let candidates = union.branches.iter().copied().filter(has_its_type);
            candidates.rev().max_by_key(|&branch| self.likeness(branch, value))
        })
    }

    /// Scores how much an object looks like a branch. A discriminator outweighs other properties.
    pub(crate) fn likeness(&mut self, branch: WireId, value: &Value) -> isize {
        let plan = self.plan;
        let Form::Object(object) = &plan[plan.resolve(branch)].form else { return 0 };
        let score = |(name, member): &Member| {
            let Some(field) = object.fields.get(name) else { return -1 };
            match &plan[plan.resolve(field.node)].form {
                Form::Choice(choice) if choice.values.len() == 1 => {
                    if choice.restore(member).is_some() { 100 } else { -100 }
                }
                _ => 1 + isize::from(self.fits(field.node, member)),
            }
        };
        value.members().iter().map(score).sum()
    }

    pub(crate) fn fits(&mut self, id: WireId, value: &Value) -> bool {
        let id = self.plan.resolve(id);
        let wire = &self.plan[id];
        wire.types().admits(value)
            && match &wire.form {
                Form::Absent | Form::Any(_) | Form::Typed(_) | Form::Ref(_) => true,
                Form::Choice(choice) => choice.restore(value).is_some(),
                Form::Text => value.as_text().is_some_and(|text| self.plan.parse(text).is_ok()),
                Form::List(list) => {
                    value.items().iter().enumerate().all(|(index, item)| {
                        list.item(index).is_none_or(|node| self.fits(node, item))
                    })
                }
                Form::Entries(entry) => value.items().iter().all(|item| self.fits(*entry, item)),
                Form::Object(object) => self.fits_object(object, value),
                Form::Union(union) => self.fitting(id, union, value).is_some(),
            }
    }

    fn fits_object(&mut self, object: &Object, value: &Value) -> bool {
        let mut missing = object.fields.values().filter(|field| field.is_required).count();
        let fits = |(name, member): &Member| match (object.fields.get(name), object.additional) {
            (Some(field), _) => {
                missing -= usize::from(field.is_required);
                self.fits(field.node, member)
            }
            (None, Additional::Matching(values)) => self.fits(values, member),
            (None, additional) => additional != Additional::Forbidden,
        };
        value.members().iter().all(fits) && missing == 0
    }
}
