//! The string formats that the HAR schema uses. Each check takes a text, and gives its fault if it
//! has one.
//!
//! The verdicts are those of `ajv-formats` 3 in full mode, quirks included, because that is the
//! validator that HAR tools are held against. General date and URL crates each draw the line
//! elsewhere.

mod time;
mod uri;

use core::net::{IpAddr, Ipv6Addr};

pub(super) use time::{check_cache_time, check_expiry, check_start_time};
pub(super) use uri::{check_uri, is_escaped};

use super::fault::Fault;

/// Accepts only the HAR version `1.2`.
pub(super) fn check_version(text: &str) -> Result<(), Fault> {
    match text {
        "1.2" => Ok(()),
        "1.1" => Err(Fault::Version11),
        _ => Err(Fault::OtherVersion),
    }
}

/// Accepts an IPv4 or IPv6 address. The near misses that producers write get faults of their own.
pub(super) fn check_ip_address(text: &str) -> Result<(), Fault> {
    if text.parse::<IpAddr>().is_ok() {
        Ok(())
    } else if text.is_empty() {
        Err(Fault::Empty)
    } else if is_bracketed_ipv6(text) {
        Err(Fault::BracketedIpv6)
    } else if is_zoned_ipv6(text) {
        Err(Fault::ZonedIpv6)
    } else {
        Err(Fault::NotAddress)
    }
}

/// As in `[::1]`.
fn is_bracketed_ipv6(text: &str) -> bool {
    text.strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
        .is_some_and(is_ipv6)
}

/// As in `fe80::1%eth0`.
fn is_zoned_ipv6(text: &str) -> bool {
    text.split_once('%')
        .is_some_and(|(address, _zone)| is_ipv6(address))
}

fn is_ipv6(text: &str) -> bool {
    text.parse::<Ipv6Addr>().is_ok()
}
