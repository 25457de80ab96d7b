//! Writes exchanges as a HAR, so that the HAR reader can take them like any other capture.
//!
//! The exchanges come from an importer plugin, or from the browser that the recorder drives.

use serde_json::{Value, json};

use super::{Exchange, Message};
use crate::prelude::*;

/// What a HAR has for a size that is not known.
const UNKNOWN_SIZE: i64 = -1;

/// The text of a HAR before its first entry, and the text after its last.
pub fn har_frame(creator: &str, version: &str) -> [String; 2] {
    let creator = json!({"name": creator, "version": version});
    let opening = format!(r#"{{"log":{{"version":"1.2","creator":{creator},"entries":["#);
    let closing = "]}}".to_owned();
    [opening, closing]
}

impl Exchange {
    /// The exchange as an entry of a HAR. `None` if it lacks a method or an absolute URL.
    pub fn into_entry(self) -> Option<Value> {
        if self.method.is_empty() || !self.url.contains("://") {
            return None;
        }

        let mut request = har_message(self.request, Side::Request);
        request["queryString"] = query_parameters(&self.url);
        request["method"] = self.method.into();
        request["url"] = self.url.into();

        // A HAR has a response even where none came, with the status 0.
        let mut response = har_message(self.response.unwrap_or_default(), Side::Response);
        response["status"] = self.status.unwrap_or(0).into();
        response["statusText"] = "".into();
        response["redirectURL"] = "".into();

        let mut entry = json!({});
        if let Some(started) = self.started {
            entry["startedDateTime"] = started.into();
        }
        if let Some(time_ms) = self.time_ms
            && time_ms.is_finite()
        {
            entry["time"] = time_ms.into();
        }
        entry["request"] = request;
        entry["response"] = response;
        entry["cache"] = json!({});
        Some(entry)
    }
}

#[derive(Clone, Copy)]
enum Side {
    Request,
    Response,
}

/// A HAR's request or response, with its version, headers and body.
fn har_message(message: Message, side: Side) -> Value {
    let mut headers = Vec::new();
    for (name, value) in &message.headers {
        headers.push(json!({"name": name, "value": value}));
    }
    let body_size = match &message.body {
        Some(body) => body.len() as i64,
        None => UNKNOWN_SIZE,
    };
    let mut content = har_content(message.body);
    content["mimeType"] = content_type(&message.headers).into();

    let mut har_message = json!({
        "httpVersion": message.version.unwrap_or_default(),
        "headers": headers,
        "cookies": [],
        "headersSize": UNKNOWN_SIZE,
        "bodySize": body_size,
    });
    match side {
        Side::Request => {
            if body_size > 0 {
                har_message["postData"] = content;
            }
        }
        Side::Response => {
            content["size"] = body_size.into();
            har_message["content"] = content;
        }
    }
    har_message
}

/// An object with the body as its `text`, in base64 if the body is not UTF-8.
fn har_content(body: Option<Vec<u8>>) -> Value {
    let Some(body) = body else {
        return json!({});
    };
    match String::from_utf8(body) {
        Ok(text) => json!({"text": text}),
        Err(not_utf8) => {
            let base64 = base64_simd::STANDARD.encode_to_string(not_utf8.as_bytes());
            json!({"text": base64, "encoding": "base64"})
        }
    }
}

/// The value of the first `Content-Type` header, or an empty string.
fn content_type(headers: &[(String, String)]) -> &str {
    headers
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case("content-type"))
        .map_or("", |(_, value)| value)
}

/// The decoded parameters of a URL's query, as a HAR lists them.
fn query_parameters(url: &str) -> Value {
    let after_path = url.split_once('?').map_or("", |(_, rest)| rest);
    let query = after_path.split('#').next().unwrap_or_default();
    form_urlencoded::parse(query.as_bytes())
        .map(|(name, value)| json!({"name": name, "value": value}))
        .collect()
}
