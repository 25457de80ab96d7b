//! Which entity the arguments of a call name.

use afterwire_api::conventions::{PARENT, PATH};

use crate::field::Field;
use crate::names::{self, Likeness, Words};
use crate::prelude::*;
use crate::schema::Kind;
use crate::store::{KindId, Store, scope_path, slot_of};
use crate::values::{is_distinctive, is_same_key};
use crate::visit::{Operation, argument_leaves};

/// How many ways to name an entity one operation may have, such as by id and by slug.
const MOST_WAYS: usize = 4;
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
        if let Some(selector) = Self::fit(operation, kind, store, examples) {
            return vec![selector];
        }
        let mut ways: Vec<Self> = Vec::new();
        for &(arguments, fields) in examples {
            if ways.len() < MOST_WAYS && !ways.iter().any(|way| way.holds(arguments, fields, store))
            {
                ways.extend(
                    Self::fit(operation, kind, store, &[(arguments, fields)])
                        .filter(|way| way.fixed.is_none()),
                );
            }
        }
        ways
    }

    fn fit(
        operation: &Operation,
        kind: &Kind,
        store: &Store,
        examples: &[(&Json, &Json)],
    ) -> Option<Self> {
        let (first_arguments, _) = examples.first()?;
        let holds = |argument: &Path, field: &Field| {
            examples.iter().all(|(arguments, fields)| {
                equals(argument, field, arguments, fields, store) == Some(true)
            })
        };
        let addresses = addresses(kind);
        let is_scope = |argument: &Path| {
            operation
                .slots
                .iter()
                .any(|(slot, own)| own == argument && kind.shape.has(&scope_path(slot)))
        };

        let arguments = argument_leaves(first_arguments)
            .into_iter()
            .filter(|(argument, _)| !is_scope(argument) && !kind.is_document());
        let pairs = arguments.flat_map(|(argument, value)| {
            let is_in_path = argument.first() == PATH;
            let named =
                kind.catalog.fields.iter().filter(move |field| {
                    field.is_direct() && (is_in_path || is_distinctive(value))
                });
            let fields = addresses.iter().map(Field::at).chain(named.cloned());
            Vec::from_iter(
                fields
                    .filter(|field| holds(&argument, field))
                    .map(|field| (argument.clone(), field)),
            )
        });
        let weight = |(argument, field): &(Path, Field)| {
            let is_identity = kind.identity.as_ref() == Some(&field.own_path());
            let is_last = operation
                .route()
                .and_then(|route| route.last_slot())
                .is_some_and(|slot| **slot == *argument.last());
            let is_named = argument.0.ends_with(&field.own_path().0)
                || names::likeness(argument.last_name(), field.last_name()) > Likeness::None
                || kind.is_called(argument.last_name());
            (
                argument.first() == PATH,
                is_last,
                is_identity && is_named,
                addresses.contains(&field.own_path()),
                is_identity,
                is_named,
            )
        };
        let own = Vec::from_iter(pairs).into_iter().rev().max_by_key(weight);

        let mut terms = Vec::from_iter(
            own.or_else(|| Self::slot_of_identity(operation, kind, store, examples)),
        );
        for (slot, argument) in &operation.slots {
            let is_telling = |field: &&Field| {
                !field.is_unshown()
                    && names::likeness(slot, field.last_name()) >= Likeness::SameNoun
            };
            let shown = kind
                .catalog
                .fields
                .iter()
                .filter(is_telling)
                .find(|field| holds(argument, field) && !kind.key_slots.contains(slot));
            let stored = Some(Field::at(&scope_path(slot))).filter(|_| is_scope(argument));
            if terms.iter().all(|(known, _)| known != argument) {
                terms.extend(
                    shown
                        .cloned()
                        .or(stored)
                        .map(|field| (argument.clone(), field)),
                );
            }
        }
        if terms.is_empty() {
            let is_bare = operation
                .slots
                .iter()
                .all(|(_, argument)| ![PATH, PARENT].contains(&argument.first()));
            let fixed = sole(examples.iter().map(|(_, fields)| kind.key_of(fields)))
                .flatten()
                .filter(|_| is_bare)?;
            return Some(Self {
                terms,
                fixed: Some(fixed),
            });
        }
        Some(Self { terms, fixed: None })
    }

    /// A slot whose value is the identity in most answers that show one.
    fn slot_of_identity(
        operation: &Operation,
        kind: &Kind,
        store: &Store,
        examples: &[(&Json, &Json)],
    ) -> Option<(Path, Field)> {
        let identity = Field::at(
            kind.identity
                .as_ref()
                .filter(|_| kind.key_slots.is_empty())?,
        );
        let (_, argument) = operation.slots.last()?;
        let verdicts = examples.iter().filter_map(|(arguments, fields)| {
            equals(argument, &identity, arguments, fields, store)
        });
        commonest(verdicts)?.then(|| (argument.clone(), identity))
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
        self.terms.iter().any(|(own, _)| own == argument)
    }

    fn find(&self, kind: KindId, arguments: &Json, store: &Store) -> Found {
        let Some(((argument, field), scopes)) = self.terms.split_first() else {
            let keys = Vec::from_iter(
                self.fixed
                    .clone()
                    .filter(|key| store.get(kind, key).is_some()),
            );
            return Found {
                missing: 1 - keys.len(),
                keys,
                is_in_doubt: false,
            };
        };
        let mut found = Found::default();
        let path = field.own_path();
        for operand in argument.get(arguments).map(operands).unwrap_or_default() {
            let namesakes = store.table(kind).find(&path, &operand).into_iter();
            let verdicts = namesakes.map(|(key, entity)| {
                let verdicts = Vec::from_iter(scopes.iter().map(|(argument, field)| {
                    equals(argument, field, arguments, &entity.fields, store)
                }));
                (key, entity, verdicts)
            });
            let mut matching =
                Vec::from_iter(verdicts.filter(|(.., verdicts)| !verdicts.contains(&Some(false))));
            matching.sort_by_key(|(.., verdicts)| verdicts.contains(&None));
            let Some((key, entity, verdicts)) = matching.first() else {
                found.missing += 1;
                continue;
            };
            // One whose scope was never seen may be anywhere, but an identity that is unique overall is in one place.
            let is_unplaced = verdicts.contains(&None)
                && entity.get(&path).and_then(Json::to_key).as_ref() != Some(*key);
            let is_ambiguous = matching
                .get(1)
                .is_some_and(|(.., other)| other.contains(&None) == verdicts.contains(&None));
            found.is_in_doubt |=
                is_unplaced || is_ambiguous || store.is_in_doubt(kind, entity, &path);
            found.keys.push((*key).clone());
        }
        found
    }

    /// The fields that an entity has if a call names it, as far as they are its own.
    pub fn outline(&self, arguments: &Json, model: &Json) -> Json {
        let mut fields = model.clone();
        for (argument, field) in self.terms.iter().filter(|(_, field)| field.is_direct()) {
            let path = field.own_path();
            let operand = argument
                .get(arguments)
                .and_then(|value| operands(value).first()?.to_key());
            let typed = operand.map(|key| {
                path.get(model)
                    .filter(|_| slot_of(&path).is_none())
                    .unwrap_or(&Json::Null)
                    .retyped(&key)
            });
            fields = path.put(&fields, typed);
        }
        fields
    }
}

/// What the first of some ways to name an entity finds. `None` if a call has the arguments of none.
pub fn find(ways: &[Selector], kind: KindId, arguments: &Json, store: &Store) -> Option<Found> {
    let mut results = ways
        .iter()
        .filter(|way| way.applies(arguments))
        .map(|way| way.find(kind, arguments, store));
    let first = results.next()?;
    Some(if first.keys.is_empty() {
        results
            .find(|found| !found.keys.is_empty())
            .unwrap_or(first)
    } else {
        first
    })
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
    Some(stored.items().iter().any(|value| {
        !value.is_null()
            && operands
                .iter()
                .any(|operand| operand.to_key().is_some() && is_same_key(value, operand))
    }))
}
