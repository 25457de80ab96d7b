//! Which entity the arguments of a call name.
//!
//! Recorded calls and their entities give a [`Selector`], such as "the last parameter equals `id`". With that, the arguments
//! of any call give keys in a store.

use afterwire_api::conventions::{PARENT, PATH};

use crate::field::Field;
use crate::names::{self, Likeness, Words};
use crate::prelude::*;
use crate::schema::Kind;
use crate::store::{Entity, KindId, Store, scope_path, slot_of};
use crate::values::{is_distinctive, is_same_key};
use crate::visit::{Operation, argument_leaves};

/// How many ways to name an entity one operation may have, such as by id and by slug.
const MOST_WAYS: usize = 4;
/// Fields by which an entity is numbered for people, as an issue is within its project.
const NUMBERED: Words = Words(&["number", "num", "no", "index", "iid"]);

/// Arguments that must equal fields.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Selector {
    /// The first names the entity, and the others say where it is.
    pub terms: Vec<(Path, Field)>,
    /// The key of the entity that a call without such arguments is about, as `GET /me` is.
    pub fixed: Option<Name>,
}

/// What a call names.
#[derive(Default)]
pub struct Found {
    pub keys: Vec<Name>,
    /// How many of the things that it names do not exist.
    pub missing: usize,
    /// Whether a guess had a part in it.
    pub is_in_doubt: bool,
}

/// The values that an argument names: `7`, `[7, 8]`, and PostgREST's `eq.7` and `in.(7,8)`.
pub fn operands(value: &Json) -> Vec<Json> {
    let text = value.as_str().unwrap_or_default();
    if let Some(listed) = text
        .strip_prefix("in.(")
        .and_then(|rest| rest.strip_suffix(')'))
    {
        return listed.split(',').map(Json::from).collect();
    }
    text.strip_prefix("eq.")
        .map_or_else(|| value.items().to_vec(), |operand| vec![operand.into()])
}

/// The fields by which a caller may name an entity of a kind, its identity first.
pub fn addresses(kind: &Kind) -> Vec<Path> {
    let depth = kind
        .identity
        .as_ref()
        .map_or(1, |identity| identity.0.len());
    let is_address = |path: &Path| {
        path.0.len() <= depth && (names::is_address(path.last()) || NUMBERED.spell(path.last()))
    };
    distinct(
        kind.identity
            .iter()
            .cloned()
            .chain(kind.shape.leaves().into_iter().filter(is_address)),
    )
}

impl Selector {
    /// The ways in which some calls name their entities. Each example is the arguments and the entity's fields.
    pub fn learn(
        operation: &Operation,
        kind: &Kind,
        store: &Store,
        examples: &[(&Json, &Json)],
    ) -> Vec<Self> {
        let fit = |examples: &[(&Json, &Json)]| {
            Fitter {
                operation,
                kind,
                store,
                examples,
            }
            .fit()
        };
        if let Some(selector) = fit(examples) {
            return vec![selector];
        }
        let mut ways: Vec<Self> = Vec::new();
        for &(arguments, fields) in examples {
            if ways.len() >= MOST_WAYS || ways.iter().any(|way| way.holds(arguments, fields, store))
            {
                continue;
            }
            if let Some(way) = fit(&[(arguments, fields)])
                && way.fixed.is_none()
            {
                ways.push(way);
            }
        }
        ways
    }

    fn holds(&self, arguments: &Json, fields: &Json, store: &Store) -> bool {
        self.terms.iter().all(|(argument, field)| {
            equals(argument, field, arguments, fields, store) == Some(true)
        })
    }

    /// Whether a call has the arguments that it needs.
    pub fn applies(&self, arguments: &Json) -> bool {
        self.terms.first().is_none_or(|(argument, _)| {
            argument
                .get(arguments)
                .is_some_and(|value| !value.is_null())
        })
    }

    pub fn uses(&self, argument: &Path) -> bool {
        self.terms.iter().any(|(used, _)| used == argument)
    }

    fn find(&self, kind: KindId, arguments: &Json, store: &Store) -> Found {
        let Some(((argument, field), scopes)) = self.terms.split_first() else {
            let existing = self
                .fixed
                .iter()
                .filter(|key| store.get(kind, key).is_some());
            let keys: Vec<Name> = existing.cloned().collect();
            return Found {
                missing: 1 - keys.len(),
                keys,
                is_in_doubt: false,
            };
        };
        let mut found = Found::default();
        let path = field.own_path();
        for operand in argument.get(arguments).map(operands).unwrap_or_default() {
            let mut matches = Vec::new();
            for (key, entity) in store.table(kind).find(&path, &operand) {
                let verdicts: Vec<Option<bool>> = scopes
                    .iter()
                    .map(|(argument, field)| {
                        equals(argument, field, arguments, &entity.fields, store)
                    })
                    .collect();
                if !verdicts.contains(&Some(false)) {
                    matches.push(Match {
                        key,
                        entity,
                        is_scope_unknown: verdicts.contains(&None),
                    });
                }
            }
            matches.sort_by_key(|candidate| candidate.is_scope_unknown);
            let Some(best) = matches.first() else {
                found.missing += 1;
                continue;
            };
            // One whose scope was never seen may be anywhere, but an identity that is unique overall is in one place.
            let is_unplaced = best.is_scope_unknown
                && best.entity.get(&path).and_then(Json::to_key).as_ref() != Some(best.key);
            let is_ambiguous = matches
                .get(1)
                .is_some_and(|second| second.is_scope_unknown == best.is_scope_unknown);
            found.is_in_doubt |=
                is_unplaced || is_ambiguous || store.is_in_doubt(kind, best.entity, &path);
            found.keys.push(best.key.clone());
        }
        found
    }

    /// `model` with the values that an entity must have if a call names it. Fields behind a reference are left alone.
    pub fn outline(&self, arguments: &Json, model: &Json) -> Json {
        let mut fields = model.clone();
        for (argument, field) in self.terms.iter().filter(|(_, field)| field.is_direct()) {
            let path = field.own_path();
            let operand = argument
                .get(arguments)
                .and_then(|value| operands(value).first()?.to_key());
            // The model shows whether `7` is stored as a number or as a text.
            let example = match path.get(model) {
                Some(example) if slot_of(&path).is_none() => example,
                _ => &Json::Null,
            };
            fields = path.put(&fields, operand.map(|key| example.retyped(&key)));
        }
        fields
    }
}

/// An entity that has the value which a call names, and is not known to be in another scope.
struct Match<'s> {
    key: &'s Name,
    entity: &'s Entity,
    is_scope_unknown: bool,
}

/// How likely an argument that equals a field is to name the entity by it. An earlier field outweighs all later ones.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likelihood {
    is_in_path: bool,
    is_last_slot: bool,
    is_named_identity: bool,
    is_address: bool,
    is_identity: bool,
    is_named: bool,
}

/// Looks for one selector that holds in all examples.
struct Fitter<'f> {
    operation: &'f Operation,
    kind: &'f Kind,
    store: &'f Store,
    /// The arguments of each call, and the fields of its entity.
    examples: &'f [(&'f Json, &'f Json)],
}

impl Fitter<'_> {
    fn fit(&self) -> Option<Selector> {
        let (first_arguments, _) = self.examples.first()?;
        let mut terms = Vec::new();
        terms.extend(
            self.naming_term(first_arguments)
                .or_else(|| self.slot_of_identity()),
        );
        for (slot, argument) in &self.operation.slots {
            let is_used = terms.iter().any(|(used, _)| used == argument);
            if !is_used && let Some(field) = self.scope_field(slot, argument) {
                terms.push((argument.clone(), field));
            }
        }
        let fixed = if terms.is_empty() {
            Some(self.fixed_key()?)
        } else {
            None
        };
        Some(Selector { terms, fixed })
    }

    /// The likeliest pair of an argument and a field that it always equals. Of several, the first.
    fn naming_term(&self, first_arguments: &Json) -> Option<(Path, Field)> {
        if self.kind.is_document() {
            return None;
        }
        let addresses = addresses(self.kind);
        let mut terms = Vec::new();
        for (argument, value) in argument_leaves(first_arguments) {
            if self.is_scope(&argument) {
                continue;
            }
            let mut fields: Vec<Field> = addresses.iter().map(Field::at).collect();
            // A commonplace value outside the path may equal any field by chance.
            if argument.first() == PATH || is_distinctive(value) {
                let catalog = self.kind.catalog.fields.iter();
                fields.extend(catalog.filter(|field| field.is_direct()).cloned());
            }
            for field in fields {
                if self.always_equals(&argument, &field) {
                    terms.push((argument.clone(), field));
                }
            }
        }
        terms
            .into_iter()
            .rev()
            .max_by_key(|(argument, field)| self.likelihood(argument, field, &addresses))
    }

    fn likelihood(&self, argument: &Path, field: &Field, addresses: &[Path]) -> Likelihood {
        let path = field.own_path();
        let last_slot = self.operation.route().and_then(|route| route.last_slot());
        let is_identity = self.kind.identity.as_ref() == Some(&path);
        let is_named = argument.0.ends_with(&path.0)
            || names::likeness(argument.last_name(), field.last_name()) > Likeness::None
            || self.kind.is_called(argument.last_name());
        Likelihood {
            is_in_path: argument.first() == PATH,
            is_last_slot: last_slot.is_some_and(|slot| **slot == *argument.last()),
            is_named_identity: is_identity && is_named,
            is_address: addresses.contains(&path),
            is_identity,
            is_named,
        }
    }

    /// The last slot, if its value is the identity in most answers that show one.
    fn slot_of_identity(&self) -> Option<(Path, Field)> {
        if !self.kind.key_slots.is_empty() {
            return None;
        }
        let identity = Field::at(self.kind.identity.as_ref()?);
        let (_, argument) = self.operation.slots.last()?;
        let verdicts = self.examples.iter().filter_map(|(arguments, fields)| {
            equals(argument, &identity, arguments, fields, self.store)
        });
        commonest(verdicts)?.then(|| (argument.clone(), identity))
    }

    /// The field that holds a slot's value: one that answers show, as `post_id` for `post`, or else the stored scope.
    fn scope_field(&self, slot: &Name, argument: &Path) -> Option<Field> {
        let shows_slot = |field: &&Field| {
            !field.is_unshown()
                && names::likeness(slot, field.last_name()) >= Likeness::SameNoun
                && self.always_equals(argument, field)
        };
        if !self.kind.key_slots.contains(slot)
            && let Some(shown) = self.kind.catalog.fields.iter().find(shows_slot)
        {
            return Some(shown.clone());
        }
        self.is_scope(argument)
            .then(|| Field::at(&scope_path(slot)))
    }

    /// The key of the one entity that all examples have, if neither a path nor a parent could name another.
    fn fixed_key(&self) -> Option<Name> {
        let mut slots = self.operation.slots.iter();
        if slots.any(|(_, argument)| [PATH, PARENT].contains(&argument.first())) {
            return None;
        }
        sole(
            self.examples
                .iter()
                .map(|(_, fields)| self.kind.key_of(fields)),
        )?
    }

    /// Whether an argument is a slot that the kind's entities are stored under.
    fn is_scope(&self, argument: &Path) -> bool {
        let mut slots = self.operation.slots.iter();
        slots.any(|(slot, place)| place == argument && self.kind.shape.has(&scope_path(slot)))
    }

    fn always_equals(&self, argument: &Path, field: &Field) -> bool {
        self.examples.iter().all(|(arguments, fields)| {
            equals(argument, field, arguments, fields, self.store) == Some(true)
        })
    }
}

/// What is found by the first way to name an entity that finds any. `None` if a call has the arguments of none.
pub fn find(ways: &[Selector], kind: KindId, arguments: &Json, store: &Store) -> Option<Found> {
    let mut results = ways
        .iter()
        .filter(|way| way.applies(arguments))
        .map(|way| way.find(kind, arguments, store));
    let first = results.next()?;
    if !first.keys.is_empty() {
        return Some(first);
    }
    results.find(|found| !found.keys.is_empty()).or(Some(first))
}

/// Whether a field has a value that an argument names. `None` if either has none.
fn equals(
    argument: &Path,
    field: &Field,
    arguments: &Json,
    fields: &Json,
    store: &Store,
) -> Option<bool> {
    let operands = operands(argument.get(arguments)?);
    let stored = field.get(fields, store)?;
    let is_named = |value: &Json| {
        operands
            .iter()
            .any(|operand| operand.to_key().is_some() && is_same_key(value, operand))
    };
    Some(
        stored
            .items()
            .iter()
            .any(|value| !value.is_null() && is_named(value)),
    )
}
