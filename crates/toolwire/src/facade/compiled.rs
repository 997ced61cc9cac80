//! A compiled schema, and decoding and encoding by it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;

use crate::decode::{Decoder, ToolNames};
use crate::diagnostics::{Change, ChangeCode, Error, ErrorCode, Log, Repair, RepairCode};
use crate::facade::PartialDecoder;
use crate::json::{Json, Value};
use crate::limits::{Limit, Limits};
use crate::lower::plan::Plan;
use crate::lower::{Job, Lowered, SchemaCounts, emit, lower};
use crate::options::Options;
use crate::schema::Graph;
use crate::schema::shape::{Role, Shapes};
use crate::source::Schema;
use crate::targets::{Capabilities, Quota, Target};
use crate::util::{Path, Text};

/// A schema compiled for one target. It is owned, `Send + Sync`, and cheap to clone.
///
/// ```
/// use toolwire::Schema;
///
/// let compiled = Schema::parse("city, nights? int")?.compile(&"openai-strict".parse()?)?;
/// assert!(compiled.is_strict());
///
/// let as_the_model_would = compiled.encode(r#"{"city": "Oslo"}"#)?;
/// assert_eq!(as_the_model_would.to_string(), r#"{"city":"Oslo","nights":null}"#);
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone)]
pub struct Compiled(Arc<Inner>);

struct Inner {
    source: Schema,
    schema: Json,
    has_properties: bool,
    log: Log,
    /// The target that the schema was lowered for, which may be the requested target's fallback.
    target: Target,
    options: Options,
    role: Role,
    saves_unions: bool,
    /// Built at the first call, by lowering again. Most tools are never called, so keeping every
    /// plan would waste memory.
    decoder: OnceLock<Box<Decoder>>,
}

/// The results of the stages that do not depend on the target.
pub(super) struct Prepared<'a> {
    source: &'a Schema,
    options: &'a Options,
    role: Role,
    graph: Graph,
    shapes: Shapes,
    saves_unions: bool,
    log: Log,
}

impl<'a> Prepared<'a> {
    pub(super) fn new(source: &'a Schema, role: Role, options: &'a Options) -> Result<Self, Error> {
        let mut log = Log::default();
        let graph = source.graph(options, &mut log)?;
        let shapes = Shapes::build(&graph, role, &mut log).map_err(|error| source.locate(error))?;
        for id in
            shapes.arena.ids().filter(|id| options.is_for_exchange && shapes.is_always_empty(*id))
        {
            log.note(ChangeCode::AlwaysEmpty, shapes[id].span, "");
        }
        Ok(Self { source, options, role, graph, shapes, saves_unions: false, log })
    }

    /// Lowers for the target, or for its fallback if a limit is exceeded. `over_budget` returns the
    /// limit on the whole request that this tool's counts would exceed, if any.
    pub(super) fn compile(
        mut self,
        target: &Target,
        mut over_budget: impl FnMut(&SchemaCounts) -> Option<Quota>,
    ) -> Result<Compiled, Error> {
        let capabilities = target.capabilities(self.role);
        let limit = loop {
            let lowered = lower(self.job(target));
            match lowered.exceeded.or_else(|| over_budget(&lowered.counts)) {
                None => return Ok(self.finish(lowered, target)),
                Some(Quota::UnionParameters) if lowered.can_save_unions => self.saves_unions = true,
                Some(limit) => break limit,
            }
        };
        self.saves_unions = false;
        let reason = format!("past the target's limit `{limit}` of {}", capabilities.limit(limit));
        let Some(fallback) = &capabilities.fallback else {
            return Err(self
                .source
                .locate(Error::new(ErrorCode::LimitExceeded, format!("the schema is {reason}"))));
        };
        let fallback = Target::named(fallback)?;
        self.log.note(ChangeCode::NotStrict, self.graph[self.graph.root].span(), reason);
        let lowered = lower(self.job(&fallback));
        Ok(self.finish(lowered, &fallback))
    }

    fn job<'b>(&'b self, target: &'b Target) -> Job<'b> {
        let &Self { ref graph, ref shapes, options, role, saves_unions, .. } = self;
        Job { graph, shapes, capabilities: target.capabilities(role), options, role, saves_unions }
    }

    fn finish(mut self, lowered: Lowered, target: &Target) -> Compiled {
        self.log.append(lowered.log);
        Compiled(Arc::new(Inner {
            source: self.source.clone(),
            schema: Json(emit(&lowered.plan, target.capabilities(self.role))),
            has_properties: lowered.plan[lowered.plan.root].has_fields(),
            log: self.log,
            target: target.clone(),
            options: self.options.clone(),
            role: self.role,
            saves_unions: self.saves_unions,
            decoder: OnceLock::new(),
        }))
    }
}

impl Compiled {
    /// The schema to send to the provider.
    pub fn schema(&self) -> &Json {
        &self.0.schema
    }

    /// Whether to ask the provider for strict mode. On a strict target it is `false` for a schema
    /// that exceeds that mode's limits.
    pub fn is_strict(&self) -> bool {
        self.capabilities().strict
    }

    /// Everything that reading and compiling changed, in the order of the source.
    pub fn report(&self) -> Vec<Change> {
        self.0.log.changes(|span| self.0.source.path_to(span))
    }

    pub(super) fn log(&self) -> &Log {
        &self.0.log
    }

    /// Turns the model's text into the value that the author declared, and validates it. What
    /// fails as it stands is repaired, if it has one sensible reading.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::InvalidArguments`] with its [`problems`](Error::problems), or a more exact
    /// code such as [`ErrorCode::Truncated`]. Send its [`feedback`](Error::feedback) to the model.
    pub fn decode(&self, text: &str) -> Result<Decoded, Error> {
        self.decode_among(text, ToolNames::default())
    }

    pub(super) fn decode_among(&self, text: &str, names: ToolNames<'_>) -> Result<Decoded, Error> {
        let (value, repairs) = self.decoder().decode(text, names)?;
        Ok(Decoded { value: Json(value), repairs })
    }

    /// For a text that `decode` refused with this error: its value, if that is only invalid.
    pub(crate) fn restore_invalid(
        &self,
        text: &str,
        error: &Error,
        names: ToolNames<'_>,
    ) -> Option<Decoded> {
        let is_only_invalid = error.code() == ErrorCode::InvalidArguments;
        let (value, repairs) =
            is_only_invalid.then(|| self.decoder().restore_invalid(text, names))??;
        Some(Decoded { value: Json(value), repairs })
    }

    /// Starts to follow a text that streams in.
    pub fn partial(&self) -> PartialDecoder {
        PartialDecoder::new(self.clone())
    }

    /// The reverse of [`decode`](Self::decode): what a model would have sent for this JSON. Use
    /// it to replay history on another provider, or to show an example.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::InvalidArguments`] when the source refuses the value, and
    /// [`ErrorCode::NotEncodable`] when only the compiled schema does. No part is ever dropped.
    pub fn encode(&self, text: &str) -> Result<Json, Error> {
        self.limits().check(Limit::ArgumentBytes, text.len(), "the text")?;
        let value = self.plan().parse(&Text::copy(text)).map_err(|error| error.in_text(text))?;
        self.encode_value(&value, text.len()).map(Json)
    }

    /// For an earlier call. PHP replays an empty object as `[]`, which is read as it is in a new call.
    pub(crate) fn encode_past(&self, value: &Value, size: usize) -> Option<Value> {
        let mended = |error: Error| {
            let places = error.problems().iter().map(|problem| problem.path()).collect();
            self.encode_value(&with_empty_objects(value, &Path::Root, &places), size)
        };
        self.encode_value(value, size).or_else(mended).ok()
    }

    pub(crate) fn encode_value(&self, value: &Value, size: usize) -> Result<Value, Error> {
        self.decoder().encode(value, size)
    }

    /// A decoded value in which each number that the schema takes for an integer is written as one, for
    /// a reader that tells `2.0` from `2`.
    pub fn with_plain_integers(&self, decoded: &Decoded) -> Json {
        Json(self.decoder().with_plain_integers(&decoded.value.0))
    }

    /// Whether every value has the same form on the wire as in the source.
    pub(crate) fn is_verbatim(&self) -> bool {
        self.plan()[self.plan().root].is_verbatim
    }

    pub(crate) fn has_always_empty(&self) -> bool {
        self.0.log.entries(ChangeCode::AlwaysEmpty).next().is_some()
    }

    /// A path into a value, for a log: each step that is no declared property is `*`, since a map's key is a value too.
    pub(crate) fn without_keys(&self, path: &str) -> String {
        let is_declared = |step: &str| {
            let name = step.replace("~1", "/").replace("~0", "~");
            declares(self.0.source.written(), &name) || declares(&self.schema().0, &name)
        };
        path.split('/')
            .skip(1)
            .flat_map(|step| ["/", if is_declared(step) { step } else { "*" }])
            .collect()
    }

    pub(super) fn target(&self) -> &Target {
        &self.0.target
    }

    /// The properties at the root of its wire form, or null.
    pub(crate) fn wire_properties(&self) -> &Value {
        &self.schema().0["properties"]
    }

    pub(crate) fn has_properties(&self) -> bool {
        self.0.has_properties
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.0.options.limits
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.decoder().plan
    }

    fn capabilities(&self) -> &Capabilities {
        self.0.target.capabilities(self.0.role)
    }

    pub(crate) fn decoder(&self) -> &Decoder {
        let Inner { source, target, options, role, saves_unions, decoder, .. } = &*self.0;
        decoder.get_or_init(|| {
            let prepared = Prepared::new(source, *role, options)
                .expect("it has compiled before, and compiling is deterministic");
            let plan = lower(Job { saves_unions: *saves_unions, ..prepared.job(target) }).plan;
            Box::new(Decoder::new(prepared.graph, plan, options.clone(), *role))
        })
    }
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
///
/// ```
/// use toolwire::Schema;
///
/// let compiled = Schema::parse("nights int")?.compile(&"anthropic".parse()?)?;
/// let decoded = compiled.decode(r#"{"nights": "3"}"#)?;
/// assert_eq!(decoded.value().to_string(), r#"{"nights":3}"#);
/// assert_eq!(decoded.repairs()[0].to_string(), "quoted-scalar at /nights");
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Decoded {
    value: Json,
    repairs: Vec<Repair>,
}

impl Decoded {
    /// The same, with this repair listed first.
    pub(super) fn after(mut self, code: RepairCode) -> Self {
        self.repairs.insert(0, Repair::here(code));
        self
    }

    /// The value, in the source schema's terms.
    pub fn value(&self) -> &Json {
        &self.value
    }

    /// What had to be repaired.
    pub fn repairs(&self) -> &[Repair] {
        &self.repairs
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

/// The value with `{}` for each `[]` that stands at one of these places.
fn with_empty_objects(value: &Value, path: &Path<'_>, places: &foldhash::HashSet<&str>) -> Value {
    let inner = |value, path| with_empty_objects(value, &path, places);
    match (value.as_array(), value.as_object()) {
        (Some([]), _) if places.contains(&*path.to_string()) => Value::empty_object(),
        (Some(items), _) => Value::array(
            items.iter().enumerate().map(|(index, item)| inner(item, path.index(index))),
        ),
        (_, Some(members)) => {
            Value::object(members.iter().map(|(key, own)| (key.clone(), inner(own, path.key(key)))))
        }
        _ => value.clone(),
    }
}

/// Whether any part of a schema has a property of this name.
fn declares(schema: &Value, name: &str) -> bool {
    let mut inner = schema.members().iter().map(|(_, value)| value).chain(schema.items());
    schema["properties"].has(name) || inner.any(|value| declares(value, name))
}
