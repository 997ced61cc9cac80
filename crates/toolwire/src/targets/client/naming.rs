//! Which tools must be renamed for a client.
//!
//! A client's permissions go by name, and may stand in files that toolwire never sees. So a tool
//! keeps its name unless the client would drop it, or the provider would refuse what the client
//! makes of it.

use foldhash::HashSet;

use crate::targets::NameRule;
use crate::targets::names::Class;
use crate::util::{Text, named_enum};

named_enum! {
    /// What a client does with two tools whose names it spells alike.
    pub(in crate::targets) enum Collisions {
        ToldApart = "told-apart",
        FirstStays = "first-stays",
        LastStays = "last-stays",
    }
}

/// The table `[naming]` of a profile: what a client itself does to a tool's name.
pub(in crate::targets) struct Naming {
    /// The characters that it keeps, if it writes `_` for any others.
    pub(in crate::targets) keeps: Option<Class>,
    /// Whether it shortens a name until the provider takes it.
    pub(in crate::targets) shortens: bool,
    /// It drops a tool whose name is longer, with the prefix.
    pub(in crate::targets) longest: Option<usize>,
    pub(in crate::targets) collisions: Collisions,
}

impl Naming {
    /// All that can be assumed of a client without a profile.
    pub(super) const AS_THEY_ARE: Self =
        Self { keeps: None, shortens: false, longest: None, collisions: Collisions::ToldApart };

    /// Whether the client makes every name fit by itself.
    pub(super) fn mends_all(&self) -> bool {
        self.shortens && self.collisions == Collisions::ToldApart
    }

    /// A name as the client spells it.
    pub(super) fn spell(&self, name: &str) -> String {
        let Some(keeps) = &self.keeps else { return name.to_owned() };
        // Clients in JavaScript replace each half of a surrogate pair.
        let spell = |c: char| if keeps.contains(c) { c.into() } else { "_".repeat(c.len_utf16()) };
        name.chars().map(spell).collect()
    }

    /// The name to list each tool under. `provider` is the rule for names with their prefix.
    pub(super) fn assign(
        &self,
        names: &[&str],
        provider: &NameRule,
        prefix: &str,
        must_stay: &dyn Fn(&str) -> bool,
    ) -> Vec<String> {
        let rule = self.rule(provider, self.spell(prefix).chars().count());
        let spelt: Vec<Text> = names.iter().map(|name| self.spell(name).into()).collect();
        let is_dropped = self.dropped_as_duplicates(&spelt);
        let mut taken: HashSet<Text> = spelt.iter().cloned().collect();
        // A new name has only characters that the client keeps, so that it is not respelt.
        let for_new_names =
            NameRule { characters: rule.characters.clone().or(self.keeps.clone()), ..rule.clone() };
        let name_for = |(position, name): (usize, &&str)| {
            if self.mends_all()
                || must_stay(name)
                || (rule.takes(&spelt[position]) && !is_dropped[position])
            {
                return (*name).to_owned();
            }
            let new = for_new_names.first_free(name, &taken, "tool");
            taken.insert(new.clone());
            new.to_string()
        };
        names.iter().enumerate().map(name_for).collect()
    }

    /// What is allowed after the prefix, in a name as the client spells it.
    fn rule(&self, provider: &NameRule, prefix_length: usize) -> NameRule {
        let length = provider.length.into_iter().chain(self.longest).min();
        let mut rule = NameRule { length, ..provider.clone() }.after_prefix(prefix_length);
        if self.shortens {
            rule.length = None;
        }
        if prefix_length > 0 {
            rule.first = None;
        }
        rule
    }

    fn dropped_as_duplicates(&self, spelt: &[Text]) -> Vec<bool> {
        let mut seen = HashSet::default();
        let is_repeated = |name| !seen.insert(name);
        match self.collisions {
            Collisions::ToldApart => vec![false; spelt.len()],
            Collisions::FirstStays => spelt.iter().map(is_repeated).collect(),
            Collisions::LastStays => {
                let mut dropped: Vec<bool> = spelt.iter().rev().map(is_repeated).collect();
                dropped.reverse();
                dropped
            }
        }
    }
}
