//! A request as a curl command, for any POSIX shell.
//!
//! Invariant: captured text is only ever the value of an option. It is no option, no name of a file to send, and
//! nothing that the shell or a terminal would act on.

use core::fmt::Write;

use afterwire_base::prelude::*;
use afterwire_base::wording::is_control;
use afterwire_capture::exchange::{Exchange, Line, Message};
use afterwire_capture::layers::is_token;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::search::Opened;

/// Past this, a body goes through a pipe. Linux takes no argument over 128 KiB.
const ARGUMENT_BYTES: usize = 64 * 1024;

const UNSAFE: &AsciiSet = &CONTROLS.add(b' ');

pub fn curl(exchange: &Exchange<'_>) -> Result<String> {
    let is_web = |url: &&str| {
        Line::of(url).is_some()
            && ["http:", "https:", "ws:", "wss:"]
                .iter()
                .any(|own| url.starts_with(own))
    };
    let (Some(request), Some(method), Some(url)) = (
        &exchange.request,
        exchange.method.as_deref().filter(|own| is_token(own)),
        exchange.url.as_deref().filter(is_web),
    ) else {
        return Err(Error::new(
            Code::UnsupportedTarget,
            "that record is no HTTP request that curl could send",
            "Choose another.",
        ));
    };
    let (body, is_decoded) = body(request);
    let url = utf8_percent_encode(url, UNSAFE).to_string();
    let mut lines = vec![format!("curl {}", quoted(&url))];
    lines.extend(
        url.contains(['[', ']', '{', '}'])
            .then(|| "--globoff".to_owned()),
    );
    lines.extend(url.contains("/.").then(|| "--path-as-is".to_owned()));
    match (method, body.is_empty()) {
        ("GET", true) | ("POST", false) => {}
        ("HEAD", true) => lines.push("--head".to_owned()),
        _ => lines.push(format!("--request {}", quoted(method))),
    }
    for field in request.headers.iter() {
        let Some(name) = field.name.as_deref().filter(|name| is_token(name)) else {
            continue;
        };
        let value = field.spelled().replace(is_control, " ");
        lines.push(match &*name.to_ascii_lowercase() {
            "content-length" | "transfer-encoding" => continue,
            "content-encoding" if is_decoded => continue,
            "accept-encoding" => "--compressed".to_owned(),
            _ if value.trim().is_empty() => format!("--header {}", quoted(&format!("{name};"))),
            _ => format!("--header {}", quoted(&format!("{name}: {value}"))),
        });
    }
    if !body.is_empty() {
        // curl would call it a form.
        let noted = request
            .body
            .mime_type()
            .unwrap_or_default()
            .replace(is_control, " ");
        let has_type = request.headers.named("content-type").next().is_some();
        lines.extend((!has_type).then(|| {
            format!(
                "--header {}",
                quoted(format!("Content-Type: {noted}").trim_end())
            )
        }));
        match str::from_utf8(&body) {
            Ok(text)
                if text.len() <= ARGUMENT_BYTES
                    && !text.contains(|c| is_control(c) && c != '\n') =>
            {
                lines.push(format!("--data-raw {}", quoted(text)));
            }
            _ => {
                lines[0] = format!("printf '{}' | {}", printf_format(&body), lines[0]);
                lines.push("--data-binary @-".to_owned());
            }
        }
    }
    Ok(lines.join(" \\\n  "))
}

/// The bytes to send, and whether their codings have been undone.
fn body<'a>(request: &Message<'a>) -> (Cow<'a, [u8]>, bool) {
    let fields = request
        .body
        .parameters()
        .iter()
        .filter_map(|field| Some((field.name?, field.value.unwrap_or_default())));
    let opened = Opened::body(request.body);
    let form = || match opened.media_type.essence.ends_with("urlencoded") {
        true => form_urlencoded::Serializer::new(String::new())
            .extend_pairs(fields)
            .finish()
            .into_bytes()
            .into(),
        false => Cow::default(),
    };
    (
        opened
            .bytes
            .clone()
            .filter(|bytes| !bytes.is_empty())
            .unwrap_or_else(form),
        request.body.decode().problem.is_none(),
    )
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn printf_format(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut format, &byte| {
        match byte {
            b' '..=b'~' if !b"'\\%-".contains(&byte) => format.push(byte.into()),
            _ => drop(write!(format, "\\{byte:03o}")),
        }
        format
    })
}
