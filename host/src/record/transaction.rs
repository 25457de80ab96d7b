//! One request with its answer, as the browser reports it and then as an entry of a HAR.

use afterwire_core::evidence::NetworkContent;
use afterwire_core::plugins::{Exchange, Message};
use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::driver::text;

/// `request` and `response` are the protocol's objects.
#[derive(Default)]
pub struct Transaction {
    pub sent: Option<Vec<u8>>,
    pub received_bytes: u64,
    request: Value,
    response: Value,
    received: Option<Vec<u8>>,
    messages: Vec<Value>,
    kind: String,
    /// When it began, in seconds since 1970.
    wall: f64,
    /// Its start and its end, in seconds on the browser's own clock.
    start: f64,
    end: Option<f64>,
    /// Whether it was answered without the network, as by a redirect to https that the browser makes itself.
    is_local: bool,
    redirect: String,
    error: Option<String>,
}

impl Transaction {
    pub fn request(mut event: Value) -> Self {
        let [wall, start] =
            ["wallTime", "timestamp"].map(|name| event[name].as_f64().unwrap_or_default());
        Self {
            request: event["request"].take(),
            kind: text(&event["type"]).to_lowercase(),
            wall,
            start,
            ..Self::default()
        }
    }

    /// One that is blocked never gets as far as a handshake, which has the browser's time.
    pub fn socket(url: &Value) -> Self {
        let wall = std::time::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_secs_f64();
        let request = json!({"url": url, "method": "GET"});
        Self {
            request,
            kind: "websocket".to_owned(),
            wall,
            is_local: true,
            ..Self::default()
        }
    }

    pub fn url(&self) -> &str {
        self.request["url"].as_str().unwrap_or_default()
    }

    pub fn answer(&mut self, response: Value, is_from_network: bool) {
        (self.response, self.is_local) = (response, !is_from_network);
    }

    /// The browser does not read a redirect's body.
    pub fn redirect(&mut self, time: Option<f64>, to: String) {
        (self.end, self.redirect) = (time, to);
    }

    /// Gives whether there is a body to ask for.
    pub fn end(&mut self, time: Option<f64>, error: Option<&str>) -> bool {
        self.end = time;
        // The browser calls it aborted when a page does not wait for a body, even an empty one.
        self.error = error
            .filter(|_| self.response.is_null() || self.lacks_body())
            .map(str::to_owned);
        self.lacks_body()
    }

    /// Of an answer that did not end well, the browser gives as much as it has.
    pub fn is_whole(&self, body: &[u8]) -> bool {
        let is_closed = matches!(body.trim_ascii_end().last(), Some(b'}' | b']'));
        (self.end.is_some() && self.error.is_none())
            || self.length() == Some(body.len())
            || (is_closed && serde_json::from_slice::<IgnoredAny>(body).is_ok())
    }

    pub fn keep_body(&mut self, is_request: bool, body: Option<Vec<u8>>) {
        if is_request {
            self.sent = body
        } else {
            (self.received, self.error) = (body, None)
        }
    }

    pub fn lacks_body(&self) -> bool {
        !self.response.is_null()
            && self.received.is_none()
            && !self.is_bodiless()
            && self.redirect.is_empty()
    }

    /// Whether its body has begun, and is still to end.
    pub fn is_unread(&self) -> bool {
        let is_stream = self.response["mimeType"] == "text/event-stream" || self.kind == "media";
        self.end.is_none() && self.lacks_body() && !is_stream
    }

    fn is_bodiless(&self) -> bool {
        let status = self.response["status"].as_u64();
        status.is_some_and(|own| {
            matches!(own, 101 | 204 | 205 | 304) || self.request["method"] == "HEAD"
        }) || self.length() == Some(0)
    }

    fn length(&self) -> Option<usize> {
        fields(&self.response)
            .find(|(name, _)| name.eq_ignore_ascii_case("content-length"))?
            .1
            .parse()
            .ok()
    }

    pub fn note_socket(&mut self, event: &str, mut params: Value) {
        let time = params["timestamp"].as_f64();
        match event {
            "webSocketWillSendHandshakeRequest" => {
                (self.wall, self.start) = (
                    params["wallTime"].as_f64().unwrap_or(self.wall),
                    time.unwrap_or_default(),
                );
                self.request["headers"] = params["request"]["headers"].take();
            }
            "webSocketHandshakeResponseReceived" => {
                (self.response, self.end) = (params["response"].take(), time)
            }
            "webSocketFrameError" => self.error = Some(text(&params["errorMessage"])),
            _ => {}
        }
    }

    pub fn add_message(&mut self, is_sent: bool, params: &Value) {
        self.messages.push(json!({
            "type": if is_sent { "send" } else { "receive" },
            "time": self.wall + params["timestamp"].as_f64().map_or(0.0, |own| own - self.start),
            "opcode": params["response"]["opcode"],
            "data": params["response"]["payloadData"],
        }));
    }

    /// Takes the next of each, if it went to the network. An answer that CORS kept from the page is known only so.
    pub fn take_wire_headers(
        &mut self,
        sent: &mut dyn Iterator<Item = Value>,
        received: &mut dyn Iterator<Item = Value>,
    ) {
        if self.is_local {
            return;
        }
        if let Some(headers) = sent.next() {
            self.request["headers"] = headers;
        }
        if let Some(mut wire) = received.next() {
            (self.response["headers"], self.response["status"]) =
                (wire["headers"].take(), wire["statusCode"].take());
        }
    }

    pub fn entry(mut self, content: NetworkContent, is_blocked: bool) -> Option<Value> {
        let version = self.response["protocol"].as_str().map(|own| {
            own.replace("h2", "http/2")
                .replace("h3", "http/3")
                .to_uppercase()
        });
        let message = |own: &Value, body| Message {
            version: version.clone(),
            headers: fields(own).collect(),
            body,
        };
        let received = self
            .received
            .take()
            .or_else(|| self.is_bodiless().then(Vec::new))
            .filter(|_| content.response_body);
        let time_ms = self.end.map(|end| milliseconds((end - self.start) * 1e3));
        let exchange = Exchange {
            started: Timestamp::from_millisecond((self.wall * 1e3) as i64)
                .ok()
                .map(|own| format!("{own:.3}")),
            time_ms,
            method: text(&self.request["method"]),
            url: self.url().to_owned(),
            request: message(&self.request, self.sent.take()),
            status: self.response["status"]
                .as_u64()
                .and_then(|own| own.try_into().ok()),
            response: Some(message(&self.response, received)),
        };
        let mut entry = exchange.into_entry()?;
        (entry["timings"], entry["_resourceType"]) =
            (self.timings(time_ms.unwrap_or_default()), self.kind.into());
        entry["response"]["statusText"] = text(&self.response["statusText"]).into();
        entry["response"]["redirectURL"] = self.redirect.into();
        let unanswered = self
            .response
            .is_null()
            .then(|| "no answer had come when the visit ended".to_owned());
        let error = is_blocked
            .then(|| "blocked: outside allowed_origins".to_owned())
            .or(self.error)
            .or(unanswered);
        if let Some(error) = error {
            entry["response"]["_error"] = error.into();
        }
        let optional = [
            (
                "serverIPAddress",
                self.response["remoteIPAddress"]
                    .as_str()
                    .map(|own| own.trim_matches(['[', ']']).into()),
            ),
            ("_blocked", is_blocked.then_some(true.into())),
            (
                "_webSocketMessages",
                (!self.messages.is_empty()).then(|| self.messages.into()),
            ),
        ];
        entry.as_object_mut()?.extend(
            optional
                .into_iter()
                .filter_map(|(name, value)| Some((name.to_owned(), value?))),
        );
        for side in ["request", "response"]
            .into_iter()
            .filter(|_| !content.header_values)
        {
            entry[side]["headers"]
                .as_array_mut()?
                .iter_mut()
                .for_each(|header| header["value"] = Value::Null);
        }
        Some(entry)
    }

    /// The browser has each mark in milliseconds from its `requestTime`, or -1.
    fn timings(&self, total: f64) -> Value {
        let timing = &self.response["timing"];
        let mark = |name: &str| timing[name].as_f64().filter(|&own| own >= 0.0);
        let span = |from, to| {
            mark(from)
                .zip(mark(to))
                .map(|(from, to)| milliseconds(to - from))
        };
        let queued = mark("requestTime").map_or(0.0, |own| (own - self.start) * 1e3);
        let first = ["dnsStart", "connectStart", "sendStart"]
            .into_iter()
            .find_map(mark)
            .unwrap_or_default();
        json!({
            "blocked": milliseconds(queued + first),
            "dns": span("dnsStart", "dnsEnd").unwrap_or(-1.0),
            "connect": span("connectStart", "connectEnd").unwrap_or(-1.0),
            "ssl": span("sslStart", "sslEnd").unwrap_or(-1.0),
            "send": span("sendStart", "sendEnd").unwrap_or_default(),
            "wait": span("sendEnd", "receiveHeadersEnd").unwrap_or(total),
            "receive": mark("receiveHeadersEnd").map_or(0.0, |own| milliseconds(total - queued - own)),
        })
    }
}

/// The protocol joins the values of one name with newlines.
fn fields(message: &Value) -> impl Iterator<Item = (String, String)> {
    let headers = message["headers"].as_object().into_iter().flatten();
    headers.flat_map(|(name, value)| {
        value
            .as_str()
            .unwrap_or_default()
            .split('\n')
            .map(|own| (name.clone(), own.to_owned()))
    })
}

fn milliseconds(exact: f64) -> f64 {
    (exact.max(0.0) * 1e3).round() / 1e3
}
