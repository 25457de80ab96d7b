//! What Evidence says of a visit that Afterwire itself recorded in a browser.
//!
//! The host fills a [`Visit`] in. It becomes the `scenario` member of the result, and some of its limitations.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a visit in a browser went.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Visit {
    /// The browser's name and version.
    pub browser: String,
    /// What was kept of each transaction.
    pub network_content: NetworkContent,
    /// How many of the scenario's steps were carried out.
    pub completed_steps: usize,
    /// Why the visit ended early, if it did.
    pub failure: Option<String>,
    /// How many requests were blocked, by origin.
    pub blocked: Vec<Blocked>,
}

impl Visit {
    /// Sentences on what the recording of this visit does not establish.
    pub(super) fn limitations(&self) -> Vec<String> {
        let mut limitations = vec![
            "A browser decoded each text, and ran with no cache and no service worker.".to_owned(),
        ];
        let blocked_requests: u64 = self.blocked.iter().map(|blocked| blocked.requests).sum();
        if blocked_requests > 0 {
            limitations.push(format!(
                "Requests outside allowed_origins were blocked: {blocked_requests}."
            ));
        }
        if let Some(failure) = &self.failure {
            limitations.push(format!("The visit ended early: {failure}."));
        }

        let parts = [
            ("Request bodies", self.network_content.request_body),
            ("Response bodies", self.network_content.response_body),
            ("Header values", self.network_content.header_values),
        ];
        for (part, is_recorded) in parts {
            if !is_recorded {
                limitations.push(format!("{part} were not recorded."));
            }
        }
        limitations
    }
}

/// An origin that the page sent requests to, and that the scenario did not allow.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Blocked {
    /// The scheme, the host and the port.
    pub origin: String,
    /// How many requests to it were blocked.
    pub requests: u64,
}

impl Blocked {
    /// Counts blocked requests, given the origin of each. The result has each origin once, in sorted order.
    pub fn count(origins: impl IntoIterator<Item = String>) -> Vec<Self> {
        let mut requests_by_origin = BTreeMap::new();
        for origin in origins {
            *requests_by_origin.entry(origin).or_default() += 1;
        }
        requests_by_origin
            .into_iter()
            .map(|(origin, requests)| Self { origin, requests })
            .collect()
    }
}

/// What to keep of each transaction, beside its request line and status. All of it by default.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NetworkContent {
    /// What the page sent.
    pub request_body: bool,
    /// What it received. A stand-in needs this.
    pub response_body: bool,
    /// Without them, headers have only their names.
    pub header_values: bool,
}

impl Default for NetworkContent {
    fn default() -> Self {
        Self {
            request_body: true,
            response_body: true,
            header_values: true,
        }
    }
}
