//! Follows redirects from call to call, and keeps the chains that go round in circles.
//!
//! Coming back to a page is no loop: `/account → /login → /account` is how signing in works. It is one
//! if the page sends the browser away again, and the chain never ends in an answer.

use alloc::collections::{BTreeMap, VecDeque};

use afterwire_base::prelude::*;
use afterwire_capture::exchange::UrlParts;

use crate::diagnosis::effects::{Effect, Endpoints};
use crate::diagnosis::observed::{Observed, hash, url_hash};
use crate::diagnosis::sites::Origin;

/// How many chains may wait for their next call. Then all are ended.
const WAITING_CHAINS: usize = 2000;

/// A call that starts later than this many milliseconds after a redirect is a new visit.
const LONGEST_PAUSE_MS: f64 = 15_000.0;

/// How Chrome, Firefox and Safari say that they gave up, in lower case.
const GIVING_UP: &[&str] = &[
    "too_many_redirects",
    "redirect_loop",
    "too many redirects",
    "too many http redirects",
];

/// One redirect.
pub struct Hop {
    pub effect: Effect,
    /// A hash of the URL without its query, in which a sign-in has something new each time.
    pub place: u64,
    url: u64,
    pub origin: Origin<'static>,
    /// Whether the next request has the same method, and need not be a `GET`.
    keeps_method: bool,
    ended_ms: Option<f64>,
}

impl Hop {
    /// Its route without the host and any trailing slash.
    fn path(&self) -> &str {
        let endpoint = &self.effect.endpoint;
        endpoint
            .trim_start_matches(|character| character != '/')
            .trim_end_matches('/')
    }
}

/// Redirects that went round in circles.
pub struct Loop {
    pub hops: Vec<Hop>,
    /// The call at which the client gave up, if it is no redirect itself.
    pub last_call: Option<Effect>,
    /// Whether the browser said that there were too many.
    pub is_confirmed: bool,
}

impl Loop {
    /// All of its calls.
    pub fn effects(&self) -> impl Iterator<Item = Effect> {
        let hops = self.hops.iter().map(|hop| &hop.effect);
        hops.chain(&self.last_call).cloned()
    }

    /// One turn: the hops from the first place that comes again, up to where it does.
    pub fn cycle(&self) -> &[Hop] {
        let mut first_visits = BTreeMap::new();
        for (index, hop) in self.hops.iter().enumerate() {
            if let Some(start) = first_visits.insert(hop.place, index) {
                return &self.hops[start..index];
            }
        }
        &self.hops
    }

    /// Whether it goes between spellings of one address, such as with and without `www.` or TLS. Who
    /// the user is plays no part in that.
    pub fn is_about_spelling(&self) -> bool {
        let [first, others @ ..] = self.cycle() else {
            return false;
        };
        !others.is_empty() && others.iter().all(|hop| hop.path() == first.path())
    }

    /// Whether it has one URL twice, or one place three times.
    fn repeats_itself(&self) -> bool {
        let most_visits = |key: fn(&Hop) -> u64| {
            let mut visits: BTreeMap<u64, u32> = BTreeMap::new();
            for hop in &self.hops {
                *visits.entry(key(hop)).or_default() += 1;
            }
            visits.into_values().max().unwrap_or(0)
        };
        most_visits(|hop| hop.url) >= 2 || most_visits(|hop| hop.place) >= 3
    }
}

#[derive(Default)]
pub struct Redirects {
    /// Unfinished chains by a hash of the URL that they lead to, the oldest first.
    waiting: BTreeMap<u64, VecDeque<Vec<Hop>>>,
    waiting_count: usize,
    /// The ordinal of the redirect that led to the latest call.
    pub latest_source: Option<u64>,
    pub loops: Vec<Loop>,
}

impl Redirects {
    pub fn follow(&mut self, call: &Observed<'_>, endpoints: &Endpoints) {
        let mut hops = self.take_chain_to(call).unwrap_or_default();
        self.latest_source = hops.last().map(|hop| hop.effect.ordinal);
        if hops.is_empty() && !call.row.is_redirect() {
            return;
        }
        let effect = || endpoints.effect(call.method, call);
        let error = call.error().unwrap_or_default().to_ascii_lowercase();
        let has_given_up = GIVING_UP.iter().any(|words| error.contains(words));

        if !call.row.is_redirect() {
            // A chain that ends in an answer is no loop, however long it is.
            if call.status().is_none() {
                self.end(hops, Some(effect()), has_given_up);
            }
            return;
        }
        hops.push(Hop {
            effect: effect(),
            place: hash(&(&call.origin, call.url.path)),
            url: hash(&(call.method, call.url_hash())),
            origin: call.origin.to_static(),
            ended_ms: call
                .started_ms
                .map(|start| start + call.row.time_ms.unwrap_or(0.0)),
            keeps_method: matches!(call.status(), Some(307 | 308)),
        });
        match target_hash(call) {
            Some(target) if !has_given_up => self.wait_for(target, hops),
            _ => self.end(hops, None, has_given_up),
        }
    }

    /// Ends the chains that nothing followed.
    pub fn finish(&mut self) {
        self.waiting_count = 0;
        for hops in core::mem::take(&mut self.waiting).into_values().flatten() {
            self.end(hops, None, false);
        }
        self.loops
            .sort_by_key(|circle| circle.hops[0].effect.ordinal);
    }

    fn take_chain_to(&mut self, call: &Observed<'_>) -> Option<Vec<Hop>> {
        if self.waiting.is_empty() || call.is_preflight() {
            return None;
        }
        let url = call.url_hash();
        let chains = self.waiting.get_mut(&url)?;
        let keeps_method = chains.front()?.last()?.keeps_method;
        if !keeps_method && !matches!(call.method, "GET" | "HEAD") {
            return None;
        }
        let hops = chains.pop_front();
        if chains.is_empty() {
            self.waiting.remove(&url);
        }
        self.waiting_count -= 1;

        let hops = hops?;
        let times = call.started_ms.zip(hops.last()?.ended_ms);
        if times.is_some_and(|(start, last_end)| start - last_end > LONGEST_PAUSE_MS) {
            self.end(hops, None, false);
            return self.take_chain_to(call);
        }
        Some(hops)
    }

    fn wait_for(&mut self, target: u64, hops: Vec<Hop>) {
        if self.waiting_count >= WAITING_CHAINS {
            self.finish();
        }
        self.waiting.entry(target).or_default().push_back(hops);
        self.waiting_count += 1;
    }

    fn end(&mut self, hops: Vec<Hop>, last_call: Option<Effect>, is_confirmed: bool) {
        let chain = Loop {
            hops,
            last_call,
            is_confirmed,
        };
        if is_confirmed || chain.repeats_itself() {
            self.loops.push(chain);
        }
    }
}

fn target_hash(redirect: &Observed<'_>) -> Option<u64> {
    let target = redirect.redirect_target()?;
    let parts = UrlParts::parse(target.as_str())?;
    Some(url_hash(&Origin::from_parts(parts)?, parts))
}
