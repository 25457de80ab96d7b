//! `list`: the headline of each record. Unless they are sorted, they are written during the pass that validates them.

use serde::{Deserialize, Serialize};

use crate::filter::Filter;
use crate::json;
use crate::prelude::*;
use crate::redaction::Gate;
use crate::rows::Row;
use crate::views::{Sort, Source};
use crate::world::{Destination, Push, Sink, World};

/// The arguments of `list`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct List {
    /// A capture or an Evidence file.
    pub capture_path: String,
    /// Only the records that this admits.
    #[serde(default)]
    pub filter: String,
    /// What to put them in order by.
    #[serde(default)]
    pub sort: Option<Sort>,
    /// The other way round.
    #[serde(default)]
    pub reverse: bool,
    /// The most to give.
    #[serde(default)]
    pub limit: Option<u64>,
}

impl List {
    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        let (filter, limit) = (Filter::parse("filter", &self.filter)?, self.limit.unwrap_or(u64::MAX));
        // Lines that must wait for the last go to a spool, so that only their ranks take memory.
        let is_sorted = self.sort.is_some() || self.reverse;
        let mut lines = Sink::new(world, if is_sorted { Destination::Spool } else { Destination::Output })?;
        let (mut ranked, mut count) = (Vec::new(), 0);
        let source =
            Source::open_filtered(
                world,
                &self.capture_path,
                Gate::excluding(world),
                &filter,
                &mut |record| {
                    let (row, start) = (Row::of(record), lines.written());
                    if (is_sorted || count < limit) && filter.admits_row(&row, Some(record)) {
                        json::serialize_into(&mut lines, &row);
                        lines.push_bytes(b"\n");
                        count += 1;
                        ranked.extend(is_sorted.then(|| {
                            (Sort::rank(self.sort, &row), (start, (lines.written() - start) as u32))
                        }));
                    }
                    lines.check()
                },
            )?;
        let lines = lines.finish()?;
        if is_sorted {
            Sort::arrange(&mut ranked, self.reverse);
            let mut output = Sink::new(world, Destination::Output)?;
            for ((_, (start, length)), _) in ranked.into_iter().zip(0..limit) {
                output.push_bytes(&world.read(lines.handle, start, length)?);
                output.check()?;
            }
            output.finish()?;
        }
        Ok(source.warnings().into_iter().chain(filter.warning()).collect())
    }
}
