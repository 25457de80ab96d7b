//! Write a plugin for Afterwire: implement a trait, and name the type in the macro of that kind.
//!
//! | Trait | Macro | Takes | Gives |
//! | --- | --- | --- | --- |
//! | [`Decoder`] | [`decoder!`] | a body | text or JSON to show |
//! | [`Importer`] | [`importer!`] | a file, in slices | exchanges |
//! | [`Analyzer`] | [`analyzer!`] | each exchange | findings |
//!
//! The plugin's name, version and summary are those of its package. It never has files, a network,
//! a clock or an environment.
//!
//! The traits are plain Rust, so `cargo test` runs them natively. `wit/plugin.wit` is the contract,
//! and has the limits.

pub use bindings::analyzer::exports::afterwire::plugin::analyzer::{Finding, Severity};
pub use bindings::decoder::afterwire::plugin::types::{Description, Exchange, Header, Message};
pub use bindings::decoder::exports::afterwire::plugin::decoder::{Fit, Rendering};

/// Makes a body readable.
pub trait Decoder {
    /// How well a body suits this decoder.
    ///
    /// `content_type` is `type/subtype` in lower case, or empty. `head` is the body's first 4 KiB.
    fn fits(content_type: &str, head: &[u8]) -> Fit;

    /// Renders a whole body. The error says what is wrong with it.
    fn decode(content_type: &str, body: &[u8]) -> Result<Rendering, String>;
}

/// Reads another capture format. One value, made by `Default`, reads one file.
pub trait Importer: Default {
    /// Whether a file is of this format. `head` is its first 4 KiB.
    fn recognizes(head: &[u8]) -> bool;

    /// Takes the next slice of the file, and gives the exchanges that are now whole.
    ///
    /// A slice may end anywhere. An error must not quote the file, which may hold credentials.
    fn feed(&mut self, slice: &[u8]) -> Result<Vec<Exchange>, String>;

    /// Gives the exchanges that are left at the end of the file.
    fn finish(self) -> Result<Vec<Exchange>, String>;
}

/// Finds things in a capture. One value, made by `Default`, sees one capture.
pub trait Analyzer: Default {
    /// Takes each exchange in the capture's order, without its credentials.
    ///
    /// A [`Finding`] cites an exchange by its `ordinal`.
    fn observe(&mut self, ordinal: u64, exchange: &Exchange);

    /// Gives what it found, after the last exchange.
    fn finish(self) -> Vec<Finding>;
}

impl Message {
    /// The value of the first header with this name, whatever the case of either.
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.headers.iter();
        let header = headers.find(|header| header.name.eq_ignore_ascii_case(name))?;
        Some(&header.value)
    }
}

/// The code generated from the contract, one module for each kind of plugin.
///
/// The shared types are generated once, in `decoder`, and the other two refer to those.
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

/// Exports one interface of the contract. The three public macros expand to this.
///
/// - `$kind` names the interface and its module in [`bindings`].
/// - `$export` is the macro that was generated there to export it.
/// - `$state` becomes a thread-local `$plugin`, which lasts from one call to the next.
/// - `$function`s are those of the interface, except for `describe`, which is added here.
#[doc(hidden)]
#[macro_export]
macro_rules! export {
    ($kind:ident, $export:ident, $state:ident: $plugin:ty, $($function:item)*) => {
        // An unnamed constant keeps these names to itself, so one crate can be several kinds.
        #[allow(unsafe_code, reason = "the generated exports need it")]
        #[allow(dead_code, reason = "a native build has no caller")]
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

/// Makes a [`Decoder`] this crate's plugin, as in `afterwire_plugin::decoder!(MyDecoder);`.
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

/// Makes an [`Importer`] this crate's plugin, as in `afterwire_plugin::importer!(MyImporter);`.
#[macro_export]
macro_rules! importer {
    ($plugin:ty) => {
        $crate::export!(importer, export_importer, STATE: $plugin,
            fn recognizes(head: Vec<u8>) -> bool {
                <$plugin as $crate::Importer>::recognizes(&head)
            }
            fn feed(slice: Vec<u8>) -> Result<Vec<$crate::Exchange>, String> {
                STATE.with_borrow_mut(|importer| $crate::Importer::feed(importer, &slice))
            }
            fn finish() -> Result<Vec<$crate::Exchange>, String> {
                $crate::Importer::finish(STATE.take())
            }
        );
    };
}

/// Makes an [`Analyzer`] this crate's plugin, as in `afterwire_plugin::analyzer!(MyAnalyzer);`.
#[macro_export]
macro_rules! analyzer {
    ($plugin:ty) => {
        $crate::export!(analyzer, export_analyzer, STATE: $plugin,
            fn observe(ordinal: u64, exchange: $crate::Exchange) {
                STATE.with_borrow_mut(|analyzer| {
                    $crate::Analyzer::observe(analyzer, ordinal, &exchange)
                });
            }
            fn finish() -> Vec<$crate::Finding> {
                $crate::Analyzer::finish(STATE.take())
            }
        );
    };
}
