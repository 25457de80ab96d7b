//! Finds requests that were made more than once.
//!
//! Calls go in and [`Repeat`]s come out. Of a request that is made only once, nothing but a hash
//! and an ordinal is kept.

use alloc::collections::BTreeMap;

use afterwire_base::limits::Budget;
use afterwire_base::prelude::*;
use afterwire_capture::exchange::{Body, Exchange};
use afterwire_capture::rows::Call;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::citing::Citing;
use super::hash;
use crate::wording;

/// About how much memory a [`Repeat`] takes, besides its URL.
const REPEAT_BYTES: usize = 128;

/// Calls with the same method, URL and request body.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Repeat {
    /// The method, the URL and any operation.
    pub request: String,
    /// How often the request was made.
    pub count: u64,
    /// The ordinals of the first few calls.
    pub record_ordinals: Vec<u64>,
}

/// The repeats among the calls so far.
#[derive(Default)]
pub(super) struct RepeatTally {
    citing: Citing,
    /// The ordinal of the first call with each request, by the request's fingerprint.
    first_ordinals: BTreeMap<u64, u64>,
    /// By the ordinal of the first call.
    repeats: BTreeMap<u64, Repeat>,
}

impl RepeatTally {
    pub fn new(citing: Citing) -> Self {
        Self {
            citing,
            ..Self::default()
        }
    }

    pub fn add(
        &mut self,
        exchange: &Exchange<'_>,
        call: &Call<'_>,
        budget: &mut Budget,
    ) -> Result<()> {
        let (Some(method), Some(url), Some(request)) = (&call.method, &call.url, &exchange.request)
        else {
            return Ok(());
        };
        let key = request_fingerprint(method, url, request.body);
        let first_ordinal = *self.first_ordinals.entry(key).or_insert(call.ordinal);
        if first_ordinal == call.ordinal {
            return Ok(());
        }

        let repeat = self.repeats.entry(first_ordinal).or_insert_with(|| Repeat {
            request: wording::request(call),
            count: 1,
            record_ordinals: vec![first_ordinal],
        });
        let is_new = repeat.count == 1;
        repeat.count += 1;
        if repeat.record_ordinals.len() < self.citing.limit() {
            repeat.record_ordinals.push(call.ordinal);
        }
        if is_new {
            budget.charge(url.len() + REPEAT_BYTES)?;
        }
        Ok(())
    }

    /// The repeats, in the order of their first calls.
    pub fn finish(self) -> impl Iterator<Item = Repeat> {
        self.repeats.into_values()
    }
}

/// Hashes the body as the capture stores it, as bytes or else as text, without decompressing it.
pub(crate) fn request_fingerprint(method: &str, url: &str, body: Body<'_>) -> u64 {
    let bytes = body.stored.bytes();
    let text = match bytes {
        Some(_) => None,
        None => body.stored.value.text(),
    };
    hash(&[
        method.as_bytes(),
        url.as_bytes(),
        &bytes.unwrap_or_default(),
        text.unwrap_or_default().as_bytes(),
    ])
}
