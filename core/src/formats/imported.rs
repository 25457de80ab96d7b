//! A file that a plugin reads. Its exchanges are spooled as a HAR, and so meet the same checks and the same gate.

use serde_json::{Value, json};

use crate::plugins::{Call, Exchange, HEAD_BYTES, Identity, Kind, Message, Plugin, Reply};
use crate::prelude::*;
use crate::world::{Destination, File, Push, Sink, World};

const SLICE_BYTES: u32 = 256 * 1024;

/// A HAR may be this many times as large as the file, and [`SLACK_BYTES`] more.
const GROWTH: u64 = 64;
const SLACK_BYTES: u64 = 64 << 20;

/// The HAR, if an importer recognizes the file.
pub(super) fn import(
    world: &dyn World,
    file: File,
    check_size: &dyn Fn(u64) -> Result<()>,
) -> Result<Option<(File, Identity)>> {
    let mut failure = None;
    for plugin in Plugin::all(world, Kind::Importer) {
        match plugin.call(Call::Recognizes(world.read(file.handle, 0, HEAD_BYTES as u32)?))? {
            Reply::Suits(_) => {
                return Ok(Some((convert(world, file, &plugin, check_size)?, plugin.identity)));
            }
            Reply::None => {}
            other => failure = failure.or(Some(failed(&plugin, &other))),
        }
    }
    failure.map_or(Ok(None), Err)
}

fn convert(
    world: &dyn World,
    file: File,
    plugin: &Plugin<'_>,
    check_size: &dyn Fn(u64) -> Result<()>,
) -> Result<File> {
    let (mut har, mut count) = (Sink::new(world, Destination::Spool)?, 0);
    let creator =
        json!({"name": format!("plugin:{}", plugin.identity.name), "version": plugin.identity.version});
    har.push_bytes(format!(r#"{{"log":{{"version":"1.2","creator":{creator},"entries":["#).as_bytes());
    let slices = (0..file.bytes).step_by(SLICE_BYTES as usize).map(|offset| {
        world.progress(offset, file.bytes);
        world.read(file.handle, offset, SLICE_BYTES).map(Call::Feed)
    });
    for call in slices.chain([Ok(Call::FinishImport)]) {
        let exchanges = match plugin.call(call?)? {
            Reply::Exchanges(exchanges) => exchanges,
            other => return Err(failed(plugin, &other)),
        };
        for exchange in exchanges {
            let entry = exchange.into_entry().ok_or_else(|| {
                failed(
                    plugin,
                    &Reply::Failed(format!("gave exchange {count} without a method or a whole URL")),
                )
            })?;
            har.push_bytes(if count > 0 { b"," } else { b"" });
            crate::json::serialize_into(&mut har, &entry);
            count += 1;
        }
        if har.written() > file.bytes * GROWTH + SLACK_BYTES {
            return Err(failed(plugin, &Reply::Failed("gave far more than the file can hold".to_owned())));
        }
        har.check().and_then(|()| check_size(har.written()))?;
    }
    har.push_bytes(b"]}}");
    har.finish()
}

fn failed(plugin: &Plugin<'_>, reply: &Reply) -> Error {
    let message = plugin.fault(reply);
    let Reply::Declined(_) = reply else { return plugin.error(&message) };
    let error = Error::new(Code::InvalidRequest, &message, "Mend the file there, or save it again.");
    error.issue("capture_path", message).fact("plugin", plugin.identity.name.clone())
}

impl Exchange {
    /// As an entry of a HAR, if it has a method and a whole URL.
    pub fn into_entry(self) -> Option<Value> {
        let Self { started, time_ms, method, url, request, status, response } = self;
        (!method.is_empty() && url.contains("://")).then_some(())?;
        let (mut request, mut response) =
            (message(request, "postData"), message(response.unwrap_or_default(), "content"));
        let query = url.split_once('?').map_or("", |(_, query)| query.split('#').next().unwrap_or_default());
        let pairs = form_urlencoded::parse(query.as_bytes())
            .map(|(name, value)| json!({"name": name, "value": value}));
        (request["queryString"], request["method"], request["url"]) =
            (pairs.collect(), method.into(), url.as_str().into());
        (response["status"], response["statusText"], response["redirectURL"]) =
            (status.unwrap_or(0).into(), "".into(), "".into());
        let known = [("startedDateTime", json!(started)), ("time", json!(time_ms))]
            .into_iter()
            .filter(|(_, own)| !own.is_null());
        Some(known.chain([("request", request), ("response", response), ("cache", json!({}))]).collect())
    }
}

fn message(Message { version, headers, body }: Message, holder: &str) -> Value {
    let mime_type = headers
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case("content-type"))
        .map_or("", |(_, value)| value);
    let (size, fields) = (
        body.as_ref().map_or(-1, |own| own.len() as i64),
        headers.iter().map(|(name, value)| json!({"name": name, "value": value})),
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
