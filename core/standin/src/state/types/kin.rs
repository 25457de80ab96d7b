//! Joins types that turn out to hold the same entities, such as `/comments` and `/posts/{id}/comments`.

use alloc::rc::Rc;

use afterwire_base::prelude::*;

use super::{Address, Reader, Shows, Types};
use crate::state::data::call::{Call, Segment, ToolId};
use crate::state::data::path::Path;
use crate::state::data::store::TypeId;
use crate::state::data::text::stem;
use crate::state::data::value::{Json, Map, Name, Object};
use crate::state::query::catalog;
use crate::state::timeline::Timeline;

type Sighting<'t> = (&'t Call, &'t Rc<Object>);

pub fn unite(types: &mut Types, timeline: &Timeline) {
    let mut homes: Vec<TypeId> = (0..types.all.len()).collect();
    homes.sort_by_cached_key(|&kind| {
        let template = &types.all[kind].template;
        let is_unlisted = types.readers_of(kind).all(|(_, reader)| reader.is_item);
        let parameters = template
            .iter()
            .filter(|own| own.literal().is_none())
            .count();
        (
            is_unlisted,
            parameters,
            usize::MAX - types.readers_of(kind).count(),
            template.len(),
        )
    });
    let shown: Vec<Vec<Sighting<'_>>> = (0..types.all.len())
        .map(|kind| {
            types
                .readers_of(kind)
                .flat_map(|(tool, reader)| sightings(timeline, tool, reader))
                .collect()
        })
        .collect();
    let mut is_joined = vec![false; homes.len()];
    for (rank, &kind) in homes.iter().enumerate() {
        let kin = homes[..rank]
            .iter()
            .filter(|&&home| !is_joined[home] && is_kin(types, &shown, kind, home));
        for home in kin.copied().collect::<Vec<_>>() {
            let readers = types
                .readers_of(kind)
                .map(|(tool, reader)| Some((tool, moved(types, timeline, tool, reader, home)?)));
            if let Some(readers) = readers.collect::<Option<Vec<_>>>() {
                types.tools.extend(
                    readers
                        .into_iter()
                        .map(|(tool, reader)| (tool, Shows::Entities(reader))),
                );
                is_joined[kind] = true;
                break;
            }
            for (own, other) in [(kind, home), (home, kind)] {
                let name = types.all[other].name.clone();
                types.all[own].kin.push(name);
            }
        }
    }
    for shows in types.tools.values_mut() {
        if let Shows::Entities(Reader { address, .. }) = shows {
            address.kind -= is_joined[..address.kind]
                .iter()
                .filter(|&&is_joined| is_joined)
                .count();
        }
    }
    let mut is_joined = is_joined.into_iter();
    types.all.retain(|_| is_joined.next() == Some(false));
}

fn sightings<'t>(timeline: &'t Timeline, tool: ToolId, reader: &Reader) -> Vec<Sighting<'t>> {
    timeline
        .calls_of(tool)
        .flat_map(|(_, call)| reader.shown(call).map(move |fields| (call, fields)))
        .collect()
}

/// Whether one's noun is in the other's path, and some entity of both has the same identity and most of its fields.
fn is_kin(types: &Types, shown: &[Vec<Sighting<'_>>], kind: TypeId, home: TypeId) -> bool {
    let (own, other) = (&types.all[kind], &types.all[home]);
    let names = |template: &[Segment], noun: &str| {
        template
            .iter()
            .filter_map(Segment::literal)
            .any(|own| **own == *noun)
    };
    if !names(&own.template, other.noun()) && !names(&other.template, own.noun()) {
        return false;
    }
    let held: Map<Name, _> = shown[home]
        .iter()
        .filter_map(|&(_, fields)| Some((other.key(fields)?, fields)))
        .collect();
    shown[kind].iter().any(|(_, fields)| {
        other
            .key(fields)
            .and_then(|key| held.get(&key))
            .is_some_and(|held| {
                let equal = fields
                    .iter()
                    .filter(|&(name, value)| held.get(name) == Some(value))
                    .count();
                equal >= 2 && equal * 4 >= fields.len().min(held.len()) * 3
            })
    })
}

/// The reader as one of `home`, if a field holds each parameter that `home`'s path lacks.
fn moved(
    types: &Types,
    timeline: &Timeline,
    tool: ToolId,
    reader: &Reader,
    home: TypeId,
) -> Option<Reader> {
    let (template, shown) = (
        &timeline.tools[tool].segments,
        sightings(timeline, tool, reader),
    );
    let (mut address, left) = Address::alias(home, &types.all[home].template, template);
    let (identity, fields) = (
        Path::of(&types.all[home].id_field),
        catalog(shown.iter().map(|&(_, own)| own)),
    );
    for at in left {
        let holds = |field: &&Path| {
            shown.iter().all(|(call, own)| {
                field.field(own).and_then(Json::key).as_ref() == call.ask.segments.get(at)
            })
        };
        let parent = template[..at]
            .last()
            .and_then(Segment::literal)
            .map(|own| stem(own));
        let named = fields
            .iter()
            .filter(|field| Some(stem(&field.0[0])) == parent);
        if reader.is_item && at + 1 == template.len() && holds(&&identity) {
            address.identity = Some(at);
        } else {
            address.keys.push((
                at,
                named
                    .chain(&fields)
                    .filter(|&field| *field != identity)
                    .find(holds)?
                    .clone(),
            ));
        }
    }
    (reader.is_item || address.names_collection()).then(|| Reader {
        address,
        ..reader.clone()
    })
}
