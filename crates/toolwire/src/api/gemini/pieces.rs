//! Arguments that Vertex AI sends in pieces, each with the path to its place.

use crate::api::common::answer::Accumulator;
use crate::diagnostics::{Error, ErrorCode};
use crate::json::Value;
use crate::limits;
use crate::util::Text;

pub(super) fn add_piece(arguments: &mut Accumulator, piece: &Value) -> Result<(), Error> {
    let place = descend(arguments, piece["jsonPath"].text()).ok_or_else(|| {
        let message = format!("a piece of a call has no place: {}", piece.excerpt());
        Error::new(ErrorCode::InvalidResponse, message)
    })?;
    if let Some(value) =
        ["stringValue", "numberValue", "boolValue"].iter().find_map(|key| piece.get(key))
    {
        place.merge_under("stringValue", value);
    }
    Ok(())
}

/// Follows a path such as `$.rows[0]['first name']`, making what is not yet there.
fn descend<'a>(mut value: &'a mut Accumulator, path: &str) -> Option<&'a mut Accumulator> {
    let mut rest = path.strip_prefix('$')?;
    for _ in 0..limits::VALUE_NESTING {
        let step;
        if rest.is_empty() {
            return Some(value);
        } else if let Some(after) = rest.strip_prefix('.') {
            (step, rest) = after.split_at(after.find(['.', '[']).unwrap_or(after.len()));
            value = value.member(Text::copy(step));
        } else if let Some((_, end)) =
            [("['", "']"), ("[\"", "\"]")].iter().find(|(start, _)| rest.starts_with(start))
        {
            (step, rest) = rest[2..].split_once(end)?;
            value = value.member(Text::copy(step));
        } else {
            (step, rest) = rest.strip_prefix('[')?.split_once(']')?;
            let (index, list) = (step.parse::<usize>().ok()?, value.list());
            if index == list.len() {
                list.push(Accumulator::default());
            }
            value = list.get_mut(index)?;
        }
    }
    None
}
