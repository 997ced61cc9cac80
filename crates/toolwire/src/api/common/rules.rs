//! What an API demands of calls and their results, in terms that name none of its keys.

use super::results::{MediaContext, MediaSlot};
use crate::conversation::{ArgumentForm, Call};
use crate::result::Media;
use crate::util::Text;

#[derive(Clone, Copy)]
pub(crate) struct Rules {
    pub(crate) ids: IdRule,
    /// What a tool's name may have beside letters, digits, `_` and `-`, and its greatest length.
    pub(crate) names: (&'static str, usize),
    pub(crate) arguments: ArgumentForm,
    pub(crate) may_omit_arguments: bool,
    /// Whether a call has a place for a signature.
    pub(crate) has_signatures: bool,
    pub(crate) placement: Placement,
    pub(crate) result_key: ResultKey,
    /// Whether a result gives its tool's name.
    pub(crate) names_results: bool,
    /// Without a flag for errors, a result's text must say that it is one.
    pub(crate) has_error_flag: bool,
    /// One refused file fails every later request too, so media that is in doubt gets no slot.
    pub(crate) slot: fn(&Media, MediaContext) -> Option<MediaSlot>,
    pub(crate) attachments: Attachments,
}

/// Where results stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    /// Each is a turn, right after the turn with its call.
    Messages,
    /// All are parts of the next turn.
    Blocks {
        /// Whether they must come before that turn's other parts.
        results_first: bool,
        /// Whether two turns of the user may not follow one another.
        alternates: bool,
    },
    /// Each is a turn, anywhere after its call.
    Items,
}

/// What ties a result to its call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ResultKey {
    Id,
    /// The tool's name, and the id only if the call had one.
    Name,
    /// Only its position: the first result answers the first call.
    Order,
}

/// Where the user's words and media may stand after results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Attachments {
    SameTurn,
    NextTurn,
    /// A turn of the model's must stand between.
    AfterFiller,
}

/// What the API itself demands of a call's id. A target may demand more.
#[derive(Clone, Copy)]
pub(crate) struct IdRule {
    /// What an id may have beside letters and digits, unless it may have anything.
    pub(crate) punctuation: Option<&'static str>,
    pub(crate) longest: usize,
    /// Whether ids must differ in the whole conversation, and not only within a turn.
    pub(crate) is_unique: bool,
}

impl IdRule {
    pub(crate) const ANY: Self = Self { punctuation: None, longest: usize::MAX, is_unique: false };

    pub(crate) fn takes(&self, id: &str) -> bool {
        let has_only =
            |also: &str| id.chars().all(|c| c.is_ascii_alphanumeric() || also.contains(c));
        id.len() <= self.longest && self.punctuation.is_none_or(has_only)
    }
}

impl Rules {
    pub(crate) fn needs_ids(&self) -> bool {
        self.result_key == ResultKey::Id
    }

    /// Whether each call, result and thought is an entry of the history.
    pub(crate) fn has_items(&self) -> bool {
        self.placement == Placement::Items
    }

    pub(crate) fn alternates(&self) -> bool {
        matches!(self.placement, Placement::Blocks { alternates: true, .. })
    }

    /// Whether a call has its arguments in a form that the API takes.
    pub(crate) fn takes_form(&self, call: &Call) -> bool {
        call.form == self.arguments
            || (call.form == ArgumentForm::Missing && self.may_omit_arguments)
    }

    /// The call with these arguments, in a form that the API takes.
    pub(crate) fn with_arguments(&self, mut call: Call, arguments: Text) -> Call {
        let is_same = call.arguments == arguments && self.takes_form(&call);
        if !is_same {
            (call.arguments, call.form) = (arguments, self.arguments);
        }
        call
    }

    /// A model may invent a name that its API refuses to take back, which would fail every later
    /// request.
    pub(crate) fn legal_name(&self, name: &str) -> Text {
        let (also, longest) = self.names;
        let is_legal = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c) || also.contains(c);
        let legal = name.chars().map(|c| if is_legal(c) { c } else { '_' }).take(longest);
        if name.is_empty() { "unnamed".into() } else { legal.collect::<String>().into() }
    }
}
