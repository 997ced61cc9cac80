//! Where a request goes, which every pass needs to know.

use super::Recipient;
use crate::api::{Api, ModelApi};
use crate::conversation::Request;
use crate::exchange::Gateway;
use crate::json::Value;
use crate::targets::{Demands, Feature, Provider, Target};

pub(super) struct Destination<'a> {
    pub(super) gateway: &'a Gateway,
    /// The API that the request is in.
    pub(super) client: Api,
    /// The provider's.
    pub(super) api: Api,
    pub(super) format: &'static dyn ModelApi,
    pub(super) provider: Provider,
}

impl Destination<'_> {
    pub(super) fn target(&self) -> &Target {
        &self.provider.target
    }

    pub(super) fn demands(&self) -> &Demands {
        self.provider.demands(self.api)
    }

    pub(super) fn is_translated(&self) -> bool {
        self.client != self.api
    }

    pub(super) fn recipient(&self) -> Recipient<'_> {
        Recipient {
            client: self.client,
            api: self.api,
            rules: self.format.rules(),
            target: self.target(),
            demands: self.demands(),
            keeps_namespaces: self.keeps_namespaces(),
            keeps_free_text: self.keeps(Feature::FreeTextTools),
        }
    }

    pub(super) fn write(&self, request: &Request, is_about_tools: bool) -> Value {
        let mut written = self.format.write(request);
        if is_about_tools && self.demands().refuses(Feature::EmptyLists) {
            written = self.format.without_empty_lists(written);
        }
        if request.is_without_thinking { self.api.without_thinking(written) } else { written }
    }

    /// The number of tools past which some are hidden. In a prompt, the provider's limit does not apply.
    pub(super) fn most_tools(&self) -> Option<usize> {
        self.gateway.max_tools.or(self.demands().most_tools.filter(|_| !self.gateway.prompts_tools))
    }

    /// Whether a kind of tool stays as it is. In translation and in a prompt, every tool is a plain function.
    pub(super) fn keeps(&self, feature: Feature) -> bool {
        !self.gateway.prompts_tools && !self.is_translated() && !self.demands().refuses(feature)
    }

    /// Without namespaces, a tool's own is joined to its name.
    pub(super) fn keeps_namespaces(&self) -> bool {
        self.keeps(Feature::DeferredTools)
            && self.api.layout().has_namespaces()
            && self.target().history().namespaces
    }
}
