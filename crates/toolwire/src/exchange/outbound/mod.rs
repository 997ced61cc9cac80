//! The way out: a client's request, rewritten for the provider by one pass after another.

mod changes;
mod choice;
mod demands;
mod destination;
mod expecting;
mod history;
mod output;
mod prompt;
mod settings;
mod state;
mod tools;
mod translate;

use super::provider_error::sent_tools;
use super::{Asked, Expected, Gateway, Report};
use crate::api::common::tools::read::tool_list;
use crate::api::{Api, Route};
use crate::conversation::{
    Cause, Failure, Mode, Node, OutputFormat, Part, Request, ToolList, Turn,
};
use crate::diagnostics::{ChangeCode, Error, ErrorCode};
use crate::facade::{Output, too_many};
use crate::json::{Strictness, Value, parse_verbatim};
use crate::limits;
use crate::targets::{Feature, Withholding};
use crate::util::Text;
pub(super) use changes::Changes;
pub(super) use demands::fit;
use destination::Destination;
pub(super) use history::{Recipient, mend};
pub(super) use tools::{Cache, Toolset, lower_deferred};
pub(super) use translate::{MADE_ID, convert_history};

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
    pub(super) asked: Asked,
}

/// Why a request is not rewritten.
pub(super) struct Obstacle {
    pub(super) error: Error,
    /// The answer for the client, where its request must not go on as it is.
    pub(super) refusal: Option<Box<Failure>>,
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self { error, refusal: None }
    }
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
        let (given, asked_for) = (request.json.clone(), request.model.clone());
        let (mut report, mut changes) =
            (Report::new(Some(to.client)), Changes::new(to.client.model()?));
        report.target = Some(to.target().name().to_owned());
        report.upstream_api = to.is_translated().then_some(to.api);
        request.model = self.gateway.upstream_model.clone().unwrap_or(request.model);
        report.model =
            (!request.model.is_empty()).then(|| format!("{:.200}", request.model.as_str()));
        let translation = match to.is_translated() {
            true => Some(translate::begin(&mut request, self, &to, &mut changes)?.into()),
            false => None,
        };
        settings::fit(&mut request, &to, &mut changes);
        let mut expected = Expected::new(&request, &to, self.withholding);
        expected.model =
            (to.is_translated() || asked_for != request.model).then(|| Text::copy(&asked_for));
        expected.translation = translation;

        let has_calls = request.parts().any(|part| matches!(part, Part::Call(_) | Part::Result(_)));
        let is_about_tools = has_calls || request.tool_lists().next().is_some();
        let tools = tools::compile(&mut request, &to, &mut changes)?;
        check_tools(&request, tools.as_deref(), &to, &mut report)?;
        report.had_too_many =
            to.demands().most_tools.is_some_and(|most| tools::count_shown(&request, &to) > most);
        let compiled = tools.as_ref().map(|tools| &*tools.compiled);
        if to.is_translated() {
            convert_history(&mut request, compiled, to.recipient(), &mut changes)?;
        } else {
            state::drop_envelopes(&mut request, &mut changes);
            mend(&mut request, compiled, to.recipient(), &mut changes);
        }
        request.turns.extend_from_slice(hidden);
        if let Some((hiding, compiled)) =
            tools.as_ref().and_then(|tools| tools.hiding.as_ref()).zip(compiled)
        {
            report.bar_to_search = expected.bar_to_hidden_attempts;
            expected.has_search = report.bar_to_search.is_none();
            if expected.has_search {
                report.hidden_tools = hiding.apply(&mut request, compiled);
            }
        }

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
        output::describe(&mut request, output.as_ref(), &to);
        if is_about_tools || to.is_translated() {
            fit(&mut request, to.recipient(), &mut changes);
        }

        report.errors.extend(too_many(tools::count_shown(&request, &to), to.target()));
        report.sent_tools = sent_tools(&request).into();
        let written = to.write(&request, is_about_tools);
        given.check_read_whole().map_err(Error::from)?;
        (report.changes, report.left_out) = (changes.list, changes.left_out);
        expected.is_output_in_words = !matches!(request.output, Some(OutputFormat::Schema(_)));
        if !to.is_translated() {
            expected.echoes = expecting::echoes(&given, &written, tools.as_deref(), to.format);
        }
        expected.offer(tools.clone(), output.clone(), &choice);
        (report.tools, report.output_schema) = (tools, output);
        let asked = Asked {
            api: to.api,
            model: request.model.to_string(),
            is_streamed: request.is_streamed,
            loosens_binding: request.extras.loosens_binding,
        };
        let body = (!written.is(&given)).then(|| self.bytes_of(&written));
        Ok(Rewritten { body, expected, report, asked })
    }

    fn bytes_of(&self, written: &Value) -> Vec<u8> {
        let mut body = String::with_capacity(self.text.len() + self.text.len() / 8);
        written.copy_to(&mut body);
        body.into_bytes()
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
        let named = gateway.upstream_api.unwrap_or(route.api);
        let provider = gateway.provider(named, gateway.upstream_model.as_ref().unwrap_or(&model));
        let api = match gateway.upstream_api {
            Some(own) if own != Api::MOST_KNOWN => own,
            _ => named.as_spoken_by(provider.target.api()),
        };
        let client = route.api.as_spoken_by(api);
        let mut request = Request { model, ..client.model()?.read(json) };
        request.is_streamed = route.is_streamed().unwrap_or(request.is_streamed);
        if request.storage.answers_later {
            let message =
                "a background answer is fetched without its tools, so it cannot be restored";
            return Err(Error::new(ErrorCode::Unsupported, message));
        }
        Ok((Destination { gateway, client, api, format: api.model()?, provider }, request))
    }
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
                refusal: Some(refusal.into()),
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
    let mut forcing = demands.forcing(request.thinking).unwrap_or(to.target().forcing());
    if to.is_translated() {
        forcing = choice::fit_to_api(request, forcing, to.format, changes);
    }
    if choice::put_into_words(request, forcing) {
        changes.note_at(ChangeCode::ChoiceInWords, String::new());
    }
    if may_call
        && demands.refuses(Feature::OutputBesideTools)
        && let Some(words) = output::take_as_words(request, output)
    {
        request.instruct(&words);
        changes.note_at(ChangeCode::OutputInWords, String::new());
    }
    if has_calls
        && !request.tool_lists().any(ToolList::has_tools)
        && demands.refuses(Feature::CallsWithoutTools)
    {
        request.turns = prompt::as_text(std::mem::take(&mut request.turns));
        changes.note_at(ChangeCode::CallsAsText, String::new());
    }
}
