//! The types that wasmtime generates from `wasm/wit/plugin.wit`, and conversions to and from the
//! core's types for the same things.
//!
//! A conversion only moves fields. It checks nothing, since the core checks what a plugin gives.

use afterwire_base::plugins as core;

pub use self::afterwire::plugin::types::Description;
use self::afterwire::plugin::types::{Exchange, Header, Message};
pub use self::exports::afterwire::plugin::{analyzer, decoder, importer};

// Each world of the contract has one interface. This one has all three, to get bindings for each.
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

/// The reason to refuse a plugin whose functions are missing or have other types.
pub fn mismatch(error: &wasmtime::Error) -> String {
    format!("does not match the contract: {error}")
}

impl From<core::Exchange> for Exchange {
    fn from(exchange: core::Exchange) -> Self {
        Self {
            started: exchange.started,
            time_ms: exchange.time_ms,
            method: exchange.method,
            url: exchange.url,
            request: exchange.request.into(),
            status: exchange.status,
            response: exchange.response.map(Message::from),
        }
    }
}

impl From<Exchange> for core::Exchange {
    fn from(exchange: Exchange) -> Self {
        Self {
            started: exchange.started,
            time_ms: exchange.time_ms,
            method: exchange.method,
            url: exchange.url,
            request: exchange.request.into(),
            status: exchange.status,
            response: exchange.response.map(core::Message::from),
        }
    }
}

impl From<core::Message> for Message {
    fn from(message: core::Message) -> Self {
        let pairs = message.headers.into_iter();
        Self {
            version: message.version,
            headers: pairs.map(|(name, value)| Header { name, value }).collect(),
            body: message.body,
        }
    }
}

impl From<Message> for core::Message {
    fn from(message: Message) -> Self {
        let headers = message.headers.into_iter();
        Self {
            version: message.version,
            headers: headers.map(|header| (header.name, header.value)).collect(),
            body: message.body,
        }
    }
}

impl From<analyzer::Finding> for core::Finding {
    fn from(finding: analyzer::Finding) -> Self {
        let severity = match finding.severity {
            analyzer::Severity::Info => core::Severity::Info,
            analyzer::Severity::Warning => core::Severity::Warning,
            analyzer::Severity::Error => core::Severity::Error,
        };
        Self {
            rule: finding.rule,
            severity,
            message: finding.message,
            record_ordinals: finding.record_ordinals,
        }
    }
}
