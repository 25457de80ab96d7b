//! Takes the clusters of sites, and gives a schema with a kind for each that holds entities and a subject for each operation.

use afterwire_api::conventions::PATH;
use afterwire_api::words::UniqueNames;

use super::clusters::agree;
use super::keys::Rank;
use super::shape::Shape;
use super::sites::{Site, SiteId};
use super::subjects::{ASIDE, choose_subject, is_document};
use super::{Kind, Schema, Subject};
use crate::field::Catalog;
use crate::names::noun;
use crate::prelude::*;
use crate::store::KindId;
use crate::values::{is_same_key, leaves, scalars};
use crate::visit::shaping::Variant;
use crate::visit::verbs::Verb;
use crate::visit::{Operation, OperationId, Step, StepId, Visit};

/// An answer with more members than this is more than a receipt.
const MOST_RECEIPT_MEMBERS: usize = 6;

/// How the sites are to be read.
#[derive(Default)]
pub struct Layout {
    /// A nested site that has none is a plain part of its parent.
    pub kinds: Map<SiteId, KindId>,
    /// For each outermost site: the slots that say where its entities are, and not which.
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
        let members = most_telling_first(sites, cluster);
        let mut outermost = members.clone();
        outermost.retain(|(_, site)| site.parent.is_none());
        let are_parts = (outermost.is_empty() && !is_shared(sites, cluster))
            || are_made_with_holders(visit, &members);
        if are_parts
            || members
                .iter()
                .all(|(_, site)| is_receipt(site, &read_nouns))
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
        for &(id, _) in linkable {
            layout.kinds.insert(id, schema.kinds.len());
        }
        schema.kinds.push(kind);
    }

    let mut by_operation: Vec<Vec<SiteId>> = vec![Vec::new(); visit.operations.len()];
    for (id, site) in sites.iter().enumerate() {
        if site.parent.is_none() && layout.kinds.contains_key(&id) {
            by_operation[site.operation].push(id);
        }
    }
    for (operation, candidates) in by_operation.iter().enumerate() {
        if !are_only_on_request(visit, sites, candidates)
            && let Some(subject) = choose_subject(sites, candidates, &layout.kinds)
        {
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

/// Whether a document has entities only in another form that a few calls ask for, as with `?keys=true`.
fn are_only_on_request(visit: &Visit, sites: &[Site], candidates: &[SiteId]) -> bool {
    let [candidate] = *candidates else {
        return false;
    };
    let site = &sites[candidate];
    let operation = &visit.operations[site.operation];
    let is_plain = |step: &Step| Variant::of(operation, &step.call).arguments.is_empty();
    let plain_count = visit
        .successes_of(site.operation)
        .filter(|(_, step)| is_plain(step))
        .count();
    let steps: Set<StepId> = site.objects.iter().map(|(step, _)| *step).collect();
    let is_asked_for = |&step: &StepId| !is_plain(&visit.steps[step]);
    !steps.is_empty()
        && plain_count > steps.len()
        && steps.iter().all(is_asked_for)
        && site.nouns.first() != operation.nouns.first()
        && is_document(visit, site.operation)
}

/// The sites of a cluster, with the one that is to give the kind its name and its identity first.
fn most_telling_first<'s>(sites: &'s [Site], cluster: &[SiteId]) -> Vec<(SiteId, &'s Site)> {
    let mut members: Vec<_> = cluster.iter().map(|&id| (id, &sites[id])).collect();
    let filled = members.iter().filter(|(_, site)| !site.objects.is_empty());
    // A list is best, but where the identity is in several places, the read of one entity shows it as it is stored.
    let prefers_list = sole(filled.map(|(_, site)| &site.identity)).is_some();
    members.sort_by_key(|(_, site)| {
        (
            site.parent.is_some(),
            site.objects.is_empty(),
            !site.is_read,
            site.is_list() != prefers_list,
        )
    });
    members
}

/// Whether a site is a write's answer that only says what was written: `{"ok": true, "id": "a", "rev": "1-f"}`.
fn is_receipt(site: &Site, read_nouns: &Set<&String>) -> bool {
    let is_small_answer =
        !site.is_read && site.parent.is_none() && site.members.len() <= MOST_RECEIPT_MEMBERS;
    let names_a_read_kind =
        |noun: &String| read_nouns.contains(noun) && site.nouns[0].contains(noun.as_str());
    is_small_answer && site.nouns.iter().take(2).any(names_a_read_kind)
}

/// `members` has the most telling site first.
fn new_kind(visit: &Visit, members: &[(SiteId, &Site)], names: &mut UniqueNames) -> Kind {
    let (_, first) = members[0];
    let mut nouns = Vec::new();
    for (_, site) in members {
        if first.is_read && !site.is_read {
            continue;
        }
        // Only first nouns count: the second of `/posts/7/comments` is that of another kind.
        nouns.extend(site.nouns.first().cloned());
        if site.parent.is_none() && !ASIDE.spell(site.path.last_name()) {
            nouns.extend(visit.operations[site.operation].nouns.first().cloned());
        }
    }
    let nouns = distinct(nouns);

    let route = visit.operations[first.operation].route();
    let name = match route.and_then(|route| route.literals().next_back()) {
        Some(literal) if first.parent.is_none() && nouns.contains(&noun(literal)) => literal,
        _ => first
            .type_name
            .as_deref()
            .or(nouns.first().map(String::as_str))
            .unwrap_or("item"),
    };
    let name = names.unique(name, usize::MAX).into();
    blank_kind(name, nouns, Some(first.identity.clone()))
}

fn blank_kind(name: Name, nouns: Vec<String>, identity: Option<Path>) -> Kind {
    Kind {
        name,
        nouns,
        identity,
        key_slots: Vec::new(),
        links: Map::default(),
        shape: Shape::default(),
        volatile: Vec::new(),
        is_read: false,
        is_subject: false,
        catalog: Catalog::default(),
    }
}

/// Whether objects that are only ever nested are entities that several hold, and not parts that each holder numbers itself.
fn is_shared(sites: &[Site], cluster: &[SiteId]) -> bool {
    let mut first_seen: Map<Name, &Json> = Map::default();
    let mut repeats = 0;
    let mut contradictions = 0;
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

/// Whether objects are parts, though they have identities: each write makes a new one, as it may the `state` of a job.
///
/// No read is about them, and no answer has one twice.
fn are_made_with_holders(visit: &Visit, members: &[(SiteId, &Site)]) -> bool {
    let mut first_steps: Map<Name, StepId> = Map::default();
    let mut written = Vec::new();
    for (_, site) in members {
        if site.path.last() == EACH || (site.is_read && site.parent.is_none()) {
            return false;
        }
        let mut in_step = Set::default();
        for (step, object) in &site.objects {
            let Some(key) = site.identity.get(object).and_then(Json::to_key) else {
                continue;
            };
            if !in_step.insert((*step, key.clone())) {
                return false;
            }
            let first = first_steps.entry(key.clone()).or_insert(*step);
            *first = (*first).min(*step);
            if !site.is_read && site.parent.is_some() {
                written.push((*step, key));
            }
        }
    }
    let is_made = |(step, key): &(StepId, Name)| {
        let sent = scalars(&visit.steps[*step].call.arguments);
        first_steps[key] == *step
            && sent
                .iter()
                .all(|value| value.to_key().as_ref() != Some(key))
    };
    written.len() > 1 && written.iter().all(is_made)
}

/// The slots that say where a site's entities are: in `/posts/7/comments/3`, the post and not the comment.
fn scopes(visit: &Visit, site: &Site, kind: &Kind) -> Vec<(Name, Path)> {
    let operation = &visit.operations[site.operation];
    let mut slots = operation.slots.clone();
    slots.retain(|(slot, argument)| {
        !names_the_entity(visit, site, kind, slot, argument) && !is_folder(operation, site, slot)
    });
    slots
}

/// Whether a slot says which entity a site shows.
fn names_the_entity(visit: &Visit, site: &Site, kind: &Kind, slot: &Name, argument: &Path) -> bool {
    let route = visit.operations[site.operation].route();
    let is_last = route.and_then(|route| route.last_slot()) == Some(slot);
    let may_name = argument.first() != PATH || is_last || kind.is_called(slot);
    if site.is_list() {
        // `{"key": "a"}` asks for the entities with that key, or from it on.
        return argument.first() != PATH && argument.last() == site.identity.last();
    }
    if !may_name {
        return false;
    }
    let echoes_argument = |(step, object): &&(StepId, Json)| {
        let Some(sent) = argument.get(&visit.steps[*step].call.arguments) else {
            return false;
        };
        let depth = site.identity.0.len();
        leaves(object)
            .iter()
            .any(|(path, value)| path.0.len() <= depth && is_same_key(value, sent))
    };
    let echoes = site.objects.iter().filter(echoes_argument).count();
    // A call may have chosen other members than the identity.
    let identified = site
        .objects
        .iter()
        .filter(|(_, object)| site.identity.get(object).is_some());
    // A write may have renamed it, so less will do.
    echoes >= identified.count() || (!site.is_read && (echoes > 0 || kind.is_called(slot)))
}

/// Whether a slot is the folder that entities are listed in, and so the start of their keys, as in `docs/a.txt`.
fn is_folder(operation: &Operation, site: &Site, slot: &Name) -> bool {
    let has_folder_in_key = |(_, object): &(StepId, Json)| {
        let key = site.identity.get(object).and_then(Json::as_str);
        key.is_some_and(|key| key.contains('/'))
    };
    let tree_slot = operation.route().and_then(|route| route.tree_slot());
    tree_slot == Some(slot) && site.objects.iter().any(has_folder_in_key)
}

/// An identity is unique only within its scope if two scopes use one for different entities, or if people choose it.
fn key_slots(visit: &Visit, outermost: &[(SiteId, &Site)], layout: &Layout) -> Vec<Name> {
    let Some((first, first_site)) = outermost.first() else {
        return Vec::new();
    };
    let reads = outermost.iter().filter(|(_, site)| site.is_read);
    let has_slot =
        |id: &SiteId, slot: &Name| layout.scopes[id].iter().any(|(known, _)| known == slot);
    let common: Vec<Name> = layout.scopes[first]
        .iter()
        .map(|(slot, _)| slot.clone())
        .filter(|slot| reads.clone().all(|(id, _)| has_slot(id, slot)))
        .collect();
    if common.is_empty() {
        return common;
    }

    // How often an identity is met again in another scope: as the same entity, and as a different one.
    let mut shared = 0;
    let mut colliding = 0;
    let mut first_seen: Map<Name, (Vec<Option<Name>>, &Json)> = Map::default();
    for (_, site) in reads {
        for (step, object) in &site.objects {
            let Some(key) = site.identity.get(object).and_then(Json::to_key) else {
                continue;
            };
            let scope: Vec<Option<Name>> = visit
                .operation_of(*step)
                .slot_values(&visit.steps[*step].call)
                .filter(|(slot, _)| common.contains(slot))
                .map(|(_, value)| value.to_key())
                .collect();
            let (first_scope, first_object) =
                first_seen.entry(key).or_insert((scope.clone(), object));
            if *first_scope == scope {
                continue;
            }
            if is_same_entity(first_object, object, &site.identity) {
                shared += 1;
            } else {
                colliding += 1;
            }
        }
    }
    let is_scoped = colliding > shared || (shared == 0 && first_site.rank == Rank::Label);
    if is_scoped { common } else { Vec::new() }
}

fn is_same_entity(left: &Json, right: &Json, identity: &Path) -> bool {
    left == right
        || (agree(left, right, identity) == Some(true)
            && left.members().count() == right.members().count())
}

/// Adds a kind for the whole answer of an operation, keyed by its slots.
fn add_document(visit: &Visit, id: OperationId, schema: &mut Schema, names: &mut UniqueNames) {
    let operation = &visit.operations[id];
    let name = names.unique(&operation.name, usize::MAX).into();
    let nouns = operation.nouns.iter().take(1).cloned().collect();
    let mut kind = blank_kind(name, nouns, None);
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
