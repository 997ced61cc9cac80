//! What tools cost in tokens, for each server and for the dearest tools.

use std::cmp::Reverse;

use serde::Serialize;
use toolwire::Tools;
use toolwire::adapters::{inert, tool_tokens};

use crate::findings::counted;

/// How many of the dearest tools a person is shown.
pub(crate) const DEAREST: usize = 5;

#[derive(Default)]
pub(crate) struct Costs {
    tools: Vec<Cost>,
}

#[derive(Serialize)]
pub(crate) struct Cost {
    server: String,
    tool: String,
    tokens: usize,
}

impl Costs {
    /// Adds a server's tools, and gives their tokens.
    pub(crate) fn add(&mut self, server: &str, tools: &Tools) -> usize {
        let mut sum = 0;
        for (tool, tokens) in tool_tokens(tools) {
            sum += tokens;
            self.tools.push(Cost { server: server.to_owned(), tool, tokens });
        }
        sum
    }

    pub(crate) fn total(&self) -> usize {
        self.tools.iter().map(|cost| cost.tokens).sum()
    }

    /// Every tool, the dearest first. Tools that cost the same keep their order.
    pub(crate) fn ranked(&self) -> Vec<&Cost> {
        let mut ranked: Vec<&Cost> = self.tools.iter().collect();
        ranked.sort_by_key(|cost| Reverse(cost.tokens));
        ranked
    }

    /// A table of the `count` dearest tools, unless there is nothing to compare.
    pub(crate) fn dearest(&self, count: usize) -> Option<String> {
        let [first, _, ..] = &self.tools[..] else { return None };
        let has_one_server = self.tools.iter().all(|cost| cost.server == first.server);
        let mut table = "The dearest tools, in tokens:".to_owned();
        for Cost { server, tool, tokens } in self.ranked().into_iter().take(count) {
            let name = if has_one_server { tool.clone() } else { format!("{tool} of {server}") };
            table += &format!("\n{tokens:>8}  {}", inert(&name));
        }
        Some(table)
    }
}

pub(crate) fn about(tokens: usize) -> String {
    format!("about {}", counted(tokens, "token"))
}
