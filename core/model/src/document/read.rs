//! Makes a store of a state document.

use super::node::{DocumentFault, Node};
use super::write::map_links;
use super::{BORN, ESTIMATED, Layout, TOUCHED, VERSION};
use crate::homes::{self, path_of};
use crate::prelude::*;
use crate::query::filter::Filter;
use crate::schema::DOCUMENT;
use crate::store::{Entity, KindId, Store, UNSHOWN, scope_path};
use crate::visit::OperationId;
use crate::{Model, Reach};

impl Model {
    /// The store that a state document describes. It is taken to be all that there is.
    pub fn load(&self, document: &Json) -> Result<Store, DocumentFault> {
        let root = Node {
            value: document,
            pointer: String::new(),
        };
        let [state] = root.members(["rea_state"])?;
        let [version, entities, documents] = state.members(["version", "entities", "documents"])?;
        if version.value.as_i64() != Some(VERSION) {
            return Err(version.fault(format!("must be {VERSION}")));
        }
        let mut loader = Loader {
            layout: &Layout::new(&self.knowledge),
            drafts: vec![Map::default(); self.knowledge.schema.kinds.len()],
            places: Set::default(),
        };
        entities.items()?.try_for_each(|row| loader.add_row(&row))?;
        if !documents.value.is_null() {
            documents
                .items()?
                .try_for_each(|row| loader.add_document(&row))?;
        }
        Ok(loader.finish())
    }

    /// Where a store is not the initial one: its kinds, and the paths of their collections and documents.
    pub fn difference(&self, store: &Store) -> (Reach, Set<String>) {
        let (layout, initial) = (Layout::new(&self.knowledge), self.initial());
        let kinds = store.notes.written.clone();
        let mut paths = Set::default();
        for (one, other) in [(store, initial), (initial, store)] {
            let differs =
                |kind: KindId, key: &Name| fields_in(one, kind, key) != fields_in(other, kind, key);
            let documents = layout.documents(one).into_iter();
            paths.extend(
                documents
                    .filter(|(kind, key, ..)| differs(*kind, key))
                    .map(|(_, _, path, _)| path),
            );
            for &kind in kinds
                .iter()
                .filter(|&&kind| !self.knowledge.schema.kinds[kind].is_document())
            {
                for (_, entity) in one
                    .entities(kind)
                    .iter()
                    .filter(|(key, _)| differs(kind, key))
                {
                    paths.insert(path_of(
                        layout.homes.route_for(kind, &entity.fields),
                        &entity.fields,
                    ));
                }
            }
        }
        let reach = Reach {
            is_write: true,
            kinds,
            ..Reach::default()
        };
        (reach, paths)
    }
}

fn fields_in<'s>(store: &'s Store, kind: KindId, key: &Name) -> Option<&'s Json> {
    store.get(kind, key).map(|entity| &entity.fields)
}

/// What a document says of one entity.
#[derive(Clone)]
struct Draft {
    fields: Json,
    /// Whether it has the member [`UNSHOWN`], and so needs no completing.
    is_whole: bool,
    /// Whether it was only found inside another.
    is_copy: bool,
}

struct Loader<'l> {
    layout: &'l Layout<'l>,
    /// By kind and key.
    drafts: Vec<Map<Name, Draft>>,
    /// The type, collection and identity of each row so far, and the path of each document.
    places: Set<[Name; 3]>,
}

impl Loader<'_> {
    fn add_row(&mut self, row: &Node<'_>) -> Result<(), DocumentFault> {
        let [name, collection, id, fields] = row.members(["type", "collection", "id", "fields"])?;
        let (kind, scopes) = self.kind_of(&name, &collection)?;
        let definition = &self.layout.knowledge.schema.kinds[kind];
        if fields.value.as_object().is_none() {
            return Err(fields.fault("must be an object"));
        }
        let scoped = self.with_scopes(kind, fields.value.clone(), &scopes);

        // The first release may have taken another field for the identity.
        let identity = definition.identity.clone().unwrap_or_default();
        let given = id.value.to_key();
        let members = fields.value.members().map(|(_, value)| value);
        let mut candidates = identity.get(fields.value).into_iter().chain(members);
        let is_a_field = given.is_some() && candidates.any(|value| value.to_key() == given);
        let key = match definition.key_of(&scoped) {
            Some(key) => Some(key).filter(|_| is_a_field),
            None => given
                .clone()
                .filter(|_| is_a_field || fields.value.get(UNSHOWN).is_some()),
        };
        let not_the_identity = || {
            id.fault(format!(
                "must be the value of the field `{}`",
                identity.dotted()
            ))
        };
        let key = key.ok_or_else(not_the_identity)?;

        let told_apart_by = if definition.key_slots.is_empty() {
            given.unwrap_or_default()
        } else {
            key.clone()
        };
        if !self.places.insert([
            name.text()?.into(),
            collection.text()?.into(),
            told_apart_by,
        ]) {
            return Err(id.fault("is that of an earlier entity in the same collection"));
        }
        let is_whole = fields.value.get(UNSHOWN).is_some();
        self.add(kind, key, scoped, is_whole, &scopes);
        Ok(())
    }

    /// The first release has an entity once for each collection that showed it. The first row counts, and
    /// the others add to it.
    fn add(
        &mut self,
        kind: KindId,
        key: Name,
        mut fields: Json,
        mut is_whole: bool,
        scopes: &Object,
    ) {
        if let Some(first) = self.drafts[kind].get(&key) {
            is_whole = first.is_whole;
            let mut merged = self.with_scopes(kind, first.fields.clone(), scopes);
            for (name, value) in fields.members().filter(|(name, _)| &***name != UNSHOWN) {
                if merged.get(name).is_none() {
                    merged = Path::member(name).put(&merged, Some(value.clone()));
                }
            }
            fields = merged;
        }
        let draft = Draft {
            fields,
            is_whole,
            is_copy: false,
        };
        self.drafts[kind].insert(key, draft);
    }

    /// The kind of a row, and the values that its collection has for slots.
    fn kind_of(
        &self,
        name: &Node<'_>,
        collection: &Node<'_>,
    ) -> Result<(KindId, Object), DocumentFault> {
        let (kinds, homes) = (&self.layout.knowledge.schema.kinds, &self.layout.homes);
        let type_name = name.value.as_str().unwrap_or_default();
        let named = kinds
            .iter()
            .position(|kind| !kind.is_document() && *kind.name == *type_name);
        let mut found = homes.at(collection.value.as_str().unwrap_or_default());
        found.retain(|&(kind, ..)| !kinds[kind].is_document());
        let by_kind = found.iter().find(|&&(kind, ..)| Some(kind) == named);
        let by_path = || {
            found
                .iter()
                .find(|(_, route, _)| homes::is_named_after(type_name, route))
        };
        if let Some((kind, _, scopes)) = by_kind.or_else(by_path) {
            return Ok((*kind, scopes.clone()));
        }
        let Some(kind) = named else {
            let names = kinds
                .iter()
                .filter(|kind| !kind.is_document())
                .map(|kind| &*kind.name);
            return Err(name.fault(format!(
                "must be one of: {}",
                Vec::from_iter(names).join(", ")
            )));
        };
        let template = homes.routes(kind)[0].template();
        Err(collection.fault(format!("must be a path like {template}")))
    }

    /// Fields with the values of those slots that their kind is found under.
    fn with_scopes(&self, kind: KindId, mut fields: Json, scopes: &Object) -> Json {
        let shape = &self.layout.knowledge.schema.kinds[kind].shape;
        for (slot, value) in scopes {
            let path = scope_path(slot);
            let known = path.get(&fields).map(Json::items).unwrap_or_default();
            let is_new = known.iter().all(|own| own.to_key() != value.to_key());
            let scope = match shape.at(&path).filter(|_| is_new) {
                Some(shape) if shape.is_list => known.iter().chain([value]).cloned().collect(),
                Some(_) => value.clone(),
                None => continue,
            };
            fields = path.put(&fields, Some(scope));
        }
        fields
    }

    fn add_document(&mut self, row: &Node<'_>) -> Result<(), DocumentFault> {
        let [path, value] = row.members(["path", "value"])?;
        let knowledge = self.layout.knowledge;
        let unknown = || path.fault("is the path of no document of this application");
        let (id, scopes) = homes::read_at(knowledge, path.text()?).ok_or_else(unknown)?;
        if !self
            .places
            .insert([path.text()?.into(), Name::default(), Name::default()])
        {
            return Err(path.fault("is that of an earlier document"));
        }
        // The first release had documents, such as counts, that are now computed from the entities.
        let Some(kind) = knowledge
            .schema
            .subjects
            .get(&id)
            .map(|subject| subject.kind)
        else {
            return Ok(());
        };
        if !knowledge.schema.kinds[kind].is_document() {
            self.add_shown(id, value.value, &scopes);
            return Ok(());
        }
        let fields = self.with_scopes(
            kind,
            Json::object([(DOCUMENT, value.value.clone())]),
            &scopes,
        );
        // In the first release a path had no query.
        let recorded = || sole(knowledge.initial.entities(kind).keys()).cloned();
        let key = knowledge.schema.kinds[kind]
            .key_of(&fields)
            .or_else(recorded)
            .ok_or_else(unknown)?;
        let fields = match knowledge.initial.get(kind, &key) {
            Some(recorded) => {
                Path::new([DOCUMENT]).put(&recorded.fields, Some(value.value.clone()))
            }
            None => fields,
        };
        self.add(kind, key, fields, true, &scopes);
        Ok(())
    }

    /// Adds the entities in the answer of a read, such as `/me`, which the first release took for a document.
    fn add_shown(&mut self, read: OperationId, answer: &Json, scopes: &Object) {
        let schema = &self.layout.knowledge.schema;
        let subject = &schema.subjects[&read];
        let Some((path, _, view)) = subject.views.first() else {
            return;
        };
        let section = &schema.views[*view].section;
        for shown in path
            .get_all(answer)
            .into_iter()
            .filter(|shown| shown.as_object().is_some())
        {
            let fields = section.put(&Object::default().into(), Some(shown.clone()));
            let fields = self.with_scopes(subject.kind, fields, scopes);
            if let Some(key) = schema.kinds[subject.kind].key_of(&fields) {
                self.add(subject.kind, key, fields, false, scopes);
            }
        }
    }

    /// Fields with each entity inside them replaced by its identity. One that has no row is added.
    fn normalize(&mut self, kind: KindId, mut fields: Json) -> Json {
        let kinds = &self.layout.knowledge.schema.kinds;
        for (path, &target) in &kinds[kind].links {
            fields = map_links(&fields, path, &mut |nested| {
                let identity = kinds[target].identity.as_ref()?.get(nested)?;
                let key = identity.to_key()?;
                if self.drafts[target]
                    .get(&key)
                    .is_none_or(|draft| draft.is_copy)
                {
                    let draft = Draft {
                        fields: self.normalize(target, nested.clone()),
                        is_whole: nested.get(UNSHOWN).is_some(),
                        is_copy: true,
                    };
                    self.drafts[target].entry(key).or_insert(draft);
                }
                Some(identity.clone())
            });
        }
        fields
    }

    fn finish(mut self) -> Store {
        let row_counts = Vec::from_iter(self.drafts.iter().map(Map::len));
        for (kind, &count) in row_counts.iter().enumerate() {
            for index in 0..count {
                let fields = self.drafts[kind][index].fields.clone();
                self.drafts[kind][index].fields = self.normalize(kind, fields);
            }
        }
        let layout = self.layout;
        let initial = &layout.knowledge.initial;
        let mut store = layout.knowledge.schema.empty_store();
        store.notes.is_complete = true;
        for (kind, drafts) in self.drafts.into_iter().enumerate() {
            for (key, entity) in layout.entities(kind, drafts) {
                store.notes.writes = store.notes.writes.max(entity.born).max(entity.touched);
                store.put(kind, &key, entity);
            }
            let is_as_recorded =
                |key: &Name| fields_in(&store, kind, key) == fields_in(initial, kind, key);
            let keys = store
                .entities(kind)
                .keys()
                .chain(initial.entities(kind).keys());
            if !keys.into_iter().all(is_as_recorded) {
                store.notes.written.insert(kind);
            }
        }
        store
    }
}

impl Layout<'_> {
    /// The entities of a kind, in the order in which they were made.
    fn entities(&self, kind: KindId, drafts: Map<Name, Draft>) -> Vec<(Name, Entity)> {
        let knowledge = self.knowledge;
        let (definition, recorded) = (
            &knowledge.schema.kinds[kind],
            knowledge.initial.entities(kind),
        );
        // A document that is left out is as it was recorded.
        if drafts.is_empty() && definition.is_document() {
            return recorded.clone().into_iter().collect();
        }
        let is_listed = knowledge.plans.extents[kind].covers(
            &Filter::All(Vec::new()),
            kind,
            &knowledge.initial,
            &[],
        );
        let mut entities = Vec::new();
        for (key, draft) in drafts {
            let mut entity = match recorded.get(&key) {
                Some(recorded) if definition.is_document() && recorded.fields == draft.fields => {
                    recorded.clone()
                }
                _ if draft.is_whole => entity_of(&draft.fields),
                _ => self.complete(kind, &key, draft.fields, draft.is_copy),
            };
            // Its row may have been taken out on purpose, or it was deleted and others still show it.
            if draft.is_copy && is_listed {
                entity.doubt(&Path::default());
            }
            entities.push((key, entity));
        }
        if !self.kinds[kind].is_part {
            arrange(&mut entities, recorded);
        }
        entities
    }
}

/// The entity of fields that have the member [`UNSHOWN`].
fn entity_of(fields: &Json) -> Entity {
    let unshown = fields.get(UNSHOWN).cloned().unwrap_or_default();
    // Far below the greatest number, since later writes count on from it.
    let number = |name| {
        unshown
            .get(name)
            .and_then(Json::as_i64)
            .map_or(0, |number| number.clamp(0, 1 << 30) as u32)
    };
    let pointers = unshown.get(ESTIMATED).map(Json::items).unwrap_or_default();
    let is_field = |(name, value): &(&Name, &Json)| {
        ![ESTIMATED, BORN, TOUCHED].contains(&&***name) && value.as_object().is_some()
    };
    let rest: Object = unshown
        .members()
        .filter(is_field)
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    Entity {
        fields: Path::new([UNSHOWN]).put(fields, (!rest.is_empty()).then(|| rest.into())),
        doubts: pointers
            .iter()
            .filter_map(Json::as_str)
            .map(path_of_pointer)
            .collect(),
        born: number(BORN),
        touched: number(TOUCHED),
    }
}

fn path_of_pointer(pointer: &str) -> Path {
    let steps = pointer.split('/').skip(1);
    Path(
        steps
            .map(|step| step.replace("~1", "/").replace("~0", "~").into())
            .collect(),
    )
}

/// The first release has entities in the order of their list, which may be by name or the newest first. The
/// recorded ones then go back to their order, and the others follow them.
fn arrange(entities: &mut [(Name, Entity)], recorded: &Map<Name, Entity>) {
    let positions = Vec::from_iter(
        entities
            .iter()
            .filter_map(|(key, _)| recorded.get_index_of(key)),
    );
    if positions.is_sorted() {
        return;
    }
    let descents = positions
        .windows(2)
        .filter(|pair| pair[0] > pair[1])
        .count();
    if descents * 2 >= positions.len() {
        entities.reverse();
    }
    entities.sort_by_key(|(key, _)| recorded.get_index_of(key).unwrap_or(usize::MAX));
}
