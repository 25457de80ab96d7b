//! Builds a form's body from the fields that a HAR lists in its place.
//!
//! `postData.params` goes in, and a URL-encoded or multipart body comes out. A form that cannot be
//! built in full, such as one whose file was not recorded, is never built in part.

use core::fmt::Write;

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use afterwire_capture::exchange::Message;
use afterwire_capture::layers::MediaType;

/// What Chrome lists as the value of a file.
const FILE_PLACEHOLDER: &str = "(binary)";

/// The boundary of a multipart form whose media type names none.
const OWN_BOUNDARY: &str = "afterwire-form-boundary";

/// A form, built again.
pub(super) struct Form {
    pub text: String,
    /// The `Content-Type` to send it under, if the recorded one lacks a boundary.
    pub new_content_type: Option<String>,
}

/// The body of `request`, if it is a form of which `params` has every field.
pub(super) fn build(request: &Message<'_>, params: Value<'_>) -> Option<Form> {
    // The header has the boundary, which a `mimeType` may have lost.
    let header = request.headers.named("content-type").next();
    let content_type = header.and_then(|header| header.value);
    let content_type = content_type.or_else(|| request.body.mime_type())?;
    let media_type = MediaType::parse(&content_type);
    if media_type.essence.ends_with("urlencoded") {
        return Some(Form {
            text: url_encoded(params.items(), request.body.stored.sent_length()),
            new_content_type: None,
        });
    }
    if media_type.essence != "multipart/form-data" {
        return None;
    }
    let boundary = media_type.parameter("boundary");
    let with_own_boundary = || format!("{content_type}; boundary={OWN_BOUNDARY}");
    Some(Form {
        text: multipart(params.items(), boundary.unwrap_or(OWN_BOUNDARY))?,
        new_content_type: boundary.is_none().then(with_own_boundary),
    })
}

/// The fields as `a=1&b=2`, each escaped once.
///
/// Some producers list fields as they were sent, such as `ida%40mail.example`, and others decoded. A
/// length that fits only one reading decides. Without one, a `%40` shows that all are as sent.
fn url_encoded(params: &[Value<'_>], sent_length: Option<u64>) -> String {
    let mut escaped = form_urlencoded::Serializer::new(String::new());
    let mut pairs = Vec::new();
    let mut may_be_as_sent = true;
    for param in params {
        let Some(name) = param.get("name").text() else {
            continue;
        };
        let value = param.get("value").text().unwrap_or_default();
        escaped.append_pair(&name, &value);
        may_be_as_sent &= may_be_escaped(&name) && may_be_escaped(&value);
        pairs.push(format!("{name}={value}"));
    }
    let escaped = escaped.finish();
    let as_listed = pairs.join("&");

    let fits = |form: &str| sent_length == Some(form.len() as u64);
    let looks_as_sent = fits(&as_listed) || (as_listed.contains('%') && !fits(&escaped));
    if may_be_as_sent && looks_as_sent {
        as_listed
    } else {
        escaped
    }
}

/// Whether `text` has nothing that a sender would have escaped, and each `%` in it starts an escape.
fn may_be_escaped(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_graphic() && !b"&=\"<>".contains(&byte);
    let starts_with_two_hex_digits = |rest: &str| {
        let digits = rest.as_bytes().get(..2);
        digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
    };
    text.bytes().all(is_allowed) && text.split('%').skip(1).all(starts_with_two_hex_digits)
}

/// The fields as the parts of a multipart body. `None` if the content of one is not known.
fn multipart(params: &[Value<'_>], boundary: &str) -> Option<String> {
    let delimiter = format!("--{boundary}");
    let mut body = String::new();
    for param in params {
        let name = escape_in_quotes(&param.get("name").text()?);
        let content = param.get("value").text()?;
        let is_lost = content == FILE_PLACEHOLDER || content.contains(char::REPLACEMENT_CHARACTER);
        if is_lost || content.contains(&delimiter) {
            return None;
        }

        body.push_str(&delimiter);
        write!(body, "\r\nContent-Disposition: form-data; name=\"{name}\"").ok()?;
        if let Some(file_name) = param.get("fileName").text() {
            write!(body, "; filename=\"{}\"", escape_in_quotes(&file_name)).ok()?;
        }
        if let Some(content_type) = param.get("contentType").text() {
            let content_type = content_type.replace(['\r', '\n'], " ");
            write!(body, "\r\nContent-Type: {content_type}").ok()?;
        }
        write!(body, "\r\n\r\n{content}\r\n").ok()?;
    }
    write!(body, "{delimiter}--\r\n").ok()?;
    Some(body)
}

/// A field's or a file's name, escaped as browsers do in a `Content-Disposition`.
fn escape_in_quotes(name: &str) -> String {
    name.replace('"', "%22")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}
