//! A provider's reasoning state, packed into a field that a client of another API sends back.
//!
//! Clients keep it in their transcripts, so it is a stored format. Version 1 is `tw01`, and then base64 of a
//! CRC-32 (big-endian) and the JSON that it is taken of:
//!
//! ```text
//! {"api": "anthropic", "state": [{"part": {…}, "is_first": true}, {"signature": "…"}]}
//! ```
//!
//! Spaces after the JSON make base64's padding needless. So the whole is base64 too, which Google's SDKs demand.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::api::Api;
use crate::json::{Strictness, Value, parse};
use crate::result::decode_base64;
use crate::util::{Text, named_enum};

const MARK: &str = "tw01";

/// What stands between a call's own id and an envelope.
const IN_ID: &str = "__";

named_enum! {
    /// The field that a client is known to send back.
    pub(crate) enum Carrier {
        /// That of a thought.
        Seal = "seal",
        /// That of a call.
        Signature = "signature",
        Id = "id",
    }
}

pub(crate) struct Envelope {
    pub(crate) api: Api,
    pub(crate) state: Vec<State>,
}

pub(crate) enum State {
    /// Reasoning as the provider gave it. It stood where the envelope does, unless it began its turn.
    Part { json: Value, is_first: bool },
    /// That of the call which has the envelope, or else of the next one.
    Signature(Text),
}

impl Envelope {
    pub(crate) fn packed(&self) -> String {
        let entry = |state: &State| match state {
            State::Part { json, is_first } => {
                Value::nested("part", json.clone()).stating("is_first", is_first.then_some(true))
            }
            State::Signature(signature) => Value::nested("signature", signature.clone()),
        };
        let state = Value::array(self.state.iter().map(entry));
        let mut json =
            Value::object([("api", self.api.as_str().into()), ("state", state)]).to_string();
        while !(size_of::<u32>() + json.len()).is_multiple_of(3) {
            json.push(' ');
        }
        let checksum = crc32fast::hash(json.as_bytes()).to_be_bytes();
        format!("{MARK}{}", STANDARD.encode([&checksum, json.as_bytes()].concat()))
    }

    /// A call's id with the envelope in it, in letters that every API takes in an id.
    pub(crate) fn in_id(&self, id: &str) -> String {
        format!("{id}{IN_ID}{}", self.packed().replace('+', "-").replace('/', "_"))
    }

    /// Whether a value starts like an envelope, even if it is damaged or of a later version.
    pub(crate) fn is_one(value: &str) -> bool {
        value.strip_prefix("tw0").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    }

    /// `None` for anything but a whole envelope of this version.
    pub(crate) fn open(packed: &str) -> Option<Self> {
        // Google's SDK for Python sends a signature back in the alphabet for URLs.
        let bytes = decode_base64(packed.strip_prefix(MARK)?)?;
        let (checksum, json) = bytes.split_first_chunk()?;
        let text = str::from_utf8(json)
            .ok()
            .filter(|_| u32::from_be_bytes(*checksum) == crc32fast::hash(json))?;
        let json = parse(&Text::copy(text), Strictness::File).ok()?;
        let state = |entry: &Value| match entry["signature"].word() {
            Some(signature) => State::Signature(signature),
            None => State::Part { json: entry["part"].clone(), is_first: entry.has("is_first") },
        };
        Some(Self {
            api: Api::from_name(json["api"].text())?,
            state: json["state"].items().iter().map(state).collect(),
        })
    }

    /// A call's own id, and the envelope that follows it.
    pub(crate) fn split_id(id: &str) -> Option<(&str, &str)> {
        let at = id
            .match_indices("tw")
            .map(|(at, _)| at)
            .find(|at| id[..*at].ends_with(IN_ID) && Self::is_one(&id[*at..]))?;
        Some((&id[..at - IN_ID.len()], &id[at..]))
    }
}
