//! From a span back to a JSON Pointer.

use super::Value;
use crate::util::{Path, Span};

/// The pointer to the innermost value that holds `span`.
///
/// Mending moves values but keeps their spans, so the pointer names the place that the author
/// wrote.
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

/// The index of the child that contains `span`. A report looks up many spans, so this tries a
/// binary search first: children are in text order unless YAML has merged them.
fn holder<T>(children: &[T], span_of: impl Fn(&T) -> Span, span: Span) -> Option<usize> {
    let holds = |child: &T| span_of(child).contains(span);
    let likely = children.partition_point(|child| span_of(child).end < span.end);
    children
        .get(likely)
        .is_some_and(holds)
        .then_some(likely)
        .or_else(|| children.iter().position(holds))
}
