//! JSON Pointers.

use std::borrow::Cow;
use std::fmt;

use super::{Span, Value};

/// A place in a value. It lives on the stack until a message needs it.
#[derive(Clone, Copy)]
pub(crate) enum Path<'a> {
    Root,
    Key(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

impl<'a> Path<'a> {
    pub(crate) fn key(&'a self, key: &'a str) -> Self {
        Self::Key(self, key)
    }

    pub(crate) fn index(&'a self, index: usize) -> Self {
        Self::Index(self, index)
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Key(parent, key) => {
                write!(f, "{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
            }
            Self::Index(parent, index) => write!(f, "{parent}/{index}"),
        }
    }
}

pub(crate) fn unescape_step(step: &str) -> Cow<'_, str> {
    if step.contains('~') { step.replace("~1", "/").replace("~0", "~").into() } else { step.into() }
}

/// The pointer to the innermost value that holds `span`.
///
/// Mending moves values but keeps their spans, so this names what the author wrote.
pub(crate) fn pointer_to(root: &Value, span: Span) -> String {
    descend(root, span, &Path::Root)
}

fn descend(value: &Value, span: Span, path: &Path<'_>) -> String {
    if value.span == span {
        path.to_string()
    } else if let Some(index) = holder(value.members(), |(_, child)| child.span, span) {
        let (key, child) = &value.members()[index];
        descend(child, span, &path.key(key))
    } else if let Some(index) = holder(value.items(), |item| item.span, span) {
        descend(&value.items()[index], span, &path.index(index))
    } else {
        path.to_string()
    }
}

/// Children are in the order of the text unless YAML has merged them, and a report asks often.
fn holder<T>(children: &[T], span_of: impl Fn(&T) -> Span, span: Span) -> Option<usize> {
    let holds = |child: &T| span_of(child).contains(span);
    let likely = children.partition_point(|child| span_of(child).end < span.end);
    children
        .get(likely)
        .is_some_and(holds)
        .then_some(likely)
        .or_else(|| children.iter().position(holds))
}
