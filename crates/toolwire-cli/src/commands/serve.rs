//! `toolwire serve`.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use toolwire::Gateway;
use toolwire::adapters::{choose_target, gateway_target};
use toolwire_gateway::{Settings, recording};

use crate::args::{GatewayArgs, ServeArgs, TargetArgs};
use crate::failure::{Failure, Status};
use crate::launch::Launch;

/// `options` has the words for its gateway's arguments.
pub(crate) fn serve(args: ServeArgs, options: Vec<String>) -> Result<Status, Failure> {
    let record = args.record.as_deref().map(open_recording);
    let settings = Settings {
        gateway: gateway(&args.gateway, &args.upstream)?,
        recording: record.transpose()?.map(|file| recording::Settings { file, options }),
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

pub(super) fn gateway(args: &GatewayArgs, upstream: &str) -> Result<Gateway, Failure> {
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
    let TargetArgs { target, provider, model } = &args.wire.target;
    // The upstream is the provider, unless it only stands in front of one.
    choose_target(provider.as_deref(), "")?;
    let provider = provider.as_deref().unwrap_or(upstream);
    gateway = match (target, model) {
        (Some(_), _) => gateway.target(&args.wire.target.required()?),
        (None, Some(model)) => gateway.target(&gateway_target(provider, model)),
        (None, None) => gateway.host(provider),
    };
    Ok(gateway)
}

/// A recording holds prompts, so only its owner may read it.
fn open_recording(path: &Path) -> Result<File, Failure> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut open = || {
        let file = options.create(true).append(true).open(path)?;
        #[cfg(unix)]
        if file.metadata()?.is_file() {
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        }
        Ok(file)
    };
    open().map_err(|error: std::io::Error| Failure::io(path.display(), &error))
}
