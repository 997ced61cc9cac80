//! `toolwire serve`.

use std::path::{Path, absolute};
use std::time::Duration;

use toolwire::adapters::{choose_target, gateway_target};
use toolwire::{Gateway, Target};
use toolwire_gateway::{Settings, recording};
use toolwire_http::LineFile;

use crate::args::{GatewayArgs, ServeArgs, TargetArgs};
use crate::failure::{Failure, Status};
use crate::input::load_target;
use crate::launch::Launch;

/// `options` has the words for its gateway's arguments.
pub(crate) fn serve(args: ServeArgs, options: Vec<String>) -> Result<Status, Failure> {
    let target = named_target(&args.gateway)?;
    let record = args.record.as_deref().map(|path| open_recording(path, args.log.as_deref()));
    let is_built_in =
        args.gateway.wire.target.target.as_deref().is_some_and(|name| Target::named(name).is_ok());
    let target_file = target.as_ref().filter(|_| !is_built_in).map(|own| own.file().to_owned());
    let settings = Settings {
        gateway: gateway(&args.gateway, target, &args.upstream)?,
        recording: record.transpose()?.map(|file| recording::Settings {
            file,
            options,
            target_file,
        }),
        upstream: args.upstream,
        listen: args.listen,
        allowed_hosts: args.allow_host,
        allowed_origins: args.allow_origin,
        max_body_bytes: args.max_body_bytes,
        keep_alive: Duration::from_secs(args.keep_alive.into()),
        log: args.log.as_deref().map(super::open_log).transpose()?,
    };
    if let Some((program, arguments)) = args.client.split_first() {
        let launch = Launch {
            program,
            arguments,
            key_variable: args.key_env.as_deref(),
            upstream_api: args.gateway.upstream_api,
            upstream_model: args.gateway.upstream_model.as_deref(),
        };
        return launch.run(settings);
    }
    settings.serve().map_err(|error| Failure::new(error.code, error))?;
    Ok(Status::Done)
}

/// `target` stands for what `-t` names.
pub(super) fn gateway(
    args: &GatewayArgs,
    target: Option<Target>,
    upstream: &str,
) -> Result<Gateway, Failure> {
    let options = args.checks.apply(args.wire.options(&args.limits));
    let mut gateway = Gateway::new()
        .options(&options)
        .retries(args.retries)
        .unwrap_items(args.unwrap_items)
        .text_calls(args.text_calls)
        .prompt_tools(args.prompt_tools)
        .streamed_tools(&args.stream_tool)
        .kept_tools(&args.keep_tool)
        .thinking(!args.no_thinking)
        .max_held_bytes(args.max_held_bytes);
    if let Some(api) = args.upstream_api {
        gateway = gateway.upstream_api(api)?;
    }
    if let Some(model) = &args.upstream_model {
        gateway = gateway.upstream_model(model);
    }
    if let Some(tokens) = args.max_output_tokens {
        gateway = gateway.max_output_tokens(tokens as usize);
    }
    if let Some(count) = args.max_tools {
        gateway = gateway.max_tools(count as usize);
    }
    let TargetArgs { provider, model, .. } = &args.wire.target;
    // The upstream is the provider, unless it only stands in front of one.
    choose_target(provider.as_deref(), "")?;
    let provider = provider.as_deref().unwrap_or(upstream);
    gateway = match (target, model) {
        (Some(target), Some(model)) => gateway.target(&target.with_model(model)),
        (Some(target), None) => gateway.target(&target),
        (None, Some(model)) => gateway.target(&gateway_target(provider, model)),
        (None, None) => gateway.host(provider),
    };
    Ok(gateway)
}

/// The target that `-t` names.
pub(super) fn named_target(args: &GatewayArgs) -> Result<Option<Target>, Failure> {
    args.wire.target.target.as_deref().map(load_target).transpose()
}

fn open_recording(path: &Path, log: Option<&Path>) -> Result<LineFile, Failure> {
    if log.is_some_and(|log| absolute(log).ok() == absolute(path).ok()) {
        return Err(Failure::usage("--log and --record name one file; give each its own"));
    }
    // It holds prompts, so only its owner may read it.
    LineFile::open_private(path).map_err(|error| Failure::io(path.display(), &error))
}
