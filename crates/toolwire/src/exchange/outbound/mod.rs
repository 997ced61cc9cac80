//! The way out: a client's request, rewritten for the provider by one pass after another.

mod choice;
mod history;
mod output;
mod prompt;
mod tools;

use super::{Expected, Gateway, Report};
use crate::api::{Api, ModelApi, Route};
use crate::conversation::{Mode, Node, Part, Request, Turn};
use crate::diagnostics::{Change, ChangeCode, Error, ErrorCode};
use crate::json::{Strictness, Value, parse_verbatim};
use crate::limits;
use crate::targets::{Provider, Target};
use crate::util::Text;
pub(super) use history::Mender;
pub(super) use tools::{Cache, Toolset};

/// A client's request as it came, from which each attempt is written.
pub(super) struct Original {
    gateway: Gateway,
    route: Route,
    text: Text,
}

/// One attempt's request.
pub(super) struct Rewritten {
    /// `None` if nothing had to change.
    pub(super) body: Option<Vec<u8>>,
    pub(super) expected: Expected,
    pub(super) report: Report,
}

/// Where a request goes, which every pass needs to know.
struct Destination<'a> {
    gateway: &'a Gateway,
    api: Api,
    format: &'static dyn ModelApi,
    provider: Provider,
}

impl Original {
    pub(super) fn new(gateway: &Gateway, route: Route, body: &[u8]) -> Result<Self, Error> {
        limits::check_size(body)?;
        let text = str::from_utf8(body)
            .map_err(|error| Error::new(ErrorCode::InvalidEncoding, error.to_string()))?;
        Ok(Self {
            gateway: gateway.clone(),
            route,
            text: Text::copy(text.trim_start_matches('\u{FEFF}')),
        })
    }

    /// `hidden` has the turns of earlier attempts, which are in the wire's form already.
    pub(super) fn rewrite(&self, hidden: &[Node<Turn>]) -> Result<Rewritten, Error> {
        let (to, mut request) = self.read()?;
        let mut report = Report::new(Some(to.api));
        report.target = Some(to.target().name().to_owned());
        let mut expected = Expected::new(&request, to.format, to.gateway);

        let tools = tools::compile(&mut request, &to)?;
        let compiled = tools.as_ref().map(|tools| &*tools.compiled);
        Mender::new(to.api, to.format, to.target(), compiled, to.keeps_namespaces())
            .mend(&mut request, &mut report.changes);
        request.turns.extend_from_slice(hidden);
        let output = output::compile(&mut request, &to).unwrap_or_else(|error| {
            report.errors.push(error);
            None
        });

        let choice = request.choice.clone();
        if to.gateway.prompts_tools {
            prompt::apply(&mut request, compiled, output.as_ref(), &to);
        } else if choice::put_into_words(&mut request, to.target().forcing()) {
            report.changes.push(change(ChangeCode::ChoiceInWords, String::new()));
        }

        let written = to.format.write(&request);
        request.json.check_read_whole()?;
        expected.must_call =
            choice.mode == Mode::Required && request.choice != choice && tools.is_some();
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
        let Self { gateway, route, text } = self;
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

    /// Without namespaces, a tool's own is joined to its name.
    fn keeps_namespaces(&self) -> bool {
        !self.gateway.prompts_tools
            && self.api.layout().has_namespaces()
            && self.target().history().namespaces
    }
}

impl Expected {
    fn new(request: &Request, format: &'static dyn ModelApi, gateway: &Gateway) -> Self {
        let Request { storage, thinking, is_streamed, .. } = *request;
        let breaks_conversation = storage.keeps_attempts
            || (is_streamed && storage.keeps_answer)
            || thinking.is_on == Some(true)
            || request.parts().any(Part::is_bound);
        Self {
            format,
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

fn change(code: ChangeCode, path: String) -> Change {
    Change { code, tool: None, path, detail: String::new() }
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
