//! Finds the template that gives the recorded answers.

use afterwire_api::conventions::{HEADER, PATH};

use super::context::{Aggregate, Condition, Context, Figure, Source, Which};
use super::hints::{Direction, Hints};
use super::link::{self, Link};
use super::related::Related;
use super::{Cast, Choice, Fill, Node, reply};
use crate::field::Field;
use crate::names::{self, Likeness};
use crate::prelude::*;
use crate::schema::Schema;
use crate::schema::view::ViewId;
use crate::store::KindId;
use crate::values::clock::Stamp;
use crate::values::pattern::Pattern;
use crate::values::token_format::{DIGEST, TokenFormat};
use crate::values::{is_distinctive, leaves, placed_scalars};
use crate::visit::Operation;

/// How many items of one list are looked at, and how many members of an object.
const ITEMS: usize = 6;
const MEMBERS: usize = 80;
const MOST_SOURCES: usize = 80;

/// What one recorded answer has at some place.
#[derive(Clone)]
pub struct Sample<'s> {
    pub context: Context<'s>,
    pub value: Option<Json>,
    /// What was asked of it, where a protocol can ask.
    pub selection: Option<Rc<Selection>>,
    /// Whether it is of another operation, which answers in the same way as far as is known.
    pub is_foreign: bool,
}

impl<'s> Sample<'s> {
    /// A whole response.
    pub fn new(context: Context<'s>, value: Json) -> Self {
        Self {
            selection: super::render::whole_selection(context.call),
            context,
            value: Some(value),
            is_foreign: false,
        }
    }

    pub fn with(&self, value: Option<Json>) -> Self {
        Self {
            value,
            ..self.clone()
        }
    }

    /// `None` if the member was not asked for.
    fn member(&self, name: &Name) -> Option<Self> {
        let selection = match &self.selection {
            Some(selection) if !selection.wants(name) => return None,
            selection => selection
                .as_ref()
                .and_then(|selection| selection.named.get(name))
                .cloned(),
        };
        Some(Self {
            selection,
            ..self.with(self.value.as_ref()?.get(name).cloned())
        })
    }
}

/// What is known of how a list pages.
#[derive(Clone, Copy, Default)]
pub struct Habits {
    /// Whether its cursors point at entities, and not at offsets.
    pub has_keyed_cursors: bool,
    /// Whether its answers say how many match.
    pub states_total: bool,
}

pub struct Learner<'l> {
    pub schema: &'l Schema,
    pub operation: &'l Operation,
    /// The kind of the scenes' entities, if they have any.
    pub kind: Option<KindId>,
    /// The places in the body at which those are shown.
    pub subject_paths: &'l [Path],
    pub side_entities: &'l [(Path, KindId, ViewId)],
    pub habits: Habits,
    /// Whether the application's links back to a first page leave the page out.
    pub omits_first_page: bool,
}

impl Learner<'_> {
    pub fn learn(&self, path: &Path, samples: &[Sample<'_>]) -> Node {
        if let Some(node) = self.explain(path, samples) {
            return node;
        }
        let own = Vec::from_iter(samples.iter().filter(|sample| !sample.is_foreign).cloned());
        if own.len() < samples.len() && !own.is_empty() {
            return self.learn(path, &own);
        }
        if let Some(likely) = self.explain_most(path, samples) {
            return Node::Likely(likely.into());
        }
        Node::Guess(spread(
            samples
                .iter()
                .map(|sample| (sample.context.call.arguments.clone(), sample.value.clone()))
                .collect(),
            40,
        ))
    }

    /// The source that gives a scalar in more than half of the samples, and with several values.
    ///
    /// A cursor may be the last identity of the page, except where the list is sorted by something else.
    fn explain_most(&self, path: &Path, samples: &[Sample<'_>]) -> Option<Node> {
        let cast = Cast::to_type_of(
            samples
                .first()?
                .value
                .as_ref()
                .filter(|value| value.is_scalar())?,
        );
        let gives = |source: &Source, sample: &Sample<'_>| {
            sample
                .context
                .value(source)
                .and_then(|found| cast.apply(found))
                == sample.value
        };
        let is_usual = |source: &Source| {
            let explained = Vec::from_iter(
                samples
                    .iter()
                    .filter(|sample| gives(source, sample))
                    .map(|sample| &sample.value),
            );
            explained.len() * 2 > samples.len() && distinct(explained).len() > 1
        };
        let source = self
            .sources(path, &Hints::of(path), samples)
            .into_iter()
            .find(is_usual)?;
        Some(Node::Fill(Fill::Value(source, cast), Vec::new()))
    }

    fn explain(&self, path: &Path, samples: &[Sample<'_>]) -> Option<Node> {
        let values: Option<Vec<&Json>> =
            samples.iter().map(|sample| sample.value.as_ref()).collect();
        let in_body = reply::in_body(path);
        let is_subject = path.first() == reply::BODY && self.subject_paths.contains(&in_body);
        let is_document = self
            .kind
            .is_some_and(|kind| self.schema.kinds[kind].is_document());
        let class = |sample: &Sample<'_>| sample.value.as_ref().map(Json::type_name);
        match (values, sole(samples.iter().map(class))) {
            (_, Some(None)) => Some(Node::Absent),
            (Some(_), class) if is_subject && (is_document || class == Some(Some("object"))) => {
                Some(Node::Subject(in_body))
            }
            (Some(values), Some(Some("object"))) => self
                .echo(path, samples, &values)
                .or_else(|| self.object(path, samples)),
            (Some(values), Some(Some("array"))) => self.list(path, samples, &values),
            (Some(values), Some(_)) => self.scalar(path, samples, &values),
            (values, _) => values
                .and_then(|values| self.echo(path, samples, &values))
                .or_else(|| self.choice(path, samples, &|sample| class(sample).map(Json::from))),
        }
    }

    fn object(&self, path: &Path, samples: &[Sample<'_>]) -> Option<Node> {
        let names: Set<&Name> = samples
            .iter()
            .filter_map(|sample| sample.value.as_ref())
            .flat_map(Json::members)
            .map(|(name, _)| name)
            .collect();
        if names.len() > MEMBERS {
            return sole(samples.iter().map(|sample| &sample.value))?
                .clone()
                .map(Node::Constant);
        }
        let member = |name: &Name| {
            self.learn(
                &path.then(name.clone()),
                &Vec::from_iter(samples.iter().filter_map(|sample| sample.member(name))),
            )
        };
        let mut members: Map<Name, Node> = names
            .into_iter()
            .map(|name| (name.clone(), member(name)))
            .collect();
        if samples.iter().all(|sample| {
            sample.context.page.is_some() && sample.context.holds(&Condition::HasNext)
        }) || samples.iter().all(|sample| {
            sample.context.page.is_some() && !sample.context.holds(&Condition::HasPrevious)
        }) {
            let is_always_next = samples
                .iter()
                .all(|sample| sample.context.holds(&Condition::HasNext));
            let before = members.clone();
            link::complete_directions(&mut members);
            // What was there without a next page does not depend on one.
            members.extend(before.into_iter().filter(|(name, _)| {
                !is_always_next && Hints::of(&Path::member(name)).direction == Some(Direction::Next)
            }));
        }
        Some(Node::Object(members))
    }

    fn list(&self, path: &Path, samples: &[Sample<'_>], values: &[&Json]) -> Option<Node> {
        let items = path.then(EACH);
        let has_subject = path.first() == reply::BODY
            && self
                .subject_paths
                .iter()
                .any(|subject| subject.starts_with(&reply::in_body(&items)));
        let is_per_row = samples
            .iter()
            .zip(values)
            .all(|(sample, value)| value.items().len() == sample.context.rows.len());
        let has_items = values.iter().any(|value| !value.is_blank());
        if has_subject && !has_items {
            let subject = self
                .subject_paths
                .iter()
                .find(|subject| subject.starts_with(&reply::in_body(&items)))?;
            let wrappers = subject.0[items.0.len() - 1..].iter().rev();
            return Some(Node::Rows(
                wrappers
                    .fold(Node::Subject(subject.clone()), |inner, name| {
                        Node::Object(Map::from_iter([(name.clone(), inner)]))
                    })
                    .into(),
            ));
        }
        let related = self
            .kind
            .filter(|_| has_items && !has_subject)
            .and_then(|_| {
                Related::learn(
                    self.schema,
                    self.operation,
                    self.side_entities,
                    &reply::in_body(path),
                    samples,
                )
            });
        if let Some(related) = related {
            return Some(Node::Related(related));
        }
        if has_subject || (is_per_row && has_items && !path.is_repeated()) {
            let rows = samples.iter().zip(values).flat_map(|(sample, value)| {
                let indexes = spread(
                    (0..value.items().len().min(sample.context.rows.len())).collect(),
                    ITEMS,
                )
                .into_iter();
                indexes.map(|row| Sample {
                    context: Context {
                        row,
                        ..sample.context.clone()
                    },
                    ..sample.with(Some(value.items()[row].clone()))
                })
            });
            let item = self.learn(&items, &Vec::from_iter(rows));
            let is_bulk = samples
                .iter()
                .any(|sample| sample.context.rows.len() > 1 || sample.context.page.is_some());
            if has_subject
                || (item.guesses(&items).is_empty() || is_bulk)
                    && (is_bulk || !matches!(item, Node::Constant(_)))
            {
                return Some(Node::Rows(item.into()));
            }
        }
        let may_list_names = self.kind.is_none()
            && has_items
            && self.operation.verb == crate::visit::verbs::Verb::Read;
        if let Some(directory) = may_list_names
            .then(|| super::directory::Directory::learn(self.schema, self.operation, samples))
            .flatten()
        {
            return Some(Node::Directory(directory.into()));
        }
        if let Some(node) = self.echo(path, samples, values) {
            return Some(node);
        }
        match sole(values.iter().map(|value| value.items().len())) {
            Some(length @ ..=4) => {
                let item = |index: usize| {
                    self.learn(
                        &path.then(index.to_string()),
                        &Vec::from_iter(samples.iter().zip(values).map(|(sample, value)| {
                            sample.with(Some(value.items()[index].clone()))
                        })),
                    )
                };
                Some(Node::Items((0..length).map(item).collect()))
            }
            _ => sole(values)
                .map(|value| Node::Constant((*value).clone()))
                .or_else(|| {
                    self.choice(path, samples, &|sample| {
                        sample.value.as_ref().map(|value| value.is_blank().into())
                    })
                }),
        }
    }

    /// An argument or a field, whole.
    fn echo(&self, path: &Path, samples: &[Sample<'_>], values: &[&Json]) -> Option<Node> {
        let arguments = samples
            .iter()
            .take(4)
            .flat_map(|sample| leaves(&sample.context.call.arguments))
            .flat_map(|(argument, _)| [argument.parent(), argument]);
        let beside = self.kind.map(|_| {
            Source::Field(
                Which::Current,
                Field::at(&Path::new([crate::store::UNSHOWN, "beside", path.last()])),
            )
        });
        let sources = distinct(
            arguments
                .filter(|argument| argument.0.len() > 1)
                .map(Source::Argument),
        )
        .into_iter()
        .chain(beside);
        let holds = |source: &Source| {
            samples
                .iter()
                .zip(values)
                .all(|(sample, value)| sample.context.value(source).unwrap_or_default() == **value)
        };
        let source = sources
            .into_iter()
            .find(|source| values.iter().any(|value| !value.is_blank()) && holds(source))?;
        Some(Node::Fill(Fill::Value(source, Cast::Same), Vec::new()))
    }

    fn scalar(&self, path: &Path, samples: &[Sample<'_>], values: &[&Json]) -> Option<Node> {
        let hints = Hints::of(path);
        let constant = sole(values).map(|value| Node::Constant((*value).clone()));
        let is_listing = samples.iter().all(|sample| sample.context.page.is_some());
        if values[0].as_bool().is_some()
            && is_listing
            && let Some(flag) = self.flag(&hints, samples)
        {
            return Some(flag);
        }
        if values[0].is_null()
            || path.0.len() == 1 && path.first() == "status"
            || path.last() == "content-type"
        {
            return constant.or_else(|| self.choice(path, samples, &|sample| sample.value.clone()));
        }
        if let Some(link) = Link::learn(self, path, samples) {
            return Some(Node::Link(link.into()));
        }
        let cast = Cast::to_type_of(values[0]);
        let fitting = |sources: Vec<Source>| {
            let holds = |source: &Source| {
                samples.iter().zip(values).all(|(sample, value)| {
                    sample
                        .context
                        .value(source)
                        .and_then(|found| cast.apply(found))
                        .as_ref()
                        == Some(value)
                })
            };
            let mut fills = sources
                .into_iter()
                .filter(holds)
                .map(|source| Fill::Value(source, cast));
            Some(Node::Fill(fills.next()?, fills.take(4).collect()))
        };
        let sources = self.sources(path, &hints, samples);
        // `layer: 4` in the answer to `PUT /annotation_layers/4`.
        let is_slot = |source: &Source| matches!(source, Source::Argument(argument) if argument.first() == PATH && argument.last().ends_with(&names::noun(path.last_name())));
        let is_total = |source: &Source| {
            matches!(source, Source::Figure(Figure::Total | Figure::All, 0))
                && values[0].as_i64().is_some_and(|count| count > 2)
        };
        let is_telling = |source: &&Source| {
            constant.is_none()
                || is_slot(source)
                || is_total(source)
                || (is_distinctive(values[0]) && self.is_naming(source))
        };
        let is_written_time = self.operation.verb != crate::visit::verbs::Verb::Read
            && crate::values::clock::Clock::of(values[0]).is_some();
        let fill = |fill: Fill| Node::Fill(fill, Vec::new());
        fitting(self.named_sources(path, &hints, &sources, is_listing))
            .map(without_rivals_if(!is_listing))
            .or_else(|| self.now(samples, values).map(fill))
            .or_else(|| {
                fitting(sources.iter().filter(is_telling).cloned().collect())
                    .map(without_rivals_if(!is_listing))
            })
            .or_else(|| {
                self.text(&hints, samples, values, &sources, constant.is_some())
                    .map(fill)
            })
            .or_else(|| {
                self.explain_most(path, samples)
                    .filter(|_| constant.is_none())
                    .map(|likely| Node::Likely(likely.into()))
            })
            .or_else(|| self.made_up(path, &hints, samples, values).map(fill))
            .or(constant.filter(|_| {
                !is_written_time
                    && !(hints.is_timing() && values[0].as_f64().is_some() && samples.len() < 8)
            }))
            .or_else(|| {
                self.choice(path, samples, &|sample| {
                    sample.value.as_ref().map(|value| value.is_blank().into())
                })
                .filter(|_| values[0].as_str().is_some())
            })
            .or_else(|| {
                (!hints.is_timing() && distinct(values).len() <= 3)
                    .then(|| self.choice(path, samples, &|sample| sample.value.clone()))?
            })
    }

    /// A flag such as `has_more`, even if it never was true.
    fn flag(&self, hints: &Hints, samples: &[Sample<'_>]) -> Option<Node> {
        let negated = hints
            .conditions()
            .into_iter()
            .map(Condition::not)
            .filter(|_| matches!(hints.direction, Some(Direction::First | Direction::Last)));
        let is_right = |condition: &Condition| {
            samples
                .iter()
                .all(|sample| sample.value == Some(sample.context.holds(condition).into()))
        };
        let mut conditions = self
            .named_conditions(hints)
            .into_iter()
            .chain(negated)
            .filter(is_right);
        let (then, otherwise) = (Node::Constant(true.into()), Node::Constant(false.into()));
        Some(Node::Choice(
            Choice {
                condition: conditions.next()?,
                rivals: conditions.collect(),
                then,
                otherwise,
            }
            .into(),
        ))
    }

    /// All that a scalar may come from, the likeliest first.
    fn sources(&self, path: &Path, hints: &Hints, samples: &[Sample<'_>]) -> Vec<Source> {
        let context = &samples[0].context;
        let arguments = placed_scalars(&context.call.arguments)
            .into_iter()
            .filter(|(argument, _)| argument.first() != HEADER)
            .take(MOST_SOURCES);
        let arguments = Vec::from_iter(arguments.map(|(argument, _)| Source::Argument(argument)));
        let is_per_row = path.is_repeated() || context.page.is_none();
        let whiches: &[Which] = match () {
            () if is_per_row || hints.is_start() => &[Which::Current],
            () if hints.is_cursor()
                || hints.direction.is_some()
                || path.dotted().to_lowercase().contains("last") =>
            {
                &[Which::Last, Which::Following]
            }
            () => &[],
        };
        let mut fields = Vec::from_iter(
            self.kind
                .iter()
                .flat_map(|&kind| &self.schema.kinds[kind].catalog.fields)
                .filter(|field| field.is_direct())
                .take(MOST_SOURCES),
        );
        fields.sort_by_key(|field| {
            self.kind
                .and_then(|kind| self.schema.kinds[kind].identity.as_ref())
                != Some(&field.own_path())
        });
        let fields = Vec::from_iter(whiches.iter().flat_map(|&which| {
            fields
                .iter()
                .map(move |&field| Source::Field(which, field.clone()))
        }));

        let usual: &[(Figure, i64)] = match () {
            () if context.page.is_none() => &[(Figure::Count, 0)],
            () if path.is_repeated() => &[(Figure::Index, 0), (Figure::Index, 1)],
            () if hints.is_start() => &[
                (Figure::Offset, 0),
                (Figure::Offset, 1),
                (Figure::PreviousOffset, 0),
            ],
            () if hints.is_cursor() => &[
                (Figure::End, 0),
                (Figure::End, -1),
                (Figure::End, 1),
                (Figure::Page, 1),
                (Figure::Limit, 0),
            ],
            () if path.last() == "content-range" => &[
                (Figure::Offset, 0),
                (Figure::End, -1),
                (Figure::End, 0),
                (Figure::Total, 0),
            ],
            () => &[
                (Figure::Total, 0),
                (Figure::Count, 0),
                (Figure::All, 0),
                (Figure::Limit, 0),
                (Figure::Offset, 0),
                (Figure::Page, 0),
                (Figure::Pages, 0),
                (Figure::End, 0),
                (Figure::Offset, 1),
            ],
        };
        let figures = Vec::from_iter(
            usual
                .iter()
                .map(|&(figure, more)| Source::Figure(figure, more)),
        );
        match () {
            () if context.page.is_none() => [
                vec![Source::Asked],
                fields,
                arguments,
                figures,
                vec![Source::RequestPath],
            ]
            .concat(),
            () if self.habits.has_keyed_cursors || (path.is_repeated() && !hints.is_cursor()) => {
                [fields, figures, arguments].concat()
            }
            () => [figures, fields, arguments].concat(),
        }
    }

    /// Those that the name of the place points to.
    fn named_sources(
        &self,
        path: &Path,
        hints: &Hints,
        sources: &[Source],
        is_listing: bool,
    ) -> Vec<Source> {
        let is_keyed = self.habits.has_keyed_cursors && hints.is_cursor() && !hints.is_size();
        let figures = hints.figures().iter().filter(|(figure, _)| {
            !is_keyed && !path.is_repeated() && (is_listing || *figure == Figure::Count)
        });
        let mut named = Vec::from_iter(figures.map(|&(figure, more)| Source::Figure(figure, more)));
        // An answer that is only a number is that of a count.
        named.extend(
            (is_listing && path.0.len() <= 2 && named.is_empty() && self.subject_paths.is_empty())
                .then_some(Source::Figure(Figure::Total, 0)),
        );
        let field = self.kind.and_then(|kind| {
            let catalog = &self.schema.kinds[kind].catalog;
            let without_function = names::words(path.last())
                .into_iter()
                .filter(|word| Hints::of(&Path::new([word.as_str()])).aggregate.is_none());
            catalog
                .resolve(&Vec::from_iter(without_function).join("_"))
                .or_else(|| catalog.resolve(path.parent().last()))
        });
        named.extend(
            hints
                .aggregate
                .zip(field)
                .map(|(aggregate, field)| Source::Aggregate(aggregate, field.clone())),
        );
        // `total_comments` may add up the `total_comments` of the entities.
        let own = self
            .kind
            .and_then(|kind| self.schema.kinds[kind].catalog.resolve(path.last()))
            .filter(|_| is_listing && hints.is_surely_total());
        named.extend(own.map(|field| Source::Aggregate(Aggregate::Sum, field.clone())));
        if !named.is_empty() && is_listing {
            return named;
        }
        let is_namesake = |source: &&Source| match source {
            Source::Argument(argument) => {
                names::likeness(argument.last_name(), path.last_name()) >= Likeness::SameNoun
            }
            Source::Field(_, field) => {
                names::likeness(field.last_name(), path.last_name()) >= Likeness::SameNoun
                    || (self.is_naming(source) && names::is_identity(path.last_name()))
            }
            Source::Asked => names::is_address(path.last_name()),
            _ => false,
        };
        named.extend(sources.iter().filter(is_namesake).cloned());
        named
    }

    /// Whether a source says which entity a call is about.
    fn is_naming(&self, source: &Source) -> bool {
        match source {
            Source::Asked | Source::RequestPath => true,
            Source::Argument(argument) => {
                argument.first() == PATH || names::is_address(argument.last_name())
            }
            Source::Field(_, field) => {
                names::is_address(field.last_name())
                    || names::Words(&["title"]).spell(field.last_name())
            }
            Source::Figure(..) | Source::Aggregate(..) => false,
        }
    }

    fn now(&self, samples: &[Sample<'_>], values: &[&Json]) -> Option<Fill> {
        let is_fixed = sole(values).is_some()
            && samples[0]
                .context
                .now
                .duration_until(samples[samples.len() - 1].context.now)
                .as_secs()
                .abs()
                > 1;
        let timed = Vec::from_iter(
            values
                .iter()
                .copied()
                .zip(samples.iter().map(|sample| sample.context.now)),
        );
        Stamp::learn(&timed).filter(|_| !is_fixed).map(Fill::Now)
    }

    fn text(
        &self,
        hints: &Hints,
        samples: &[Sample<'_>],
        values: &[&Json],
        sources: &[Source],
        is_constant: bool,
    ) -> Option<Fill> {
        let is_paging = samples[0].context.page.is_some()
            && (hints.is_cursor() || hints.is_start() || hints.is_range());
        let sources = Vec::from_iter(
            sources
                .iter()
                .filter(|source| !is_constant || is_paging || self.is_naming(source))
                .cloned(),
        );
        let mut firsts = Vec::from_iter(
            (0..values.len()).filter(|&index| !values[..index].contains(&values[index])),
        );
        if is_constant && !is_paging && values.len() > 1 {
            firsts.push(values.len() - 1);
        }
        let firsts = spread(firsts, 8);
        let targets = Vec::from_iter(firsts.iter().map(|&index| values[index]));
        let pattern = Pattern::learn(&targets, &sources, &|source, index| {
            samples[firsts[index]].context.value(source)
        })?;
        let holds = samples.iter().zip(values).all(|(sample, value)| {
            pattern
                .fill(&|source| sample.context.value(source))
                .as_ref()
                == Some(value)
        });
        holds.then_some(Fill::Text(pattern))
    }

    /// A value that the application made up: a cursor, something random, or a count of its writes.
    fn made_up(
        &self,
        path: &Path,
        hints: &Hints,
        samples: &[Sample<'_>],
        values: &[&Json],
    ) -> Option<Fill> {
        if samples[0].context.page.is_some()
            && hints.is_cursor()
            && values[0].as_str().is_some_and(|text| text.len() > 3)
            && !hints.is_size()
        {
            return Some(Fill::Cursor(if path.is_repeated() || hints.is_start() {
                Which::Current
            } else {
                Which::Last
            }));
        }
        // One value may as well be a fixed one, unless it is named as those are that each request gets.
        let is_per_request = names::Words(&[
            "request",
            "trace",
            "correlation",
            "transaction",
            "event",
            "span",
        ])
        .are_in(path.last())
            || (samples[0].context.is_new
                && (names::is_identity(path.last())
                    || names::Words(&["token", "secret", "key"]).are_in(path.last())));
        if let Some(token_format) = TokenFormat::of(values)
            .filter(|_| values[0].as_str().is_some() && (values.len() > 1 || is_per_request))
        {
            return Some(Fill::Random(
                token_format,
                !DIGEST.are_in(path.last())
                    && (is_per_request || samples[0].context.store.notes.writes > 0),
            ));
        }
        let ahead = |(sample, value): (&Sample<'_>, &&Json)| {
            Some(value.to_integer()? - i64::from(sample.context.store.notes.writes))
        };
        let is_counter = names::is_identity(path.last())
            || names::Words(&[
                "revision",
                "index",
                "seq",
                "sequence",
                "version",
                "operation",
            ])
            .are_in(path.last());
        let more = sole(samples.iter().zip(values).map(ahead))
            .flatten()
            .filter(|_| {
                is_counter
                    && (distinct(values).len() > 1
                        || (values.len() == 1 && samples[0].context.store.notes.writes > 0))
            })?;
        Some(Fill::Value(
            Source::Figure(Figure::Writes, more),
            if values[0].as_str().is_some() {
                Cast::Text
            } else {
                Cast::Same
            },
        ))
    }

    /// The start of a link.
    pub(super) fn base(&self, samples: &[Sample<'_>]) -> Option<Node> {
        let values: Vec<&Json> = samples
            .iter()
            .map(|sample| sample.value.as_ref())
            .collect::<Option<_>>()?;
        let slots = self
            .operation
            .slots
            .iter()
            .map(|(_, argument)| Source::Argument(argument.clone()));
        let sources = Vec::from_iter([Source::RequestPath].into_iter().chain(slots));
        let pattern = Pattern::learn(&values, &sources, &|source, index| {
            samples[index].context.value(source)
        });
        pattern
            .map(|pattern| Node::Fill(Fill::Text(pattern), Vec::new()))
            .or_else(|| sole(values).cloned().map(Node::Constant))
    }

    /// Splits the samples by a condition that tells those of one class from the others.
    fn choice(
        &self,
        path: &Path,
        samples: &[Sample<'_>],
        class: &dyn Fn(&Sample<'_>) -> Option<Json>,
    ) -> Option<Node> {
        let classes = Vec::from_iter(samples.iter().map(class));
        let mut kinds = distinct(&classes);
        // The condition is better said of a value than of its absence.
        kinds.sort_by_key(|kind| {
            kind.as_ref()
                .is_none_or(|kind| kind.as_str() == Some("null"))
        });
        if kinds.len() < 2 {
            return None;
        }
        for tier in self.conditions(path, samples) {
            for kind in &kinds {
                let tells = |condition: &&Condition| {
                    samples
                        .iter()
                        .zip(&classes)
                        .all(|(sample, class)| sample.context.holds(condition) == (class == *kind))
                };
                let mut fitting = tier.iter().filter(tells).cloned();
                let Some(condition) = fitting.next() else {
                    continue;
                };
                let (then, otherwise): (Vec<_>, Vec<_>) = samples
                    .iter()
                    .cloned()
                    .partition(|sample| sample.context.holds(&condition));
                let (then, otherwise) = (self.learn(path, &then), self.learn(path, &otherwise));
                return Some(Node::Choice(
                    Choice {
                        condition,
                        rivals: fitting.take(6).collect(),
                        then,
                        otherwise,
                    }
                    .into(),
                ));
            }
        }
        None
    }

    /// An application that counts all that match knows whether another page follows, and need not go by a full one.
    fn named_conditions(&self, hints: &Hints) -> Vec<Condition> {
        hints
            .conditions()
            .into_iter()
            .filter(|condition| *condition != Condition::IsFull || !self.habits.states_total)
            .collect()
    }

    /// The conditions that may decide what a place holds, in tiers of falling likelihood.
    fn conditions(&self, path: &Path, samples: &[Sample<'_>]) -> Vec<Vec<Condition>> {
        let named = self.named_conditions(&Hints::of(path));
        let sent = distinct(
            samples
                .iter()
                .flat_map(|sample| leaves(&sample.context.call.arguments))
                .filter(|(argument, _)| argument.0.len() > 1 && argument.first() != PATH),
        );
        let (mut alike, mut headers, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for (argument, value) in sent.into_iter().take(MOST_SOURCES * 2) {
            let is_usual = value
                .as_str()
                .is_some_and(|text| text == "application/json" || text.contains("*/*"));
            let is_switch = value.is_scalar()
                && value.to_integer().is_none_or(|number| number < 2)
                && !is_usual;
            let conditions = is_switch.then(|| Condition::Is(argument.clone(), value.clone()));
            let is_alike = path.0.iter().skip(1).any(|step| {
                names::likeness(step, &argument.dotted()) > Likeness::None
                    || step.starts_with(argument.last())
                    || names::likeness(step, &value.to_text().unwrap_or_default()) > Likeness::None
            });
            let is_flag = matches!(value.to_text().as_deref(), Some("true" | "false"));
            match () {
                () if argument.first() == HEADER => headers.extend(conditions),
                () if is_alike && is_flag => alike.extend(conditions),
                () if is_alike => {
                    alike.extend([Condition::Sent(argument)].into_iter().chain(conditions))
                }
                () => others.extend([Condition::Sent(argument)].into_iter().chain(conditions)),
            }
        }
        let of_page = vec![
            Condition::IsEmpty,
            Condition::IsNew,
            Condition::HasNext,
            Condition::HasPrevious,
            Condition::IsPartial,
            Condition::IsFull,
            Condition::IsSecond,
        ];
        let first_alike = Vec::from_iter(distinct(alike));
        let mut tiers = vec![
            named.clone(),
            first_alike,
            distinct(headers),
            vec![
                Condition::IsEmpty,
                Condition::IsLimited,
                Condition::WasDeleted,
            ],
            of_page.clone(),
        ];
        if samples.iter().all(|sample| !sample.is_foreign) {
            let others = distinct(others);
            let unsent = Vec::from_iter(others.iter().filter(|condition| matches!(condition, Condition::Sent(argument) if Hints::of(argument).is_size())).cloned().map(Condition::not));
            let arguments = || tiers[1].iter().chain(&tiers[2]).chain(&others);
            let page_parts = if named.is_empty() { &of_page } else { &named };
            let both = Vec::from_iter(arguments().flat_map(|argument| {
                page_parts
                    .iter()
                    .map(|part| Condition::Both(argument.clone().into(), part.clone().into()))
            }));
            // A server may page by itself only where the caller sets no limit.
            let unasked = Vec::from_iter(
                unsent
                    .into_iter()
                    .map(|unsent| Condition::Both(unsent.into(), Condition::HasNext.into())),
            );
            tiers.extend([unasked, others.clone(), both]);
        }
        tiers
    }
}

/// Where an argument and the field that it went to both fit, they always will.
fn without_rivals_if(is_so: bool) -> impl Fn(Node) -> Node {
    move |node| match node {
        Node::Fill(fill, _) if is_so => Node::Fill(fill, Vec::new()),
        other => other,
    }
}
