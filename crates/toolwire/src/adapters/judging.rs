//! Which targets the linter judges tools for.

use foldhash::HashSet;

use crate::check::Finding;
use crate::diagnostics::Error;
use crate::options::Options;
use crate::source::Tools;
use crate::targets::{Client, Target};

const USUAL_TARGETS: [&str; 3] = ["openai", "anthropic", "gemini"];

/// The chosen targets, or else the usual ones, each once and as it is behind the client.
pub fn targets_to_check(
    chosen: Vec<Target>,
    client: Option<&Client>,
) -> Result<Vec<Target>, Error> {
    let mut targets = match client {
        _ if !chosen.is_empty() => chosen,
        Some(client) => client.usual_targets().to_vec(),
        None => USUAL_TARGETS.into_iter().map(Target::named).collect::<Result<_, _>>()?,
    };
    if let Some(client) = client {
        targets.iter_mut().for_each(|target| *target = client.combined_with(target));
    }
    let mut seen = HashSet::default();
    targets.retain(|target| seen.insert(target.name().to_owned()));
    Ok(targets)
}

/// Like [`Tools::check`], for tools that pass through the MCP client of this name. Without `chosen`, it
/// takes the usual targets.
pub fn check_behind(
    tools: &Tools,
    chosen: Option<Vec<Target>>,
    client: Option<&str>,
    options: &Options,
) -> Result<Vec<Finding>, Error> {
    let client = client.map(Client::named).transpose()?;
    let targets = match chosen {
        Some(none) if none.is_empty() => none,
        _ => targets_to_check(chosen.unwrap_or_default(), client.as_ref())?,
    };
    let options = match client {
        Some(client) if options.client_prefix.is_empty() => {
            &options.clone().client_prefix(&client.prefix())
        }
        _ => options,
    };
    Ok(tools.check(&targets, options))
}
