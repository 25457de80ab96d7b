//! Tells a client's IP address from a server's. An address says nothing of that itself, so this goes by its place.

use core::net::{IpAddr, SocketAddr};
use core::ops::Range;

use crate::search::places::TextLocation;
use crate::search::{Place, long_runs};

/// The span of each IP address in `text`, without any port.
pub(super) fn find(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let is_address_byte = |byte: u8| byte.is_ascii_hexdigit() || matches!(byte, b'.' | b':');
    long_runs(text, "::1".len(), is_address_byte).filter_map(|run| {
        let written = str::from_utf8(&text[run.clone()]).ok()?;
        let address = match written.parse::<SocketAddr>() {
            Ok(_) => written.rsplit_once(':')?.0,
            Err(_) => written,
        };
        address.parse::<IpAddr>().ok()?;
        Some(run.start..run.start + address.len())
    })
}

/// Whether `value` is an address on the internet. A local one is often the server's too.
pub(in crate::secrets) fn is_public(value: &[u8]) -> bool {
    match parse(value) {
        Some(IpAddr::V4(address)) => {
            !(address.is_private() || address.is_loopback() || address.is_unspecified())
        }
        Some(IpAddr::V6(address)) => {
            !(address.is_unique_local() || address.is_loopback() || address.is_unspecified())
        }
        None => false,
    }
}

fn parse(value: &[u8]) -> Option<IpAddr> {
    let address: IpAddr = str::from_utf8(value).ok()?.parse().ok()?;
    Some(address.to_canonical())
}

/// Whether `text` is a recorder's note of the client's address, such as a flow's `/client_conn/peername/0`.
pub(super) fn is_noted_client(text: &[u8], location: &TextLocation<'_>) -> bool {
    if location.place != Place::Other || parse(text).is_none() {
        return false;
    }
    // `sockname` is the proxy's end of the client's connection.
    let pointer = location.pointer.pointer().to_ascii_lowercase();
    pointer.contains("client") && !pointer.contains("sockname")
}

/// Whether a client's address that turns up again at `span` is something else there: the server's, as when a proxy
/// has added itself to `X-Forwarded-For`, or a part of a longer address.
pub(in crate::secrets) fn is_other_address(
    text: &[u8],
    span: &Range<usize>,
    location: &TextLocation<'_>,
) -> bool {
    let before = &text[..span.start];
    let is_part = before.last().is_some_and(u8::is_ascii_digit)
        || text.get(span.end).is_some_and(u8::is_ascii_digit);
    let is_host_header = |name: &str| name.eq_ignore_ascii_case("host") || name == ":authority";
    let is_noted_server = || location.pointer.pointer().starts_with("/server");
    is_part
        || before.ends_with(b"://")
        || before.ends_with(b"://[")
        || location.name.is_some_and(is_host_header)
        || (location.place == Place::Other && is_noted_server())
}
