//! `not`, `if`, dependencies and the like. The common cases get a sentence, and the rest their
//! JSON Schema, which models read well and which cannot be misworded.

use super::describe_constraints;
use crate::json::Value;
use crate::schema::shape::{Applicator, Property, ShapeId, ShapeKind, Shapes};
use crate::schema::{Condition, Contains, Graph, NodeId, Types, Writer};
use crate::util::{Text, listed};

pub(crate) fn describe_applicator(
    applicator: &Applicator,
    shapes: &Shapes,
    graph: &Graph,
) -> String {
    let json = |id: NodeId| Writer::new(graph).schema(id);
    let demand = |id: NodeId| match required_names(&json(id)) {
        Some(names) => format!("give {}", listed(names, "and")),
        None => format!("it must match {}", json(id)),
    };
    match applicator {
        Applicator::Union { branches, is_exclusive } => {
            let count = if *is_exclusive { "exactly one" } else { "at least one" };
            let branches = Writer::new(graph).list(branches);
            match branches.items().iter().map(required_names).collect::<Option<Vec<_>>>() {
                Some(sets) => {
                    let sets: Vec<String> = sets.iter().map(|names| listed(names, "and")).collect();
                    format!("Give {count} of: {}.", sets.join("; "))
                }
                None => format!("Must match {count} of {branches}."),
            }
        }
        Applicator::Not(id) => match required_names(&json(*id)).as_deref() {
            Some([name]) => format!("Do not give {name}."),
            Some(names) => format!("Do not give {} together.", listed(names, "and")),
            None => format!("Must not match {}.", json(*id)),
        },
        Applicator::Condition(Condition { test, then, otherwise }) => {
            let test = describe_test(&json(*test));
            match (then.map(demand), otherwise.map(demand)) {
                (Some(then), Some(otherwise)) => {
                    format!("If {test}, {then}; otherwise {otherwise}.")
                }
                (Some(then), None) => format!("If {test}, {then}."),
                (None, Some(otherwise)) => format!("Unless {test}, {otherwise}."),
                (None, None) => String::new(),
            }
        }
        Applicator::Dependencies(holder) => {
            let Some(object) = &graph[*holder].object else { return String::new() };
            let names = object
                .dependent_required
                .chunk_by(|a, b| a.1 == b.1)
                .filter(|run| !run[0].1.is_empty());
            let names = names.map(|run| {
                format!(
                    "With {}, give {}.",
                    listed(run.iter().map(|(name, _)| name), "or"),
                    listed(&run[0].1, "and")
                )
            });
            let schemas = object
                .dependent_schemas
                .iter()
                .map(|(name, id)| format!("With {name}, {}.", demand(*id)));
            names.chain(schemas).collect::<Vec<_>>().join(" ")
        }
        Applicator::Contains(Contains { schema, min, max }) => match max {
            Some(max) => format!("From {min} to {max} of the items must match {}.", json(*schema)),
            None => format!("At least {min} of the items must match {}.", json(*schema)),
        },
        Applicator::Keys(id) => format!("Keys must match {}.", json(*id)),
        Applicator::Unevaluated(id) if graph[*id].types == Types::NONE => {
            "Give nothing that no rule provides for.".to_owned()
        }
        Applicator::Unevaluated(id) => {
            format!("Whatever no rule provides for must match {}.", json(*id))
        }
        Applicator::Combinations(branches) => combinations(branches, shapes, graph),
    }
}

/// The names in `required`, if the schema does nothing but require them.
fn required_names(schema: &Value) -> Option<Vec<Text>> {
    let only_requires =
        schema.members().iter().all(|(key, _)| matches!(&**key, "required" | "type"));
    let names = schema.get("required").filter(|_| only_requires)?;
    names.items().iter().map(|name| name.as_text().cloned()).collect()
}

/// The schema of `if` in words, such as `kind is "disc"` for the usual test of a discriminator.
fn describe_test(test: &Value) -> String {
    let is_simple =
        test.members().iter().all(|(key, _)| matches!(&**key, "properties" | "required" | "type"));
    if let Some(names) = required_names(test) {
        return format!("you give {}", listed(names, "and"));
    }
    if let (true, Some([(name, schema)])) =
        (is_simple, test.get("properties").and_then(Value::as_object))
        && let Some(values) =
            schema.get("const").map(std::slice::from_ref).or_else(|| schema.get("enum")?.as_array())
        && test.get("required").is_none_or(|required| required.items() == [name.clone().into()])
    {
        return format!("{name} is {}", listed(values, "or"));
    }
    format!("it matches {test}")
}

/// One line for each branch of a merged root, with the properties that set that branch apart.
fn combinations(branches: &[ShapeId], shapes: &Shapes, graph: &Graph) -> String {
    let plains = || branches.iter().filter_map(|&id| Some((&shapes[id], shapes[id].plain()?)));
    let is_common = |name: &Text, own: &Property| {
        plains().all(|(_, plain)| {
            let same = |other: &Property| {
                other.is_required == own.is_required
                    && shapes.are_alike(graph, other.shape, own.shape)
            };
            plain.object().properties.get(name).is_some_and(same)
        })
    };
    let mut text = String::from("Give one of these combinations:");
    for (shape, plain) in plains() {
        let own =
            plain.object().properties.iter().filter(|(name, property)| !is_common(name, property));
        let mut keys: Vec<String> =
            own.map(|(name, property)| describe_key(name, property, shapes)).collect();
        keys.extend((keys.len() < plain.object().properties.len()).then(|| "…".to_owned()));
        let capabilities = plain
            .applicators
            .iter()
            .map(|applicator| describe_applicator(applicator, shapes, graph));
        let constraints =
            describe_constraints(&plain.constraints_on(Types::OBJECT).collect::<Vec<_>>(), false);
        text += &format!("\n{{{}}}", keys.join(", "));
        for sentence in
            shape.description.iter().map(Text::to_string).chain(constraints).chain(capabilities)
        {
            text += &format!(" {sentence}");
        }
    }
    text
}

fn describe_key(name: &str, property: &Property, shapes: &Shapes) -> String {
    let mark = if property.is_required { "" } else { "?" };
    let mut shape = &shapes[property.shape];
    while let ShapeKind::Alias(target) = shape.kind {
        shape = &shapes[target];
    }
    match shape.plain().and_then(|plain| plain.values.as_deref()) {
        Some(values) if values.len() <= 3 => format!("{name}{mark}: {}", listed(values, "or")),
        _ => format!("{name}{mark}"),
    }
}
