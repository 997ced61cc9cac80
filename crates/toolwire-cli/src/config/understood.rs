//! Whether `wrap` understands all of an entry. What it does not might mean something else, or make
//! the client refuse the file, once the entry runs the proxy.

use super::entry::{Address, Entry, text};
use super::formats::{LOGIN_KEYS, TRANSPORT_KEYS};
use super::tree::{Data, Member};

const OTHER_TRANSPORT: &str = "the proxy speaks only stdio and Streamable HTTP";

/// Fails with the reason, as the end of a sentence.
pub(super) fn check(entry: &Entry<'_>, address: &Address<'_>) -> Result<(), String> {
    let format = entry.format;
    if format.is_unknown {
        return Err("the format of its list is not known".into());
    }
    let mut known: Vec<&str> = TRANSPORT_KEYS.to_vec();
    known.extend(format.other_keys.iter().chain(&format.tool_lists).map(String::as_str));
    let types = match address {
        Address::Program(_) => {
            known.extend(["command", &format.environment]);
            known.extend(format.program_keys.iter().map(String::as_str));
            if !format.command_is_list {
                known.push("args");
            }
            &format.local_types
        }
        Address::Url(url) => {
            check_url(entry, url)?;
            known.extend([&*url.key, &format.headers]);
            known.extend(LOGIN_KEYS);
            known.extend(format.forwarding.iter().flat_map(|keys| [&*keys.bearer, &keys.headers]));
            &format.remote_types
        }
    };
    let kind = entry.any_of(&TRANSPORT_KEYS).map_or("", |member| text(&member.value));
    if !types.iter().any(|known| known == kind) {
        return Err(match kind {
            "sse" | "ws" | "websocket" => OTHER_TRANSPORT.to_owned(),
            _ => format!("its `type` is not `{}`", types[0]),
        });
    }
    let is_unset = |member: &Member| {
        member.value.is_empty() && !matches!(member.value.data, Data::Flag(_) | Data::Other)
    };
    let mut members = entry.table.members().iter();
    match members.find(|member| !known.contains(&&*member.key) && !is_unset(member)) {
        Some(unknown) => {
            Err(format!("it is not known what `{}` does behind the proxy", unknown.key))
        }
        None => Ok(()),
    }
}

fn check_url(entry: &Entry<'_>, url: &Member) -> Result<(), String> {
    let address = text(&url.value);
    let path = address.split('?').next().unwrap_or_default().trim_end_matches('/');
    if !entry.format.url_keys.contains(&url.key) || path.ends_with("/sse") || path.starts_with("ws")
    {
        return Err(OTHER_TRANSPORT.into());
    }
    let mut members =
        entry.table.members().iter().filter(|one| entry.table.get(&one.key).is_some());
    match members.find(|one| LOGIN_KEYS.contains(&&*one.key) && one.value.flag() != Some(false)) {
        Some(login) => Err(format!("it has `{}`, and only the client can log in", login.key)),
        None => Ok(()),
    }
}
