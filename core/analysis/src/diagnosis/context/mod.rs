//! What the calls so far say of the next, for all the rules alike.

mod pages;
mod redirects;

use afterwire_capture::initiator;

use alloc::collections::{BTreeMap, BTreeSet};

use self::pages::Pages;
use self::redirects::Redirects;
pub use self::redirects::{Hop, Loop};
use super::effects::{Effect, Effects, Endpoints, retry_hash};
use super::observed::Observed;
use super::sites::Origin;

/// How many distinct failed requests are watched for a retry.
const WATCHED_REQUESTS: usize = 50_000;

#[derive(Default)]
pub struct Context {
    endpoints: Endpoints,
    pages: Pages,
    redirects: Redirects,
    /// For each request that has failed, the ordinal of its latest success since.
    retries: BTreeMap<u64, Option<u64>>,
}

impl Context {
    /// Takes note of a call, before the rules see it.
    pub fn arrive(&mut self, call: &Observed<'_>) {
        self.redirects.follow(call, &self.endpoints);
        if call.row.failed {
            if self.retries.len() < WATCHED_REQUESTS {
                self.retries.entry(retry_hash(call)).or_default();
            }
        } else if !self.retries.is_empty()
            && let Some(success) = self.retries.get_mut(&retry_hash(call))
        {
            *success = Some(call.ordinal());
        }
    }

    /// Takes note of what holds only after a call: a page that it loaded is that of the next.
    pub fn leave(&mut self, call: &Observed<'_>) {
        self.pages.note(call);
    }

    /// Takes note that there are no more calls.
    pub fn finish(&mut self) {
        self.redirects.finish();
    }

    /// What a rule keeps of a call.
    pub fn effect(&self, call: &Observed<'_>) -> Effect {
        self.endpoints.effect(call.method, call)
    }

    /// The same for the call that a preflight asks about, which has that method.
    pub fn effect_with_method(&self, method: &str, preflight: &Observed<'_>) -> Effect {
        self.endpoints.effect(method, preflight)
    }

    /// The origin of the page that made a call.
    pub fn page_of<'c>(&'c self, call: &'c Observed<'_>) -> Option<Origin<'c>> {
        let mut named = ["origin", "referer"]
            .into_iter()
            .filter_map(|name| call.request.get(name));
        named
            .find_map(Origin::parse)
            .or_else(|| Origin::parse(initiator::asking_origin(call.record)?))
            .or_else(|| self.pages.origin_of(call))
    }

    /// Whether a call comes from a page of another site.
    pub fn is_cross_site(&self, call: &Observed<'_>) -> bool {
        if let Some(relation) = call.request.get("sec-fetch-site") {
            return relation == "cross-site";
        }
        // An address that was typed comes from no page, whichever was open.
        let has_source = !call.is_navigation || call.request.has("referer");
        has_source
            && self
                .page_of(call)
                .is_some_and(|page| !page.is_same_site(&call.origin))
    }

    /// The ordinal of the redirect that led to the call at hand.
    pub fn redirected_from(&self) -> Option<u64> {
        self.redirects.latest_source
    }

    /// The redirects that went round in circles. Known once there are no more calls.
    pub fn loops(&self) -> &[Loop] {
        &self.redirects.loops
    }

    /// Adds to `calls` every call of each loop that a cause keeps going: one that has a redirect among
    /// `calls`, or among the `suspects` by their ordinals. Says whether there was such a loop.
    pub fn add_loops(&self, calls: &mut Effects, suspects: &BTreeSet<u64>) -> bool {
        if self.loops().is_empty() {
            return false;
        }
        let known: BTreeSet<u64> = calls.ordinals().collect();
        let is_affected = |hop: &Hop| {
            [&known, suspects]
                .iter()
                .any(|set| set.contains(&hop.effect.ordinal))
        };
        let mut has_loop = false;
        for circle in self.loops() {
            if circle.hops.iter().any(is_affected) && !circle.is_about_spelling() {
                has_loop = true;
                calls.extend(
                    circle
                        .effects()
                        .filter(|effect| !known.contains(&effect.ordinal)),
                );
            }
        }
        has_loop
    }

    /// Whether each of these failed requests was made again later, and then succeeded.
    pub fn have_recovered(&self, calls: &Effects) -> bool {
        calls.listed.iter().all(|effect| {
            let success = self.retries.get(&effect.retry).copied().flatten();
            success > Some(effect.ordinal)
        })
    }
}
