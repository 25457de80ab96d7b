//! What a HAR's `pages` say of each page.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use afterwire_capture::{initiator, rows};

/// One item of a HAR's `pages`. What it does not say is `None`.
#[derive(Default)]
pub struct PageDescription {
    /// What its calls name it by.
    pub id: String,
    /// Its title, which in many browsers is its URL.
    pub title: Option<String>,
    /// When it began.
    pub started: Option<String>,
    /// When `DOMContentLoaded` fired, counted from its start.
    pub content_load_ms: Option<f64>,
    /// When `load` fired, counted from its start.
    pub load_ms: Option<f64>,
}

impl PageDescription {
    /// Those of a HAR's `log` that have an id, in its order.
    pub fn all(log: Value<'_>) -> impl Iterator<Item = Self> {
        log.get("pages").items().iter().filter_map(Self::read)
    }

    /// When it began, in milliseconds since 1970.
    pub fn started_ms(&self) -> Option<f64> {
        rows::iso_time_to_ms(self.started.as_deref()?)
    }

    fn read(page: &Value<'_>) -> Option<Self> {
        // HAR writes -1 for an event that did not fire.
        let event_ms = |name| {
            let milliseconds = page.get("pageTimings").get(name).as_f64();
            milliseconds.filter(|&milliseconds| milliseconds >= 0.0)
        };
        let text = |name| {
            let text = page.get(name).text().filter(|text| !text.is_empty());
            text.map(Cow::into_owned)
        };
        Some(Self {
            id: initiator::id_text(page.get("id"))?.into_owned(),
            title: text("title"),
            started: text("startedDateTime"),
            content_load_ms: event_ms("onContentLoad"),
            load_ms: event_ms("onLoad"),
        })
    }
}
