//! What an object says about the keys that it does not declare.

/// The meaning of `additionalProperties`. `S` is the type that a stage uses for a subschema.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Additional<S> {
    /// The keyword is absent. Any key is valid, but the author may not have expected other keys.
    #[default]
    Unstated,
    /// `false`
    Forbidden,
    /// `true`
    Allowed,
    /// The other keys' values must match this subschema.
    Matching(S),
}

impl<S> Additional<S> {
    pub(crate) fn schema(self) -> Option<S> {
        if let Self::Matching(schema) = self { Some(schema) } else { None }
    }
}
