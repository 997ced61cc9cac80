//! What `check` and `config check` share: the targets, the client, and which findings count.

use toolwire::adapters::{Client, targets_to_check};
use toolwire::{Finding, Rule, Severity, Target};

use crate::args::{FailOn, JudgeArgs};
use crate::failure::{Failure, Status};
use crate::input::load_target;

pub(crate) struct Judge<'a> {
    args: &'a JudgeArgs,
    pub(crate) client: Option<Client>,
    /// The chosen targets, each as it is behind the client.
    pub(crate) targets: Vec<Target>,
    /// The rules whose findings are left out, each for one tool or for all.
    allowed: Vec<(Rule, Option<&'a str>)>,
}

impl<'a> Judge<'a> {
    /// `evident` is the client to take if the user names none.
    pub(crate) fn new(args: &'a JudgeArgs, evident: Option<&str>) -> Result<Self, Failure> {
        let client = args.client.as_deref().or(evident).map(Client::named).transpose()?;
        let mut targets: Vec<_> = args.model.iter().map(|model| Target::for_model(model)).collect();
        for name in &args.target {
            targets.extend(if name == "all" {
                Target::all().collect()
            } else {
                vec![load_target(name)?]
            });
        }
        let targets = targets_to_check(targets, client.as_ref())?;

        let allowance = |text: &'a String| {
            let (rule, tool) =
                text.split_once(':').map_or((&**text, None), |(rule, tool)| (rule, Some(tool)));
            Ok((rule.parse()?, tool))
        };
        let allowed = args.allow.iter().map(allowance).collect::<Result<_, Failure>>()?;
        Ok(Self { args, client, targets, allowed })
    }

    /// What stands before the names of a server's tools, if that is known.
    pub(crate) fn prefix(&self, server: Option<&str>) -> Option<String> {
        let given = self.args.client_prefix.as_ref();
        let given = given.map(|prefix| prefix.replace("{server}", server.unwrap_or("{server}")));
        let client = || Some(server.into_iter().fold(self.client.clone()?, Client::with_server));
        given.or_else(|| Some(client()?.prefix()))
    }

    pub(crate) fn is_chosen(&self, target: &str) -> bool {
        self.targets.iter().any(|chosen| chosen.name() == target)
    }

    pub(crate) fn counts(&self, finding: &Finding) -> bool {
        let covers = |(rule, tool): &(Rule, Option<&str>)| {
            finding.rule() == *rule && (tool.is_none() || *tool == finding.tool())
        };
        finding.target().is_none_or(|name| self.is_chosen(name)) && !self.allowed.iter().any(covers)
    }

    pub(crate) fn status(&self, mut severities: impl Iterator<Item = Severity>) -> Status {
        let least = match self.args.fail_on {
            FailOn::Error => Severity::Error,
            FailOn::Warning => Severity::Warning,
            FailOn::Note => Severity::Note,
            FailOn::Never => return Status::Done,
        };
        Status::unless(severities.any(|severity| severity >= least))
    }
}
