//! Turns a request into a curl command for any POSIX shell.
//!
//! Invariant: captured text is only ever the quoted value of an option. It never becomes an option,
//! the name of a file to send, or anything that the shell or a terminal would act on.

use core::fmt::Write;

use afterwire_base::prelude::*;
use afterwire_base::wording::is_control;
use afterwire_capture::exchange::{Account, Exchange, Gap, Message, UrlParts};
use afterwire_capture::layers::is_token;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::form;
use crate::search::OpenedBody;

/// A longer body goes through a pipe, since Linux takes no argument over 128 KiB.
const MAX_ARGUMENT_BYTES: usize = 64 * 1024;

/// The ASCII that is percent-encoded in the URL. All that is not ASCII is encoded too.
const ESCAPED_IN_URL: &AsciiSet = &CONTROLS.add(b' ');

const SCHEMES: &[&str] = &["http:", "https:", "ws:", "wss:"];

/// Reads a body that the capture lacks from a file. The shell opens it, and so runs nothing if it is
/// not there: given the name itself, curl 7 would send an empty body.
const MISSING_BODY_OPTION: &str = "--data-binary @- < MISSING-REQUEST-BODY";

/// A command that sends a request again.
pub struct CurlCommand {
    /// The command, after a comment with the `caveat` if there is one.
    pub text: String,
    /// Why it does not send the very body that was recorded. This quotes nothing from the capture.
    pub caveat: Option<String>,
}

/// What a command sends as its body.
enum Payload<'a> {
    Nothing,
    Bytes(Cow<'a, [u8]>),
    /// A form, built from its fields.
    Form(form::Form),
    /// The capture lacks some or all of it, as this says.
    Missing(Account),
}

/// The curl command that sends the request of `exchange` again, with one option a line.
///
/// Fails unless the exchange has a request with a valid method and an HTTP or WebSocket URL.
pub fn curl(exchange: &Exchange<'_>) -> Result<CurlCommand> {
    let method = exchange.method.as_deref().filter(|method| is_token(method));
    let url = exchange.url.as_deref().filter(|url| is_web_url(url));
    let (Some(request), Some(method), Some(url)) = (&exchange.request, method, url) else {
        return Err(Error::new(
            Code::UnsupportedTarget,
            "that record is no HTTP request that curl could send",
            "Choose another.",
        ));
    };
    let payload = Payload::from_request(request, method);
    let new_content_type = match &payload {
        Payload::Form(form) => form.new_content_type.as_deref(),
        Payload::Nothing | Payload::Bytes(_) | Payload::Missing(_) => None,
    };
    let has_body = !matches!(payload, Payload::Nothing);

    let mut command = Command::new(url);
    command.add_method(method, has_body);
    command.add_headers(request, &payload, new_content_type);
    if has_body {
        command.add_missing_content_type(request, new_content_type);
    }
    match &payload {
        Payload::Nothing => {}
        Payload::Bytes(bytes) => command.add_body(bytes),
        Payload::Form(form) => command.add_body(form.text.as_bytes()),
        Payload::Missing(_) => command.add_flag(MISSING_BODY_OPTION),
    }

    let caveat = payload.caveat();
    let text = match (&payload, &caveat) {
        (Payload::Missing(_), Some(caveat)) => format!("# {caveat}\n{}", command.text),
        _ => command.text,
    };
    Ok(CurlCommand { text, caveat })
}

fn is_web_url(url: &str) -> bool {
    UrlParts::parse(url).is_some() && SCHEMES.iter().any(|scheme| url.starts_with(scheme))
}

impl<'a> Payload<'a> {
    fn from_request(request: &Message<'a>, method: &str) -> Self {
        let body = request.body;
        match body.account() {
            Account::Absent => Self::Nothing,
            Account::Whole => {
                // A body whose coding cannot be undone is sent as it is stored, with that coding.
                let bytes = body.bytes().or_else(|| OpenedBody::from_body(body).bytes);
                match bytes.unwrap_or_default() {
                    bytes if bytes.is_empty() && method == "HEAD" => Self::Nothing,
                    bytes => Self::Bytes(bytes),
                }
            }
            account @ Account::Unknown(Gap::OnlyFields) => {
                let params = body.stored.har_content.get("params");
                form::build(request, params).map_or(Self::Missing(account), Self::Form)
            }
            account @ (Account::Cut(_) | Account::Unknown(_)) => Self::Missing(account),
        }
    }

    fn caveat(&self) -> Option<String> {
        match self {
            Self::Nothing | Self::Bytes(_) => None,
            Self::Form(_) => Some(
                "The body is built from the fields of its form, since only those were recorded."
                    .to_owned(),
            ),
            Self::Missing(account) => Some(format!(
                "The request body is {}. Put it into the file that the command ends with.",
                account.caveat()?
            )),
        }
    }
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

    fn add_method(&mut self, method: &str, has_body: bool) {
        match method {
            // These are what curl does by itself.
            "GET" if !has_body => {}
            "POST" if has_body => {}
            // With `--request HEAD`, curl would wait for a body that never comes.
            "HEAD" if !has_body => self.add_flag("--head"),
            _ => self.add_option("--request", method),
        }
    }

    /// Adds each header that has a valid name, which HTTP/2's `:path` and its like have not.
    fn add_headers(
        &mut self,
        request: &Message<'_>,
        payload: &Payload<'_>,
        new_content_type: Option<&str>,
    ) {
        let is_missing = matches!(payload, Payload::Missing(_));
        let is_body_decoded = !is_missing && request.body.decode().problem.is_none();
        // HTTP/2 may send each cookie in a field of its own, and HTTP/1 allows only one field.
        let cookies = request.headers.named("cookie");
        let mut cookies: Vec<_> = cookies.map(|cookie| cookie.spelled()).collect();
        for header in request.headers.iter() {
            let Some(name) = header.name.as_deref().filter(|name| is_token(name)) else {
                continue;
            };
            let value = header.spelled().replace(char::is_control, " ");
            match name.to_ascii_lowercase().as_str() {
                // curl frames the body itself.
                "content-length" | "transfer-encoding" => {}
                "content-encoding" if is_body_decoded => {}
                "content-type" if new_content_type.is_some() => {}
                "accept-encoding" if accepts_compression(&value) => self.add_flag("--compressed"),
                "cookie" if cookies.is_empty() => {}
                "cookie" => {
                    let all = core::mem::take(&mut cookies).join("; ");
                    self.add_header(name, &all.replace(char::is_control, " "));
                }
                _ => self.add_header(name, &value),
            }
        }
    }

    fn add_header(&mut self, name: &str, value: &str) {
        // `Name;` sends an empty header. `Name:` would tell curl to send none.
        if value.trim().is_empty() {
            self.add_option("--header", &format!("{name};"));
        } else {
            self.add_option("--header", &format!("{name}: {value}"));
        }
    }

    /// Without a `Content-Type`, curl would declare the body a form. This gives the type that the
    /// capture notes for the body or, if it notes none, an empty one, which makes curl send none.
    fn add_missing_content_type(&mut self, request: &Message<'_>, new_content_type: Option<&str>) {
        let has_header = request.headers.named("content-type").next().is_some();
        let media_type = match new_content_type {
            Some(media_type) => media_type.into(),
            None if has_header => return,
            None => request.body.mime_type().unwrap_or_default(),
        };
        let header = format!(
            "Content-Type: {}",
            media_type.replace(char::is_control, " ")
        );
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

/// Whether an `Accept-Encoding` allows any coding but `identity`. `gzip;q=0` forbids gzip.
fn accepts_compression(accepted: &str) -> bool {
    accepted.split(',').any(|item| {
        let (coding, parameter) = item.split_once(';').unwrap_or((item, ""));
        let coding = coding.trim();
        let weight = parameter.trim().strip_prefix("q=");
        let is_forbidden = weight.is_some_and(|weight| weight.parse() == Ok(0.0));
        !coding.is_empty() && !coding.eq_ignore_ascii_case("identity") && !is_forbidden
    })
}

/// `text` as one word for the shell, so `it's` becomes `'it'\''s'`.
///
/// An invisible control is spelled out and still sent: U+202E becomes `"$(printf '\342\200\256')"`.
fn shell_quote(text: &str) -> String {
    let mut word = String::from("'");
    for character in text.chars() {
        if character == '\'' {
            word.push_str(r"'\''");
        } else if !character.is_ascii() && is_control(character) {
            let format = printf_format(character.encode_utf8(&mut [0; 4]).as_bytes());
            word.push_str(&format!(r#"'"$(printf '{format}')"'"#));
        } else {
            word.push(character);
        }
    }
    word + "'"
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
