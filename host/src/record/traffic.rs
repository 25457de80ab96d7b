//! Gathers the browser's network events into transactions, in the order of their requests.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use afterwire_core::evidence::{Blocked, NetworkContent};
use afterwire_core::formats::har_frame;
use afterwire_core::{Code, Error, Result};
use base64_simd::STANDARD as BASE64;
use serde_json::Value;

use super::driver::text;
use super::origins::Origins;
use super::transaction::Transaction;

/// Of one body, or of all the messages of one WebSocket. The engine's default memory has room for that.
pub const BODY_BYTES: usize = 16 << 20;
const TOTAL_BYTES: usize = 512 << 20;

/// About what a transaction takes without its bodies.
const HEAD_BYTES: usize = 8 << 10;

pub struct Traffic {
    /// Those with text that is not Unicode.
    pub unreadable_events: usize,
    content: NetworkContent,
    transactions: Vec<Transaction>,
    chains: HashMap<String, Chain>,
    /// The transactions whose answer has not ended, but for streams.
    awaited: BTreeSet<usize>,
    latest: Instant,
    bytes: usize,
    oversized: BTreeSet<usize>,
}

/// What the browser calls one request: a transaction for each redirect, and one more.
#[derive(Default)]
struct Chain {
    hops: Vec<usize>,
    /// Where its latest event came from.
    session: String,
    /// The headers as they were on the wire, cookies included. They come apart, and sooner or later than their hops.
    sent: Vec<Value>,
    received: Vec<Value>,
}

/// A body that has to be asked for.
pub struct Wanted {
    pub request_id: String,
    pub is_request: bool,
    at: usize,
}

impl Traffic {
    pub fn new(content: NetworkContent) -> Self {
        let (transactions, chains, awaited, oversized) = Default::default();
        Self {
            unreadable_events: 0,
            content,
            transactions,
            chains,
            awaited,
            latest: Instant::now(),
            bytes: 0,
            oversized,
        }
    }

    /// Takes an event of the `Network` domain.
    pub fn note(&mut self, session: &str, event: &str, mut params: Value) -> Option<Wanted> {
        let request_id = params["requestId"].as_str()?.to_owned();
        let chain = self.chains.entry(request_id.clone()).or_default();
        session.clone_into(&mut chain.session);
        let (at, time) = (chain.hops.last().copied(), params["timestamp"].as_f64());
        match event {
            "requestWillBeSentExtraInfo" => chain.sent.push(params["headers"].take()),
            "responseReceivedExtraInfo" => chain.received.push(params),
            "requestWillBeSent" => return self.begin(request_id, at, params),
            "webSocketCreated" => {
                chain.hops.push(self.transactions.len());
                self.add(Transaction::socket(&params["url"]));
            }
            "responseReceived" => {
                self.transactions[at?]
                    .answer(params["response"].take(), params["hasExtraInfo"] == true);
                if !self.transactions[at?].is_unread() {
                    self.stir(at?);
                }
            }
            "dataReceived" => {
                self.transactions[at?].received_bytes += params["dataLength"].as_u64().unwrap_or(0)
            }
            "loadingFinished" | "loadingFailed" => {
                self.stir(at?);
                let has_body = self.transactions[at?].end(time, params["errorText"].as_str());
                return (has_body && self.content.response_body).then_some(Wanted {
                    request_id,
                    is_request: false,
                    at: at?,
                });
            }
            "webSocketFrameSent" | "webSocketFrameReceived" => {
                self.frame(at?, event == "webSocketFrameSent", &params)
            }
            _ => self.transactions[at?].note_socket(event, params),
        }
        None
    }

    fn begin(
        &mut self,
        request_id: String,
        previous: Option<usize>,
        mut params: Value,
    ) -> Option<Wanted> {
        match (previous, params["redirectResponse"].take()) {
            // A frame or a worker repeats the request that made it.
            (Some(_), Value::Null) => return None,
            (Some(at), response) => {
                let own = &mut self.transactions[at];
                own.answer(response, params["redirectHasExtraInfo"] == true);
                own.redirect(
                    params["timestamp"].as_f64(),
                    text(&params["request"]["url"]),
                );
                self.stir(at);
            }
            (None, _) => {}
        }
        // `data:` and `blob:` are no network.
        params["request"]["url"]
            .as_str()
            .filter(|own| own.starts_with("http"))?;
        let (at, request) = (self.transactions.len(), &mut params["request"]);
        let (parts, _) = (
            request["postDataEntries"].take(),
            request["postData"].take(),
        );
        let is_wanted = request["hasPostData"] == true && self.content.request_body;
        self.chains.get_mut(&request_id)?.hops.push(at);
        self.awaited.insert(at);
        self.add(Transaction::request(params));

        let decode = |part: &Value| BASE64.decode_to_vec(part["bytes"].as_str()?).ok();
        match parts
            .as_array()
            .and_then(|parts| parts.iter().map(decode).collect::<Option<Vec<_>>>())
        {
            _ if !is_wanted => None,
            // The event lacks a file or a blob.
            None => Some(Wanted {
                request_id,
                is_request: true,
                at,
            }),
            Some(parts) => {
                self.transactions[at].sent =
                    Some(parts.concat()).filter(|own| self.admit(at, own.len(), 0));
                None
            }
        }
    }

    fn frame(&mut self, at: usize, is_sent: bool, params: &Value) {
        let bytes = params["response"]["payloadData"]
            .as_str()
            .map_or(0, str::len)
            + 256;
        let is_selected = if is_sent {
            self.content.request_body
        } else {
            self.content.response_body
        };
        if is_selected && self.admit(at, bytes, self.transactions[at].received_bytes as usize) {
            self.transactions[at].received_bytes += bytes as u64;
            self.transactions[at].add_message(is_sent, params);
        }
    }

    /// Takes the browser's answer for a body. Without one, the body stays unknown.
    pub fn deliver(&mut self, &Wanted { is_request, at, .. }: &Wanted, answer: &Value) {
        let body = answer[if is_request { "postData" } else { "body" }]
            .as_str()
            .and_then(|own| {
                if answer["base64Encoded"] == true {
                    BASE64.decode_to_vec(own).ok()
                } else {
                    Some(own.into())
                }
            });
        let own = &self.transactions[at];
        let bytes = body.as_ref().map_or(own.received_bytes as usize, Vec::len);
        let body = body.filter(|body| is_request || own.is_whole(body));
        if (body.is_some() || bytes > BODY_BYTES) && self.admit(at, bytes, 0) {
            self.transactions[at].keep_body(is_request, body);
            if !is_request && self.awaited.contains(&at) {
                self.stir(at);
            }
        }
    }

    /// The bodies whose end has not been reported, with their sessions. It never is, if the page does not read them.
    pub fn unfinished(&self) -> Vec<(String, Wanted)> {
        let wanted = self.chains.iter().filter_map(|(request_id, chain)| {
            let at = chain
                .hops
                .last()
                .copied()
                .filter(|&at| self.transactions[at].is_unread())?;
            Some((
                chain.session.clone(),
                Wanted {
                    request_id: request_id.clone(),
                    is_request: false,
                    at,
                },
            ))
        });
        wanted.collect()
    }

    /// Since when nothing has happened, unless an answer is awaited.
    pub fn quiet_since(&self) -> Option<Instant> {
        self.awaited.is_empty().then_some(self.latest)
    }

    /// A long poll holds up one step, and not each one after it.
    pub fn stop_awaiting(&mut self) {
        self.awaited.clear();
    }

    pub fn check(&self) -> Result<()> {
        let full = || {
            let message = format!("the recording has reached its limit of {TOTAL_BYTES} bytes");
            Error::new(
                Code::ResourceConstraint,
                message,
                "Record the rest in another visit.",
            )
        };
        if self.bytes < TOTAL_BYTES {
            Ok(())
        } else {
            Err(full().fact("limit_bytes", TOTAL_BYTES))
        }
    }

    /// The HAR, what was blocked, and what could not be recorded.
    pub fn finish(mut self, origins: &Origins) -> (Vec<u8>, Vec<Blocked>, Vec<String>) {
        for Chain {
            hops,
            sent,
            received,
            ..
        } in self.chains.into_values()
        {
            let (mut sent, mut received) = (sent.into_iter(), received.into_iter());
            for at in hops {
                self.transactions[at].take_wire_headers(&mut sent, &mut received);
            }
        }
        let lacking = self
            .transactions
            .iter()
            .filter(|own| self.content.response_body && own.lacks_body())
            .count();
        let [mut har, end] =
            har_frame("Afterwire", env!("CARGO_PKG_VERSION")).map(String::into_bytes);
        let mut blocked = Vec::new();
        for own in self.transactions {
            let origin = origins.blocks(own.url());
            if let Some(entry) = own.entry(self.content, origin.is_some()) {
                har.extend(har.ends_with(b"}").then_some(b','));
                har.extend(entry.to_string().into_bytes());
            }
            blocked.extend(origin);
        }
        har.extend(end);
        let warnings = [
            (
                self.oversized.len(),
                format!(
                    "Bodies or WebSockets of more than {BODY_BYTES} bytes, which were left out or cut"
                ),
            ),
            (
                lacking,
                "Answers whose body had not ended, was too large, or had gone with its tab"
                    .to_owned(),
            ),
            (
                self.unreadable_events,
                "Reports of the browser's that could not be read".to_owned(),
            ),
        ];
        let warnings = warnings.into_iter().filter(|&(count, _)| count > 0);
        (
            har,
            Blocked::count(blocked),
            warnings
                .map(|(count, what)| format!("{what}: {count}."))
                .collect(),
        )
    }

    fn add(&mut self, transaction: Transaction) {
        self.transactions.push(transaction);
        (self.latest, self.bytes) = (Instant::now(), self.bytes + HEAD_BYTES);
    }

    fn stir(&mut self, at: usize) {
        self.awaited.remove(&at);
        self.latest = Instant::now();
    }

    /// Counts more bytes of a body that `has` some, if they fit.
    fn admit(&mut self, at: usize, more: usize, has: usize) -> bool {
        let fits = has + more <= BODY_BYTES;
        self.oversized.extend((!fits).then_some(at));
        self.bytes += if fits { more } else { 0 };
        fits
    }
}
