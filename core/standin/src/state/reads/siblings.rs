//! Carries what one collection proved over to the others, since one application has one way of doing things.

use afterwire_base::prelude::*;

use super::{Item, List, ReadPlan, Sources};
use crate::state::data::call::{ToolId, is_same_template};
use crate::state::data::value::{Map, Name, Set};
use crate::state::query::{Dialect, Role};

pub fn share(plans: &mut Map<ToolId, ReadPlan>, sources: &Sources<'_>) {
    let (mut lists, mut items) = (Vec::new(), Vec::new());
    for (&tool, plan) in plans {
        match plan {
            ReadPlan::List(list) => lists.push((tool, &mut **list)),
            ReadPlan::Item(item) => items.push(&mut **item),
            _ => {}
        }
    }
    share_between_forms(&mut lists, sources);
    share_roles(&mut lists);
    share_paging(&mut lists, sources);
    share_known(&mut lists, &mut items, sources);
    share_missing(&mut items, sources);
}

/// Two forms of one list differ in how they page, and in nothing else.
fn share_between_forms(lists: &mut [(ToolId, &mut List)], sources: &Sources<'_>) {
    let tools = &sources.timeline.tools;
    for at in 0..lists.len() {
        let (earlier, [(tool, own), ..]) = lists.split_at_mut(at) else {
            continue;
        };
        for (_, other) in earlier
            .iter_mut()
            .filter(|(other, _)| tools[*other].segments == tools[*tool].segments)
        {
            let selecting = other
                .query
                .dialect
                .roles
                .iter()
                .filter(|(_, role)| !role.pages());
            own.query
                .dialect
                .roles
                .extend(selecting.map(|(name, role)| (name.clone(), role.clone())));
            for (scope, tests) in &other.known {
                own.known
                    .entry(scope.clone())
                    .or_default()
                    .extend(tests.iter().cloned());
            }
        }
    }
}

/// The roles that name no field, and the spellings of those that do.
fn share_roles(lists: &mut [(ToolId, &mut List)]) {
    let (mut roles, mut spellings) = (
        Map::<Name, Role>::default(),
        Map::<String, (Role, Set<String>)>::default(),
    );
    for (name, role) in lists.iter().flat_map(|(_, list)| &list.query.dialect.roles) {
        let mut role = role.clone();
        if let Some(field) = role
            .field_mut()
            .map(|own| own.dotted())
            .filter(|field| name.contains(field.as_str()))
        {
            spellings
                .entry(name.replacen(&field, "{}", 1))
                .or_insert((role, Set::default()))
                .1
                .insert(field);
        } else if matches!(
            role,
            Role::Sort | Role::Direction | Role::Expression | Role::Select { .. } | Role::Inert
        ) {
            roles.entry(name.clone()).or_insert(role);
        }
    }
    // That one field can be asked for by its bare name says little about the others.
    spellings.retain(|spelling, (_, fields)| spelling != "{}" || fields.len() > 1);
    for (_, list) in lists {
        let dialect = &mut list.query.dialect;
        let is_doubted = |name: &Name| dialect.doubts.iter().any(|(own, _)| own == name);
        let carried: Vec<_> = roles
            .iter()
            .filter(|&(name, _)| !dialect.roles.contains_key(name) && !is_doubted(name))
            .collect();
        dialect.roles.extend(
            carried
                .into_iter()
                .map(|(name, role)| (name.clone(), role.clone())),
        );
        dialect.spellings = spellings
            .iter()
            .map(|(spelling, (role, _))| (spelling.clone(), role.clone()))
            .collect();
    }
}

/// A list that was never paged pages as the others do, if they all do so alike and their frame suits it.
fn share_paging(lists: &mut [(ToolId, &mut List)], sources: &Sources<'_>) {
    let paging = |list: &List| -> Map<Name, Role> {
        list.query
            .dialect
            .roles
            .iter()
            .filter(|(_, role)| role.pages())
            .map(|(name, role)| (name.clone(), role.clone()))
            .collect()
    };
    let Some((_, donor)) = lists.iter().max_by_key(|(_, list)| paging(list).len()) else {
        return;
    };
    let (roles, pointer) = (paging(donor), donor.look.pointer.clone());
    let is_agreed = lists
        .iter()
        .all(|(_, list)| paging(list).keys().all(|name| roles.contains_key(name)));
    let Some(frame) = donor
        .frame
        .clone()
        .filter(|_| is_agreed && !roles.is_empty())
    else {
        return;
    };
    for (tool, list) in lists.iter_mut().filter(|(_, list)| {
        list.frame.is_some() && list.look.pointer == pointer && paging(list).is_empty()
    }) {
        let mut dialect = list.query.dialect.clone();
        dialect.roles.extend(roles.clone());
        if list.suits(&dialect, &frame, sources, *tool) {
            (list.query.dialect, list.frame) = (dialect, Some(frame.clone()));
        }
    }
}

/// A collection that one list showed whole is known whole to every tool of its type.
fn share_known(lists: &mut [(ToolId, &mut List)], items: &mut [&mut Item], sources: &Sources<'_>) {
    let known = lists
        .iter()
        .flat_map(|(_, list)| &list.known)
        .filter(|(_, known)| known.iter().any(Vec::is_empty));
    let complete: Set<Name> = known.map(|(collection, _)| collection.clone()).collect();
    // At another path, a list draws on the whole collection if its path or its query is seen to select from that.
    let selects = |tool: ToolId, list: &List| {
        let (address, roles) = (&list.look.address, &list.query.dialect.roles);
        let is_elsewhere = !is_same_template(
            &sources.timeline.tools[tool].segments,
            &sources.types.all[address.kind].template,
        );
        !address.keys.is_empty()
            || (is_elsewhere && roles.values().any(|own| matches!(own, Role::Filter { .. })))
    };
    for (_, list) in lists.iter_mut().filter(|(tool, list)| selects(*tool, list)) {
        list.known.extend(
            complete
                .iter()
                .map(|collection| (collection.clone(), vec![Vec::new()])),
        );
    }
    for item in items {
        item.complete.clone_from(&complete);
        let own = lists
            .iter()
            .find(|(_, list)| list.look.address.kind == item.look.address.kind);
        item.dialect = own.map(|(_, list)| {
            let mut roles = list.query.dialect.roles.clone();
            roles.retain(|_, role| matches!(role, Role::Select { .. } | Role::Inert));
            Dialect {
                fields: list.query.dialect.fields.clone(),
                roles,
                ..Dialect::default()
            }
        });
    }
}

/// An item that was never missed is missed as most others are.
fn share_missing(items: &mut [&mut Item], sources: &Sources<'_>) {
    let noun = |item: &Item| sources.types.all[item.look.address.kind].noun();
    let donors: Vec<_> = items
        .iter()
        .filter_map(|item| Some((noun(item), item.missing[0].clone()?)))
        .collect();
    for item in items.iter_mut().filter(|item| item.missing[0].is_none()) {
        let reworded: Vec<_> = donors
            .iter()
            .map(|(from, missing)| missing.reworded(from, noun(item)))
            .collect();
        let usual = reworded
            .iter()
            .find(|own| reworded.iter().filter(|other| other == own).count() * 2 > reworded.len());
        item.missing = [usual.cloned(), usual.cloned()];
    }
}
