//! Turns a request into a curl command for any POSIX shell.
//!
//! Invariant: captured text is only ever the quoted value of an option. It never becomes an option,
//! the name of a file to send, or anything that the shell or a terminal would act on.

use core::fmt::Write;

use afterwire_base::prelude::*;
use afterwire_base::wording::is_control;
use afterwire_capture::exchange::{Body, Exchange, Message, UrlParts};
use afterwire_capture::layers::is_token;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::search::OpenedBody;

/// A longer body goes through a pipe, since Linux takes no argument over 128 KiB.
const MAX_ARGUMENT_BYTES: usize = 64 * 1024;

/// The ASCII that is percent-encoded in the URL. All that is not ASCII is encoded too.
const ESCAPED_IN_URL: &AsciiSet = &CONTROLS.add(b' ');

const SCHEMES: &[&str] = &["http:", "https:", "ws:", "wss:"];

/// The curl command that sends the request of `exchange` again, with one option a line.
///
/// Fails unless the exchange has a request with a valid method and an HTTP or WebSocket URL.
pub fn curl(exchange: &Exchange<'_>) -> Result<String> {
    let method = exchange.method.as_deref().filter(|method| is_token(method));
    let url = exchange.url.as_deref().filter(|url| is_web_url(url));
    let (Some(request), Some(method), Some(url)) = (&exchange.request, method, url) else {
        return Err(Error::new(
            Code::UnsupportedTarget,
            "that record is no HTTP request that curl could send",
            "Choose another.",
        ));
    };
    let body = bytes_to_send(request.body);

    let mut command = Command::new(url);
    command.add_method(method, &body);
    command.add_headers(request);
    if !body.is_empty() {
        command.add_missing_content_type(request);
        command.add_body(&body);
    }
    Ok(command.text)
}

fn is_web_url(url: &str) -> bool {
    UrlParts::parse(url).is_some() && SCHEMES.iter().any(|scheme| url.starts_with(scheme))
}

/// The decoded body or, if a HAR has only the `params` of a URL-encoded form, that form.
fn bytes_to_send(body: Body<'_>) -> Cow<'_, [u8]> {
    let opened = OpenedBody::from_body(body);
    if let Some(bytes) = opened.bytes
        && !bytes.is_empty()
    {
        return bytes;
    }
    if !opened.media_type.essence.ends_with("urlencoded") {
        return Cow::default();
    }
    let mut form = form_urlencoded::Serializer::new(String::new());
    for field in body.parameters().iter() {
        if let Some(name) = field.name {
            form.append_pair(&name, &field.value.unwrap_or_default());
        }
    }
    form.finish().into_bytes().into()
}

/// A curl command that grows by one option at a time.
struct Command {
    text: String,
}

impl Command {
    fn new(url: &str) -> Self {
        let url = utf8_percent_encode(url, ESCAPED_IN_URL).to_string();
        let mut command = Self {
            text: format!("curl {}", shell_quote(&url)),
        };
        // curl would expand `[1-9]` and `{a,b}` into several URLs.
        if url.contains(['[', ']', '{', '}']) {
            command.add_flag("--globoff");
        }
        // curl would resolve `/./` and `/../`.
        if url.contains("/.") {
            command.add_flag("--path-as-is");
        }
        command
    }

    fn add_method(&mut self, method: &str, body: &[u8]) {
        match method {
            // These are what curl does by itself.
            "GET" if body.is_empty() => {}
            "POST" if !body.is_empty() => {}
            // With `--request HEAD`, curl would wait for a body that never comes.
            "HEAD" if body.is_empty() => self.add_flag("--head"),
            _ => self.add_option("--request", method),
        }
    }

    /// Adds each header that has a valid name, which HTTP/2's `:path` and its like have not.
    fn add_headers(&mut self, request: &Message<'_>) {
        let is_body_decoded = request.body.decode().problem.is_none();
        for header in request.headers.iter() {
            let Some(name) = header.name.as_deref().filter(|name| is_token(name)) else {
                continue;
            };
            let value = header.spelled().replace(is_control, " ");
            match name.to_ascii_lowercase().as_str() {
                // curl frames the body itself.
                "content-length" | "transfer-encoding" => {}
                "content-encoding" if is_body_decoded => {}
                "accept-encoding" => self.add_flag("--compressed"),
                // `Name;` sends an empty header. `Name:` would tell curl to send none.
                _ if value.trim().is_empty() => self.add_option("--header", &format!("{name};")),
                _ => self.add_option("--header", &format!("{name}: {value}")),
            }
        }
    }

    /// Without a `Content-Type`, curl would declare the body a form. This gives the type that the
    /// capture notes for the body or, if it notes none, an empty one, which makes curl send none.
    fn add_missing_content_type(&mut self, request: &Message<'_>) {
        if request.headers.named("content-type").next().is_some() {
            return;
        }
        let media_type = request.body.mime_type().unwrap_or_default();
        let header = format!("Content-Type: {}", media_type.replace(is_control, " "));
        self.add_option("--header", header.trim_end());
    }

    /// Gives short, printable text as an argument, and pipes anything else in from `printf`.
    fn add_body(&mut self, body: &[u8]) {
        let is_unprintable = |character: char| is_control(character) && character != '\n';
        if let Ok(text) = str::from_utf8(body)
            && text.len() <= MAX_ARGUMENT_BYTES
            && !text.contains(is_unprintable)
        {
            // Unlike `--data`, this takes no `@` at the start for the name of a file.
            self.add_option("--data-raw", text);
        } else {
            self.text = format!("printf '{}' | {}", printf_format(body), self.text);
            self.add_flag("--data-binary @-");
        }
    }

    fn add_option(&mut self, option: &'static str, value: &str) {
        self.add_flag(option);
        self.text.push(' ');
        self.text.push_str(&shell_quote(value));
    }

    /// `flag` is static, so it cannot be captured text.
    fn add_flag(&mut self, flag: &'static str) {
        self.text.push_str(" \\\n  ");
        self.text.push_str(flag);
    }
}

/// `text` as one word for the shell, so `it's` becomes `'it'\''s'`.
fn shell_quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// A format that makes `printf` write exactly `bytes`, and that is safe between single quotes.
fn printf_format(bytes: &[u8]) -> String {
    let mut format = String::new();
    for &byte in bytes {
        // `'` would end the quotes, `\` and `%` mean something to printf, and `-` starts an option.
        let is_special = matches!(byte, b'\'' | b'\\' | b'%' | b'-');
        if matches!(byte, b' '..=b'~') && !is_special {
            format.push(byte.into());
        } else {
            // Writing to a string cannot fail.
            let _ = write!(format, "\\{byte:03o}");
        }
    }
    format
}
