//! Rules that turn literal segments into parameters, beyond the four formats.

pub(super) mod extended;
mod prefix;
mod siblings;

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::routes::{self, Part, Route};
use super::words;

/// Routes are compared with each other only up to this length.
pub(super) const MAX_SEGMENTS: usize = 32;

/// The rule of a parameter that a route took over from another.
pub(super) const SHARED: &str = "prefix-variance";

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

type Apply = for<'c> fn(Vec<Route<'c>>) -> Vec<Route<'c>>;

const RULES: [(TemplateRule, Apply); 5] = [
    (TemplateRule::AfterUidLiteral, after_uid_literal),
    (TemplateRule::OpaqueToken, opaque_token),
    (TemplateRule::SiblingPairVariance, siblings::pairs),
    (TemplateRule::SiblingVariance, siblings::singles),
    (TemplateRule::PrefixVariance, prefix::share),
];

pub(super) fn apply<'c>(chosen: &[TemplateRule], routes: Vec<Route<'c>>) -> Vec<Route<'c>> {
    RULES
        .iter()
        .filter(|(rule, _)| chosen.contains(rule))
        .fold(routes, |routes, (_, apply)| routes::merge(apply(routes)))
}

fn after_uid_literal(mut routes: Vec<Route<'_>>) -> Vec<Route<'_>> {
    for parts in routes.iter_mut().map(|route| &mut route.parts) {
        for index in 1..parts.len() {
            if parts[index - 1].literal() == Some("uid")
                && parts[index]
                    .literal()
                    .is_some_and(|text| !text.is_empty() && !words::is_stop_word(text))
            {
                parts[index] = Part::named("uid", "after-uid-literal");
            }
        }
    }
    routes
}

fn opaque_token(mut routes: Vec<Route<'_>>) -> Vec<Route<'_>> {
    let is_token = |text: &str| {
        let is_alphanumeric = text
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
        text.len() >= 12 && is_alphanumeric && words::has_digit(text) && !words::is_version(text)
    };
    let tokens = routes
        .iter_mut()
        .flat_map(|route| &mut route.parts)
        .filter(|part| part.literal().is_some_and(is_token));
    tokens.for_each(|part| *part = Part::named("uid", "opaque-token"));
    routes
}

/// The indexes that any comparable route has, from `first` on.
fn indexes(routes: &[Route<'_>], first: usize) -> core::ops::Range<usize> {
    first
        ..routes
            .iter()
            .map(|route| route.parts.len())
            .filter(|&length| length <= MAX_SEGMENTS)
            .max()
            .unwrap_or(0)
}
