//! Writes a store as a state document.

use afterwire_base::json;
use serde::Serialize;

use super::{BORN, ESTIMATED, Layout, TOUCHED, VERSION};
use crate::Model;
use crate::homes::{document_path, path_of};
use crate::prelude::*;
use crate::schema::DOCUMENT;
use crate::schema::view::{View, map_at};
use crate::store::{Entity, KindId, Store, UNSHOWN, scope_path};
use crate::visit::Route;

/// How deep entities are written inside each other, since a link may lead back.
const DEEPEST: usize = 3;

/// How a document has the entities that others show inside themselves.
#[derive(Clone, Copy, PartialEq)]
pub enum Nesting {
    /// As answers do.
    Inline,
    /// By their identities, which is shorter. Each then has a row.
    Flat,
}

/// One entity of a document.
#[derive(Serialize)]
pub struct Row<'s> {
    #[serde(skip)]
    pub kind: KindId,
    #[serde(skip)]
    pub key: &'s Name,
    #[serde(rename = "type")]
    pub name: &'s Name,
    pub collection: String,
    pub id: Name,
    pub fields: Json,
}

impl Model {
    /// The state document of a store.
    pub fn export(&self, store: &Store, nesting: Nesting) -> String {
        let mut document = String::new();
        Layout::new(&self.knowledge).write(store, nesting, &mut |text| document.push_str(text));
        document
    }

    /// How many entities the initial state has, not counting documents and parts of others.
    pub fn row_count(&self) -> usize {
        let layout = Layout::new(&self.knowledge);
        let kinds = self.knowledge.schema.kinds.iter().enumerate();
        let with_rows = kinds
            .filter(|&(kind, definition)| !definition.is_document() && !layout.kinds[kind].is_part);
        with_rows
            .map(|(kind, _)| self.initial().entities(kind).len())
            .sum()
    }

    /// The length of a state document at its shortest.
    pub fn document_bytes(&self, store: &Store) -> usize {
        let mut bytes = 0;
        Layout::new(&self.knowledge).write(store, Nesting::Flat, &mut |text| bytes += text.len());
        bytes
    }
}

impl Layout<'_> {
    fn write(&self, store: &Store, nesting: Nesting, push: &mut dyn FnMut(&str)) {
        push(&format!(
            r#"{{"rea_state":{{"version":{VERSION},"entities":["#
        ));
        let mut separator = "";
        self.each_row(store, nesting, &mut |row| {
            push(core::mem::replace(&mut separator, ","));
            push(&json::serialize(&row));
        });
        push(r#"],"documents":"#);
        let documents = self.documents(store).into_iter().map(|(.., path, value)| {
            Json::object([("path", path.into()), ("value", value.clone())])
        });
        push(&Json::from_iter(documents).serialize());
        push("}}");
    }

    /// Each document with its kind, its key and its path.
    pub fn documents<'s>(&self, store: &'s Store) -> Vec<(KindId, &'s Name, String, &'s Json)> {
        let schema = &self.knowledge.schema;
        let mut documents = Vec::new();
        for (&id, subject) in &schema.subjects {
            if !schema.kinds[subject.kind].is_document() {
                continue;
            }
            for (key, entity) in store.entities(subject.kind) {
                let path = document_path(self.knowledge, id, &entity.fields);
                let value = entity.fields.get(DOCUMENT).unwrap_or(&Json::Null);
                documents.push((subject.kind, key, path, value));
            }
        }
        documents
    }

    /// Visits the rows by the paths of their collections. The parts that nothing holds are last.
    pub fn each_row(&self, store: &Store, nesting: Nesting, visit: &mut dyn FnMut(Row<'_>)) {
        let definitions = &self.knowledge.schema.kinds;
        let kinds = (0..definitions.len()).filter(|&kind| !definitions[kind].is_document());
        let mut kinds = Vec::from_iter(kinds);
        kinds.sort_by_cached_key(|&kind| self.homes.routes(kind)[0].template());
        let (parts, wholes): (Vec<_>, Vec<_>) = kinds
            .into_iter()
            .partition(|&kind| self.kinds[kind].is_part);
        let mut inliner = Inliner {
            layout: self,
            store,
            held: Set::default(),
        };
        for kind in wholes {
            for (key, entity) in store.entities(kind) {
                let mut row = self.row(store, kind, key, entity);
                if nesting == Nesting::Inline {
                    row.fields = inliner.inline(kind, row.fields, 0);
                }
                visit(row);
            }
        }
        for kind in parts {
            for (key, entity) in store.entities(kind) {
                if !inliner.held.contains(&(kind, key.clone())) {
                    visit(self.row(store, kind, key, entity));
                }
            }
        }
    }

    fn row<'s>(&'s self, store: &Store, kind: KindId, key: &'s Name, entity: &Entity) -> Row<'s> {
        let definition = &self.knowledge.schema.kinds[kind];
        let route = self.homes.route_for(kind, &entity.fields);
        let identity = definition.identity.as_ref();
        let id = identity.and_then(|identity| entity.get(identity)?.to_key());
        let is_named = definition.key_of(&entity.fields).is_some();
        Row {
            kind,
            key,
            name: &definition.name,
            collection: path_of(route, &entity.fields),
            id: id.filter(|_| is_named).unwrap_or(key.clone()),
            fields: self.fields(store, kind, key, entity, Some(route)),
        }
    }

    /// An entity's fields, with what else it takes to make it again in the collection of `route`.
    fn fields(
        &self,
        store: &Store,
        kind: KindId,
        key: &Name,
        entity: &Entity,
        route: Option<&Route>,
    ) -> Json {
        let told_by_path = route
            .into_iter()
            .flat_map(Route::slots)
            .map(|slot| scope_path(slot));
        let told_by_path = Vec::from_iter(told_by_path.filter(|scope| {
            let shape = self.knowledge.schema.kinds[kind].shape.at(scope);
            let is_text = entity.get(scope).and_then(Json::as_str).is_some();
            is_text && shape.is_some_and(|shape| !shape.is_list)
        }));
        let unshown_path = Path::new([UNSHOWN]);
        let mut fields = entity.fields.clone();
        for scope in &told_by_path {
            fields = scope.put(&fields, None);
        }
        let unshown = unshown_path
            .get(&fields)
            .into_iter()
            .flat_map(Json::members);
        let unshown = unshown.filter(|(_, value)| value.members().next().is_some());
        let mut unshown: Object = unshown
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();

        let common_doubts = store.doubts_of(kind).filter(|doubt| !doubt.is_root());
        let doubts = distinct(entity.doubts.iter().chain(common_doubts));
        if !doubts.is_empty() {
            let pointers = doubts.iter().map(|doubt| Json::from(doubt.pointer()));
            unshown.insert(ESTIMATED.into(), pointers.collect());
        }
        for (name, write) in [(BORN, entity.born), (TOUCHED, entity.touched)] {
            if write > 0 && self.kinds[kind].is_ordered_by_writes {
                unshown.insert(name.into(), i64::from(write).into());
            }
        }

        // Without the member it would be completed when it is loaded, so that must change nothing.
        let is_plain = unshown.is_empty() && {
            let completed = self.complete(kind, key, entity.fields.clone(), route.is_none());
            completed.doubts.is_empty() && completed.fields == entity.fields
        };
        let fields = unshown_path.put(&fields, None);
        if is_plain {
            fields
        } else {
            unshown_path.put(&fields, Some(unshown.into()))
        }
    }
}

/// Puts entities in the place of their identities.
struct Inliner<'i> {
    layout: &'i Layout<'i>,
    store: &'i Store,
    /// The parts that were written inside something.
    held: Set<(KindId, Name)>,
}

impl Inliner<'_> {
    fn inline(&mut self, kind: KindId, mut fields: Json, depth: usize) -> Json {
        let (layout, store) = (self.layout, self.store);
        let schema = &layout.knowledge.schema;
        let view = layout.kinds[kind].view.map(|view| &schema.views[view]);
        for (path, &target) in schema.kinds[kind].links.iter().filter(|_| depth < DEEPEST) {
            let inner_view = view.and_then(|view| view.links.get(path));
            fields = map_links(&fields, path, &mut |identity| {
                let key = identity.to_key()?;
                let entity = store.get(target, &key)?;
                if !layout.kinds[target].is_part {
                    return Some(self.copy(&schema.views[*inner_view?], entity, depth + 1));
                }
                let part = layout.fields(store, target, &key, entity, None);
                self.held.insert((target, key));
                Some(self.inline(target, part, depth + 1))
            });
        }
        fields
    }

    /// What a view shows of an entity that has a row of its own.
    fn copy(&self, view: &View, entity: &Entity, depth: usize) -> Json {
        let schema = &self.layout.knowledge.schema;
        let identity = schema.kinds[view.kind].identity.as_ref();
        let is_shown = |name: &Name| {
            let is_identity = identity.is_some_and(|identity| identity.first() == &**name);
            is_identity || (&**name != UNSHOWN && view.shape.members.contains_key(name))
        };
        let members = entity.fields.members().filter(|(name, _)| is_shown(name));
        let mut fields = Json::object(members.map(|(name, value)| (&**name, value.clone())));
        for (path, &inner) in view.links.iter().filter(|_| depth < DEEPEST) {
            let inner = &schema.views[inner];
            fields = map_links(&fields, path, &mut |identity| {
                let target = self.store.get(inner.kind, &identity.to_key()?)?;
                Some(self.copy(inner, target, depth + 1))
            });
        }
        fields
    }
}

/// Fields with each value of a link changed, unless `change` gives nothing for it.
pub(super) fn map_links(
    fields: &Json,
    link: &Path,
    change: &mut dyn FnMut(&Json) -> Option<Json>,
) -> Json {
    let mut change = |value: &Json, _: &Path| change(value).or_else(|| Some(value.clone()));
    map_at(fields, &link.0, &Path::default(), &mut change).unwrap_or_default()
}
