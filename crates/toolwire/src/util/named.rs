//! Enums whose variants have stable names.

/// Defines the enum with `ALL`, `as_str`, `from_name` and `Display`.
macro_rules! named_enum {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $name:ident {
            $($(#[doc = $doc:expr])* $variant:ident = $text:literal,)+
        }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $(#[$attribute])*
        $visibility enum $name {
            $($(#[doc = $doc])* $variant,)+
        }

        #[allow(dead_code, reason = "not every enum needs every item")]
        impl $name {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),+];

            /// The stable name.
            $visibility const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }

            /// The variant's documentation, on one line.
            pub(crate) fn documentation(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!($($doc),*).trim(),)+
                }
            }

            pub(crate) fn as_text(self) -> $crate::util::Text {
                match self {
                    $(Self::$variant => $crate::util::word!($text),)+
                }
            }

            pub(crate) fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)+
                    _ => None,
                }
            }

            pub(crate) fn names() -> impl Iterator<Item = &'static str> + Clone {
                Self::ALL.iter().map(|variant| variant.as_str())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

pub(crate) use named_enum;
