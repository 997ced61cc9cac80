//! `toolwire probe`.

use std::env;
use std::time::Duration;

use toolwire::Target;
use toolwire::adapters::inert;
use toolwire::adapters::probe::{Comparison, Probe};
use toolwire_probe::{Http, Route, today};

use super::print;
use crate::args::ProbeArgs;
use crate::failure::{Failure, Status, say};
use crate::input::load_target;
use crate::server::Values;

/// A provider's own variable is never read unasked, since its key would go to whatever the URL is.
const USUAL_KEY_VARIABLE: &str = "TOOLWIRE_API_KEY";

pub(crate) fn probe(args: &ProbeArgs) -> Result<Status, Failure> {
    let target = args.target.as_deref().map(load_target).transpose()?;
    let target = target.map(|target| target.with_model(&args.model));
    let api = match (&args.api, &target) {
        (Some(api), _) => api.parse()?,
        (None, Some(target)) => target.api(),
        (None, None) => return Err(Failure::usage("say which API to ask through, with --api")),
    };
    let mut probe = Probe::new(api, &args.model, args.strict)?;
    if let Some(target) = &target {
        probe = probe.in_modes_of(target);
    }
    let (key, headers) =
        (key(args.key_env.as_deref())?, Values::default().pairs(&args.header, ':')?);
    let route = Route::new(&args.upstream, &probe.address(), key.as_deref(), &headers);
    let route = route.map_err(Failure::usage)?;

    let ((least, most), host) = (probe.request_counts(), route.host().to_owned());
    say(format_args!(
        "sending {least} small requests if all is taken, and at most {most}, to {route}"
    ));
    if key.is_none() && headers.is_empty() {
        say(format_args!(
            "no key is sent: {USUAL_KEY_VARIABLE} is not set, and there is no --key-env"
        ));
    }
    let http = Http::new(route, Duration::from_secs(args.timeout.into()), say);
    let findings = probe.run(&mut http.map_err(|why| Failure::new("io", why))?)?;

    findings.unanswered().iter().for_each(|question| say(format_args!("no answer for {question}")));
    match &target {
        Some(target) => report(&findings.compare(target), target),
        None => {
            print(findings.file(&host, &today()).trim_end())?;
            Ok(Status::unless(!findings.is_complete()))
        }
    }
}

fn key(variable: Option<&str>) -> Result<Option<String>, Failure> {
    let key = env::var(variable.unwrap_or(USUAL_KEY_VARIABLE)).ok();
    match key.map(|key| key.trim().to_owned()).filter(|key| !key.is_empty()) {
        // The name is not quoted, since someone may have given the key itself.
        None if variable.is_some() => {
            Err(Failure::usage("the variable that --key-env names is not set, or is empty"))
        }
        key => Ok(key),
    }
}

fn report(comparison: &Comparison, target: &Target) -> Result<Status, Failure> {
    let Comparison { differences, precautions, is_incomplete, .. } = comparison;
    if !precautions.is_empty() {
        let (name, all) = (target.name(), precautions.join(", "));
        say(format_args!("taken here, and avoided by {name} only as a precaution: {all}"));
    }
    differences.iter().try_for_each(|line| print(inert(line)))?;
    match differences.len() {
        0 if *is_incomplete => {
            let message = "no difference was found, but some questions got no answer";
            return Err(Failure::new("provider-error", message));
        }
        0 => say(format_args!("no difference from {}", target.name())),
        _ => {}
    }
    Ok(Status::unless(!differences.is_empty()))
}
