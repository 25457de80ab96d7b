//! Knows which page is open in each tab, for the requests that have no `Referer` to say so.
//!
//! A browser sends none from `https` to `http`, which is just where it matters.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_capture::initiator::page_id;

use crate::diagnosis::observed::Observed;
use crate::diagnosis::sites::Origin;

/// How many pages are remembered. Then all are forgotten, since calls seldom belong to an old one.
const REMEMBERED_PAGES: usize = 1000;

/// The origin of the latest document, by a HAR's page id. Playwright keeps one id for all that a tab loads.
#[derive(Default)]
pub struct Pages(BTreeMap<String, Origin<'static>>);

impl Pages {
    pub fn note(&mut self, call: &Observed<'_>) {
        if !call.is_navigation || call.status().is_none() || call.row.is_redirect() {
            return;
        }
        let Some(id) = page_id(call.record) else {
            return;
        };
        let is_frame = match call.request.get("sec-fetch-dest") {
            Some(destination) => destination != "document",
            // Over plain HTTP a browser does not say. But a secure page could not have loaded such a frame.
            None => call.origin.has_tls && self.0.contains_key(&*id),
        };
        if is_frame {
            return;
        }
        if self.0.len() >= REMEMBERED_PAGES {
            self.0.clear();
        }
        self.0.insert(id.into_owned(), call.origin.to_static());
    }

    pub fn origin_of(&self, call: &Observed<'_>) -> Option<Origin<'_>> {
        let origin = self.0.get(&*page_id(call.record)?)?;
        Some(Origin {
            host: Cow::Borrowed(&origin.host),
            ..*origin
        })
    }
}
