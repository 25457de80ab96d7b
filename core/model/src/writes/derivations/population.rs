//! A sample of one kind's entities goes in, and the derivations that it bears out come out.

use super::{Cell, Derivation, Formula, extension};
use crate::field::{Field, Hop};
use crate::history::Example;
use crate::names::{self, Likeness, Words};
use crate::prelude::*;
use crate::schema::Kind;
use crate::schema::shape::Shape;
use crate::store::{KindId, Store, slot_of};
use crate::values::clock::{Clock, Format};
use crate::values::is_distinctive;
use crate::values::pattern::Pattern;

/// How many entities a pattern is searched in at first. All samples then check it.
const PATTERN_SAMPLES: usize = 6;
/// How many fields are tried as the source of another.
const MOST_SOURCES: usize = 120;
/// Two fields do not agree in so many different values by chance, however common each is.
const CONVINCING_VALUES: usize = 5;
/// A copy needs more than this many entities that agree for each that does not.
const AGREEING_PER_EXCEPTION: usize = 4;
/// Any unique field gives a table for any other, so one entity in this many must repeat a row.
const ENTITIES_PER_REPEAT: usize = 3;
/// What a field is called that has the address of its entity.
const LINK: Words = Words(&["url", "uri", "href", "link", "links", "self"]);

/// In the name of a field that says what sort of file one is, and whole names for what it is called.
const FILE_TYPE: Words = Words(&["mime", "mimetype", "type", "language"]);
const FILE_NAME: Words = Words(&["name", "filename", "path", "key"]);

/// The entities of one kind, as evidence.
pub struct Population<'p> {
    pub id: KindId,
    pub kind: &'p Kind,
    /// The fields of some entities, as they were first seen.
    pub samples: Vec<Json>,
    /// For each of them: what the views that showed it can show.
    pub shapes: Vec<Vec<&'p Shape>>,
    pub updates: Vec<Example<'p>>,
    /// Where the entities that they refer to are looked up.
    pub store: &'p Store,
}

/// A field for which a formula is sought.
struct Target<'t> {
    path: &'t Path,
    holders: Vec<Holder<'t>>,
    /// Its different values, without blank ones.
    values: Vec<&'t Json>,
}

/// A sample that has the target, and its value there.
#[derive(Clone, Copy)]
struct Holder<'h> {
    fields: &'h Json,
    value: &'h Json,
}

impl Population<'_> {
    pub fn is_identity(&self, field: &Path) -> bool {
        self.kind.identity.as_ref() == Some(field)
    }

    /// The values that the samples have in a field.
    pub fn values(&self, path: &Path) -> Vec<&Json> {
        self.samples
            .iter()
            .filter_map(|fields| path.get(fields))
            .collect()
    }

    /// Whether a field has three values or more, and at least four in five of them differ.
    pub fn is_nearly_unique(&self, field: &Path) -> bool {
        let values = self.values(field);
        values.len() > 2 && distinct(&values).len() * 5 >= values.len() * 4
    }

    /// How many samples lack a field, though a view that can show it showed them.
    pub fn absences(&self, path: &Path) -> usize {
        self.samples
            .iter()
            .zip(&self.shapes)
            .filter(|(fields, _)| path.get(fields).is_none())
            .filter(|(_, shapes)| shapes.iter().any(|shape| shape.has(path)))
            .count()
    }

    /// The fields that are a copy of another, or are put together from others.
    pub fn derivations(&self) -> Vec<Derivation> {
        let fields = self.kind.shape.leaves();
        fields
            .iter()
            .filter(|path| slot_of(path).is_none())
            .filter_map(|path| self.derive(&self.target(path)))
            .collect()
    }

    fn target<'t>(&'t self, path: &'t Path) -> Target<'t> {
        let holders: Vec<_> = self
            .samples
            .iter()
            .filter_map(|fields| path.get(fields).map(|value| Holder { fields, value }))
            .collect();
        let values = holders.iter().map(|holder| holder.value);
        let values = distinct(values.filter(|value| !value.is_blank()));
        Target {
            path,
            holders,
            values,
        }
    }

    fn derive(&self, target: &Target<'_>) -> Option<Derivation> {
        if target.values.iter().any(|value| Clock::of(value).is_some()) {
            return self.respelled(target);
        }
        // Flags agree by chance too often, and a field with no values shows nothing.
        let is_flag = |value: &&Json| matches!(value.to_text().as_deref(), Some("true" | "false"));
        if target.values.iter().all(is_flag) {
            return None;
        }
        let sources = self.sources_for(target.path);
        let formula = self
            .copy(target, &sources)
            .or_else(|| self.by_extension(target, &sources))
            .or_else(|| self.pattern(target, sources))?;
        let is_proved = target.values.len() > 1 || self.is_self_evident(target.path, &formula);
        let mut derivation = Derivation {
            target: target.path.clone(),
            recorded_text: target
                .values
                .first()
                .copied()
                .filter(|_| !is_proved && matches!(formula, Formula::Text(_)))
                .cloned(),
            formula,
            follows: None,
            is_proved,
        };
        let is_lookup = derivation
            .sources()
            .iter()
            .all(|source| !source.is_direct());
        let is_link = self.kind.links.contains_key(target.path);
        let presumed = (is_lookup || is_link).then_some(true);
        derivation.follows = derivation
            .is_followed(&self.updates, self.store)
            .or(presumed);
        Some(derivation)
    }

    /// Whether one entity is proof enough: of a link with its identity in it, or of `author_name` being the author's `name`.
    fn is_self_evident(&self, target: &Path, formula: &Formula) -> bool {
        match formula {
            Formula::Same(source) if !source.is_direct() => {
                let source_stems = source
                    .names()
                    .into_iter()
                    .flat_map(|name| names::stems(name));
                source_stems.eq(names::stems(target.last()))
            }
            Formula::Text(pattern) => {
                let is_identity = |source: &Field| self.is_identity(&source.own_path());
                LINK.are_in(target.last()) && pattern.sources().all(is_identity)
            }
            Formula::Same(_)
            | Formula::First(_)
            | Formula::Number(_)
            | Formula::Extension(..)
            | Formula::Time(..)
            | Formula::Table(..) => false,
        }
    }

    /// The fields that a target may follow from. An identity is never looked up in another entity.
    fn sources_for(&self, target: &Path) -> Vec<Field> {
        let is_identity = self.is_identity(target);
        let is_usable = |field: &&Field| {
            !field.own_path().overlaps(target)
                && (field.is_direct() || !(is_identity || self.leads_back(field)))
        };
        let usable = self.kind.catalog.fields.iter().filter(is_usable);
        usable.take(MOST_SOURCES).cloned().collect()
    }

    /// Whether a field is reached by a reference that entities have to themselves, as a search hit has to its document.
    fn leads_back(&self, field: &Field) -> bool {
        let reference = field.own_path();
        let Some(Hop::Follow { kind, by }) = field.0.get(reference.0.len()) else {
            return false;
        };
        let names_itself =
            |fields: &Json| Some(reference.get(fields)?.items().contains(by.get(fields)?));
        *kind == self.id && commonest(self.samples.iter().filter_map(names_itself)) == Some(true)
    }

    /// A clock that is another of a like name in another format, as where one view has seconds and one milliseconds.
    fn respelled(&self, target: &Target<'_>) -> Option<Derivation> {
        let format = Format::of(target.holders.iter().map(|holder| holder.value))?;
        for path in self.kind.shape.leaves() {
            if path == *target.path
                || names::likeness(path.last(), target.path.last()) == Likeness::None
            {
                continue;
            }
            let source = Field::at(&path);
            let agrees = |holder: &Holder<'_>| {
                let clock = Clock::of(&source.get(holder.fields, self.store)?)?;
                Some(clock.format != format && format.spell(clock.time) == *holder.value)
            };
            let verdicts: Vec<bool> = target.holders.iter().filter_map(agrees).collect();
            if !verdicts.is_empty() && !verdicts.contains(&false) {
                return Some(Derivation {
                    target: target.path.clone(),
                    formula: Formula::Time(source, format),
                    follows: Some(true),
                    is_proved: verdicts.len() > 1,
                    recorded_text: None,
                });
            }
        }
        None
    }

    /// A source that the target equals, or else one whose first item it equals.
    fn copy(&self, target: &Target<'_>, sources: &[Field]) -> Option<Formula> {
        let find = |take: fn(Json) -> Json| {
            sources
                .iter()
                .find(|source| self.is_copy(target, source, take))
                .cloned()
        };
        find(|value| value)
            .map(Formula::Same)
            .or_else(|| find(first_item).map(Formula::First))
            .or_else(|| find(whole_number).map(Formula::Number))
    }

    /// Whether the target is what `take` makes of a source.
    fn is_copy(&self, target: &Target<'_>, source: &Field, take: fn(Json) -> Json) -> bool {
        let mut agreeing = 0;
        let mut exceptions = 0;
        for holder in &target.holders {
            let Some(original) = source.get(holder.fields, self.store).map(take) else {
                continue;
            };
            let agrees = original == *holder.value;
            // One exception is allowed for a source in another entity, which may have changed since it was first seen.
            if !agrees && (source.is_direct() || exceptions > 0) {
                return false;
            }
            if holder.value.is_blank() {
                continue;
            }
            if agrees {
                agreeing += 1;
            } else {
                exceptions += 1;
            }
        }
        is_agreement_telling(target, source)
            && agreeing > AGREEING_PER_EXCEPTION * exceptions
            && agreeing * 2 >= target.values.len()
    }

    /// A media type or its like, if all files with one extension have the same.
    fn by_extension(&self, target: &Target<'_>, sources: &[Field]) -> Option<Formula> {
        if !FILE_TYPE.are_in(target.path.last()) || target.values.len() < 2 {
            return None;
        }
        let source = sources
            .iter()
            .find(|source| source.is_direct() && FILE_NAME.spell(source.last_name()))?;
        let mut rows = Vec::new();
        for holder in &target.holders {
            let name = source.get(holder.fields, self.store)?;
            rows.push((extension(&name)?.to_owned(), holder.value.clone()));
        }
        let rows = distinct(rows);
        let is_function = distinct(rows.iter().map(|(extension, _)| extension)).len() == rows.len();
        (is_function && rows.len() * 2 <= target.holders.len())
            .then(|| Formula::Extension(source.clone(), rows))
    }

    /// A text that is put together from sources.
    fn pattern(&self, target: &Target<'_>, mut sources: Vec<Field>) -> Option<Formula> {
        let mut holders = target.holders.clone();
        holders.retain(|holder| !holder.value.is_blank());
        let is_constant = target.values.len() == 1 && holders.len() > 1;
        if is_constant {
            return None;
        }
        // A scope outlives the fields that repeat it, and an identity is the usual part of a link.
        sources.sort_by_key(|source| {
            (
                !self.is_identity(&source.own_path()),
                !source.is_direct(),
                !source.is_unshown(),
            )
        });
        let mut with_scopes = holders.clone();
        with_scopes.retain(|holder| self.has_scopes(holder.fields, &sources));
        let searched = if with_scopes.len() > 1 {
            &with_scopes
        } else {
            &holders
        };

        [PATTERN_SAMPLES, usize::MAX].into_iter().find_map(|most| {
            let chosen = spread(searched.clone(), most);
            let values: Vec<&Json> = chosen.iter().map(|holder| holder.value).collect();
            let pattern = Pattern::learn(&values, &sources, &|source, index| {
                source.get(chosen[index].fields, self.store)
            })?;
            let holds = holders.iter().all(|holder| {
                let made = pattern.fill(&|source| source.get(holder.fields, self.store));
                made.is_none_or(|made| made == *holder.value)
            });
            holds.then_some(Formula::Text(pattern))
        })
    }

    /// Whether all scopes among `sources` are known of an entity.
    fn has_scopes(&self, fields: &Json, sources: &[Field]) -> bool {
        sources
            .iter()
            .filter(|source| source.is_unshown() && source.is_direct())
            .all(|source| source.get(fields, self.store).is_some())
    }

    /// The table that gives `target` from `source`, if entities with the same source agree.
    pub fn table(&self, target: &Path, source: &Field) -> Option<Derivation> {
        let mut updated = Vec::new();
        // Only an update shows that the member can be missing, and was not just left out of a view.
        let mut may_be_absent = false;
        for example in &self.updates {
            let Some(seen) = example.observe(target) else {
                continue;
            };
            may_be_absent |= seen.before == Some(None) || seen.after.is_none();
            if !seen.is_shared() {
                updated.push(example.after());
            }
        }

        let mut rows: Vec<(Json, Cell)> = Vec::new();
        let mut repeats = 0;
        for fields in self.samples.iter().chain(&updated) {
            let value = target.get(fields);
            if value.is_none() && !may_be_absent {
                continue;
            }
            let Some(key) = source.get(fields, self.store) else {
                continue;
            };
            let cell = Cell::from_value(value);
            match rows.iter().find(|(known, _)| *known == key) {
                Some((_, known)) if known.agrees_with(&cell) => repeats += 1,
                Some(_) => return None,
                None => rows.push((key, cell)),
            }
        }
        let is_varied = distinct(rows.iter().map(|(_, cell)| cell)).len() > 1
            && rows.iter().any(|(_, cell)| matches!(cell, Cell::Value(_)));
        let is_repeated = repeats * ENTITIES_PER_REPEAT >= rows.len() + repeats;
        (is_varied && is_repeated).then(|| Derivation {
            target: target.clone(),
            formula: Formula::Table(source.clone(), rows),
            follows: Some(true),
            is_proved: true,
            recorded_text: None,
        })
    }
}

/// Whether it is more than chance if a source has the target's values.
fn is_agreement_telling(target: &Target<'_>, source: &Field) -> bool {
    let values = &target.values;
    let target_name = names::telling_step(target.path);
    let is_named = source
        .names()
        .iter()
        .any(|name| names::likeness(name, target_name) > Likeness::None);
    // Two settings that are both `0` are no copies of each other, however alike their names are.
    let is_one_common_value =
        matches!(values[..], [value] if !is_distinctive(value) || value.as_f64().is_some());
    let is_chance =
        is_one_common_value && source.is_direct() && source.last_name() != target.path.last();
    let has_rare_values = values.len() > 1 && values.iter().any(|value| is_distinctive(value));
    (is_named && !is_chance) || has_rare_values || values.len() >= CONVINCING_VALUES
}

/// The first item of a list, or null. Any other value stays as it is.
fn first_item(value: Json) -> Json {
    match value.as_list() {
        Some(items) => items.first().cloned().unwrap_or_default(),
        None => value,
    }
}

/// The whole number in a text. Any other value stays as it is.
fn whole_number(value: Json) -> Json {
    value.to_integer().map_or(value, Json::from)
}
