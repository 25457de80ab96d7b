//! A HAR of exchanges that come from no file of our formats: an importer's, or a browser's.

use serde_json::{Value, json};

use super::{Exchange, Message};
use crate::prelude::*;

/// What comes before the first entry, and after the last.
pub fn har_frame(creator: &str, version: &str) -> [String; 2] {
    let creator = json!({"name": creator, "version": version});
    [
        format!(r#"{{"log":{{"version":"1.2","creator":{creator},"entries":["#),
        "]}}".to_owned(),
    ]
}

impl Exchange {
    /// As an entry of a HAR, if it has a method and a whole URL.
    pub fn into_entry(self) -> Option<Value> {
        let Self {
            started,
            time_ms,
            method,
            url,
            request,
            status,
            response,
        } = self;
        (!method.is_empty() && url.contains("://")).then_some(())?;
        let (mut request, mut response) = (
            message(request, "postData"),
            message(response.unwrap_or_default(), "content"),
        );
        let query = url
            .split_once('?')
            .map_or("", |(_, query)| query.split('#').next().unwrap_or_default());
        let pairs = form_urlencoded::parse(query.as_bytes())
            .map(|(name, value)| json!({"name": name, "value": value}));
        (request["queryString"], request["method"], request["url"]) =
            (pairs.collect(), method.into(), url.as_str().into());
        (
            response["status"],
            response["statusText"],
            response["redirectURL"],
        ) = (status.unwrap_or(0).into(), "".into(), "".into());
        let known = [
            ("startedDateTime", json!(started)),
            ("time", json!(time_ms)),
        ]
        .into_iter()
        .filter(|(_, own)| !own.is_null());
        Some(
            known
                .chain([
                    ("request", request),
                    ("response", response),
                    ("cache", json!({})),
                ])
                .collect(),
        )
    }
}

fn message(
    Message {
        version,
        headers,
        body,
    }: Message,
    holder: &str,
) -> Value {
    let mime_type = headers
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case("content-type"))
        .map_or("", |(_, value)| value);
    let (size, fields) = (
        body.as_ref().map_or(-1, |own| own.len() as i64),
        headers
            .iter()
            .map(|(name, value)| json!({"name": name, "value": value})),
    );
    let mut content = match body.map(String::from_utf8) {
        Some(Ok(text)) => json!({"text": text}),
        Some(Err(bytes)) => {
            json!({"text": base64_simd::STANDARD.encode_to_string(bytes.as_bytes()), "encoding": "base64"})
        }
        None => json!({}),
    };
    content["mimeType"] = mime_type.into();
    let mut message = json!({"httpVersion": version.unwrap_or_default(), "headers": Vec::from_iter(fields), "cookies": [], "headersSize": -1, "bodySize": size});
    if holder == "content" {
        content["size"] = size.into();
    }
    if holder == "content" || size > 0 {
        message[holder] = content;
    }
    message
}
