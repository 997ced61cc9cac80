//! Moves words between a tool's description and its schema, to where they reach the model.

use super::outline::Scope;
use crate::json::Value;
use crate::targets::{Capabilities, Quota, Structure};
use crate::util::Text;

/// A compiled schema, and the description of its tool.
pub(super) struct Described {
    pub(super) schema: Value,
    pub(super) description: Option<Text>,
}

impl Described {
    /// Lists, in the tool's description, those that would be deleted from the schema. Tells whether
    /// there were any.
    pub(super) fn move_out_of_schema(&mut self, capabilities: &Capabilities) -> bool {
        let limit = capabilities.limit(Quota::DescribedBytes);
        let is_too_large = |schema: &Value| limit < usize::MAX && schema.to_string().len() > limit;
        let scope = if is_too_large(&self.schema) { Scope::Descriptions } else { Scope::Untyped };
        if scope == Scope::Untyped && capabilities.takes(Structure::DescribedUntypedNode) {
            return false;
        }
        let schema = scope.strip(&self.schema);
        let scope = if is_too_large(&schema) { Scope::Everything } else { scope };
        let Some(outline) = scope.outline(&self.schema) else { return false };
        let own = self.description.as_deref().map(|own| format!("{}\n\n", own.trim_end()));
        *self = Self { schema, description: Some((own.unwrap_or_default() + &outline).into()) };
        true
    }

    /// Moves the end of a description that is too long into the schema's. Tells whether it did.
    pub(super) fn move_into_schema(&mut self, capabilities: &Capabilities) -> bool {
        let Some(text) = &mut self.description else { return false };
        let Some(end) = break_point(text, capabilities.limit(Quota::DescriptionLength)) else {
            return false;
        };
        let own = self.schema["description"].as_str().map(|own| format!("\n{own}"));
        let moved = format!("{}{}", text[end..].trim_start(), own.unwrap_or_default());
        self.schema = self.schema.with("description", moved.into());
        *text = text.slice(0..end);
        true
    }
}

/// Where to cut a description that is too long: at the last line end, sentence or word that fits.
fn break_point(text: &str, limit: usize) -> Option<usize> {
    // Providers may count UTF-16 units. A text has no more of those than bytes, so a short one is
    // not scanned.
    let mut units = 0;
    let too_far = |(_, character): &(usize, char)| {
        units += character.len_utf16();
        units > limit
    };
    let (end, _) = (text.len() > limit).then(|| text.char_indices().find(too_far))??;
    let after = |mark: &str| {
        text[..end].rfind(mark).map(|at| at + mark.trim_end().len()).filter(|at| *at > end * 3 / 4)
    };
    Some(["\n", ". ", " "].into_iter().find_map(after).unwrap_or(end))
}
