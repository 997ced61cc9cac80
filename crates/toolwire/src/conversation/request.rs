//! A request to a model.

use super::{Node, Part, Renames, Role, ToolList, ToolName, Turn};
use crate::json::Value;
use crate::util::{Text, named_enum};

/// A writer patches `json`. It writes a choice, an output or a setting only if that differs from what
/// `json` says.
#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    /// Null for a request that is written from nothing.
    pub(crate) json: Value,
    pub(crate) model: Text,
    pub(crate) is_streamed: bool,
    pub(crate) system: Option<Node<Turn>>,
    pub(crate) turns: Vec<Node<Turn>>,
    pub(crate) tools: Vec<ToolList>,
    /// Whether it loses all settings that a provider refuses in a request without tools.
    pub(crate) is_without_tools: bool,
    /// Whether it loses all that it says about thinking.
    pub(crate) is_without_thinking: bool,
    /// For the settings that name tools, which only an API knows of.
    pub(crate) renames: Renames,
    pub(crate) choice: Choice,
    pub(crate) output: Option<OutputFormat>,
    /// Null where the request says nothing.
    pub(crate) settings: [Value; Setting::ALL.len()],
    pub(crate) thinking: Thinking,
    pub(crate) storage: Storage,
    pub(crate) extras: Extras,
}

/// What a request that is written from nothing must ask for, in the APIs that do not give it unasked.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extras {
    pub(crate) wants_usage: bool,
    pub(crate) wants_cache: bool,
    /// The seals of the model's reasoning.
    pub(crate) wants_seals: bool,
    /// Whether reasoning is to be dropped, and not refused, if the tools or the system text have changed since.
    pub(crate) loosens_binding: bool,
    /// Whether its limit must stand in the newer of two fields.
    pub(crate) has_newer_limit_field: bool,
}

/// Which tools the model must or may call.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Choice {
    pub(crate) mode: Mode,
    /// The only tools that may be called, unless it is empty.
    pub(crate) names: Vec<ToolName>,
    pub(crate) is_one_call: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    #[default]
    Auto,
    Forbidden,
    Required,
}

#[derive(Clone, Debug)]
pub(crate) enum OutputFormat {
    AnyJson,
    Schema(OutputSchema),
}

#[derive(Clone, Debug)]
pub(crate) struct OutputSchema {
    pub(crate) name: Option<Text>,
    /// The description beside the schema. It is only read: where the format is written anew, it moves into
    /// the system text.
    pub(crate) description: Option<Text>,
    pub(crate) schema: Value,
    pub(crate) is_strict: bool,
    /// Whether it is in Gemini's classic dialect.
    pub(crate) is_classic: bool,
}

named_enum! {
    /// A setting that means the same wherever an API has it.
    pub(crate) enum Setting {
        OutputTokens = "output-tokens",
        Temperature = "temperature",
        TopP = "top-p",
        TopK = "top-k",
        Seed = "seed",
        PresencePenalty = "presence-penalty",
        FrequencyPenalty = "frequency-penalty",
        Stops = "stops",
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Thinking {
    /// `None` leaves it to the model.
    pub(crate) is_on: Option<bool>,
    pub(crate) effort: Option<Effort>,
    /// In tokens.
    pub(crate) budget: Option<usize>,
    /// Whether the client asks to see the thoughts.
    pub(crate) is_shown: bool,
}

named_enum! {
    /// One scale for every API's words.
    #[derive(PartialOrd, Ord)]
    pub(crate) enum Effort {
        None = "none",
        Minimal = "minimal",
        Low = "low",
        Medium = "medium",
        High = "high",
        Higher = "xhigh",
        Most = "max",
    }
}

named_enum! {
    /// How a model is told to think.
    pub(crate) enum ThinkingForm {
        None = "none",
        Effort = "effort",
        Budget = "budget",
        /// It is only turned on or off.
        Switch = "switch",
    }
}

impl Thinking {
    /// For an API in which an effort alone turns thinking on or off.
    pub(crate) fn of_effort(word: &Value) -> Self {
        let effort = Effort::from_name(&word.text().to_lowercase());
        Self {
            is_on: word.as_str().map(|_| effort != Some(Effort::None)),
            effort,
            ..Self::default()
        }
    }
}

/// What the provider keeps between requests.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Storage {
    /// It has a part of the history, with calls and results that are not in the request.
    pub(crate) has_history: bool,
    /// It has tools that the request does not declare.
    pub(crate) has_tools: bool,
    /// It keeps the answer under the id that a stream announces.
    pub(crate) keeps_answer: bool,
    /// It adds every request and answer to a conversation of its own.
    pub(crate) keeps_attempts: bool,
    /// The client fetches the answer later, with a request that has no tools.
    pub(crate) answers_later: bool,
    /// It keeps this request's tools for later ones, which do not declare them.
    pub(crate) keeps_tools: bool,
    /// The last turn is an answer that it has paused, and now goes on with.
    pub(crate) resumes_answer: bool,
}

impl Request {
    pub(crate) fn setting(&self, setting: Setting) -> &Value {
        &self.settings[setting as usize]
    }

    pub(crate) fn set(&mut self, setting: Setting, value: Value) {
        self.settings[setting as usize] = value;
    }

    /// Its stop sequences, of which chat also takes one without a list.
    pub(crate) fn stops(&self) -> &[Value] {
        let own = self.setting(Setting::Stops);
        if own.is_string() { std::slice::from_ref(own) } else { own.items() }
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &Part> {
        self.turns.iter().flat_map(|turn| &turn.parts).map(|part| &**part)
    }

    /// Its own lists of tools, and then those of its history.
    pub(crate) fn tool_lists(&self) -> impl Iterator<Item = &ToolList> {
        let later = self
            .parts()
            .filter_map(|part| if let Part::Tools(list) = part { Some(list) } else { None });
        self.tools.iter().chain(later)
    }

    /// Edits each of its [lists](Self::tool_lists), and leaves other turns untouched.
    pub(crate) fn edit_tool_lists(&mut self, mut edit: impl FnMut(&mut ToolList)) {
        self.tools.iter_mut().for_each(&mut edit);
        self.edit_parts(
            |part| matches!(part, Part::Tools(_)),
            |part| {
                if let Part::Tools(list) = &mut **part {
                    edit(list);
                }
            },
        );
    }

    /// Edits the parts that `needs_edit` picks, and leaves other turns untouched.
    pub(crate) fn edit_parts(
        &mut self,
        needs_edit: impl Fn(&Part) -> bool,
        mut edit: impl FnMut(&mut Node<Part>),
    ) {
        for turn in &mut self.turns {
            if turn.parts.iter().any(|part| needs_edit(part)) {
                turn.parts.iter_mut().filter(|part| needs_edit(part)).for_each(&mut edit);
            }
        }
    }

    /// Takes out its own tools, and all that it says about them.
    pub(crate) fn remove_tools(&mut self) {
        (self.tools, self.choice, self.is_without_tools) = (Vec::new(), Choice::default(), true);
    }

    /// Adds text after the request's own instructions.
    pub(crate) fn instruct(&mut self, text: &str) {
        let system = self.system.get_or_insert_with(|| Turn::made(Role::System, Vec::new()));
        system.parts.push(Part::saying(text));
    }
}
