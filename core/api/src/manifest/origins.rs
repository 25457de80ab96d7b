//! Counts the calls to each origin, and chooses the origin that a manifest describes.

use alloc::collections::BTreeMap;
use core::cmp::Reverse;

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::exclusion::is_api_media_type;
use crate::calls::Calls;

/// An origin in the capture.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Origin<'c> {
    /// Scheme, host and port.
    pub origin: Cow<'c, str>,
    /// How many calls went there.
    pub calls: usize,
    /// How many of those had a JSON-like answer.
    pub json_like_calls: usize,
}

/// Every origin that was called, the likeliest API first.
pub(super) fn ranked(calls: &Calls) -> Vec<Origin<'_>> {
    let mut origins = BTreeMap::new();
    for call in &calls.calls {
        let origin = origins
            .entry(&*call.facts.origin)
            .or_insert_with(|| Origin {
                origin: Cow::Borrowed(&call.facts.origin),
                calls: 0,
                json_like_calls: 0,
            });
        origin.calls += 1;
        if let Some(content_type) = &call.facts.content_type
            && is_api_media_type(content_type, calls.rules)
        {
            origin.json_like_calls += 1;
        }
    }
    let mut origins: Vec<_> = origins.into_values().collect();
    origins.sort_by_key(|origin| Reverse((origin.json_like_calls, origin.calls)));
    origins
}

/// The first of the `ranked` origins that is `wanted`, or just the first. Fails if none is wanted
/// by that name.
pub(super) fn choose<'c>(
    ranked: &[Origin<'c>],
    wanted: Option<&str>,
) -> Result<Option<Cow<'c, str>>> {
    let Some(wanted) = wanted else {
        return Ok(ranked.first().map(|first| first.origin.clone()));
    };
    for candidate in ranked {
        if is_origin_named(&candidate.origin, wanted) {
            return Ok(Some(candidate.origin.clone()));
        }
    }
    Err(Error::argument(
        "origin",
        "names no origin that the capture called",
        "Leave it out to see the origins that it did.",
    ))
}

/// Whether `name` names the origin: `https://a.test:8443`, `a.test:8443` and `a.test` all name the
/// first of those.
pub(crate) fn is_origin_named(origin: &str, name: &str) -> bool {
    let name = &*name.trim_end_matches('/').to_ascii_lowercase();
    let authority = origin
        .split_once("://")
        .map_or(origin, |(_scheme, rest)| rest);
    let host = authority.rsplit_once(':').map(|(host, _port)| host);
    name == origin || name == authority || Some(name) == host
}
