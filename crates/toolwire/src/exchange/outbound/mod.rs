//! The way out: a client's request, rewritten for the provider by one pass after another.

mod changes;
mod choice;
mod demands;
mod history;
mod output;
mod prompt;
mod tools;

use super::{Expected, Gateway, Report};
use crate::api::common::tools::read::tool_list;
use crate::api::{Api, ModelApi, Route};
use crate::conversation::{
    Cause, Failure, Mode, Node, OutputFormat, Part, Request, Role, StandIn, ToolList, Turn,
};
use crate::diagnostics::{ChangeCode, Error, ErrorCode};
use crate::facade::Output;
use crate::json::{Strictness, Value, parse_verbatim};
use crate::limits;
use crate::targets::{Demands, Feature, Provider, Target, Withholding};
use crate::util::Text;
pub(super) use changes::Changes;
use demands::fit;
pub(super) use history::{Recipient, mend};
pub(super) use tools::{Cache, Toolset};

/// A model that is cut off every time would keep a loop going for ever. So after this many stand-ins in a
/// row, the client gets text.
const MOST_STAND_INS: usize = 3;

/// A client's request as it came, from which each attempt is written.
pub(super) struct Original {
    gateway: Gateway,
    route: Route,
    withholding: Withholding,
    text: Text,
}

/// One attempt's request.
pub(super) struct Rewritten {
    /// `None` if nothing had to change.
    pub(super) body: Option<Vec<u8>>,
    pub(super) expected: Expected,
    pub(super) report: Report,
}

/// Why a request is not rewritten.
pub(super) struct Obstacle {
    pub(super) error: Error,
    /// The answer for the client, where its request must not go on as it is.
    pub(super) refusal: Option<Failure>,
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self { error, refusal: None }
    }
}

/// Where a request goes, which every pass needs to know.
struct Destination<'a> {
    gateway: &'a Gateway,
    api: Api,
    format: &'static dyn ModelApi,
    provider: Provider,
}

impl Original {
    pub(super) fn new(
        gateway: &Gateway,
        route: Route,
        user_agent: &str,
        body: &[u8],
    ) -> Result<Self, Error> {
        limits::check_size(body)?;
        let text = str::from_utf8(body)
            .map_err(|error| Error::new(ErrorCode::InvalidEncoding, error.to_string()))?;
        Ok(Self {
            gateway: gateway.clone(),
            route,
            withholding: Withholding::for_client(user_agent),
            text: Text::copy(text.trim_start_matches('\u{FEFF}')),
        })
    }

    /// `hidden` has the turns of earlier attempts, which are in the wire's form already.
    pub(super) fn rewrite(&self, hidden: &[Node<Turn>]) -> Result<Rewritten, Obstacle> {
        let (to, mut request) = self.read()?;
        let (mut report, mut changes) = (Report::new(Some(to.api)), Changes::new(to.format));
        report.target = Some(to.target().name().to_owned());
        let mut expected = Expected::new(&request, &to, self.withholding);
        let has_calls = request.parts().any(|part| matches!(part, Part::Call(_) | Part::Result(_)));
        let is_about_tools = has_calls || request.tool_lists().next().is_some();

        let tools = tools::compile(&mut request, &to)?;
        check_tools(&request, tools.as_deref(), &to, &mut report)?;
        let compiled = tools.as_ref().map(|tools| &*tools.compiled);
        mend(&mut request, compiled, to.recipient(), &mut changes);
        request.turns.extend_from_slice(hidden);
        let output = output::compile(&mut request, &to).unwrap_or_else(|error| {
            report.errors.push(error);
            None
        });

        let choice = request.choice.clone();
        if to.gateway.prompts_tools {
            prompt::apply(&mut request, compiled, output.as_ref(), &to);
        } else {
            put_into_words(&mut request, output.as_ref(), has_calls, &to, &mut changes);
        }
        output::describe(&mut request, output.as_ref());
        if is_about_tools {
            fit(&mut request, to.recipient(), &mut changes);
        }

        let mut written = to.format.write(&request);
        if is_about_tools && to.demands().refuses(Feature::EmptyLists) {
            written = to.format.without_empty_lists(written);
        }
        request.json.check_read_whole().map_err(Error::from)?;
        report.changes = changes.list;
        expected.is_output_in_words = !matches!(request.output, Some(OutputFormat::Schema(_)));
        expected.echoes = echoes(&request.json, &written, tools.as_deref(), to.format);
        expected.offer(tools.clone(), output.clone(), &choice);
        (report.tools, report.output_schema) = (tools, output);
        let body = (!written.is(&request.json)).then(|| {
            let mut body = String::with_capacity(self.text.len() + self.text.len() / 8);
            written.copy_to(&mut body);
            body.into_bytes()
        });
        Ok(Rewritten { body, expected, report })
    }

    fn read(&self) -> Result<(Destination<'_>, Request), Error> {
        let Self { gateway, route, text, .. } = self;
        let values = parse_verbatim(text, Strictness::File).map_err(|error| error.in_text(text))?;
        let json = match &values[..] {
            [only] if only.is_object() => only,
            _ => {
                return Err(Error::new(
                    ErrorCode::UnsupportedSource,
                    "the request is no JSON object",
                ));
            }
        };
        if !route.fits(json) {
            return Err(Error::new(
                ErrorCode::Unsupported,
                "the request is in no API that is known",
            ));
        }
        let model = route.model(json);
        let provider = gateway.provider(route.api, &model);
        let api = route.api_for(provider.target.api());
        let format = api.model()?;
        let mut request = Request { model, ..format.read(json) };
        request.is_streamed = route.is_streamed().unwrap_or(request.is_streamed);
        if request.storage.answers_later {
            let message =
                "a background answer is fetched without its tools, so it cannot be restored";
            return Err(Error::new(ErrorCode::Unsupported, message));
        }
        Ok((Destination { gateway, api, format, provider }, request))
    }
}

impl Destination<'_> {
    fn target(&self) -> &Target {
        &self.provider.target
    }

    fn demands(&self) -> &Demands {
        self.provider.demands(self.api)
    }

    fn recipient(&self) -> Recipient<'_> {
        Recipient {
            api: self.api,
            rules: self.format.rules(),
            target: self.target(),
            demands: self.demands(),
            keeps_namespaces: self.keeps_namespaces(),
            keeps_free_text: self.keeps_free_text(),
        }
    }

    fn keeps_free_text(&self) -> bool {
        !self.gateway.prompts_tools && !self.demands().refuses(Feature::FreeTextTools)
    }

    /// Without namespaces, a tool's own is joined to its name.
    fn keeps_namespaces(&self) -> bool {
        !self.gateway.prompts_tools
            && self.api.layout().has_namespaces()
            && self.target().history().namespaces
    }
}

impl Expected {
    fn new(request: &Request, to: &Destination<'_>, withholding: Withholding) -> Self {
        let (Request { storage, thinking, is_streamed, .. }, gateway) = (request, to.gateway);
        let is_streamed = *is_streamed;
        // A router's target may not be that of its model.
        let binds = |target: &Target| target.demands(to.api).refuses(Feature::MovedReasoning);
        let binds_reasoning = gateway.retries > 0
            && (binds(to.target()) || binds(&Target::for_model(&request.model)));
        let breaks_conversation = storage.keeps_attempts
            || (is_streamed && storage.keeps_answer)
            || (binds_reasoning && thinking.is_on == Some(true));
        Self {
            format: to.format,
            withholding: if stand_ins_in_a_row(request) < MOST_STAND_INS {
                withholding
            } else {
                Withholding::Text
            },
            streamed_tools: gateway.streamed_tools.clone(),
            binds_reasoning,
            is_output_in_words: false,
            is_streamed,
            has_unseen_tools: !gateway.prompts_tools && storage.has_tools,
            reads_text_calls: gateway.reads_text_calls || gateway.prompts_tools,
            is_prompted: gateway.prompts_tools,
            allows_hidden_attempts: !breaks_conversation,
            turn_count: request.turns.len(),
            tools: None,
            offered: None,
            must_call: false,
            output: None,
            echoes: Vec::new(),
        }
    }
}

/// How many of the model's last answers have had only stand-ins for calls.
fn stand_ins_in_a_row(request: &Request) -> usize {
    let answers = request
        .turns
        .chunk_by(|one, other| (one.role == Role::Model) == (other.role == Role::Model));
    let is_withheld = |turns: &&[Node<Turn>]| {
        let mut calls = turns.iter().flat_map(|turn| turn.calls()).peekable();
        calls.peek().is_some() && calls.all(|call| StandIn::of(call).is_some())
    };
    answers.rev().filter(|turns| turns[0].role == Role::Model).take_while(is_withheld).count()
}

/// Notes tools that cannot be read, and refuses those whose later calls could not be restored.
fn check_tools(
    request: &Request,
    tools: Option<&Toolset>,
    to: &Destination<'_>,
    report: &mut Report,
) -> Result<(), Obstacle> {
    match tools {
        None if tool_list(&request.json).is_some_and(|list| !list.is_empty()) => {
            report.errors.push(Error::new(
                ErrorCode::ForeignTool,
                "the tools stand where another API has them",
            ));
        }
        Some(tools)
            if request.storage.keeps_tools
                && (to.gateway.prompts_tools || !tools.is_verbatim()) =>
        {
            let message = "later requests of a thread lack its tools, so their calls could not be restored; send the whole history";
            let refusal = Failure { cause: Some(Cause::Stored), ..Failure::new(400, message) };
            return Err(Obstacle {
                error: Error::new(ErrorCode::Unsupported, message),
                refusal: Some(refusal),
            });
        }
        _ => {}
    }
    Ok(())
}

/// Says in words what the target refuses in this combination.
fn put_into_words(
    request: &mut Request,
    output: Option<&Output>,
    has_calls: bool,
    to: &Destination<'_>,
    changes: &mut Changes,
) {
    let (demands, has_tools) = (to.demands(), request.tool_lists().any(ToolList::has_tools));
    let may_call = has_tools && request.choice.mode != Mode::Forbidden;
    if choice::put_into_words(
        request,
        demands.forcing(request.thinking).unwrap_or(to.target().forcing()),
    ) {
        changes.note_at(ChangeCode::ChoiceInWords, String::new());
    }
    if may_call
        && demands.refuses(Feature::OutputBesideTools)
        && let Some(words) = output::take_as_words(request, output)
    {
        request.instruct(&words);
        changes.note_at(ChangeCode::OutputInWords, String::new());
    }
    if has_calls && !has_tools && demands.refuses(Feature::CallsWithoutTools) {
        request.turns = prompt::as_text(std::mem::take(&mut request.turns));
        changes.note_at(ChangeCode::CallsAsText, String::new());
    }
}

/// The client's own value of each field that was changed and that the answer repeats.
fn echoes(
    own: &Value,
    sent: &Value,
    tools: Option<&Toolset>,
    format: &dyn ModelApi,
) -> Vec<(&'static str, Value)> {
    let (paths, _) = format.answer_layout().echoes;
    let changed = paths.iter().filter(|path| !sent.at_path(path).is(own.at_path(path)));
    // The cache has the tools already, and many streams may be open at once.
    let cached = |path| tools?.source_at(path);
    changed
        .map(|&path| (path, cached(path).unwrap_or_else(|| own.at_path(path).detached())))
        .collect()
}
