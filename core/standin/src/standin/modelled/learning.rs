//! Learns as much of an application as fits into the model's budget.
//!
//! If all of it does not, the endpoints whose bodies are largest go without state, and are only replayed.

use afterwire_api::value::Set;
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_model::{Model, Recorder};

use super::endpoints::Endpoints;
use super::exchanges;
use super::survey::{Moment, Survey};
use crate::standin::recordings::Recordings;
use crate::standin::visits::Visits;

/// How many bytes of bodies are learned from, in one attempt after another. As values they take about four times as much,
/// but that depends on their form and on how much they repeat.
const ALLOWANCES: [u64; 4] = [64 << 20, 8 << 20, REPLAY_ALLOWANCE, 0];
/// The allowance of a stand-in that only replays. Bodies still show it which posts only read.
const REPLAY_ALLOWANCE: u64 = 1 << 20;
/// What a call counts for, besides its bodies.
const CALL_BYTES: u64 = 512;
/// The most endpoints that have state. Some of the learning takes each with each.
const MOST_ENDPOINTS: usize = 1000;
/// How many endpoints a warning names.
const NAMED_ENDPOINTS: usize = 50;

pub const REMEDY: &str = "For more state, serve a part of the capture, which `afterwire export CAPTURE FILTER -o part.har` writes.";

pub struct Learned {
    pub model: Model,
    /// The indexes of the endpoints that were left out, the heaviest first.
    pub skipped: Set<usize>,
}

pub fn learn(
    visits: &mut Visits<'_, '_>,
    survey: &Survey,
    recordings: &Recordings,
    replay_only: bool,
) -> Result<Learned> {
    let weights = weigh(&survey.endpoints, recordings);
    let allowances = ALLOWANCES
        .into_iter()
        .filter(|&bytes| !replay_only || bytes <= REPLAY_ALLOWANCE);
    let mut attempts = Vec::from_iter(allowances.map(|bytes| past(bytes, &weights)));
    attempts.dedup();
    let mut failure = None;
    for skipped in attempts {
        match learn_without(skipped, limits::MODEL_BYTES, visits, survey) {
            Err(error) if error.code == Code::ResourceConstraint => failure = Some(error),
            result => return result,
        }
    }
    Err(failure.expect("there is always an attempt"))
}

/// Leaves no endpoint out for its size, and so fails where they are too large. It is for a view, which has no
/// recordings to keep beside the model, and so a larger budget.
pub fn learn_whole(visits: &mut Visits<'_, '_>, survey: &Survey) -> Result<Learned> {
    let surplus = MOST_ENDPOINTS..survey.endpoints.all.len();
    let budget = limits::INLINE_EVIDENCE_BYTES as usize;
    learn_without(surplus.collect(), budget, visits, survey)
}

/// Leaves every endpoint out.
pub fn learn_nothing(visits: &mut Visits<'_, '_>, survey: &Survey) -> Result<Learned> {
    let all = 0..survey.endpoints.all.len();
    learn_without(all.collect(), limits::MODEL_BYTES, visits, survey)
}

fn learn_without(
    skipped: Set<usize>,
    budget: usize,
    visits: &mut Visits<'_, '_>,
    survey: &Survey,
) -> Result<Learned> {
    let (endpoints, end) = (&survey.endpoints, survey.end_of_state());
    let mut recorder = Recorder::new(budget);
    visits.each(&mut |ordinal, record| {
        let endpoint = match endpoints.index_of(ordinal) {
            Some(index) if !skipped.contains(&index) => Some(&endpoints.all[index]),
            None if skipped.is_empty() && exchanges::is_bare_miss(record, &survey.origin) => None,
            _ => return Ok(()),
        };
        let cache_busters = survey.cache_busters.as_ref();
        let Some(exchange) = exchanges::recorded(ordinal, record, endpoint, cache_busters) else {
            return Ok(());
        };
        let started = exchange.started;
        match end {
            Some(end) if survey.place(Moment { started, ordinal }) > end => Ok(()),
            _ => recorder.add(exchange),
        }
    })?;
    let model = Model::learn(recorder, visits.is_in_order());
    Ok(Learned { model, skipped })
}

/// Each endpoint with the bytes that its calls count for, the lightest first.
fn weigh(endpoints: &Endpoints, recordings: &Recordings) -> Vec<(usize, u64)> {
    let mut weights = Vec::from_iter((0..endpoints.all.len()).map(|index| (index, 0)));
    for recording in recordings.by_ordinal.values() {
        if let Some(index) = endpoints.index_of(recording.ordinal) {
            weights[index].1 += CALL_BYTES + recording.learnable_bytes(limits::MODEL_BODY_BYTES);
        }
    }
    weights.sort_by_key(|&(_, bytes)| bytes);
    weights
}

/// The endpoints that are left over once the lightest have used up `allowance`, the heaviest first.
fn past(allowance: u64, weights: &[(usize, u64)]) -> Set<usize> {
    let mut total = 0;
    let fitting = weights
        .iter()
        .take(MOST_ENDPOINTS)
        .take_while(|(_, bytes)| {
            total += bytes;
            total <= allowance
        });
    weights[fitting.count()..]
        .iter()
        .rev()
        .map(|&(index, _)| index)
        .collect()
}

/// Says which endpoints have no state, if any were left out.
pub fn warning(skipped: &Set<usize>, endpoints: &Endpoints) -> Option<String> {
    // The operations of a GraphQL endpoint are tools with one path.
    let names: Set<String> = skipped
        .iter()
        .map(|&index| {
            format!(
                "{} {}",
                endpoints.all[index].method, endpoints.all[index].path_template
            )
        })
        .collect();
    let unnamed = names.len().saturating_sub(NAMED_ENDPOINTS);
    let named = Vec::from_iter(
        names
            .into_iter()
            .take(NAMED_ENDPOINTS)
            .chain((unnamed > 0).then(|| format!("and {unnamed} more"))),
    );
    let cause = format!(
        "a model takes at most {MOST_ENDPOINTS} endpoints and {} bytes",
        limits::MODEL_BYTES
    );
    (!named.is_empty()).then(|| format!("The endpoints with the largest bodies have no state and are only replayed, since {cause}: {}. {REMEDY}", named.join(", ")))
}
