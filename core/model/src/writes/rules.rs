//! The values that an application sets by itself in a write.
//!
//! A [`Rule`] takes an entity's fields and the [`Circumstances`] of a call, and gives the new value of one field.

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

/// A longer number before a dash is the start of a token, and no count of versions.
const MOST_REVISION_DIGITS: usize = 5;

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

impl Rule {
    /// Random tokens in no order.
    pub(super) fn random(token_format: TokenFormat) -> Self {
        Self::Random {
            token_format,
            is_rising: false,
        }
    }

    /// The value, if the rule always gives the same one.
    pub(super) fn constant(&self) -> Option<&Json> {
        let Self::Constant(value) = self else {
            return None;
        };
        value.as_ref()
    }
}

/// Where a part of a text comes from.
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
    pub fn new(numbering: Numbering, scope: Vec<Path>) -> Self {
        Self {
            numbering,
            scope,
            firsts: Map::default(),
        }
    }

    /// The key under which an entity with these fields is counted, such as `/7` for one in project 7.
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
        let last = match store.notes.counters.get(&counter) {
            Some(&last) => last,
            None => self.greatest_given(kind, field, &scope, store),
        };
        let mut number = last.saturating_add(1);
        while self.scope.is_empty()
            && number < i64::MAX
            && self.is_taken(number, kind, field, store)
        {
            number += 1;
        }
        store.notes.counters.insert(counter, number);
        number
    }

    /// The greatest number that was given out in a scope before the first write to it.
    fn greatest_given(&self, kind: KindId, field: &Path, scope: &str, store: &Store) -> i64 {
        let stored = store
            .entities(kind)
            .values()
            .filter(|entity| self.scope_of(&entity.fields) == scope)
            .filter_map(|entity| self.numbering.read(entity.get(field)?))
            .max();
        let before_visit = if store.notes.is_complete {
            None
        } else {
            self.firsts.get(scope).map(|first| first - 1)
        };
        stored.max(before_visit).unwrap_or(0)
    }

    /// Whether an entity has a number as its identity already. A caller may have chosen it.
    fn is_taken(&self, number: i64, kind: KindId, field: &Path, store: &Store) -> bool {
        self.numbering.spell(number).to_key().is_some_and(|key| {
            let value = store.get(kind, &key).and_then(|entity| entity.get(field));
            value.and_then(Json::to_key) == Some(key)
        })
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
                let number = sequence.next(with.kind, &self.field, fields, with.store);
                sequence.numbering.spell(number)
            }
            Rule::Random {
                token_format,
                is_rising,
            } => {
                let newest = with.store.entities(with.kind).last();
                match newest.and_then(|(_, entity)| entity.get(&self.field)?.as_str()) {
                    Some(latest) if *is_rising => token_format.draw_after(latest, with.random),
                    _ => token_format.draw(with.random),
                }
            }
            Rule::Revision(token_format) => {
                let count = old.and_then(split_revision).map_or(0, |(count, _)| count);
                let token = token_format.draw(with.random);
                format!("{}-{}", count + 1, token.to_text()?).into()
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

/// The count and the token of a revision such as `3-9f2c`.
fn split_revision(value: &Json) -> Option<(u32, Json)> {
    let (count, token) = value.as_str()?.split_once('-')?;
    if count.len() > MOST_REVISION_DIGITS || token.contains('-') {
        return None;
    }
    Some((count.parse().ok()?, token.into()))
}

/// The rule for values that are all revisions.
pub fn revision(values: &[&Json]) -> Option<Rule> {
    let revisions: Vec<(u32, Json)> = values
        .iter()
        .copied()
        .map(split_revision)
        .collect::<Option<_>>()?;
    let tokens: Vec<&Json> = revisions.iter().map(|(_, token)| token).collect();
    TokenFormat::of(&tokens).map(Rule::Revision)
}

/// The rule for pairs of what was sent and what was stored, if the same argument always gave the same value.
pub fn choice(argument: &Path, pairs: impl Iterator<Item = (Json, Option<Json>)>) -> Option<Rule> {
    let rows = distinct(pairs);
    let is_function = distinct(rows.iter().map(|(sent, _)| sent)).len() == rows.len();
    is_function.then(|| Rule::Choice(argument.clone(), rows))
}

/// Whether a clock shows the time of a call, to the second.
pub fn shows_time(clock: &Clock, time: Timestamp) -> bool {
    clock.time.duration_since(time).as_secs().abs() <= 1
}

/// The rule for arrays that have the time of their call in them. It is proved if they have no other difference.
pub fn stamped(field: &Path, examples: &[(&Json, Timestamp)]) -> Option<GeneratedField> {
    let &(last, time) = examples
        .last()
        .filter(|(value, _)| value.as_list().is_some())?;
    let mut stamps = Vec::new();
    for (place, value) in placed_scalars(last) {
        if Clock::of(value).is_some_and(|clock| shows_time(&clock, time))
            && let Some(stamp) = Stamp::learn(&[(value, time)])
        {
            stamps.push((place, stamp));
        }
    }
    if stamps.is_empty() {
        return None;
    }
    let without_stamps = |value: &Json| {
        stamps.iter().fold(value.clone(), |value, (place, _)| {
            place.put(&value, Some(Json::Null))
        })
    };
    let is_proved = examples.len() > 1
        && sole(examples.iter().map(|(value, _)| without_stamps(value))).is_some();
    let rule = Rule::Stamped(last.clone(), stamps);
    Some(GeneratedField::new(field, rule, is_proved))
}
