//! A plugin of all three kinds that misbehaves as it is told to: by a body, by a file's text, or by a URL's last segment.

use afterwire_plugin::{
    Analyzer, Decoder, Exchange, Finding, Fit, Importer, Message, Rendering, Severity,
};

#[derive(Default)]
struct Rogue(Vec<Exchange>);

afterwire_plugin::decoder!(Rogue);
afterwire_plugin::importer!(Rogue);
afterwire_plugin::analyzer!(Rogue);

/// Gives text, if it returns.
fn obey(order: &str) -> String {
    match order {
        "loop" => loop {
            std::hint::black_box(order);
        },
        "memory" => loop {
            std::hint::black_box(vec![1u8; 1 << 20].leak());
        },
        "trap" => panic!(),
        "flood" => "x".repeat(64 << 20),
        "nonsense" => "{nonsense".to_owned(),
        _ => format!("\u{1b}[31m{order}"),
    }
}

impl Decoder for Rogue {
    fn fits(_: &str, _: &[u8]) -> Fit {
        Fit::Declared
    }

    fn decode(_: &str, body: &[u8]) -> Result<Rendering, String> {
        let text = obey(&String::from_utf8_lossy(body));
        Ok(if text.starts_with('{') {
            Rendering::Json(text)
        } else {
            Rendering::Text(text)
        })
    }
}

impl Importer for Rogue {
    fn recognizes(head: &[u8]) -> bool {
        head.starts_with(b"rogue ")
    }

    fn feed(&mut self, slice: &[u8]) -> Result<Vec<Exchange>, String> {
        let (url, request) = (
            obey(&String::from_utf8_lossy(&slice[6..])),
            Message {
                version: None,
                headers: Vec::new(),
                body: None,
            },
        );
        Ok(vec![Exchange {
            started: None,
            time_ms: None,
            method: "GET".into(),
            url,
            request,
            status: None,
            response: None,
        }])
    }

    fn finish(self) -> Result<Vec<Exchange>, String> {
        Ok(Vec::new())
    }
}

impl Analyzer for Rogue {
    fn observe(&mut self, _: u64, exchange: &Exchange) {
        self.0.push(exchange.clone());
    }

    /// Tells all that it saw of each request.
    fn finish(self) -> Vec<Finding> {
        let findings = self.0.iter().map(|own| {
            let text = obey(own.url.rsplit('/').next().unwrap_or_default());
            let record_ordinals = if text.starts_with('{') {
                vec![u64::MAX]
            } else {
                Vec::new()
            };
            let message = format!("{text} {} {:?}", own.url, own.request.headers);
            Finding {
                rule: "seen".into(),
                severity: Severity::Info,
                message,
                record_ordinals,
            }
        });
        findings.collect()
    }
}
