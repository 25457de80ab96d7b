//! Says whether the browser answered a request itself, from the members that producers add to a HAR
//! entry for that.
//!
//! | Producer | From the cache | From a service worker |
//! | --- | --- | --- |
//! | Chrome | `_fromCache` is `memory` or `disk` | `response._fetchedViaServiceWorker` |
//! | Safari | `_fetchType` is `Memory Cache` or `Disk Cache` | `_fetchType` is `Service Worker` |
//! | chrome-har | `response.fromDiskCache` | `response.fromServiceWorker` |
//! | Firefox | No member says so. The response took no time, and had no server and no head | |
//! | Playwright | `response._transferSize` is 0, and `bodySize` is minus `headersSize` | |

use afterwire_base::tree::Value;

/// Whether the response came from the browser's cache.
pub fn is_from_cache(entry: Value<'_>) -> bool {
    let fetch_type = entry.get("_fetchType");
    entry.get("_fromCache").text().is_some()
        || fetch_type.is_text("Memory Cache")
        || fetch_type.is_text("Disk Cache")
        || has_response_flag(entry, "fromDiskCache")
        || is_cached_by_firefox(entry)
        || is_cached_by_playwright(entry)
}

/// Firefox writes no `_transferSize`, so an entry with one is another producer's.
fn is_cached_by_firefox(entry: Value<'_>) -> bool {
    let response = entry.get("response");
    let has_no_timings = matches!(entry.get("timings"), Value::Object([]));
    let has_no_head = response.get("headersSize").as_u64() == Some(0);
    (has_no_timings || has_no_head)
        && entry.get("time").as_f64().is_none_or(|time| time == 0.0)
        && entry.get("serverIPAddress").is_null()
        && response.get("status").as_u64() >= Some(200)
        && response.member("_transferSize").is_none()
}

/// Playwright takes the head off the transfer to get the body, even if nothing was transferred.
/// Chrome does so too, also for a WebSocket's handshake and for a call that failed.
fn is_cached_by_playwright(entry: Value<'_>) -> bool {
    let response = entry.get("response");
    let size = |name| response.get(name).as_f64();
    response.get("_transferSize").as_u64() == Some(0)
        && response.get("status").as_u64() >= Some(200)
        && response.get("_error").is_null()
        && response.get("_failureText").is_null()
        && size("headersSize").is_some_and(|head| head > 0.0 && size("bodySize") == Some(-head))
}

/// Whether a service worker gave the response.
pub fn is_from_service_worker(entry: Value<'_>) -> bool {
    has_response_flag(entry, "_fetchedViaServiceWorker")
        || entry.get("_fetchType").is_text("Service Worker")
        || has_response_flag(entry, "fromServiceWorker")
}

/// A sentence for a response that did not come straight from the server.
pub fn note(entry: Value<'_>) -> Option<&'static str> {
    if is_from_service_worker(entry) {
        Some("A service worker gave the response, so the server may not have seen the request.")
    } else if is_from_cache(entry) {
        Some(
            "The response came from the browser's cache, so the server may not have seen the request.",
        )
    } else {
        None
    }
}

fn has_response_flag(entry: Value<'_>, name: &str) -> bool {
    entry.get("response").get(name).as_bool() == Some(true)
}
