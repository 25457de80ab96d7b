//! The target that plants a credential in a capture of each format, and looks for it in all that is written.
//!
//! The input has two parts: the headers that come before the credential's, and the text that comes before the secret
//! in its header's value. Neither may get the secret past redaction.

use serde_json::{Value, json};

use super::input::{join_input, split_input};
use crate::checks::check_capture;
use crate::support::{assert_hidden, flow_with_response, har, header, saz, sha256};

/// The length of the input picks one of these.
const CREDENTIAL_HEADERS: [&str; 4] = [
    "Authorization",
    "cookie",
    "SET-COOKIE",
    "Proxy-Authorization",
];

/// The length of the secret, in hexadecimal digits.
const SECRET_LENGTH: usize = 24;

/// Other headers as a line of text, and as a HAR's JSON.
pub fn seeds() -> Vec<Vec<u8>> {
    vec![
        join_input("X-A: b", "c=d; "),
        join_input(r#"[{"name":"Accept","value":"a"},["b","c"]]"#, "Bearer "),
    ]
}

/// Plants the secret in a HAR, a SAZ and a flow file, and asserts that no operation gives it away.
pub fn run(input: &[u8]) {
    // The secret is a digest of the input, so the fuzzer cannot also put it where it may be shown.
    let digest = sha256([b"planted", input].concat());
    let secret = &digest[..SECRET_LENGTH];

    let (other_headers, value_prefix) = split_input(input);
    let name = CREDENTIAL_HEADERS[input.len() % CREDENTIAL_HEADERS.len()];
    let value = format!("{}{secret}", without_terminators(value_prefix, name));

    let mut har_headers = as_har_headers(other_headers);
    har_headers.push(header(name, value.as_str()));
    let url = format!("https://me:{secret}@shop.example/");
    let as_har = har(json!({"/request/headers": har_headers, "/request/url": url}));

    let header_lines = as_header_lines(other_headers);
    let mut request = b"GET / HTTP/1.1\r\n".to_vec();
    request.extend(&header_lines);
    request.extend(format!("{name}: {value}\r\n\r\n").bytes());
    let as_saz = saz(&[("raw/1_c.txt", &request)]);

    let odd_name = String::from_utf8_lossy(&header_lines);
    let as_flow = flow_with_response(&[(&odd_name, "a"), (name, &value)], b"");

    for capture in [as_har.into_bytes(), as_saz, as_flow] {
        let transcript = check_capture(&capture);
        assert_hidden(&String::from_utf8_lossy(&transcript).into(), secret);
    }
}

/// `value_prefix` with a space for each character that would end the credential before the secret begins.
///
/// A line end closes any header. In `Set-Cookie`, a semicolon closes the value, and what follows is an attribute.
fn without_terminators(value_prefix: &[u8], header_name: &str) -> String {
    let terminators: &[char] = if header_name == "SET-COOKIE" {
        &['\r', '\n', ';']
    } else {
        &['\r', '\n']
    };
    String::from_utf8_lossy(value_prefix).replace(terminators, " ")
}

/// The items of `bytes` if they are a JSON array, and otherwise one header that has them as its name.
fn as_har_headers(bytes: &[u8]) -> Vec<Value> {
    match serde_json::from_slice(bytes) {
        Ok(Value::Array(headers)) => headers,
        _ => vec![header(&String::from_utf8_lossy(bytes), "a")],
    }
}

/// The lines of `bytes`, each ended by CRLF. Blank ones are left out, since the first would start the body.
fn as_header_lines(bytes: &[u8]) -> Vec<u8> {
    let mut lines = Vec::new();
    for line in bytes.split(|&byte| byte == b'\n') {
        if !line.trim_ascii().is_empty() {
            lines.extend(line);
            lines.extend(b"\r\n");
        }
    }
    lines
}
