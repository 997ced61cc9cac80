//! Keeps each annotation as a keyword, puts it into words, or drops it.

use std::borrow::Cow;
use std::mem;

use memchr::memchr2_iter;

use crate::diagnostics::{ChangeCode, Log};
use crate::json::{Data, Decimal, Member, Value, is_number};
use crate::lower::describe::spoken;
use crate::lower::plan::{Form, Plan, Wire, WireId, Words};
use crate::schema::is_keyword;
use crate::targets::{Capabilities, Structure};
use crate::util::{Text, listed};

pub(super) fn place(plan: &mut Plan, order: &[WireId], capabilities: &Capabilities, log: &mut Log) {
    for &id in order {
        if plan[id].words.annotations.is_empty() {
            continue;
        }
        let has_room = has_room_for_keywords(plan, &plan[id], capabilities);
        let is_top = id == plan.root || is_definition(plan, id);
        let wire = &mut plan[id];
        let is_verbatim = wire.is_verbatim;
        let is_kept = |(keyword, value): &Member| {
            let shows_values = matches!(&**keyword, "default" | "example" | "examples");
            has_room
                && capabilities.takes_keyword(keyword)
                && can_be_copied(keyword, value)
                && (is_verbatim || !shows_values)
        };
        let Some(first) = wire.words.annotations.iter().position(|one| !is_kept(one)) else {
            continue;
        };
        let mut annotations = mem::take(&mut wire.words.annotations);
        for annotation in annotations.extract_if(first.., |one| !is_kept(one)) {
            restate(wire, annotation, is_top, log);
        }
        wire.words.annotations = annotations;
    }
}

fn restate(wire: &mut Wire, (keyword, value): Member, is_top: bool, log: &mut Log) {
    if keyword == "default" && states_default(&wire.words, &value) {
        return log.note(ChangeCode::Described, value.span, keyword);
    }
    match in_words(&keyword, &value, wire.words.description.is_none() && !is_top) {
        Some(sentence) if keyword == "title" => wire.words.description = Some(sentence),
        Some(sentence) => wire.note(sentence),
        None => return log.note(ChangeCode::DroppedKeyword, value.span, keyword),
    }
    log.note(ChangeCode::Described, value.span, keyword);
}

fn is_definition(plan: &Plan, id: WireId) -> bool {
    // The definitions' nodes were reserved in this order, so the list is sorted.
    plan.definitions.binary_search_by_key(&id.index(), |(_, node)| node.index()).is_ok()
}

/// Whether annotations may stay keywords. On a union that can have none they would have to move to
/// a branch, and a default might not fit that branch.
fn has_room_for_keywords(plan: &Plan, wire: &Wire, capabilities: &Capabilities) -> bool {
    let Form::Union(union) = &wire.form else { return true };
    let written = union
        .branches
        .iter()
        .filter(|&&branch| capabilities.takes(Structure::NullType) || !plan[branch].is_null());
    capabilities.takes(Structure::AnnotatedUnion) || written.count() == 1
}

fn can_be_copied(keyword: &str, value: &Value) -> bool {
    match keyword {
        "title" | "$comment" | "contentEncoding" | "contentMediaType" => value.as_text().is_some(),
        "deprecated" | "readOnly" | "writeOnly" => value.as_bool().is_some(),
        "examples" => value.as_array().is_some(),
        // `discriminator` and `contentSchema` refer to definitions and names that lowering may have
        // removed. A `description` is among the annotations only if it is not a string.
        "discriminator" | "contentSchema" | "description" => false,
        // An unknown keyword that holds an object is most likely a store of definitions.
        _ => {
            !has_reference(value)
                && (is_keyword(keyword) || keyword.starts_with("x-") || value.as_object().is_none())
        }
    }
}

fn has_reference(value: &Value) -> bool {
    value.members().iter().any(|(key, member)| *key == "$ref" || has_reference(member))
        || value.items().iter().any(has_reference)
}

/// Whether the author has already written something like "defaults to 60".
fn states_default(words: &Words, value: &Value) -> bool {
    let description = words.description.as_deref().unwrap_or_default();
    let is_the_word = |at: &usize| {
        description.get(*at..*at + 7).is_some_and(|word| word.eq_ignore_ascii_case("default"))
    };
    let mut mentions =
        memchr2_iter(b'd', b'D', description.as_bytes()).filter(is_the_word).peekable();
    if mentions.peek().is_none() {
        return false;
    }
    let written = value.as_str().map_or_else(|| value.to_string().into(), Cow::from);
    let is_filler = |word: &str| {
        ["", "s", "to", "is", "value"].iter().any(|one| one.eq_ignore_ascii_case(word))
    };
    let is_the_value = |word: &str| {
        word.eq_ignore_ascii_case(&written)
            || (is_number(word) && value.as_decimal() == Some(Decimal::new(word)))
            || (!word.is_ascii() && word.to_lowercase() == written.to_lowercase())
    };
    // Each search may run to the end of the text, so only the first few mentions are tried.
    mentions.take(8).any(|at| {
        let words = description[at + 7..].split_whitespace();
        let mut words = words
            .map(|word| word.trim_matches(['\'', '"', '`', '(', ')', ':', '=', '.', ',', ';']));
        words.find(|word| !is_filler(word)).is_some_and(is_the_value)
    })
}

fn in_words(keyword: &str, value: &Value, wants_title: bool) -> Option<Text> {
    const LONGEST_EXAMPLES: usize = 200;
    let examples = |values: &[Value]| {
        Some(format!("For example {}.", listed(values.iter().take(3), "or")))
            .filter(|text| text.len() <= LONGEST_EXAMPLES)
    };
    let sentence = match (keyword, &value.data) {
        ("default", Data::Null) => return None,
        ("default", _) => format!("Default: {}.", spoken(value)),
        ("examples", Data::Array(values)) if !values.is_empty() => examples(values)?,
        ("example", _) => examples(std::slice::from_ref(value))?,
        ("title", Data::String(title)) if wants_title && !title.is_empty() => {
            return Some(title.clone());
        }
        ("description", Data::Array(lines)) => {
            lines.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
        }
        ("deprecated", Data::Bool(true)) => "Deprecated.".to_owned(),
        ("readOnly", Data::Bool(true)) => "Read-only.".to_owned(),
        ("contentEncoding", Data::String(encoding)) => format!("Encoding: {encoding}."),
        ("contentMediaType", Data::String(media)) => format!("Media type: {media}."),
        _ => return None,
    };
    Some(sentence.into())
}
