//! The initial state: what the reads showed before any write changed it.

mod merge;
mod projection;

use alloc::rc::Rc;

use afterwire_api::value::{Map, Name};
use afterwire_base::prelude::*;
use merge::Merge;
pub use projection::Projection;

use super::data::call::{Call, Position};
use super::data::store::{Entity, Place, Store, TypeId};
use super::data::tool::ToolId;
use super::reads::ReplayReason;
use super::timeline::Timeline;
use super::types::{Content, Reader, Types};

#[derive(Default)]
pub struct Initial {
    pub store: Store,
    /// The ordinals of the records that showed each entity.
    pub citations: Map<Place, Vec<u64>>,
    /// Of each tool that shows entities.
    pub projections: Map<ToolId, Projection>,
}

impl Initial {
    /// Also tells `types` which of their fields are volatile, and which of their reads were not initial after all.
    pub fn extract(timeline: &Timeline, types: &mut Types) -> Self {
        let mut initial = Self::default();
        for type_id in 0..types.all.len() {
            initial.add_type(timeline, types, type_id);
        }
        for read in types.document_reads(timeline) {
            if let Some(value) = read.answer() {
                initial
                    .store
                    .documents
                    .insert(Name::from(read.request.location()), value.clone());
            }
        }
        initial
            .store
            .collections
            .sort_by_cached_key(|location, collection| (collection.type_id, location.clone()));
        initial
    }

    fn add_type(&mut self, timeline: &Timeline, types: &mut Types, type_id: TypeId) {
        let tools = Vec::from_iter(types.readers_of(type_id).map(|(tool, _)| tool));
        let mut merge = Merge::new(timeline, types, type_id);
        // A write under another root seems to have changed the type, so its initial reads end there.
        if let Some(write) = merge.suspect_write() {
            let precedes_write =
                |&read: &Position| timeline.calls[read].precedes(&timeline.calls[write]);
            for tool in &tools {
                types.initial_reads[tool].retain(precedes_write);
            }
            merge = Merge::new(timeline, types, type_id);
        }
        if merge.suspect_write().is_some() {
            for tool in &tools {
                types.contents[tool] = Content::Replayed(ReplayReason::FieldsDiffer);
            }
            return;
        }
        types.all[type_id].volatile_fields = merge.volatile_fields.clone();
        merge.add_to(self, type_id);
    }

    /// The reader of a call, unless its query shows the entities in another form than usual.
    pub fn usual_reader<'t>(&self, types: &'t Types, read: &Call) -> Option<(ToolId, &'t Reader)> {
        let tool = read.tool?;
        let reader = types.reader(tool)?;
        (!self.projections[&tool].matches(&read.request)).then_some((tool, reader))
    }

    /// Makes `store`, a later copy of the state, agree with what a read shows.
    pub fn catch_up(&self, store: &mut Store, types: &Types, read: &Call) {
        if let Some(document) = store.documents.get_mut(read.request.location())
            && let Some(value) = read.answer()
        {
            *document = value.clone();
        }
        let Some((tool, reader)) = self.usual_reader(types, read) else {
            return;
        };
        if reader.is_item
            && read.response.is_absence()
            && let Some(place) = reader.address.place(&read.request.segments)
        {
            store.remove(&place);
        }
        for (place, shown) in reader.placed(read) {
            let entities = store.open(reader.address.type_id, &place.collection);
            let entity = entities
                .entry(place.key)
                .or_insert_with(|| Entity::partial(shown.clone()));
            if !Rc::ptr_eq(&entity.fields, shown) {
                entity.update(&entity.without_overrides(tool, shown));
            }
        }
    }
}
