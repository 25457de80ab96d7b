//! Which spots hold entities of the same kind.

use super::sites::{Site, SiteId, containment};
use crate::prelude::*;
use crate::values::text::is_random;
use crate::values::{is_distinctive, leaves};

/// How many entities of a spot are compared with those of another.
const COMPARED: usize = 60;
/// How many objects of one identity are kept, since identities can repeat between scopes.
const NAMESAKES: usize = 4;
/// With how many others that have something in common a spot is compared.
const PARTNERS: usize = 24;

/// What the entities that two spots both have say of the spots.
#[derive(PartialEq)]
enum Evidence {
    Same,
    Different,
    None,
}

/// The spots of each kind, in their order.
pub fn group(sites: &[Site]) -> Vec<Vec<SiteId>> {
    let samples = Vec::from_iter(sites.iter().map(sample));
    let mut sets = Sets((0..sites.len()).collect());
    for (left, right) in pairs(sites, &samples) {
        if sets.root(left) != sets.root(right)
            && are_alike(&sites[left], &sites[right], &samples[left], &samples[right])
        {
            sets.join(left, right);
        }
    }
    // The same member of the same kind. Parents come first, so theirs are joined by then.
    let mut by_place: Map<(SiteId, &[Name], &Option<Name>), SiteId> = Map::default();
    for (id, site) in sites.iter().enumerate() {
        if let Some(parent) = site.parent {
            let place = (
                sets.root(parent),
                &site.path.0[sites[parent].path.0.len()..],
                &site.type_name,
            );
            sets.join(*by_place.entry(place).or_insert(id), id);
        }
    }
    join_stubs(sites, &mut sets);

    let mut clusters: Map<SiteId, Vec<SiteId>> = Map::default();
    for id in 0..sites.len() {
        clusters.entry(sets.root(id)).or_default().push(id);
    }
    clusters.into_values().collect()
}

/// A spot that shows next to nothing joins the one kind that has its name. Joining several would make them one.
fn join_stubs(sites: &[Site], sets: &mut Sets) {
    let mut by_noun: Map<&str, SiteId> = Map::default();
    for is_read in [true, false] {
        let full = sites
            .iter()
            .enumerate()
            .filter(|(_, site)| site.parent.is_none() && !is_stub(site) && site.is_read == is_read);
        for (id, site) in full {
            by_noun.extend(
                site.nouns
                    .first()
                    .filter(|noun| !by_noun.contains_key(noun.as_str()))
                    .map(|noun| (noun.as_str(), id)),
            );
        }
    }
    let joined: Set<SiteId> = (0..sites.len())
        .filter(|&id| !is_stub(&sites[id]))
        .map(|id| sets.root(id))
        .collect();
    for (id, stub) in sites
        .iter()
        .enumerate()
        .filter(|(id, site)| is_stub(site) && !joined.contains(&sets.root(*id)))
        .collect::<Vec<_>>()
    {
        let fits = |&other: &SiteId| {
            stub.objects.is_empty()
                || sites[other].objects.is_empty()
                || sites[other].members.contains(&stub.identity)
        };
        let nouns = stub
            .nouns
            .iter()
            .take(if stub.objects.is_empty() { 1 } else { 2 });
        match nouns
            .filter_map(|noun| by_noun.get(noun.as_str()).copied())
            .find(fits)
        {
            Some(other) if !joined.contains(&sets.root(id)) => sets.join(other, id),
            Some(_) => {}
            None => by_noun.extend(
                stub.nouns
                    .first()
                    .filter(|_| stub.parent.is_none())
                    .map(|noun| (noun.as_str(), id)),
            ),
        }
    }
}

fn is_stub(site: &Site) -> bool {
    site.members.len() <= 1
}

type Sample<'s> = Map<Name, Vec<&'s Json>>;

fn sample(site: &Site) -> Sample<'_> {
    let mut sample = Sample::default();
    for (_, object) in &site.objects {
        let Some(key) = site.identity.get(object).and_then(Json::to_key) else {
            continue;
        };
        let namesakes = sample.entry(key).or_default();
        if namesakes.len() < NAMESAKES && !namesakes.contains(&object) {
            namesakes.push(object);
        }
    }
    sample
}

/// The spots that have a name, a shape or an entity in common.
fn pairs(sites: &[Site], samples: &[Sample<'_>]) -> Set<(SiteId, SiteId)> {
    let mut by_trait: Map<String, Vec<SiteId>> = Map::default();
    let mut pairs = Set::default();
    for (id, site) in sites.iter().enumerate() {
        let mut shape = Vec::from_iter(site.members.iter().map(Path::pointer));
        shape.sort_unstable();
        let mut traits: Set<String> = site.nouns.iter().cloned().chain([shape.concat()]).collect();
        for (key, objects) in samples[id].iter().take(COMPARED) {
            let telling = leaves(objects[0])
                .into_iter()
                .filter(|(_, value)| value.is_scalar() && is_distinctive(value));
            traits.extend(is_random(key).then(|| key.to_string()));
            traits.extend(
                telling
                    .take(6)
                    .map(|(_, value)| format!("{key} {}", value.serialize())),
            );
        }
        for shared in traits {
            let earlier = by_trait.entry(shared).or_default();
            pairs.extend(earlier.iter().map(|&other| (other, id)));
            if earlier.len() < PARTNERS {
                earlier.push(id);
            }
        }
    }
    pairs
}

fn are_alike(
    left: &Site,
    right: &Site,
    left_sample: &Sample<'_>,
    right_sample: &Sample<'_>,
) -> bool {
    if let (Some(left), Some(right)) = (&left.type_name, &right.type_name) {
        return left == right;
    }
    if left.identity != right.identity && is_twin(left, right, left_sample, right_sample) {
        return true;
    }
    if left.identity != right.identity || is_stub(left) || is_stub(right) {
        return false;
    }
    let overlap = containment(&left.members, &right.members);
    let are_reads =
        left.is_read && right.is_read && left.parent.is_none() && right.parent.is_none();
    let is_namesake = left
        .nouns
        .iter()
        .take(1)
        .any(|noun| right.nouns.contains(noun))
        || right
            .nouns
            .iter()
            .take(1)
            .any(|noun| left.nouns.contains(noun));
    match evidence(left_sample, right_sample, &left.identity) {
        // What is drawn at random names one entity, however little of it a reference shows.
        Evidence::Same
            if (left.parent.is_some() || right.parent.is_some())
                && left_sample
                    .keys()
                    .any(|key| is_random(key) && right_sample.contains_key(key)) =>
        {
            true
        }
        Evidence::Same => overlap >= 0.5 || (is_namesake && are_reads),
        Evidence::Different => false,
        Evidence::None if left.nouns.first() == right.nouns.first() => {
            overlap >= if are_reads { 0.4 } else { 0.7 }
        }
        // Parent and child, as in `/posts/7/comments`, share a noun and often most of their members.
        Evidence::None => {
            (!left.is_read || !right.is_read) && is_namesake && left.members == right.members
        }
    }
}

/// Whether two reads show the same entities with their identities in different places, as a list of search hits and the
/// documents themselves may.
fn is_twin(left: &Site, right: &Site, left_sample: &Sample<'_>, right_sample: &Sample<'_>) -> bool {
    let shared = Vec::from_iter(
        left_sample
            .keys()
            .filter(|key| right_sample.contains_key(*key)),
    );
    let are_telling = shared.iter().all(|key| key.parse::<u32>().is_err());
    let are_outermost =
        left.parent.is_none() && right.parent.is_none() && left.is_read && right.is_read;
    are_outermost
        && !shared.is_empty()
        && are_telling
        && left.nouns.first() == right.nouns.first()
        && left.rank.is_certain() == right.rank.is_certain()
}

fn evidence(left: &Sample<'_>, right: &Sample<'_>, identity: &Path) -> Evidence {
    let (mut agreeing, mut disagreeing) = (0, 0);
    let shared = left
        .iter()
        .filter_map(|(key, objects)| Some((objects, right.get(key)?)));
    for (lefts, rights) in shared.take(COMPARED) {
        let verdicts = Vec::from_iter(lefts.iter().flat_map(|left| {
            rights
                .iter()
                .filter_map(|right| agree(left, right, identity))
        }));
        agreeing += usize::from(verdicts.contains(&true));
        disagreeing += usize::from(!verdicts.is_empty() && !verdicts.contains(&true));
    }
    match (agreeing, disagreeing) {
        (0, 0) => Evidence::None,
        _ if agreeing >= disagreeing => Evidence::Same,
        // A write's answer differs from what was read before it.
        (0, 1) => Evidence::None,
        _ => Evidence::Different,
    }
}

/// Whether two objects of one identity are one entity. `None` if they have nothing telling in common.
pub fn agree(left: &Json, right: &Json, identity: &Path) -> Option<bool> {
    let (mut same, mut different) = (0, 0);
    // Entities of any kind may have the same author.
    let is_of_another = |path: &Path| {
        !identity.starts_with(&path.parent()) && path.parent().then("id").get(left).is_some()
    };
    for (path, value) in leaves(left) {
        match path.get(right) {
            Some(other) if other == value && is_of_another(&path) => {}
            Some(other)
                if other == value
                    && is_distinctive(value)
                    && (path != *identity || value.as_str().is_some_and(is_random)) =>
            {
                same += 1
            }
            Some(other) if other != value && other.is_scalar() && value.is_scalar() => {
                different += 1
            }
            _ => {}
        }
    }
    (same + different > 0).then_some(same >= different)
}

/// Disjoint sets, each named by its least member.
struct Sets(Vec<usize>);

impl Sets {
    fn root(&self, mut member: usize) -> usize {
        while self.0[member] != member {
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, left: usize, right: usize) {
        let (left, right) = (self.root(left), self.root(right));
        self.0[left.max(right)] = left.min(right);
    }
}
