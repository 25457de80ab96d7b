//! A value that belongs to an entity: one of its members, or one of an entity that it refers to.

use crate::names::{IDENTITY, Words, stems};
use crate::prelude::*;
use crate::store::{Entity, KindId, Store, UNSHOWN};

/// Members that only hold the value of the one that they are in.
const WRAPPED: Words = Words(&[
    "s",
    "n",
    "bool",
    "iso",
    "value",
    "rendered",
    "raw",
    "date",
    "stringvalue",
    "integervalue",
    "amount",
]);

/// One step towards a value. An array is passed through: the step is taken from each of its items.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Hop {
    Member(Name),
    /// To the entity whose field `by` has the value.
    Follow {
        kind: KindId,
        by: Path,
    },
    /// To the item of a list such as `[{"key": "a", "value": 1}]` whose member `by` is `key`.
    Entry {
        by: Name,
        key: Name,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Field(pub Vec<Hop>);

impl Field {
    pub fn at(path: &Path) -> Self {
        Self(path.0.iter().cloned().map(Hop::Member).collect())
    }

    pub fn then(&self, hop: Hop) -> Self {
        Self(self.0.iter().cloned().chain([hop]).collect())
    }

    /// The part of the entity itself that the value depends on.
    pub fn own_path(&self) -> Path {
        let members = self.0.iter().map_while(|hop| {
            if let Hop::Member(name) = hop {
                Some(name.clone())
            } else {
                None
            }
        });
        Path(members.collect())
    }

    /// Whether it is a member of the entity itself.
    pub fn is_direct(&self) -> bool {
        self.0.iter().all(|hop| matches!(hop, Hop::Member(_)))
    }

    /// Whether no answer shows it.
    pub fn is_unshown(&self) -> bool {
        self.0
            .iter()
            .any(|hop| matches!(hop, Hop::Member(name) if &**name == UNSHOWN))
    }

    /// The steps as a caller would name them: `metrics` and `accuracy` for the value of the entry `accuracy` of `metrics`.
    pub fn names(&self) -> Vec<&Name> {
        let mut names = Vec::new();
        for hop in &self.0 {
            match hop {
                Hop::Member(name) => names.push(name),
                Hop::Follow { .. } => {}
                Hop::Entry { key, .. } => {
                    names.push(key);
                    break;
                }
            }
        }
        names
    }

    pub fn last_name(&self) -> &str {
        self.names().last().copied().map_or("", |name| name)
    }

    /// The value. It is a list if the way passes through one.
    pub fn get(&self, fields: &Json, store: &Store) -> Option<Json> {
        get(&self.0, fields, store)
    }

    /// Whether `test` holds for one of the scalars here.
    pub fn any(&self, fields: &Json, store: &Store, test: &mut dyn FnMut(&Json) -> bool) -> bool {
        any(&self.0, fields, store, test)
    }

    /// Whether the value rests on a guess, in this entity or in one that it refers to.
    pub fn is_in_doubt(&self, kind: KindId, entity: &Entity, store: &Store) -> bool {
        if entity.doubts.is_empty() && store.notes.doubts.is_empty() && self.is_direct() {
            return false;
        }
        let path = self.own_path();
        if store.is_in_doubt(kind, entity, &path) {
            return true;
        }
        let Some((Hop::Follow { kind, by }, rest)) = self.0[path.0.len()..].split_first() else {
            return false;
        };
        let rest = Self(rest.to_vec());
        Self::at(&path).any(&entity.fields, store, &mut |value| match store
            .table(*kind)
            .find(by, value)
            .first()
        {
            Some((_, target)) => rest.is_in_doubt(*kind, target, store),
            None => !value.is_blank(),
        })
    }
}

fn take<'j>(hop: &Hop, value: &'j Json, store: &'j Store) -> Option<&'j Json> {
    match hop {
        Hop::Member(name) => value.get(name),
        Hop::Follow { kind, by } => store
            .table(*kind)
            .find(by, value)
            .first()
            .map(|(_, entity)| &entity.fields),
        Hop::Entry { by, key } => value
            .items()
            .iter()
            .find(|entry| entry.get(by).and_then(Json::as_str) == Some(key)),
    }
}

fn get(hops: &[Hop], value: &Json, store: &Store) -> Option<Json> {
    match (hops.split_first(), value) {
        (None, _) | (_, Json::Null) => Some(value.clone()),
        (Some((Hop::Member(_) | Hop::Follow { .. }, _)), Json::List(items)) => Some(
            items
                .iter()
                .filter_map(|item| get(hops, item, store))
                .collect(),
        ),
        (Some((hop, rest)), _) => get(rest, take(hop, value, store)?, store),
    }
}

fn any(hops: &[Hop], value: &Json, store: &Store, test: &mut dyn FnMut(&Json) -> bool) -> bool {
    match (hops.split_first(), value) {
        (None | Some((Hop::Member(_) | Hop::Follow { .. }, _)), Json::List(items)) => {
            items.iter().any(|item| any(hops, item, store, test))
        }
        (None, _) => test(value),
        (Some((hop, rest)), _) => {
            take(hop, value, store).is_some_and(|next| any(rest, next, store, test))
        }
    }
}

/// The fields of a kind, and the names by which a caller may mean them.
#[derive(Default)]
pub struct Catalog {
    /// The nearest first.
    pub fields: Vec<Field>,
    /// By their stems put together, each with how far-fetched that name is for it.
    by_name: Map<String, Vec<(usize, usize)>>,
}

impl Catalog {
    /// `references` are the fields that hold the identity of another entity.
    pub fn new(mut fields: Vec<Field>, references: &[Path]) -> Self {
        fields.sort_by_key(|field| (field.is_unshown(), !field.is_direct(), field.0.len()));
        let mut by_name: Map<String, Vec<(usize, usize)>> = Map::default();
        for (index, field) in fields.iter().enumerate() {
            let is_reference = field.is_direct() && references.contains(&field.own_path());
            let mut names = field.names();
            if is_reference && names.len() > 1 {
                // JSON:API has a reference at `relationships.author.data`.
                names.pop_if(|last| &***last == "data");
            }
            for skipped in 0..names.len() {
                let mut parts: Vec<String> = names[skipped..]
                    .iter()
                    .flat_map(|name| stems(name))
                    .collect();
                let distance = 2 * skipped + if field.is_direct() { 0 } else { 2 };
                let mut add = |name: String, distance| {
                    by_name.entry(name).or_default().push((distance, index))
                };
                add(parts.concat(), distance);
                // A value may be wrapped with its type, as in `{"S": "text"}` and `{"__type": "Date", "iso": …}`.
                if skipped + 1 < names.len()
                    && field.is_direct()
                    && WRAPPED.spell(names[names.len() - 1])
                {
                    add(
                        names[skipped..names.len() - 1]
                            .iter()
                            .flat_map(|name| stems(name))
                            .collect(),
                        distance + 1,
                    );
                }
                if parts.len() > 1 && parts.pop_if(|last| IDENTITY.has(last)).is_some() {
                    add(parts.concat(), distance + 1);
                } else if is_reference {
                    add(parts.concat() + "id", distance + 1);
                }
            }
        }
        by_name.values_mut().for_each(|found| found.sort_unstable());
        Self { fields, by_name }
    }

    /// The fields that these stems name, the likeliest first.
    pub fn named<'c>(&'c self, stems: &[String]) -> impl Iterator<Item = &'c Field> + use<'c> {
        let found = self.by_name.get(&stems.concat()).into_iter().flatten();
        found.map(|&(_, index)| &self.fields[index])
    }

    /// The field that a name means. Its first words may be ones that the entities do not have, as in `attributes.status`.
    pub fn resolve(&self, name: &str) -> Option<&Field> {
        let stems = stems(name);
        let steps = name.split(['.', '/']).count();
        let last_step = crate::names::stems(name.rsplit(['.', '/']).next()?);
        let whole = self.named(&stems).next();
        whole.or_else(|| self.named(&last_step).next().filter(|_| steps > 1))
    }
}
