//! [`Json`], the public wrapper around the private [`Value`] tree.

use std::fmt;
use std::str::FromStr;

use ref_cast::{RefCastCustom, ref_cast_custom};
use serde::de::{Deserialize, DeserializeOwned, Deserializer};
use serde::ser::{Error as _, Serialize, Serializer};
use serde_json::value::RawValue;

use super::{Data, Decimal, Strictness, Value, parse, parse_within};
use crate::diagnostics::{Error, ErrorCode};
use crate::limits::{self, Limit, Limits};
use crate::util::Text;

/// A JSON value that keeps every digit of its numbers and the order of its keys.
///
/// Print it (`{}` is compact, `{:#}` indented), put it inside anything that `serde` serialises,
/// or [`deserialize`](Self::deserialize) it. Copies are cheap. Two values are equal when they
/// mean the same: `1.0` is `1`, and key order does not matter.
///
/// ```
/// let json: toolwire::Json = r#"{"z": 123456789012345678901234567890, "a": 1.50}"#.parse()?;
/// assert_eq!(json.to_string(), r#"{"z":123456789012345678901234567890,"a":1.50}"#);
///
/// let json: toolwire::Json = r#"{"city": "Oslo", "stops": ["Voss", "Myrdal"]}"#.parse()?;
/// assert_eq!(json.get("city").and_then(|city| city.as_str()), Some("Oslo"));
/// assert_eq!(json.get("stops").map(|stops| stops.items().len()), Some(2));
/// assert_eq!(json.members().map(|(key, _)| key).collect::<Vec<_>>(), ["city", "stops"]);
/// # Ok::<(), toolwire::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, RefCastCustom)]
#[repr(transparent)]
pub struct Json(pub(crate) Value);

impl Json {
    /// Takes a `serde_json::Value`, or anything else that serialises as JSON.
    ///
    /// # Errors
    ///
    /// When it does not serialise as JSON, or exceeds a limit.
    pub fn from_value(value: &impl Serialize) -> Result<Self, Error> {
        let text = serialise(value)?;
        limits::check_size(&text)?;
        parse_within(
            &Text::copy(&text),
            Strictness::File,
            &Limits::DEFAULT.with(Limit::Values, usize::MAX),
        )
        .map(Self)
        .map_err(|error| error.in_text(&text))
    }

    /// The member of an object with this key.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.0.get(key).map(Self::view)
    }

    /// An object's members in order; nothing for any other value.
    pub fn members(&self) -> impl ExactSizeIterator<Item = (&str, &Self)> {
        self.0.members().iter().map(|(key, value)| (key.as_str(), Self::view(value)))
    }

    /// An array's items; nothing for any other value.
    pub fn items(&self) -> impl ExactSizeIterator<Item = &Self> {
        self.0.items().iter().map(Self::view)
    }

    /// A string's text.
    pub fn as_str(&self) -> Option<&str> {
        self.0.as_str()
    }

    /// The value of `true` or `false`.
    pub fn as_bool(&self) -> Option<bool> {
        self.0.as_bool()
    }

    /// Whether it is `null`.
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    #[ref_cast_custom]
    fn view(value: &Value) -> &Self;

    /// Reads the value, such as a number, as a `T`.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::TypeMismatch`] when `T` does not fit it.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, Error> {
        // To JSON Schema `3.0` is an integer, and some providers write every number that way. So
        // retry with such numbers written as integers.
        let retry = |error| {
            serde_json::from_str(&with_plain_integers(&self.0).to_string()).map_err(|_| error)
        };
        serde_json::from_str(&self.to_string())
            .or_else(retry)
            .map_err(|error| Error::new(ErrorCode::TypeMismatch, error.to_string()))
    }

    /// Converts to `serde_json`'s tree, which sorts keys unless the `preserve_order` feature is on.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::InexactNumber`] when that tree would round a number.
    pub fn to_value(&self) -> Result<serde_json::Value, Error> {
        to_serde(&self.0)
    }
}

pub(crate) fn serialise(value: &impl Serialize) -> Result<String, Error> {
    serde_json::to_string(value)
        .map_err(|error| Error::new(ErrorCode::InvalidJson, error.to_string()))
}

fn with_plain_integers(value: &Value) -> Value {
    match &value.data {
        Data::Array(items) => Value::array(items.iter().map(with_plain_integers)),
        Data::Object(members) => Value::object(
            members.iter().map(|(key, member)| (key.clone(), with_plain_integers(member))),
        ),
        _ => value
            .as_decimal()
            .and_then(Decimal::to_i64)
            .map_or_else(|| value.clone(), Value::integer),
    }
}

fn to_serde(value: &Value) -> Result<serde_json::Value, Error> {
    Ok(match value.opened() {
        Data::Null | Data::Verbatim(_) => serde_json::Value::Null,
        Data::Bool(flag) => (*flag).into(),
        Data::Number(text) => exact_number(text).map(Into::into).ok_or_else(|| {
            let message = format!("serde_json cannot hold {} exactly", value.excerpt());
            Error::new(ErrorCode::InexactNumber, message)
        })?,
        Data::String(text) => text.as_str().into(),
        Data::Array(items) => items.iter().map(to_serde).collect::<Result<Vec<_>, _>>()?.into(),
        Data::Object(members) => serde_json::Value::Object(
            members
                .iter()
                .map(|(key, member)| Ok((key.to_string(), to_serde(member)?)))
                .collect::<Result<_, Error>>()?,
        ),
    })
}

fn exact_number(text: &str) -> Option<serde_json::Number> {
    // serde_json may parse a float one unit off in the last place; the standard library does not.
    let candidates = [text.parse().ok(), text.parse().ok().and_then(serde_json::Number::from_f64)];
    let is_exact = |n: &serde_json::Number| Decimal::new(&n.to_string()) == Decimal::new(text);
    candidates.into_iter().flatten().find(is_exact)
}

impl FromStr for Json {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        limits::check_size(text)?;
        let parsed = parse(&Text::copy(text), Strictness::Strict);
        parsed.map(Self).map_err(|error| error.in_text(text))
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

/// Works only with `serde_json`, since no other deserializer can hand over a number's text.
impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::<RawValue>::deserialize(deserializer)?.get().parse().map_err(serde::de::Error::custom)
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.opened() {
            Data::Null | Data::Verbatim(_) => serializer.serialize_unit(),
            Data::Bool(flag) => serializer.serialize_bool(*flag),
            Data::Number(text) => match exact_number(text) {
                Some(number) => number.serialize(serializer),
                None => RawValue::from_string(text.to_string())
                    .map_err(S::Error::custom)?
                    .serialize(serializer),
            },
            Data::String(text) => serializer.serialize_str(text),
            Data::Array(items) => serializer.collect_seq(items.iter()),
            Data::Object(members) => {
                serializer.collect_map(members.iter().map(|(key, value)| (key.as_str(), value)))
            }
        }
    }
}
