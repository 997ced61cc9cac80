//! What an object says about the keys that it does not declare.

/// The meaning of `additionalProperties`. `S` is a subschema, in the terms of the stage that uses it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Additional<S> {
    /// The keyword is not there. Any key is valid, but the author may not have expected one.
    #[default]
    Unstated,
    /// `false`
    Forbidden,
    /// `true`
    Allowed,
    Matching(S),
}

impl<S> Additional<S> {
    pub(crate) fn schema(self) -> Option<S> {
        if let Self::Matching(schema) = self { Some(schema) } else { None }
    }
}
