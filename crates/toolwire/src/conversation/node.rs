//! A value together with the JSON that it was read from.

use std::ops::{Deref, DerefMut};

use crate::json::Value;

/// Every mutable borrow marks a node as edited, so no change can get past its writer.
#[derive(Clone, Debug)]
pub(crate) struct Node<T> {
    value: T,
    /// Null for a node that toolwire has made.
    json: Value,
    is_edited: bool,
}

impl<T> Node<T> {
    pub(crate) fn read(value: T, json: &Value) -> Self {
        Self { value, json: json.clone(), is_edited: false }
    }

    pub(crate) fn made(value: T) -> Self {
        Self { value, json: Value::NULL, is_edited: true }
    }

    /// What a writer patches, so that unknown fields stay.
    pub(crate) fn json(&self) -> &Value {
        &self.json
    }

    /// The node's own JSON if it is not edited, and else what `write` makes of it.
    pub(crate) fn written(&self, write: impl FnOnce(&T, &Value) -> Value) -> Value {
        if self.is_edited { write(&self.value, &self.json) } else { self.json.clone() }
    }

    /// Changes what no writer looks at, so the node does not count as edited.
    pub(super) fn annotate(&mut self, annotate: impl FnOnce(&mut T)) {
        annotate(&mut self.value);
    }

    pub(crate) fn is_edited(&self) -> bool {
        self.is_edited
    }

    pub(crate) fn into_value(self) -> T {
        self.value
    }
}

impl<T> Deref for Node<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Node<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.is_edited = true;
        &mut self.value
    }
}
