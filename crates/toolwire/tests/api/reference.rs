//! Makes the manual's two reference pages, and fails when they are stale.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use serde_json::{Value, json};
use toolwire::{Finding, Options, Rule, Severity, Target, Tools};

const ORIGIN: &str =
    "<!-- Generated. To update it: UPDATE_DOCS=1 cargo test -p toolwire reference -->";

fn assert_current(name: &str, page: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(name);
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "{name} is stale: {ORIGIN}");
}

/// Parameters, tools, or the schema of one property.
fn example(rule: Rule) -> (&'static str, Value) {
    let property = |schema| ("a property", schema);
    let object = json!({"type": "object"});
    match rule.as_str() {
        "unsupported-keyword" => property(json!({"type": "integer", "minimum": 1})),
        "unsupported-format" => property(json!({"type": "string", "format": "uri"})),
        "unsupported-pattern" => property(json!({"type": "string", "pattern": "^(?!x).+$"})),
        "unsupported-enum" => property(json!({"type": "integer", "enum": [1, 2]})),
        "invalid-schema" => property(json!({"type": "string", "required": true})),
        "root-not-object" => ("the parameters", json!({"type": "string"})),
        "root-union" => {
            ("the parameters", json!({"type": "object", "anyOf": [{"required": ["a"]}]}))
        }
        "optional-property" => {
            property(json!({"type": "object", "properties": {"b": {"type": "string"}}}))
        }
        "open-object" => {
            property(json!({"type": "object", "additionalProperties": {"type": "string"}}))
        }
        "empty-object" => property(json!({"type": "object", "properties": {}})),
        "undeclared-required" => property(json!({"type": "object", "required": ["b"]})),
        "array-without-items" => property(json!({"type": "array"})),
        "untyped-node" => property(json!({"description": "Any value."})),
        "type-list" => property(json!({"type": ["string", "null"]})),
        "union-siblings" => property(json!({"type": "string", "anyOf": [{"maxLength": 1}]})),
        "unsupported-ref" => property(json!({"$ref": "#", "description": "The parent."})),
        "recursion" => property(json!({"type": "array", "items": {"$ref": "#"}})),
        "tool-name" => ("the tools", json!([{"name": "issues.update", "inputSchema": object}])),
        "property-name" => {
            property(json!({"type": "object", "properties": {"ids[]": {"type": "string"}}}))
        }
        "empty-description" => {
            ("the tools", json!([{"name": "a", "description": "", "inputSchema": object}]))
        }
        "over-limit" => property(json!({"type": "array", "minItems": 2, "maxItems": 9000})),
        "request-budget" => ("200 tools like this", json!({"name": "a", "inputSchema": object})),
        "broken-schema" => property(json!({"$ref": "#/$defs/gone"})),
        "missing-schema" => ("the tools", json!([{"name": "a", "inputschema": object}])),
        "duplicate-tool" => ("two tools like this", json!({"name": "a", "inputSchema": object})),
        "invalid-example" => property(json!({"type": "integer", "default": "ten"})),
        "unsatisfiable" => property(json!({"type": "integer", "minimum": 2, "maximum": 1})),
        "always-empty" => property(json!({"type": "object", "additionalProperties": false})),
        "misleading" => property(json!({"type": "string", "pattern": "/^[a-z]+$/"})),
        "output-schema" => (
            "the tools",
            json!([{"name": "a", "inputSchema": object, "outputSchema": {"type": "array"}}]),
        ),
        "lost-description" => property(json!({"description": "Any value."})),
        "required-order" => (
            "the parameters",
            json!({"type": "object", "properties": {"a": object, "b": object}, "required": ["b"]}),
        ),
        other => panic!("{other} needs an example"),
    }
}

fn findings(rule: Rule) -> Vec<Finding> {
    let tools = match example(rule) {
        ("a property", schema) => {
            json!([{"name": "a", "inputSchema": {"type": "object", "properties": {"a": schema}, "required": ["a"], "additionalProperties": false}}])
        }
        ("the parameters", schema) => json!([{"name": "a", "inputSchema": schema}]),
        ("two tools like this", tool) => json!([tool, tool]),
        ("200 tools like this", tool) => json!(vec![tool; 200]),
        (_, tools) => tools,
    };
    let found_on = |targets: Vec<Target>| {
        let all = Tools::parse(tools.to_string()).unwrap().check(&targets, &Options::new());
        all.into_iter().filter(|finding| finding.rule() == rule).collect::<Vec<_>>()
    };
    let found = found_on(Target::all().collect());
    let clients = toolwire::adapters::Client::all()
        .map(|client| client.combined_with(&client.usual_targets()[0]));
    if found.is_empty() { found_on(clients.collect()) } else { found }
}

/// Names the targets, or the others if those are fewer.
fn briefly(names: &[&str]) -> String {
    let all = Target::all().map(|target| target.name().to_owned());
    let others: Vec<_> = all.filter(|name| !names.contains(&name.as_str())).collect();
    if others.len() < names.len() {
        format!("all but {}", others.join(", "))
    } else {
        names.join(", ")
    }
}

#[test]
fn the_page_of_rules_is_current() {
    let mut page = format!(
        "{ORIGIN}\n\n# Rules\n\nWhat [`toolwire check`](check.md) looks for. The severities are those that it gives each example.\n"
    );
    for rule in Rule::all() {
        let ((what, schema), found) = (example(rule), findings(rule));
        assert!(!found.is_empty(), "the example does not break {rule}");
        write!(
            page,
            "\n## {rule}\n\n{} To fix it, {}.\n\nWith {what}: `{schema}`\n\n",
            rule.meaning(),
            rule.fix()
        )
        .unwrap();
        let mut seen = Vec::new();
        for severity in [Severity::Error, Severity::Warning, Severity::Note] {
            let start = seen.len();
            for finding in found.iter().filter(|finding| finding.severity() == severity) {
                let target = finding.target().unwrap_or("any target");
                if !seen.contains(&target) {
                    seen.push(target);
                }
            }
            if start < seen.len() {
                writeln!(page, "- {severity}: {}", briefly(&seen[start..])).unwrap();
            }
        }
    }
    assert_current("rules.md", &page);
}

/// Each fact of one of a file's tables, as its key and its value without the evidence.
fn facts<'a>(file: &'a Value, table: &str) -> impl Iterator<Item = (&'a String, &'a Value)> {
    let bare = |fact: &'a Value| fact.get("verdict").or(fact.get("value")).unwrap_or(fact);
    file[table].as_object().into_iter().flatten().map(move |(key, fact)| (key, bare(fact)))
}

fn summary_of(target: &Target) -> String {
    let (name, file) = (target.name(), toml::from_str::<Value>(target.file()).unwrap());
    let base = file["extends"].as_str().map(|base| format!(" Extends [{base}](#{base})."));
    let mut text = format!(
        "\n## {name}\n\n{}.{} [Evidence](../crates/toolwire/targets/{name}.toml) of {}.\n",
        target.summary(),
        base.unwrap_or_default(),
        target.date()
    );
    let with_verdict = |verdicts: &[&str]| -> Vec<String> {
        let all = ["keywords", "structure", "patterns"].map(|table| facts(&file, table));
        let chosen =
            all.into_iter().flatten().filter(|(_, it)| verdicts.iter().any(|one| it == one));
        chosen.map(|(key, _)| format!("`{key}`")).collect()
    };
    let limits = facts(&file, "limits").map(|(key, count)| format!("`{key}` {count}")).collect();
    let lists = [
        ("Refuses", with_verdict(&["rejected"])),
        ("Drops or overlooks", with_verdict(&["dropped", "ignored"])),
        ("Takes", with_verdict(&["enforced", "hint"])),
        ("Limits", limits),
    ];
    for (label, items) in lists.iter().filter(|(_, items)| !items.is_empty()) {
        write!(text, "\n{label}: {}.\n", items.join(", ").replace('"', "")).unwrap();
    }
    text
}

#[test]
fn the_page_of_facts_is_current() {
    let mut page = format!(
        "{ORIGIN}\n\n# The built-in targets\n\n\
         What each target says about a tool's schema, beyond the target that it extends. Its file has the\n\
         source of each fact, and the facts about names, outputs, requests and single models.\n\
         [Target files](target-files.md) explains the words.\n"
    );
    page.extend(Target::all().map(|target| summary_of(&target)));
    assert_current("facts.md", &page);
}
