//! One tool of a request.

use std::sync::Arc;

use foldhash::HashSet;

use super::descriptions::Described;
use crate::api::Api;
use crate::api::common::tools::FunctionDeclaration;
use crate::check::{Rule, Severity, check};
use crate::conversation::ToolName;
use crate::decode::ToolNames;
use crate::diagnostics::{Change, ChangeCode, Error, ErrorCode, Log};
use crate::facade::{Compiled, Decoded};
use crate::json::{Json, Member, Value};
use crate::limits::Limits;
use crate::options::Options;
use crate::source::{Declaration, Function, Schema};
use crate::targets::{Capabilities, Target};
use crate::util::{Span, Text};

/// One compiled function tool of a [`CompiledTools`](crate::CompiledTools).
///
/// ```
/// use toolwire::{Json, Tools};
///
/// let compiled = Tools::parse(r#"[{"name": "clock.now"}]"#)?.compile(&"anthropic".parse()?);
/// let tool = compiled.get("clock.now")?;
/// assert_eq!(tool.declaration().get("name").and_then(Json::as_str), Some("clock_now"));
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CompiledTool {
    function: Arc<Function>,
    full_name: Text,
    compiled: Compiled,
    declaration: FunctionDeclaration,
    api: Api,
    log: Log,
}

impl CompiledTool {
    pub(super) fn new(
        function: &Arc<Function>,
        wire_name: Text,
        compiled: Compiled,
        capabilities: &Capabilities,
        api: Api,
    ) -> Self {
        let mut log = function.log.clone();
        let mcp_fields = api.layout().is_listing.then(|| function.mcp_fields());
        let fields = mcp_fields.as_ref().unwrap_or(&function.fields);
        let full_name = function.full_name();
        let span_of = |key: &str| function.declared()[key].span;
        let keeps_namespace = function.namespace.is_some() && api.layout().has_namespaces();
        if wire_name != if keeps_namespace { function.prefixed_name() } else { full_name.clone() } {
            log.note(ChangeCode::RenamedTool, span_of("name"), wire_name.clone());
        }
        let mut described = Described {
            schema: compiled.schema().0.clone(),
            description: function.description.clone().filter(|text| !text.is_empty()),
        };
        if described.move_out_of_schema(capabilities) {
            log.note(ChangeCode::MovedDescription, function.parameters.written().span, "");
        }
        if described.move_into_schema(capabilities) {
            log.note(ChangeCode::MovedDescription, span_of("description"), "");
        }
        let Described { schema, description } = described;
        let declaration = FunctionDeclaration {
            name: wire_name,
            description,
            schema,
            has_parameters: compiled.has_properties(),
            is_strict: compiled.is_strict(),
            is_target_strict: capabilities.strict,
            is_classic: capabilities.classic,
            fields: fields
                .iter()
                .filter_map(|field| carry(field, function, &compiled, api, &mut log))
                .collect(),
            namespace: function.namespace.clone(),
        };
        Self { function: function.clone(), full_name, compiled, declaration, api, log }
    }

    /// Its name in its source.
    pub fn name(&self) -> &str {
        &self.function.name
    }

    /// The prefix of its source, if that has one.
    pub fn prefix(&self) -> Option<&str> {
        self.function.prefix.as_deref()
    }

    /// The namespace that it was declared in, as the Responses API has them.
    pub fn namespace(&self) -> Option<&str> {
        self.function.namespace_name()
    }

    /// The name that the model sees.
    pub fn wire_name(&self) -> &str {
        &self.declaration.name
    }

    /// Its own entry among the request's tools, for a framework that takes tools one at a time.
    /// For Gemini that is one of the `functionDeclarations`.
    pub fn declaration(&self) -> Json {
        Json(self.api.layout().entry(&self.declaration))
    }

    /// Its compiled parameters.
    pub fn compiled(&self) -> &Compiled {
        &self.compiled
    }

    /// Restores and validates a call's arguments.
    ///
    /// # Errors
    ///
    /// As for [`Compiled::decode`].
    pub fn decode(&self, arguments: &str) -> Result<Decoded, Error> {
        self.decode_among(arguments, None)
    }

    /// `all` has the names of the request's tools.
    pub(super) fn decode_among(
        &self,
        arguments: &str,
        all: Option<&HashSet<Text>>,
    ) -> Result<Decoded, Error> {
        let names = ToolNames { own: &self.names(), all };
        self.compiled.decode_among(arguments, names).map_err(|error| error.in_tool(&self.full_name))
    }

    /// The arguments as a model would have sent them.
    ///
    /// # Errors
    ///
    /// As for [`Compiled::encode`].
    pub fn encode(&self, arguments: &str) -> Result<Json, Error> {
        self.compiled.encode(arguments).map_err(|error| error.in_tool(&self.full_name))
    }

    /// The rules for which a provider would refuse it as it is written. `lenient` judges it unless it asks for
    /// strict mode.
    pub(crate) fn refusals(&self, lenient: &Target) -> Vec<Rule> {
        let is_strict = self.function.declared()["strict"].as_bool() == Some(true);
        let target =
            if is_strict || self.declaration.is_classic { self.compiled.target() } else { lenient };
        let (own, mut rules) = ([Declaration::Function(self.function.clone())], Vec::new());
        check(&own, std::slice::from_ref(target), &Options::new(), |_, finding| {
            rules.extend(
                (finding.target().is_some() && finding.severity() == Severity::Error)
                    .then(|| finding.rule()),
            );
        });
        rules
    }

    pub(super) fn names(&self) -> [&str; 3] {
        [self.name(), self.full_name(), self.wire_name()]
    }

    /// The name that [`CompiledTools::get`](crate::CompiledTools::get) finds it by.
    pub fn full_name(&self) -> &str {
        &self.full_name
    }

    /// Its name for the client.
    pub(crate) fn source_name(&self) -> ToolName {
        ToolName { namespace: self.namespace().map(Text::copy), name: self.function.name.clone() }
    }

    pub(super) fn function(&self) -> &Function {
        &self.function
    }

    pub(crate) fn parts(&self) -> &FunctionDeclaration {
        &self.declaration
    }

    pub(crate) fn report(&self) -> Vec<Change> {
        let own = self.log.changes(|span: Span| self.function.source.path_to(span));
        let changes = own.into_iter().chain(self.compiled.report());
        changes.map(|change| Change { tool: Some(self.full_name.to_string()), ..change }).collect()
    }

    pub(super) fn report_without_paths(&self) -> Vec<Change> {
        [&self.log, self.compiled.log()]
            .iter()
            .flat_map(|log| log.changes(|_| String::new()))
            .collect()
    }
}

/// A further field of a tool's declaration as the API should get it, or `None` if it is dropped.
fn carry(
    field: &Member,
    function: &Function,
    compiled: &Compiled,
    api: Api,
    log: &mut Log,
) -> Option<Member> {
    let (key, value) = field;
    let carried = match &**key {
        _ if !api.layout().takes_field(key, function.origin) => None,
        // Anthropic checks the examples against the compiled schema, so they must be encoded.
        "input_examples" => {
            let encode = |example: &Value| compiled.encode_value(example, example.span.len()).ok();
            value.items().iter().map(encode).collect::<Option<Vec<_>>>().map(Value::array)
        }
        // MCP clients compile the output schema, and refuse the whole list if they cannot.
        "outputSchema" if is_broken(value, *compiled.limits()) => None,
        _ => Some(value.clone()),
    };
    if carried.is_none() {
        log.note(ChangeCode::DroppedField, value.span, key.clone());
    }
    Some((key.clone(), carried?))
}

fn is_broken(schema: &Value, limits: Limits) -> bool {
    // A schema that we derived has no spans, and references are told apart by span. So it is
    // serialised and parsed again.
    let read =
        |schema: Schema| schema.graph(&Options { limits, ..Options::new() }, &mut Log::default());
    Schema::from_value(schema)
        .and_then(read)
        .is_err_and(|error| error.code() != ErrorCode::LimitExceeded)
}
