//! `toolwire mcp`.

use std::path::Path;

use toolwire::{Endpoint, OpenApi, Target};
use toolwire_mcp::{Server, Settings};

use crate::args::McpArgs;
use crate::failure::{Failure, Status};
use crate::input::Input;
use crate::server::{expanded, pairs};

pub(crate) fn mcp(args: &McpArgs) -> Result<Status, Failure> {
    let server = match (args.server.server()?, &args.openapi) {
        (Some(server), _) => server,
        (_, Some(file)) => api(args, file)?,
        _ => return Err(Failure::usage("give a command after --, or --url, or --openapi")),
    };
    let selection = args.selection.clone();
    let settings = Settings {
        target: args.wire.target.optional()?.map_or_else(|| Target::named("portable"), Ok)?,
        options: args.checks.apply(args.wire.options(&args.limits)),
        keeps: Box::new(move |name| selection.keeps(name)),
        plain_results: args.plain_results,
        log: args.log.as_deref().map(super::open_log).transpose()?,
        max_message_bytes: args.max_message_bytes,
    };
    match settings.serve(server) {
        Ok(()) => Ok(Status::Done),
        Err(error) if matches!(error.code, "server-ended" | "unauthorized") => {
            Failure::from(error).print();
            Ok(Status::SomethingFailed)
        }
        Err(error) => Err(error.into()),
    }
}

fn api(args: &McpArgs, file: &Path) -> Result<Server, Failure> {
    let input = Input::read(file)?;
    let api = OpenApi::from_source(&input.parse(None, &args.limits.options())?)
        .map_err(|error| input.failure(&error))?;
    let api = args.selection.operations(if args.output_schemas {
        api
    } else {
        api.without_output_schemas()
    });
    let mut endpoint = Endpoint::new();
    if let Some(url) = &args.base_url {
        endpoint = endpoint.base_url(&expanded(url)?);
    }
    endpoint = pairs(&args.server.header, ':')?
        .iter()
        .fold(endpoint, |endpoint, (name, value)| endpoint.header(name, value));
    endpoint = pairs(&args.query, '=')?
        .iter()
        .fold(endpoint, |endpoint, (name, value)| endpoint.query(name, value));
    endpoint = pairs(&args.variable, '=')?
        .iter()
        .fold(endpoint, |endpoint, (name, value)| endpoint.variable(name, value));
    Ok(Server::OpenApi(api, endpoint))
}
