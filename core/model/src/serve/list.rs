//! Drafts the answer to a call that lists entities or counts them.
//!
//! The call's parameters become a query, which is run on the store. The page is a guess if the store may lack some of
//! its entities, or if another reading of the parameters would give another.

use afterwire_api::conventions::Protocol;

use super::{Draft, STALE, Task};
use crate::field::Field;
use crate::names::Words;
use crate::plans::List;
use crate::prelude::*;
use crate::query::cursors::Cursors;
use crate::query::dialect::{Dialect, Source};
use crate::query::extent::USUAL_PAGE_SIZES;
use crate::query::filter::{Filter, Operand, Operator, Test};
use crate::query::order::Basis;
use crate::query::terms::{self, Term};
use crate::query::{Page, Query};
use crate::schema::Kind;
use crate::store::{Entity, KindId, Store};
use crate::template::Node;
use crate::template::context::Context;
use crate::values::clock::Clock;
use crate::writes::conversion::flag;

/// The longest page that applications usually allow.
const USUAL_LONGEST_PAGE: usize = 100;
/// Past this many entities of an unwritten kind, a rival that only sorts otherwise is taken to give the same order.
const RESORTED_ENTITIES: usize = 5000;
/// How many entities show whether a field is numeric.
const TYPE_SAMPLES: usize = 200;
/// How many of the leading sort keys are searched for one that is a field.
const LEADING_SORT_KEYS: usize = 2;
/// What regular expressions and search languages give a meaning.
const SEARCH_MARKS: [char; 8] = ['^', '$', '|', '*', '"', '(', '[', '\\'];
const SEARCH_OPERATORS: Words = Words(&["and", "or", "not"]);

impl<'t> Task<'t> {
    pub(super) fn list<'s>(&mut self, list: &List, store: &'s Store, cursors: &Cursors) -> Draft<'s>
    where
        't: 's,
    {
        if let Some(draft) = self.missing_parent(list.kind, store) {
            return draft;
        }
        let kind = list.kind;
        let catalog = &self.knowledge.schema.kinds[kind].catalog;
        let source = Source {
            kind,
            catalog,
            store,
            cursors,
        };
        let terms = terms::read(&self.call.arguments, catalog, &self.operation.shaping);
        let (dialect, rivals) = self.dialect(list, &terms, source);
        let (query, is_understood) = dialect.read(&terms, source);
        let mut page = query.run(kind, store);
        if !is_understood || page.is_adrift {
            self.doubt(
                "unknown-query",
                "no recording shows what a parameter does with such a value",
            );
        }
        if list.learned.is_shaky {
            self.doubt(
                "unknown-query",
                "some recorded answers of this list follow no rule that was found",
            );
        }
        let named = named_entities(
            &query.filter,
            &self.knowledge.schema.kinds[kind],
            kind,
            store,
        );
        if named.is_some() {
            self.check_order(list, &query, &page, store);
        } else {
            self.check_extent(list, &query, &mut page, store);
        }
        self.check_length(list, &page);
        self.check_operands(&query.filter, kind, store);
        self.check_notation();
        if rests_on_doubt(&query, named.as_ref(), &page, kind, store) {
            self.doubt("stale", STALE);
        }
        let is_contested = |rival| {
            disagrees(
                &dialect.with(rival),
                &terms,
                source,
                &query,
                &page,
                list.is_tally,
            )
        };
        if self.cause.is_none() && rivals.iter().any(is_contested) {
            self.doubt(
                "unknown-query",
                "the recordings leave open what these parameters do here",
            );
        }

        let shows_empty = list.shows_empty || self.plan.missed.is_empty();
        if page.total() == 0 && !shows_empty {
            return self.missing(&[], store);
        }
        let rows = if list.is_tally {
            Vec::new()
        } else {
            page.rows(kind, store)
        };
        Draft::Success(Context {
            page: Some(page),
            ..self.context(store).with_rows(kind, rows)
        })
    }

    /// Counts in the entities that a recorded total has and no page showed, and doubts a list that may lack some.
    fn check_extent(&mut self, list: &List, query: &Query, page: &mut Page, store: &Store) {
        let extent = &self.knowledge.plans.extents[list.kind];
        let references = &self.knowledge.writes.effects.references;
        if extent.covers(&query.filter, list.kind, store, references) {
            self.check_order(list, query, page, store);
            return;
        }
        let unseen = extent.unseen(&query.filter);
        page.unseen = unseen.unwrap_or(0);
        let is_known = if list.is_tally {
            // Unseen entities can be counted, but not summed.
            unseen.is_some() && !self.plan.success.as_ref().is_some_and(Node::has_aggregate)
        } else {
            !store.notes.written.contains(&list.kind) && extent.leads(query, page)
        };
        if !is_known {
            self.doubt(
                "unknown-data",
                "no recording shows all the entities that this list may have",
            );
        }
    }

    /// Doubts a list in order of age, if it has several preexisting entities whose ages nothing shows.
    fn check_order(&mut self, list: &List, query: &Query, page: &Page, store: &Store) {
        let is_order_known = list.is_tally
            || list.is_dated
            || store.notes.is_complete
            || !query.order.is_by_age()
            || self.knowledge.plans.extents[list.kind].shows_order(query);
        let mut preexisting =
            matching_entities(page, list.kind, store).filter(|entity| entity.born == 0);
        if !is_order_known && preexisting.nth(1).is_some() {
            self.doubt(
                "unknown-data",
                "no recording shows the order of these entities",
            );
        }
    }

    /// A page that is longer than any recorded one may be cut where applications usually cut.
    fn check_length(&mut self, list: &List, page: &Page) {
        let is_past = |size: usize| list.longest <= size && size < page.count;
        let may_be_cut = match page.limit {
            None => USUAL_PAGE_SIZES.into_iter().any(is_past),
            Some(_) => list.learned.dialect.most.is_none() && is_past(USUAL_LONGEST_PAGE),
        };
        if may_be_cut || (page.limit == Some(0) && !list.is_tally) {
            self.doubt(
                "unknown-query",
                "no recorded page of this list is of that length",
            );
        }
        let (has_seen_next, has_seen_previous) = list.has_seen;
        if (page.has_next() && !has_seen_next) || (page.offset > 0 && !has_seen_previous) {
            self.doubt(
                "unknown-query",
                "no recording shows how this list leads to its other pages",
            );
        }
    }

    /// Doubts a filter such as `year=latest`. The application may give the word a meaning, or turn it down.
    fn check_operands(&mut self, filter: &Filter, kind: KindId, store: &Store) {
        let tests = filter.tests();
        if tests
            .iter()
            .any(|test| compares_number_with_word(test, kind, store))
        {
            self.doubt(
                "unknown-query",
                "a number is compared with something that is none",
            );
        }
        if tests.iter().any(|test| may_have_search_syntax(test)) {
            self.doubt("unknown-query", "a searched text may have operators in it");
        }
        let has_enums = self.operation.protocol == Protocol::GraphQl;
        if has_enums
            && tests
                .iter()
                .any(|test| names_unknown_choice(test, kind, store))
        {
            self.doubt(
                "unknown-query",
                "no entity has this choice, which may not exist",
            );
        }
    }
}

/// Whether a test holds a field whose values are numbers, and not times, against a word.
fn compares_number_with_word(test: &Test, kind: KindId, store: &Store) -> bool {
    let [field] = &test.comparison.fields[..] else {
        return false;
    };
    let samples = store.entities(kind).values().take(TYPE_SAMPLES);
    let values: Vec<Json> = samples
        .filter_map(|entity| field.get(&entity.fields, store))
        .flat_map(|value| value.items().to_vec())
        .filter(|value| !value.is_null())
        .collect();
    let is_numeric = !values.is_empty() && values.iter().all(|value| value.as_f64().is_some());
    is_numeric
        && test.comparison.operator != Operator::IsEmpty
        && test.operands.iter().any(is_word)
        && Clock::of(&values[0]).is_none()
}

/// Whether the text of a search may mean more than its letters, as `^Bal`, `"clay pot"` and `hose OR clay` do.
fn may_have_search_syntax(test: &Test) -> bool {
    let is_search = matches!(
        test.comparison.operator,
        Operator::Contains | Operator::Words | Operator::Prefixes
    );
    let has_syntax = |operand: &Operand| {
        let mut words = operand.text.split(' ');
        operand.text.contains(SEARCH_MARKS) || words.any(|word| SEARCH_OPERATORS.spell(word))
    };
    is_search && test.operands.iter().any(has_syntax)
}

/// Whether a field has only values in capitals, as an enum does, and is compared with one that no entity has.
fn names_unknown_choice(test: &Test, kind: KindId, store: &Store) -> bool {
    let [field] = &test.comparison.fields[..] else {
        return false;
    };
    let samples = store.entities(kind).values().take(TYPE_SAMPLES);
    let values: Vec<Json> = samples
        .filter_map(|entity| field.get(&entity.fields, store))
        .collect();
    let choices: Set<&str> = values.iter().filter_map(Json::as_str).collect();
    let is_capitals = |choice: &&str| {
        choice
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    };
    let is_enum = !choices.is_empty() && choices.iter().all(is_capitals);
    let is_unknown = |operand: &Operand| !choices.contains(operand.text.as_str());
    is_enum && test.comparison.operator == Operator::Equal && test.operands.iter().any(is_unknown)
}

/// Whether an operand is neither a number, `null` nor a boolean.
fn is_word(operand: &Operand) -> bool {
    operand.number.is_none() && operand.text != "null" && flag(&operand.text).is_none()
}

/// The entities that match, on this page or another.
fn matching_entities<'s>(
    page: &'s Page,
    kind: KindId,
    store: &'s Store,
) -> impl Iterator<Item = &'s Entity> {
    let entities = store.entities(kind);
    page.matching
        .iter()
        .filter_map(|&position| entities.get_index(position))
        .map(|(_, entity)| entity)
}

fn tested_fields(filter: &Filter) -> impl Iterator<Item = &Field> {
    filter
        .tests()
        .into_iter()
        .flat_map(|test| &test.comparison.fields)
}

/// A condition that lists identities, and the keys in it.
struct Named<'f> {
    condition: &'f Filter,
    keys: Set<&'f str>,
}

/// The entities that a filter asks for by their identities, if each is known or was deleted. No other can then match.
fn named_entities<'f>(
    filter: &'f Filter,
    definition: &Kind,
    kind: KindId,
    store: &Store,
) -> Option<Named<'f>> {
    let identity = Field::at(
        definition
            .identity
            .as_ref()
            .filter(|_| definition.key_slots.is_empty())?,
    );
    filter.conjuncts().into_iter().find_map(|condition| {
        let Filter::Test(Test {
            comparison,
            operands,
        }) = condition
        else {
            return None;
        };
        let lists_identities = comparison.operator == Operator::Equal
            && !comparison.is_negated
            && comparison.fields[0] == identity;
        let keys: Set<&str> = operands
            .iter()
            .map(|operand| operand.text.as_str())
            .collect();
        let is_known =
            |key: &&str| store.get(kind, key).is_some() || store.is_gone(kind, &(*key).into());
        (lists_identities && !keys.is_empty() && keys.iter().all(is_known))
            .then_some(Named { condition, keys })
    })
}

/// Whether a guess decides which entities match, or their order.
fn rests_on_doubt(
    query: &Query,
    named: Option<&Named<'_>>,
    page: &Page,
    kind: KindId,
    store: &Store,
) -> bool {
    store.doubts_of(kind).any(Path::is_root)
        || is_match_in_doubt(&query.filter, named, kind, store)
        || is_order_in_doubt(query, page, kind, store)
}

/// Whether some entity passes all the conditions that can be decided, while it or another condition rests on a guess.
fn is_match_in_doubt(
    filter: &Filter,
    named: Option<&Named<'_>>,
    kind: KindId,
    store: &Store,
) -> bool {
    let mut conditions = filter.conjuncts();
    conditions.retain(|condition| named.is_none_or(|named| named.condition != *condition));
    let follows_links = tested_fields(filter).any(|field| !field.is_direct());
    let may_affect_any = follows_links || store.doubts_of(kind).next().is_some();
    for (key, entity) in store.entities(kind) {
        let is_other = named.is_some_and(|named| !named.keys.contains(&**key));
        if is_other || (!may_affect_any && entity.doubts.is_empty()) {
            continue;
        }
        let (doubted, sure): (Vec<&Filter>, Vec<&Filter>) =
            conditions.iter().partition(|condition| {
                tested_fields(condition).any(|field| field.is_in_doubt(kind, entity, store))
            });
        let has_guess = !doubted.is_empty() || entity.doubts.iter().any(Path::is_root);
        if has_guess
            && sure
                .iter()
                .all(|condition| condition.admits(&entity.fields, store))
        {
            return true;
        }
    }
    false
}

/// Whether the entities are sorted by a guessed value, or by a recorded order that a write may have upset.
fn is_order_in_doubt(query: &Query, page: &Page, kind: KindId, store: &Store) -> bool {
    let mut bases = query
        .order
        .keys
        .iter()
        .map(|key| &key.basis)
        .take(LEADING_SORT_KEYS)
        .peekable();
    if matches!(bases.peek(), Some(Basis::Recorded(_))) && store.notes.written.contains(&kind) {
        return true;
    }
    for basis in bases {
        if let Basis::Field(field) = basis {
            let mut matching = matching_entities(page, kind, store);
            return page.matching.len() > 1
                && matching.any(|entity| field.is_in_doubt(kind, entity, store));
        }
    }
    false
}

/// Whether a rival dialect gives another page.
fn disagrees(
    rival: &Dialect,
    terms: &Term,
    source: Source<'_>,
    query: &Query,
    page: &Page,
    is_tally: bool,
) -> bool {
    let (other, _) = rival.read(terms, source);
    let is_same_order = is_tally
        || other.order == query.order
        || (query.order.is_by_age() && other.order.keys.first() == query.order.keys.first());
    let is_too_long_to_sort = !source.store.notes.written.contains(&source.kind)
        && page.matching.len() > RESORTED_ENTITIES;
    let matching = if other.filter == query.filter && (is_same_order || is_too_long_to_sort) {
        page.matching.clone()
    } else {
        other.select(source.kind, source.store)
    };
    let other_page = other.window.cut(matching, source.kind, source.store);
    other_page.matching.len() != page.matching.len()
        || (!is_tally && other_page.positions() != page.positions())
}
