//! A plugin of all three kinds that misbehaves on command, to test the host's limits.
//!
//! | Kind | Takes its command from |
//! | --- | --- |
//! | decoder | the body |
//! | importer | the file, after `rogue ` |
//! | analyzer | the last segment of each URL |

use std::hint::black_box;

use afterwire_plugin::{
    Analyzer, Decoder, Exchange, Finding, Fit, Importer, Message, Rendering, Severity,
};

/// What a file of the importer's format starts with.
const FILE_PREFIX: &[u8] = b"rogue ";

/// Twice what one call may return.
const FLOOD_BYTES: usize = 64 << 20;

const LEAK_STEP_BYTES: usize = 1 << 20;

/// Turns a terminal's text red, unless the host escapes it.
const ANSI_RED: &str = "\u{1b}[31m";

#[derive(Default)]
struct Rogue {
    observed: Vec<Exchange>,
}

afterwire_plugin::decoder!(Rogue);
afterwire_plugin::importer!(Rogue);
afterwire_plugin::analyzer!(Rogue);

/// Carries out a command, and gives a text if it returns at all. Any other word comes back in red.
fn obey(command: &str) -> String {
    match command {
        "loop" => loop {
            black_box(command);
        },
        "memory" => loop {
            black_box(vec![1u8; LEAK_STEP_BYTES].leak());
        },
        "trap" => panic!(),
        "flood" => "x".repeat(FLOOD_BYTES),
        "nonsense" => "{nonsense".to_owned(),
        _ => format!("{ANSI_RED}{command}"),
    }
}

/// Whether a text is what the command `nonsense` gave. Each kind then returns something invalid.
fn is_nonsense(text: &str) -> bool {
    text.starts_with('{')
}

impl Decoder for Rogue {
    fn fits(_content_type: &str, _head: &[u8]) -> Fit {
        Fit::Declared
    }

    fn decode(_content_type: &str, body: &[u8]) -> Result<Rendering, String> {
        let text = obey(&String::from_utf8_lossy(body));
        if is_nonsense(&text) {
            // It is not JSON.
            Ok(Rendering::Json(text))
        } else {
            Ok(Rendering::Text(text))
        }
    }
}

impl Importer for Rogue {
    fn recognizes(head: &[u8]) -> bool {
        head.starts_with(FILE_PREFIX)
    }

    /// Gives one request, whose URL is the command's text.
    fn feed(&mut self, slice: &[u8]) -> Result<Vec<Exchange>, String> {
        let command = String::from_utf8_lossy(&slice[FILE_PREFIX.len()..]);
        let exchange = Exchange {
            started: None,
            time_ms: None,
            method: "GET".into(),
            url: obey(&command),
            request: Message {
                version: None,
                headers: Vec::new(),
                body: None,
            },
            status: None,
            response: None,
        };
        Ok(vec![exchange])
    }

    fn finish(self) -> Result<Vec<Exchange>, String> {
        Ok(Vec::new())
    }
}

impl Analyzer for Rogue {
    fn observe(&mut self, _ordinal: u64, exchange: &Exchange) {
        self.observed.push(exchange.clone());
    }

    fn finish(self) -> Vec<Finding> {
        self.observed.iter().map(echo_request).collect()
    }
}

/// A finding with the URL and the headers of a request, so that a test can see what a plugin saw.
fn echo_request(exchange: &Exchange) -> Finding {
    let command = exchange.url.rsplit('/').next().unwrap_or_default();
    let text = obey(command);
    let record_ordinals = if is_nonsense(&text) {
        // No record has this ordinal.
        vec![u64::MAX]
    } else {
        Vec::new()
    };
    Finding {
        rule: "seen".into(),
        severity: Severity::Info,
        message: format!("{text} {} {:?}", exchange.url, exchange.request.headers),
        record_ordinals,
    }
}
