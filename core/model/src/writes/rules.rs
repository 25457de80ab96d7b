//! The values that an application sets by itself in a write.

use fastrand::Rng;
use jiff::Timestamp;

use crate::field::Field;
use crate::prelude::*;
use crate::store::{KindId, Store};
use crate::values::clock::{Clock, Stamp};
use crate::values::numbering::Numbering;
use crate::values::pattern::Pattern;
use crate::values::placed_scalars;
use crate::values::token_format::TokenFormat;

/// A field that no argument goes to, and where its value comes from.
#[derive(Debug, Clone)]
pub struct GeneratedField {
    pub field: Path,
    pub rule: Rule,
    pub trigger: Trigger,
    pub is_proved: bool,
}

/// When a rule applies.
#[derive(Debug, Clone, PartialEq)]
pub enum Trigger {
    Always,
    /// When the call has that argument.
    Sent(Path),
}

impl Trigger {
    pub fn holds(&self, input: &Json) -> bool {
        match self {
            Self::Always => true,
            Self::Sent(argument) => argument.get(input).is_some(),
        }
    }
}

#[derive(Debug, Clone)]
pub enum Rule {
    /// `None` leaves the member out.
    Constant(Option<Json>),
    /// The value that was recorded for each value of an argument.
    Choice(Path, Vec<(Json, Option<Json>)>),
    Now(Stamp),
    /// An array as it was recorded, but with the time of the call at these places in it.
    Stamped(Json, Vec<(Path, Stamp)>),
    Sequence(Sequence),
    Random {
        token_format: TokenFormat,
        /// Whether each sorts after those before it.
        is_rising: bool,
    },
    /// A count of versions and a random part, as in `3-9f2c…`.
    Revision(TokenFormat),
    Text(Pattern<Source>),
    /// That much more than before.
    Increment(Numbering, i64),
    Toggle,
    /// It changes in a way that nothing explains, so the old value stays as a guess.
    Unknown,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    Argument(Path),
    Field(Field),
}

impl Source {
    pub fn get(&self, input: &Json, fields: &Json, store: &Store) -> Option<Json> {
        match self {
            Self::Argument(path) => path.get(input).cloned(),
            Self::Field(field) => field.get(fields, store),
        }
    }
}

/// One past the greatest so far.
#[derive(Debug, Clone)]
pub struct Sequence {
    pub numbering: Numbering,
    /// The fields that entities share if they are counted together.
    pub scope: Vec<Path>,
    /// For each scope: the first number that the recorded visit was given, which is more than the greatest seen where
    /// entities were deleted before it or were not shown.
    pub firsts: Map<String, i64>,
}

impl Sequence {
    pub fn scope_of(&self, fields: &Json) -> String {
        self.scope
            .iter()
            .filter_map(|path| path.get(fields)?.to_key())
            .map(|value| format!("/{value}"))
            .collect()
    }

    fn next(&self, kind: KindId, field: &Path, fields: &Json, store: &mut Store) -> i64 {
        let scope = self.scope_of(fields);
        let counter = format!("{kind}{}{scope}", field.pointer());
        let last = store
            .notes
            .counters
            .get(&counter)
            .copied()
            .unwrap_or_else(|| {
                let peers = store
                    .entities(kind)
                    .values()
                    .filter(|entity| self.scope_of(&entity.fields) == scope);
                let greatest = peers
                    .filter_map(|entity| self.numbering.read(entity.get(field)?))
                    .max();
                let before_first = self
                    .firsts
                    .get(&scope)
                    .filter(|_| !store.notes.is_complete)
                    .map(|first| first - 1);
                greatest.max(before_first).unwrap_or(0)
            });
        let mut number = last.saturating_add(1);
        // A caller may have chosen that identity itself.
        while self.scope.is_empty()
            && number < i64::MAX
            && self.numbering.spell(number).to_key().is_some_and(|key| {
                store
                    .get(kind, &key)
                    .is_some_and(|entity| entity.get(field).and_then(Json::to_key) == Some(key))
            })
        {
            number += 1;
        }
        store.notes.counters.insert(counter, number);
        number
    }
}

/// What a rule may use.
pub struct Circumstances<'c> {
    pub kind: KindId,
    pub input: &'c Json,
    pub store: &'c mut Store,
    pub now: Timestamp,
    pub random: &'c mut Rng,
}

impl GeneratedField {
    pub fn new(field: &Path, rule: Rule, is_proved: bool) -> Self {
        Self {
            field: field.clone(),
            rule,
            trigger: Trigger::Always,
            is_proved,
        }
    }

    /// Whether its values differ from one run of the application to the next.
    pub fn is_generated(&self) -> bool {
        matches!(
            self.rule,
            Rule::Now(_)
                | Rule::Stamped(..)
                | Rule::Sequence(_)
                | Rule::Random { .. }
                | Rule::Revision(_)
        )
    }

    /// The new value of the field in an entity with these fields. `None` if the rule cannot tell.
    pub fn evaluate(&self, fields: &Json, with: &mut Circumstances<'_>) -> Option<Option<Json>> {
        let old = self.field.get(fields);
        let value = match &self.rule {
            Rule::Constant(value) => return Some(value.clone()),
            Rule::Choice(argument, rows) => {
                let sent = argument.get(with.input).unwrap_or(&Json::Null);
                return rows
                    .iter()
                    .find(|(known, _)| known == sent)
                    .map(|(_, value)| value.clone());
            }
            Rule::Now(stamp) => stamp.at(with.now),
            Rule::Stamped(list, stamps) => {
                stamps.iter().fold(list.clone(), |list, (place, stamp)| {
                    place.put(&list, Some(stamp.at(with.now)))
                })
            }
            Rule::Sequence(sequence) => {
                sequence
                    .numbering
                    .spell(sequence.next(with.kind, &self.field, fields, with.store))
            }
            Rule::Random {
                token_format,
                is_rising,
            } => {
                let latest = with
                    .store
                    .entities(with.kind)
                    .last()
                    .and_then(|(_, entity)| entity.get(&self.field)?.as_str());
                match latest.filter(|_| *is_rising) {
                    Some(latest) => token_format.draw_after(latest, with.random),
                    None => token_format.draw(with.random),
                }
            }
            Rule::Revision(token_format) => {
                let count = old.and_then(split_revision).map_or(0, |(count, _)| count);
                format!(
                    "{}-{}",
                    count + 1,
                    token_format.draw(with.random).to_text()?
                )
                .into()
            }
            Rule::Text(pattern) => {
                pattern.fill(&|source| source.get(with.input, fields, with.store))?
            }
            Rule::Increment(numbering, step) => {
                numbering.spell(numbering.read(old?)?.checked_add(*step)?)
            }
            Rule::Toggle => (!old?.as_bool()?).into(),
            Rule::Unknown => return None,
        };
        Some(Some(value))
    }
}

pub fn split_revision(value: &Json) -> Option<(u32, Json)> {
    let (count, rest) = value.as_str()?.split_once('-')?;
    (count.len() < 6 && !rest.contains('-')).then_some((count.parse().ok()?, rest.into()))
}

/// The rule for arrays that have the time of their call in them, and whether they have no other difference.
pub fn stamped(examples: &[(&Json, Timestamp)]) -> Option<(Rule, bool)> {
    let &(last, time) = examples
        .last()
        .filter(|(value, _)| value.as_list().is_some())?;
    let is_now = |value: &Json| {
        Clock::of(value).is_some_and(|clock| clock.time.duration_since(time).as_secs().abs() <= 1)
    };
    let places = placed_scalars(last)
        .into_iter()
        .filter(|(_, value)| is_now(value));
    let stamps = Vec::from_iter(
        places.filter_map(|(place, value)| Some((place, Stamp::learn(&[(value, time)])?))),
    );
    let timeless = |value: &Json| {
        stamps.iter().fold(value.clone(), |value, (place, _)| {
            place.put(&value, Some(Json::Null))
        })
    };
    let is_proved =
        examples.len() > 1 && sole(examples.iter().map(|(value, _)| timeless(value))).is_some();
    (!stamps.is_empty()).then(|| (Rule::Stamped(last.clone(), stamps), is_proved))
}
