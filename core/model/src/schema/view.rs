//! How an answer shows an entity: a stored entity and a view go in, and JSON comes out with the places that are guesses.

use super::Schema;
use super::shape::Shape;
use crate::prelude::*;
use crate::store::{Entity, KindId, Store, UNSHOWN};

pub type ViewId = usize;

/// How deep entities are shown inside each other, since a link may lead back.
const DEEPEST: usize = 6;

/// One way to show the entities of a kind.
#[derive(Debug, Clone)]
pub struct View {
    pub kind: KindId,
    /// The part of an entity that it shows. Mostly that is all of it.
    pub section: Path,
    pub is_nested: bool,
    /// The stored fields that it was seen to show.
    pub shape: Shape,
    /// The fields that it was seen to leave out.
    pub hidden: Set<Path>,
    /// The fields that it shows as whole entities, with their views.
    pub links: Map<Path, ViewId>,
    /// The members whose value differs from that in other views: where each is shown, and where it is stored.
    pub displaced: Vec<(Path, Path)>,
}

impl View {
    pub fn new(kind: KindId, section: Path, is_nested: bool) -> Self {
        Self {
            kind,
            section,
            is_nested,
            shape: Shape::default(),
            hidden: Set::default(),
            links: Map::default(),
            displaced: Vec::new(),
        }
    }

    /// Where it shows a stored field, if it does.
    fn place_of(&self, stored: &Path, entity: &Entity) -> Option<Path> {
        if stored.is_root() {
            return Some(Path::default());
        }
        let displaced = self
            .displaced
            .iter()
            .find(|(shown, apart)| apart.overlaps(stored) || shown == stored);
        let shown = match displaced {
            Some((shown, apart)) if apart.overlaps(stored) => shown,
            None if self.shows_in_place(stored, entity) => stored,
            _ => return None,
        };
        shown
            .overlaps(&self.section)
            .then(|| Path(within(&self.section, shown).to_vec()))
    }

    fn shows_in_place(&self, stored: &Path, entity: &Entity) -> bool {
        let is_hidden = stored.first() == UNSHOWN
            || self.hidden.iter().any(|hidden| stored.starts_with(hidden));
        !is_hidden && (self.shape.has(stored) || entity.get(stored).is_some())
    }

    fn displaces(&self, path: &Path) -> bool {
        self.displaced.iter().any(|(shown, _)| shown == path)
    }

    /// The members of an entity as this view has them, with links still as identities.
    fn members_of(&self, entity: &Entity) -> Option<Json> {
        let mut members = entity.fields.as_object()?.clone();
        for (shown, stored) in &self.displaced {
            match entity.get(stored) {
                Some(value) => shown.put_in(&mut members, Some(value.clone())),
                None if entity.get(shown).is_some() && !self.shape.has(stored) => {}
                None => shown.put_in(&mut members, None),
            }
        }
        for hidden in self.hidden.iter().filter(|hidden| !self.displaces(hidden)) {
            hidden.put_in(&mut members, None);
        }
        Path::new([UNSHOWN]).put_in(&mut members, None);
        Some(Json::Object(members))
    }
}

/// The steps of `path` that come after those of `section`.
fn within<'p>(section: &Path, path: &'p Path) -> &'p [Name] {
    path.0.get(section.0.len()..).unwrap_or_default()
}

/// Shows entities, and notes which of their values are guesses.
pub struct Presenter<'p> {
    pub schema: &'p Schema,
    pub store: &'p Store,
    pub doubts: &'p mut Vec<Path>,
}

impl Presenter<'_> {
    /// An entity through a view. `at` is its place in the answer.
    pub fn show(&mut self, view: &View, entity: &Entity, at: &Path, depth: usize) -> Json {
        let doubted: Vec<Path> = self
            .doubts_of(view.kind, entity)
            .filter_map(|stored| view.place_of(stored, entity))
            .map(|place| at.join(&place.0))
            .collect();
        self.doubts.extend(doubted);

        let Some(mut shown) = view.members_of(entity) else {
            return Json::Null;
        };
        if depth < DEEPEST {
            for (path, &inner) in &view.links {
                // A member may have entities in a list and otherwise a plain value, as the `content` of a folder and of a file.
                let is_list = view.shape.at(path).is_some_and(|shape| shape.is_list)
                    || self.schema.kinds[view.kind]
                        .shape
                        .at(path)
                        .is_some_and(|shape| shape.is_list);
                if is_list && path.get(&shown).is_some_and(Json::is_scalar) {
                    continue;
                }
                let inner = &self.schema.views[inner];
                let mut expand = |identity: &Json, place: &Path| {
                    let at = at.join(within(&view.section, place));
                    self.linked(inner.kind, identity, &at, &mut |presenter, target| {
                        presenter.show(inner, target, &at, depth + 1)
                    })
                };
                shown = map_at(&shown, &path.0, &Path::default(), &mut expand).unwrap_or_default();
            }
        }
        view.section.get(&shown).cloned().unwrap_or_default()
    }

    /// What a selection asks of an entity. A member that the entity lacks is left out.
    pub fn select(
        &mut self,
        kind: KindId,
        section: &Path,
        entity: &Entity,
        selection: &Selection,
        at: &Path,
    ) -> Json {
        let doubted: Vec<Path> = self
            .doubts_of(kind, entity)
            .filter(|stored| stored.first() != UNSHOWN && stored.overlaps(section))
            .map(|stored| at.join(within(section, stored)))
            .collect();
        self.doubts.extend(doubted);
        let value = entity.get(section).cloned().unwrap_or_default();
        self.select_in(kind, section, &value, selection, at)
            .unwrap_or_default()
    }

    /// What a selection asks of the value of the field `stored`. `None` if that links to a deleted entity.
    fn select_in(
        &mut self,
        kind: KindId,
        stored: &Path,
        value: &Json,
        selection: &Selection,
        at: &Path,
    ) -> Option<Json> {
        if selection.is_usual() {
            return Some(value.clone());
        }
        match (value, self.schema.kinds[kind].links.get(stored)) {
            (Json::List(items), _) => {
                let mut selected = Vec::new();
                for item in items.iter() {
                    let at = at.then(selected.len().to_string());
                    selected.extend(self.select_in(kind, stored, item, selection, &at));
                }
                Some(selected.into())
            }
            (Json::Object(members), _) => {
                let mut selected = Object::default();
                for (name, member) in members.iter().filter(|(name, _)| selection.wants(name)) {
                    let inner = match selection.named.get(name) {
                        Some(inner) => {
                            let stored = stored.then(name.clone());
                            self.select_in(kind, &stored, member, inner, &at.then(name.clone()))
                        }
                        None => Some(member.clone()),
                    };
                    selected.insert(name.clone(), inner.unwrap_or_default());
                }
                Some(selected.into())
            }
            (_, Some(&inner)) => self.linked(inner, value, at, &mut |presenter, target| {
                presenter.select(inner, &Path::default(), target, selection, at)
            }),
            (_, None) => Some(value.clone()),
        }
    }

    /// The entity that a link names, as `present` shows it. `None` if it was deleted.
    fn linked(
        &mut self,
        kind: KindId,
        identity: &Json,
        at: &Path,
        present: &mut dyn FnMut(&mut Self, &Entity) -> Json,
    ) -> Option<Json> {
        let store = self.store;
        let Some(key) = identity.to_key() else {
            return Some(identity.clone());
        };
        if let Some(target) = store.get(kind, &key) {
            return Some(present(self, target));
        }
        self.doubts.push(at.clone());
        if store.is_gone(kind, &key) {
            return None;
        }
        // It was never seen, so another entity of the kind stands in, under its identity.
        let first = store.entities(kind).first();
        let model = first
            .map(|(_, model)| model.fields.clone())
            .unwrap_or_default();
        let identity_field = self.schema.kinds[kind].identity.as_ref()?;
        let invented = identity_field.put(&model, Some(identity.clone()));
        Some(present(self, &Entity::new(invented)))
    }

    /// The fields of an entity whose values are guesses.
    fn doubts_of<'d>(&'d self, kind: KindId, entity: &'d Entity) -> impl Iterator<Item = &'d Path> {
        entity
            .doubts
            .iter()
            .chain(self.store.doubts_of(kind))
            .chain(&self.schema.kinds[kind].volatile)
    }
}

/// A value with what is at `steps` changed, in each item of any array on the way or at its end.
///
/// `change` is also given the place. Where it gives nothing, an item is left out and a member is null.
pub fn map_at(
    value: &Json,
    steps: &[Name],
    at: &Path,
    change: &mut dyn FnMut(&Json, &Path) -> Option<Json>,
) -> Option<Json> {
    if let Some(items) = value.as_list() {
        let mut changed = Vec::new();
        for item in items {
            let at = at.then(changed.len().to_string());
            changed.extend(map_at(item, steps, &at, change));
        }
        return Some(changed.into());
    }
    let Some((step, rest)) = steps.split_first() else {
        return change(value, at);
    };
    let Some(member) = value.get(step) else {
        return Some(value.clone());
    };
    let changed = map_at(member, rest, &at.then(step.clone()), change);
    Some(Path::member(step).put(value, Some(changed.unwrap_or_default())))
}

/// A view in which a link was always empty shows it as the kind's other views do.
pub(super) fn share_links(schema: &mut Schema) {
    let mut usual: Map<(KindId, Path), ViewId> = Map::default();
    for view in &schema.views {
        for (path, &inner) in &view.links {
            usual.entry((view.kind, path.clone())).or_insert(inner);
        }
    }
    for view in &mut schema.views {
        for path in schema.kinds[view.kind].links.keys() {
            let shows_identities =
                view.shape.at(path).is_some_and(|shape| shape.is_scalar) || view.displaces(path);
            if !shows_identities && let Some(&inner) = usual.get(&(view.kind, path.clone())) {
                view.links.entry(path.clone()).or_insert(inner);
            }
        }
    }
}
