//! `uncompressed`: much text is sent as it is, to a client that would take it compressed.

use afterwire_base::prelude::*;
use afterwire_base::wording::size;

use super::{is_download, severity};
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::Effects;
use crate::diagnosis::observed::Observed;
use crate::diagnosis::rules::Rule;

/// From this many bytes, compressing one body saves a round trip.
const LARGE_BYTES: u64 = 15_000;

/// From this many bytes in all, they are worth a mention, and from the next, a warning.
const NOTABLE_BYTES: f64 = 50_000.0;
const HEAVY_BYTES: f64 = 1e6;

/// Parts of the media types that compress well.
const TEXT_TYPES: &[&str] = &["text/", "json", "javascript", "xml", "wasm"];

#[derive(Default)]
pub struct Uncompressed(Effects);

impl Rule for Uncompressed {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        let Some(bytes @ LARGE_BYTES..) = call.row.size() else {
            return;
        };
        let mime_type = call.mime_type();
        let is_text = TEXT_TYPES.iter().any(|part| mime_type.contains(part))
            && !mime_type.contains("event-stream")
            && !mime_type.contains("openxml");
        let is_plain = call
            .response
            .get("content-encoding")
            .is_none_or(|coding| coding == "identity");
        let is_welcome = call
            .request
            .get("accept-encoding")
            .is_none_or(|codings| codings.contains("gzip"));
        // Some recorders drop the header as they decode the body. Then only the sizes tell.
        let was_smaller = || call.wire_bytes().is_some_and(|wire| wire < bytes / 10 * 9);
        if is_download(call) && is_text && is_plain && is_welcome && !was_smaller() {
            self.0.add_cost(bytes as f64, call.selected_ordinal(), || {
                context.effect(call)
            });
        }
    }

    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        if self.0.total_cost < NOTABLE_BYTES {
            return Ok(());
        }
        case.note("uncompressed", &self.0, &|_, calls| {
            let event = format!(
                "{calls} got {} of text without compression.",
                size(calls.total_cost as u64)
            );
            let remedy = "Turn on gzip or Brotli for text, at the server or the CDN.";
            Cause::new(severity(calls.total_cost, HEAVY_BYTES), event, remedy)
        })
    }
}
