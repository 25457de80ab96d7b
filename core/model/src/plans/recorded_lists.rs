//! Reads the recorded calls of a list.
//!
//! Steps go in. Out comes what a dialect is learned from: a [`RecordedList`] for each, [`ListFacts`] about them all, and the
//! entities that their cursors point at.

use afterwire_api::conventions::Request;

use super::{Sources, list_place};
use crate::field::Field;
use crate::names::MODIFIED;
use crate::prelude::*;
use crate::query::cursors::Cursors;
use crate::query::filter::{Comparison, Operator, Test};
use crate::query::learn::{ListFacts, RecordedList};
use crate::query::order::SORTING;
use crate::query::{is_paging, terms};
use crate::schema::Subject;
use crate::store::KindId;
use crate::template::hints::Hints;
use crate::template::reply;
use crate::values::{leaves, placed_scalars};
use crate::visit::verbs::Verb;
use crate::visit::{Step, StepId, argument_leaves};
use crate::writes::rules::{GeneratedField, Rule};

/// A call with more parameters teaches nothing of any one.
const MOST_PARAMETERS: usize = 40;
/// How many calls back the answer that gave a cursor is looked for.
const CURSOR_REACH: usize = 6;
/// A shorter text in a paging parameter is more likely a page number than a cursor.
const SHORTEST_CURSOR: usize = 4;

/// A scalar of an answer outside its entities, with what its name suggests.
struct Figure {
    hints: Hints,
    value: Json,
}

/// What a call asked for and got. `None` if nothing can be learned from it, as when some of its items have no key.
pub(super) fn read(sources: Sources<'_>, id: StepId, subject: &Subject) -> Option<RecordedList> {
    let step = &sources.visit.steps[id];
    let result = step.result()?;
    let observations = sources.census.observations.subjects_at(id);
    let keys: Vec<Name> = observations
        .map(|observation| observation.key.clone())
        .collect();
    let shown = subject
        .paths
        .iter()
        .map(|path| count_objects(path, result))
        .max()?;
    let selection = step.call.selection.as_deref();
    let asks_for_entities = subject
        .paths
        .iter()
        .any(|path| is_selected(path, selection));
    if !asks_for_entities || shown != keys.len() {
        return None;
    }

    let catalog = &sources.schema.kinds[subject.kind].catalog;
    let shaping = &sources.visit.operation_of(id).shaping;
    let terms = terms::read(&step.call.arguments, catalog, shaping);
    if terms.parameters().len() > MOST_PARAMETERS {
        return None;
    }
    let figures = figures(step, subject);
    let signs_of_more = figures.iter().filter(|figure| figure.hints.is_more());
    Some(RecordedList {
        step: id,
        terms,
        total: stated_total(step, &figures, keys.len()),
        has_more: signs_of_more.map(|figure| !figure.value.is_blank()).max(),
        keys,
        store: sources.simulation.stores[id].clone()?,
    })
}

fn count_objects(path: &Path, result: &Json) -> usize {
    let values = path.get_all(result);
    values
        .iter()
        .filter(|value| value.as_object().is_some())
        .count()
}

/// Whether a call's selection reaches `path`. A call without one asks for everything.
fn is_selected(path: &Path, selection: Option<&Selection>) -> bool {
    let Some(mut selection) = selection else {
        return true;
    };
    for step in path.0.iter().filter(|step| &***step != EACH) {
        match selection.named.get(step) {
            Some(inner) => selection = inner,
            None => return false,
        }
    }
    true
}

fn figures(step: &Step, subject: &Subject) -> Vec<Figure> {
    let mut answer = reply::to_value(&step.response);
    for path in &subject.paths {
        let list = list_place(path);
        let holds_entities = list
            .get(&answer)
            .is_some_and(|rows| rows.as_list().is_some() || !path.is_repeated());
        if holds_entities {
            answer = list.put(&answer, None);
        }
    }
    leaves(&answer)
        .into_iter()
        .filter(|(_, value)| value.is_scalar())
        .map(|(path, value)| Figure {
            hints: Hints::of(&path),
            value: value.clone(),
        })
        .collect()
}

/// The whole numbers among the figures whose names pass `is_wanted`.
fn counts(figures: &[Figure], is_wanted: impl Fn(&Hints) -> bool) -> Vec<usize> {
    let wanted = figures.iter().filter(|figure| is_wanted(&figure.hints));
    wanted
        .filter_map(|figure| usize::try_from(figure.value.to_integer()?).ok())
        .collect()
}

/// How many entities match in all, if an answer that shows `shown` of them says so.
fn stated_total(step: &Step, figures: &[Figure], shown: usize) -> Option<usize> {
    let range = step.response.header("content-range");
    let in_range = range.and_then(|range| range.rsplit('/').next()?.parse().ok());
    // Beside `total`, `total_comments` is of something else.
    let totals = if figures.iter().any(|figure| figure.hints.is_bare_total()) {
        counts(figures, |hints| hints.is_bare_total())
    } else {
        counts(figures, |hints| hints.is_total())
    };
    // A figure above the page's length beats one that equals it. Of several, the least is the one under the filter.
    let above_page = totals.iter().copied().filter(|&total| total > shown).min();
    let same_as_page = totals.iter().copied().max().filter(|&total| total == shown);
    let total = in_range.or(above_page).or(same_as_page)?;
    // A `count` that is no more than the page's length may be just that length.
    let is_total = total > shown || figures.iter().any(|figure| figure.hints.is_surely_total());
    is_total.then_some(total)
}

/// What all the calls of a list show of its default order, its page size and its soft deletes.
pub(super) fn facts(sources: Sources<'_>, kind: KindId, calls: &[RecordedList]) -> ListFacts {
    let mut unsorted: Vec<&RecordedList> = calls
        .iter()
        .filter(|call| !has_parameter(call, |name| SORTING.are_in(name)))
        .collect();
    // The calls with the fewest filters show most of the order, so they go first.
    unsorted.sort_by_key(|call| {
        let parameters = call.terms.parameters();
        parameters
            .iter()
            .filter(|parameter| !is_paging(&parameter.signature))
            .count()
    });
    let order = unsorted.iter().flat_map(|call| call.keys.iter().cloned());

    let unlimited: Vec<&RecordedList> = calls
        .iter()
        .filter(|call| !has_parameter(call, is_page_size))
        .collect();
    let longest_unlimited = unlimited.iter().map(|call| call.keys.len()).max();
    let longest = calls.iter().map(|call| call.keys.len()).max();
    let lengths = [longest_unlimited, longest].into_iter().flatten();
    ListFacts {
        order: Rc::new(order.collect()),
        counts: distinct(lengths.filter(|&length| length > 0)),
        stated_limit: unlimited
            .iter()
            .find_map(|call| stated_limit(sources, call)),
        soft_deletes: soft_deletes(sources, kind),
    }
}

fn has_parameter(call: &RecordedList, is_wanted: impl Fn(&str) -> bool) -> bool {
    let parameters = call.terms.parameters();
    parameters
        .iter()
        .any(|parameter| is_wanted(parameter.steps.last().map_or("", |name| name)))
}

fn is_page_size(name: &str) -> bool {
    Hints::of(&Path::new([name])).is_size() || name == "first"
}

/// The page size that an answer states, unless the figure may be only the number of entities in it.
fn stated_limit(sources: Sources<'_>, call: &RecordedList) -> Option<usize> {
    let step = &sources.visit.steps[call.step];
    let figures = figures(step, &sources.schema.subjects[&step.operation]);
    let size = counts(&figures, |hints| hints.is_size())
        .into_iter()
        .max()?;
    let shown = call.keys.len();
    let is_cut_there = size == shown && call.total > Some(size);
    (size > shown || is_cut_there).then_some(size)
}

/// The tests that tell an entity which a delete has only marked from the others.
fn soft_deletes(sources: Sources<'_>, kind: KindId) -> Vec<Test> {
    let deletes = sources.writes.operations.iter().filter(|(id, write)| {
        write.kind == kind && sources.visit.operations[**id].verb == Verb::Delete
    });
    let marks = deletes
        .filter_map(|(_, write)| write.update.as_ref())
        .flat_map(|recipe| &recipe.generated_fields);
    marks.filter_map(unmarked_test).collect()
}

/// The test that an entity passes until a delete sets this field: `state != "deleted"`, or `deleted_at` is empty.
fn unmarked_test(mark: &GeneratedField) -> Option<Test> {
    let field = Field::at(&mark.field);
    match &mark.rule {
        Rule::Constant(Some(value)) if value.is_scalar() => {
            let differs = Comparison {
                is_negated: true,
                ..Comparison::new(&field, Operator::Equal)
            };
            Some(differs.with(value))
        }
        Rule::Now(_) if !MODIFIED.are_in(mark.field.last()) => {
            Some(Comparison::new(&field, Operator::IsEmpty).with(&true.into()))
        }
        _ => None,
    }
}

/// Notes the entity that each recorded cursor points at.
pub(super) fn note_cursors(
    sources: Sources<'_>,
    calls: &[RecordedList],
    kind: KindId,
    cursors: &mut Cursors,
) {
    for (index, call) in calls.iter().enumerate() {
        let recent = &calls[index.saturating_sub(CURSOR_REACH)..index];
        for cursor in paging_texts(&sources.visit.steps[call.step]) {
            if cursor.len() < SHORTEST_CURSOR || call.store.get(kind, &cursor).is_some() {
                continue;
            }
            let key = recent
                .iter()
                .rev()
                .find_map(|earlier| cursor_target(sources, earlier, &cursor));
            if let Some(key) = key {
                cursors.remember(cursor, key.clone());
            }
        }
    }
}

/// The texts that a call sends in its paging parameters.
fn paging_texts(step: &Step) -> Vec<Name> {
    argument_leaves(&step.call.arguments)
        .into_iter()
        .filter(|(path, _)| is_paging(path.last()))
        .filter_map(|(_, value)| value.as_str())
        .map(Name::from)
        .collect()
}

/// The entity that a cursor in this call's answer points at: the one that it came with, the first for a start cursor, or
/// else the last.
fn cursor_target<'c>(
    sources: Sources<'_>,
    call: &'c RecordedList,
    cursor: &Name,
) -> Option<&'c Name> {
    let answer = reply::to_value(sources.response(call.step));
    let (path, _) = placed_scalars(&answer)
        .into_iter()
        .find(|(_, value)| has_cursor(value, cursor))?;
    match path.0.iter().find_map(|step| step.parse::<usize>().ok()) {
        Some(row) => call.keys.get(row),
        None if Hints::of(&path).is_start() => call.keys.first(),
        None => call.keys.last(),
    }
}

/// Whether a value is the cursor, or a link with the cursor in its query.
fn has_cursor(value: &Json, cursor: &Name) -> bool {
    let Some(text) = value.as_str() else {
        return false;
    };
    if text == &**cursor {
        return true;
    }
    text.contains('?')
        && Request::new("GET", text)
            .query
            .iter()
            .any(|pair| pair.value == *cursor)
}
