//! Adds up the bytes of responses, both as they crossed the network and as they were decoded.
//!
//! A size that is unknown is counted as such, and never as 0.

use afterwire_base::prelude::*;
use afterwire_base::wording;
use afterwire_capture::transfer::Transfer;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The sizes of one response.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    pub transfer: Option<Transfer>,
    pub decoded_bytes: Option<u64>,
}

/// The bytes of some responses. A count of calls is left out if it is 0.
#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Volume {
    /// What crossed the network: heads, and bodies as they were compressed. The cache adds nothing.
    /// Null if it is known of no call.
    pub transferred_bytes: Option<u64>,
    /// How many calls are not in `transferred_bytes`.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub transferred_unknown: u64,
    /// How many are in it only in part, mostly because the length of their head is unknown.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub transferred_partial: u64,
    /// The bodies without their compression, also those from the cache. Null if it is known of no call.
    pub decoded_bytes: Option<u64>,
    /// How many calls are not in `decoded_bytes`.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub decoded_unknown: u64,
}

impl Volume {
    pub(super) fn add(&mut self, sizes: Sizes) {
        match sizes.transfer {
            Some(transfer) => {
                add_to(&mut self.transferred_bytes, transfer.bytes);
                self.transferred_partial += u64::from(transfer.is_partial);
            }
            None => self.transferred_unknown += 1,
        }
        match sizes.decoded_bytes {
            Some(bytes) => add_to(&mut self.decoded_bytes, bytes),
            None => self.decoded_unknown += 1,
        }
    }

    pub(super) fn absorb(&mut self, other: Self) {
        if let Some(bytes) = other.transferred_bytes {
            add_to(&mut self.transferred_bytes, bytes);
        }
        if let Some(bytes) = other.decoded_bytes {
            add_to(&mut self.decoded_bytes, bytes);
        }
        self.transferred_unknown += other.transferred_unknown;
        self.transferred_partial += other.transferred_partial;
        self.decoded_unknown += other.decoded_unknown;
    }

    /// `transferred_bytes` for a person, as in `9.1 kB` or `≥ 9.1 kB`.
    pub fn transferred_text(&self) -> Option<String> {
        let is_short = self.transferred_unknown > 0 || self.transferred_partial > 0;
        Some(size_text(self.transferred_bytes?, is_short))
    }

    /// The same for `decoded_bytes`.
    pub fn decoded_text(&self) -> Option<String> {
        Some(size_text(self.decoded_bytes?, self.decoded_unknown > 0))
    }
}

fn add_to(total: &mut Option<u64>, bytes: u64) {
    *total = Some(total.unwrap_or(0).saturating_add(bytes));
}

fn size_text(bytes: u64, is_short: bool) -> String {
    let sign = if is_short { "≥ " } else { "" };
    format!("{sign}{}", wording::size(bytes))
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}
