//! Takes the entities out of the answers.

use super::kinds::Layout;
use super::sites::{Site, SiteId};
use super::view::{View, ViewId, map_at};
use super::{DOCUMENT, Observation, Schema};
use crate::prelude::*;
use crate::store::{KindId, UNSHOWN, scope_path};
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
    collector.observations
}

/// For each spot: the paths in its objects at which other entities are, with their spots.
fn links(sites: &[Site], layout: &Layout) -> Map<SiteId, Vec<(Path, SiteId)>> {
    let mut links: Map<SiteId, Vec<(Path, SiteId)>> = Map::default();
    for (id, site) in sites
        .iter()
        .enumerate()
        .filter(|(id, _)| layout.kinds.contains_key(id))
    {
        let mut holders = core::iter::successors(site.parent, |&parent| sites[parent].parent);
        let Some(holder) = holders.find(|holder| layout.kinds.contains_key(holder)) else {
            continue;
        };
        let steps = site.path.0[sites[holder].path.0.len()..]
            .iter()
            .filter(|step| &***step != EACH);
        let path = sites[holder].section.join(&Vec::from_iter(steps.cloned()));
        links.entry(holder).or_default().push((path, id));
    }
    // A place that holds several kinds keeps its objects as they are.
    for own in links.values_mut() {
        let paths = Vec::from_iter(own.iter().map(|(path, _)| path.clone()));
        own.retain(|(path, _)| paths.iter().filter(|other| *other == path).count() == 1);
    }
    links
}

fn known_objects<'s>(sites: &'s [Site], layout: &Layout) -> Map<KindId, Vec<(&'s Json, &'s Json)>> {
    let mut known: Map<KindId, Vec<(&Json, &Json)>> = Map::default();
    for (&id, &kind) in &layout.kinds {
        let own = known.entry(kind).or_default();
        let identified = sites[id]
            .objects
            .iter()
            .filter_map(|(_, object)| Some((sites[id].identity.get(object)?, object)));
        own.extend(identified.take(RECOGNIZABLE.saturating_sub(own.len())));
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

impl Collector<'_> {
    fn add_outermost(&mut self, id: SiteId) {
        let (site, kind) = (&self.sites[id], self.layout.kinds[&id]);
        let operation = &self.visit.operations[site.operation];
        let subject = self
            .schema
            .subjects
            .get(&site.operation)
            .filter(|subject| subject.kind == kind);
        let place =
            subject.and_then(|subject| subject.paths.iter().position(|path| *path == site.path));
        let beside = if place.is_some() {
            self.varying_neighbours(site)
        } else {
            Vec::new()
        };

        for objects in site.objects.chunk_by(|left, right| left.0 == right.0) {
            let step_id = objects[0].0;
            let step = &self.visit.steps[step_id];
            let variant = Variant::of(operation, &step.call);
            let view = self.view(id, &variant, place.is_some());
            let scopes = self.layout.scopes[&id]
                .iter()
                .map(|(slot, argument)| (scope_path(slot), argument.get(&step.call.arguments)));
            let neighbours = beside.iter().map(|path| {
                (
                    Path::new([UNSHOWN, "beside", path.last()]),
                    step.result().and_then(|result| path.get(result)),
                )
            });
            let unshown = Vec::from_iter(scopes.chain(neighbours));
            let mut taken = Set::default();
            for (_, object) in objects {
                let mut fields = self.normalize(id, step_id, &variant, object);
                for (path, value) in &unshown {
                    fields = path.put(&fields, value.cloned());
                }
                if let Some(identity) =
                    self.schema.kinds[kind]
                        .identity
                        .as_ref()
                        .filter(|identity| {
                            **identity != site.identity && identity.get(&fields).is_none()
                        })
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
        for id in super::kinds::document_steps(self.visit, operation) {
            let step = &self.visit.steps[id];
            let variant = Variant::of(&self.visit.operations[operation], &step.call);
            let view = *views.entry(variant.clone()).or_insert_with(|| {
                self.schema
                    .views
                    .push(View::new(kind, Path::new([DOCUMENT]), false));
                self.schema.subjects[&operation].views.push((
                    Path::default(),
                    variant,
                    self.schema.views.len() - 1,
                ));
                self.schema.views.len() - 1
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

    fn view(&mut self, id: SiteId, variant: &Variant, is_subject: bool) -> ViewId {
        if let Some(&view) = self.views.get(&(id, variant.clone())) {
            return view;
        }
        let (site, kind, view) = (
            &self.sites[id],
            self.layout.kinds[&id],
            self.schema.views.len(),
        );
        self.schema
            .views
            .push(View::new(kind, site.section.clone(), site.parent.is_some()));
        self.views.insert((id, variant.clone()), view);
        if is_subject {
            self.schema.subjects[&site.operation].views.push((
                site.path.clone(),
                variant.clone(),
                view,
            ));
        } else if site.parent.is_none() {
            self.schema
                .side_entities
                .entry(site.operation)
                .or_default()
                .push((site.path.clone(), kind, view));
        }
        view
    }

    /// An object with each entity inside it replaced by its identity. Those are sighted too.
    fn normalize(&mut self, id: SiteId, step: StepId, variant: &Variant, object: &Json) -> Json {
        let mut fields = object.clone();
        for (path, inner) in self.links.get(&id).cloned().unwrap_or_default() {
            let mut is_recognized = true;
            let replaced = map_at(&fields, &path.0, &Path::default(), &mut |nested, _| {
                if nested.as_object().is_none() {
                    return Some(nested.clone());
                }
                let identity =
                    self.add_nested(inner, step, variant, nested, self.owner(id, inner, object));
                is_recognized &= identity.is_some();
                let (holder, view) = (
                    self.view(id, variant, false),
                    self.view(inner, variant, false),
                );
                self.schema.views[holder].links.insert(path.clone(), view);
                self.schema.kinds[self.layout.kinds[&id]]
                    .links
                    .insert(path.clone(), self.layout.kinds[&inner]);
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

    /// The slot and the identity of an object, if the entities of a list in it are read nowhere else and so are under it.
    fn owner(&self, holder: SiteId, inner: SiteId, object: &Json) -> Option<(Path, Json)> {
        let kind = &self.schema.kinds[self.layout.kinds[&inner]];
        let is_owned = self.sites[inner].path.last() == EACH && !kind.is_read && kind.is_subject;
        let slot = self.schema.kinds[self.layout.kinds[&holder]]
            .nouns
            .first()
            .filter(|_| is_owned)?;
        Some((
            scope_path(slot),
            self.sites[holder].identity.get(object)?.clone(),
        ))
    }

    /// Gives the identity of a nested entity.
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
        let fields = self.normalize(id, step, variant, object);
        let fields = owner.into_iter().fold(fields, |fields, (slot, owner)| {
            slot.put(&fields, Some(owner))
        });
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
        let scalars = Vec::from_iter(
            crate::values::leaves(object)
                .into_iter()
                .filter(|(path, value)| value.is_scalar() && path.last() != "__typename"),
        );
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
