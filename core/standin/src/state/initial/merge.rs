//! Merges all that the initial reads of one type showed into its entities, and notes where those reads disagree.

use alloc::rc::Rc;

use afterwire_api::value::{Map, Name, Object, Set};
use afterwire_base::prelude::*;

use super::{Initial, Projection};
use crate::state::data::call::{Call, Position};
use crate::state::data::store::{Entity, Place, TypeId, overlaid};
use crate::state::data::tool::ToolId;
use crate::state::query::names;
use crate::state::timeline::Timeline;
use crate::state::types::{Reader, Types};

pub struct Merge<'t> {
    timeline: &'t Timeline,
    projections: Map<ToolId, Projection>,
    /// By collection, then by identity in the order of their first sightings.
    collections: Map<Name, Map<Name, Sightings<'t>>>,
    /// By request line: where it was last read, and the identities that it listed.
    latest_lists: Map<&'t str, (Position, Set<Name>)>,
    /// The collection and the identities of each list that asked for no order.
    unsorted_lists: Vec<(Name, Set<Name>)>,
    /// The fields that changed between two reads of one tool, with no write between them.
    pub volatile_fields: Set<Name>,
    changes: Vec<Change>,
}

/// Something that two reads show differently, with a write between them.
struct Change {
    write: Position,
    /// `None` if it is which entities a list has, or which fields an entity has.
    field: Option<Name>,
}

/// All that was seen of one entity.
#[derive(Default)]
struct Sightings<'t> {
    views: Vec<View<'t>>,
    /// What the queries showed that ask for another form.
    projected_fields: Rc<Object>,
    ordinals: Vec<u64>,
}

/// What one tool has shown of an entity.
struct View<'t> {
    tool: ToolId,
    is_item: bool,
    latest_read: Position,
    /// The latest value of each field.
    fields: Rc<Object>,
    /// By request line: where it was last read, and what it showed.
    lines: Map<&'t str, (Position, &'t Rc<Object>)>,
}

impl<'t> Merge<'t> {
    pub fn new(timeline: &'t Timeline, types: &Types, type_id: TypeId) -> Self {
        let mut projections = Map::default();
        let mut reads = Vec::new();
        for (tool, reader) in types.readers_of(type_id) {
            let calls = types.initial_calls(timeline, tool);
            projections.insert(tool, Projection::learn(&calls, reader));
            reads.extend(calls.into_iter().map(|call| (call, tool, reader)));
        }
        reads.sort_by_key(|(call, ..)| call.position);

        let mut merge = Self {
            timeline,
            projections,
            collections: Map::default(),
            latest_lists: Map::default(),
            unsorted_lists: Vec::new(),
            volatile_fields: Set::default(),
            changes: Vec::new(),
        };
        for (call, tool, reader) in reads {
            let mut keys = Set::default();
            for (place, fields) in reader.placed(call) {
                keys.insert(place.key.clone());
                merge.see_entity(call, tool, reader, place, fields);
            }
            if !reader.is_item
                && let Some(collection) = reader.address.collection(&call.request.segments)
            {
                merge.see_list(call, collection, keys);
            }
        }
        merge
    }

    fn see_list(&mut self, call: &'t Call, collection: Name, keys: Set<Name>) {
        self.collections.entry(collection.clone()).or_default();
        let earlier = self
            .latest_lists
            .insert(&call.request.line, (call.position, keys.clone()));
        if let Some((since, earlier_keys)) = earlier {
            if earlier_keys == keys {
                return;
            }
            if let Some(write) = self.timeline.write_between(since, call.position) {
                self.changes.push(Change { write, field: None });
            }
        }
        if !names::asks_for_order(&call.request) {
            self.unsorted_lists.push((collection, keys));
        }
    }

    fn see_entity(
        &mut self,
        call: &'t Call,
        tool: ToolId,
        reader: &Reader,
        place: Place,
        fields: &'t Rc<Object>,
    ) {
        let collection = self.collections.entry(place.collection).or_default();
        let sightings = collection.entry(place.key).or_default();
        sightings.ordinals.push(call.ordinal);
        if self.projections[&tool].matches(&call.request) {
            sightings.projected_fields = overlaid(&sightings.projected_fields, fields);
            return;
        }

        for view in &sightings.views {
            for field in view.fields_that_differ(fields) {
                match self.timeline.write_between(view.latest_read, call.position) {
                    Some(write) => self.changes.push(Change {
                        write,
                        field: Some(field),
                    }),
                    None if view.tool == tool => self.volatile_fields.extend([field]),
                    // Two tools may just show it differently.
                    None => {}
                }
            }
        }

        match sightings.views.iter_mut().find(|view| view.tool == tool) {
            Some(view) => {
                if let Some(since) = view.add(call, fields)
                    && let Some(write) = self.timeline.write_between(since, call.position)
                {
                    self.changes.push(Change { write, field: None });
                }
            }
            None => sightings.views.push(View {
                tool,
                is_item: reader.is_item,
                latest_read: call.position,
                fields: Rc::clone(fields),
                lines: Map::from_iter([(&*call.request.line, (call.position, fields))]),
            }),
        }
    }

    /// The earliest write across which something changed that does not change by itself.
    pub fn suspect_write(&self) -> Option<Position> {
        let is_volatile = |change: &Change| {
            change
                .field
                .as_ref()
                .is_some_and(|field| self.volatile_fields.contains(field))
        };
        self.changes
            .iter()
            .filter(|change| !is_volatile(change))
            .map(|change| change.write)
            .min()
    }

    pub fn add_to(mut self, initial: &mut Initial, type_id: TypeId) {
        let complete_tools = self.tools_that_show_every_field();
        let mut orders = self.recorded_orders();
        for (collection, mut sighted) in self.collections {
            if let Some(order) = orders.swap_remove(&collection) {
                sighted.sort_by_cached_key(|key, _| order.get_index_of(key));
            }
            let entities = initial.store.open(type_id, &collection);
            for (key, mut sightings) in sighted {
                entities.insert(key.clone(), sightings.entity(&complete_tools));
                initial
                    .citations
                    .insert(Place::new(&collection, &key), sightings.ordinals);
            }
        }
        initial.projections.extend(self.projections);
    }

    fn tools_that_show_every_field(&self) -> Set<ToolId> {
        let mut fields_by_tool = Map::<ToolId, Set<&Name>>::default();
        for sightings in self.collections.values().flat_map(Map::values) {
            for view in &sightings.views {
                fields_by_tool
                    .entry(view.tool)
                    .or_default()
                    .extend(view.fields.keys());
            }
        }
        let field_count = Set::from_iter(fields_by_tool.values().flatten()).len();
        fields_by_tool.retain(|_, fields| fields.len() == field_count);
        fields_by_tool.into_keys().collect()
    }

    /// By collection: the first list that has all its entities, and asked for no order.
    fn recorded_orders(&mut self) -> Map<Name, Set<Name>> {
        let mut orders = Map::default();
        for (collection, keys) in self.unsorted_lists.drain(..) {
            if keys.len() == self.collections[&collection].len() {
                orders.entry(collection).or_insert(keys);
            }
        }
        orders
    }
}

impl Sightings<'_> {
    /// An item's values win over a list's, and a later read's over an earlier one's.
    fn entity(&mut self, complete_tools: &Set<ToolId>) -> Entity {
        self.views
            .sort_by_key(|view| (view.is_item, view.latest_read));
        let by_precedence = self.views.iter().rev().map(|view| &view.fields);
        let mut sources = by_precedence.chain([&self.projected_fields]);
        let mut fields = sources.next().cloned().unwrap_or_default();
        for (name, value) in sources.flat_map(|source| source.iter()) {
            if !fields.contains_key(name) {
                Rc::make_mut(&mut fields).insert(name.clone(), value.clone());
            }
        }

        let mut view_fields = Vec::new();
        for view in &self.views {
            let differing = view
                .fields
                .iter()
                .filter(|&(name, value)| fields[name] != *value);
            let overrides: Object = differing
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect();
            if !overrides.is_empty() {
                view_fields.push((view.tool, overrides));
            }
        }
        let is_whole = self
            .views
            .iter()
            .any(|view| complete_tools.contains(&view.tool));
        Entity {
            fields,
            view_fields,
            is_whole,
        }
    }
}

impl<'t> View<'t> {
    /// The fields that have another value in `shown`.
    fn fields_that_differ(&self, shown: &Rc<Object>) -> Vec<Name> {
        if Rc::ptr_eq(&self.fields, shown) {
            return Vec::new();
        }
        let differing = shown
            .iter()
            .filter(|&(name, value)| self.fields.get(name).is_some_and(|seen| seen != value));
        differing.map(|(name, _)| name.clone()).collect()
    }

    /// Takes in a later read. If its line had shown other fields before, gives the position of that read.
    fn add(&mut self, call: &'t Call, shown: &'t Rc<Object>) -> Option<Position> {
        self.latest_read = call.position;
        self.fields = overlaid(&self.fields, shown);
        let (since, earlier) = self
            .lines
            .insert(&call.request.line, (call.position, shown))?;
        if has_same_names(earlier, shown) {
            return None;
        }
        // A field is gone once no line shows it any more.
        let is_still_shown = |name: &Name| {
            self.lines
                .values()
                .any(|(_, fields)| fields.contains_key(name))
        };
        Rc::make_mut(&mut self.fields).retain(|name, _| is_still_shown(name));
        Some(since)
    }
}

fn has_same_names(left: &Rc<Object>, right: &Rc<Object>) -> bool {
    Rc::ptr_eq(left, right)
        || (left.len() == right.len() && left.keys().all(|name| right.contains_key(name)))
}
