//! Writes `5.0` as `5` where the schema asks for an integer. JSON Schema takes the two for one
//! number, but a language with both kinds reads them as different types.

use foldhash::HashSet;

use crate::json::{Data, Value};
use crate::limits::Limit;
use crate::schema::{Graph, Node, NodeId, Types};

pub(super) fn with_plain_integers(graph: &Graph, value: &Value) -> Value {
    if !has_disguised_integer(value) {
        return value.clone();
    }
    let mut walk = Walk { graph, steps_left: graph.limits.get(Limit::ValidationSteps) };
    walk.value(value, vec![graph.root])
}

fn has_disguised_integer(value: &Value) -> bool {
    plain_integer(value).is_some()
        || value.items().iter().any(has_disguised_integer)
        || value.members().iter().any(|(_, member)| has_disguised_integer(member))
}

/// The digits of a whole number that is written with a point or an exponent, if a float keeps them.
fn plain_integer(value: &Value) -> Option<Value> {
    let Data::Number(text) = &value.data else { return None };
    let float = text.contains(['.', 'e', 'E']).then(|| text.parse::<f64>().ok())??;
    // Adding zero takes the sign off `-0.0`.
    let plain = Value::from(Data::Number((float + 0.0).to_string().into()));
    (float.fract() == 0.0 && plain == *value).then_some(plain)
}

struct Walk<'a> {
    graph: &'a Graph,
    /// When these are spent, the rest of the value stays as it is.
    steps_left: usize,
}

impl<'a> Walk<'a> {
    fn value(&mut self, value: &Value, schemas: Vec<NodeId>) -> Value {
        let nodes = self.with_parts(schemas);
        let is_for_integers = |node: &&Node| {
            let mut listed =
                node.values.iter().flat_map(|all| all.items()).chain(node.constant.as_deref());
            node.types & Types::NUMBER == Types::INTEGER
                || listed.any(|one| one == value && plain_integer(one).is_none())
        };
        match &value.data {
            _ if nodes.is_empty() => value.clone(),
            Data::Array(items) => Value::array(items.iter().enumerate().map(|(at, item)| {
                let arrays = nodes.iter().filter_map(|node| node.array.as_deref());
                let own = arrays.filter_map(|array| array.prefix.get(at).copied().or(array.rest));
                self.child(item, own)
            })),
            Data::Object(members) => Value::object(members.iter().map(|(key, member)| {
                let objects = nodes.iter().filter_map(|node| node.object.as_deref());
                let own = objects.flat_map(|object| match object.properties.get(key) {
                    Some(schema) => vec![*schema],
                    None => object
                        .patterns
                        .iter()
                        .map(|(_, one)| *one)
                        .chain(object.additional)
                        .collect(),
                });
                (key.clone(), self.child(member, own))
            })),
            _ => plain_integer(value)
                .filter(|_| nodes.iter().any(is_for_integers))
                .unwrap_or_else(|| value.clone()),
        }
    }

    fn child(&mut self, value: &Value, schemas: impl Iterator<Item = NodeId>) -> Value {
        let is_worth_it = self.steps_left > 0 && has_disguised_integer(value);
        if is_worth_it { self.value(value, schemas.collect()) } else { value.clone() }
    }

    /// These schemas, and all that may apply to the same value.
    fn with_parts(&mut self, mut waiting: Vec<NodeId>) -> Vec<&'a Node> {
        let (graph, mut seen, mut nodes) = (self.graph, HashSet::default(), Vec::new());
        while let Some(id) = waiting.pop().filter(|_| self.steps_left > 0) {
            self.steps_left -= 1;
            if seen.insert(id) {
                nodes.push(&graph[id]);
                waiting.extend(graph[id].in_place());
            }
        }
        nodes
    }
}
