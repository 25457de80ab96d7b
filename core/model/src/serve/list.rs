//! Calls that list entities or count them.

use super::{Draft, Task};
use crate::plans::{List, suggester};
use crate::prelude::*;
use crate::query::cursors::Cursors;
use crate::query::dialect::{Choice, Dialect, Role, Source, value_signature};
use crate::query::extent::USUAL_PAGE_SIZES;
use crate::query::filter::{Comparison, Filter, Operator, Test};
use crate::query::learn::{Suggester, Tier};
use crate::query::order::Basis;
use crate::query::terms::{self, Parameter, Term};
use crate::query::{Page, Query};
use crate::store::{KindId, Store};
use crate::template::context::Context;

/// The longest page that applications usually allow.
const USUAL_LONGEST_PAGE: usize = 100;
/// Past this many entities, a rival that would need them sorted anew is taken to differ.
const RESORTED_ENTITIES: usize = 5000;

impl<'t> Task<'t> {
    pub(super) fn list<'s>(&mut self, list: &List, store: &'s Store, cursors: &Cursors) -> Draft<'s>
    where
        't: 's,
    {
        if let Some(draft) = self.missing_parent(list.kind, store) {
            return draft;
        }
        let (kind, catalog) = (list.kind, &self.knowledge.schema.kinds[list.kind].catalog);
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
        self.check_extent(list, &query, &mut page, store);
        self.check_length(list, &page);
        self.check_operands(&query.filter, kind, store);
        if rests_on_doubt(&query, &page, kind, store) {
            self.doubt(
                "stale",
                "a write may have changed this in a way that no recording shows",
            );
        }
        if self.cause.is_none()
            && rivals.iter().any(|rival| {
                disagrees(
                    &dialect.with(rival),
                    &terms,
                    source,
                    &query,
                    &page,
                    list.is_tally,
                )
            })
        {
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

    /// The list's dialect with a role for each parameter of the call, and the rivals that bear on it.
    fn dialect<'l>(
        &mut self,
        list: &'l List,
        terms: &Term,
        source: Source<'_>,
    ) -> (Cow<'l, Dialect>, Vec<Choice>) {
        let parameters = terms.parameters();
        let is_sent = |signature: &Name| {
            parameters.iter().any(|parameter| {
                parameter.signature == *signature || value_signature(parameter) == *signature
            })
        };
        let bears = |rival: &&Choice| {
            if let Choice::Role(signature, _) = rival {
                is_sent(signature)
            } else {
                true
            }
        };
        let mut rivals = Vec::from_iter(list.learned.rivals.iter().filter(bears).cloned());
        let mut dialect = Cow::Borrowed(&list.learned.dialect);
        for parameter in &parameters {
            let mut is_proved = list.learned.is_proved(parameter);
            if dialect.role(parameter).is_none() {
                let suggester = suggester(
                    &self.knowledge.schema,
                    self.operation,
                    list.kind,
                    source.store,
                );
                let (role, others) = self.guess_role(parameter, &suggester, source);
                is_proved = others.is_some();
                rivals.extend(
                    others
                        .into_iter()
                        .flatten()
                        .map(|other| Choice::Role(parameter.signature.clone(), Some(other))),
                );
                dialect
                    .to_mut()
                    .roles
                    .insert(parameter.signature.clone(), role);
            }
            let is_special = !dialect.roles.contains_key(&value_signature(parameter))
                && Suggester::means_everything(&parameter.value)
                && matches!(dialect.role(parameter), Some(Role::Filter(_)));
            if is_special {
                dialect
                    .to_mut()
                    .roles
                    .insert(value_signature(parameter), Role::Unfiltered);
            }
            if !is_proved || is_special {
                let name = parameter
                    .steps
                    .last()
                    .filter(|_| !parameter.is_in_language)
                    .map_or(parameter.argument.last_name(), |name| name);
                self.doubt(
                    "unknown-query",
                    format!("no recording shows what the parameter `{name}` does with that value"),
                );
            }
        }
        // What a parameter does that every recorded call had shows only once it is left out.
        let is_inert = |argument: &&Path| {
            dialect.roles.get(&*Path(argument.0[1..].to_vec()).dotted()) == Some(&Role::Inert)
                && !crate::query::is_cache_buster(argument.last())
        };
        let mut constant = self
            .plan
            .recorded
            .iter()
            .filter(|(_, values)| !values.contains(&None))
            .map(|(argument, _)| argument)
            .filter(is_inert);
        if let Some(argument) =
            constant.find(|argument| argument.get(&self.call.arguments).is_none())
        {
            self.doubt(
                "unknown-query",
                format!(
                    "every recording has the parameter `{}`",
                    argument.last_name()
                ),
            );
        }
        (dialect, rivals)
    }

    /// The role that its name suggests for a parameter which no recording has. If that may be sure, also its rivals.
    ///
    /// It may be in a filter language that the application was seen to speak, where any field can be named.
    fn guess_role(
        &self,
        parameter: &Parameter,
        suggester: &Suggester<'_>,
        source: Source<'_>,
    ) -> (Role, Option<Vec<Role>>) {
        let mut roles = suggester.roles(parameter, &[&parameter.value]);
        if roles
            .iter()
            .any(|(tier, role)| *tier == Tier::Named && *role == Role::After)
            && source.cursors.knows(&parameter.value)
        {
            return (Role::After, None);
        }
        let (tier, role) = roles.remove(0);
        if role == Role::Inert && tier == Tier::Named {
            return (
                role,
                crate::query::is_cache_buster(&parameter.signature).then(Vec::new),
            );
        }
        let (naming, operators) = (suggester.naming(parameter), &self.knowledge.plans.operators);
        let (Role::Filter(guessed), true) = (
            &role,
            parameter.is_in_language && !operators.is_empty() && !naming.fields.is_empty(),
        ) else {
            return (role, None);
        };
        match operators.get(&naming.rest) {
            Some(known) => {
                let role = Comparison {
                    fields: guessed.fields.clone(),
                    ..known.clone()
                };
                let other_case = Comparison {
                    ignores_case: !role.ignores_case,
                    ..role.clone()
                };
                let other_nulls = role.is_negated.then(|| Comparison {
                    skips_nulls: !role.skips_nulls,
                    ..role.clone()
                });
                let is_text_match = !matches!(
                    role.operator,
                    Operator::Equal
                        | Operator::Less
                        | Operator::AtMost
                        | Operator::Greater
                        | Operator::AtLeast
                );
                (
                    Role::Filter(role),
                    Some(
                        Some(other_case)
                            .filter(|_| !is_text_match || !known.ignores_case)
                            .into_iter()
                            .chain(other_nulls)
                            .map(Role::Filter)
                            .collect(),
                    ),
                )
            }
            None => (
                role,
                (tier == Tier::Named).then(|| {
                    roles
                        .into_iter()
                        .filter(|(other, _)| *other == tier)
                        .map(|(_, role)| role)
                        .collect()
                }),
            ),
        }
    }

    /// Counts in the entities that a recorded total has and no page showed, and doubts a list that may lack some.
    fn check_extent(&mut self, list: &List, query: &Query, page: &mut Page, store: &Store) {
        let extent = &self.knowledge.plans.extents[list.kind];
        if extent.covers(
            &query.filter,
            list.kind,
            store,
            &self.knowledge.writes.effects.references,
        ) {
            let preexisting = page
                .matching
                .iter()
                .filter_map(|&position| store.entities(list.kind).get_index(position))
                .filter(|(_, entity)| entity.born == 0);
            let is_order_known = list.is_tally
                || list.is_dated
                || store.notes.is_complete
                || !query.order.is_by_age()
                || extent.shows_order(query);
            if !is_order_known && preexisting.take(2).count() == 2 {
                self.doubt(
                    "unknown-data",
                    "no recording shows the order of these entities",
                );
            }
            return;
        }
        let unseen = extent.unseen(&query.filter);
        page.unseen = unseen.unwrap_or(0);
        let is_written = store.notes.written.contains(&list.kind);
        let is_known = if list.is_tally {
            unseen.is_some()
                && !self
                    .plan
                    .success
                    .as_ref()
                    .is_some_and(|template| template.has_aggregate())
        } else {
            !is_written && extent.leads(query, page)
        };
        if !is_known {
            self.doubt(
                "unknown-data",
                "no recording shows all the entities that this list may have",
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
        if (page.has_next() && !list.has_seen.0) || (page.offset > 0 && !list.has_seen.1) {
            self.doubt(
                "unknown-query",
                "no recording shows how this list leads to its other pages",
            );
        }
    }

    /// An application may take a value that a field never has for a word of its own, or turn it down.
    fn check_operands(&mut self, filter: &Filter, kind: KindId, store: &Store) {
        const LOOKED_AT: usize = 200;
        let is_strange = |test: &&Test| {
            let [field] = &test.comparison.fields[..] else {
                return false;
            };
            let values = store
                .entities(kind)
                .values()
                .take(LOOKED_AT)
                .filter_map(|entity| field.get(&entity.fields, store));
            let values = Vec::from_iter(
                values
                    .flat_map(|value| value.items().to_vec())
                    .filter(|value| !value.is_null()),
            );
            let is_numeric =
                !values.is_empty() && values.iter().all(|value| value.as_f64().is_some());
            let is_word = |operand: &crate::query::filter::Operand| {
                operand.number.is_none()
                    && operand.text != "null"
                    && crate::writes::conversion::flag(&operand.text).is_none()
            };
            is_numeric
                && test.comparison.operator != Operator::IsEmpty
                && test.operands.iter().any(is_word)
                && crate::values::clock::Clock::of(&values[0]).is_none()
        };
        if filter.tests().iter().any(is_strange) {
            self.doubt(
                "unknown-query",
                "a number is compared with something that is none",
            );
        }
    }
}

/// Whether a guess decides which entities match, or their order.
fn rests_on_doubt(query: &Query, page: &Page, kind: KindId, store: &Store) -> bool {
    let conjuncts = query.filter.conjuncts();
    let has_links = query
        .filter
        .tests()
        .iter()
        .flat_map(|test| &test.comparison.fields)
        .any(|field| !field.is_direct());
    let is_doubted = |entity: &crate::store::Entity, part: &Filter| {
        part.tests()
            .iter()
            .flat_map(|test| &test.comparison.fields)
            .any(|field| field.is_in_doubt(kind, entity, store))
    };
    let may_match = |entity: &crate::store::Entity| {
        let (doubted, sure): (Vec<&Filter>, Vec<&Filter>) =
            conjuncts.iter().partition(|part| is_doubted(entity, part));
        (!doubted.is_empty() || entity.doubts.iter().any(Path::is_root))
            && sure.iter().all(|part| part.admits(&entity.fields, store))
    };
    let has_common_doubts = store.doubts_of(kind).next().is_some();
    let mut suspects = store
        .entities(kind)
        .values()
        .filter(|entity| has_links || has_common_doubts || !entity.doubts.is_empty());
    let sorted_by = Vec::from_iter(query.order.keys.iter().take(2).filter_map(|key| {
        if let Basis::Field(field) = &key.basis {
            Some(field)
        } else {
            None
        }
    }));
    let mut matching = page
        .matching
        .iter()
        .filter_map(|&position| store.entities(kind).get_index(position));
    let is_order_doubted = !sorted_by.is_empty()
        && page.matching.len() > 1
        && matching.any(|(_, entity)| sorted_by[0].is_in_doubt(kind, entity, store));
    let is_placed_blindly = store.notes.written.contains(&kind)
        && matches!(
            query.order.keys.first().map(|key| &key.basis),
            Some(Basis::Recorded(_))
        );
    store.doubts_of(kind).any(Path::is_root)
        || suspects.any(may_match)
        || is_order_doubted
        || is_placed_blindly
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
    let matching = match other.filter == query.filter && is_same_order {
        true => page.matching.clone(),
        false
            if !source.store.notes.written.contains(&source.kind)
                && other.filter == query.filter
                && page.matching.len() > RESORTED_ENTITIES =>
        {
            page.matching.clone()
        }
        false => other.select(source.kind, source.store),
    };
    let other = other.window.cut(matching, source.kind, source.store);
    other.matching.len() != page.matching.len()
        || (!is_tally && other.positions() != page.positions())
}
