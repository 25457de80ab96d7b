//! Takes an operation and its outermost sites, and says what it is about: the entities at some of them, or one document.

use super::Subject;
use super::sites::{Site, SiteId};
use crate::names::{WRAPPER, Words};
use crate::prelude::*;
use crate::query::is_cache_buster;
use crate::store::KindId;
use crate::visit::verbs::Verb;
use crate::visit::{OperationId, StepId, Visit, argument_leaves};

/// Lists under these names go with the subject, and are not it.
pub const ASIDE: Words = Words(&["included", "linked", "facets", "errors", "warnings"]);

/// How likely a site is to be what its operation is about. An earlier field outweighs all later ones.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Prominence {
    has_objects: bool,
    is_not_aside: bool,
    /// Its path gives it no other name than its operation does.
    is_named_as_operation: bool,
    answers: usize,
    objects: usize,
    members: usize,
}

fn prominence(site: &Site) -> Prominence {
    let path = &site.path.0;
    let is_only_wrapped = path
        .iter()
        .all(|step| &**step == EACH || WRAPPER.spell(step));
    let steps: Set<StepId> = site.objects.iter().map(|(step, _)| *step).collect();
    Prominence {
        has_objects: !site.objects.is_empty(),
        is_not_aside: !path.iter().any(|step| ASIDE.spell(step)),
        is_named_as_operation: is_only_wrapped || site.nouns.len() == 1,
        answers: steps.len(),
        objects: site.objects.len(),
        members: site.members.len(),
    }
}

/// The first of the most prominent candidates, with those that are other forms of it.
pub fn choose_subject(
    sites: &[Site],
    candidates: &[SiteId],
    kinds: &Map<SiteId, KindId>,
) -> Option<Subject> {
    let main = *candidates
        .iter()
        .rev()
        .max_by_key(|&&id| prominence(&sites[id]))?;
    let kind = kinds[&main];
    let mut forms = vec![&sites[main]];
    for &id in candidates {
        if id != main && kinds[&id] == kind && is_other_form(&sites[id], &sites[main]) {
            forms.push(&sites[id]);
        }
    }
    Some(Subject {
        kind,
        is_list: forms.iter().any(|site| site.is_list()),
        paths: distinct(forms.iter().map(|site| site.path.clone())),
        views: Vec::new(),
    })
}

/// Whether a site repeats the main one, as `nodes` does `edges`, or is only in answers that lack it.
fn is_other_form(site: &Site, main: &Site) -> bool {
    let is_repeat = site.objects.len() == main.objects.len() || site.path.last_name() == "nodes";
    let has_main = |step: &StepId| {
        main.objects
            .binary_search_by_key(step, |(step, _)| *step)
            .is_ok()
    };
    is_repeat || !site.objects.iter().any(|(step, _)| has_main(step))
}

/// A read whose JSON depends on nothing but its slots, at least in some calls.
pub fn is_document(visit: &Visit, id: OperationId) -> bool {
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
    let is_extra = |path: &Path| {
        operation.slots.iter().all(|(_, slot)| slot != path)
            && !operation.shaping.contains(path)
            && !is_cache_buster(path.last())
    };
    let mut calls = Vec::new();
    for (step_id, step) in visit.successes_of(id) {
        let mut extras = argument_leaves(&step.call.arguments);
        extras.retain(|(path, _)| is_extra(path));
        calls.push((step_id, extras));
    }
    let are_alike = sole(calls.iter().map(|(_, extras)| extras)).is_some();
    if !are_alike {
        calls.retain(|(_, extras)| extras.is_empty() && !operation.slots.is_empty());
    }
    calls.into_iter().map(|(step, _)| step).collect()
}
