//! The rules for strings that are put together from other fields.
//!
//! `/2024/05/01/dune` may be a slash, the date of `created`, another slash and the slug of `title`.

use afterwire_api::value::{Json, Map, Name, Object};
use afterwire_base::prelude::*;
use serde::Serialize;

use super::{Rule, Source, Stored, Write};
use crate::state::data::clock::Clock;
use crate::state::data::refusal::{self, Refusal};
use crate::state::data::spelling::{slug, stands_alone};

const CALENDAR_PATTERNS: [&str; 4] = ["%Y%m%d%H%M%S", "%Y%m%d", "%Y-%m-%d", "%Y/%m/%d"];

/// How many ways to read one string are tried.
const MOST_READINGS: usize = 32;

/// A longer string is not taken apart.
const LONGEST_TEXT: usize = 2048;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Composition {
    parts: Vec<Part>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Part {
    Text(String),
    Field(Name),
    Slug(Name),
    /// The digits of the time in a field, in that time's zone.
    Calendar(Name, &'static str),
}

impl Composition {
    /// Text around the generated fields of a new entity. The fewer other entities disagree, the likelier.
    pub(super) fn explain_template(
        stored: &Stored<'_>,
        explained: &Map<Name, Rule>,
    ) -> impl Iterator<Item = Self> {
        let generated = explained.iter().filter(|(_, rule)| {
            matches!(
                rule,
                Rule::Identity(_) | Rule::Sequence(_) | Rule::Unique(_)
            )
        });
        let mut readings = readings(stored, generated.map(|(name, _)| Part::Field(name.clone())));
        readings.sort_by_cached_key(|reading| {
            reading.verdicts(stored).filter(|agrees| !agrees).count()
        });
        readings.into_iter()
    }

    /// Text that is made of the explained fields of a new entity. Some other entity must spell it so, and none
    /// otherwise.
    pub(super) fn explain_created(
        stored: &Stored<'_>,
        explained: &Map<Name, Rule>,
    ) -> impl Iterator<Item = Self> {
        let mut readings = readings(
            stored,
            parts_of_fields(stored, |name| explained.contains_key(name)),
        );
        readings.retain(|reading| {
            reading.verdicts(stored).next().is_some()
                && reading.verdicts(stored).all(|agrees| agrees)
        });
        // If two readings would differ for some request, neither is known to be right.
        if readings
            .windows(2)
            .any(|pair| pair[0].origins(explained) != pair[1].origins(explained))
        {
            readings.clear();
        }
        readings.into_iter()
    }

    /// Text that is made of the fields which an update kept or stored as sent. It must spell the old value too.
    pub(super) fn explain_updated(
        stored: &Stored<'_>,
        before: &Object,
    ) -> impl Iterator<Item = Self> {
        let write = &stored.write;
        let is_known = |name: &Name| {
            [before.get(name), write.sent.get(name)].contains(&write.fields.get(name))
        };
        let mut readings = readings(stored, parts_of_fields(stored, is_known));
        readings.retain(|reading| reading.spell(before).as_ref() == stored.old_value());
        readings.into_iter()
    }

    fn spell(&self, fields: &Object) -> Option<Json> {
        let text: Option<String> = self.parts.iter().map(|part| part.spell(fields)).collect();
        text.map(Json::from)
    }

    /// For each held entity that has the field and its parts, whether it spells the field so.
    fn verdicts(&self, stored: &Stored<'_>) -> impl Iterator<Item = bool> {
        stored
            .write
            .held()
            .filter_map(|entity| Some(self.spell(entity)? == *entity.get(stored.field)?))
    }

    fn origins(&self, explained: &Map<Name, Rule>) -> Vec<Part> {
        self.parts
            .iter()
            .map(|part| part.origin(explained))
            .collect()
    }

    fn push_literal(&mut self, character: char) {
        match self.parts.last_mut() {
            Some(Part::Text(literal)) => literal.push(character),
            _ => self.parts.push(Part::Text(character.into())),
        }
    }

    fn followed_by(&self, part: &Part) -> Self {
        let mut longer = self.clone();
        longer.parts.push(part.clone());
        longer
    }
}

impl Source for Composition {
    fn make(&self, field: &Name, write: &Write<'_>) -> Result<Json, Refusal> {
        self.spell(write.fields).ok_or_else(|| {
            refusal::unseen(&format!(
                "how `{field}` is spelled without one of its parts"
            ))
        })
    }
}

impl Part {
    fn spell(&self, fields: &Object) -> Option<String> {
        Some(match self {
            Self::Text(text) => text.clone(),
            Self::Field(name) => fields.get(name)?.to_key()?.to_string(),
            Self::Slug(name) => slug(fields.get(name)?.as_str()?),
            Self::Calendar(name, pattern) => Clock::parse(fields.get(name)?)?
                .local()
                .strftime(pattern)
                .to_string(),
        })
    }

    /// The same for two parts that always spell alike: the dates of any two stamps, or a `slug` field and the slug of
    /// the member that it is made of.
    fn origin(&self, explained: &Map<Name, Rule>) -> Self {
        let member = match self {
            Self::Calendar(name, pattern)
                if matches!(explained.get(name), Some(Rule::Clock(_))) =>
            {
                return Self::Text((*pattern).to_owned());
            }
            Self::Field(name) => explained
                .get(name)
                .filter(|rule| matches!(rule, Rule::Slug(_)))
                .and_then(Rule::member),
            Self::Slug(name) => explained.get(name).and_then(Rule::member),
            Self::Text(_) | Self::Calendar(..) => None,
        };
        member.map_or_else(|| self.clone(), |member| Self::Slug(member.clone()))
    }
}

/// Each part that one of the other fields could give, of those that `is_usable`.
fn parts_of_fields(
    stored: &Stored<'_>,
    is_usable: impl Fn(&Name) -> bool,
) -> impl Iterator<Item = Part> {
    let names = stored
        .write
        .fields
        .keys()
        .filter(move |&name| name != stored.field && is_usable(name));
    names.flat_map(|name| {
        let calendars = CALENDAR_PATTERNS.map(|pattern| Part::Calendar(name.clone(), pattern));
        [Part::Field(name.clone()), Part::Slug(name.clone())]
            .into_iter()
            .chain(calendars)
    })
}

/// The ways to read the stored value as literal text and at least one of `parts`. At each place the longest part wins,
/// and there is a reading for each of several that are as long.
fn readings(stored: &Stored<'_>, parts: impl Iterator<Item = Part>) -> Vec<Composition> {
    let Some(text) = stored
        .value
        .as_str()
        .filter(|text| text.len() <= LONGEST_TEXT)
    else {
        return Vec::new();
    };
    let spelled = parts.filter_map(|part| Some((part.spell(stored.write.fields)?, part)));
    let present = Vec::from_iter(
        spelled.filter(|(spelling, _)| !spelling.is_empty() && text.contains(spelling)),
    );
    if present.is_empty() {
        return Vec::new();
    }

    let mut readings = vec![Composition::default()];
    let mut offset = 0;
    while let Some(character) = text[offset..].chars().next() {
        let mut here = Vec::from_iter(
            present
                .iter()
                .filter(|(spelling, _)| occurs_at(text, offset, spelling)),
        );
        let Some(longest) = here.iter().map(|(spelling, _)| spelling.len()).max() else {
            readings
                .iter_mut()
                .for_each(|reading| reading.push_literal(character));
            offset += character.len_utf8();
            continue;
        };
        here.retain(|(spelling, _)| spelling.len() == longest);
        let longer = readings
            .iter()
            .flat_map(|reading| here.iter().map(|(_, part)| reading.followed_by(part)));
        readings = longer.take(MOST_READINGS).collect();
        offset += longest;
    }
    readings.retain(|reading| {
        reading
            .parts
            .iter()
            .any(|part| !matches!(part, Part::Text(_)))
    });
    readings
}

/// Whether `text` has `spelling` at `offset`, and not by chance. A long one may touch a letter, as in `T20240501`.
fn occurs_at(text: &str, offset: usize, spelling: &str) -> bool {
    if !text[offset..].starts_with(spelling) {
        return false;
    }
    let follows_digit = text[..offset].ends_with(|c: char| c.is_ascii_digit());
    stands_alone(text, offset, offset + spelling.len()) || (spelling.len() > 3 && !follows_digit)
}
