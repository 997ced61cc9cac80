//! JSON to [`Graph`]. Whatever could make a later stage fail is found here.

use foldhash::HashMap;

use super::graph::Enum;
use super::keyword::{KeywordKind, constrains, kind_of};
use super::resolve::{Resolver, Scope};
use super::{
    ArrayKeywords, Condition, Constraint, ConstraintKind, Contains, Draft, Graph, Logic, Node,
    NodeId, ObjectKeywords, Pattern, PatternId, Types, keys, mend,
};
use crate::diagnostics::{ChangeCode, Error, ErrorCode, Log};
use crate::json::{Data, Decimal, Member, Value};
use crate::limits::{self, Limit, Limits};
use crate::options::Options;
use crate::util::{Arena, Cycles, NameMap, Span, Text, did_you_mean};

impl Graph {
    /// Reads only what the root can reach, so a fault in an unused definition harms nothing.
    pub(crate) fn read(written: &Value, options: &Options, log: &mut Log) -> Result<Self, Error> {
        let (limits, forgives_references) = (options.limits, options.is_for_exchange);
        let draft = Draft::of(written);
        let mended = mend(written, draft, log);
        let mut builder = GraphBuilder {
            written,
            mended: &mended,
            draft,
            limits,
            forgives_references,
            pattern_size: 0,
            log,
            nodes: Arena::with_capacity((written.span.len() / 100 + 2).min(1024)),
            patterns: Arena::with_capacity(0),
            known_patterns: HashMap::default(),
            resolver: None,
            targets: HashMap::default(),
            references: HashMap::default(),
            unread: Vec::new(),
        };
        let root = builder.schema(&mended, &Scope::new())?;
        // References' targets wait in a work list, so that a long chain needs no deep stack.
        while let Some((id, scope)) = builder.unread.pop() {
            let source = mend(&builder.nodes[id].source, draft, builder.log);
            let mut node =
                Node { name: builder.nodes[id].name.take(), ..Node::new(source.clone()) };
            builder.fill(&mut node, &source, &scope)?;
            builder.nodes[id] = node;
        }
        builder.numeric_keys()?;
        let graph = Self { nodes: builder.nodes, patterns: builder.patterns, root, draft, limits };
        if !builder.targets.is_empty() {
            graph.check_references()?;
        }
        Ok(graph)
    }

    /// Refuses cycles and long chains of subschemas that apply to the same value. Validation
    /// follows those without descending into the value, so it would never end or overflow the
    /// stack.
    fn check_references(&self) -> Result<(), Error> {
        let cycles = Cycles::find(&self.nodes, Node::in_place);
        let mut depths = vec![0; self.nodes.len()];
        for id in cycles.leaves_first::<Node>() {
            let node = &self[id];
            if cycles.contains(id) {
                let message =
                    "this schema refers to itself without stepping into a property or an item";
                return Err(Error::new(ErrorCode::CircularRef, message).at(node.span()));
            }
            let depth = node.in_place().iter().map(|inner| depths[inner.index()] + 1).max();
            depths[id.index()] = depth.unwrap_or(0);
            if depths[id.index()] > limits::COMBINATOR_NESTING {
                let limit = limits::COMBINATOR_NESTING;
                let message = format!("references and combinators nest past the limit of {limit}");
                return Err(Error::new(ErrorCode::LimitExceeded, message).at(node.span()));
            }
        }
        Ok(())
    }
}

struct GraphBuilder<'a> {
    written: &'a Value,
    mended: &'a Value,
    draft: Draft,
    limits: Limits,
    forgives_references: bool,
    pattern_size: usize,
    log: &'a mut Log,
    nodes: Arena<Node>,
    patterns: Arena<Pattern>,
    known_patterns: HashMap<Text, PatternId>,
    /// Built at the first reference; most schemas have none.
    resolver: Option<Resolver<'a>>,
    /// The node of each reference's target. A target is read once for each dynamic scope, so that
    /// even a `$dynamicRef` becomes a fixed edge.
    targets: HashMap<(Span, Scope), NodeId>,
    /// A cache by the text of `$ref`, for references that mean the same wherever they stand.
    references: HashMap<Text, NodeId>,
    /// References' targets that have a node, but whose keywords are yet to be read.
    unread: Vec<(NodeId, Scope)>,
}

impl<'a> GraphBuilder<'a> {
    fn schema(&mut self, source: &Value, scope: &Scope) -> Result<NodeId, Error> {
        let mut node = Node::new(source.clone());
        if source.has("$id") && source.span != self.mended.span {
            let scope = self.resolver().enter(scope, source.span);
            self.fill(&mut node, source, &scope)?;
        } else {
            self.fill(&mut node, source, scope)?;
        }
        self.add(node)
    }

    /// Replaces each `propertyNames` that asks for numbers with a schema for their text.
    fn numeric_keys(&mut self) -> Result<(), Error> {
        for id in self.nodes.ids() {
            let names = self.nodes[id].object.as_ref().and_then(|object| object.names);
            if let Some(meant) = names.and_then(|names| keys::as_text(&self.nodes, names)) {
                self.log.note(
                    ChangeCode::ReadAsMeant,
                    meant.span,
                    "numbers as keys, which are strings",
                );
                object(&mut self.nodes[id]).names = self.one(&meant, &Scope::new())?;
            }
        }
        Ok(())
    }

    fn add(&mut self, node: Node) -> Result<NodeId, Error> {
        self.limits
            .check(Limit::Subschemas, self.nodes.len() + 1, "the schema")
            .map_err(|exceeded| Error::from(exceeded).at(node.span()))?;
        Ok(self.nodes.add(node))
    }

    fn fill(&mut self, node: &mut Node, source: &Value, scope: &Scope) -> Result<(), Error> {
        match source.data {
            Data::Bool(true) | Data::Object(_) => {}
            Data::Bool(false) => node.types = Types::NONE,
            _ => return Err(invalid("a schema", "an object or a boolean", source)),
        }
        let only_ref = self.draft.ignores_ref_siblings() && source.has("$ref");
        for member @ (keyword, value) in source.members() {
            if let (Some(text), false) = (value.as_text(), only_ref) {
                // A fast path: `description` and `type` are by far the most common keywords.
                if *keyword == "description" {
                    node.description = (!text.is_empty()).then(|| text.clone());
                    continue;
                } else if let Some(types) =
                    (*keyword == "type").then(|| Types::named(text)).flatten()
                {
                    node.types = types;
                    continue;
                }
            }
            let is_overruled = only_ref && *keyword != "$ref" && constrains(keyword);
            if is_overruled || !self.draft.knows(keyword) {
                self.log.note(ChangeCode::IgnoredKeyword, value.span, keyword.clone());
            } else if !self.subschemas(node, member, scope)? {
                self.plain_keyword(node, member)?;
            }
        }
        Ok(())
    }

    /// Reads a keyword that holds subschemas. Returns `false` for any other keyword.
    fn subschemas(
        &mut self,
        node: &mut Node,
        member: &Member,
        scope: &Scope,
    ) -> Result<bool, Error> {
        let (keyword, value) = member;
        match &**keyword {
            "properties" => object(node).properties = self.map(member, scope)?,
            "items" if value.as_array().is_none() => array(node).rest = self.one(value, scope)?,
            "items" | "prefixItems" => array(node).prefix = self.list(member, scope)?,
            "additionalItems" if node.source.get("items").and_then(Value::as_array).is_some() => {
                array(node).rest = self.one(value, scope)?;
            }
            "additionalProperties" => object(node).additional = self.one(value, scope)?,
            "unevaluatedProperties" => object(node).unevaluated = self.one(value, scope)?,
            "unevaluatedItems" => array(node).unevaluated = self.one(value, scope)?,
            "propertyNames" => object(node).names = self.one(value, scope)?,
            "patternProperties" => object(node).patterns = self.patterned(member, scope)?,
            "dependencies" | "dependentRequired" | "dependentSchemas" => {
                self.dependencies(object(node), member, scope)?;
            }
            "contains" => array(node).contains = Some(self.contains(&node.source, value, scope)?),
            "allOf" => logic(node).all_of = self.list(member, scope)?,
            "anyOf" => logic(node).any_of = Some(self.list(member, scope)?),
            "oneOf" => logic(node).one_of = Some(self.list(member, scope)?),
            "not" => logic(node).not = self.one(value, scope)?,
            "if" => logic(node).condition = Some(self.condition(&node.source, value, scope)?),
            "$ref" | "$dynamicRef" | "$recursiveRef" => {
                let target = self.reference(member, scope).map_err(|error| error.at(value.span))?;
                logic(node).references.push(target);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn plain_keyword(&mut self, node: &mut Node, member: &Member) -> Result<(), Error> {
        let (keyword, value) = member;
        match &**keyword {
            "type" => node.types = types(value)?,
            "description" if value.as_text().is_some() => {
                node.description = value.as_text().filter(|text| !text.is_empty()).cloned();
            }
            "required" => object(node).required = names(member)?.collect(),
            "enum" if value.as_array().is_none() => return Err(invalid("`enum`", "a list", value)),
            "enum" => node.values = Some(Enum::new(value.clone()).into()),
            "const" => node.constant = Some(value.clone().into()),
            _ => match ConstraintKind::from_name(keyword) {
                Some(kind) => {
                    node.constraints.extend(self.constraint(kind, value, &node.source)?)
                }
                None if kind_of(keyword) == KeywordKind::Annotation => {
                    node.annotations.push(member.clone())
                }
                None => {}
            },
        }
        Ok(())
    }

    fn constraint(
        &mut self,
        mut kind: ConstraintKind,
        value: &Value,
        schema: &Value,
    ) -> Result<Option<Constraint>, Error> {
        use ConstraintKind::*;
        let is_flagged = |flag: ConstraintKind| schema.get(flag.as_str()) == Some(&true.into());
        let is_divisor =
            |n: Decimal<'_>| n.is_positive() && n.digit_count() <= Decimal::DIVISOR_DIGITS;
        let (fits, expected) = match kind {
            // Draft 4's boolean flags are read below, with the `minimum` or `maximum` they modify.
            ExclusiveMinimum | ExclusiveMaximum if value.as_bool().is_some() => return Ok(None),
            UniqueItems if value.as_bool() == Some(false) => return Ok(None),
            UniqueItems => (value.as_bool().is_some(), "a boolean"),
            Pattern | Format => (value.as_text().is_some(), "a string"),
            MultipleOf => (
                value.as_decimal().is_some_and(is_divisor),
                "a positive number of at most 37 digits",
            ),
            _ if kind.is_size() => (value.as_count().is_some(), "a whole number from 0 up"),
            _ => (value.as_decimal().is_some(), "a number"),
        };
        if !fits {
            return Err(invalid(&format!("`{kind}`"), expected, value));
        }
        let mut pattern = None;
        match (kind, value.as_text()) {
            (Minimum, _) if is_flagged(ExclusiveMinimum) => kind = ExclusiveMinimum,
            (Maximum, _) if is_flagged(ExclusiveMaximum) => kind = ExclusiveMaximum,
            (Pattern, Some(source)) => pattern = Some(self.pattern(source, value.span)?),
            _ => {}
        }
        Ok(Some(Constraint { kind, value: value.clone(), pattern }))
    }

    fn pattern(&mut self, source: &Text, span: Span) -> Result<PatternId, Error> {
        if let Some(&known) = self.known_patterns.get(source) {
            return Ok(known);
        }
        let pattern = Pattern::new(source, self.limits.get(Limit::PatternSteps));
        self.pattern_size = self.pattern_size.saturating_add(pattern.size);
        self.limits
            .check(Limit::PatternSize, self.pattern_size, "the schema")
            .map_err(|exceeded| Error::from(exceeded).at(span))?;
        pattern.check().map_err(|cause| {
            let shown = Value::from(source.clone()).excerpt();
            let message = format!("{shown} is not a usable regular expression: {cause}");
            Error::new(ErrorCode::InvalidPattern, message).at(span)
        })?;
        let id = self.patterns.add(pattern);
        self.known_patterns.insert(source.clone(), id);
        Ok(id)
    }

    fn one(&mut self, value: &Value, scope: &Scope) -> Result<Option<NodeId>, Error> {
        self.schema(value, scope).map(Some)
    }

    fn list(&mut self, (keyword, value): &Member, scope: &Scope) -> Result<Vec<NodeId>, Error> {
        let items = value.as_array();
        let items =
            items.ok_or_else(|| invalid(&format!("`{keyword}`"), "a list of schemas", value))?;
        items.iter().map(|item| self.schema(item, scope)).collect()
    }

    fn map(&mut self, member: &Member, scope: &Scope) -> Result<NameMap<NodeId>, Error> {
        let read = |(name, schema): &Member| Ok((name.clone(), self.schema(schema, scope)?));
        members(member)?.iter().map(read).collect()
    }

    fn patterned(
        &mut self,
        member: &Member,
        scope: &Scope,
    ) -> Result<Vec<(PatternId, NodeId)>, Error> {
        let read = |(source, schema): &Member| {
            Ok((self.pattern(source, schema.span)?, self.schema(schema, scope)?))
        };
        members(member)?.iter().map(read).collect()
    }

    fn dependencies(
        &mut self,
        object: &mut ObjectKeywords,
        member: &Member,
        scope: &Scope,
    ) -> Result<(), Error> {
        for dependency @ (name, value) in members(member)? {
            if value.as_array().is_some() || value.as_text().is_some() {
                object.dependent_required.push((name.clone(), names(dependency)?.collect()));
            } else {
                object.dependent_schemas.push((name.clone(), self.schema(value, scope)?));
            }
        }
        Ok(())
    }

    fn contains(
        &mut self,
        parent: &Value,
        value: &Value,
        scope: &Scope,
    ) -> Result<Contains, Error> {
        let count = |keyword| parent.get(keyword).filter(|_| self.draft.knows(keyword))?.as_count();
        let (min, max) = (count("minContains").unwrap_or(1), count("maxContains"));
        Ok(Contains { schema: self.schema(value, scope)?, min, max })
    }

    fn condition(
        &mut self,
        parent: &Value,
        test: &Value,
        scope: &Scope,
    ) -> Result<Condition, Error> {
        let test = self.schema(test, scope)?;
        let mut branch = |keyword| parent.get(keyword).map(|s| self.schema(s, scope)).transpose();
        Ok(Condition { test, then: branch("then")?, otherwise: branch("else")? })
    }

    fn reference(&mut self, (keyword, value): &Member, scope: &Scope) -> Result<NodeId, Error> {
        let reference = value.as_text().ok_or_else(|| invalid("a reference", "a string", value))?;
        let is_fixed = *keyword == "$ref" && self.resolver().has_one_resource();
        if let Some(&known) = self.references.get(reference).filter(|_| is_fixed) {
            return Ok(known);
        }
        let mut mends = Log::default();
        let dynamic = (*keyword != "$ref").then_some(scope);
        let (target, name) =
            match self.resolver().resolve(reference, value.span, dynamic, &mut mends) {
                Err(_) if self.forgives_references => {
                    self.log.note(
                        ChangeCode::Mended,
                        value.span,
                        "a reference to nothing stands for any value",
                    );
                    return self.add(Node::new(Value::empty_object().at(value.span)));
                }
                resolved => resolved?,
            };
        let key = (target.span, self.resolver().enter(scope, target.span));
        let id = match self.targets.get(&key) {
            Some(&known) => known,
            None => {
                let id = self.add(Node { name: Some(name.into()), ..Node::new(target.clone()) })?;
                self.unread.push((id, key.1.clone()));
                self.targets.insert(key, id);
                id
            }
        };
        if is_fixed && mends.is_empty() {
            self.references.insert(reference.clone(), id);
        }
        self.log.append(mends);
        Ok(id)
    }

    fn resolver(&mut self) -> &mut Resolver<'a> {
        self.resolver.get_or_insert_with(|| Resolver::new(self.mended, self.written, self.draft))
    }
}

fn object(node: &mut Node) -> &mut ObjectKeywords {
    node.object.get_or_insert_default()
}

fn array(node: &mut Node) -> &mut ArrayKeywords {
    node.array.get_or_insert_default()
}

fn logic(node: &mut Node) -> &mut Logic {
    node.logic.get_or_insert_default()
}

fn types(value: &Value) -> Result<Types, Error> {
    let read = |name: &Value| {
        let text =
            name.as_str().ok_or_else(|| invalid("`type`", "a name or a list of names", name))?;
        Types::named(text).ok_or_else(|| {
            let known = Types::NAMED.map(|(known, _)| known);
            let all = || format!("the types are {}", known.join(", "));
            Error::new(ErrorCode::UnknownType, format!("there is no type `{text}`"))
                .suggest(did_you_mean(text, known).unwrap_or_else(all))
                .at(name.span)
        })
    };
    value.as_array().unwrap_or(std::slice::from_ref(value)).iter().map(read).collect()
}

fn names((keyword, value): &Member) -> Result<impl Iterator<Item = Text>, Error> {
    let items = value.as_array().unwrap_or(std::slice::from_ref(value));
    if items.iter().any(|name| name.as_text().is_none()) {
        return Err(invalid(&format!("`{keyword}`"), "a list of names", value));
    }
    Ok(items.iter().filter_map(Value::as_text).cloned())
}

fn members((keyword, value): &Member) -> Result<&[Member], Error> {
    value.as_object().ok_or_else(|| invalid(&format!("`{keyword}`"), "an object", value))
}

fn invalid(subject: &str, expected: &str, found: &Value) -> Error {
    let message = format!("{subject} must be {expected}, but is {}", found.excerpt());
    Error::new(ErrorCode::InvalidSchema, message).at(found.span)
}
