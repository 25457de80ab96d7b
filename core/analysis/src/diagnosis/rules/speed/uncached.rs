//! `uncached`: scripts, styles, fonts and images come with headers that keep a browser from reusing them.

use alloc::collections::BTreeSet;

use afterwire_base::prelude::*;
use afterwire_base::wording::size;

use super::{is_download, severity};
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::Effects;
use crate::diagnosis::observed::Observed;
use crate::diagnosis::rules::Rule;

/// A smaller file is often a pixel or a script that counts visits, and must not be cached.
const SMALLEST_BYTES: u64 = 1000;

/// From this many bytes in all, they are worth a mention, even if none was fetched twice.
const NOTABLE_BYTES: f64 = 100_000.0;

/// From this many bytes that were fetched again, they are worth a warning.
const HEAVY_BYTES: f64 = 1e6;

/// How many distinct files are watched for a second download.
const WATCHED_FILES: usize = 20_000;

#[derive(Default)]
pub struct Uncached {
    calls: Effects,
    /// Hashes of their URLs.
    downloaded: BTreeSet<u64>,
    bytes_again: u64,
}

impl Rule for Uncached {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        let Some(bytes @ SMALLEST_BYTES..) = call.row.size() else {
            return;
        };
        let is_file = matches!(
            call.content_kind,
            "script" | "stylesheet" | "font" | "image" | "wasm"
        );
        if !is_file
            || call.method != "GET"
            || !call.is_selected
            || !is_download(call)
            || can_be_reused(call)
        {
            return;
        }
        self.calls
            .add_cost(bytes as f64, Some(call.ordinal()), || context.effect(call));
        let url = call.url_hash();
        if self.downloaded.contains(&url) {
            self.bytes_again = self.bytes_again.saturating_add(bytes);
        } else if self.downloaded.len() < WATCHED_FILES {
            self.downloaded.insert(url);
        }
    }

    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        if self.bytes_again == 0 && self.calls.total_cost < NOTABLE_BYTES {
            return Ok(());
        }
        case.note("uncached", &self.calls, &|_, calls| {
            let event = format!(
                "{calls} got {} of files that a browser cannot cache: they say no-store, or have no lifetime, ETag or Last-Modified.",
                size(calls.total_cost as u64)
            );
            let again = match self.bytes_again {
                0 => String::new(),
                bytes => format!("{} of that had been downloaded before.", size(bytes)),
            };
            let remedy = "Give files with a version in their name a long max-age in Cache-Control, and the others an ETag.";
            Cause::new(severity(self.bytes_again as f64, HEAVY_BYTES), event, remedy).because(again)
        })
    }
}

/// Whether a browser can use the answer again, at once or after asking whether it has changed.
fn can_be_reused(call: &Observed<'_>) -> bool {
    let headers = &call.response;
    let has_directive = |wanted: &str| {
        headers
            .items("cache-control")
            .any(|item| item.eq_ignore_ascii_case(wanted))
    };
    let has_lifetime = match headers
        .items("cache-control")
        .find_map(|item| item.strip_prefix("max-age="))
    {
        Some(seconds) => seconds != "0",
        None => headers.has("expires"),
    };
    let has_validator = headers.has("etag") || headers.has("last-modified");
    !has_directive("no-store") && (has_validator || has_lifetime && !has_directive("no-cache"))
}
