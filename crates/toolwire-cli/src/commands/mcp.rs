//! `toolwire mcp`.

use std::path::Path;

use toolwire::Endpoint;
use toolwire::adapters::Client;
use toolwire_http::Secrets;
use toolwire_mcp::{Address, Audience, Server, Settings};

use crate::args::McpArgs;
use crate::failure::{Failure, Status};
use crate::input::Input;
use crate::server::Values;

pub(crate) fn mcp(args: &McpArgs) -> Result<Status, Failure> {
    let server = match (args.server.server()?, &args.openapi) {
        (Some(server), _) => server,
        (_, Some(file)) => api(args, file)?,
        _ => return Err(Failure::usage("give a command after --, or --url, or --openapi")),
    };
    let selection = args.selection.clone();
    let settings = Settings {
        audience: args.audience()?,
        options: args.checks.apply(args.wire.options(&args.limits)),
        keeps: Box::new(move |name| selection.keeps(name)),
        plain_results: args.plain_results,
        output_schemas: !args.no_output_schemas,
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

impl McpArgs {
    pub(crate) fn audience(&self) -> Result<Audience, Failure> {
        Ok(Audience {
            client: self.client.as_deref().map(Client::named).transpose()?,
            target: self.wire.target.optional()?,
            prefix: self.wire.client_prefix.clone(),
            server_name: self.server_name.clone(),
            kept_names: self.keep_name.clone(),
        })
    }
}

fn api(args: &McpArgs, file: &Path) -> Result<Server, Failure> {
    let input = Input::read(file)?;
    let source = input.parse(None, &args.limits.options())?;
    let api = args.selection.operations(&source).map_err(|error| input.failure(&error))?;
    let api = if args.output_schemas { api } else { api.without_output_schemas() };
    let (mut endpoint, mut values) = (Endpoint::new(), Values::default());
    if let Some(url) = &args.base_url {
        endpoint = endpoint.base_url(&values.url(url)?);
    }
    for (name, value) in args.server.headers(&mut values)? {
        endpoint = endpoint.header(&name, &value);
    }
    let query = [
        values.pairs(&args.query, '=')?,
        values.named_by_variables(&args.query_env, Secrets::add_doubtful)?,
    ];
    for (name, value) in query.concat() {
        endpoint = endpoint.query(&name, &value);
    }
    // A server's variable, such as its region, is a secret only if its name says so.
    for (name, value) in Values::default().pairs(&args.variable, '=')? {
        values.secrets.add_found(&name, &value);
        endpoint = endpoint.variable(&name, &value);
    }
    Ok(Server { address: Address::OpenApi(api, endpoint), secrets: values.secrets })
}
