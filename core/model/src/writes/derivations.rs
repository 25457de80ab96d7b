//! Fields that follow from others in every entity of a kind, such as a URL from an identity.
//!
//! All entities are evidence for these, and not only the few that were written.

use jiff::Timestamp;

use crate::field::Field;
use crate::history::Example;
use crate::names::{self, Likeness};
use crate::prelude::*;
use crate::schema::Kind;
use crate::schema::shape::Shape;
use crate::store::{Store, slot_of};
use crate::values::clock::{Clock, Format, Stamp};
use crate::values::is_distinctive;
use crate::values::pattern::Pattern;

/// How many entities a pattern is searched in. All samples then check it.
const PATTERN_SAMPLES: usize = 6;
const MOST_SOURCES: usize = 120;
const LINK: names::Words = names::Words(&["url", "uri", "href", "link", "links", "self"]);

#[derive(Debug, Clone)]
pub struct Derivation {
    pub target: Path,
    pub formula: Formula,
    /// Whether the target changes when a source does. `None` if no recorded update changed a source.
    pub follows: Option<bool>,
    /// Whether so many entities bear it out that it is no chance.
    pub is_proved: bool,
}

#[derive(Debug, Clone)]
pub enum Formula {
    Same(Field),
    /// The first item of a list, or null.
    First(Field),
    /// The same time, spelled otherwise.
    Time(Field, Format),
    Text(Pattern<Field>),
    /// What the target is for each value of the source that was seen.
    Table(Field, Vec<(Json, Cell)>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Value(Option<Json>),
    /// The time at which the source got that value, as `closed_at` is.
    Since(Format),
}

impl Derivation {
    pub fn sources(&self) -> Vec<&Field> {
        match &self.formula {
            Formula::Same(source)
            | Formula::First(source)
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
        match &self.formula {
            Formula::Same(source) => source.get(fields, store).map(Some),
            Formula::First(source) => Some(Some(
                source
                    .get(fields, store)?
                    .items()
                    .first()
                    .cloned()
                    .unwrap_or_default(),
            )),
            Formula::Time(source, format) => Some(Some(
                format.spell(Clock::of(&source.get(fields, store)?)?.time),
            )),
            Formula::Text(pattern) => pattern.fill(&|source| source.get(fields, store)).map(Some),
            Formula::Table(source, rows) => {
                let value = source.get(fields, store).unwrap_or_default();
                match &rows.iter().find(|(known, _)| *known == value)?.1 {
                    Cell::Value(value) => Some(value.clone()),
                    Cell::Since(format) => match self
                        .target
                        .get(fields)
                        .filter(|old| Clock::of(old).is_some())
                    {
                        Some(old) => Some(Some(old.clone())),
                        None => Some(Some(Stamp::now(format.clone()).at(now?))),
                    },
                }
            }
        }
    }

    /// Whether updates that changed a source were seen to change the target as it says.
    fn is_followed(&self, updates: &[Example<'_>], store: &Store) -> Option<bool> {
        let mut verdicts = updates.iter().filter_map(|example| {
            let changes_source = self.sources().iter().any(|source| {
                example
                    .observe(&source.own_path())
                    .is_some_and(|seen| seen.is_changed())
            });
            let seen = example.observe(&self.target).filter(|_| changes_source)?;
            Some(self.evaluate(&example.after(), store, None)?.as_ref() == seen.after)
        });
        let first = verdicts.next()?;
        Some(first && verdicts.all(|holds| holds))
    }
}

/// The entities of one kind, as evidence.
pub struct Population<'p> {
    pub kind: &'p Kind,
    /// The fields of some entities, as they were first seen.
    pub samples: Vec<Json>,
    /// For each of them: what the views that showed it can show.
    pub shapes: Vec<Vec<&'p Shape>>,
    pub updates: Vec<Example<'p>>,
    /// Where the entities that they refer to are looked up.
    pub store: &'p Store,
}

impl Population<'_> {
    /// The values that the samples have in a field.
    pub fn values(&self, path: &Path) -> Vec<&Json> {
        self.samples
            .iter()
            .filter_map(|fields| path.get(fields))
            .collect()
    }

    /// How many samples lack a field, though a view that can show it showed them.
    pub fn absences(&self, path: &Path) -> usize {
        let lacking = self
            .samples
            .iter()
            .zip(&self.shapes)
            .filter(|(fields, _)| path.get(fields).is_none());
        lacking
            .filter(|(_, shapes)| shapes.iter().any(|shape| shape.has(path)))
            .count()
    }

    /// The fields that are a copy of another, or are put together from others.
    pub fn derivations(&self) -> Vec<Derivation> {
        let targets = self
            .kind
            .shape
            .leaves()
            .into_iter()
            .filter(|target| slot_of(target).is_none());
        targets.filter_map(|target| self.derive(target)).collect()
    }

    fn derive(&self, target: Path) -> Option<Derivation> {
        let holders = Vec::from_iter(
            self.samples
                .iter()
                .filter_map(|fields| Some((fields, target.get(fields)?))),
        );
        let values = distinct(
            holders
                .iter()
                .map(|&(_, value)| value)
                .filter(|value| !value.is_blank()),
        );
        let is_clock = values.iter().any(|value| Clock::of(value).is_some());
        if is_clock {
            return self.respelled(target, &holders);
        }
        if values.is_empty()
            || values
                .iter()
                .all(|value| matches!(value.to_text().as_deref(), Some("true" | "false")))
        {
            return None;
        }
        let is_identity = self.kind.identity.as_ref() == Some(&target);
        let is_usable = |field: &&Field| {
            !field.own_path().overlaps(&target) && (!is_identity || field.is_direct())
        };
        let sources = Vec::from_iter(
            self.kind
                .catalog
                .fields
                .iter()
                .filter(is_usable)
                .take(MOST_SOURCES)
                .cloned(),
        );
        let formula = self
            .copy(&target, &holders, &values, &sources)
            .or_else(|| self.pattern(&holders, &values, sources))?;
        let mut derivation = Derivation {
            target,
            formula,
            follows: None,
            is_proved: values.len() > 1,
        };
        let is_lookup = derivation
            .sources()
            .iter()
            .all(|source| !source.is_direct());
        derivation.is_proved |= self.is_self_evident(&derivation);
        let is_link = self.kind.links.contains_key(&derivation.target);
        derivation.follows = derivation
            .is_followed(&self.updates, self.store)
            .or((is_lookup || is_link).then_some(true));
        Some(derivation)
    }

    /// Whether one entity is proof enough: of a link with its identity in it, or of `author_name` being the author's `name`.
    fn is_self_evident(&self, derivation: &Derivation) -> bool {
        match &derivation.formula {
            Formula::Same(source) if !source.is_direct() => {
                let source_stems = source
                    .names()
                    .into_iter()
                    .flat_map(|name| names::stems(name));
                source_stems.eq(names::stems(derivation.target.last()))
            }
            Formula::Text(pattern) => {
                let is_identity =
                    |source: &Field| self.kind.identity.as_ref() == Some(&source.own_path());
                LINK.are_in(derivation.target.last()) && pattern.sources().all(is_identity)
            }
            Formula::Same(_) | Formula::First(_) | Formula::Time(..) | Formula::Table(..) => false,
        }
    }

    /// A clock that is another of a like name in another format, as where one view has seconds and one milliseconds.
    fn respelled(&self, target: Path, holders: &[(&Json, &Json)]) -> Option<Derivation> {
        let format = Format::of(holders.iter().map(|&(_, value)| value))?;
        let others = self.kind.shape.leaves().into_iter().filter(|source| {
            *source != target && names::likeness(source.last(), target.last()) > Likeness::None
        });
        others.map(|source| Field::at(&source)).find_map(|source| {
            let pairs = Vec::from_iter(holders.iter().filter_map(|&(fields, value)| {
                Some((Clock::of(&source.get(fields, self.store)?)?, value))
            }));
            let holds = !pairs.is_empty()
                && pairs.iter().all(|(clock, value)| {
                    clock.format != format && format.spell(clock.time) == **value
                });
            holds.then(|| Derivation {
                target: target.clone(),
                formula: Formula::Time(source, format.clone()),
                follows: Some(true),
                is_proved: pairs.len() > 1,
            })
        })
    }

    fn copy(
        &self,
        target: &Path,
        holders: &[(&Json, &Json)],
        values: &[&Json],
        sources: &[Field],
    ) -> Option<Formula> {
        let holds = |source: &Field, take: &dyn Fn(Json) -> Json| {
            let mut verdicts = Vec::new();
            for (fields, value) in holders {
                match source.get(fields, self.store).map(take) {
                    // What it was copied from may have changed since it was first seen.
                    Some(other)
                        if other != **value
                            && (source.is_direct() || verdicts.contains(&false)) =>
                    {
                        return false;
                    }
                    Some(other) if !value.is_blank() => verdicts.push(other == **value),
                    _ => {}
                }
            }
            let agreeing = verdicts.iter().filter(|&&holds| holds).count();
            let is_named = source
                .names()
                .iter()
                .any(|name| names::likeness(name, names::telling_step(target)) > Likeness::None);
            // Two settings that are both `0` are no copies of each other, however alike their names are.
            let is_chance = values.len() == 1
                && (!is_distinctive(values[0]) || values[0].as_f64().is_some())
                && source.is_direct()
                && source.last_name() != target.last();
            let is_telling = (is_named && !is_chance)
                || (values.len() > 1 && values.iter().any(|value| is_distinctive(value)))
                || values.len() > 4;
            is_telling && agreeing > 4 * (verdicts.len() - agreeing) && agreeing * 2 >= values.len()
        };
        let first = |list: Json| {
            list.as_list().map_or(list.clone(), |items| {
                items.first().cloned().unwrap_or_default()
            })
        };
        let same = sources
            .iter()
            .find(|source| holds(source, &|value| value))
            .cloned()
            .map(Formula::Same);
        same.or_else(|| {
            sources
                .iter()
                .find(|source| holds(source, &first))
                .cloned()
                .map(Formula::First)
        })
    }

    fn pattern(
        &self,
        holders: &[(&Json, &Json)],
        values: &[&Json],
        mut sources: Vec<Field>,
    ) -> Option<Formula> {
        let holders = Vec::from_iter(holders.iter().filter(|(_, value)| !value.is_blank()));
        if values.len() == 1 && holders.len() > 1 {
            return None;
        }
        // A scope outlives the fields that repeat it, and an identity is the usual part of a link.
        sources.sort_by_key(|source| {
            (
                self.kind.identity.as_ref() != Some(&source.own_path()),
                !source.is_direct(),
                !source.is_unshown(),
            )
        });
        let has_scopes = |fields: &Json| {
            sources
                .iter()
                .filter(|source| source.is_unshown() && source.is_direct())
                .all(|source| source.get(fields, self.store).is_some())
        };
        let placed = Vec::from_iter(
            holders
                .iter()
                .copied()
                .filter(|(fields, _)| has_scopes(fields)),
        );
        let chosen = if placed.len() > 1 {
            placed
        } else {
            holders.clone()
        };
        [PATTERN_SAMPLES, usize::MAX].into_iter().find_map(|most| {
            let few = spread(chosen.clone(), most);
            let targets = Vec::from_iter(few.iter().map(|(_, value)| *value));
            let pattern = Pattern::learn(&targets, &sources, &|source, index| {
                source.get(few[index].0, self.store)
            })?;
            let holds = holders.iter().all(|(fields, value)| {
                pattern
                    .fill(&|source| source.get(fields, self.store))
                    .is_none_or(|made| made == **value)
            });
            holds.then_some(Formula::Text(pattern))
        })
    }

    /// The table that gives `target` from `source`, if entities with the same source agree.
    pub fn table(&self, target: &Path, source: &Field) -> Option<Derivation> {
        let updated = self.updates.iter().filter(|example| {
            example
                .observe(target)
                .is_some_and(|seen| !seen.is_shared())
        });
        let updated = Vec::from_iter(updated.map(|example| example.after()));
        let is_ever_absent = self.updates.iter().any(|example| {
            example
                .observe(target)
                .is_some_and(|seen| seen.before == Some(None) || seen.after.is_none())
        });
        let mut rows: Vec<(Json, Cell)> = Vec::new();
        let mut count = 0;
        for fields in self
            .samples
            .iter()
            .chain(&updated)
            .filter(|fields| is_ever_absent || target.get(fields).is_some())
        {
            let Some(key) = source.get(fields, self.store) else {
                continue;
            };
            let value = target.get(fields);
            let cell = value
                .and_then(Clock::of)
                .map_or(Cell::Value(value.cloned()), |clock| {
                    Cell::Since(clock.format)
                });
            match rows.iter().find(|(known, _)| *known == key) {
                Some((_, Cell::Since(_))) if matches!(cell, Cell::Since(_)) => {}
                Some((_, known)) if *known != cell => return None,
                Some(_) => {}
                None => rows.push((key, cell)),
            }
            count += 1;
        }
        let is_varied = distinct(rows.iter().map(|(_, cell)| cell)).len() > 1
            && rows.iter().any(|(_, cell)| matches!(cell, Cell::Value(_)));
        let repeats = count - rows.len();
        (is_varied && repeats * 3 >= count).then(|| Derivation {
            target: target.clone(),
            formula: Formula::Table(source.clone(), rows),
            follows: Some(true),
            is_proved: true,
        })
    }
}
