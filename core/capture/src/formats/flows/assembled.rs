//! The texts that a flow keeps in parts: its URL, and the time at which it began.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use crate::exchange::iso_time;
use crate::formats::definition::Assembled;
use crate::layers::fields::host_header;

/// Where a flow may say when it began, the most exact first.
const START_PATHS: [&[&str]; 3] = [
    &["request", "timestamp_start"],
    &["timestamp_created"],
    &["client_conn", "timestamp_start"],
];

pub(super) fn url(flow: Value<'_>) -> Option<Assembled> {
    let request = flow.get("request");
    if request.member("path").is_some() {
        return Some(Assembled {
            text: of_http_flow(request)?,
            path: &["request", "path"],
        });
    }
    // mitmproxy answers DNS itself, with no server.
    of_other_flow(flow, &["server_conn", "address"])
        .or_else(|| of_other_flow(flow, &["client_conn", "sockname"]))
}

pub(super) fn start(flow: Value<'_>) -> Option<Assembled> {
    let path = START_PATHS
        .into_iter()
        .find(|path| !flow.under(path).is_null())?;
    let seconds = flow.under(path).as_f64()?;
    Some(Assembled {
        text: iso_time(seconds)?,
        path,
    })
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

fn of_other_flow(flow: Value<'_>, path: &'static [&'static str]) -> Option<Assembled> {
    // Up to state 4, an address is a dictionary around the pair.
    let address = flow.under(path);
    let address = address.member("address").unwrap_or(address);
    let scheme = flow.get("type").text()?;
    let authority = host_and_port(address.at(0), address.at(1))?;
    Some(Assembled {
        text: format!("{scheme}://{authority}"),
        path,
    })
}

fn host_and_port(host: Value<'_>, port: Value<'_>) -> Option<String> {
    let (host, port) = (host.text()?, port.as_u64()?);
    Some(if host.contains(':') && !host.starts_with('[') {
        format!("[{host}]:{port}")
    } else {
        format!("{host}:{port}")
    })
}
