//! Finds what started one request, by reading the records around it.
//!
//! A source and an ordinal go in, and a [`StartedBy`] comes out. No record is kept.

use afterwire_base::prelude::*;
use afterwire_capture::exchange::Exchange;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Call;
use afterwire_capture::source::Source;

use super::link::Link;
use super::search::{Initiator, InitiatorBasis, Search};

/// How far back the record of a URL is looked for. Each is read, and `show` should stay quick.
const EARLIER_RECORDS: u64 = 1000;
/// How far back a redirect is looked for.
const REDIRECT_RECORDS: u64 = 500;
/// How far ahead either is looked for, since a proxy writes its records as they end.
const LATER_RECORDS: u64 = 100;

/// What started a request.
#[derive(Default)]
pub struct StartedBy {
    /// `None` if nothing in the capture says.
    pub initiator: Option<Initiator>,
    /// Says so if the initiator's record may be further back than was searched.
    pub caveat: Option<String>,
}

impl StartedBy {
    /// Looks for what started the record with that ordinal. Fails as [`Source::read`] does.
    pub fn find(source: &mut Source<'_>, ordinal: u64) -> Result<Self> {
        let mut start = None;
        source.read(ordinal, &mut |record| {
            start = with_call(record, |exchange, call| {
                let page = call.page.as_deref().map(str::to_owned);
                (Search::new(record, exchange, call), page)
            });
            Ok(())
        })?;
        let (Some((mut search, page)), Some(position)) = (start, source.position_of(ordinal)?)
        else {
            return Ok(Self::default());
        };

        let mut found_url = None;
        for neighbour in neighbours(&search, position, source.record_count()) {
            source.read_at(neighbour, &mut |record| {
                with_call(record, |exchange, call| {
                    let is_same_page = call.page.as_deref() == page.as_deref();
                    search.offer(&Link::new(record, exchange, call), is_same_page);
                    if search.found_ordinal() == Some(call.ordinal) {
                        found_url = call.url.as_deref().map(str::to_owned);
                    }
                });
                Ok(())
            })?;
            if search.is_settled() {
                break;
            }
        }

        let gave_up = search.wants_url() && found_url.is_none() && position > EARLIER_RECORDS;
        let caveat = gave_up.then(|| {
            format!("Its initiator was looked for only in the {EARLIER_RECORDS} records before it.")
        });
        let mut initiator = search.finish();
        if let Some(initiator) = &mut initiator
            && initiator.basis == InitiatorBasis::Location
        {
            initiator.url = found_url;
        }
        Ok(Self { initiator, caveat })
    }
}

/// The positions to read for the request at `position`, in the order in which to read them.
fn neighbours(search: &Search, position: u64, record_count: u64) -> Vec<u64> {
    let reach = if search.is_for_preflight() {
        LATER_RECORDS
    } else if search.wants_url() {
        EARLIER_RECORDS
    } else {
        REDIRECT_RECORDS
    };
    let earlier = (position.saturating_sub(reach)..position).rev();
    let later = position + 1..record_count.min(position + 1 + LATER_RECORDS);
    let mut positions: Vec<u64> = earlier.chain(later).collect();
    if search.is_for_preflight() {
        positions.sort_by_key(|neighbour| neighbour.abs_diff(position));
    }
    positions
}

/// What `read` makes of the record's exchange and its row. `None` if the record is not of HTTP.
pub(super) fn with_call<T>(
    record: &Record<'_>,
    read: impl FnOnce(&Exchange<'_>, &Call<'_>) -> T,
) -> Option<T> {
    let exchange = Exchange::of(record).filter(Exchange::carries_http)?;
    let call = Call::from_exchange(record, &exchange);
    Some(read(&exchange, &call))
}
