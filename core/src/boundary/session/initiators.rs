//! The chain of requests that led to one: what started it, what started that, and so on.

use afterwire_analysis::triage::{Initiator, StartedBy};
use afterwire_base::prelude::*;
use afterwire_capture::rows::Row;
use afterwire_capture::source::Source;
use serde::{Deserialize, Serialize};

use super::table::Table;

/// The most requests in a chain. Finding each may take a thousand reads.
const MAX_LINKS: usize = 30;

/// The requests that led to one.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct InitiatorChain {
    /// Each was started by the one before it. The last is the request that was asked about.
    pub links: Vec<ChainLink>,
    /// Says so if the chain may begin earlier.
    pub caveat: Option<String>,
}

/// One request of a chain.
#[derive(Debug, Serialize, Deserialize)]
pub struct ChainLink {
    /// The request.
    pub row: Row<'static>,
    /// What started it. For the first link, that is something which is not a record, or nothing.
    pub initiator: Option<Initiator>,
}

/// Follows the initiators back from the record with that ordinal.
pub(super) fn chain(
    table: &Table,
    source: &mut Source<'_>,
    ordinal: u64,
) -> Result<InitiatorChain> {
    let mut chain = InitiatorChain::default();
    let mut next = Some(ordinal);
    while let Some(line) = next.and_then(|ordinal| table.line(ordinal)) {
        let ordinal = line.row.ordinal();
        if chain.links.iter().any(|link| link.row.ordinal() == ordinal) {
            chain.caveat = Some("The capture says that these started each other.".to_owned());
            break;
        }
        if chain.links.len() == MAX_LINKS {
            chain.caveat = Some(format!("Only the last {MAX_LINKS} requests are listed."));
            break;
        }
        let StartedBy { initiator, caveat } = StartedBy::find(source, ordinal)?;
        next = initiator.as_ref().and_then(|found| found.record_ordinal);
        chain.caveat = caveat;
        let row = line.with_short_url().row;
        chain.links.push(ChainLink { row, initiator });
    }
    chain.links.reverse();
    Ok(chain)
}
