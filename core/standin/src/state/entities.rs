//! Merges what the initial reads showed into the entities of the initial state.

use alloc::rc::Rc;

use afterwire_api::Rules;
use afterwire_base::prelude::*;

use super::data::call::{Call, ToolId};
use super::data::path::Path;
use super::data::store::{Entity, Place, Store, TypeId, overlaid};
use super::data::text::is_minted;
use super::data::value::{Json, Map, Name, Object, Set};
use super::projection::Projection;
use super::query::names;
use super::timeline::Timeline;
use super::types::{Reader, Replayed, Shows, Types};

#[derive(Default)]
pub struct Initial {
    pub store: Store,
    /// The records that showed each entity.
    pub citations: Map<Place, Vec<u64>>,
    pub projections: Map<ToolId, Projection>,
}

/// Ends a type's initial reads sooner where a write under another root seems to have changed it.
pub fn extract(timeline: &Timeline, types: &mut Types) -> Initial {
    let mut initial = Initial::default();
    for kind in 0..types.all.len() {
        let tools: Vec<_> = types.readers_of(kind).map(|(tool, _)| tool).collect();
        let mut merged = Merged::of(timeline, types, kind);
        if let Some(write) = merged.suspect() {
            tools.iter().for_each(|tool| {
                types.initial[tool].retain(|&read| timeline.precedes(read, write))
            });
            merged = Merged::of(timeline, types, kind);
        }
        if merged.suspect().is_some() {
            types.tools.extend(
                tools
                    .iter()
                    .map(|&tool| (tool, Shows::Nothing(Replayed::FieldsDiffer))),
            );
            continue;
        }
        types.all[kind].volatile_fields = core::mem::take(&mut merged.volatile);
        merged.store(&mut initial, kind, types, timeline.rules);
    }
    initial.store.documents = documents(timeline, types);
    initial
        .store
        .collections
        .sort_by(|at, own, other_at, other| (own.kind, at).cmp(&(other.kind, other_at)));
    initial
}

/// The latest initial value at each path. Under the extended rules, the initial reads end where a write changed it.
fn documents(timeline: &Timeline, types: &mut Types) -> Map<Name, Json> {
    let mut documents = Map::default();
    for (tool, _) in types
        .tools
        .iter()
        .filter(|(_, shows)| matches!(shows, Shows::Document))
    {
        let steady = |at: usize| {
            let (call, is_steady) = (&timeline.calls[at], |(_, own): &(_, &Json)| {
                !is_minted(own, timeline.rules)
            });
            call.answer()
                .map(|own| Vec::from_iter(Path::leaves(own, 1).into_iter().filter(is_steady)))
        };
        let is_written = |pair: &[usize]| {
            let is_one_line = timeline.calls[pair[0]].ask.line == timeline.calls[pair[1]].ask.line;
            is_one_line
                && timeline.write_between(pair[0], pair[1]).is_some()
                && steady(pair[0]) != steady(pair[1])
        };
        let reads = &mut types.initial[tool];
        let last = reads
            .windows(2)
            .position(is_written)
            .filter(|_| timeline.rules == Rules::Extended);
        reads.truncate(last.map_or(usize::MAX, |last| last + 1));
        let calls = reads.iter().map(|&at| &timeline.calls[at]);
        documents.extend(
            calls.filter_map(|call| Some((call.ask.location().into(), call.answer()?.clone()))),
        );
    }
    documents
}

/// What one tool has shown of an entity.
struct Seen<'t> {
    tool: ToolId,
    /// The place of its latest read.
    at: usize,
    fields: Rc<Object>,
    /// The latest on each request line.
    lines: Map<&'t str, (usize, &'t Rc<Object>)>,
}

#[derive(Default)]
struct History<'t> {
    seen: Vec<Seen<'t>>,
    /// What projected lines showed.
    glimpsed: Rc<Object>,
    ordinals: Vec<u64>,
}

struct Merged<'t> {
    timeline: &'t Timeline,
    /// By collection, then in the order of their earliest sightings.
    entities: Map<Name, Map<Name, History<'t>>>,
    /// The lists that ask for no order, with their collections.
    listings: Vec<(Name, Vec<Name>)>,
    projections: Map<ToolId, Projection>,
    volatile: Set<Name>,
    /// The writes across which something changed, with the field if it was a value.
    changes: Vec<(Option<Name>, usize)>,
}

impl<'t> Merged<'t> {
    fn of(timeline: &'t Timeline, types: &Types, kind: TypeId) -> Self {
        let (entities, listings, projections, volatile, changes) = Default::default();
        let mut merged = Self {
            timeline,
            entities,
            listings,
            projections,
            volatile,
            changes,
        };
        let mut reads = Vec::new();
        for (tool, reader) in types.readers_of(kind) {
            merged.projections.insert(
                tool,
                Projection::of(
                    &types.initial_calls(timeline, tool),
                    reader,
                    &types.all[kind],
                ),
            );
            reads.extend(types.initial[&tool].iter().map(|&at| (at, tool, reader)));
        }
        // A path that leaves the collection open can only name an entity that another has placed.
        reads.sort_by_cached_key(|&(at, _, reader)| (!reader.address.names_collection(), at));
        let mut members = Map::<&str, (usize, Set<Name>)>::default();
        for (at, tool, reader) in reads {
            let call = &timeline.calls[at];
            let shown = reader
                .shown(call)
                .filter_map(|fields| Some((types.all[kind].key(fields)?, fields)));
            shown
                .clone()
                .for_each(|(key, fields)| merged.see(at, tool, reader, key, fields));
            let Some(collection) = reader
                .address
                .collection(&call.ask.segments)
                .filter(|_| !reader.is_item)
            else {
                continue;
            };
            let keys: Set<_> = shown.map(|(key, _)| key).collect();
            merged.entities.entry(collection.clone()).or_default();
            let earlier = members.insert(&call.ask.line, (at, keys.clone()));
            if !names::orders(&call.ask, timeline.rules)
                && earlier.as_ref().is_none_or(|(_, own)| *own != keys)
            {
                merged
                    .listings
                    .push((collection, keys.iter().cloned().collect()));
            }
            let changed = earlier.filter(|(_, own)| *own != keys);
            merged.changes.extend(
                changed
                    .and_then(|(since, _)| timeline.write_between(since, at))
                    .map(|own| (None, own)),
            );
        }
        merged
    }

    fn see(&mut self, at: usize, tool: ToolId, reader: &Reader, key: Name, fields: &'t Rc<Object>) {
        let call: &Call = &self.timeline.calls[at];
        let holder = || {
            self.entities
                .iter()
                .find(|(_, own)| own.contains_key(&key))
                .map(|(at, _)| at.clone())
        };
        let Some(collection) = reader
            .address
            .collection(&call.ask.segments)
            .or_else(holder)
        else {
            return;
        };
        let history = self
            .entities
            .entry(collection)
            .or_default()
            .entry(key)
            .or_default();
        history.ordinals.push(call.ordinal);
        if self.projections[&tool].matches(&call.ask) {
            history.glimpsed = overlaid(&history.glimpsed, fields);
            return;
        }
        for seen in history
            .seen
            .iter()
            .filter(|seen| !Rc::ptr_eq(&seen.fields, fields))
        {
            let write = self.timeline.write_between(seen.at, at);
            for (name, _) in fields
                .iter()
                .filter(|&(name, value)| seen.fields.get(name).is_some_and(|own| own != value))
            {
                match write {
                    Some(write) => self.changes.push((Some(name.clone()), write)),
                    None => self
                        .volatile
                        .extend((seen.tool == tool).then(|| name.clone())),
                }
            }
        }
        let Some(seen) = history.seen.iter_mut().find(|seen| seen.tool == tool) else {
            let lines = Map::from_iter([(&*call.ask.line, (at, fields))]);
            return history.seen.push(Seen {
                tool,
                at,
                fields: Rc::clone(fields),
                lines,
            });
        };
        (seen.at, seen.fields) = (at, overlaid(&seen.fields, fields));
        if let Some((since, earlier)) = seen.lines.insert(&call.ask.line, (at, fields))
            && !Rc::ptr_eq(earlier, fields)
            && (earlier.len() != fields.len()
                || earlier.keys().any(|name| !fields.contains_key(name)))
        {
            self.changes.extend(
                self.timeline
                    .write_between(since, at)
                    .map(|write| (None, write)),
            );
            Rc::make_mut(&mut seen.fields)
                .retain(|name, _| seen.lines.values().any(|(_, own)| own.contains_key(name)));
        }
    }

    /// The earliest write across which something changed that does not change by itself.
    fn suspect(&self) -> Option<usize> {
        let changes = self.changes.iter().filter(|(field, _)| {
            field
                .as_ref()
                .is_none_or(|own| !self.volatile.contains(own))
        });
        changes.map(|&(_, write)| write).min()
    }

    fn store(self, initial: &mut Initial, kind: TypeId, types: &Types, rules: Rules) {
        let mut shown = Map::<ToolId, Set<Name>>::default();
        for seen in self
            .entities
            .values()
            .flat_map(Map::values)
            .flat_map(|history| &history.seen)
        {
            shown
                .entry(seen.tool)
                .or_default()
                .extend(seen.fields.keys().cloned());
        }
        let all = shown.values().flatten().collect::<Set<_>>().len();
        let mut orders = Map::default();
        for (collection, keys) in self
            .listings
            .into_iter()
            .filter(|(at, keys)| keys.len() == self.entities[at].len())
        {
            orders.entry(collection).or_insert(keys);
        }
        for (collection, mut histories) in self.entities {
            let entities = initial.store.open(kind, &collection);
            for key in orders
                .swap_remove(&collection)
                .unwrap_or_else(|| histories.keys().cloned().collect())
            {
                let mut history = core::mem::take(&mut histories[&key]);
                history.seen.sort_by_cached_key(|seen| {
                    (
                        types.reader(seen.tool).is_some_and(|own| own.is_item),
                        seen.at,
                    )
                });
                let is_whole = history
                    .seen
                    .iter()
                    .any(|seen| shown[&seen.tool].len() == all);
                entities.insert(
                    key.clone(),
                    Entity {
                        is_whole,
                        ..history.entity(rules)
                    },
                );
                initial.citations.insert(
                    Place {
                        collection: collection.clone(),
                        key,
                    },
                    history.ordinals,
                );
            }
        }
        initial.projections.extend(self.projections);
    }
}

impl History<'_> {
    /// The values of the last of `seen` win.
    fn entity(&self, rules: Rules) -> Entity {
        let mut fields = self
            .seen
            .last()
            .map_or(&self.glimpsed, |seen| &seen.fields)
            .clone();
        // The extended rules serve all of an entity's fields, and so must not take those of an expansion.
        let glimpsed = Some(&self.glimpsed).filter(|_| rules == Rules::Standard);
        for (name, value) in self
            .seen
            .iter()
            .rev()
            .map(|seen| &seen.fields)
            .chain(glimpsed)
            .flat_map(|own| own.iter())
        {
            if !fields.contains_key(name) {
                Rc::make_mut(&mut fields).insert(name.clone(), value.clone());
            }
        }
        let views = self.seen.iter().map(|seen| {
            let differing = seen
                .fields
                .iter()
                .filter(|&(name, value)| fields[name] != *value);
            (
                seen.tool,
                differing
                    .map(|(name, value)| (name.clone(), value.clone()))
                    .collect::<Object>(),
            )
        });
        let view_fields = views.filter(|(_, own)| !own.is_empty()).collect();
        Entity {
            fields,
            view_fields,
            is_whole: false,
        }
    }
}
