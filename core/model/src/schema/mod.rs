//! Which kinds of entity an application has, and where its answers show them.
//!
//! | Stage | Finds |
//! | --- | --- |
//! | `sites`, with `identity` and `keys` | the places in each operation's answers that hold objects with an identity |
//! | `clusters` | the sites that hold the same kind |
//! | `kinds`, with `subjects` | each kind's key, and what each operation is about |
//! | `observations` | each showing of an entity, normalised |
//! | `conflicts` | the fields whose value depends on the view, or on nothing |

pub mod catalog;
mod clusters;
mod conflicts;
mod identity;
mod keys;
mod kinds;
mod observations;
pub mod shape;
mod sites;
mod subjects;
mod variants;
pub mod view;

use core::ops::Range;

use shape::Shape;
use view::{View, ViewId};

use crate::field::Catalog;
use crate::names;
use crate::prelude::*;
use crate::store::{KindId, Store, scope_path};
use crate::visit::shaping::Variant;
use crate::visit::{OperationId, StepId, Visit};

/// The one field of a document: an answer that has no identity but its address.
pub const DOCUMENT: &str = "value";
/// It is between the parts of a key that has several.
const KEY_SEPARATOR: &str = "\u{1f}";

/// A sort of entity, such as books.
pub struct Kind {
    pub name: Name,
    /// What it is called, the likeliest first.
    pub nouns: Vec<String>,
    /// The field with its identity. A document has none.
    pub identity: Option<Path>,
    /// The slots within which an identity is unique, if it is not so overall.
    pub key_slots: Vec<Name>,
    /// The fields that answers show as whole entities of a kind. They store its identity, or a list of them.
    pub links: Map<Path, KindId>,
    /// All the fields that it was seen with.
    pub shape: Shape,
    /// The fields that changed with no write.
    pub volatile: Vec<Path>,
    /// Whether some read is about it, and not only shows it inside another.
    pub is_read: bool,
    /// Whether some operation is about it.
    pub is_subject: bool,
    pub catalog: Catalog,
}

impl Kind {
    pub fn is_document(&self) -> bool {
        self.identity.is_none()
    }

    /// The key of an entity with these fields in its table.
    pub fn key_of(&self, fields: &Json) -> Option<Name> {
        if let (Some(identity), []) = (&self.identity, &self.key_slots[..]) {
            return identity.get(fields)?.to_key();
        }
        let paths = self
            .key_slots
            .iter()
            .map(|slot| scope_path(slot))
            .chain(self.identity.clone());
        let parts: Vec<Name> = paths
            .map(|path| path.get(fields)?.to_key())
            .collect::<Option<_>>()?;
        Some(parts.join(KEY_SEPARATOR).into())
    }

    /// Whether a name such as `author_id` or `authors` speaks of this kind.
    pub fn is_called(&self, name: &str) -> bool {
        self.nouns.contains(&names::noun(name))
    }
}

/// The entities that an operation is about.
pub struct Subject {
    pub kind: KindId,
    pub is_list: bool,
    /// Where its answers have them. There are several where an answer has several forms.
    pub paths: Vec<Path>,
    /// How each place shows them, for each recorded choice of members.
    pub views: Vec<(Path, Variant, ViewId)>,
}

/// One showing of an entity.
pub struct Observation {
    pub step: StepId,
    pub view: ViewId,
    pub kind: KindId,
    pub key: Name,
    /// What it shows, as it is stored.
    pub fields: Json,
    /// The index of its place among the subject's paths. `None` if the operation is not about it.
    pub place: Option<usize>,
}

#[derive(Default)]
pub struct Schema {
    pub kinds: Vec<Kind>,
    pub views: Vec<View>,
    pub subjects: Map<OperationId, Subject>,
    /// The places beside its subject at which an operation shows other entities.
    pub side_entities: Map<OperationId, Vec<(Path, KindId, ViewId)>>,
}

impl Schema {
    pub fn learn(visit: &Visit) -> (Self, Observations) {
        let sites = sites::find(visit);
        let clusters = clusters::group(&sites);
        let (mut schema, layout) = kinds::define(visit, &sites, &clusters);
        let mut observations = observations::collect(visit, &sites, &layout, &mut schema);
        observations.sort_by_key(|observation| observation.step);
        conflicts::resolve(visit, &mut schema, &mut observations);
        for observation in &observations {
            schema.views[observation.view]
                .shape
                .add(&observation.fields);
        }
        for view in &schema.views {
            schema.kinds[view.kind].shape.merge(&view.shape);
        }
        view::share_links(&mut schema);
        (schema, Observations(observations))
    }

    pub fn empty_store(&self) -> Store {
        // A table is told the identity only where that is the whole key.
        let key_field = |kind: &Kind| {
            if kind.key_slots.is_empty() {
                kind.identity.clone()
            } else {
                None
            }
        };
        Store::new(self.kinds.iter().map(key_field))
    }
}

/// All observations, in the order of their steps.
pub struct Observations(pub Vec<Observation>);

impl Observations {
    pub fn range_of(&self, step: StepId) -> Range<usize> {
        let start = self.0.partition_point(|seen| seen.step < step);
        let end = self.0.partition_point(|seen| seen.step <= step);
        start..end
    }

    pub fn at(&self, step: StepId) -> &[Observation] {
        &self.0[self.range_of(step)]
    }

    /// Those that a step is about, in the order of its answer.
    pub fn subjects_at(&self, step: StepId) -> impl Iterator<Item = &Observation> + Clone {
        let observations = self.at(step).iter();
        let place = observations
            .clone()
            .find_map(|observation| observation.place);
        observations.filter(move |observation| place.is_some() && observation.place == place)
    }
}
