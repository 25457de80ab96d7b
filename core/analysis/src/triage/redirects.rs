//! Links redirects to the calls that followed them.
//!
//! Calls go in, in the capture's order, and chains come out. A call continues a chain only if it
//! comes later and asks for the very URL that the redirect named, but for the fragment.

use alloc::collections::BTreeMap;

use afterwire_base::limits::Budget;
use afterwire_base::prelude::*;
use afterwire_capture::exchange::Exchange;
use afterwire_capture::rows::Call;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::citing::Citing;

/// About how much memory a call in a chain takes, besides its URL and its target's.
const LINK_BYTES: usize = 256;

/// Redirects that were followed one after another.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Chain {
    /// How many redirects there were.
    pub redirects: u64,
    /// The calls, or of a very long chain the first few and the last. A chain ends in the call that
    /// the last redirect led to, if the capture has it.
    pub calls: Vec<Call<'static>>,
}

/// The chains of the calls so far.
#[derive(Default)]
pub(super) struct RedirectTally {
    citing: Citing,
    chains: Vec<Chain>,
    /// For each URL that a redirect named and no call has asked for yet, the index of its chain.
    pending_targets: BTreeMap<String, usize>,
}

impl RedirectTally {
    pub fn new(citing: Citing) -> Self {
        Self {
            citing,
            ..Self::default()
        }
    }

    /// Adds `call` to the chain that leads to its URL, or else starts a chain if it is a redirect.
    pub fn add(
        &mut self,
        exchange: &Exchange<'_>,
        call: &Call<'_>,
        budget: &mut Budget,
    ) -> Result<()> {
        // Most calls end here, before the cost of parsing a URL.
        if !call.is_redirect() && self.pending_targets.is_empty() {
            return Ok(());
        }
        let Some(Ok(mut url)) = call.url.as_deref().map(Url::parse) else {
            return Ok(());
        };
        url.set_fragment(None);

        let chain_index = match self.pending_targets.remove(url.as_str()) {
            Some(index) => index,
            None if call.is_redirect() => {
                self.chains.push(Chain::default());
                self.chains.len() - 1
            }
            None => return Ok(()),
        };
        budget.charge(url.as_str().len() * 2 + LINK_BYTES)?;
        let chain = &mut self.chains[chain_index];
        // The latest call is always kept, since it says how the chain ended.
        chain.calls.truncate(self.citing.limit() - 1);
        chain.calls.push(call.to_static());
        if call.is_redirect() {
            chain.redirects += 1;
            if let Some(target) = redirect_target(exchange, call) {
                self.pending_targets.insert(target.into(), chain_index);
            }
        }
        Ok(())
    }

    /// The chains, in the order in which they began.
    pub fn finish(self) -> Vec<Chain> {
        self.chains
    }
}

/// The absolute URL that `call` leads to if it is a redirect, without the fragment, which is never sent.
pub(crate) fn redirect_target(exchange: &Exchange<'_>, call: &Call<'_>) -> Option<Url> {
    let url = call.url.as_deref().filter(|_| call.is_redirect())?;
    let mut target = Url::parse(url).ok()?.join(&exchange.location()?).ok()?;
    target.set_fragment(None);
    Some(target)
}
