//! Keywords about the children of objects and arrays.

use foldhash::HashSet;

use super::{Covered, Validator};
use crate::diagnostics::{Detail, Problem};
use crate::json::Value;
use crate::schema::{ArrayKeywords, Contains, NodeId, ObjectKeywords, Types};
use crate::util::{Path, Text, did_you_mean};

impl Validator<'_> {
    pub(super) fn object(
        &mut self,
        object: &ObjectKeywords,
        value: &Value,
        path: &Path<'_>,
        mut covered: Covered<'_>,
    ) -> bool {
        let mut accepted = self.spend(value.members().len()) && self.presence(object, value, path);
        if !self.goes_on(accepted) {
            return false;
        }
        accepted &=
            self.all(value.members().iter().enumerate(), |validator, (index, (name, member))| {
                let verdict = validator.member(object, name, member, &path.key(name));
                validator.met_undeclared_key |= verdict.is_none();
                if let Some(covered) = &mut covered {
                    covered[index] |= verdict.is_some();
                }
                verdict.unwrap_or(true)
                    & object.names.is_none_or(|names| validator.name(names, name, path))
            });
        let triggered = object.dependent_schemas.iter().filter(|(name, _)| value.has(name));
        self.goes_on(accepted)
            && self.all(triggered, |validator, (_, schema)| {
                validator.check(*schema, value, path, covered.as_deref_mut())
            }) & accepted
    }

    fn presence(&mut self, object: &ObjectKeywords, value: &Value, path: &Path<'_>) -> bool {
        let keys = || value.members().iter().map(|(key, _)| key.as_str());
        if object.dependent_required.is_empty()
            && keys().filter(|key| object.required.contains(*key)).count() == object.required.len()
        {
            return true;
        }
        let present: HashSet<&str> = keys().collect();
        let always = object.required.iter().map(|name| (name, None));
        let triggered =
            object.dependent_required.iter().filter(|(name, _)| present.contains(&**name));
        let triggered =
            triggered.flat_map(|(cause, names)| names.iter().map(move |n| (n, Some(cause))));
        self.all(always.chain(triggered), |validator, (name, cause)| {
            present.contains(&**name)
                || validator.refuse_with(|| Problem::missing(path.key(name), cause))
        })
    }

    /// `None` when no keyword applies to this member.
    fn member(
        &mut self,
        object: &ObjectKeywords,
        name: &Text,
        value: &Value,
        path: &Path<'_>,
    ) -> Option<bool> {
        let mut verdict =
            object.properties.get(name).map(|&schema| self.check(schema, value, path, None));
        for &(pattern, schema) in &object.patterns {
            if self.matches(pattern, name) {
                verdict = Some(self.check(schema, value, path, None) && verdict.unwrap_or(true));
            }
        }
        verdict.or_else(|| {
            let schema = object.additional?;
            Some(match self.graph[schema].types {
                Types::NONE => self.refuse_with(|| {
                    let nearest = did_you_mean(name, object.properties.keys().map(Text::as_str));
                    let advice = nearest.map(|advice| format!("; {advice}")).unwrap_or_default();
                    let problem = Problem::new(path, format!("there is no such property{advice}"));
                    Problem { detail: Detail::Undeclared(name.clone()), ..problem }
                }),
                _ => self.check(schema, value, path, None),
            })
        })
    }

    fn name(&mut self, schema: NodeId, name: &Text, path: &Path<'_>) -> bool {
        // Verdicts are cached by address, and every key is checked at the address of `as_value`. So
        // the cache is set aside meanwhile.
        let verdicts = std::mem::take(&mut self.verdicts);
        let as_value = Value::from(name.clone());
        let accepted = self.accepts(schema, &as_value);
        if !accepted && self.problems.is_some() {
            for problem in self.problems_with(schema, &as_value, &Path::Root) {
                self.refuse(&path.key(name), || format!("as a key: {}", problem.message()));
            }
        }
        self.verdicts = verdicts;
        accepted
    }

    pub(super) fn array(
        &mut self,
        array: &ArrayKeywords,
        items: &[Value],
        path: &Path<'_>,
        mut covered: Covered<'_>,
    ) -> bool {
        let schemas = array.prefix.iter().copied().chain(array.rest.into_iter().cycle());
        let accepted = self.all(
            items.iter().zip(schemas).enumerate(),
            |validator, (index, (item, schema))| {
                if let Some(covered) = &mut covered {
                    covered[index] = true;
                }
                validator.check(schema, item, &path.index(index), None)
            },
        );
        accepted
            && array.contains.is_none_or(|contains| self.contains(contains, items, path, covered))
    }

    fn contains(
        &mut self,
        contains: Contains,
        items: &[Value],
        path: &Path<'_>,
        mut covered: Covered<'_>,
    ) -> bool {
        let mut count = 0;
        for (index, item) in items.iter().enumerate() {
            if self.accepts(contains.schema, item) {
                count += 1;
                if let Some(covered) = &mut covered {
                    covered[index] = true;
                }
            }
        }
        let expected = match contains.max {
            Some(max) if count > max => format!("at most {max}"),
            _ if count < contains.min => format!("at least {}", contains.min),
            _ => return true,
        };
        let wanted = &self.graph[contains.schema].source;
        self.refuse(path, || {
            format!("expected {expected} of the items to match {}, got {count}", wanted.excerpt())
        })
    }

    pub(super) fn unevaluated(
        &mut self,
        schema: NodeId,
        value: &Value,
        path: &Path<'_>,
        covered: &mut [bool],
    ) -> bool {
        let members = value.members().iter().map(|(name, member)| (path.key(name), member));
        let items = value.items().iter().enumerate().map(|(index, item)| (path.index(index), item));
        self.all(members.chain(items).zip(covered), |validator, ((path, child), covered)| {
            std::mem::replace(covered, true) || validator.check(schema, child, &path, None)
        })
    }
}
