//! `stats` of several captures.

use afterwire_analysis::triage::{self, StatsCombiner};
use afterwire_base::error::Result;
use afterwire_core::boundary::operations::{Request, Stats, StatsPart};
use serde::Serialize;

use super::run::Run;
use crate::render;

/// As the result for one capture is tagged.
#[derive(Serialize)]
#[serde(tag = "traffic", rename = "http")]
struct Tagged {
    #[serde(flatten)]
    stats: triage::CombinedStats,
}

pub(super) fn add_up(run: &mut Run, arguments: &Stats) -> Result<()> {
    let mut combiner = StatsCombiner::new(arguments.limit);
    run.for_each_result(
        |capture_path| {
            Request::StatsPart(StatsPart(Stats {
                capture_path,
                ..arguments.clone()
            }))
        },
        |input, stats, account| match stats {
            triage::Stats::Http(stats) => combiner.add(&input.name, *stats),
            triage::Stats::Quic { .. } => {
                account.warn(input, "It is a qlog, which has no HTTP calls.")
            }
        },
    )?;
    let result = Tagged {
        stats: combiner.finish(),
    };
    run.print(&result, |out, result| {
        render::write_combined_stats(out, &result.stats)
    })
}
