//! What Evidence says of a visit that Afterwire itself recorded in a browser.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CaptureFacts;

/// How a visit went.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Visit {
    /// The browser's name and version.
    pub browser: String,
    /// What was kept of each transaction.
    pub network_content: NetworkContent,
    /// How many of the scenario's steps were carried out.
    pub completed_steps: usize,
    /// Why the visit ended early.
    pub failure: Option<String>,
    /// How many requests were blocked, by origin.
    pub blocked: Vec<Blocked>,
}

/// An origin that the page asked for, and was not allowed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Blocked {
    /// Scheme, host and port.
    pub origin: String,
    /// How often.
    pub requests: u64,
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

impl Blocked {
    /// One for each distinct origin.
    pub fn count(origins: impl IntoIterator<Item = String>) -> Vec<Self> {
        let mut counts = BTreeMap::new();
        origins
            .into_iter()
            .for_each(|origin| *counts.entry(origin).or_default() += 1);
        counts
            .into_iter()
            .map(|(origin, requests)| Self { origin, requests })
            .collect()
    }
}

impl Visit {
    pub(super) fn limitations(&self) -> impl Iterator<Item = String> {
        let NetworkContent {
            request_body,
            response_body,
            header_values,
        } = self.network_content;
        let parts = [
            (request_body, "Request bodies"),
            (response_body, "Response bodies"),
            (header_values, "Header values"),
        ];
        let unselected = parts.into_iter().filter(|(is_kept, _)| !is_kept);
        let blocked: u64 = self.blocked.iter().map(|own| own.requests).sum();
        let own = [
            Some(
                "A browser decoded each text, and ran with no cache and no service worker."
                    .to_owned(),
            ),
            (blocked > 0)
                .then(|| format!("Requests outside allowed_origins were blocked: {blocked}.")),
            self.failure
                .as_ref()
                .map(|failure| format!("The visit ended early: {failure}.")),
        ];
        own.into_iter()
            .flatten()
            .chain(unselected.map(|(_, part)| format!("{part} were not recorded.")))
    }
}

impl CaptureFacts {
    /// The operation that made the Evidence.
    pub fn operation(&self) -> &'static str {
        if self.scenario.is_some() {
            "capture_browser_scenario"
        } else {
            "inspect_web_network_capture"
        }
    }
}
