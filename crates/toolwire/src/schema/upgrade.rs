//! Any draft to 2020-12, with the same meaning.

use super::keyword::{constrains, map_subschemas};
use super::{Draft, mend};
use crate::diagnostics::Log;
use crate::json::{Member, Value};
use crate::util::Text;

const URI: &str = "https://json-schema.org/draft/2020-12/schema";

pub(crate) fn upgrade(schema: &Value) -> Value {
    let (draft, log) = (Draft::of(schema), &mut Log::default());
    let schema = mend(schema, draft, log);
    if draft == Draft::V2020 {
        return schema;
    }
    // The old forms of tuples and exclusive bounds are invalid in 2020-12, so mending rewrites
    // them.
    mend(&rewrite(&schema, draft), Draft::V2020, log).with("$schema", URI.into())
}

fn rewrite(schema: &Value, draft: Draft) -> Value {
    let schema = map_subschemas(schema, |_, child| rewrite(child, draft));
    let Some(members) = schema.as_object() else { return schema };
    let only_ref = draft.ignores_ref_siblings() && schema.has("$ref");
    let mut rewritten: Vec<Member> = Vec::with_capacity(members.len());
    for (keyword, value) in members {
        let mut add = |keyword: &'static str, value: Value| rewritten.push((keyword.into(), value));
        match &**keyword {
            "$ref" => {
                add("$ref", value.as_str().map_or(value.clone(), |target| moved(target).into()))
            }
            _ if !draft.knows(keyword)
                || (only_ref && (constrains(keyword) || *keyword == draft.id_keyword())) => {}
            "$schema" => {}
            "$recursiveRef" => add("$dynamicRef", "#recursive".into()),
            "$recursiveAnchor" => add("$dynamicAnchor", "recursive".into()),
            "additionalItems" if schema["items"].as_array().is_none() => {}
            "dependencies" => {
                let (names, schemas): (Vec<Member>, Vec<Member>) = value
                    .members()
                    .iter()
                    .cloned()
                    .partition(|(_, needed)| needed.as_array().is_some());
                let both = [("dependentRequired", names), ("dependentSchemas", schemas)];
                both.into_iter()
                    .filter(|(_, all)| !all.is_empty())
                    .for_each(|(keyword, all)| add(keyword, Value::object(all)));
            }
            _ if *keyword == draft.id_keyword() => {
                let (address, anchor) = value.text().split_once('#').unwrap_or((value.text(), ""));
                let both = [("$id", address), ("$anchor", anchor)];
                let is_name = |(_, text): &(_, &str)| {
                    !text.is_empty() && (*text == address || !text.contains('/'))
                };
                both.into_iter()
                    .filter(is_name)
                    .for_each(|(keyword, text)| add(keyword, Text::copy(text).into()));
            }
            _ => rewritten.push((keyword.clone(), value.clone())),
        }
    }
    Value::object(rewritten).at(schema.span)
}

/// Updates a reference's pointer for the keywords that have other names in 2020-12.
fn moved(reference: &str) -> String {
    let mut steps: Vec<&str> = reference.split('/').collect();
    let mut at =
        steps.iter().position(|step| step.ends_with('#')).map_or(steps.len(), |start| start + 1);
    while let Some(&step) = steps.get(at) {
        let is_tuple =
            step == "items" && steps.get(at + 1).is_some_and(|next| next.parse::<usize>().is_ok());
        steps[at] = match step {
            _ if is_tuple => "prefixItems",
            "additionalItems" => "items",
            "dependencies" => "dependentSchemas",
            _ => step,
        };
        // The step after one of these keywords is a name, even if it looks like a keyword.
        at += 1 + usize::from(matches!(
            step,
            "properties" | "patternProperties" | "definitions" | "$defs" | "dependencies"
        ));
    }
    steps.join("/")
}
