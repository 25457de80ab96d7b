//! Fields that follow from others in every entity of a kind, such as a URL from an identity.
//!
//! All entities are evidence for these, and not only the few that were written.

mod population;

use jiff::Timestamp;
pub use population::Population;

use crate::field::Field;
use crate::history::Example;
use crate::prelude::*;
use crate::store::Store;
use crate::values::clock::{Clock, Format, Stamp};
use crate::values::pattern::Pattern;

#[derive(Debug, Clone)]
pub struct Derivation {
    pub target: Path,
    pub formula: Formula,
    /// Whether the target changes when a source does. `None` if no recorded update changed a source.
    pub follows: Option<bool>,
    /// Whether so many entities bear it out that it is no chance.
    pub is_proved: bool,
    /// The text that it was seen to give, if only one was. The same sources give that again.
    pub recorded_text: Option<Json>,
}

#[derive(Debug, Clone)]
pub enum Formula {
    Same(Field),
    /// The first item of a list, or null.
    First(Field),
    /// The number in a text, as a path has an identity.
    Number(Field),
    /// The same time, spelled otherwise.
    Time(Field, Format),
    Text(Pattern<Field>),
    /// What the target is for each value of the source that was seen.
    Table(Field, Vec<(Json, Cell)>),
    /// What the target is for each extension of a file's name that was seen.
    Extension(Field, Vec<(String, Json)>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Value(Option<Json>),
    /// The time at which the source got that value, as `closed_at` is.
    Since(Format),
}

impl Cell {
    fn from_value(value: Option<&Json>) -> Self {
        match value.and_then(Clock::of) {
            Some(clock) => Self::Since(clock.format),
            None => Self::Value(value.cloned()),
        }
    }

    /// Whether both can stand in one row. Any two times can.
    fn agrees_with(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Since(_), Self::Since(_))) || self == other
    }
}

impl Derivation {
    pub fn sources(&self) -> Vec<&Field> {
        match &self.formula {
            Formula::Same(source)
            | Formula::First(source)
            | Formula::Number(source)
            | Formula::Extension(source, _)
            | Formula::Time(source, _)
            | Formula::Table(source, _) => vec![source],
            Formula::Text(pattern) => pattern.sources().collect(),
        }
    }

    /// The target's value. `None` if it cannot be told, and the inner `None` if there is no such member.
    pub fn evaluate(
        &self,
        fields: &Json,
        store: &Store,
        now: Option<Timestamp>,
    ) -> Option<Option<Json>> {
        let get = |source: &Field| source.get(fields, store);
        let value = match &self.formula {
            Formula::Same(source) => get(source)?,
            Formula::First(source) => get(source)?.items().first().cloned().unwrap_or_default(),
            Formula::Time(source, format) => format.spell(Clock::of(&get(source)?)?.time),
            Formula::Text(pattern) => pattern.fill(&get)?,
            Formula::Number(source) => get(source)?.to_integer()?.into(),
            Formula::Extension(source, rows) => {
                let name = get(source)?;
                let (_, value) = rows
                    .iter()
                    .find(|(known, _)| Some(known.as_str()) == extension(&name))?;
                value.clone()
            }
            Formula::Table(source, rows) => {
                let key = get(source).unwrap_or_default();
                let (_, cell) = rows.iter().find(|(known, _)| *known == key)?;
                match cell {
                    Cell::Value(value) => return Some(value.clone()),
                    Cell::Since(format) => match self.target.get(fields) {
                        Some(old) if Clock::of(old).is_some() => old.clone(),
                        _ => Stamp::now(format.clone()).at(now?),
                    },
                }
            }
        };
        Some(Some(value))
    }

    /// Whether a recorded write was seen to change one of its sources.
    pub(super) fn has_changed_source(&self, example: Example<'_>) -> bool {
        self.sources()
            .iter()
            .filter_map(|source| example.observe(&source.own_path()))
            .any(|seen| seen.is_changed())
    }

    /// Whether updates that changed a source were seen to change the target as it says. `None` if none tells.
    fn is_followed(&self, updates: &[Example<'_>], store: &Store) -> Option<bool> {
        let mut is_followed = None;
        for &example in updates {
            if self.has_changed_source(example)
                && let Some(seen) = example.observe(&self.target)
                && let Some(expected) = self.evaluate(&example.after(), store, None)
            {
                if expected.as_ref() != seen.after {
                    return Some(false);
                }
                is_followed = Some(true);
            }
        }
        is_followed
    }
}

/// `md` for `notes/a.md`, and the empty text for a name without a dot.
fn extension(name: &Json) -> Option<&str> {
    let last_part = name.as_str()?.rsplit('/').next()?;
    Some(
        last_part
            .rsplit_once('.')
            .map_or("", |(_, extension)| extension),
    )
}

/// Whether a field is the first of two that only follow from each other, and so needs a rule of its own.
pub fn leads_its_twin(derivations: &[Derivation], field: &Path) -> bool {
    let Some(position) = derivations
        .iter()
        .position(|derivation| derivation.target == *field)
    else {
        return false;
    };
    let is_from = |derivation: &Derivation, path: &Path| derivation.sources() == [&Field::at(path)];
    let mut later = derivations[position + 1..].iter();
    later.any(|twin| is_from(twin, field) && is_from(&derivations[position], &twin.target))
}

/// Whether one of the derivations gives a field.
pub fn is_derived(derivations: &[Derivation], field: &Path) -> bool {
    derivations
        .iter()
        .any(|derivation| derivation.target == *field)
}
