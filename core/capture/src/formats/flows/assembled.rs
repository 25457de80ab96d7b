//! Builds the two texts that a flow does not store as such: its URL and its start time.
//!
//! Each comes with the path of a member that it was made from. Redaction excludes that member if
//! the text holds a value that the user declared secret.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use crate::exchange::iso_time;
use crate::formats::definition::AssembledText;
use crate::layers::fields::host_header;

/// Where a flow may say when it began, the most exact first.
const START_PATHS: [&[&str]; 3] = [
    &["request", "timestamp_start"],
    &["timestamp_created"],
    &["client_conn", "timestamp_start"],
];

/// When the flow began, in ISO 8601.
pub(super) fn start_time(flow: Value<'_>) -> Option<AssembledText> {
    let path = START_PATHS
        .into_iter()
        .find(|path| !flow.under(path).is_null())?;
    let seconds = flow.under(path).as_f64()?;
    let text = iso_time(seconds)?;
    Some(AssembledText { text, path })
}

/// The URL of an HTTP flow's request, or one like `tcp://host:port` for any other flow.
pub(super) fn url(flow: Value<'_>) -> Option<AssembledText> {
    let request = flow.get("request");
    // A DNS flow has a request too, but one without a path.
    if request.member("path").is_some() {
        return Some(AssembledText {
            text: request_url(request)?,
            path: &["request", "path"],
        });
    }
    // mitmproxy can answer DNS itself, with no server. Its own address then stands in.
    connection_url(flow, &["server_conn", "address"])
        .or_else(|| connection_url(flow, &["client_conn", "sockname"]))
}

/// The URL as mitmproxy shows and exports it: with the name that the client asked for, and only
/// failing that with the address that it reached.
fn request_url(request: Value<'_>) -> Option<String> {
    let is_tunnel = request.get("method").is_text("CONNECT");
    let requested_authority = if is_tunnel {
        authority_member(request)
    } else if is_http_1(request) {
        host_header(request)
    } else {
        authority_member(request).or_else(|| host_header(request))
    };
    let authority = match requested_authority {
        Some(authority) => authority.into_owned(),
        None => join_host_and_port(request.get("host"), request.get("port"))?,
    };
    if is_tunnel {
        return Some(format!("https://{authority}/"));
    }

    let scheme = request.get("scheme").text()?;
    let default_port = if scheme == "https" { ":443" } else { ":80" };
    let authority = authority.strip_suffix(default_port).unwrap_or(&authority);

    let target = request.get("path").text()?;
    // `OPTIONS *` asks about the server as a whole.
    let path = if target == "*" { "" } else { &target };
    Some(format!("{scheme}://{authority}{path}"))
}

/// The target of a `CONNECT`, or the `:authority` of HTTP/2 and later.
fn authority_member(request: Value<'_>) -> Option<Cow<'_, str>> {
    let authority = request.get("authority").text()?;
    (!authority.is_empty()).then_some(authority)
}

/// The oldest flows have no `http_version`, and knew only HTTP/1.
fn is_http_1(request: Value<'_>) -> bool {
    let version = request.get("http_version").text();
    version.is_none_or(|version| version.starts_with("HTTP/1"))
}

/// A URL like `tcp://host:port`, of the flow's type and the address that `path` leads to.
fn connection_url(flow: Value<'_>, path: &'static [&'static str]) -> Option<AssembledText> {
    let address = address_pair(flow.under(path));
    let scheme = flow.get("type").text()?;
    let authority = join_host_and_port(address.at(0), address.at(1))?;
    let text = format!("{scheme}://{authority}");
    Some(AssembledText { text, path })
}

/// An address as `[host, port]`. Up to state 4, that pair is wrapped: `{"address": [host, port]}`.
pub(super) fn address_pair(address: Value<'_>) -> Value<'_> {
    address.member("address").unwrap_or(address)
}

/// As in `example.com:80` or `[::1]:80`.
fn join_host_and_port(host: Value<'_>, port: Value<'_>) -> Option<String> {
    let host = host.text()?;
    let port = port.as_u64()?;
    let needs_brackets = host.contains(':') && !host.starts_with('[');
    if needs_brackets {
        Some(format!("[{host}]:{port}"))
    } else {
        Some(format!("{host}:{port}"))
    }
}
