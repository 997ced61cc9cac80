//! Refusals, worded for the model: in the names that it was shown, with what would work.

use crate::decode::codec::{self, WireLocation};
use crate::diagnostics::{Detail, Error, ErrorCode, Problem, Repair, RepairCode};
use crate::json::{Fault, SyntaxError, Value, quoted};
use crate::limits;
use crate::lower::plan::{Form, Holds, Plan};
use crate::util::{NameMap, Text, did_you_mean, listed};

pub(super) fn syntax(error: &SyntaxError, text: &str) -> Error {
    let advice = match error.fault {
        Fault::Truncated => "send all of it again, in smaller parts if it is long",
        Fault::SeveralValues => "send one object in each call",
        Fault::BadEscape | Fault::EscapedTooLittle => {
            "write a backslash that is meant literally as \\\\"
        }
        Fault::RepeatedKey(_) => "give each key once",
        Fault::Past(..) => "send a smaller or flatter value",
        Fault::Expected(_) => "send one JSON object",
    };
    let message = match error.fault {
        Fault::Expected(_) | Fault::BadEscape => {
            let before = text.get(..error.offset).unwrap_or_default();
            let start = before.char_indices().nth_back(20).map_or(0, |(start, _)| start);
            format!("{error}, near `{}`", text[start..].chars().take(40).collect::<String>())
        }
        _ => error.to_string(),
    };
    Error::new(error.code(), message).at_offset(text, error.offset).suggest(advice.to_owned())
}

/// The problem to report when a valid value has a misspelt or wrapped key, and may not be repaired.
pub(super) fn slip(repair: &Repair) -> Problem {
    let message = match repair.code {
        RepairCode::NeedlessWrapper => {
            "declared properties stand inside an undeclared one; give them directly"
        }
        RepairCode::PathKeys => "this property is given as keys that spell paths; nest its parts",
        _ => "this property is given under another spelling; use exactly this one",
    };
    Problem::new(&repair.path, message)
}

/// Adds the later problems that are not mere consequences of the earlier ones.
pub(super) fn merge(mut earlier: Vec<Problem>, mut later: Vec<Problem>) -> Vec<Problem> {
    let is_within = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    later.retain(|problem| {
        !earlier.iter().any(|cause| {
            is_within(&problem.path, &cause.path)
                || (matches!(problem.detail, Detail::Alternatives(_))
                    && is_within(&cause.path, &problem.path))
        })
    });
    earlier.append(&mut later);
    earlier.truncate(limits::PROBLEMS);
    earlier
}

pub(super) fn refusal(plan: &Plan, wire: &Value, mut problems: Vec<Problem>) -> Error {
    if problems.is_empty() {
        problems.push(Problem::new("", "the value does not satisfy the schema"));
    }
    problems.iter_mut().for_each(|problem| reword(plan, wire, problem));
    let codes = || {
        problems.iter().filter_map(|problem| match problem.detail {
            Detail::Coded(code) => Some(code),
            _ => None,
        })
    };
    let code = codes().find(|code| *code == ErrorCode::Truncated).or_else(|| codes().next());
    Error::from_problems(code.unwrap_or(ErrorCode::InvalidArguments), problems)
}

/// Rewrites a problem's path and message in the names that the model was shown.
fn reword(plan: &Plan, wire: &Value, problem: &mut Problem) {
    let WireLocation { path, node, parent } = codec::locate(plan, wire, &problem.path);
    let fields = match parent.map(|parent| &plan[parent].form) {
        Some(Form::Object(object)) => &object.fields,
        _ => &NameMap::default(),
    };
    match &mut problem.detail {
        Detail::Missing { because } => {
            let shown = because.as_ref().map(|source| {
                let holds = Holds::Property(source.clone());
                fields
                    .iter()
                    .find(|(_, field)| field.holds == holds)
                    .map_or(source, |(name, _)| name)
            });
            problem.message = Problem::missing("", shown).message;
            if let Some(node) = node {
                problem.message += &format!("; expected {}", codec::expectation(plan, node));
            }
        }
        Detail::Undeclared(key) if !fields.is_empty() => {
            problem.message = format!(
                "there is no such property; {}",
                advice(key, fields.iter().map(|(name, _)| name))
            );
        }
        Detail::Alternatives(reasons) => {
            reasons.iter_mut().for_each(|reason| reword(plan, wire, reason));
            problem.message = Problem::alternatives(&path, reasons.clone()).message;
        }
        _ => {}
    }
    problem.shown_path = Some(path);
}

fn advice<'a>(key: &str, names: impl Iterator<Item = &'a Text> + Clone) -> String {
    const SHOWN: usize = 20;
    did_you_mean(key, names.clone().map(Text::as_str)).unwrap_or_else(|| {
        let more = names.clone().nth(SHOWN).map(|_| "more".to_owned());
        format!(
            "there are {}",
            listed(names.take(SHOWN).map(|name| quoted(name)).chain(more), "and")
        )
    })
}
