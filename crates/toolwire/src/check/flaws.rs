//! What compiling finds: features that only the graph shows, and flaws that hurt on any target.

use super::features::{Feature, Mark, UNDECLARED, undeclared};
use super::{Rule, Severity};
use crate::diagnostics::{ChangeCode, Error, ErrorCode, Log};
use crate::json::Value;
use crate::lower::{Job, SchemaCounts, lower};
use crate::options::Options;
use crate::schema::shape::{Role, ShapeKind, Shapes, clash};
use crate::schema::validate::Validator;
use crate::schema::{Draft, Graph, mend};
use crate::targets::{Capabilities, Fact, Structure};

/// Something that is wrong with a tool, before it is given a path and becomes a finding.
pub(super) struct Flaw {
    pub(super) rule: Rule,
    pub(super) severity: Severity,
    pub(super) place: Mark,
    pub(super) message: String,
    pub(super) detail: Option<String>,
}

#[derive(Default)]
pub(super) struct Analysis {
    pub(super) features: Vec<Feature>,
    pub(super) flaws: Vec<Flaw>,
    pub(super) counts: SchemaCounts,
}

impl Analysis {
    pub(super) fn of(schema: &Value, options: &Options) -> Self {
        let (mut analysis, mut log) = (Self::default(), Log::default());
        // Providers read every schema as 2020-12, whatever it says.
        mend(schema, Draft::V2020, &mut log);
        for (span, detail) in log.entries(ChangeCode::Mended) {
            let (fact, message) = (
                Fact::Structure(Structure::InvalidSchema),
                format!("not valid in 2020-12: {detail}"),
            );
            analysis.features.push(Feature::new(
                fact,
                Rule::InvalidSchema,
                Mark::Key(span),
                message,
            ));
        }
        if let Err(error) = analysis.compile(schema, options) {
            let is_empty = error.code() == ErrorCode::Unsatisfiable;
            let (rule, severity) = if is_empty {
                (Rule::Unsatisfiable, Severity::Warning)
            } else {
                (Rule::BrokenSchema, Severity::Error)
            };
            analysis.flaw(
                rule,
                severity,
                Mark::Key(error.span().unwrap_or(schema.span)),
                error.feedback(),
            );
        }
        analysis
    }

    pub(super) fn flaw(
        &mut self,
        rule: Rule,
        severity: Severity,
        place: Mark,
        message: impl Into<String>,
    ) {
        self.flaws.push(Flaw { rule, severity, place, message: message.into(), detail: None });
    }

    fn compile(&mut self, schema: &Value, options: &Options) -> Result<(), Error> {
        let mut log = Log::default();
        let graph = Graph::read(schema, options, &mut log)?;
        for (span, what) in log.entries(ChangeCode::ReadAsMeant) {
            self.flaw(Rule::Misleading, Severity::Warning, Mark::Key(span), what.as_str());
        }
        self.patterns(&graph);
        self.examples(&graph);
        let shapes = Shapes::build(&graph, Role::Tool, &mut Log::default())?;
        self.shapes(&graph, &shapes);
        let job = Job {
            graph: &graph,
            shapes: &shapes,
            capabilities: &Capabilities::structural(),
            options: &Options::new(),
            role: Role::Tool,
            saves_unions: false,
        };
        self.counts = lower(job).counts;
        Ok(())
    }

    fn patterns(&mut self, graph: &Graph) {
        for constraint in graph.nodes.ids().flat_map(|id| &graph[id].constraints) {
            if constraint.pattern.is_some_and(|id| graph.patterns[id].has_delimiters()) {
                let place = Mark::Key(constraint.value.span);
                self.flaw(
                    Rule::Misleading,
                    Severity::Warning,
                    place,
                    "a pattern has slashes around it",
                );
            }
        }
    }

    fn examples(&mut self, graph: &Graph) {
        for id in graph.nodes.ids() {
            for (keyword, value) in &graph[id].annotations {
                let shown = match &**keyword {
                    "default" | "example" => std::slice::from_ref(value),
                    "examples" => value.items(),
                    _ => &[],
                };
                for value in shown {
                    let Some(problem) = Validator::new(graph, false, 0).first_problem(id, value)
                    else {
                        continue;
                    };
                    let (severity, message) = match &**keyword {
                        // Generators write `default: null` for "not given", and repair drops such a
                        // null.
                        "default" if value.is_null() => {
                            (Severity::Note, "the default is null, which the schema refuses")
                        }
                        "default" => (Severity::Warning, "the default fails its own schema"),
                        _ => (Severity::Warning, "an example fails its own schema"),
                    };
                    let (place, message, detail) =
                        (Mark::Value(value.span), message.to_owned(), Some(problem.to_string()));
                    self.flaws.push(Flaw {
                        rule: Rule::InvalidExample,
                        severity,
                        place,
                        message,
                        detail,
                    });
                }
            }
        }
    }

    fn shapes(&mut self, graph: &Graph, shapes: &Shapes) {
        let required_cycles = shapes.required_cycles();
        for (id, shape) in shapes.arena.ids().map(|id| (id, &shapes[id])) {
            let place = || Mark::Key(shape.span);
            for (cycles, structure) in [
                (&shapes.cycles, Structure::Recursion),
                (&required_cycles, Structure::RequiredRecursion),
            ] {
                if shape.name.is_some() && cycles.contains(id) {
                    let message = "a schema refers to itself".to_owned();
                    self.features.push(Feature::new(
                        Fact::Structure(structure),
                        Rule::Recursion,
                        place(),
                        message,
                    ));
                }
            }
            // `false` and `not: {}` admit nothing on purpose.
            let is_deliberate = || {
                shape.sources.iter().any(|&node| {
                    graph[node].source.as_bool().is_some() || graph[node].source.has("not")
                })
            };
            if matches!(shape.kind, ShapeKind::Never)
                && shape.sources.len() == 1
                && !is_deliberate()
            {
                let is_empty_enum =
                    graph[shape.sources[0]].source["enum"].as_array().is_some_and(<[_]>::is_empty);
                let (message, detail) = match is_empty_enum {
                    true => ("an enum is empty".to_owned(), None),
                    false => ("no value satisfies this schema".to_owned(), clash(graph, shape)),
                };
                let (rule, severity) = (Rule::Unsatisfiable, Severity::Warning);
                self.flaws.push(Flaw { rule, severity, place: place(), message, detail });
            }
            if shapes.is_always_empty(id) {
                let message = "an object can only be empty";
                self.flaw(Rule::AlwaysEmpty, Severity::Warning, place(), message);
            }
            // Only for a shape with one source: with several, another may declare the property.
            if let ([only], Some(plain)) = (&shape.sources[..], shape.plain()) {
                let is_unknown = |name: &&Value| {
                    plain
                        .object()
                        .properties
                        .get(name.text())
                        .is_some_and(|property| shapes[property.shape].sources.is_empty())
                };
                for name in undeclared(&graph[*only].source).into_iter().filter(is_unknown) {
                    self.flaw(
                        Rule::UndeclaredRequired,
                        Severity::Warning,
                        Mark::Value(name.span),
                        UNDECLARED,
                    );
                }
            }
        }
    }
}
