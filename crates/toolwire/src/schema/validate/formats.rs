//! `format`, for users who make it a constraint. A format that is not listed accepts anything.

use std::net::{Ipv4Addr, Ipv6Addr};

pub(super) fn is_valid(format: &str, text: &str) -> bool {
    match format {
        "date" => is_date(text),
        "time" => is_time(text),
        "date-time" => text.split_once(['T', 't']).is_some_and(|(d, t)| is_date(d) && is_time(t)),
        "duration" => is_duration(text),
        "email" => is_email(text),
        "hostname" => is_hostname(text),
        "ipv4" => text.parse::<Ipv4Addr>().is_ok(),
        "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
        "uri" => fluent_uri::Uri::parse(text).is_ok(),
        "uri-reference" => fluent_uri::UriRef::parse(text).is_ok(),
        "iri" => fluent_uri::Iri::parse(text).is_ok(),
        "iri-reference" => fluent_uri::IriRef::parse(text).is_ok(),
        "uuid" => {
            text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
                && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        }
        "json-pointer" => {
            (text.is_empty() || text.starts_with('/'))
                && text.split('~').skip(1).all(|after| after.starts_with(['0', '1']))
        }
        _ => true,
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Numbers of fixed widths between separators.
fn fields<const N: usize>(text: &str, separator: char, widths: [usize; N]) -> Option<[u32; N]> {
    let parts: Vec<&str> = text.splitn(N, separator).collect();
    let number = |(part, width): (&&str, usize)| {
        (part.len() == width && is_digits(part)).then(|| part.parse().ok())?
    };
    parts.iter().zip(widths).map(number).collect::<Option<Vec<u32>>>()?.try_into().ok()
}

fn is_date(text: &str) -> bool {
    let Some([year, month, day]) = fields(text, '-', [4, 2, 2]) else { return false };
    let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let days = match month {
        2 => 28 + u32::from(is_leap),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    };
    (1..=days).contains(&day)
}

fn is_time(text: &str) -> bool {
    let Some((clock, zone)) = text.find(['Z', 'z', '+', '-']).map(|at| text.split_at(at)) else {
        return false;
    };
    let (clock, fraction) = clock.split_once('.').unwrap_or((clock, "0"));
    let zone_is_valid = match zone.split_at(1) {
        ("Z" | "z", rest) => rest.is_empty(),
        (_, offset) => matches!(fields(offset, ':', [2, 2]), Some([..24, ..60])),
    };
    zone_is_valid
        && is_digits(fraction)
        && matches!(fields(clock, ':', [2, 2, 2]), Some([..24, ..60, ..=60]))
}

fn is_duration(text: &str) -> bool {
    /// Amounts with units, each unit later in `units` than the one before.
    fn amounts(text: &str, mut units: &str) -> bool {
        text.split_inclusive(|c: char| !c.is_ascii_digit()).all(|amount| {
            let unit = amount.trim_start_matches(|c: char| c.is_ascii_digit());
            let later = units.split_once(unit).filter(|_| !unit.is_empty() && unit != amount);
            later.map(|(_, later)| units = later).is_some()
        })
    }
    match text.strip_prefix('P').map(|rest| (rest, rest.split_once('T'))) {
        Some((_, Some((date, time)))) => {
            !time.is_empty() && amounts(date, "YMD") && amounts(time, "HMS")
        }
        Some((date, None)) => !date.is_empty() && (amounts(date, "YMD") || amounts(date, "W")),
        None => false,
    }
}

fn is_hostname(text: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.trim_matches('-') == label
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    text.len() <= 253 && text.split('.').all(is_label)
}

fn is_email(text: &str) -> bool {
    let Some((mailbox, domain)) = text.rsplit_once('@') else { return false };
    let is_atom = |atom: &str| {
        !atom.is_empty()
            && atom.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-/=?^_`{|}~".contains(c))
    };
    let is_quoted = mailbox.len() > 1 && mailbox.starts_with('"') && mailbox.ends_with('"');
    let domain_is_valid = match domain.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(address) => match address.strip_prefix("IPv6:") {
            Some(address) => is_valid("ipv6", address),
            None => is_valid("ipv4", address),
        },
        None => is_hostname(domain),
    };
    domain_is_valid && (is_quoted || mailbox.split('.').all(is_atom))
}
