//! The way out: a client's request, edited in place for the provider.

mod cache;
mod choice;
mod declaration;
pub(super) mod fields;
mod output;
mod route;
mod toolset;

use std::sync::Arc;

use super::dialect::Dialect;
use super::history::Mender;
use super::names::{Names, SourceName};
use super::prompt::Prompt;
use super::{Gateway, Report};
use crate::diagnostics::{Change, ChangeCode, Error, ErrorCode};
use crate::facade::Output;
use crate::json::{Strictness, Value, parse_within};
use crate::limits::{self, Limit};
use crate::options::Options;
use crate::text_calls::{Offered, Promoter};
use crate::util::Text;
pub(super) use cache::Cache;
pub(super) use choice::{Choice, Mode};
pub(super) use route::Route;
pub(super) use toolset::Toolset;

pub(super) struct Rewritten {
    /// `None` if nothing had to change.
    pub(super) body: Option<String>,
    pub(super) asked: Asked,
    pub(super) report: Report,
}

/// What the answer's rewriter must know of the request.
pub(super) struct Asked {
    pub(super) dialect: Dialect,
    pub(super) is_streamed: bool,
    pub(super) tools: Option<Arc<Toolset>>,
    /// Whether the model may have tools whose names the request does not tell.
    pub(super) has_unseen_tools: bool,
    /// The tools that the answer's text may call. It is searched for them even if calls in text are
    /// not read, so that the user can be told.
    pub(super) offered: Option<Arc<Offered>>,
    pub(super) reads_text_calls: bool,
    /// Whether the tools are offered by prompt.
    pub(super) is_prompted: bool,
    /// Whether the prompt demands a call, which no server enforces.
    pub(super) must_call: bool,
    /// How many entries the history has.
    turn: usize,
    pub(super) output: Option<Output>,
    /// The client's own value of each field that was changed and that the answer repeats.
    pub(super) echoes: Vec<(&'static str, Value)>,
}

impl Asked {
    /// What reads the calls in the text of the attempt with this number.
    pub(super) fn promoter(&self, attempt: usize) -> Option<Promoter> {
        let offered = self.offered.clone().filter(|_| self.reads_text_calls)?;
        Promoter::new(self.dialect.api, offered, self.turn + attempt)
    }
}

pub(super) fn rewrite(gateway: &Gateway, route: &Route, body: &[u8]) -> Result<Rewritten, Error> {
    let text = decode(body)?;
    let original = read(&text, &gateway.options)?;
    let model = route.model(&original);
    let provider = gateway.provider(route.api, model);
    let dialect = route.dialect_for(&provider.target);
    check_foreground(&original, dialect)?;
    let mut report = Report::new(Some(dialect.api));
    report.target = Some(provider.target.name().to_owned());

    let lists = toolset::lists(&original, dialect);
    let tools =
        (!lists.is_empty()).then(|| gateway.cache.get(&lists, &text, dialect, &provider, gateway));
    if let Some(tools) = &tools {
        tools.check_choice(&Choice::of(&original, &dialect.request.choice))?;
    }
    let no_names = Names::new(toolset::keeps_namespaces(dialect, &provider.target));
    let names = tools.as_ref().map_or(&no_names, |tools| &tools.names);
    let mut request =
        tools.as_ref().map_or_else(|| original.clone(), |tools| tools.put_into(&original));
    request = with_wire_names(request, dialect, names);
    request =
        Mender::new(dialect, &provider.target, model, names, &mut report.changes).mend(&request);

    let output = output::compile(&mut request, dialect, &provider, &gateway.options);
    let output = output.map_err(|error| report.errors.push(error)).ok().flatten();
    (report.tools, report.output_schema) = (tools.clone(), output.clone());

    let (choice, is_prompted) =
        (Choice::of(&request, &dialect.request.choice), gateway.prompts_tools);
    if is_prompted {
        let prompt = Prompt {
            dialect,
            target: &provider.target,
            options: &gateway.options,
            choice: &choice,
        };
        request = prompt.apply(&request, tools.as_deref(), output.as_ref());
    }
    let forcing = provider.target.forcing();
    let is_choice_in_words = !is_prompted && choice.exceeds(forcing);
    if is_choice_in_words {
        request = choice.put_into_words(request, forcing, dialect);
        report.changes.push(Change {
            code: ChangeCode::ChoiceInWords,
            tool: None,
            path: String::new(),
            detail: String::new(),
        });
    }

    let echoes = echoes(&original, &request, dialect, tools.as_deref());
    let body = (!request.is(&original)).then(|| {
        let mut body = String::with_capacity(text.len() + text.len() / 4);
        request.write_over(&original, &text, &mut body);
        body
    });
    let offered = tools
        .as_ref()
        .filter(|_| choice.mode != Mode::Forbidden)
        .map(|tools| Arc::new(tools.offered(&choice)));
    let asked = Asked {
        dialect,
        is_streamed: route.is_streamed(&original),
        has_unseen_tools: !is_prompted && has_unseen_tools(&original, dialect, tools.as_deref()),
        must_call: (is_prompted || is_choice_in_words)
            && offered.is_some()
            && choice.mode == Mode::Required,
        tools,
        offered,
        reads_text_calls: gateway.reads_text_calls || is_prompted,
        is_prompted,
        turn: original[dialect.history.key].items().len(),
        output,
        echoes,
    };
    Ok(Rewritten { body, asked, report })
}

fn check_foreground(request: &Value, dialect: Dialect) -> Result<(), Error> {
    if dialect.request.background.is_some_and(|key| request[key].as_bool() == Some(true)) {
        let message = "a background answer is fetched without its tools, so it cannot be restored";
        return Err(Error::new(ErrorCode::Unsupported, message));
    }
    Ok(())
}

fn has_unseen_tools(request: &Value, dialect: Dialect, tools: Option<&Toolset>) -> bool {
    tools.is_some_and(|tools| tools.has_nameless)
        || dialect.request.stored_tools.is_some_and(|key| !request[key].is_null())
}

pub(super) fn decode(body: &[u8]) -> Result<Text, Error> {
    limits::check_size(body)?;
    let text = str::from_utf8(body)
        .map_err(|error| Error::new(ErrorCode::InvalidEncoding, error.to_string()))?;
    Ok(Text::copy(text.trim_start_matches('\u{FEFF}')))
}

/// A key may be repeated, since providers take that.
pub(super) fn read(text: &Text, options: &Options) -> Result<Value, Error> {
    let limits = options.limits.with(Limit::Values, usize::MAX);
    let request =
        parse_within(text, Strictness::File, &limits).map_err(|error| error.in_text(text))?;
    let is_object = request.as_object().is_some();
    is_object
        .then_some(request)
        .ok_or_else(|| Error::new(ErrorCode::UnsupportedSource, "the request is no JSON object"))
}

/// A copy of a part of the request that does not keep the whole request in memory.
fn detached(value: &Value) -> Value {
    let text = Text::from(value.to_string());
    let limits = Options::for_own_values().limits;
    parse_within(&text, Strictness::File, &limits).unwrap_or_else(|_| value.clone())
}

/// Renames the tools that `tool_choice` and its kin name.
fn with_wire_names(request: Value, dialect: Dialect, names: &Names) -> Value {
    dialect.request.tool_names.iter().fold(request, |request, (path, key)| {
        request.mapped(path, |holder| {
            let source = holder
                .at_path(key)
                .as_str()
                .map(|name| SourceName::new(holder["namespace"].as_str(), name));
            match source.as_ref().and_then(|source| names.meant(source)) {
                Some(offer) if !key.is_empty() => names.put(holder, key, offer.wire_name.clone()),
                Some(offer) if offer.wire_name != holder.text() => offer.wire_name.clone().into(),
                _ => holder.clone(),
            }
        })
    })
}

fn echoes(
    original: &Value,
    request: &Value,
    dialect: Dialect,
    tools: Option<&Toolset>,
) -> Vec<(&'static str, Value)> {
    let changed = dialect
        .answer
        .echoes
        .iter()
        .filter(|path| !request.at_path(path).is(original.at_path(path)));
    let own = |path: &'static str| tools.and_then(|tools| tools.source_at(path));
    changed
        .map(|&path| (path, own(path).unwrap_or_else(|| detached(original.at_path(path)))))
        .collect()
}
