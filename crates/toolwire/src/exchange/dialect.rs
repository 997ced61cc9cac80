//! One API, with everything that an exchange needs of it.

use std::ops::Deref;

use crate::api::Api;
use crate::api::common::response::ResponseFormat;
use crate::api::common::rewrite::Rewriting;
use crate::json::Value;

/// An API that has a model behind it.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub(super) api: Api,
    pub(super) responses: &'static dyn ResponseFormat,
    rewriting: &'static Rewriting,
}

impl Dialect {
    pub(super) fn of(api: Api) -> Option<Self> {
        let protocol = api.protocol();
        Some(Self { api, responses: protocol.responses()?, rewriting: protocol.rewriting()? })
    }

    /// Arguments as this API has them in a call: as JSON text, or as they are.
    pub(super) fn arguments(&self, value: Value) -> Value {
        if self.responses.has_text_arguments() { value.to_string().into() } else { value }
    }
}

impl Deref for Dialect {
    type Target = Rewriting;

    fn deref(&self) -> &Rewriting {
        self.rewriting
    }
}
