//! A client's headers, for a provider with another API.

use crate::api::{Address, Api};

type Headers = [(String, String)];

impl Api {
    /// The headers of this API's client, with its key where the provider reads one, and with nothing that is
    /// for this API's maker. `query` may hold the key too.
    pub(crate) fn headers_for(
        self,
        to: &Address,
        given: &Headers,
        query: &str,
    ) -> Vec<(String, String)> {
        let key_headers = Vec::from_iter(
            Self::all()
                .filter(|api| api.carrier().is_some())
                .map(|api| api.address("", false).key_header),
        );
        let is_for_maker = |name: &str| {
            self.words("headers").any(|own| {
                own.strip_suffix('*').map_or(own == name, |start| name.starts_with(start))
            })
        };
        let is_replaced = |name: &str| {
            matches!(name, "accept" | "content-type")
                || key_headers.iter().any(|(own, _)| *own == name)
        };
        let mut headers = given.to_vec();
        headers.retain(|(name, _)| {
            let name = name.to_ascii_lowercase();
            !is_for_maker(&name) && !is_replaced(&name)
        });

        // A bearer token comes first, since whoever sets one beside a key has set it for this provider.
        let in_headers = key_headers.iter().filter_map(|(name, lead)| {
            let value = value_of(given, name)?;
            value.get(lead.len()..).filter(|_| value[..lead.len()].eq_ignore_ascii_case(lead))
        });
        let mut keys =
            in_headers.chain(query.split('&').filter_map(|pair| pair.strip_prefix("key=")));
        let (name, lead) = to.key_header;
        let key = keys.find(|key| !key.is_empty() && !self.is_login(key, given));
        headers.extend(key.map(|key| (name.to_owned(), format!("{lead}{key}"))));
        let demanded = to.headers.iter().chain(&[("content-type", "application/json")]);
        for (name, value) in demanded {
            if value_of(&headers, name).is_none() {
                headers.push(((*name).to_owned(), (*value).to_owned()));
            }
        }
        headers
    }

    fn is_login(self, key: &str, headers: &Headers) -> bool {
        self.words("logins").any(|start| key.starts_with(start))
            || self
                .fact("login_header")
                .as_str()
                .is_some_and(|name| value_of(headers, name).is_some())
    }

    /// The header that a request needs in order to have moved reasoning dropped.
    pub(crate) fn binding_header(self) -> Option<(&'static str, &'static str)> {
        self.fact("binding_header")
            .members()
            .first()
            .map(|(name, value)| (name.as_str(), value.text()))
    }

    pub(crate) fn needs_retry_after(self) -> bool {
        self.fact("needs_retry_after").as_bool() == Some(true)
    }

    /// Whether a request that asks no model, such as one that lists models, may be meant for this API.
    pub(crate) fn may_serve(self, path: &str, headers: &Headers) -> bool {
        let by_path = |api: &Self| api.words("stems").any(|stem| path.contains(stem));
        let by_sign = |api: &Self| api.words("signs").any(|name| value_of(headers, name).is_some());
        let token = value_of(headers, "authorization")
            .and_then(|value| value.rsplit(' ').next())
            .unwrap_or_default();
        if Self::all().any(|other| other != self && other.is_login(token, headers)) {
            return false;
        }
        let told = Self::all().find(by_path).or_else(|| Self::all().find(by_sign));
        // What tells nothing is taken for OpenAI's, whose form of key several APIs share.
        let key_header = |api: Self| api.address("", false).key_header;
        by_path(&self)
            || told.map_or(key_header(self) == key_header(Self::MOST_KNOWN), |api| api == self)
    }
}

fn value_of<'a>(headers: &'a Headers, name: &str) -> Option<&'a str> {
    headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}
