//! The rules, each with what it means and how to satisfy it. `docs/rules.md` is made from this.

use std::str::FromStr;

use crate::diagnostics::{Error, ErrorCode};
use crate::targets::Fact;
use crate::util::{did_you_mean, named_enum};

macro_rules! rules {
    ($($variant:ident = $name:literal, $meaning:literal, $fix:literal;)+) => {
        named_enum! {
            /// What a [`Finding`](crate::Finding) is about. Programs may rely on these names.
            #[non_exhaustive]
            pub enum Rule {
                $(#[doc = $meaning] $variant = $name,)+
            }
        }

        impl Rule {
            /// What it finds, and why that matters.
            pub fn meaning(self) -> &'static str {
                match self {
                    $(Self::$variant => $meaning,)+
                }
            }

            /// What to do about it.
            pub fn fix(self) -> &'static str {
                match self {
                    $(Self::$variant => $fix,)+
                }
            }
        }
    };
}

rules! {
    UnsupportedKeyword = "unsupported-keyword",
        "The target refuses this keyword, or drops it so that the model never sees it.",
        "remove it, and say in the description whatever the model must know";
    UnsupportedFormat = "unsupported-format",
        "The target takes only some values of `format`.",
        "remove it, and name the format in the description";
    UnsupportedPattern = "unsupported-pattern",
        "The target's regular expressions lack a feature that this pattern uses.",
        "use a simpler pattern, or describe it and check it in the tool";
    UnsupportedEnum = "unsupported-enum",
        "The target does not take this kind of member in an enum, or an enum beside a list of types.",
        "use plain strings, and put null in an `anyOf` beside the enum";
    InvalidSchema = "invalid-schema",
        "This is not valid in JSON Schema 2020-12, which some providers check a schema against. Generators and older drafts write such forms.",
        "write what `toolwire schema` prints for it";
    RootNotObject = "root-not-object",
        "A tool's arguments are an object, and its root must say so.",
        "give the root `\"type\": \"object\"`, and make any other value a property";
    RootUnion = "root-union",
        "Many providers take no `anyOf`, `oneOf`, `allOf`, `enum` or `not` at the root.",
        "list all properties in one object, or move the union into a property";
    OptionalProperty = "optional-property",
        "Some strict modes want every property to be required, or at least one.",
        "require it, and let it be null";
    OpenObject = "open-object",
        "Strict modes want every object closed, and so have no maps. Other targets close an object that does not say otherwise.",
        "state `additionalProperties`; for a map on a strict target, use a list of keys and values";
    EmptyObject = "empty-object",
        "The target takes no object without properties, or needs the keywords `properties` and `required` even when they are empty.",
        "declare its properties, or take a string of JSON";
    UndeclaredRequired = "undeclared-required",
        "A name is in `required` but not in `properties`. Some providers refuse that, and no model knows what to send.",
        "declare the property, or take the name out of `required`";
    ArrayWithoutItems = "array-without-items",
        "The target needs to know what an array holds.",
        "add `items`";
    UntypedNode = "untyped-node",
        "The target needs a `type` on every schema, and takes no `true` or `false` for one.",
        "add a `type`, or take any value as a string of JSON";
    TypeList = "type-list",
        "The target takes only one name in `type`.",
        "use `anyOf`, with one type in each branch";
    UnionSiblings = "union-siblings",
        "The target takes no other keywords beside `anyOf`.",
        "move them into the branches";
    UnsupportedRef = "unsupported-ref",
        "The target takes no keywords beside `$ref`, or only references to definitions at the root.",
        "inline it, or put a bare reference to `#/$defs/…` into an `anyOf`";
    Recursion = "recursion",
        "The target takes no schema that refers to itself, or only one that can end.",
        "spell out as many levels as you need";
    ToolName = "tool-name",
        "The target does not take this name, by its characters or its length. A client's prefix counts.",
        "start with a letter, and use letters, digits and `_`, at most 64 in all";
    PropertyName = "property-name",
        "The target does not take this name for a property.",
        "start with a letter, and use letters, digits and `_`, at most 64 in all";
    EmptyDescription = "empty-description",
        "The target refuses a description that is there but empty.",
        "describe the tool";
    OverLimit = "over-limit",
        "The tool is larger or deeper than the target takes, or has a bound that makes its grammar too large.",
        "split the tool, or move the bound into the description";
    RequestBudget = "request-budget",
        "Sent in one request, the tools are past a limit. A client that sends a selection is not affected.",
        "offer fewer tools at once";
    BrokenSchema = "broken-schema",
        "The schema has no meaning: a reference leads nowhere, or a keyword has a value that it cannot have.",
        "correct it; toolwire sets such a tool aside, and leaves out such an output schema";
    MissingSchema = "missing-schema",
        "MCP requires `inputSchema`, and clients refuse a list with a tool that lacks it. Perhaps the key is misspelt.",
        "add `inputSchema`; for a tool without parameters it is `{\"type\": \"object\", \"properties\": {}}`";
    DuplicateTool = "duplicate-tool",
        "Two tools have one name, so one of them can never be called.",
        "rename one";
    InvalidExample = "invalid-example",
        "A default or an example fails its own schema. A model that copies it is refused.",
        "correct the value or the schema";
    Unsatisfiable = "unsatisfiable",
        "No value satisfies this schema.",
        "remove it, or look for keywords that contradict each other, such as an `enum` that belongs on a list's items";
    AlwaysEmpty = "always-empty",
        "An object inside the arguments has no properties and takes no other keys, so it can only be `{}`. That is what a converter for strict mode leaves of a map.",
        "declare its properties, or allow other keys with `additionalProperties`";
    Misleading = "misleading",
        "As it stands, this refuses the values that it was written for: keys are always strings, and a pattern has JavaScript's syntax, without slashes around it.",
        "write what was meant";
    OutputSchema = "output-schema",
        "MCP clients check results against `outputSchema`. Some refuse one in an older draft, or whose root is no object.",
        "write it as an object in draft 2020-12";
    LostDescription = "lost-description",
        "A client deletes this description, or all those of a large schema, so the model never reads them.",
        "say what the model must know in the tool's own description";
    RequiredOrder = "required-order",
        "A client takes the first properties for the required ones, whatever `required` says.",
        "put the required properties first";
}

impl Rule {
    /// Every rule.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied()
    }

    /// The advice for one fact. Some keywords have a better fix than removal.
    pub(super) fn fix_for(self, fact: &Fact) -> &'static str {
        let Fact::Keyword(keyword) = fact else { return self.fix() };
        match &**keyword {
            "oneOf" => "use `anyOf`",
            "allOf" => "merge the parts into one schema",
            "const" => "use an `enum` with one member",
            "$ref" => "write each definition out where it is used",
            "prefixItems" => "use an object, with a property for each position",
            "additionalProperties" | "patternProperties" => {
                "remove it; for a map, use a list of keys and values"
            }
            "nullable" => "use an `anyOf` with the type `null`",
            "$schema" | "$id" | "$comment" | "title" => "remove it; no model needs it",
            _ => self.fix(),
        }
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::from_name(name).ok_or_else(|| {
            Error::new(ErrorCode::UnknownRule, format!("there is no rule `{name}`"))
                .suggest(did_you_mean(name, Self::names()))
        })
    }
}
