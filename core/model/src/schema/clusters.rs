//! Takes the sites of all operations, and groups those that hold entities of the same kind.

use super::sites::{Site, SiteId, containment};
use crate::prelude::*;
use crate::values::text::is_random;
use crate::values::{is_distinctive, leaves};

/// How many entities of a site are compared with those of another.
const COMPARED: usize = 60;
/// How many objects of one identity are kept, since identities can repeat between scopes.
const OBJECTS_PER_KEY: usize = 4;
/// With how many others that have something in common a site is compared.
const PARTNERS: usize = 24;
/// By how many of its distinctive values an entity is looked for at other sites.
const TELLING_VALUES: usize = 6;

/// The [`containment`] of members that joins two sites which agree on some entities.
const OVERLAP_WITH_EVIDENCE: f64 = 0.5;
/// That which joins the outermost sites of two reads that have only their name in common.
const OVERLAP_OF_READS: f64 = 0.4;
/// That which joins any other two that have only their name in common.
const OVERLAP_BY_NAME: f64 = 0.7;

/// What the entities that two sites both have say of the sites.
enum Evidence {
    Same,
    Different,
    None,
}

/// Some objects of a site, by their identity.
type Sample<'s> = Map<Name, Vec<&'s Json>>;

/// The sites of each kind, in their order.
pub fn group(sites: &[Site]) -> Vec<Vec<SiteId>> {
    let samples: Vec<Sample<'_>> = sites.iter().map(sample).collect();
    let mut sets = DisjointSets::new(sites.len());
    for (left, right) in candidate_pairs(sites, &samples) {
        if sets.root(left) != sets.root(right)
            && are_alike(&sites[left], &sites[right], &samples[left], &samples[right])
        {
            sets.join(left, right);
        }
    }
    join_same_members(sites, &mut sets);
    join_stubs(sites, &mut sets);

    let mut clusters: Map<SiteId, Vec<SiteId>> = Map::default();
    for id in 0..sites.len() {
        clusters.entry(sets.root(id)).or_default().push(id);
    }
    clusters.into_values().collect()
}

/// Joins the sites that are the same member of the same kind, such as the `author` of a book wherever books are shown.
fn join_same_members(sites: &[Site], sets: &mut DisjointSets) {
    let mut first_at_place = Map::default();
    // Parents come first, so they are joined before their members are looked at.
    for (id, site) in sites.iter().enumerate() {
        let Some(parent) = site.parent else {
            continue;
        };
        let member = &site.path.0[sites[parent].path.0.len()..];
        let place = (sets.root(parent), member, &site.type_name);
        let first = *first_at_place.entry(place).or_insert(id);
        sets.join(first, id);
    }
}

/// A site that shows next to nothing joins the one kind that has its name. Joining several would make them one.
fn join_stubs(sites: &[Site], sets: &mut DisjointSets) {
    let mut by_noun = full_sites_by_noun(sites);
    let (stubs, full): (Vec<SiteId>, Vec<SiteId>) =
        (0..sites.len()).partition(|&id| is_stub(&sites[id]));
    let full_roots: Set<SiteId> = full.into_iter().map(|id| sets.root(id)).collect();
    let loose_stubs: Vec<SiteId> = stubs
        .into_iter()
        .filter(|&id| !full_roots.contains(&sets.root(id)))
        .collect();
    for id in loose_stubs {
        let stub = &sites[id];
        let fits = |&other: &SiteId| {
            stub.objects.is_empty()
                || sites[other].objects.is_empty()
                || sites[other].members.contains(&stub.identity)
        };
        // With no object to check it against, only the likeliest noun is trusted.
        let trusted_nouns = if stub.objects.is_empty() { 1 } else { 2 };
        let nouns = stub.nouns.iter().take(trusted_nouns);
        let same_name = nouns
            .filter_map(|noun| by_noun.get(noun.as_str()).copied())
            .find(fits);
        if let Some(other) = same_name {
            // An earlier stub of its set may have taken it to a kind already.
            if !full_roots.contains(&sets.root(id)) {
                sets.join(other, id);
            }
        } else if stub.parent.is_none()
            && let Some(noun) = stub.nouns.first()
        {
            by_noun.insert(noun, id);
        }
    }
}

/// For each noun, the first outermost site of that name that is no stub. Reads come before writes.
fn full_sites_by_noun(sites: &[Site]) -> Map<&str, SiteId> {
    let mut by_noun = Map::default();
    for is_read in [true, false] {
        for (id, site) in sites.iter().enumerate() {
            if site.parent.is_some() || is_stub(site) || site.is_read != is_read {
                continue;
            }
            if let Some(noun) = site.nouns.first() {
                by_noun.entry(noun.as_str()).or_insert(id);
            }
        }
    }
    by_noun
}

fn is_stub(site: &Site) -> bool {
    site.members.len() <= 1
}

fn is_outermost_read(site: &Site) -> bool {
    site.is_read && site.parent.is_none()
}

fn sample(site: &Site) -> Sample<'_> {
    let mut sample = Sample::default();
    for (_, object) in &site.objects {
        let Some(key) = site.identity.get(object).and_then(Json::to_key) else {
            continue;
        };
        let objects = sample.entry(key).or_default();
        if objects.len() < OBJECTS_PER_KEY && !objects.contains(&object) {
            objects.push(object);
        }
    }
    sample
}

/// The sites that have a name, a shape or an entity in common.
fn candidate_pairs(sites: &[Site], samples: &[Sample<'_>]) -> Set<(SiteId, SiteId)> {
    let mut by_feature: Map<String, Vec<SiteId>> = Map::default();
    let mut pairs = Set::default();
    for (id, site) in sites.iter().enumerate() {
        for feature in features(site, &samples[id]) {
            let earlier = by_feature.entry(feature).or_default();
            pairs.extend(earlier.iter().map(|&other| (other, id)));
            if earlier.len() < PARTNERS {
                earlier.push(id);
            }
        }
    }
    pairs
}

/// Texts that another site of the same kind is likely to have too.
fn features(site: &Site, sample: &Sample<'_>) -> Set<String> {
    let mut features: Set<String> = site.nouns.iter().cloned().collect();
    let mut members: Vec<_> = site.members.iter().map(Path::pointer).collect();
    members.sort_unstable();
    features.insert(members.concat());
    for (key, objects) in sample.iter().take(COMPARED) {
        if is_random(key) {
            features.insert(key.to_string());
        }
        let telling = leaves(objects[0])
            .into_iter()
            .filter(|(_, value)| value.is_scalar() && is_distinctive(value));
        for (_, value) in telling.take(TELLING_VALUES) {
            features.insert(format!("{key} {}", value.serialize()));
        }
    }
    features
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
    if left.identity != right.identity {
        return is_identity_moved(left, right, left_sample, right_sample);
    }
    if is_stub(left) || is_stub(right) {
        return false;
    }
    let overlap = containment(&left.members, &right.members);
    let are_reads = is_outermost_read(left) && is_outermost_read(right);
    let share_noun = has_main_noun_of(left, right) || has_main_noun_of(right, left);
    match evidence(left_sample, right_sample, &left.identity) {
        Evidence::Same => {
            // What is drawn at random names one entity, however little of it a reference shows.
            let is_nested = left.parent.is_some() || right.parent.is_some();
            let is_reference = is_nested
                && left_sample
                    .keys()
                    .any(|key| is_random(key) && right_sample.contains_key(key));
            is_reference || overlap >= OVERLAP_WITH_EVIDENCE || (share_noun && are_reads)
        }
        Evidence::Different => false,
        Evidence::None if left.nouns.first() == right.nouns.first() => {
            let least = if are_reads {
                OVERLAP_OF_READS
            } else {
                OVERLAP_BY_NAME
            };
            overlap >= least
        }
        // Parent and child, as in `/posts/7/comments`, share a noun and often most of their members.
        Evidence::None => {
            (!left.is_read || !right.is_read) && share_noun && left.members == right.members
        }
    }
}

fn has_main_noun_of(site: &Site, other: &Site) -> bool {
    other
        .nouns
        .first()
        .is_some_and(|noun| site.nouns.contains(noun))
}

/// Whether two reads show the same entities with their identities in different places, as a list of search hits and the
/// documents themselves may.
fn is_identity_moved(
    left: &Site,
    right: &Site,
    left_sample: &Sample<'_>,
    right_sample: &Sample<'_>,
) -> bool {
    let shared: Vec<&Name> = left_sample
        .keys()
        .filter(|key| right_sample.contains_key(*key))
        .collect();
    // Any two kinds may have small numbers in common.
    let share_telling_keys =
        !shared.is_empty() && shared.iter().all(|key| key.parse::<u32>().is_err());
    is_outermost_read(left)
        && is_outermost_read(right)
        && share_telling_keys
        && left.nouns.first() == right.nouns.first()
        && left.rank.is_certain() == right.rank.is_certain()
}

fn evidence(left: &Sample<'_>, right: &Sample<'_>, identity: &Path) -> Evidence {
    let common = [common_values(left), common_values(right)];
    let is_telling = |path: &Path, value: &Json| {
        let leaf = (path.clone(), value.serialize());
        common.iter().all(|values| !values.contains(&leaf))
    };
    let mut agreeing = 0;
    let mut disagreeing = 0;
    let shared = left
        .iter()
        .filter_map(|(key, objects)| Some((objects, right.get(key)?)));
    for (lefts, rights) in shared.take(COMPARED) {
        let mut verdicts = Vec::new();
        for left in lefts {
            verdicts.extend(
                rights
                    .iter()
                    .filter_map(|right| agree_in(left, right, identity, &is_telling)),
            );
        }
        if verdicts.contains(&true) {
            agreeing += 1;
        } else if !verdicts.is_empty() {
            disagreeing += 1;
        }
    }
    match (agreeing, disagreeing) {
        // One disagreement proves nothing: a write's answer differs from what was read before it.
        (0, 0 | 1) => Evidence::None,
        _ if agreeing >= disagreeing => Evidence::Same,
        _ => Evidence::Different,
    }
}

/// The values that several entities of a site have in one place, such as the name of their author.
fn common_values(sample: &Sample<'_>) -> Set<(Path, String)> {
    let mut seen = Set::default();
    let mut common = Set::default();
    for objects in sample.values().take(COMPARED) {
        for (path, value) in leaves(objects[0]) {
            if is_distinctive(value)
                && let Some(repeated) = seen.replace((path, value.serialize()))
            {
                common.insert(repeated);
            }
        }
    }
    common
}

/// Whether two objects of one identity are one entity. `None` if they have nothing telling in common.
pub fn agree(left: &Json, right: &Json, identity: &Path) -> Option<bool> {
    agree_in(left, right, identity, &|_, _| true)
}

/// The same, where only a value that `is_telling` can show that they are.
fn agree_in(
    left: &Json,
    right: &Json,
    identity: &Path,
    is_telling: &dyn Fn(&Path, &Json) -> bool,
) -> Option<bool> {
    // Entities of any kind may have the same author.
    let is_in_other_entity = |path: &Path| {
        !identity.starts_with(&path.parent()) && path.parent().then("id").get(left).is_some()
    };
    let mut same = 0;
    let mut has_telling = false;
    let mut different = 0;
    for (path, value) in leaves(left) {
        let Some(other) = path.get(right) else {
            continue;
        };
        if other == value {
            let is_plain_identity = path == *identity && !value.as_str().is_some_and(is_random);
            if !is_in_other_entity(&path) && is_distinctive(value) && !is_plain_identity {
                same += 1;
                has_telling = has_telling || is_telling(&path, value);
            }
        } else if other.is_scalar() && value.is_scalar() {
            different += 1;
        }
    }
    if same < different {
        Some(false)
    } else {
        has_telling.then_some(true)
    }
}

/// A union-find in which each set is named by its least member.
struct DisjointSets {
    parents: Vec<usize>,
}

impl DisjointSets {
    fn new(count: usize) -> Self {
        Self {
            parents: (0..count).collect(),
        }
    }

    fn root(&self, mut member: usize) -> usize {
        while self.parents[member] != member {
            member = self.parents[member];
        }
        member
    }

    fn join(&mut self, left: usize, right: usize) {
        let left = self.root(left);
        let right = self.root(right);
        self.parents[left.max(right)] = left.min(right);
    }
}
