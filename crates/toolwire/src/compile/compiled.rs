//! A compiled schema, and the way back from it.

use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::json::{Dialect, Fault, Text, Value, parse};
use crate::lower::{Job, Lowered, Usage, lower};
use crate::plan::Plan;
use crate::report::{ChangeCode, Log};
use crate::schema::Graph;
use crate::shape::{Role, Shapes};
use crate::target::{Limit, Rules};
use crate::validate::Validator;
use crate::{Change, Error, ErrorCode, Json, Options, Schema, Target, codec, emit, limits};

/// A schema compiled for one target. It is owned, `Send + Sync`, and cheap to clone.
#[derive(Clone)]
pub struct Compiled(Arc<Inner>);

struct Inner {
    source: Schema,
    graph: Graph,
    plan: Plan,
    schema: Json,
    log: Log,
    options: Options,
    is_strict: bool,
}

/// The stages that do not depend on the target.
pub(super) struct Prepared<'a> {
    source: &'a Schema,
    options: &'a Options,
    role: Role,
    graph: Graph,
    shapes: Shapes,
    log: Log,
}

impl<'a> Prepared<'a> {
    pub(super) fn new(source: &'a Schema, role: Role, options: &'a Options) -> Result<Self, Error> {
        let mut log = Log::default();
        let graph = source.graph(&mut log)?;
        let shapes = Shapes::build(&graph, role, &mut log).map_err(|error| source.locate(error))?;
        Ok(Self { source, options, role, graph, shapes, log })
    }

    /// `over_budget` names a limit on the whole request that this usage would pass.
    pub(super) fn compile(
        mut self,
        rules: &Rules,
        over_budget: impl FnOnce(&Usage) -> Option<Limit>,
    ) -> Result<Compiled, Error> {
        let lowered = self.lower(rules, rules.fallback.is_some());
        let Some(limit) = lowered.exceeded.or_else(|| over_budget(&lowered.usage)) else {
            return Ok(self.finish(lowered, rules));
        };
        let reason = format!("past the target's limit `{limit}` of {}", rules.limit(limit));
        let Some(fallback) = &rules.fallback else {
            return Err(self
                .source
                .locate(Error::new(ErrorCode::LimitExceeded, format!("the schema is {reason}"))));
        };
        let fallback = Target::named(fallback)?;
        let rules =
            if self.role == Role::Tool { fallback.tool_rules() } else { fallback.output_rules() };
        self.log.note(ChangeCode::NotStrict, self.graph[self.graph.root].span(), reason);
        let lowered = self.lower(rules, false);
        Ok(self.finish(lowered, rules))
    }

    fn lower(&self, rules: &Rules, has_fallback: bool) -> Lowered {
        lower(
            Job {
                graph: &self.graph,
                shapes: &self.shapes,
                rules,
                options: self.options,
                role: self.role,
            },
            has_fallback,
        )
    }

    fn finish(mut self, lowered: Lowered, rules: &Rules) -> Compiled {
        self.log.append(lowered.log);
        Compiled(Arc::new(Inner {
            source: self.source.clone(),
            graph: self.graph,
            schema: Json(emit::emit(&lowered.plan, rules)),
            plan: lowered.plan,
            log: self.log,
            options: self.options.clone(),
            is_strict: rules.strict,
        }))
    }
}

impl Compiled {
    /// The schema to send to the provider.
    pub fn schema(&self) -> &Json {
        &self.0.schema
    }

    /// Whether to ask the provider for strict mode. On a strict target it is `false` for a schema
    /// past that mode's limits.
    pub fn is_strict(&self) -> bool {
        self.0.is_strict
    }

    /// Everything that reading and compiling changed, in the order of the source.
    pub fn report(&self) -> Vec<Change> {
        self.0.log.changes(|span| self.0.source.path_to(span))
    }

    /// Turns the model's JSON into the value that the author declared, and validates it.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::InvalidArguments`] with its [`problems`](Error::problems);
    /// [`ErrorCode::Truncated`] or [`ErrorCode::InvalidJson`] when the text is not whole JSON.
    pub fn decode(&self, text: &str) -> Result<Decoded, Error> {
        let Inner { plan, options, .. } = &*self.0;
        let value = codec::restore(plan, &parse_value(text)?)?;
        if options.validate {
            self.validator(text.len()).validate(&value)?;
        }
        Ok(Decoded { value: Json(value) })
    }

    /// The reverse of [`decode`](Self::decode): what a model would have sent for this JSON. Use
    /// it to replay history on another provider, or to show an example.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::InvalidArguments`] when the source refuses the value, and
    /// [`ErrorCode::NotEncodable`] when only the compiled schema does. No part is ever dropped.
    pub fn encode(&self, text: &str) -> Result<Json, Error> {
        self.encode_value(&parse_value(text)?, text.len()).map(Json)
    }

    pub(crate) fn encode_value(&self, value: &Value, size: usize) -> Result<Value, Error> {
        let Inner { plan, options, .. } = &*self.0;
        if options.validate {
            self.validator(size).validate(value)?;
        }
        let wire = codec::encode(plan, self.validator(size), value, options.validate)?;
        // Where null becomes absence, a rule further out may have needed the null.
        if options.validate {
            let refusal = |error: Error| error.with_code(ErrorCode::NotEncodable);
            self.validator(size).validate(&codec::restore(plan, &wire)?).map_err(refusal)?;
        }
        Ok(wire)
    }

    fn validator(&self, size: usize) -> Validator<'_> {
        Validator::new(&self.0.graph, self.0.options.check_formats, size)
    }
}

fn parse_value(text: &str) -> Result<Value, Error> {
    limits::check_size(text)?;
    parse(&Text::copy(text), Dialect::Strict).map_err(|error| match error.fault {
        Fault::Truncated => Error::syntax(&error, text).with_code(ErrorCode::Truncated),
        _ => Error::syntax(&error, text),
    })
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiled")
            .field("schema", self.schema())
            .field("is_strict", &self.is_strict())
            .finish()
    }
}

/// A model's arguments or answer, restored and valid.
#[derive(Clone, Debug)]
pub struct Decoded {
    value: Json,
}

impl Decoded {
    /// The value, in the source schema's terms.
    pub fn value(&self) -> &Json {
        &self.value
    }

    /// Reads the value as a `T`.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::TypeMismatch`] when `T` does not fit it.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, Error> {
        self.value.deserialize()
    }
}
