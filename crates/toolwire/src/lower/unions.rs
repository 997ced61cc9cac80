//! Unions: nested unions are flattened, and branches that look the same are merged.

use std::mem;

use foldhash::HashSet;
use smallvec::smallvec;

use super::Lowering;
use crate::diagnostics::ChangeCode;
use crate::json::Value;
use crate::lower::plan::{Form, Style, Union, Wire, Words};
use crate::schema::Types;
use crate::targets::Quota;
use crate::util::{Span, listed};

impl Lowering<'_> {
    pub(super) fn union(&mut self, mut branches: Vec<Wire>, mut style: Style, span: Span) -> Wire {
        if let [only] = &branches[..]
            && !matches!(only.form, Form::Union(_))
        {
            return branches.swap_remove(0);
        }
        let mut words = Words::default();
        let is_alone = branches.iter().filter(|branch| !branch.is_null()).count() == 1;
        let mut flat: Vec<Wire> = Vec::with_capacity(branches.len());
        for mut branch in branches {
            let Form::Union(inner) = &branch.form else {
                flat.push(branch);
                continue;
            };
            if branch.has_raw_subschemas {
                flat.push(branch);
                continue;
            }
            let first = flat.len();
            flat.extend(inner.branches.iter().map(|&id| mem::take(&mut self.nodes[id])));
            style =
                if is_alone && inner.style != Style::Untyped { inner.style } else { Style::AnyOf };
            // The inner union's words go to the outer union if that adds only null, and otherwise
            // to the inner union's first branch.
            let heir = if is_alone { &mut words } else { &mut flat[first].words };
            branch.words.absorb(mem::take(heir));
            *heir = branch.words;
        }
        let mut flat = self.fold(flat, span);
        if flat.len() > self.capabilities.limit(Quota::UnionBranches) {
            let any = self.any_as_it_is(Types::ALL, span);
            flat = vec![any.unwrap_or_else(|| self.text("any", span))];
        }
        match <[Wire; 1]>::try_from(flat) {
            Ok([mut only]) => {
                words.absorb(mem::take(&mut only.words));
                Wire { words, ..only }
            }
            Err(flat) => {
                let branches = flat.into_iter().map(|branch| self.nodes.add(branch)).collect();
                Wire { words, ..Wire::new(Form::Union(Union { branches, style }), span) }
            }
        }
    }

    /// Adds a branch for a property that is not there.
    pub(super) fn or_absent(&mut self, mut wire: Wire) -> Wire {
        let (span, mut words) = (wire.span, mem::take(&mut wire.words));
        if !matches!(wire.form, Form::Union(_)) && self.capabilities.limit(Quota::UnionBranches) > 1
        {
            let absent = *self.absent.get_or_insert_with(|| self.nodes.add(Wire::default()));
            let branches = smallvec![self.nodes.add(wire), absent];
            return Wire {
                words,
                ..Wire::new(Form::Union(Union { branches, style: Style::TypeList }), span)
            };
        }
        let mut union =
            self.union(vec![wire, Wire::new(Form::Absent, span)], Style::TypeList, span);
        words.absorb(union.words);
        union.words = words;
        union
    }

    /// Takes null out of a union, and tells whether it was there.
    pub(super) fn remove_null(&mut self, wire: &mut Wire) -> bool {
        let Form::Union(union) = &mut wire.form else { return false };
        let Some(index) = union.branches.iter().position(|&branch| self.nodes[branch].is_null())
        else {
            return false;
        };
        wire.words.absorb(mem::take(&mut self.nodes[union.branches.remove(index)].words));
        if let [only] = union.branches[..] {
            let mut only = mem::take(&mut self.nodes[only]);
            wire.words.absorb(mem::take(&mut only.words));
            *wire = Wire { words: mem::take(&mut wire.words), ..only };
        }
        true
    }

    /// Merges the branches that look the same, and moves JSON text behind the other non-null ones.
    fn fold(&mut self, branches: Vec<Wire>, span: Span) -> Vec<Wire> {
        let is_alike = |index: usize| {
            branches[..index].iter().any(|earlier| folds_with(earlier, &branches[index]))
        };
        let may_fold = branches.len() > 8 || (1..branches.len()).any(is_alike);
        let mut folded = if may_fold { self.merge_alike(branches, span) } else { branches };
        // Encoding takes the first branch that can carry a value, and JSON text is the last resort.
        if let Some(text) = folded.iter().position(|branch| matches!(branch.form, Form::Text)) {
            let last = folded.iter().rposition(|branch| !branch.is_null()).unwrap_or(text);
            folded[text..=last].rotate_left(1);
        }
        folded
    }

    fn merge_alike(&mut self, branches: Vec<Wire>, span: Span) -> Vec<Wire> {
        let mut groups: Vec<Vec<Wire>> = Vec::with_capacity(branches.len());
        // Only a few groups can take more members, so searching just these keeps the loop linear.
        let mut foldable: Vec<usize> = Vec::new();
        for branch in branches {
            match foldable.iter().find(|&&group| folds_with(&groups[group][0], &branch)) {
                Some(&group) => groups[group].push(branch),
                None => {
                    foldable.extend(folds_with(&branch, &branch).then_some(groups.len()));
                    groups.push(vec![branch]);
                }
            }
        }
        groups.into_iter().filter_map(|group| self.merge(group, span)).collect()
    }

    fn merge(&mut self, mut group: Vec<Wire>, span: Span) -> Option<Wire> {
        if group.len() == 1 {
            return group.pop();
        }
        let say_the_same = group.iter().all(|wire| {
            wire.words.description == group[0].words.description && wire.words.description.is_some()
        });
        let mut seen = HashSet::default();
        let mut merged = Wire::new(Form::Absent, span);
        for (index, mut wire) in group.into_iter().enumerate() {
            if let Form::Choice(choice) = &mut wire.form {
                if !say_the_same {
                    label(&mut wire.words, &choice.values);
                }
                choice.values.retain(|value| seen.insert(value.clone()));
            }
            merged.words.absorb(wire.words);
            match (&mut merged.form, wire.form) {
                (first, form) if index == 0 => *first = form,
                (Form::Choice(all), Form::Choice(more)) => {
                    self.log.note(ChangeCode::RewrittenEnum, span, "a union of constants");
                    all.types = all.types | more.types;
                    all.values.extend(more.values);
                }
                _ => {}
            }
        }
        Some(merged)
    }
}

fn folds_with(a: &Wire, b: &Wire) -> bool {
    let is_bare = |wire: &Wire| wire.keywords.is_empty() && wire.words.notes.is_empty();
    match (&a.form, &b.form) {
        (Form::Text, Form::Text) => true,
        (Form::Choice(a), Form::Choice(b)) => a.types.overlaps(b.types),
        (Form::Typed(one), Form::Typed(other)) => one == other && is_bare(a) && is_bare(b),
        _ => false,
    }
}

/// Turns a branch's description into a note that names its constants, so that it still makes sense
/// once the branches are merged into one enum.
fn label(words: &mut Words, values: &[Value]) {
    let title = words.take_annotation("title").and_then(|title| title.as_text().cloned());
    if let Some(text) = words.description.take().or(title) {
        words.notes.insert(0, format!("\n{}: {text}", listed(values, "or")).into());
    }
}
