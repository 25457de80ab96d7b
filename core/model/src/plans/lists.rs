//! Learns the operations that list entities or count them.

use afterwire_api::conventions::Request;

use super::{Plans, Sources};
use crate::field::Field;
use crate::prelude::*;
use crate::query::cursors::Cursors;
use crate::query::dialect::{Choice, Role, Source};
use crate::query::filter::{Comparison, Operator, Test};
use crate::query::learn::{Learned, Learner, ListFacts, RecordedList, Suggester};
use crate::query::order::SORTING;
use crate::query::terms;
use crate::schema::Subject;
use crate::store::{KindId, Store};
use crate::template::context::Context;
use crate::template::hints::Hints;
use crate::template::reply;
use crate::values::placed_scalars;
use crate::visit::verbs::Verb;
use crate::visit::{OperationId, Step, StepId, argument_leaves};
use crate::writes::rules::Rule;

/// From how many calls a list is learned, and how many entities those may look at between them.
const LINES: usize = 80;
const LINE_ENTITIES: usize = 200_000;
/// A call with more parameters teaches nothing of any one.
const MOST_PARAMETERS: usize = 40;
/// How many entities give ideas for roles.
const SAMPLES: usize = 60;

pub struct List {
    pub kind: KindId,
    pub learned: Learned,
    /// The most entities that one answer had.
    pub longest: usize,
    /// Whether it shows only figures of the entities, such as their number.
    pub is_tally: bool,
    /// Whether the order in which its entities were made is known.
    pub is_dated: bool,
    /// Whether its answers say how many match.
    pub states_total: bool,
    /// Whether it was seen to succeed with no entities.
    pub shows_empty: bool,
    /// Whether some recorded page had one after it, and one before it.
    pub has_seen: (bool, bool),
}

/// The recorded calls of an operation, each with what its plan makes of it.
pub type Contexts<'s> = Vec<(StepId, Context<'s>)>;

pub(super) fn learn<'s>(
    sources: Sources<'s>,
    plans: &mut Plans,
) -> Map<OperationId, (List, Contexts<'s>)> {
    let Sources {
        schema, intents, ..
    } = sources;
    let mut lists = Map::default();
    for (&id, subject) in schema
        .subjects
        .iter()
        .filter(|(id, subject)| subject.is_list && intents.reads.contains_key(*id))
    {
        lists.insert(id, learn_list(sources, plans, id, subject));
    }
    share_roles(sources, &mut lists);
    for &id in intents.reads.keys().filter(|id| {
        schema
            .subjects
            .get(*id)
            .is_none_or(|subject| schema.kinds[subject.kind].is_document())
    }) {
        lists.extend(tally(sources, plans, id, &lists).map(|tally| (id, tally)));
    }
    lists
}

pub fn suggester<'m>(
    schema: &'m crate::schema::Schema,
    operation: &'m crate::visit::Operation,
    kind: KindId,
    store: &'m Store,
) -> Suggester<'m> {
    let entities = store.entities(kind);
    let step = entities.len().div_ceil(SAMPLES).max(1);
    Suggester {
        kind: &schema.kinds[kind],
        operation,
        samples: entities
            .values()
            .step_by(step)
            .map(|entity| &entity.fields)
            .collect(),
        store,
    }
}

fn learn_list<'s>(
    sources: Sources<'s>,
    plans: &mut Plans,
    id: OperationId,
    subject: &Subject,
) -> (List, Contexts<'s>) {
    let Sources {
        visit,
        schema,
        census,
        ..
    } = sources;
    let kind = subject.kind;
    let all = Vec::from_iter(
        visit
            .successes_of(id)
            .filter_map(|(step, _)| line(sources, step, subject)),
    );
    note_cursors(sources, &all, kind, &mut plans.cursors);
    let longest = all.iter().map(|line| line.keys.len()).max().unwrap_or(0);
    let facts = facts(sources, kind, &all);
    let lines = choose(
        all,
        (LINE_ENTITIES / census.store.entities(kind).len().max(1)).clamp(8, LINES),
    );

    let suggester = suggester(schema, &visit.operations[id], kind, &census.store);
    let learner = Learner::new(kind, &suggester, &plans.cursors, &lines);
    let learned = learner.learn(&facts);
    let mut contexts = Vec::new();
    let is_right = Vec::from_iter(
        lines
            .iter()
            .map(|line| learner.is_reproduced(&learned.dialect, line)),
    );
    let mut runs = Vec::new();
    for (line, _) in lines
        .iter()
        .zip(&is_right)
        .filter(|(_, is_right)| **is_right)
    {
        let (query, page) = learner.run(&learned.dialect, line);
        let is_understood = line
            .terms
            .parameters()
            .iter()
            .all(|parameter| learned.is_proved(parameter));
        runs.push((line, query, page, is_understood));
    }
    let variety = distinct(
        runs.iter()
            .map(|(_, query, ..)| (&query.filter, &query.order)),
    )
    .len();
    for (line, query, mut page, is_understood) in runs {
        if is_understood {
            plans.extents[kind].add(line, &query, &page, variety > 2);
        }
        page.unseen = line.total.map_or(
            usize::from(line.has_more == Some(true) && !page.has_next()),
            |total| total - page.matching.len(),
        );
        contexts.extend(sources.context(line.step).map(|context| {
            (
                line.step,
                Context {
                    page: Some(page.clone()),
                    ..context.with_rows(kind, page.rows(kind, &line.store))
                },
            )
        }));
    }
    if contexts.is_empty() {
        contexts = lines
            .iter()
            .filter_map(|line| Some((line.step, as_recorded(sources, line, kind)?)))
            .collect();
    }
    for parameter in lines
        .iter()
        .flat_map(|line| line.terms.parameters())
        .filter(|parameter| parameter.is_in_language && learned.is_proved(parameter))
    {
        let has_rival = learned.rivals.iter().any(|rival| matches!(rival, Choice::Role(signature, Some(Role::Inert)) if *signature == parameter.signature));
        if let Some(Role::Filter(comparison)) = learned
            .dialect
            .roles
            .get(&parameter.signature)
            .filter(|_| !has_rival)
        {
            plans
                .operators
                .entry(suggester.naming(parameter).rest)
                .or_insert(comparison.clone());
        }
    }
    let has = |test: fn(&crate::query::Page) -> bool| {
        contexts
            .iter()
            .any(|(_, context)| context.page.as_ref().is_some_and(test))
    };
    let has_seen = (
        has(crate::query::Page::has_next),
        has(|page| page.offset > 0),
    );
    let shows_empty = lines.iter().any(|line| line.keys.is_empty());
    (
        List {
            kind,
            learned,
            longest,
            is_tally: false,
            is_dated: census.dated.contains(&kind),
            states_total: lines.iter().any(|line| line.total.is_some()),
            shows_empty,
            has_seen,
        },
        contexts,
    )
}

/// A scene with the entities that a call showed, where no dialect gives those.
fn as_recorded<'s>(sources: Sources<'s>, line: &RecordedList, kind: KindId) -> Option<Context<'s>> {
    let matching = Vec::from_iter(
        line.keys
            .iter()
            .filter_map(|key| line.store.entities(kind).get_index_of(key)),
    );
    let unseen = line.total.unwrap_or(0).saturating_sub(matching.len());
    let page = crate::query::Page {
        count: matching.len(),
        unseen,
        matching: matching.into(),
        ..Default::default()
    };
    Some(Context {
        page: Some(page.clone()),
        ..sources
            .context(line.step)?
            .with_rows(kind, page.rows(kind, &line.store))
    })
}

/// At most `most` lines: first one for each set of parameters, and then others from all over the visit.
fn choose(all: Vec<RecordedList>, most: usize) -> Vec<RecordedList> {
    let count = all.len();
    let mut forms = Set::default();
    let is_new_form = |&index: &usize| {
        forms.insert(Vec::from_iter(
            all[index]
                .terms
                .parameters()
                .iter()
                .map(|parameter| parameter.signature.clone()),
        ))
    };
    let mut chosen: Set<usize> = (0..count).filter(is_new_form).take(most / 2).collect();
    chosen.extend(spread((0..count).collect(), most - chosen.len()));
    all.into_iter()
        .enumerate()
        .filter(|(index, _)| chosen.contains(index))
        .map(|(_, line)| line)
        .collect()
}

fn line(sources: Sources<'_>, id: StepId, subject: &Subject) -> Option<RecordedList> {
    let step = &sources.visit.steps[id];
    let result = step.result()?;
    let keys = Vec::from_iter(
        sources
            .census
            .observations
            .subjects_at(id)
            .map(|observation| observation.key.clone()),
    );
    let is_selected = |path: &Path| {
        let mut steps = path.0.iter().filter(|step| &***step != EACH);
        step.call.selection.as_deref().is_none_or(|selection| {
            steps
                .try_fold(selection, |selection, step| {
                    selection.named.get(step).map(Rc::as_ref)
                })
                .is_some()
        })
    };
    let shown = subject
        .paths
        .iter()
        .map(|path| {
            path.get_all(result)
                .iter()
                .filter(|value| value.as_object().is_some())
                .count()
        })
        .max()?;
    if !subject.paths.iter().any(is_selected) || shown != keys.len() {
        return None;
    }
    let figures = figures(step, subject);
    let range_total = step
        .response
        .header("content-range")
        .and_then(|range| range.rsplit('/').next()?.parse().ok());
    // Beside `total`, `total_comments` is of something else.
    let has_bare_total = figures.iter().any(|(hints, _)| hints.is_bare_total());
    let is_total = |hints: &Hints| {
        if has_bare_total {
            hints.is_bare_total()
        } else {
            hints.is_total()
        }
    };
    let totals = figures
        .iter()
        .filter(|(hints, _)| is_total(hints))
        .filter_map(|(_, value)| usize::try_from(value.to_integer()?).ok());
    // Of a total and the length of the page the total is greater. Of totals with and without the filter it is less.
    let total = range_total
        .or(totals.clone().filter(|&total| total > keys.len()).min())
        .or(totals.max().filter(|&total| total == keys.len()));
    let more = figures
        .iter()
        .filter(|(hints, _)| hints.is_more())
        .map(|(_, value)| !value.is_blank());
    let kind = &sources.schema.kinds[subject.kind];
    let terms = terms::read(
        &step.call.arguments,
        &kind.catalog,
        &sources.visit.operation_of(id).shaping,
    );
    if terms.parameters().len() > MOST_PARAMETERS {
        return None;
    }
    Some(RecordedList {
        step: id,
        terms,
        // A count that is the length of a later page is no total.
        total: total.filter(|&total| {
            total > keys.len() || figures.iter().any(|(hints, _)| hints.is_surely_total())
        }),
        has_more: more.max(),
        keys,
        store: sources.simulation.stores[id].clone()?,
    })
}

/// The scalars of an answer outside its entities, with what their names suggest.
fn figures(step: &Step, subject: &Subject) -> Vec<(Hints, Json)> {
    let mut value = reply::to_value(&step.response);
    for path in &subject.paths {
        let list = Path::new([reply::BODY]).join(&Vec::from_iter(
            path.0.iter().take_while(|step| &***step != EACH).cloned(),
        ));
        if list
            .get(&value)
            .is_some_and(|rows| rows.as_list().is_some() || !path.is_repeated())
        {
            value = list.put(&value, None);
        }
    }
    crate::values::leaves(&value)
        .into_iter()
        .filter(|(_, value)| value.is_scalar())
        .map(|(path, value)| (Hints::of(&path), value.clone()))
        .collect()
}

fn facts(sources: Sources<'_>, kind: KindId, lines: &[RecordedList]) -> ListFacts {
    let asks = |line: &RecordedList, test: &dyn Fn(&str) -> bool| {
        line.terms
            .parameters()
            .iter()
            .any(|parameter| test(parameter.steps.last().map_or("", |step| step)))
    };
    let mut unsorted = Vec::from_iter(
        lines
            .iter()
            .filter(|line| !asks(line, &|name| SORTING.are_in(name))),
    );
    unsorted.sort_by_key(|line| {
        line.terms
            .parameters()
            .iter()
            .filter(|parameter| !crate::query::is_paging(&parameter.signature))
            .count()
    });
    let unlimited = Vec::from_iter(lines.iter().filter(|line| {
        !asks(line, &|name| {
            Hints::of(&Path::new([name])).is_size() || name == "first"
        })
    }));
    let stated_limit = unlimited.iter().find_map(|line| {
        let step = &sources.visit.steps[line.step];
        let figures = figures(step, &sources.schema.subjects[&step.operation]);
        let sizes = figures
            .iter()
            .filter(|(hints, _)| hints.is_size())
            .filter_map(|(_, value)| usize::try_from(value.to_integer()?).ok());
        sizes.max().filter(|&size| {
            size > line.keys.len() || (size == line.keys.len() && line.total > Some(size))
        })
    });
    let longest =
        |lines: &mut dyn Iterator<Item = &RecordedList>| lines.map(|line| line.keys.len()).max();
    let counts = [
        longest(&mut unlimited.iter().copied()),
        longest(&mut lines.iter()),
    ];
    ListFacts {
        order: Rc::new(
            unsorted
                .iter()
                .flat_map(|line| line.keys.iter().cloned())
                .collect(),
        ),
        counts: distinct(counts.into_iter().flatten().filter(|&count| count > 0)),
        stated_limit,
        soft_deletes: soft_deletes(sources, kind),
    }
}

/// The tests that an entity fails once a delete has only marked it.
fn soft_deletes(sources: Sources<'_>, kind: KindId) -> Vec<Test> {
    let deletes = sources.writes.operations.iter().filter(|(id, write)| {
        write.kind == kind && sources.visit.operations[**id].verb == Verb::Delete
    });
    let marks = deletes
        .filter_map(|(_, write)| write.update.as_ref())
        .flat_map(|recipe| &recipe.generated_fields);
    let test = |generated: &crate::writes::rules::GeneratedField| {
        let field = Field::at(&generated.field);
        match &generated.rule {
            Rule::Constant(Some(value)) if value.is_scalar() => Some(
                Comparison {
                    is_negated: true,
                    ..Comparison::new(&field, Operator::Equal)
                }
                .with(value),
            ),
            Rule::Now(_) if !crate::names::MODIFIED.are_in(generated.field.last()) => {
                Some(Comparison::new(&field, Operator::IsEmpty).with(&true.into()))
            }
            _ => None,
        }
    };
    marks.filter_map(test).collect()
}

/// Notes the entity that each recorded cursor points at: the one that it was given with, or else the last of its page.
fn note_cursors(sources: Sources<'_>, lines: &[RecordedList], kind: KindId, cursors: &mut Cursors) {
    /// How many calls back a cursor is looked for.
    const REACH: usize = 6;
    let arguments = |line: &RecordedList| {
        Vec::from_iter(
            argument_leaves(&sources.visit.steps[line.step].call.arguments)
                .into_iter()
                .filter(|(path, _)| crate::query::is_paging(path.last()))
                .filter_map(|(_, value)| value.as_str())
                .map(Name::from),
        )
    };
    for (index, line) in lines.iter().enumerate() {
        for cursor in arguments(line)
            .into_iter()
            .filter(|cursor| cursor.len() > 3 && line.store.get(kind, cursor).is_none())
        {
            let key = lines[index.saturating_sub(REACH)..index]
                .iter()
                .rev()
                .find_map(|earlier| {
                    let answer = reply::to_value(sources.response(earlier.step));
                    let gives = |value: &Json| {
                        value.as_str().is_some_and(|text| {
                            text == &*cursor
                                || (text.contains('?')
                                    && Request::new("GET", text)
                                        .query
                                        .iter()
                                        .any(|pair| pair.value == cursor))
                        })
                    };
                    let (path, _) = placed_scalars(&answer)
                        .into_iter()
                        .find(|(_, value)| gives(value))?;
                    let row = path
                        .0
                        .iter()
                        .find_map(|step| step.parse::<usize>().ok())
                        .or(Hints::of(&path).is_start().then_some(0));
                    row.map_or(earlier.keys.last(), |row| earlier.keys.get(row))
                });
            key.into_iter()
                .for_each(|key| cursors.remember(cursor.clone(), key.clone()));
        }
    }
}

/// Lets each list take the parameters that another was seen to take: any of a list of the same kind, and those of paging and
/// sorting of any list.
fn share_roles(sources: Sources<'_>, lists: &mut Map<OperationId, (List, Contexts<'_>)>) {
    let mut shared: Vec<(Option<KindId>, Name, Role, Vec<Choice>)> = Vec::new();
    for (list, _) in lists.values() {
        for (signature, role) in list
            .learned
            .dialect
            .roles
            .iter()
            .filter(|(signature, _)| list.learned.proved.contains(*signature))
        {
            let kind = matches!(
                role,
                Role::Filter(_) | Role::Fixed(_) | Role::SortBy(_) | Role::Unfiltered
            )
            .then_some(list.kind);
            let rivals = list
                .learned
                .rivals
                .iter()
                .filter(|rival| matches!(rival, Choice::Role(own, _) if own == signature));
            if !shared
                .iter()
                .any(|(known_kind, known, ..)| (known_kind, known) == (&kind, signature))
                && !signature.starts_with("path.")
                && &**signature != "parent"
            {
                shared.push((
                    kind,
                    signature.clone(),
                    role.clone(),
                    rivals.cloned().collect(),
                ));
            }
        }
    }
    for (id, (list, _)) in lists {
        let learned = &mut list.learned;
        // GraphQL declares the arguments of each field, and so do most procedures.
        let is_declared = sources.visit.operations[*id].route().is_none();
        for (_, signature, role, rivals) in shared
            .iter()
            .filter(|(kind, ..)| kind.is_none_or(|kind| kind == list.kind))
        {
            if !learned.dialect.roles.contains_key(signature) {
                learned
                    .dialect
                    .roles
                    .insert(signature.clone(), role.clone());
                learned.rivals.extend(rivals.iter().cloned());
                learned.proved.extend(Some(signature.clone()).filter(|_| {
                    !is_declared
                        || sources.visit.operations[*id].protocol
                            == afterwire_api::conventions::Protocol::GraphQl
                }));
            } else if learned.dialect.roles[signature] == *role {
                // It never made a difference here, but did there.
                learned.rivals.retain(|rival| {
                    !matches!(rival, Choice::Role(own, _) if own == signature)
                        || rivals.contains(rival)
                });
            }
        }
    }
}

/// A read that shows no entities may give figures of those of a kind that it is named after, under the dialect of their list.
fn tally<'s>(
    sources: Sources<'s>,
    plans: &Plans,
    id: OperationId,
    lists: &Map<OperationId, (List, Contexts<'s>)>,
) -> Option<(List, Contexts<'s>)> {
    let Sources {
        visit,
        schema,
        census,
        ..
    } = sources;
    let operation = &visit.operations[id];
    let is_named = |list: &&List| {
        !list.is_tally
            && operation.nouns.iter().take(2).any(|noun| {
                schema.kinds[list.kind]
                    .nouns
                    .iter()
                    .any(|own| noun.starts_with(own.as_str()))
            })
    };
    // A summary may count any kind, if it was seen to change.
    let is_summary = crate::reach::SUMMARY.are_in(&operation.label())
        && sole(visit.successes_of(id).map(|(_, step)| &step.response.body)).is_none();
    let all = || lists.values().map(|(list, _)| list);
    let mut donors = all()
        .filter(is_named)
        .chain(all().filter(|list| is_summary && !list.is_tally).take(8))
        .flat_map(|list| [(list, true), (list, false)]);
    donors.find_map(|(list, keeps_default)| {
        let (kind, mut learned) = (list.kind, list.learned.clone());
        learned.dialect.default_filter.take_if(|_| !keeps_default);
        learned.rivals.retain(|rival| matches!(rival, Choice::Role(..)));
        let suggester = suggester(schema, operation, kind, &census.store);
        let mut contexts = Vec::new();
        for (step_id, step) in spread(visit.successes_of(id).collect(), LINES) {
            let terms = terms::read(&step.call.arguments, &schema.kinds[kind].catalog, &operation.shaping);
            for parameter in terms.parameters().into_iter().filter(|parameter| !learned.dialect.roles.contains_key(&parameter.signature)).collect::<Vec<_>>() {
                let (_, role) = suggester.roles(parameter, &[&parameter.value]).swap_remove(0);
                learned.proved.insert(if role == Role::Inert { crate::query::dialect::value_signature(parameter) } else { parameter.signature.clone() });
                learned.dialect.roles.insert(parameter.signature.clone(), role);
            }
            let context = sources.context(step_id)?;
            let (query, _) = learned.dialect.read(&terms, Source { kind, catalog: &schema.kinds[kind].catalog, store: context.store, cursors: &plans.cursors });
            let page = crate::query::Page { unseen: plans.extents[kind].unseen(&query.filter).unwrap_or(0), ..query.run(kind, context.store) };
            contexts.push((step_id, Context { kind, page: Some(page), ..context }));
        }
        // What is under one entity, as `/rooms/7/members` is, does not count the entities of that kind.
        let is_identity = |role: &Role| matches!(role, Role::Filter(comparison) if schema.kinds[kind].identity == Some(comparison.fields[0].own_path()));
        if learned.dialect.roles.iter().any(|(signature, role)| signature.starts_with("path.") && is_identity(role)) {
            return None;
        }
        let template = super::successes::template(sources, id, Some(kind), &[], Default::default(), &super::successes::samples(sources, &contexts));
        template.has_tally().then_some((List { kind, learned, longest: usize::MAX, is_tally: true, is_dated: true, states_total: true, shows_empty: true, has_seen: (true, true) }, contexts))
    })
}
