//! Texts that a format keeps in parts: the request URL, and the time at which a flow began.
//!
//! The gate assembles them as views do, since the whole may spell what no part does.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use super::{Format, fields};

/// A text, and the names that lead to its most telling part.
type Assembled = Option<(String, &'static [&'static str])>;

pub fn url(format: Format, record: Value<'_>) -> Assembled {
    match format {
        Format::Saz => Some((of_session(record)?, &["request", "target"])),
        Format::Mitmproxy if record.get("request").member("path").is_some() => {
            Some((of_http_flow(record.get("request"))?, &["request", "path"]))
        }
        // mitmproxy answers DNS itself, with no server.
        Format::Mitmproxy => of_other_flow(record, &["server_conn", "address"])
            .or_else(|| of_other_flow(record, &["client_conn", "sockname"])),
        Format::Har | Format::Qlog => None,
    }
}

pub fn start(format: Format, record: Value<'_>) -> Assembled {
    let paths: [&[_]; 3] = [
        &["request", "timestamp_start"],
        &["timestamp_created"],
        &["client_conn", "timestamp_start"],
    ];
    let path = paths
        .into_iter()
        .find(|path| format == Format::Mitmproxy && !record.under(path).is_null())?;
    Some((iso_time(record.under(path).as_f64()?)?, path))
}

/// Seconds since 1970, in ISO 8601.
pub(crate) fn iso_time(seconds: f64) -> Option<String> {
    Some(
        jiff::Timestamp::from_microsecond(microseconds(seconds))
            .ok()?
            .to_string(),
    )
}

pub fn microseconds(seconds: f64) -> i64 {
    (seconds * 1e6 + 0.5) as i64
}

/// Fiddler stores an absolute URL, or `host:port` for a tunnel. Other writers may store only the path.
fn of_session(session: Value<'_>) -> Option<String> {
    const IS_HTTPS: u64 = 1;
    let target = session.get("request").get("target").text()?;
    let Some(host) = host_header(session.get("request")).filter(|_| target.starts_with('/')) else {
        return Some(target.into_owned());
    };
    let flags = session
        .get("metadata")
        .get("attributes")
        .get("BitFlags")
        .text();
    let is_https = flags
        .and_then(|flags| u64::from_str_radix(&flags, 16).ok())
        .is_some_and(|flags| flags & IS_HTTPS != 0);
    Some(format!(
        "{}://{host}{target}",
        if is_https { "https" } else { "http" }
    ))
}

/// As mitmproxy shows and exports it: under the name that the client asked for, not the address it reached.
fn of_http_flow(request: Value<'_>) -> Option<String> {
    let authority = request
        .get("authority")
        .text()
        .filter(|authority| !authority.is_empty());
    let connected = || host_and_port(request.get("host"), request.get("port"));
    if request.get("method").is_text("CONNECT") {
        return Some(format!(
            "https://{}/",
            authority.map(Cow::into_owned).or_else(connected)?
        ));
    }
    let is_http_1 = request
        .get("http_version")
        .text()
        .is_none_or(|version| version.starts_with("HTTP/1"));
    let named = authority
        .filter(|_| !is_http_1)
        .or_else(|| host_header(request));
    let authority = named.map(Cow::into_owned).or_else(connected)?;
    let (scheme, path) = (request.get("scheme").text()?, request.get("path").text()?);
    let authority = authority
        .strip_suffix(if scheme == "https" { ":443" } else { ":80" })
        .unwrap_or(&authority);
    Some(format!(
        "{scheme}://{authority}{}",
        if path == "*" { "" } else { &path }
    ))
}

fn of_other_flow(flow: Value<'_>, path: &'static [&'static str]) -> Assembled {
    // Up to state 4, an address is a dictionary around the pair.
    let address = flow.under(path);
    let address = address.member("address").unwrap_or(address);
    Some((
        format!(
            "{}://{}",
            flow.get("type").text()?,
            host_and_port(address.at(0), address.at(1))?
        ),
        path,
    ))
}

fn host_and_port(host: Value<'_>, port: Value<'_>) -> Option<String> {
    let (host, port) = (host.text()?, port.as_u64()?);
    Some(if host.contains(':') && !host.starts_with('[') {
        format!("[{host}]:{port}")
    } else {
        format!("{host}:{port}")
    })
}

fn host_header(request: Value<'_>) -> Option<Cow<'_, str>> {
    let is_host = |name: Value<'_>| {
        name.text()
            .is_some_and(|name| name.eq_ignore_ascii_case("host"))
    };
    fields::each(request.get("headers"))
        .find(|&(name, _)| is_host(name))?
        .1
        .text()
        .filter(|host| !host.is_empty())
}
