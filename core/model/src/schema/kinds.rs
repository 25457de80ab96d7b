//! Makes kinds of clusters, and says what each operation is about.

use afterwire_api::conventions::PATH;
use afterwire_api::words::UniqueNames;

use super::clusters::agree;
use super::keys::Rank;
use super::sites::{Site, SiteId};
use super::{Kind, Schema, Subject};
use crate::field::Catalog;
use crate::names::{WRAPPER, Words};
use crate::prelude::*;
use crate::store::KindId;
use crate::values::{is_same_key, leaves};
use crate::visit::verbs::Verb;
use crate::visit::{OperationId, StepId, Visit, argument_leaves};

/// Lists under these names go with the subject, and are not it.
const ASIDE: Words = Words(&["included", "linked", "facets", "errors", "warnings"]);

/// How the spots are to be read.
#[derive(Default)]
pub struct Layout {
    /// A nested spot that has none is a plain part of its parent.
    pub kinds: Map<SiteId, KindId>,
    /// For each outermost spot: the slots that say where its entities are, and not which.
    pub scopes: Map<SiteId, Vec<(Name, Path)>>,
    /// The operations whose whole answer is one entity.
    pub documents: Vec<OperationId>,
}

pub fn define(visit: &Visit, sites: &[Site], clusters: &[Vec<SiteId>]) -> (Schema, Layout) {
    let mut schema = Schema::default();
    let mut layout = Layout::default();
    let mut names = UniqueNames::default();
    let read_nouns: Set<&String> = sites
        .iter()
        .filter(|site| site.is_read && site.parent.is_none())
        .filter_map(|site| site.nouns.first())
        .collect();
    for cluster in clusters {
        let mut members = Vec::from_iter(cluster.iter().map(|&id| (id, &sites[id])));
        // Where the identity is in several places, the read of one entity shows it as it is stored.
        let has_twins = sole(
            members
                .iter()
                .filter(|(_, site)| !site.objects.is_empty())
                .map(|(_, site)| &site.identity),
        )
        .is_none();
        members.sort_by_key(|(_, site)| {
            (
                site.parent.is_some(),
                site.objects.is_empty(),
                !site.is_read,
                site.is_list() == has_twins,
            )
        });
        let outermost = Vec::from_iter(
            members
                .iter()
                .copied()
                .filter(|(_, site)| site.parent.is_none()),
        );
        if (outermost.is_empty() && !is_shared(sites, cluster)) || is_receipt(&members, &read_nouns)
        {
            continue;
        }
        let mut kind = new_kind(visit, &members, &mut names);
        for &(id, site) in &outermost {
            layout.scopes.insert(id, scopes(visit, site, &kind));
        }
        kind.key_slots = key_slots(visit, &outermost, &layout);
        // An identity that is not unique overall does not say which entity is meant.
        let linkable = if kind.key_slots.is_empty() {
            &members
        } else {
            &outermost
        };
        layout
            .kinds
            .extend(linkable.iter().map(|&(id, _)| (id, schema.kinds.len())));
        schema.kinds.push(kind);
    }

    let mut by_operation: Map<OperationId, Vec<SiteId>> = Map::default();
    for (id, site) in sites
        .iter()
        .enumerate()
        .filter(|(id, site)| site.parent.is_none() && layout.kinds.contains_key(id))
    {
        by_operation.entry(site.operation).or_default().push(id);
    }
    for operation in 0..visit.operations.len() {
        let own = by_operation.get(&operation).map_or(&[][..], Vec::as_slice);
        if let Some(subject) = subject(sites, own, &layout) {
            schema.subjects.insert(operation, subject);
        } else if is_document(visit, operation) {
            add_document(visit, operation, &mut schema, &mut names);
            layout.documents.push(operation);
        }
    }
    for (&operation, subject) in &schema.subjects {
        schema.kinds[subject.kind].is_subject = true;
        schema.kinds[subject.kind].is_read |= visit.operations[operation].verb == Verb::Read;
    }
    (schema, layout)
}

/// Whether only writes give these objects, and they only say what was written: `{"ok": true, "id": "a", "rev": "1-f"}`.
fn is_receipt(members: &[(SiteId, &Site)], read_nouns: &Set<&String>) -> bool {
    const MOST_MEMBERS: usize = 6;
    members.iter().all(|(_, site)| {
        !site.is_read
            && site.parent.is_none()
            && site.members.len() <= MOST_MEMBERS
            && site
                .nouns
                .iter()
                .take(2)
                .any(|noun| read_nouns.contains(noun) && site.nouns[0].contains(noun.as_str()))
    })
}

/// `members` has the most telling spot first.
fn new_kind(visit: &Visit, members: &[(SiteId, &Site)], names: &mut UniqueNames) -> Kind {
    let (_, first) = members[0];
    let telling = members
        .iter()
        .filter(|(_, site)| site.is_read || !first.is_read);
    let nouns = distinct(telling.flat_map(|(_, site)| {
        // The second noun of `/posts/7/comments` is that of another kind.
        let operation_noun = visit.operations[site.operation]
            .nouns
            .first()
            .filter(|_| site.parent.is_none() && !ASIDE.spell(site.path.last_name()));
        site.nouns
            .first()
            .into_iter()
            .chain(operation_noun)
            .cloned()
    }));
    let last_literal = visit.operations[first.operation]
        .route()
        .and_then(|route| route.literals().next_back());
    let name = match last_literal
        .filter(|literal| first.parent.is_none() && nouns.contains(&crate::names::noun(literal)))
    {
        Some(literal) => literal,
        None => first
            .type_name
            .as_deref()
            .or(nouns.first().map(String::as_str))
            .unwrap_or("item"),
    };
    blank_kind(
        names.unique(name, usize::MAX).into(),
        nouns,
        Some(first.identity.clone()),
    )
}

fn blank_kind(name: Name, nouns: Vec<String>, identity: Option<Path>) -> Kind {
    Kind {
        name,
        nouns,
        identity,
        key_slots: Vec::new(),
        links: Map::default(),
        shape: super::Shape::default(),
        volatile: Vec::new(),
        is_read: false,
        is_subject: false,
        catalog: Catalog::default(),
    }
}

/// Whether objects that are only ever nested are entities that several hold, and not parts that each holder numbers itself.
fn is_shared(sites: &[Site], cluster: &[SiteId]) -> bool {
    let mut first_seen: Map<Name, &Json> = Map::default();
    let (mut repeats, mut contradictions) = (0, 0);
    for site in cluster.iter().map(|&id| &sites[id]) {
        let mut in_step = Set::default();
        for (step, object) in &site.objects {
            let Some(key) = site.identity.get(object).and_then(Json::to_key) else {
                continue;
            };
            let first = *first_seen.entry(key.clone()).or_insert(object);
            contradictions += usize::from(agree(first, object, &site.identity) == Some(false));
            repeats += usize::from(!in_step.insert((*step, key)));
        }
    }
    let is_single_valued = cluster.iter().all(|&id| sites[id].path.last() != EACH);
    let is_typed = cluster.iter().any(|&id| sites[id].type_name.is_some());
    contradictions == 0 && (repeats > 0 || is_single_valued || is_typed)
}

fn scopes(visit: &Visit, site: &Site, kind: &Kind) -> Vec<(Name, Path)> {
    let operation = &visit.operations[site.operation];
    let last_slot = operation.route().and_then(|route| route.last_slot());
    let names_the_entity = |(slot, argument): &(Name, Path)| {
        let may_name = argument.first() != PATH || last_slot == Some(slot) || kind.is_called(slot);
        let is_repeated = |(step, object): &(usize, Json)| {
            let sent = argument.get(&visit.steps[*step].call.arguments);
            let members = leaves(object)
                .into_iter()
                .filter(|(path, _)| path.0.len() <= site.identity.0.len());
            sent.is_some_and(|sent| {
                members
                    .into_iter()
                    .any(|(_, value)| is_same_key(value, sent))
            })
        };
        let repeats = site
            .objects
            .iter()
            .filter(|object| is_repeated(object))
            .count();
        // A write may have renamed it.
        !site.is_list()
            && may_name
            && (repeats == site.objects.len()
                || (!site.is_read && (repeats > 0 || kind.is_called(slot))))
    };
    // The folder that an entity is listed in is the start of its key.
    let is_folder = |(slot, _): &(Name, Path)| {
        operation.route().and_then(|route| route.tree_slot()) == Some(slot)
            && site.objects.iter().any(|(_, object)| {
                site.identity
                    .get(object)
                    .and_then(Json::as_str)
                    .is_some_and(|key| key.contains('/'))
            })
    };
    operation
        .slots
        .iter()
        .filter(|slot| !names_the_entity(slot) && !is_folder(slot))
        .cloned()
        .collect()
}

/// An identity is unique only within its scope if two scopes use one for different entities, or if people choose it.
fn key_slots(visit: &Visit, outermost: &[(SiteId, &Site)], layout: &Layout) -> Vec<Name> {
    let has_slot =
        |id: &SiteId, slot: &Name| layout.scopes[id].iter().any(|(known, _)| known == slot);
    let Some((first, first_site)) = outermost.first() else {
        return Vec::new();
    };
    let slots = layout.scopes[first].iter().map(|(slot, _)| slot.clone());
    let common = Vec::from_iter(slots.filter(|slot| {
        outermost
            .iter()
            .all(|(id, site)| !site.is_read || has_slot(id, slot))
    }));
    if common.is_empty() {
        return common;
    }
    let mut first_seen: Map<Name, (Vec<Option<Name>>, &Json)> = Map::default();
    let (mut shared, mut colliding) = (0, 0);
    for (_, site) in outermost.iter().filter(|(_, site)| site.is_read) {
        for (step, object) in &site.objects {
            let values = visit
                .operation_of(*step)
                .slot_values(&visit.steps[*step].call);
            let scope = Vec::from_iter(
                values
                    .filter(|(slot, _)| common.contains(slot))
                    .map(|(_, value)| value.to_key()),
            );
            let Some(key) = site.identity.get(object).and_then(Json::to_key) else {
                continue;
            };
            let (first_scope, first_object) =
                first_seen.entry(key).or_insert((scope.clone(), object));
            if *first_scope != scope {
                let is_same = *first_object == object
                    || (agree(first_object, object, &site.identity) == Some(true)
                        && first_object.members().count() == object.members().count());
                *(if is_same { &mut shared } else { &mut colliding }) += 1;
            }
        }
    }
    let is_scoped = colliding > shared || (shared == 0 && first_site.rank == Rank::Label);
    if is_scoped { common } else { Vec::new() }
}

fn subject(sites: &[Site], own: &[SiteId], layout: &Layout) -> Option<Subject> {
    let weight = |&id: &SiteId| {
        let site = &sites[id];
        let is_aside = site.path.0.iter().any(|step| ASIDE.spell(step));
        let is_named = site
            .path
            .0
            .iter()
            .all(|step| &**step == EACH || WRAPPER.spell(step))
            || site.nouns.len() == 1;
        let steps: Set<usize> = site.objects.iter().map(|(step, _)| *step).collect();
        (
            !site.objects.is_empty(),
            !is_aside,
            is_named,
            steps.len(),
            site.objects.len(),
            site.members.len(),
        )
    };
    let main = own.iter().rev().copied().max_by_key(weight)?;
    let kind = layout.kinds[&main];
    let is_other_form = |&id: &SiteId| {
        let is_beside = |&(step, _): &(usize, Json)| {
            sites[main]
                .objects
                .binary_search_by_key(&step, |(step, _)| *step)
                .is_ok()
        };
        let is_twin = sites[id].objects.len() == sites[main].objects.len()
            || sites[id].path.last_name() == "nodes";
        id == main
            || (layout.kinds[&id] == kind && (is_twin || !sites[id].objects.iter().any(is_beside)))
    };
    let forms = Vec::from_iter(own.iter().copied().filter(is_other_form));
    Some(Subject {
        kind,
        is_list: forms.iter().any(|&id| sites[id].is_list()),
        paths: distinct(
            [main]
                .iter()
                .chain(&forms)
                .map(|&id| sites[id].path.clone()),
        ),
        views: Vec::new(),
    })
}

/// A read whose JSON depends on nothing but its slots, at least in some calls.
fn is_document(visit: &Visit, id: OperationId) -> bool {
    let is_json = visit
        .successes_of(id)
        .all(|(_, step)| step.result().is_some());
    visit.operations[id].verb == Verb::Read && is_json && !document_steps(visit, id).is_empty()
}

/// The calls that show a document: all if they differ only in their slots, or else those that have nothing but slots.
///
/// `/secrets/a` shows one, and `/secrets/a?version=1` something else.
pub fn document_steps(visit: &Visit, id: OperationId) -> Vec<StepId> {
    let operation = &visit.operations[id];
    let is_other = |path: &Path| {
        operation.slots.iter().all(|(_, slot)| slot != path)
            && !operation.shaping.contains(path)
            && !crate::query::is_cache_buster(path.last())
    };
    let calls = Vec::from_iter(visit.successes_of(id).map(|(step_id, step)| {
        let mut others = argument_leaves(&step.call.arguments);
        others.retain(|(path, _)| is_other(path));
        (step_id, others)
    }));
    let are_alike = sole(calls.iter().map(|(_, others)| others)).is_some();
    let showing = calls
        .iter()
        .filter(|(_, others)| are_alike || (others.is_empty() && !operation.slots.is_empty()));
    showing.map(|&(step, _)| step).collect()
}

fn add_document(visit: &Visit, id: OperationId, schema: &mut Schema, names: &mut UniqueNames) {
    let operation = &visit.operations[id];
    let nouns = Vec::from_iter(operation.nouns.first().cloned());
    let mut kind = blank_kind(
        names.unique(&operation.name, usize::MAX).into(),
        nouns,
        None,
    );
    kind.key_slots = operation
        .slots
        .iter()
        .map(|(slot, _)| slot.clone())
        .collect();
    let subject = Subject {
        kind: schema.kinds.len(),
        is_list: false,
        paths: vec![Path::default()],
        views: Vec::new(),
    };
    schema.subjects.insert(id, subject);
    schema.kinds.push(kind);
}
