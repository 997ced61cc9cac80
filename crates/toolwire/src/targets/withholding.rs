//! What is safe for a client to get in place of a call that must not run.

use std::sync::LazyLock;

use crate::json::{Value, data_file};
use crate::util::named_enum;

static EXCEPTIONS: LazyLock<Value> = LazyLock::new(|| data_file(include_str!("withholding.jsonc")));

named_enum! {
    pub(crate) enum Withholding {
        /// A call to a tool that it does not have.
        StandIn = "stand-in",
        /// The call, with arguments that do not parse.
        Unreadable = "unreadable",
        /// No call, but text that says why.
        Text = "text",
    }
}

impl Withholding {
    pub(crate) fn for_client(user_agent: &str) -> Self {
        let fits = |row: &&Value| {
            user_agent.starts_with(row["starts"].text())
                && row["has"].items().iter().all(|part| user_agent.contains(part.text()))
        };
        let row = EXCEPTIONS.items().iter().find(fits);
        row.and_then(|row| Self::from_name(row["gets"].text())).unwrap_or(Self::StandIn)
    }
}
