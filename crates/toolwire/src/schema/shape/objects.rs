//! The intersection of what several nodes say about an object.

use foldhash::HashSet;
use smallvec::SmallVec;

use super::build::{Builder, Conjunction};
use super::{Applicator, ObjectShape, Plain, Property, Shape, ShapeId, ShapeKind, Sources};
use crate::schema::{Additional, ConstraintKind, Graph, NodeId, ObjectKeywords, Types};
use crate::util::{NameMap, Span, Text};

/// Each optional key repeats the schema of the values, so a longer list stays a map.
const MOST_OPTIONAL_KEYS: usize = 12;
/// Enough for a reference to a union of constants.
const KEY_LIST_DEPTH: usize = 2;

/// What an object's applicators (`if`, dependencies, unions) say about its keys.
#[derive(Default)]
struct Mentions {
    /// Each property that the applicators name, with the schemas that they give it.
    names: NameMap<Vec<NodeId>>,
    /// Whether some applicator admits keys by a pattern, or admits any other keys.
    admits_others: bool,
}

impl Builder<'_> {
    pub(super) fn object(&mut self, atoms: &[NodeId], plain: &mut Plain, span: Span) {
        let graph = self.graph;
        let holders: SmallVec<[(NodeId, &ObjectKeywords); 2]> =
            atoms.iter().filter_map(|&atom| Some((atom, graph[atom].object.as_deref()?))).collect();
        let parts: SmallVec<[&ObjectKeywords; 2]> = holders.iter().map(|(_, part)| *part).collect();
        let has_dependencies = |part: &ObjectKeywords| {
            !part.dependent_required.is_empty() || !part.dependent_schemas.is_empty()
        };
        plain.applicators.extend(
            holders
                .iter()
                .filter(|(_, part)| has_dependencies(part))
                .map(|(atom, _)| Applicator::Dependencies(*atom)),
        );
        let mentions = self.mentions(&plain.applicators);
        if parts.is_empty() && (mentions.names.is_empty() || !plain.is_typed) {
            return;
        }

        let mut object =
            ObjectShape { properties: self.properties(&parts, span), ..ObjectShape::default() };
        let is_restricted = |names: &NodeId| {
            !(graph[*names].is_only_types() && graph[*names].types.overlaps(Types::STRING))
        };
        let keys: Sources =
            parts.iter().filter_map(|part| part.names).filter(is_restricted).collect();
        plain.applicators.extend(keys.iter().copied().map(Applicator::Keys));
        object.keys = (!keys.is_empty())
            .then(|| self.shape_of(Conjunction::of(keys).within(Types::STRING), span));
        self.patterns(&holders, &mut object, span);

        let additional: Sources = parts.iter().filter_map(|part| part.additional).collect();
        let unevaluated: Sources = parts.iter().filter_map(|part| part.unevaluated).collect();
        match (&additional[..], &unevaluated[..]) {
            ([], [only]) if !mentions.admits_others => {
                object.additional = self.additional(&unevaluated, span);
                object.patterns_from = None;
                for (name, property) in self.conditional(mentions, &object, Some(*only), span) {
                    object.properties.insert(name, property);
                }
            }
            ([], []) => {
                let declared = object.properties.len() + mentions.names.len();
                let speaks_of_others = mentions.admits_others
                    || !object.patterns.is_empty()
                    || (object.keys.is_some() && declared == 0)
                    || plain.bound(ConstraintKind::MinProperties).is_some_and(|min| min > declared);
                if speaks_of_others {
                    object.additional = self.additional(&[], span);
                } else {
                    object.conditional = self.conditional(mentions, &object, None, span);
                }
            }
            _ => {
                object.additional = self.additional(&additional, span);
                let left = unevaluated
                    .into_iter()
                    .filter(|&id| additional.is_empty() && !graph[id].admits_everything());
                plain.applicators.extend(left.map(Applicator::Unevaluated));
            }
        }
        let listed = parts.iter().find_map(|part| listed_keys(graph, part.names?, KEY_LIST_DEPTH));
        if let Some(keys) = listed {
            object.declare_listed(keys);
        }
        plain.object = Some(Box::new(object));
    }

    fn properties(&mut self, parts: &[&ObjectKeywords], span: Span) -> NameMap<Property> {
        let declared = parts.iter().flat_map(|part| part.properties.keys());
        let required = parts.iter().flat_map(|part| part.required.iter());
        let mut properties = NameMap::with_capacity_and_hasher(
            parts.iter().map(|part| part.properties.len()).sum(),
            Default::default(),
        );
        // One node without patterns has nothing to intersect.
        if let [only] = parts
            && only.patterns.is_empty()
        {
            self.steps += only.properties.len();
            for (name, schema) in &only.properties {
                let (shape, is_required) =
                    (self.shape_of_node(*schema), only.required.contains(name));
                properties.insert(name.clone(), Property { shape, is_required });
            }
        }
        for name in declared.skip(properties.len()).chain(required) {
            if !properties.contains_key(name) {
                self.steps += parts.iter().map(|part| 1 + part.patterns.len()).sum::<usize>();
                let mut schemas = Sources::new();
                // The declaration comes first, so that the report points at it.
                schemas.extend(parts.iter().filter_map(|part| part.properties.get(name).copied()));
                parts
                    .iter()
                    .for_each(|part| undeclared_schemas(self.graph, part, name, &mut schemas));
                let is_required = parts.iter().any(|part| part.required.contains(name));
                properties.insert(
                    name.clone(),
                    Property { shape: self.shape_of(Conjunction::of(schemas), span), is_required },
                );
            }
        }
        properties
    }

    fn patterns(
        &mut self,
        holders: &[(NodeId, &ObjectKeywords)],
        object: &mut ObjectShape,
        span: Span,
    ) {
        // A node without patterns applies `additionalProperties` to every key that it does not
        // declare.
        let blanket = holders
            .iter()
            .filter(|(_, part)| part.patterns.is_empty())
            .filter_map(|(_, part)| part.additional);
        for &(pattern, schema) in holders.iter().flat_map(|(_, part)| &part.patterns) {
            let conjunction = Conjunction::of([schema].into_iter().chain(blanket.clone()));
            object.patterns.push((pattern, self.shape_of(conjunction, span)));
        }
        if let ([(only, _)], false) = (holders, object.patterns.is_empty()) {
            object.patterns_from = Some(*only);
        }
    }

    fn additional(&mut self, schemas: &[NodeId], span: Span) -> Additional<ShapeId> {
        if schemas.iter().any(|&schema| self.graph[schema].types == Types::NONE) {
            Additional::Forbidden
        } else {
            Additional::Matching(self.shape_of(Conjunction::of(schemas.iter().copied()), span))
        }
    }

    /// The optional properties that only applicators declare. Where its applicator does not apply,
    /// such a property may hold whatever `otherwise` admits, or anything if that is `None`.
    fn conditional(
        &mut self,
        mentions: Mentions,
        object: &ObjectShape,
        otherwise: Option<NodeId>,
        span: Span,
    ) -> NameMap<Property> {
        let undeclared =
            mentions.names.into_iter().filter(|(name, _)| !object.properties.contains_key(name));
        let property = |(name, schemas): (Text, Vec<NodeId>)| {
            let options = schemas.into_iter().map(Some).chain([otherwise]);
            let mut branches: Vec<ShapeId> =
                options.map(|id| self.shape_of(Conjunction::of(id), span)).collect();
            branches.extend(object.patterns.iter().map(|(_, shape)| *shape));
            let shape = self
                .shapes
                .add(Shape::new(ShapeKind::Union { branches, is_exclusive: false }, span));
            (name, Property { shape, is_required: false })
        };
        undeclared.map(property).collect()
    }

    fn mentions(&mut self, applicators: &[Applicator]) -> Mentions {
        let graph = self.graph;
        let mut mentions = Mentions::default();
        if applicators.is_empty() {
            return mentions;
        }
        let mut pending: Vec<NodeId> = Vec::new();
        for applicator in applicators {
            match applicator {
                Applicator::Union { branches, .. } => pending.extend(branches),
                Applicator::Condition(c) => {
                    pending.extend([c.then, c.otherwise, Some(c.test)].into_iter().flatten())
                }
                Applicator::Dependencies(holder) => {
                    let part = graph[*holder].object.iter();
                    part.clone().for_each(|part| mentions.dependencies(part));
                    pending.extend(
                        part.flat_map(|part| &part.dependent_schemas).map(|(_, schema)| schema),
                    );
                }
                _ => {}
            }
        }
        let mut seen = HashSet::default();
        let mut next = 0;
        while let Some(&id) = pending.get(next) {
            next += 1;
            if seen.insert(id) {
                let negated = graph[id].logic.as_ref().and_then(|logic| logic.not);
                pending.extend(
                    graph[id].in_place().into_iter().filter(|inner| Some(*inner) != negated),
                );
                graph[id].object.iter().for_each(|part| mentions.add(graph, part));
            }
        }
        self.steps += pending.len();
        mentions
    }
}

impl Mentions {
    fn add(&mut self, graph: &Graph, part: &ObjectKeywords) {
        for (name, schema) in &part.properties {
            self.name(name);
            if let Some(schemas) = self.names.get_mut(name)
                && !schemas.iter().any(|&known| graph[known].source == graph[*schema].source)
            {
                schemas.push(*schema);
            }
        }
        part.required.iter().for_each(|name| self.name(name));
        self.dependencies(part);
        let is_open = |schema: NodeId| graph[schema].types != Types::NONE;
        self.admits_others |= !part.patterns.is_empty()
            || part.additional.into_iter().chain(part.unevaluated).any(is_open);
    }

    fn dependencies(&mut self, part: &ObjectKeywords) {
        let required = part
            .dependent_required
            .iter()
            .flat_map(|(name, needed)| [name].into_iter().chain(needed));
        required
            .chain(part.dependent_schemas.iter().map(|(name, _)| name))
            .for_each(|name| self.name(name));
    }

    fn name(&mut self, name: &Text) {
        self.names.entry(name.clone()).or_default();
    }
}

impl ObjectShape {
    /// Takes in that there can be no keys but these, as in a record whose keys are an enum.
    fn declare_listed(&mut self, mut keys: Vec<Text>) {
        let Some(shape) = self.additional.schema().filter(|_| self.patterns.is_empty()) else {
            return;
        };
        keys.retain(|key| !self.properties.contains_key(key));
        if keys.len() <= MOST_OPTIONAL_KEYS {
            let property = Property { shape, is_required: false };
            self.conditional.extend(keys.into_iter().map(|key| (key, property)));
            self.declares_every_key = self.declares_names();
        }
    }
}

/// The strings that a schema of `propertyNames` admits, if it lists them.
fn listed_keys(graph: &Graph, id: NodeId, depth: usize) -> Option<Vec<Text>> {
    let node = &graph[id];
    if let Some(constant) = &node.constant {
        return Some(vec![constant.as_text()?.clone()]);
    }
    if let Some(members) = node.source["enum"].as_array() {
        return members.iter().map(|member| member.as_text().cloned()).collect();
    }
    let (logic, depth) = (node.logic.as_ref()?, depth.checked_sub(1)?);
    let inner = |id: &NodeId| listed_keys(graph, *id, depth);
    match logic.any_of.as_ref().or(logic.one_of.as_ref()) {
        Some(branches) => Some(branches.iter().map(inner).collect::<Option<Vec<_>>>()?.concat()),
        None => logic.references.iter().chain(&logic.all_of).find_map(inner),
    }
}

/// Adds the schemas of `patternProperties` and `additionalProperties` that apply to `name`.
fn undeclared_schemas(graph: &Graph, part: &ObjectKeywords, name: &str, schemas: &mut Sources) {
    let before = schemas.len();
    let matching = part
        .patterns
        .iter()
        .filter(|(pattern, _)| graph.patterns[*pattern].matches(name).verdict == Some(true));
    schemas.extend(matching.map(|(_, schema)| *schema));
    if let (true, Some(additional)) = (schemas.len() == before, part.additional) {
        schemas.extend(Some(additional).filter(|_| !part.properties.contains_key(name)));
    }
}
