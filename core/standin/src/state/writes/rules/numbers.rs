//! The rules that number new entities.

use afterwire_api::value::{Json, Name, Set};
use afterwire_base::prelude::*;
use serde::Serialize;

use super::unique::{SMALLEST_UNIQUE_INTEGER, Unique};
use super::{Source, Stored, Write};
use crate::state::data::refusal::Refusal;
use crate::state::data::spelling::slug;

/// The identity of a new entity, where the application chooses it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Identity {
    Counted {
        /// Always `sequence`, beside the shapes that a drawn one has.
        shape: &'static str,
        #[serde(flatten)]
        sequence: Sequence,
    },
    Drawn(Unique),
}

impl Identity {
    pub(super) fn explain(stored: &Stored<'_>) -> impl Iterator<Item = Self> {
        let write = &stored.write;
        let is_identity = write
            .type_id
            .is_some_and(|type_id| write.types.all[type_id].id_field == *stored.field);
        let mut identities = Vec::new();
        if is_identity && !is_chosen_by_caller(stored) {
            identities.extend(Sequence::resembling(stored).map(|sequence| Self::Counted {
                shape: "sequence",
                sequence,
            }));
            identities.extend(Unique::resembling(stored.value).map(Self::Drawn));
        }
        identities.into_iter()
    }
}

/// Whether the request has the value: as the member of that name, as any text or its slug, or last in its path.
fn is_chosen_by_caller(stored: &Stored<'_>) -> bool {
    let gives_value = |text: &str| {
        stored
            .value
            .as_str()
            .is_some_and(|value| value == text || value == slug(text))
    };
    stored.sent_value() == Some(stored.value)
        || stored
            .write
            .sent
            .values()
            .filter_map(Json::as_str)
            .any(gives_value)
        || stored.write.segments.last() == stored.value.to_key().as_ref()
}

impl Source for Identity {
    fn make(&self, field: &Name, write: &Write<'_>) -> Result<Json, Refusal> {
        match self {
            Self::Counted { sequence, .. } => {
                Ok(sequence.next(sequence.largest_deleted(write), field, write))
            }
            Self::Drawn(unique) => unique.make(field, write),
        }
    }

    /// Any number will do, since other users take numbers too.
    fn admits(&self, stored: &Stored<'_>) -> bool {
        match self {
            Self::Counted { sequence, .. } => sequence.number_in(stored.value).is_some(),
            Self::Drawn(unique) => unique.resembles(stored.value),
        }
    }
}

/// One past the largest.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Sequence {
    scope: Scope,
    /// Of a number in a string: what stands before it, as `BUG-` in `BUG-12`.
    #[serde(skip_serializing_if = "Option::is_none")]
    prefix: Option<Name>,
}

/// Which entities share a sequence.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Scope {
    Collection,
    Type,
}

impl Sequence {
    /// One for each scope. One that gives just this number goes before one that would have had to skip some.
    pub(super) fn explain(stored: &Stored<'_>) -> impl Iterator<Item = Self> {
        let mut sequences = Vec::new();
        if let Some(likelier) = Self::resembling(stored) {
            let scope = match likelier.scope {
                Scope::Collection => Scope::Type,
                Scope::Type => Scope::Collection,
            };
            let other = Self {
                scope,
                ..likelier.clone()
            };
            sequences.extend([likelier, other]);
        }
        sequences.sort_by_cached_key(|sequence| !sequence.remakes(stored));
        sequences.into_iter()
    }

    /// The sequence whose numbers look like the value. If two entities have one number, each collection counts apart.
    fn resembling(stored: &Stored<'_>) -> Option<Self> {
        let is_digit = |c: char| c.is_ascii_digit();
        let prefix = stored
            .value
            .as_str()
            .map(|text| text.trim_end_matches(is_digit));
        let is_label = |prefix: &str| {
            prefix.is_empty() || (prefix.ends_with(['-', '_']) && !prefix.contains(is_digit))
        };
        if !prefix.is_none_or(is_label) {
            return None;
        }
        let mut sequence = Self {
            scope: Scope::Type,
            prefix: prefix.map(Name::from),
        };
        let number = sequence
            .number_in(stored.value)
            .filter(|&number| number < SMALLEST_UNIQUE_INTEGER)?;
        let mut seen = Set::from_iter([number]);
        if sequence
            .held_numbers(stored.field, &stored.write)
            .any(|held| !seen.insert(held))
        {
            sequence.scope = Scope::Collection;
        }
        Some(sequence)
    }

    pub fn number_in(&self, value: &Json) -> Option<i64> {
        match self.prefix {
            Some(_) => self.number_in_text(value.as_str()?),
            None => value.as_i64(),
        }
    }

    fn number_in_text(&self, text: &str) -> Option<i64> {
        let prefix = self.prefix.as_deref().unwrap_or_default();
        text.strip_prefix(prefix)?.parse().ok()
    }

    /// What the store remembers its last number by.
    pub fn name(&self, field: &Name, write: &Write<'_>) -> Name {
        let collection = match self.scope {
            Scope::Collection => write.collection,
            Scope::Type => "",
        };
        format!("{}{collection}?{field}", write.type_id.unwrap_or_default()).into()
    }

    /// Whether the entities of a collection take their numbers from it.
    fn covers(&self, collection: &str, write: &Write<'_>) -> bool {
        let type_id = write
            .store
            .collections
            .get(collection)
            .map(|collection| collection.type_id);
        let is_of_type = type_id.is_some() && type_id == write.type_id;
        *collection == **write.collection || (self.scope == Scope::Type && is_of_type)
    }

    fn held_numbers(&self, field: &Name, write: &Write<'_>) -> impl Iterator<Item = i64> {
        write
            .collections()
            .filter(|(collection, _)| self.covers(collection, write))
            .flat_map(|(_, entities)| entities.values())
            .filter_map(|entity| self.number_in(entity.fields.get(field)?))
    }

    /// The largest identity that it gave to an entity which is now deleted.
    fn largest_deleted(&self, write: &Write<'_>) -> Option<i64> {
        let deleted = write
            .store
            .deleted
            .iter()
            .filter_map(|location| location.rsplit_once('/'));
        deleted
            .filter(|(collection, _)| self.covers(collection, write))
            .filter_map(|(_, key)| self.number_in_text(key))
            .max()
    }

    /// The next value, whose number is also past `used`.
    fn next(&self, used: Option<i64>, field: &Name, write: &Write<'_>) -> Json {
        let last_given = write.store.sequences.get(&self.name(field, write)).copied();
        let largest = self
            .held_numbers(field, write)
            .chain(last_given)
            .chain(used)
            .max();
        let number = largest.unwrap_or(0).saturating_add(1);
        match &self.prefix {
            Some(prefix) => format!("{prefix}{number}").into(),
            None => number.into(),
        }
    }
}

impl Source for Sequence {
    fn make(&self, field: &Name, write: &Write<'_>) -> Result<Json, Refusal> {
        Ok(self.next(None, field, write))
    }

    /// Without an earlier number, a 1 may as well be a constant.
    fn admits(&self, stored: &Stored<'_>) -> bool {
        let largest = self.held_numbers(stored.field, &stored.write).max();
        largest
            .is_some_and(|largest| self.number_in(stored.value) == Some(largest.saturating_add(1)))
    }
}
