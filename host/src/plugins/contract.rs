//! The contract's types, and the core's for the same things.

pub use afterwire::plugin::types::Description;
use afterwire::plugin::types::{Exchange, Header, Message};
use afterwire_base::plugins as core;
pub use exports::afterwire::plugin::{analyzer, decoder, importer};

wasmtime::component::bindgen!({
    path: "../wasm/wit/plugin.wit",
    inline: "package afterwire:host;
        world any-plugin {
            export afterwire:plugin/decoder@1.0.0;
            export afterwire:plugin/importer@1.0.0;
            export afterwire:plugin/analyzer@1.0.0;
        }",
    world: "afterwire:host/any-plugin",
});

impl From<core::Exchange> for Exchange {
    fn from(
        core::Exchange {
            started,
            time_ms,
            method,
            url,
            request,
            status,
            response,
        }: core::Exchange,
    ) -> Self {
        let message = |core::Message {
                           version,
                           headers,
                           body,
                       }| Message {
            version,
            headers: headers
                .into_iter()
                .map(|(name, value)| Header { name, value })
                .collect(),
            body,
        };
        Self {
            started,
            time_ms,
            method,
            url,
            request: message(request),
            status,
            response: response.map(message),
        }
    }
}

impl From<Exchange> for core::Exchange {
    fn from(
        Exchange {
            started,
            time_ms,
            method,
            url,
            request,
            status,
            response,
        }: Exchange,
    ) -> Self {
        let message = |Message {
                           version,
                           headers,
                           body,
                       }| core::Message {
            version,
            headers: headers
                .into_iter()
                .map(|Header { name, value }| (name, value))
                .collect(),
            body,
        };
        Self {
            started,
            time_ms,
            method,
            url,
            request: message(request),
            status,
            response: response.map(message),
        }
    }
}

impl From<analyzer::Finding> for core::Finding {
    fn from(
        analyzer::Finding {
            rule,
            severity,
            message,
            record_ordinals,
        }: analyzer::Finding,
    ) -> Self {
        let severity = match severity {
            analyzer::Severity::Info => core::Severity::Info,
            analyzer::Severity::Warning => core::Severity::Warning,
            analyzer::Severity::Error => core::Severity::Error,
        };
        Self {
            rule,
            severity,
            message,
            record_ordinals,
        }
    }
}
