//! Write a plugin for Afterwire: implement [`Decoder`], [`Importer`] or [`Analyzer`], and name the type in the macro
//! of that kind. The plugin's name, version and summary are those of its package.
//!
//! The traits are plain Rust, so `cargo test` runs them natively. `wit/plugin.wit` is the contract, and says more.

pub use bindings::analyzer::exports::afterwire::plugin::analyzer::{Finding, Severity};
pub use bindings::decoder::afterwire::plugin::types::{Description, Exchange, Header, Message};
pub use bindings::decoder::exports::afterwire::plugin::decoder::{Fit, Rendering};

/// Makes a body readable.
pub trait Decoder {
    /// How well a body suits it, by its `type/subtype` and its first bytes.
    fn fits(content_type: &str, head: &[u8]) -> Fit;

    /// The error says what is wrong with the body.
    fn decode(content_type: &str, body: &[u8]) -> Result<Rendering, String>;
}

/// Reads another capture format.
pub trait Importer: Default {
    /// Whether a file that starts so is of its format.
    fn recognizes(head: &[u8]) -> bool;

    /// Takes the next slice of the file, and gives the exchanges that are now whole.
    fn feed(&mut self, slice: &[u8]) -> Result<Vec<Exchange>, String>;

    /// Gives the exchanges that are left at the end of the file.
    fn finish(self) -> Result<Vec<Exchange>, String>;
}

/// Finds things in a capture.
pub trait Analyzer: Default {
    /// Takes each exchange, in order.
    fn observe(&mut self, ordinal: u64, exchange: &Exchange);

    /// Gives what it found.
    fn finish(self) -> Vec<Finding>;
}

impl Message {
    /// The first header of that name, in any case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|own| own.name.eq_ignore_ascii_case(name))
            .map(|own| own.value.as_str())
    }
}

#[doc(hidden)]
pub mod bindings {
    pub mod decoder {
        wit_bindgen::generate!({
            path: "../wit/plugin.wit",
            world: "decoder-plugin",
            pub_export_macro: true,
            export_macro_name: "export_decoder",
            additional_derives: [PartialEq],
            generate_unused_types: true,
        });
    }

    pub mod importer {
        wit_bindgen::generate!({
            path: "../wit/plugin.wit",
            world: "importer-plugin",
            pub_export_macro: true,
            export_macro_name: "export_importer",
            with: { "afterwire:plugin/types@1.0.0": crate::bindings::decoder::afterwire::plugin::types },
        });
    }

    pub mod analyzer {
        wit_bindgen::generate!({
            path: "../wit/plugin.wit",
            world: "analyzer-plugin",
            pub_export_macro: true,
            export_macro_name: "export_analyzer",
            additional_derives: [PartialEq],
            with: { "afterwire:plugin/types@1.0.0": crate::bindings::decoder::afterwire::plugin::types },
        });
    }
}

/// Exports one interface with these functions, which may keep a `$plugin` in `$state`.
#[doc(hidden)]
#[macro_export]
macro_rules! export {
    ($kind:ident, $export:ident, $state:ident: $plugin:ty, $($function:item)*) => {
        #[allow(unsafe_code, dead_code, reason = "the bindings need the first, and a native build has no caller")]
        const _: () = {
            use $crate::bindings::$kind as bindings;

            thread_local!(static $state: std::cell::RefCell<$plugin> = Default::default());

            struct Export;

            impl bindings::exports::afterwire::plugin::$kind::Guest for Export {
                fn describe() -> $crate::Description {
                    $crate::Description {
                        name: env!("CARGO_PKG_NAME").into(),
                        version: env!("CARGO_PKG_VERSION").into(),
                        summary: env!("CARGO_PKG_DESCRIPTION").into(),
                    }
                }

                $($function)*
            }

            #[cfg(target_family = "wasm")]
            bindings::$export!(Export with_types_in bindings);
        };
    };
}

/// Makes a [`Decoder`] this crate's plugin.
#[macro_export]
macro_rules! decoder {
    ($plugin:ty) => {
        $crate::export!(decoder, export_decoder, STATE: (),
            fn fits(content_type: String, head: Vec<u8>) -> $crate::Fit {
                <$plugin as $crate::Decoder>::fits(&content_type, &head)
            }
            fn decode(content_type: String, body: Vec<u8>) -> Result<$crate::Rendering, String> {
                <$plugin as $crate::Decoder>::decode(&content_type, &body)
            }
        );
    };
}

/// Makes an [`Importer`] this crate's plugin.
#[macro_export]
macro_rules! importer {
    ($plugin:ty) => {
        $crate::export!(importer, export_importer, STATE: $plugin,
            fn recognizes(head: Vec<u8>) -> bool {
                <$plugin as $crate::Importer>::recognizes(&head)
            }
            fn feed(slice: Vec<u8>) -> Result<Vec<$crate::Exchange>, String> {
                STATE.with_borrow_mut(|own| $crate::Importer::feed(own, &slice))
            }
            fn finish() -> Result<Vec<$crate::Exchange>, String> {
                $crate::Importer::finish(STATE.take())
            }
        );
    };
}

/// Makes an [`Analyzer`] this crate's plugin.
#[macro_export]
macro_rules! analyzer {
    ($plugin:ty) => {
        $crate::export!(analyzer, export_analyzer, STATE: $plugin,
            fn observe(ordinal: u64, exchange: $crate::Exchange) {
                STATE.with_borrow_mut(|own| $crate::Analyzer::observe(own, ordinal, &exchange));
            }
            fn finish() -> Vec<$crate::Finding> {
                $crate::Analyzer::finish(STATE.take())
            }
        );
    };
}
