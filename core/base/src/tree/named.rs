//! A macro for enums whose variants have fixed names in Evidence.

/// Defines an enum from rows of `Variant = "name"`, with a conversion in each direction.
macro_rules! named {
    (
        $(#[$doc:meta])*
        $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }
    ) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            /// The name in Evidence.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            /// The variant that has this name in Evidence.
            pub fn from_name(name: $crate::tree::Value<'_>) -> Option<Self> {
                let variants = [$(Self::$variant),*];
                variants.into_iter().find(|variant| name.is_text(variant.name()))
            }
        }
    };
}
pub(super) use named;
