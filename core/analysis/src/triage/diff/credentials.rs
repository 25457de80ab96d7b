//! Puts the facts about a call's credentials into words that two runs can be compared by.
//!
//! The values are never seen, and times count from the call, so two sound sign-ins read the same.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_capture::exchange::Side;
use afterwire_capture::redaction::Record;
use afterwire_capture::redaction::facts::{CookieAttributes, CredentialFacts, TokenTimes};

use super::hash;

/// For how many distinct values the uses are counted.
const COUNTED_VALUES: usize = 50_000;

/// How often a run sends each value of each credential, by a hash of its label and the value's first record.
#[derive(Default)]
pub(super) struct CredentialUses {
    counts: BTreeMap<u64, BTreeMap<u64, u64>>,
    value_count: usize,
}

/// For each credential that has one value in most calls, the first record of that value.
pub(super) type UsualValues = BTreeMap<u64, u64>;

impl CredentialUses {
    pub fn add(&mut self, record: &Record<'_>) {
        for facts in record
            .credentials()
            .iter()
            .filter(|facts| facts.side() == Side::Request)
        {
            if let Some(first_record) = facts
                .first_record
                .filter(|_| self.value_count < COUNTED_VALUES)
            {
                let count = self
                    .counts
                    .entry(key(facts))
                    .or_default()
                    .entry(first_record)
                    .or_default();
                self.value_count += usize::from(*count == 0);
                *count += 1;
            }
        }
    }

    pub fn usual_values(&self) -> UsualValues {
        let usual = self.counts.iter().filter_map(|(&key, counts)| {
            let total: u64 = counts.values().sum();
            let (&first_record, _) = counts.iter().find(|&(_, &count)| count * 2 > total)?;
            // With a second value in several calls, the credential was renewed, and neither is the odd one.
            let is_renewed = counts.values().filter(|&&count| count > 1).count() > 1;
            (!is_renewed).then_some((key, first_record))
        });
        usual.collect()
    }
}

fn key(facts: &CredentialFacts<'_>) -> u64 {
    hash(&(facts.carrier as u8, &facts.name))
}

/// Each fact of the credentials on one side, as a name such as `cookie sid SameSite` and a value.
/// `now` is when the call began, in seconds since 1970.
pub(super) fn fields(
    record: &Record<'_>,
    side: Side,
    now: Option<f64>,
    usual: &UsualValues,
) -> Vec<(String, String)> {
    let mut fields = Vec::new();
    for facts in record
        .credentials()
        .iter()
        .filter(|facts| facts.side() == side)
    {
        let usual_value = usual.get(&key(facts)).filter(|_| side == Side::Request);
        let is_unusual = usual_value
            .zip(facts.first_record)
            .is_some_and(|(&usual, own)| usual != own);
        let value = match facts.blank {
            Some(blank) => Some(blank.words()),
            None => is_unusual.then_some("another than in most calls"),
        };

        let mut named = vec![("value", value.map(str::to_owned))];
        named.extend(
            facts
                .token
                .into_iter()
                .flat_map(|times| token_facts(times, now)),
        );
        named.extend(
            facts
                .attributes
                .iter()
                .flat_map(|attributes| cookie_facts(attributes, now)),
        );
        for (name, value) in named {
            fields.extend(value.map(|value| (format!("{} {name}", facts.label()), value)));
        }
    }
    fields
}

fn token_facts(times: TokenTimes, now: Option<f64>) -> [(&'static str, Option<String>); 2] {
    /// Clocks differ by this many seconds without harm.
    const LEEWAY: i64 = 60;

    let now = now.map(|now| now as i64);
    let state = match (now, times.exp, times.nbf) {
        (Some(now), Some(expiry), _) if expiry <= now => "expired",
        (Some(now), _, Some(start)) if start > now.saturating_add(LEEWAY) => "not valid yet",
        _ => "in force",
    };
    let lifetime = times
        .exp
        .zip(times.iat)
        .map(|(expiry, issue)| rough_span(expiry.saturating_sub(issue)));
    [("JWT", Some(state.to_owned())), ("JWT lifetime", lifetime)]
}

fn cookie_facts(
    attributes: &CookieAttributes,
    now: Option<f64>,
) -> [(&'static str, Option<String>); 9] {
    let flag = |is_set: bool| is_set.then(|| "set".to_owned());
    let expires =
        attributes.expires.map(
            |expiry| match now.map(|now| expiry.saturating_sub(now as i64)) {
                Some(..=0) => "in the past".to_owned(),
                Some(seconds) => format!("in {}", rough_span(seconds)),
                None => "at some time".to_owned(),
            },
        );
    [
        ("Domain", attributes.domain.clone()),
        ("Path", attributes.path.clone()),
        // A browser goes by `Max-Age` if there are both.
        ("Expires", expires.filter(|_| attributes.max_age.is_none())),
        ("Max-Age", attributes.max_age.map(rough_span)),
        (
            "SameSite",
            attributes.same_site.map(|rule| format!("{rule:?}")),
        ),
        ("Secure", flag(attributes.secure)),
        ("HttpOnly", flag(attributes.http_only)),
        ("Partitioned", flag(attributes.partitioned)),
        (
            "size",
            attributes.oversized.then(|| "over 4096 bytes".to_owned()),
        ),
    ]
}

/// Seconds in the nearest round figure, so that 3599 and 3600 are both `60 minutes`.
fn rough_span(seconds: i64) -> String {
    const UNITS: &[(i64, &str)] = &[
        (365 * 86_400, "years"),
        (86_400, "days"),
        (3600, "hours"),
        (60, "minutes"),
    ];

    let fitting = UNITS
        .iter()
        .find(|(length, _)| seconds >= length * 5 / 2 + length / 4);
    match fitting {
        Some((length, unit)) => format!("{} {unit}", seconds.saturating_add(length / 2) / length),
        None if seconds > 5 => format!("{} seconds", (seconds + 2) / 5 * 5),
        None => format!("{seconds} seconds"),
    }
}
