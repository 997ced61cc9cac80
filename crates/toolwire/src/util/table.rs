//! An ordered map from names.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::Text;

/// Most objects have a handful of properties, where a scan beats hashing. The index is built
/// only for large ones, so that no work grows with the square of their size.
#[derive(Clone)]
pub(crate) struct Table<T> {
    rows: Vec<(Text, T)>,
    index: Option<Box<Index>>,
}

/// Only the rows' numbers, so that it stays in the cache with tens of thousands of them.
#[derive(Clone)]
struct Index {
    numbers: HashTable<u32>,
    hasher: RandomState,
}

const SCAN_LIMIT: usize = 48;

impl<T> Table<T> {
    pub(crate) const fn new() -> Self {
        Self { rows: Vec::new(), index: None }
    }

    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self { rows: Vec::with_capacity(capacity), index: None }
    }

    /// Adds a row unless the name is taken, and tells whether it did.
    pub(crate) fn insert(&mut self, name: Text, value: T) -> bool {
        let is_new = !self.contains(&name);
        if is_new {
            self.push(name, value);
        }
        is_new
    }

    /// Adds a row, or replaces the value of the one that has this name.
    pub(crate) fn set(&mut self, name: Text, value: T) {
        match self.get_mut(&name) {
            Some(known) => *known = value,
            None => self.push(name, value),
        }
    }

    /// Adds a row whose name is known to be new.
    pub(crate) fn push(&mut self, name: Text, value: T) {
        self.rows.push((name, value));
        if self.rows.len() > SCAN_LIMIT {
            self.update_index();
        }
    }

    fn update_index(&mut self) {
        let rows = &self.rows;
        let Index { numbers, hasher } = &mut **self.index.get_or_insert_with(|| {
            let numbers = HashTable::with_capacity(rows.capacity());
            Box::new(Index { numbers, hasher: RandomState::default() })
        });
        let hash = |&row: &u32| hasher.hash_one(rows[row as usize].0.as_str());
        for row in numbers.len() as u32..rows.len() as u32 {
            numbers.insert_unique(hash(&row), row, hash);
        }
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        match self.index.as_deref() {
            Some(Index { numbers, hasher }) => numbers
                .find(hasher.hash_one(name), |&row| self.rows[row as usize].0 == name)
                .map(|&row| row as usize),
            None => self.rows.iter().position(|(key, _)| *key == name),
        }
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.position(name).is_some()
    }

    pub(crate) fn get(&self, name: &str) -> Option<&T> {
        self.position(name).map(|row| &self.rows[row].1)
    }

    pub(crate) fn get_mut(&mut self, name: &str) -> Option<&mut T> {
        self.position(name).map(|row| &mut self.rows[row].1)
    }

    pub(crate) fn get_or_default(&mut self, name: Text) -> &mut T
    where
        T: Default,
    {
        let row = self.position(&name).unwrap_or(self.rows.len());
        self.insert(name, T::default());
        &mut self.rows[row].1
    }

    pub(crate) fn rows(&self) -> &[(Text, T)] {
        &self.rows
    }

    pub(crate) fn into_rows(self) -> Vec<(Text, T)> {
        self.rows
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &Text> + Clone {
        self.rows.iter().map(|(name, _)| name)
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &T> + Clone {
        self.rows.iter().map(|(_, value)| value)
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> FromIterator<(Text, T)> for Table<T> {
    fn from_iter<I: IntoIterator<Item = (Text, T)>>(rows: I) -> Self {
        let rows = rows.into_iter();
        let mut table = Self::with_capacity(rows.size_hint().1.unwrap_or_default());
        rows.for_each(|(name, value)| _ = table.insert(name, value));
        table
    }
}
