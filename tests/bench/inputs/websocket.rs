//! HAR files whose first entry is a WebSocket with very many messages.

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::files::{cached_or_written, read_json, repository};

/// What each message says.
#[derive(Debug, Clone, Copy)]
pub enum Payload {
    /// Only its number.
    Counter,
    /// A trade, as an exchange's feed reports one: about 150 bytes of JSON.
    Trade,
}

impl Payload {
    fn json(self, number: usize) -> Value {
        match self {
            Self::Counter => json!({"n": number}),
            Self::Trade => json!({
                "channel": "market.trades",
                "type": "trade",
                "id": number,
                "symbol": "KITE-EUR",
                "price": "12.34500000",
                "quantity": "100.00000000",
                "time": 1_767_603_600_000 + number as u64,
            }),
        }
    }
}

/// A few calls, of which the first has `count` messages, indented as a browser exports them.
pub fn har_with_messages(count: usize, payload: Payload) -> PathBuf {
    cached_or_written(&format!("{count}-messages-{payload:?}.har"), |file| {
        let mut har = read_json(&repository("fixtures/proxy.har"));
        har["log"]["entries"][0]["_webSocketMessages"] = json!(["%MESSAGES%"]);
        let text = har.to_string();
        let (before_messages, after_messages) = text.split_once("\"%MESSAGES%\"").unwrap();

        write!(file, "{before_messages}").unwrap();
        for number in 0..count {
            let separator = if number == 0 { "" } else { "," };
            let time = 1_767_603_600.0 + number as f64 / 64.0;
            let data = payload.json(number).to_string();
            let message = json!({"type": "receive", "time": time, "opcode": 1, "data": data});
            write!(file, "{separator}{message:#}").unwrap();
        }
        write!(file, "{after_messages}").unwrap();
    })
}
