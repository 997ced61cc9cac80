//! Which names a target takes, and legal stand-ins for the rest.

use std::ops::RangeInclusive;

use foldhash::HashSet;

use crate::util::{Text, fingerprint};

/// Characters, written as in a regex class: `A-Za-z0-9_-`.
#[derive(Clone)]
pub(super) struct Class {
    /// A lookup table for ASCII, since every character of every name is tested.
    ascii: [bool; 128],
    ranges: Vec<RangeInclusive<char>>,
}

impl Class {
    pub(super) fn parse(text: &str) -> Self {
        let characters: Vec<char> = text.chars().collect();
        let (mut ranges, mut rest) = (Vec::new(), &characters[..]);
        while let [low, '-', high, after @ ..] | [low @ high, after @ ..] = rest {
            ranges.push(*low..=*high);
            rest = after;
        }
        Self::of(ranges)
    }

    pub(super) fn listing(characters: &str) -> Self {
        Self::of(characters.chars().map(|one| one..=one).collect())
    }

    fn of(ranges: Vec<RangeInclusive<char>>) -> Self {
        let is_in =
            |code: usize| ranges.iter().any(|range| range.contains(&char::from(code as u8)));
        Self { ascii: std::array::from_fn(is_in), ranges }
    }

    pub(super) fn contains(&self, character: char) -> bool {
        let is_in_range = || self.ranges.iter().any(|range| range.contains(&character));
        self.ascii.get(character as usize).copied().unwrap_or_else(is_in_range)
    }

    /// Whether every character of `name` is in the class, or, if `inside` is `false`, none is.
    pub(super) fn has_all(&self, name: &str, inside: bool) -> bool {
        name.bytes().all(|byte| self.ascii.get(usize::from(byte)) == Some(&inside))
            || name.chars().all(|character| self.contains(character) == inside)
    }
}

/// What a target allows in a tool's name, a property's name or an enum's string.
#[derive(Clone, Default)]
pub(crate) struct NameRule {
    pub(super) characters: Option<Class>,
    pub(super) first: Option<Class>,
    pub(super) refused: Option<Class>,
    pub(super) length: Option<usize>,
    pub(super) reserved: Vec<String>,
}

impl NameRule {
    /// The lowest length limit allowed, which leaves room for the suffix that tells two names
    /// apart.
    pub(super) const SHORTEST: usize = 16;

    /// The keys of its parts in a target file.
    pub(crate) const KEYS: [&str; 5] = ["characters", "first", "refused", "length", "reserved"];

    /// Removes the part that has this key in a target file.
    pub(super) fn lift(&mut self, key: &str) {
        match key {
            "characters" => self.characters = None,
            "first" => self.first = None,
            "refused" => self.refused = None,
            "length" => self.length = None,
            "reserved" => self.reserved.clear(),
            _ => {}
        }
    }

    /// What is allowed in the rest of a name, after a prefix of this length.
    pub(crate) fn after_prefix(&self, length: usize) -> Self {
        Self {
            length: self.length.map(|all| all.saturating_sub(length).max(Self::SHORTEST)),
            ..self.clone()
        }
    }

    pub(crate) fn takes(&self, name: &str) -> bool {
        let starts_well = |class: &Class| name.starts_with(|c| class.contains(c));
        self.first.as_ref().or(self.characters.as_ref()).is_none_or(starts_well)
            && self.characters.as_ref().is_none_or(|class| class.has_all(name, true))
            && self.refused.as_ref().is_none_or(|class| class.has_all(name, false))
            && self.length.is_none_or(|most| name.len() <= most || name.chars().count() <= most)
            && !self.reserved.iter().any(|reserved| reserved == name)
    }

    /// Why a name is not allowed, as the end of a sentence about the name.
    pub(super) fn fault(&self, name: &str) -> String {
        let length = name.chars().count();
        match (name.chars().find(|&one| !self.takes_character(one)), self.length) {
            (Some(character), _) => format!("has {character:?}"),
            (_, Some(most)) if length > most => {
                format!("has {length} characters, where {most} are taken")
            }
            _ if self.reserved.iter().any(|reserved| reserved == name) => "is reserved".to_owned(),
            _ => "does not start as a name must".to_owned(),
        }
    }

    pub(crate) fn takes_character(&self, character: char) -> bool {
        self.characters.as_ref().is_none_or(|class| class.contains(character))
            && self.refused.as_ref().is_none_or(|class| !class.contains(character))
    }

    /// Like [`assign`](Self::assign), but `None` if every name can stay.
    pub(crate) fn rename<'a>(
        &self,
        names: impl Iterator<Item = &'a Text> + Clone,
        reserved: &[Text],
        filler: &str,
    ) -> Option<Vec<Text>> {
        let must_change = names.clone().any(|name| !self.takes(name) || reserved.contains(name));
        must_change.then(|| self.assign(&names.cloned().collect::<Vec<_>>(), reserved, filler))
    }

    /// A legal name for each of `names`, which must differ from each other and from `reserved`.
    ///
    /// A legal name is never changed. A stand-in depends on the other names only when it collides
    /// with one of them, and then gets a suffix that is a hash of the original name. `filler` is
    /// the word for a name that has no legal characters or starts illegally.
    pub(crate) fn assign(&self, names: &[Text], reserved: &[Text], filler: &str) -> Vec<Text> {
        let keeps = |name: &Text| self.takes(name) && !reserved.contains(name);
        if names.iter().all(keeps) {
            return names.to_vec();
        }
        let plain = |name: &Text| {
            if keeps(name) { name.clone() } else { self.respell(name, filler).into() }
        };
        let proposals: Vec<Text> = names.iter().map(plain).collect();
        let mut taken: HashSet<Text> = reserved.iter().cloned().collect();
        let contested: HashSet<&Text> =
            proposals.iter().filter(|name| !taken.insert((*name).clone())).collect();
        let mut settle = |(name, proposal): (&Text, &Text)| {
            if keeps(name) || (self.takes(proposal) && !contested.contains(proposal)) {
                return proposal.clone();
            }
            let mut candidates =
                (0..).map(|salt| Text::from(self.with_suffix(proposal, name, salt)));
            candidates
                .find(|candidate| taken.insert(candidate.clone()))
                .unwrap_or_else(|| proposal.clone())
        };
        names.iter().zip(&proposals).map(&mut settle).collect()
    }

    /// A legal name for `name` that is not `taken`. Unlike [`assign`](Self::assign), it knows no
    /// later names, so adding one never changes another.
    pub(crate) fn first_free(&self, name: &str, taken: &HashSet<Text>, filler: &str) -> Text {
        let proposal = if self.takes(name) { name.to_owned() } else { self.respell(name, filler) };
        let suffixed = (0..).map(|salt| self.with_suffix(&proposal, name, salt));
        let plain = self.takes(&proposal).then(|| proposal.clone());
        let free = plain.into_iter().chain(suffixed).find(|name| !taken.contains(name.as_str()));
        free.unwrap_or_default().into()
    }

    /// Transliterates, and puts one `_` for each run of illegal characters.
    fn respell(&self, name: &str, filler: &str) -> String {
        let ascii =
            if self.characters.is_some() { deunicode::deunicode(name) } else { name.to_owned() };
        let words: Vec<&str> =
            ascii.split(|c| !self.takes_character(c)).filter(|w| !w.is_empty()).collect();
        let spelt = words.join("_");
        let starts_well =
            self.first.as_ref().is_none_or(|class| spelt.starts_with(|c| class.contains(c)));
        match spelt.trim_start_matches('_') {
            "" => filler.to_owned(),
            _ if self.reserved.contains(&spelt) => format!("{spelt}_"),
            _ if starts_well => spelt,
            rest => format!("{filler}_{rest}"),
        }
    }

    fn with_suffix(&self, proposal: &str, original: &str, salt: u32) -> String {
        let hash = fingerprint(original, salt);
        let suffix = format!("_{:06x}", (hash >> 8) ^ (hash & 0xFF));
        let room = self.length.unwrap_or(usize::MAX) - suffix.len();
        proposal.chars().take(room).chain(suffix.chars()).collect()
    }
}
