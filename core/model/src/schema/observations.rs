//! Takes the entities out of the answers: each object at a site becomes an observation, with its fields as they are stored.
//!
//! `{"id": 1, "author": {"id": 7}}` gives one of the author, and one of the book as `{"id": 1, "author": 7}`.
//! The views and links that this shows are added to the schema.

use super::kinds::Layout;
use super::sites::{Site, SiteId};
use super::subjects::document_steps;
use super::view::{View, ViewId, map_at};
use super::{DOCUMENT, Observation, Schema};
use crate::prelude::*;
use crate::store::{KindId, UNSHOWN, scope_path};
use crate::values::leaves;
use crate::visit::shaping::Variant;
use crate::visit::{OperationId, StepId, Visit};

/// Among how many entities an object that lacks its identity is looked for.
const RECOGNIZABLE: usize = 2000;

pub fn collect(
    visit: &Visit,
    sites: &[Site],
    layout: &Layout,
    schema: &mut Schema,
) -> Vec<Observation> {
    let mut collector = Collector {
        visit,
        sites,
        layout,
        links: links(sites, layout),
        known: known_objects(sites, layout),
        schema,
        views: Map::default(),
        observations: Vec::new(),
    };
    for &id in layout.scopes.keys() {
        collector.add_outermost(id);
    }
    for &operation in &layout.documents {
        collector.add_documents(operation);
    }
    collector.observations.shrink_to_fit();
    collector.observations
}

/// For each site: the paths in its objects at which other entities are, with their sites.
fn links(sites: &[Site], layout: &Layout) -> Map<SiteId, Vec<(Path, SiteId)>> {
    let mut links: Map<SiteId, Vec<(Path, SiteId)>> = Map::default();
    for (id, site) in sites.iter().enumerate() {
        if !layout.kinds.contains_key(&id) {
            continue;
        }
        let mut ancestors = core::iter::successors(site.parent, |&parent| sites[parent].parent);
        let Some(holder) = ancestors.find(|ancestor| layout.kinds.contains_key(ancestor)) else {
            continue;
        };
        let mut steps = site.path.0[sites[holder].path.0.len()..].to_vec();
        steps.retain(|step| &**step != EACH);
        let path = sites[holder].section.join(&steps);
        links.entry(holder).or_default().push((path, id));
    }
    // A place that holds several kinds keeps its objects as they are.
    for held in links.values_mut() {
        let paths: Vec<Path> = held.iter().map(|(path, _)| path.clone()).collect();
        held.retain(|(path, _)| paths.iter().filter(|other| *other == path).count() == 1);
    }
    links
}

fn known_objects<'s>(sites: &'s [Site], layout: &Layout) -> Map<KindId, Vec<(&'s Json, &'s Json)>> {
    let mut known: Map<KindId, Vec<(&Json, &Json)>> = Map::default();
    for (&id, &kind) in &layout.kinds {
        let site = &sites[id];
        let identified = site
            .objects
            .iter()
            .filter_map(|(_, object)| Some((site.identity.get(object)?, object)));
        let of_kind = known.entry(kind).or_default();
        let room = RECOGNIZABLE.saturating_sub(of_kind.len());
        of_kind.extend(identified.take(room));
    }
    known
}

struct Collector<'c> {
    visit: &'c Visit,
    sites: &'c [Site],
    layout: &'c Layout,
    links: Map<SiteId, Vec<(Path, SiteId)>>,
    /// Objects of each kind, with their identities.
    known: Map<KindId, Vec<(&'c Json, &'c Json)>>,
    schema: &'c mut Schema,
    views: Map<(SiteId, Variant), ViewId>,
    observations: Vec<Observation>,
}

impl<'c> Collector<'c> {
    fn add_outermost(&mut self, id: SiteId) {
        let site = &self.sites[id];
        let kind = self.layout.kinds[&id];
        let operation = &self.visit.operations[site.operation];
        let place = match self.schema.subjects.get(&site.operation) {
            Some(subject) if subject.kind == kind => {
                subject.paths.iter().position(|path| *path == site.path)
            }
            _ => None,
        };
        let neighbours = if place.is_some() {
            self.varying_neighbours(site)
        } else {
            Vec::new()
        };

        for objects in site.objects.chunk_by(|(left, _), (right, _)| left == right) {
            let (step_id, _) = objects[0];
            let variant = Variant::of(operation, &self.visit.steps[step_id].call);
            let view = self.view(id, &variant, place.is_some());
            let unshown = self.unshown_fields(id, step_id, &neighbours);
            let mut taken = Set::default();
            for (_, object) in objects {
                let mut fields = self.normalize(id, step_id, &variant, object);
                for (path, value) in &unshown {
                    fields = path.put(&fields, value.cloned());
                }
                // This site has the identity elsewhere than its kind does. It is stored in both places, and shown in one.
                if let Some(identity) = &self.schema.kinds[kind].identity
                    && *identity != site.identity
                    && identity.get(&fields).is_none()
                {
                    fields = identity.put(&fields, site.identity.get(object).cloned());
                    self.schema.views[view].hidden.insert(identity.clone());
                }
                let Some(key) = self.key(kind, &fields, object, &taken) else {
                    continue;
                };
                taken.insert(key.clone());
                self.observations.push(Observation {
                    step: step_id,
                    view,
                    kind,
                    key,
                    fields,
                    place,
                });
            }
        }
    }

    /// What a step says of its entities outside their objects: the slots that they are under, and their neighbours.
    fn unshown_fields(
        &self,
        id: SiteId,
        step: StepId,
        neighbours: &[Path],
    ) -> Vec<(Path, Option<&'c Json>)> {
        let step = &self.visit.steps[step];
        let mut fields = Vec::new();
        for (slot, argument) in &self.layout.scopes[&id] {
            fields.push((scope_path(slot), argument.get(&step.call.arguments)));
        }
        for path in neighbours {
            let stored = Path::new([UNSHOWN, "beside", path.last()]);
            fields.push((stored, step.result().and_then(|result| path.get(result))));
        }
        fields
    }

    /// The members beside a single subject that differ between calls. They belong to the entity, as `permissions` does in
    /// `{"data": {…}, "permissions": {…}}`.
    fn varying_neighbours(&self, site: &Site) -> Vec<Path> {
        if site.is_list() || site.path.is_root() || !site.is_read {
            return Vec::new();
        }
        let envelope = site.path.parent();
        let envelopes = self
            .visit
            .successes_of(site.operation)
            .filter_map(|(_, step)| envelope.get(step.result()?));
        let names: Set<&Name> = envelopes
            .clone()
            .flat_map(Json::members)
            .filter(|(_, member)| member.as_object().is_some())
            .map(|(name, _)| name)
            .collect();
        let varies = |name: &&Name| {
            ***name != *site.path.last()
                && sole(envelopes.clone().filter_map(|envelope| envelope.get(name))).is_none()
        };
        names
            .into_iter()
            .filter(varies)
            .map(|name| envelope.then(name.clone()))
            .collect()
    }

    fn add_documents(&mut self, operation: OperationId) {
        let kind = self.schema.subjects[&operation].kind;
        let mut views: Map<Variant, ViewId> = Map::default();
        for id in document_steps(self.visit, operation) {
            let step = &self.visit.steps[id];
            let variant = Variant::of(&self.visit.operations[operation], &step.call);
            let view = *views.entry(variant.clone()).or_insert_with(|| {
                let view = self.schema.views.len();
                let section = Path::new([DOCUMENT]);
                self.schema.views.push(View::new(kind, section, false));
                let subject = &mut self.schema.subjects[&operation];
                subject.views.push((Path::default(), variant, view));
                view
            });
            let mut fields = Json::object(step.result().map(|result| (DOCUMENT, result.clone())));
            for (slot, value) in self.visit.operations[operation].slot_values(&step.call) {
                fields = scope_path(slot).put(&fields, Some(value.clone()));
            }
            if let Some(key) = self.schema.kinds[kind].key_of(&fields) {
                self.observations.push(Observation {
                    step: id,
                    view,
                    kind,
                    key,
                    fields,
                    place: Some(0),
                });
            }
        }
    }

    /// The view of a site for a choice of members. It is added to the schema on first use.
    fn view(&mut self, id: SiteId, variant: &Variant, is_subject: bool) -> ViewId {
        if let Some(&view) = self.views.get(&(id, variant.clone())) {
            return view;
        }
        let site = &self.sites[id];
        let kind = self.layout.kinds[&id];
        let view = self.schema.views.len();
        let is_nested = site.parent.is_some();
        self.schema
            .views
            .push(View::new(kind, site.section.clone(), is_nested));
        self.views.insert((id, variant.clone()), view);
        if is_subject {
            let views = &mut self.schema.subjects[&site.operation].views;
            views.push((site.path.clone(), variant.clone(), view));
        } else if !is_nested {
            let places = self.schema.side_entities.entry(site.operation).or_default();
            places.push((site.path.clone(), kind, view));
        }
        view
    }

    /// An object with each entity inside it replaced by its identity. Those are observed too.
    fn normalize(&mut self, id: SiteId, step: StepId, variant: &Variant, object: &Json) -> Json {
        let mut fields = object.clone();
        for (path, inner) in self.links.get(&id).cloned().unwrap_or_default() {
            let mut is_recognized = true;
            let replaced = map_at(&fields, &path.0, &Path::default(), &mut |nested, _| {
                if nested.as_object().is_none() {
                    return Some(nested.clone());
                }
                let owner = self.owner(id, inner, object);
                let identity = self.add_nested(inner, step, variant, nested, owner);
                is_recognized &= identity.is_some();
                self.add_link(id, &path, inner, variant);
                identity
            });
            fields = if is_recognized {
                replaced.unwrap_or_default()
            } else {
                path.put(&fields, None)
            };
        }
        fields
    }

    /// Notes, in the view and in the kind of `holder`, that the entities of `inner` are at `path`.
    fn add_link(&mut self, holder: SiteId, path: &Path, inner: SiteId, variant: &Variant) {
        let holder_view = self.view(holder, variant, false);
        let inner_view = self.view(inner, variant, false);
        let view = &mut self.schema.views[holder_view];
        view.links.insert(path.clone(), inner_view);
        let kind = &mut self.schema.kinds[self.layout.kinds[&holder]];
        kind.links.insert(path.clone(), self.layout.kinds[&inner]);
    }

    /// The slot and the identity of an object, if the entities of a list in it are read nowhere else and so are under it.
    fn owner(&self, holder: SiteId, inner: SiteId, object: &Json) -> Option<(Path, Json)> {
        let kind = &self.schema.kinds[self.layout.kinds[&inner]];
        let is_owned = self.sites[inner].path.last() == EACH && !kind.is_read && kind.is_subject;
        if !is_owned {
            return None;
        }
        let holder_kind = &self.schema.kinds[self.layout.kinds[&holder]];
        let slot = holder_kind.nouns.first()?;
        let identity = self.sites[holder].identity.get(object)?;
        Some((scope_path(slot), identity.clone()))
    }

    /// Observes a nested entity, and gives its identity.
    fn add_nested(
        &mut self,
        id: SiteId,
        step: StepId,
        variant: &Variant,
        object: &Json,
        owner: Option<(Path, Json)>,
    ) -> Option<Json> {
        let kind = self.layout.kinds[&id];
        let stated = self.sites[id]
            .identity
            .get(object)
            .filter(|identity| identity.to_key().is_some());
        let identity = stated
            .or_else(|| self.recognize(kind, object).next())?
            .clone();
        let view = self.view(id, variant, false);
        let mut fields = self.normalize(id, step, variant, object);
        if let Some((slot, owner)) = owner {
            fields = slot.put(&fields, Some(owner));
        }
        self.observations.push(Observation {
            step,
            view,
            kind,
            key: identity.to_key()?,
            fields,
            place: None,
        });
        Some(identity)
    }

    /// The key in `fields`, or else that of a known entity which looks like `object` and is not `taken` in this answer.
    fn key(&self, kind: KindId, fields: &Json, object: &Json, taken: &Set<Name>) -> Option<Name> {
        let definition = &self.schema.kinds[kind];
        definition.key_of(fields).or_else(|| {
            let identity = definition.identity.as_ref()?;
            let mut keys = self
                .recognize(kind, object)
                .filter_map(|known| definition.key_of(&identity.put(fields, Some(known.clone()))));
            keys.find(|key| !taken.contains(key))
        })
    }

    /// The identities of the entities that have all the scalars of an object, as after `?fields=title`.
    fn recognize<'r>(&'r self, kind: KindId, object: &'r Json) -> impl Iterator<Item = &'r Json> {
        let mut scalars = leaves(object);
        scalars.retain(|(path, value)| value.is_scalar() && path.last() != "__typename");
        let has_all = move |known: &Json| {
            let mut compared = scalars
                .iter()
                .filter_map(|(path, value)| Some(path.get(known)? == *value))
                .peekable();
            compared.peek().is_some() && compared.all(|is_equal| is_equal)
        };
        self.known[&kind]
            .iter()
            .filter(move |(_, known)| has_all(known))
            .map(|&(identity, _)| identity)
    }
}
