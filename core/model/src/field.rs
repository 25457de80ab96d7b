//! A value that belongs to an entity: one of its members, or one of an entity that it refers to.
//!
//! A [`Field`] takes an entity and gives the value. A [`Catalog`] takes a name and gives the field.

use crate::names;
use crate::names::{IDENTITY, Words, stems};
use crate::prelude::*;
use crate::store::{Entity, KindId, Store, UNSHOWN};

/// Members that only wrap a value, as in `{"S": "text"}` and `{"__type": "Date", "iso": …}`.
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

/// What each leading step that a name leaves out adds to its distance from a field.
const SKIPPED_STEP_DISTANCE: usize = 2;
/// What it adds if the field is no member of the entity itself.
const INDIRECT_DISTANCE: usize = 2;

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

/// The way from an entity to a value.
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
        let members = self.0.iter().map_while(|hop| match hop {
            Hop::Member(name) => Some(name.clone()),
            Hop::Follow { .. } | Hop::Entry { .. } => None,
        });
        Path(members.collect())
    }

    /// The same field for another key, if it is the value of an entry in the entity's own list of that name.
    pub fn with_key(&self, list: &str, key: &str) -> Option<Self> {
        let path = self.own_path();
        let mut other = self.clone();
        match other.0.get_mut(path.0.len())? {
            Hop::Entry { key: own, .. } if path.last() == list => *own = key.into(),
            _ => return None,
        }
        Some(other)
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
        let mut leads_to_doubt = |reference: &Json| {
            let targets = store.table(*kind).find(by, reference);
            match targets.first() {
                Some((_, target)) => rest.is_in_doubt(*kind, target, store),
                // It refers to an entity that no recording shows.
                None => !reference.is_blank(),
            }
        };
        Self::at(&path).any(&entity.fields, store, &mut leads_to_doubt)
    }
}

/// The value that one hop leads to.
fn take<'j>(hop: &Hop, value: &'j Json, store: &'j Store) -> Option<&'j Json> {
    match hop {
        Hop::Member(name) => value.get(name),
        Hop::Follow { kind, by } => {
            let targets = store.table(*kind).find(by, value);
            targets.first().map(|(_, entity)| &entity.fields)
        }
        Hop::Entry { by, key } => {
            let mut entries = value.items().iter();
            entries.find(|entry| entry.get(by).and_then(Json::as_str) == Some(key))
        }
    }
}

fn get(hops: &[Hop], value: &Json, store: &Store) -> Option<Json> {
    match (hops.split_first(), value) {
        (None, _) | (_, Json::Null) => Some(value.clone()),
        (Some((Hop::Member(_) | Hop::Follow { .. }, _)), Json::List(items)) => {
            let values = items.iter().filter_map(|item| get(hops, item, store));
            Some(values.collect())
        }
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
    /// The fields that each name may mean, the likeliest first. A name is its stems put together.
    by_name: Map<String, Vec<Meaning>>,
}

/// A field that a name may mean.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Meaning {
    /// How far-fetched the name is for it.
    distance: usize,
    /// Its index in the catalog.
    field: usize,
}

impl Catalog {
    /// `references` are the fields that hold the identity of another entity.
    pub fn new(mut fields: Vec<Field>, references: &[Path]) -> Self {
        fields.sort_by_key(|field| (field.is_unshown(), !field.is_direct(), field.0.len()));
        let mut by_name: Map<String, Vec<Meaning>> = Map::default();
        for (index, field) in fields.iter().enumerate() {
            let is_reference = field.is_direct() && references.contains(&field.own_path());
            for (name, distance) in aliases(field, is_reference) {
                let meaning = Meaning {
                    distance,
                    field: index,
                };
                by_name.entry(name).or_default().push(meaning);
            }
        }
        for meanings in by_name.values_mut() {
            meanings.sort_unstable();
        }
        Self { fields, by_name }
    }

    /// The fields that these stems name, the likeliest first.
    pub fn named<'c>(&'c self, stems: &[String]) -> impl Iterator<Item = &'c Field> + use<'c> {
        let meanings = self.by_name.get(&stems.concat()).into_iter().flatten();
        meanings.map(|meaning| &self.fields[meaning.field])
    }

    /// The only field whose name starts with a word, as `created_at` does with `CREATED`.
    pub fn abbreviated(&self, word: &str) -> Option<&Field> {
        let word = word.to_lowercase();
        let is_meant = |field: &&Field| {
            field.is_direct()
                && !field.is_unshown()
                && names::words(field.last_name()).first() == Some(&word)
        };
        sole(self.fields.iter().filter(is_meant))
    }

    /// The field that a name means. Its first steps may be ones that the entities do not have, as in `attributes.status`.
    pub fn resolve(&self, name: &str) -> Option<&Field> {
        if let Some(field) = self.named(&stems(name)).next() {
            return Some(field);
        }
        let (_, last_step) = name.rsplit_once(['.', '/'])?;
        self.named(&stems(last_step)).next()
    }
}

/// The names by which a caller may mean a field, each with its distance. `author.id` has `authorid`, `author` and `id`.
fn aliases(field: &Field, is_reference: bool) -> Vec<(String, usize)> {
    let mut steps = field.names();
    if is_reference && steps.len() > 1 {
        // JSON:API has a reference at `relationships.author.data`.
        steps.pop_if(|last| &***last == "data");
    }
    let stems_of =
        |steps: &[&Name]| -> Vec<String> { steps.iter().flat_map(|step| stems(step)).collect() };
    let least_distance = if field.is_direct() {
        0
    } else {
        INDIRECT_DISTANCE
    };
    let mut aliases = Vec::new();
    for skipped in 0..steps.len() {
        let kept = &steps[skipped..];
        let distance = least_distance + SKIPPED_STEP_DISTANCE * skipped;
        let mut words = stems_of(kept);
        aliases.push((words.concat(), distance));
        if let Some((last, unwrapped)) = kept.split_last()
            && !unwrapped.is_empty()
            && field.is_direct()
            && WRAPPED.spell(last)
        {
            aliases.push((stems_of(unwrapped).concat(), distance + 1));
        }
        // `author_id` may be called `author`, and the reference `author` may be called `author_id`.
        if words.len() > 1 && words.pop_if(|last| IDENTITY.has(last)).is_some() {
            aliases.push((words.concat(), distance + 1));
        } else if is_reference {
            aliases.push((words.concat() + "id", distance + 1));
        }
    }
    aliases
}
