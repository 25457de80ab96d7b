//! Paging, which is the same in every view.

use core::ops::Range;

use afterwire_base::prelude::*;
use serde::Serialize;

/// Which part of a collection a page holds.
#[derive(Serialize)]
pub(super) struct Coverage {
    offset: u64,
    limit: u64,
    returned: u64,
    total: u64,
    next_offset: Option<u64>,
}

impl Coverage {
    pub fn new(offset: u64, limit: u64, total: u64) -> Self {
        let returned = total.saturating_sub(offset).min(limit);
        let next_offset = Some(offset + returned).filter(|&next| next < total);
        Self {
            offset,
            limit,
            returned,
            total,
            next_offset,
        }
    }

    /// The page's share of all the rows.
    pub fn of<T>(&self, rows: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        rows.skip(self.offset.min(self.total) as usize)
            .take(self.returned as usize)
    }

    pub fn positions(&self) -> Range<u64> {
        self.offset..self.offset + self.returned
    }
}

pub(crate) fn default_limit<const LIMIT: u64>() -> u64 {
    LIMIT
}

pub(super) fn check_limit(limit: u64) -> Result<()> {
    match limit {
        0 => Err(Error::argument(
            "view.limit",
            "must be at least 1",
            "Give a larger limit, or none.",
        )),
        _ => Ok(()),
    }
}
