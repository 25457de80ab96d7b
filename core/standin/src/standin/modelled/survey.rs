//! What is known of an application before any answer is learned from: its endpoints, and what they were sent.

use afterwire_api::{Calls, Manifest, TemplateRule};
use afterwire_base::prelude::*;
use afterwire_capture::exchange::Exchange;
use afterwire_capture::redaction::{REQUEST_URL_POINTER, Record};
use jiff::Timestamp;

use super::catalog::Catalog;
use super::endpoints::Endpoints;
use crate::standin::browser::cache_busters::CacheBusters;

pub struct Survey {
    pub origin: String,
    /// The routes that the model is given. It finds the keys of OData by itself.
    pub endpoints: Endpoints,
    pub catalog: Catalog,
    /// The writes whose URL is redacted, so that they may have changed anything.
    pub aimless_writes: Vec<Moment>,
    /// Whether the calls count in the order of their times, and not in that of their records.
    pub is_timed: bool,
    pub limitations: Vec<String>,
    /// If the model is to learn what a browser with an empty cache would have sent and got.
    pub cache_busters: Option<CacheBusters>,
}

/// When a call was made.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Moment {
    pub started: Option<Timestamp>,
    pub ordinal: u64,
}

impl Survey {
    /// A survey that has taken no record yet.
    pub fn new(
        mut calls: Calls,
        origin: Option<&str>,
        template_rules: &[TemplateRule],
        is_in_order: bool,
    ) -> Result<Self> {
        let manifest = Manifest::new(&calls, origin, template_rules, false)?;
        let endpoints = Endpoints::from_manifest(&manifest);
        let may_have_keys = manifest.tools.iter().any(|tool| {
            let values = tool
                .params
                .iter()
                .flat_map(|parameter| &parameter.observed_values);
            let mut texts = values.map(|value| &**value).chain([&*tool.path_template]);
            texts.any(|text| text.contains('(') || text.contains("%28"))
        });
        let Manifest {
            origin: found_origin,
            limitations,
            ..
        } = manifest;
        let found_origin = found_origin.as_deref().unwrap_or_default().to_owned();

        let mut tools = endpoints.clone();
        if may_have_keys {
            calls.splits_entity_sets = true;
            tools =
                Endpoints::from_manifest(&Manifest::new(&calls, origin, template_rules, false)?);
        }
        Ok(Self {
            origin: found_origin,
            catalog: Catalog::new(tools),
            endpoints,
            aimless_writes: Vec::new(),
            is_timed: !is_in_order,
            cache_busters: None,
            limitations: calls
                .limitations
                .iter()
                .cloned()
                .chain(limitations)
                .collect(),
        })
    }

    pub fn add(&mut self, ordinal: u64, record: &Record<'_>) {
        let Some(exchange) = Exchange::of(record) else {
            return;
        };
        let started = exchange
            .started
            .as_ref()
            .and_then(|started| started.parse().ok());
        let has_url = exchange.url.is_some() && !record.has_marker_at(REQUEST_URL_POINTER);
        let is_write = matches!(
            exchange.method.as_deref(),
            Some("POST" | "PUT" | "PATCH" | "DELETE")
        );
        if has_url && self.endpoints.index_of(ordinal).is_some() {
            self.catalog.add(ordinal, &exchange);
        } else if !has_url && is_write && exchange.status.unwrap_or(0) < 400 && !record.is_blocked()
        {
            self.aimless_writes.push(Moment { started, ordinal });
        } else {
            return;
        }
        self.is_timed &= started.is_some();
    }

    /// A call's place in the order of the visit.
    pub fn place(&self, moment: Moment) -> Moment {
        let started = moment.started.filter(|_| self.is_timed);
        Moment { started, ..moment }
    }

    /// The place from which on no call shows the state any more.
    pub fn end_of_state(&self) -> Option<Moment> {
        self.aimless_writes
            .iter()
            .map(|&write| self.place(write))
            .min()
    }

    pub fn aimless_warning(&self) -> Option<String> {
        let count = self.aimless_writes.len();
        (count > 0)
            .then(|| format!("Writes whose URL is redacted end the state of every type: {count}."))
    }
}
