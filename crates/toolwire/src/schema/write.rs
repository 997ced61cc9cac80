//! Part of a [`Graph`] back to JSON: draft 2020-12, self-contained, with its meaning unchanged.

use super::{ArrayKeywords, Condition, Contains, Graph, Logic, NodeId, ObjectKeywords, Types};
use crate::json::{Member, Value};
use crate::util::Text;

pub(crate) struct Writer<'a> {
    graph: &'a Graph,
    /// The references' targets that are being inlined, outermost first.
    open: Vec<NodeId>,
    /// How many more referenced subschemas may be inlined.
    budget: usize,
    /// Cleared when a reference was written as a bare name, because it is recursive or its target
    /// too large. The result then serves only as a description.
    pub(crate) is_exact: bool,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(graph: &'a Graph) -> Self {
        Self { graph, open: Vec::new(), budget: 100, is_exact: true }
    }

    pub(crate) fn schema(&mut self, id: NodeId) -> Value {
        let node = &self.graph[id];
        if node.types == Types::NONE {
            return false.into();
        }
        self.budget = self.budget.saturating_sub(usize::from(!self.open.is_empty()));
        let mut out: Vec<Member> = Vec::new();
        put(&mut out, "type", (node.types != Types::ALL).then(|| node.types.to_value()));
        put(&mut out, "description", node.description.clone().map(Value::from));
        put(&mut out, "enum", node.values.as_ref().map(|all| all.list.clone()));
        put(&mut out, "const", node.constant.as_deref().cloned());
        out.extend(node.constraints.iter().map(|c| (c.kind.as_str().into(), c.value.clone())));
        if let Some(object) = &node.object {
            self.object(&mut out, object);
        }
        if let Some(array) = &node.array {
            self.array(&mut out, array);
        }
        if let Some(logic) = &node.logic {
            self.logic(&mut out, logic);
        }
        match out.as_slice() {
            [(key, only)] if *key == "allOf" && only.items().len() == 1 => only.items()[0].clone(),
            _ => Value::object(out),
        }
    }

    pub(crate) fn list(&mut self, ids: &[NodeId]) -> Value {
        Value::array(ids.iter().map(|&id| self.schema(id)))
    }

    fn optional(&mut self, out: &mut Vec<Member>, keyword: &'static str, id: Option<NodeId>) {
        put(out, keyword, id.map(|id| self.schema(id)));
    }

    fn map(&mut self, rows: &[(Text, NodeId)]) -> Option<Value> {
        let members = rows.iter().map(|(name, id)| (name.clone(), self.schema(*id)));
        (!rows.is_empty()).then(|| Value::object(members))
    }

    fn object(&mut self, out: &mut Vec<Member>, object: &ObjectKeywords) {
        put(out, "properties", self.map(&Vec::from_iter(object.properties.clone())));
        put(out, "required", (!object.required.is_empty()).then(|| names(object.required.iter())));
        self.other_keys(out, object);
        self.optional(out, "unevaluatedProperties", object.unevaluated);
        self.optional(out, "propertyNames", object.names);
        self.dependencies(out, object);
    }

    pub(crate) fn other_keys(&mut self, out: &mut Vec<Member>, object: &ObjectKeywords) {
        let patterns = object.patterns.iter();
        let patterns: Vec<_> =
            patterns.map(|&(p, id)| (self.graph.patterns[p].source.clone(), id)).collect();
        put(out, "patternProperties", self.map(&patterns));
        self.optional(out, "additionalProperties", object.additional);
    }

    pub(crate) fn dependencies(&mut self, out: &mut Vec<Member>, object: &ObjectKeywords) {
        let required = &object.dependent_required;
        let lists = required.iter().map(|(name, needed)| (name.clone(), names(needed.iter())));
        put(out, "dependentRequired", (!required.is_empty()).then(|| Value::object(lists)));
        put(out, "dependentSchemas", self.map(&object.dependent_schemas));
    }

    fn array(&mut self, out: &mut Vec<Member>, array: &ArrayKeywords) {
        put(out, "prefixItems", (!array.prefix.is_empty()).then(|| self.list(&array.prefix)));
        self.optional(out, "items", array.rest);
        self.optional(out, "unevaluatedItems", array.unevaluated);
        if let Some(contains) = array.contains {
            self.contains(out, contains);
        }
    }

    pub(crate) fn contains(&mut self, out: &mut Vec<Member>, contains: Contains) {
        let count = |count: usize| Value::integer(count as u64);
        self.optional(out, "contains", Some(contains.schema));
        put(out, "minContains", (contains.min != 1).then(|| count(contains.min)));
        put(out, "maxContains", contains.max.map(count));
    }

    fn logic(&mut self, out: &mut Vec<Member>, logic: &Logic) {
        let mut all: Vec<Value> = logic.references.iter().map(|&id| self.reference(id)).collect();
        all.extend(logic.all_of.iter().map(|&id| self.schema(id)));
        put(out, "allOf", (!all.is_empty()).then(|| Value::array(all)));
        put(out, "anyOf", logic.any_of.as_ref().map(|branches| self.list(branches)));
        put(out, "oneOf", logic.one_of.as_ref().map(|branches| self.list(branches)));
        self.optional(out, "not", logic.not);
        if let Some(condition) = logic.condition {
            self.condition(out, condition);
        }
    }

    pub(crate) fn condition(&mut self, out: &mut Vec<Member>, condition: Condition) {
        self.optional(out, "if", Some(condition.test));
        self.optional(out, "then", condition.then);
        self.optional(out, "else", condition.otherwise);
    }

    fn reference(&mut self, target: NodeId) -> Value {
        if self.budget == 0 || self.open.len() == 4 || self.open.contains(&target) {
            self.is_exact = false;
            let name = self.graph[target].name.as_ref().map(|name| name.text.clone().into());
            return Value::object(name.map(|name| ("$ref", name)));
        }
        self.open.push(target);
        let inlined = self.schema(target);
        self.open.pop();
        inlined
    }
}

fn put(out: &mut Vec<Member>, keyword: &'static str, value: Option<Value>) {
    out.extend(value.map(|value| (keyword.into(), value)));
}

fn names<'a>(names: impl Iterator<Item = &'a Text>) -> Value {
    Value::array(names.cloned().map(Value::from))
}
