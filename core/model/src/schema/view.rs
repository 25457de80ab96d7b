//! How an answer shows an entity.

use super::shape::Shape;
use super::{Schema, Subject};
use crate::prelude::*;
use crate::store::{Entity, KindId, Store, UNSHOWN};
use crate::visit::shaping::Variant;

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
    /// The members for which it has a value of its own, and where that is stored.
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
        let shown = match self
            .displaced
            .iter()
            .find(|(shown, own)| own.overlaps(stored) || shown == stored)
        {
            Some((shown, own)) => own.overlaps(stored).then(|| shown.clone())?,
            None if stored.first() == UNSHOWN
                || self.hidden.iter().any(|hidden| stored.starts_with(hidden)) =>
            {
                return None;
            }
            None if self.shape.has(stored) || entity.get(stored).is_some() => stored.clone(),
            None => return None,
        };
        shown
            .overlaps(&self.section)
            .then(|| Path(shown.0.iter().skip(self.section.0.len()).cloned().collect()))
    }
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
        let doubted = Vec::from_iter(
            self.doubts_of(view.kind, entity)
                .filter_map(|stored| view.place_of(stored, entity)),
        );
        self.doubts
            .extend(doubted.iter().map(|place| at.join(&place.0)));

        let Some(mut members) = entity.fields.as_object().cloned() else {
            return Json::Null;
        };
        for (shown, stored) in &view.displaced {
            match entity.get(stored) {
                Some(value) => shown.put_in(&mut members, Some(value.clone())),
                None if entity.get(shown).is_some() && !view.shape.has(stored) => {}
                None => shown.put_in(&mut members, None),
            }
        }
        let is_displaced = |path: &Path| view.displaced.iter().any(|(shown, _)| shown == path);
        for hidden in view
            .hidden
            .iter()
            .filter(|hidden| !is_displaced(hidden))
            .chain([&Path::new([UNSHOWN])])
        {
            hidden.put_in(&mut members, None);
        }
        let mut shown = Json::Object(members);
        for (path, &inner) in view.links.iter().filter(|_| depth < DEEPEST) {
            let inner = &self.schema.views[inner];
            let place_in_answer =
                |place: &Path| at.join(&place.0[view.section.0.len().min(place.0.len())..]);
            let mut expand = |identity: &Json, place: &Path| {
                let at = place_in_answer(place);
                self.linked(inner.kind, identity, &at, &mut |presenter, target| {
                    presenter.show(inner, target, &at, depth + 1)
                })
            };
            shown = map_at(&shown, &path.0, &Path::default(), &mut expand).unwrap_or_default();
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
        let doubted = Vec::from_iter(
            self.doubts_of(kind, entity)
                .filter(|stored| stored.first() != UNSHOWN && stored.overlaps(section))
                .cloned(),
        );
        self.doubts.extend(
            doubted
                .iter()
                .map(|stored| at.join(&stored.0[section.0.len().min(stored.0.len())..])),
        );
        let value = entity.get(section).cloned().unwrap_or_default();
        self.select_in(kind, section, &value, selection, at)
            .unwrap_or_default()
    }

    fn select_in(
        &mut self,
        kind: KindId,
        stored: &Path,
        value: &Json,
        selection: &Selection,
        at: &Path,
    ) -> Option<Json> {
        match (value, self.schema.kinds[kind].links.get(stored)) {
            _ if selection.is_usual() => Some(value.clone()),
            (Json::List(items), _) => {
                let mut selected = Vec::new();
                for item in items.iter() {
                    selected.extend(self.select_in(
                        kind,
                        stored,
                        item,
                        selection,
                        &at.then(selected.len().to_string()),
                    ));
                }
                Some(selected.into())
            }
            (Json::Object(members), _) => {
                let mut selected = Object::default();
                for (name, member) in members.iter().filter(|(name, _)| selection.wants(name)) {
                    let inner = match selection.named.get(name) {
                        Some(inner) => self.select_in(
                            kind,
                            &stored.then(name.clone()),
                            member,
                            inner,
                            &at.then(name.clone()),
                        ),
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
        let (Some(key), store) = (identity.to_key(), self.store) else {
            return Some(identity.clone());
        };
        if let Some(target) = store.get(kind, &key) {
            return Some(present(self, target));
        }
        self.doubts.push(at.clone());
        if store.is_gone(kind, &key) {
            return None;
        }
        let model = store
            .entities(kind)
            .first()
            .map(|(_, model)| model.fields.clone())
            .unwrap_or_default();
        let invent_entity = self.schema.kinds[kind]
            .identity
            .as_ref()?
            .put(&model, Some(identity.clone()));
        Some(present(self, &Entity::new(invent_entity)))
    }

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
            changed.extend(map_at(
                item,
                steps,
                &at.then(changed.len().to_string()),
                change,
            ));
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
            let shows_identities = view.shape.at(path).is_some_and(|shape| shape.is_scalar)
                || view.displaced.iter().any(|(shown, _)| shown == path);
            if !shows_identities && let Some(&inner) = usual.get(&(view.kind, path.clone())) {
                view.links.entry(path.clone()).or_insert(inner);
            }
        }
    }
}

impl Schema {
    /// The view at one of a subject's paths for a choice of members, and whether the recordings bear it out.
    pub fn view_for(
        &self,
        subject: &Subject,
        path: &Path,
        variant: &Variant,
    ) -> (Cow<'_, View>, bool) {
        let own = || {
            subject
                .views
                .iter()
                .filter(|(at, ..)| at == path)
                .map(|(_, variant, view)| (variant, &self.views[*view]))
        };
        if let Some((_, view)) = own().find(|(recorded, _)| *recorded == variant) {
            return (Cow::Borrowed(view), true);
        }
        // Another operation that shows entities in the same way may show what these arguments do.
        let kin = self
            .subjects
            .values()
            .filter(|other| other.kind == subject.kind || other.paths == subject.paths)
            .flat_map(|other| &other.views);
        let is_like_own = |view: &View| {
            own().any(|(_, own)| {
                own.section == view.section
                    && view
                        .shape
                        .members
                        .keys()
                        .all(|name| own.shape.members.contains_key(name))
            })
        };
        if let Some((.., view)) = kin.clone().find(|(at, recorded, view)| {
            at == path && recorded == variant && is_like_own(&self.views[*view])
        }) {
            let (other, own) = (&self.views[*view], own().next().map(|(_, own)| own));
            let Some(own) = own.filter(|_| other.kind != subject.kind) else {
                return (Cow::Borrowed(other), true);
            };
            let left_out = own
                .shape
                .members
                .keys()
                .filter(|name| !other.shape.members.contains_key(*name))
                .map(Path::member);
            return (
                Cow::Owned(View {
                    hidden: own.hidden.iter().cloned().chain(left_out).collect(),
                    ..own.clone()
                }),
                false,
            );
        }
        let kin = kin
            .filter(|(.., view)| own().next().is_none() && self.views[*view].kind == subject.kind)
            .map(|(_, variant, view)| (variant, &self.views[*view]));
        let alike = Vec::from_iter(own().filter(|(recorded, _)| recorded.is_like(variant)));
        let usual = own()
            .chain(kin)
            .min_by_key(|(recorded, _)| recorded.arguments.len())
            .map(|(_, view)| view);
        let Some(usual) = usual else {
            return (
                Cow::Owned(View::new(subject.kind, Path::default(), false)),
                true,
            );
        };
        if variant.arguments.is_empty() {
            return (Cow::Borrowed(usual), subject.views.is_empty());
        }
        let (view, is_resolved) = self.vary(usual, &alike, variant);
        (Cow::Owned(view), is_resolved && !alike.is_empty())
    }

    /// The view for other names in the same arguments: it shows those, and what the recorded ones showed unasked.
    fn vary(&self, usual: &View, alike: &[(&Variant, &View)], variant: &Variant) -> (View, bool) {
        let all = &self.kinds[usual.kind].shape;
        let paths = |variant: &Variant| {
            Vec::from_iter(
                variant
                    .named
                    .iter()
                    .filter_map(|name| member_named(all, name)),
            )
        };
        let wanted = paths(variant);
        let narrows = variant.arguments.iter().any(|(argument, _)| {
            crate::names::Words(&["select", "fields", "columns", "retrieve", "projection"])
                .are_in(argument.last())
        });
        let is_unasked = |path: &Path| match alike {
            [] if narrows && !wanted.is_empty() => {
                self.kinds[usual.kind].identity.as_ref() == Some(path)
                    || !wanted.iter().any(|named| named.parent() == path.parent())
            }
            [] => usual.shape.has(path),
            _ => alike
                .iter()
                .any(|(recorded, view)| view.shape.has(path) && !paths(recorded).contains(path)),
        };
        let mut view = alike.first().map_or(usual, |(_, view)| view).clone();
        let levels = distinct(
            wanted
                .iter()
                .chain(
                    &alike
                        .iter()
                        .flat_map(|(recorded, _)| paths(recorded))
                        .collect::<Vec<_>>(),
                )
                .map(Path::parent),
        );
        for level in &levels {
            for path in all
                .at(level)
                .into_iter()
                .flat_map(|shape| shape.members.keys())
                .map(|name| level.then(name.clone()))
            {
                if wanted.iter().any(|named| named.starts_with(&path)) || is_unasked(&path) {
                    view.hidden.swap_remove(&path);
                } else {
                    view.hidden.insert(path);
                }
            }
        }
        // A name that expanded a link expands whichever link it is now.
        let expands = |(recorded, shown): &(&Variant, &View)| {
            paths(recorded)
                .iter()
                .any(|path| shown.links.contains_key(path) && !usual.links.contains_key(path))
        };
        view.links.clone_from(&usual.links);
        for path in wanted
            .iter()
            .filter(|_| alike.iter().any(expands) || !narrows)
        {
            let expanded = self
                .views
                .iter()
                .filter(|other| other.kind == usual.kind)
                .find_map(|other| other.links.get(path));
            view.links
                .extend(expanded.map(|&inner| (path.clone(), inner)));
        }
        view.shape.merge(all);
        (
            view,
            !wanted.is_empty() && wanted.len() == variant.named.len(),
        )
    }
}

/// A member of that name, at the top or in a section such as `attributes`.
fn member_named(shape: &Shape, name: &Name) -> Option<Path> {
    if shape.members.contains_key(name) {
        return Some(Path::member(name));
    }
    if let Some(document) = shape
        .members
        .get(super::DOCUMENT)
        .filter(|_| shape.members.len() <= 2)
    {
        return Some(Path::new([super::DOCUMENT]).join(&member_named(document, name)?.0));
    }
    let (section, _) = shape
        .members
        .iter()
        .find(|(section, inner)| &***section != UNSHOWN && inner.members.contains_key(name))?;
    Some(Path::member(section).then(name.clone()))
}
