//! Says whether the browser answered a request itself, from the members that producers add to a HAR
//! entry for that.
//!
//! | Producer | From the cache | From a service worker |
//! | --- | --- | --- |
//! | Chrome | `_fromCache` is `memory` or `disk` | `response._fetchedViaServiceWorker` |
//! | Safari | `_fetchType` is `Memory Cache` or `Disk Cache` | `_fetchType` is `Service Worker` |
//! | chrome-har | `response.fromDiskCache` | `response.fromServiceWorker` |

use afterwire_base::tree::Value;

/// Whether the response came from the browser's cache.
pub fn is_from_cache(entry: Value<'_>) -> bool {
    let fetch_type = entry.get("_fetchType");
    entry.get("_fromCache").text().is_some()
        || fetch_type.is_text("Memory Cache")
        || fetch_type.is_text("Disk Cache")
        || has_response_flag(entry, "fromDiskCache")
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
