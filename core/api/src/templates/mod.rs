//! Rules that turn literal segments into parameters, beyond numbers, UUIDs, hashes and dates.
//!
//! Under the standard rules a caller chooses some [`TemplateRule`]s, each of which takes routes and
//! gives routes. The [`extended`] rules replace all of them. No rule loses a call.

pub(crate) mod extended;
mod prefix;
mod siblings;

use core::ops::Range;

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::path::MAX_SEGMENTS;
use crate::routes::{self, Part, Route};
use crate::words;

/// The fewest characters in an opaque token.
const SHORTEST_TOKEN: usize = 12;

/// A rule that a manifest may ask for. Whichever are chosen apply in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TemplateRule {
    /// The segment after a literal `uid`.
    AfterUidLiteral,
    /// Twelve or more lower-case letters and digits, with some of each.
    OpaqueToken,
    /// Two segments that vary together under a plural, such as an owner and a name.
    SiblingPairVariance,
    /// One segment in which otherwise equal routes differ, where it looks like an identity.
    SiblingVariance,
    /// A segment like the values that another route has for a parameter in the same place.
    PrefixVariance,
}

impl TemplateRule {
    /// Whether the rule compares routes with each other, and so passes over very long ones.
    pub(crate) fn compares_routes(self) -> bool {
        match self {
            Self::AfterUidLiteral | Self::OpaqueToken => false,
            Self::SiblingPairVariance | Self::SiblingVariance | Self::PrefixVariance => true,
        }
    }
}

type ApplyRule = for<'c> fn(Vec<Route<'c>>) -> Vec<Route<'c>>;

/// Every rule, in the order in which they apply.
const RULES: [(TemplateRule, ApplyRule); 5] = [
    (TemplateRule::AfterUidLiteral, after_uid_literal),
    (TemplateRule::OpaqueToken, opaque_token),
    (TemplateRule::SiblingPairVariance, siblings::find_pairs),
    (TemplateRule::SiblingVariance, siblings::find_singles),
    (TemplateRule::PrefixVariance, prefix::borrow_parameters),
];

/// Applies the `chosen` rules, and after each joins the routes that it has made equal.
pub(crate) fn apply<'c>(chosen: &[TemplateRule], mut routes: Vec<Route<'c>>) -> Vec<Route<'c>> {
    for (rule, apply_rule) in RULES {
        if chosen.contains(&rule) {
            routes = routes::merge(apply_rule(routes));
        }
    }
    routes
}

/// `/dashboards/uid/main` becomes `/dashboards/uid/{uid}`.
fn after_uid_literal(mut routes: Vec<Route<'_>>) -> Vec<Route<'_>> {
    let could_be_uid = |text: &str| !text.is_empty() && !words::is_route_word(text);
    for route in &mut routes {
        for index in 1..route.parts.len() {
            let follows_uid = route.parts[index - 1].literal() == Some("uid");
            if follows_uid && route.parts[index].literal().is_some_and(could_be_uid) {
                route.parts[index] = Part::named("uid", "after-uid-literal");
            }
        }
    }
    routes
}

/// `/folders/k3x9q2m7z4w1` becomes `/folders/{uid}`.
fn opaque_token(mut routes: Vec<Route<'_>>) -> Vec<Route<'_>> {
    for route in &mut routes {
        for part in &mut route.parts {
            if part.literal().is_some_and(is_opaque_token) {
                *part = Part::named("uid", "opaque-token");
            }
        }
    }
    routes
}

/// Whether a literal is a long run of lower-case letters and digits. It has a letter for sure, since
/// digits alone would be a parameter already.
fn is_opaque_token(literal: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    literal.len() >= SHORTEST_TOKEN
        && literal.bytes().all(is_allowed)
        && words::has_digit(literal)
        && !words::is_version(literal)
}

/// The indexes from `first` to the end of the longest route that is short enough to be compared.
fn segment_indexes(routes: &[Route<'_>], first: usize) -> Range<usize> {
    let lengths = routes.iter().map(|route| route.parts.len());
    let longest = lengths.filter(|&length| length <= MAX_SEGMENTS).max();
    first..longest.unwrap_or(0)
}
