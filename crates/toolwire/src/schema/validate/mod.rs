//! Checks a value against the schema that its author wrote.
//!
//! It reads the [`Graph`], which is the source keyword for keyword, and knows nothing of shapes
//! or plans: no fault in lowering can make it unsound.

mod containers;
mod formats;
mod logic;
mod scalars;

use foldhash::HashMap;

use crate::diagnostics::{Error, ErrorCode, Problem};
use crate::json::{Data, Value};
use crate::limits::{self, Limit};
use crate::schema::{Graph, Node, NodeId};
use crate::util::Path;
pub(crate) use scalars::{expected_types, one_of};

pub(crate) struct Validator<'a> {
    graph: &'a Graph,
    check_formats: bool,
    /// Whether it checks a string's pattern, format and length.
    checks_strings: bool,
    /// `None` while only a verdict is wanted, which can stop at the first failure.
    problems: Option<Vec<Problem>>,
    /// Cached verdicts, by a reference's target and the value's address. Without them, definitions
    /// that each refer twice to the next would take exponential time.
    verdicts: HashMap<(NodeId, usize), bool>,
    steps: usize,
    step_limit: usize,
    backtracked: usize,
    depth: usize,
    /// The message of the first limit that was exceeded. No verdict can be trusted after that,
    /// since `not` would turn the failure into a success.
    exceeded: Option<String>,
    met_undeclared_key: bool,
}

/// Which children of an object or array some keyword has evaluated. `None` unless an `unevaluated*`
/// keyword needs to know.
type Covered<'a> = Option<&'a mut Vec<bool>>;

impl<'a> Validator<'a> {
    /// `size` is the length of the value's text, and sets how much work it may cause.
    pub(crate) fn new(graph: &'a Graph, check_formats: bool, size: usize) -> Self {
        Self {
            graph,
            check_formats,
            checks_strings: true,
            problems: None,
            verdicts: HashMap::default(),
            steps: 0,
            step_limit: graph
                .limits
                .get(Limit::ValidationSteps)
                .saturating_add(size.saturating_mul(limits::VALIDATION_STEPS_PER_BYTE)),
            backtracked: 0,
            depth: 0,
            exceeded: None,
            met_undeclared_key: false,
        }
    }

    /// A validator with the same settings, an empty cache and no steps spent.
    pub(crate) fn fresh(&self) -> Self {
        Self { step_limit: self.step_limit, ..Self::new(self.graph, self.check_formats, 0) }
    }

    /// Like [`fresh`](Self::fresh), but it checks `format` whatever the options say.
    pub(crate) fn checking_formats(&self) -> Self {
        Self { check_formats: true, ..self.fresh() }
    }

    /// Like [`fresh`](Self::fresh), but any string passes the constraints on strings.
    pub(crate) fn taking_any_string(&self) -> Self {
        Self { checks_strings: false, ..self.fresh() }
    }

    pub(crate) fn validate(&mut self, value: &Value) -> Result<(), Error> {
        if self.is_valid(value)? {
            return Ok(());
        }
        Err(Error::from_problems(ErrorCode::InvalidArguments, self.fresh().problems(value)))
    }

    pub(crate) fn is_valid(&mut self, value: &Value) -> Result<bool, Error> {
        let accepted = self.accepts(self.graph.root, value);
        self.exceeded
            .take()
            .map_or(Ok(accepted), |limit| Err(Error::new(ErrorCode::LimitExceeded, limit)))
    }

    /// What is wrong with the value: at least one problem, unless the value is valid.
    pub(crate) fn problems(mut self, value: &Value) -> Vec<Problem> {
        self.problems = Some(Vec::new());
        match (self.check(self.graph.root, value, &Path::Root, None), self.problems) {
            (false, Some(problems)) if !problems.is_empty() => problems,
            (false, _) => vec![Problem::new("", "the value does not satisfy the schema")],
            (true, _) => Vec::new(),
        }
    }

    /// Whether some object had a key that no keyword of its schema applied to. Only then can a
    /// valid value hide a misspelt key or a needless wrapper.
    pub(crate) fn met_undeclared_key(&self) -> bool {
        self.met_undeclared_key
    }

    pub(crate) fn step_limit(&self) -> usize {
        self.step_limit
    }

    /// The verdict, or `None` if a limit was hit.
    pub(crate) fn verdict(&mut self, id: NodeId, value: &Value) -> Option<bool> {
        let accepted = self.accepts(id, value);
        self.exceeded.is_none().then_some(accepted)
    }

    /// Why a subschema refuses the value, if it does.
    pub(crate) fn first_problem(&mut self, id: NodeId, value: &Value) -> Option<Problem> {
        let is_refused = self.verdict(id, value) == Some(false);
        is_refused.then(|| self.problems_with(id, value, &Path::Root))?.into_iter().next()
    }

    pub(crate) fn steps(&self) -> usize {
        self.steps
    }

    fn accepts(&mut self, id: NodeId, value: &Value) -> bool {
        self.attempt(id, value, None)
    }

    /// Tries a subschema that is allowed to fail. It records no problem, and marks children as
    /// covered only if it succeeds.
    fn attempt(&mut self, id: NodeId, value: &Value, covered: Covered<'_>) -> bool {
        let problems = self.problems.take();
        let mut own = covered.as_deref().cloned();
        let accepted = self.check(id, value, &Path::Root, own.as_mut());
        if let (true, Some(covered), Some(own)) = (accepted, covered, own) {
            *covered = own;
        }
        self.problems = problems;
        accepted
    }

    fn problems_with(&mut self, id: NodeId, value: &Value, path: &Path<'_>) -> Vec<Problem> {
        let outer = self.problems.replace(Vec::new());
        self.check(id, value, path, None);
        std::mem::replace(&mut self.problems, outer).unwrap_or_default()
    }

    fn check(&mut self, id: NodeId, value: &Value, path: &Path<'_>, covered: Covered<'_>) -> bool {
        if !self.spend(1) {
            return false;
        }
        let node = &self.graph[id];
        if !value.is_container() && node.logic.is_none() {
            return self.scalar_keywords(node, value, path);
        }
        if self.depth == limits::VALIDATION_NESTING {
            let limit = limits::VALIDATION_NESTING;
            return self
                .exceed(format!("validation exceeds the limit of {limit} nested subschemas"));
        }
        self.depth += 1;
        let accepted = self.keywords(node, value, path, covered);
        self.depth -= 1;
        accepted
    }

    fn keywords(
        &mut self,
        node: &Node,
        value: &Value,
        path: &Path<'_>,
        covered: Covered<'_>,
    ) -> bool {
        let mut accepted = self.scalar_keywords(node, value, path);
        let (children, unevaluated) = match &value.data {
            Data::Object(members) => {
                (members.len(), node.object.as_ref().and_then(|o| o.unevaluated))
            }
            Data::Array(items) => (items.len(), node.array.as_ref().and_then(|a| a.unevaluated)),
            _ => (0, None),
        };
        // `unevaluated*` sees what this node and its subschemas cover, and not what its siblings
        // do.
        let mut own = (unevaluated.is_some() || covered.is_some()).then(|| vec![false; children]);
        if let (true, Some(object), Some(_)) =
            (self.goes_on(accepted), &node.object, value.as_object())
        {
            accepted &= self.object(object, value, path, own.as_mut());
        }
        if let (true, Some(array), Some(items)) =
            (self.goes_on(accepted), &node.array, value.as_array())
        {
            accepted &= self.array(array, items, path, own.as_mut());
        }
        if let (true, Some(logic)) = (self.goes_on(accepted), &node.logic) {
            accepted &= self.logic(logic, value, path, own.as_mut());
        }
        if let (true, Some(schema), Some(own)) = (accepted, unevaluated, &mut own) {
            accepted = self.unevaluated(schema, value, path, own);
        }
        if let (Some(covered), Some(own)) = (covered, own) {
            covered.iter_mut().zip(own).for_each(|(covered, own)| *covered |= own);
        }
        accepted
    }

    /// Whether to keep looking, given the verdict so far.
    fn goes_on(&self, accepted: bool) -> bool {
        accepted || self.problems.as_ref().is_some_and(|found| found.len() < limits::PROBLEMS)
    }

    fn all<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut check: impl FnMut(&mut Self, T) -> bool,
    ) -> bool {
        let mut accepted = true;
        for item in items {
            accepted &= check(self, item);
            if !self.goes_on(accepted) {
                break;
            }
        }
        accepted
    }

    /// Records a problem. Always returns `false`, so that callers can return it as their verdict.
    fn refuse(&mut self, path: &Path<'_>, message: impl FnOnce() -> String) -> bool {
        self.refuse_with(|| Problem::new(path, message()))
    }

    fn refuse_with(&mut self, problem: impl FnOnce() -> Problem) -> bool {
        if self.problems.is_some() {
            self.record(problem());
        }
        false
    }

    fn record(&mut self, problem: Problem) {
        if let Some(problems) = &mut self.problems
            && problems.len() < limits::PROBLEMS
            && !problems.contains(&problem)
        {
            problems.push(problem);
        }
    }

    /// Counts steps of work, and tells whether validation may go on.
    fn spend(&mut self, steps: usize) -> bool {
        self.steps = self.steps.saturating_add(steps);
        self.exceeded.is_none()
            && (self.steps <= self.step_limit
                || self.exceed(self.graph.limits.message(Limit::ValidationSteps, "validation")))
    }

    fn exceed(&mut self, limit: String) -> bool {
        self.exceeded.get_or_insert(limit);
        false
    }
}
