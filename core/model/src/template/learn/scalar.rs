//! Finds the template for a place at which every sample has a scalar of the same type.

use afterwire_api::conventions::PATH;

use super::sources::{identifies_entity, is_namesake};
use super::{Learner, Sample, constant};
use crate::names::{self, Words};
use crate::prelude::*;
use crate::template::context::{Condition, Context, Figure, Source, Which};
use crate::template::hints::{Direction, Hints};
use crate::template::link::Link;
use crate::template::{Cast, Choice, Fill, Node, reply};
use crate::values::clock::{Clock, Format, Stamp};
use crate::values::is_distinctive;
use crate::values::pattern::Pattern;
use crate::values::token_format::{DIGEST, TokenFormat};
use crate::visit::verbs::Verb;

/// How many other sources that fit as well are kept.
const MOST_RIVALS: usize = 4;
/// From how many samples a text pattern is learned. All of them must fit it.
const PATTERN_SAMPLES: usize = 8;
/// A duration such as `took: 0` may be the same by chance in fewer samples than this.
const SAMPLES_FOR_FIXED_TIMING: usize = 8;
/// A place with more values than this is not explained by a condition for each.
const MOST_ALTERNATIVES: usize = 3;
/// A smaller number may equal the total by chance.
const LEAST_TELLING_TOTAL: i64 = 3;
/// A shorter text is not taken for an opaque cursor.
const SHORTEST_CURSOR: usize = 4;

/// In the names of values that each request gets anew.
const PER_REQUEST: Words = Words(&[
    "request",
    "trace",
    "correlation",
    "transaction",
    "event",
    "span",
]);
/// In the names of values that each new entity gets anew.
const CREDENTIAL: Words = Words(&["token", "secret", "key"]);
/// In the names of numbers that go up with each write.
const COUNTER: Words = Words(&[
    "revision",
    "index",
    "seq",
    "sequence",
    "version",
    "operation",
]);

impl Learner<'_> {
    /// `values` are those of the samples, of which there is at least one.
    pub(super) fn scalar(
        &self,
        path: &Path,
        samples: &[Sample<'_>],
        values: &[&Json],
    ) -> Option<Node> {
        let place = ScalarPlace {
            learner: self,
            path,
            hints: Hints::of(path),
            samples,
            values,
            is_constant: sole(values).is_some(),
            is_listing: samples.iter().all(|sample| sample.context.page.is_some()),
        };
        place.explain()
    }
}

/// One place, and the scalars that were recorded at it.
struct ScalarPlace<'p> {
    learner: &'p Learner<'p>,
    path: &'p Path,
    hints: Hints,
    samples: &'p [Sample<'p>],
    values: &'p [&'p Json],
    /// Whether all the values are the same.
    is_constant: bool,
    /// Whether every sample is of a page of a list.
    is_listing: bool,
}

impl ScalarPlace<'_> {
    /// The first rule that fits, from the most trusted to the least.
    fn explain(&self) -> Option<Node> {
        let Self {
            learner,
            path,
            samples,
            ..
        } = *self;
        if let Some(flag) = self.paging_flag() {
            return Some(flag);
        }
        if self.is_never_computed() {
            return constant(self.values).or_else(|| learner.choice_by_value(path, samples));
        }
        if let Some(link) = Link::learn(learner, path, samples) {
            return Some(Node::Link(link.into()));
        }
        let sources = learner.sources(path, &self.hints, self.first_context());
        let mut named = learner.named_sources(path, &self.hints, &sources, self.is_listing);
        named.extend(self.scanned());
        self.first_fitting(named)
            .or_else(|| self.time_of_call().map(Node::fill))
            .or_else(|| self.respelled_time(&sources).map(Node::fill))
            .or_else(|| self.first_fitting(self.telling_sources(&sources)))
            .or_else(|| self.text_pattern(&sources).map(Node::fill))
            .or_else(|| self.usual_source())
            .or_else(|| self.made_up().map(Node::fill))
            .or_else(|| self.trusted_constant())
            .or_else(|| self.text_or_blank())
            .or_else(|| self.one_of_few())
    }

    fn first_context(&self) -> &Context<'_> {
        &self.samples[0].context
    }

    fn is_text(&self) -> bool {
        self.values[0].as_str().is_some()
    }

    /// A null, the status and the content type can only be fixed, or chosen by a condition.
    fn is_never_computed(&self) -> bool {
        let is_status = self.path.0.len() == 1 && self.path.first() == reply::STATUS;
        self.values[0].is_null() || is_status || self.path.last() == "content-type"
    }

    /// A flag such as `has_more`, even if it never was true.
    fn paging_flag(&self) -> Option<Node> {
        if self.values[0].as_bool().is_none() || !self.is_listing {
            return None;
        }
        let mut conditions = self.learner.named_conditions(&self.hints);
        // `is_last` is true where a link named `last` would be left out.
        if matches!(
            self.hints.direction,
            Some(Direction::First | Direction::Last)
        ) {
            conditions.extend(self.hints.conditions().into_iter().map(Condition::not));
        }
        let mut fitting = conditions.into_iter().filter(|condition| {
            self.samples
                .iter()
                .all(|sample| sample.value == Some(sample.context.holds(condition).into()))
        });
        let choice = Choice {
            condition: fitting.next()?,
            rivals: fitting.collect(),
            then: Node::Constant(true.into()),
            otherwise: Node::Constant(false.into()),
        };
        Some(Node::Choice(choice.into()))
    }

    /// The first of the sources that gives every value.
    fn first_fitting(&self, sources: Vec<Source>) -> Option<Node> {
        let cast = Cast::to_type_of(self.values[0]);
        let mut fills = sources
            .into_iter()
            .filter(|source| {
                self.samples
                    .iter()
                    .all(|sample| sample.is_given_by(source, cast))
            })
            .map(|source| Fill::Value(source, cast));
        let fill = fills.next()?;
        // Only lists have rivals. Elsewhere an argument and the field that it went to both fit, and always will.
        if !self.is_listing {
            return Some(Node::fill(fill));
        }
        // A total that ignores the filter says so in its name.
        let is_total = matches!(fill, Fill::Value(Source::Figure(Figure::Total, _), _));
        let rivals = fills.filter(|rival| {
            !is_total || !matches!(rival, Fill::Value(Source::Figure(Figure::All, _), _))
        });
        Some(Node::Fill(fill, rivals.take(MOST_RIVALS).collect()))
    }

    /// The sources that would not fit by chance. For a value that never changes, those are few.
    fn telling_sources(&self, sources: &[Source]) -> Vec<Source> {
        let is_telling = |source: &&Source| {
            !self.is_constant
                || self.is_namesake_slot(source)
                || self.is_large_total(source)
                || (is_distinctive(self.values[0]) && identifies_entity(source))
        };
        sources.iter().filter(is_telling).cloned().collect()
    }

    /// As for `layer: 4` in the answer to `PUT /annotation_layers/4`.
    fn is_namesake_slot(&self, source: &Source) -> bool {
        let Source::Argument(argument) = source else {
            return false;
        };
        argument.first() == PATH
            && argument
                .last()
                .ends_with(&names::noun(self.path.last_name()))
    }

    fn is_large_total(&self, source: &Source) -> bool {
        matches!(source, Source::Figure(Figure::Total | Figure::All, 0))
            && self.values[0]
                .as_i64()
                .is_some_and(|count| count >= LEAST_TELLING_TOTAL)
    }

    /// A time that follows the clock. One that stayed the same for more than a second does not.
    fn time_of_call(&self) -> Option<Fill> {
        let start = self.first_context().now;
        let end = self.samples.last()?.context.now;
        if self.is_constant && start.duration_until(end).as_secs().abs() > 1 {
            return None;
        }
        let times = self.samples.iter().map(|sample| sample.context.now);
        let examples: Vec<_> = self.values.iter().copied().zip(times).collect();
        Stamp::learn(&examples).map(Fill::Now)
    }

    /// How many entities a list looked at, if the name says so. The greatest value shows how many were never seen.
    fn scanned(&self) -> Option<Source> {
        if !self.is_listing || !self.hints.is_unfiltered() {
            return None;
        }
        let unseen = self
            .samples
            .iter()
            .zip(self.values)
            .filter_map(|(sample, value)| {
                let context = &sample.context;
                usize::try_from(value.to_integer()?)
                    .ok()?
                    .checked_sub(context.store.entities(context.kind).len())
            });
        Some(Source::Figure(
            Figure::Scanned(unseen.max().unwrap_or(0)),
            0,
        ))
    }

    /// A time that a source of the same name has in another format.
    fn respelled_time(&self, sources: &[Source]) -> Option<Fill> {
        let format = Format::of(self.values.iter().copied())?;
        let gives_all = |source: &&Source| {
            self.samples.iter().all(|sample| {
                let clock = sample.context.value(source).as_ref().and_then(Clock::of);
                clock.map(|clock| format.spell(clock.time)) == sample.value
            })
        };
        let mut namesakes = sources
            .iter()
            .filter(|source| is_namesake(source, self.path));
        Some(Fill::Time(namesakes.find(gives_all)?.clone(), format))
    }

    /// A text with the values of sources in it, such as `Book 7 was not found`.
    fn text_pattern(&self, sources: &[Source]) -> Option<Fill> {
        let Self {
            samples, values, ..
        } = *self;
        let has_paging_name =
            self.hints.is_cursor() || self.hints.is_start() || self.hints.is_range();
        let is_paging = self.first_context().page.is_some() && has_paging_name;
        // A text that never changes may contain any value by chance, so only an entity's name is looked for.
        let may_be_fixed = self.is_constant && !is_paging;
        let sources: Vec<Source> = sources
            .iter()
            .filter(|source| !may_be_fixed || identifies_entity(source))
            .cloned()
            .collect();

        // The first sample with each value.
        let mut examples: Vec<usize> = (0..values.len())
            .filter(|&index| !values[..index].contains(&values[index]))
            .collect();
        if may_be_fixed && values.len() > 1 {
            examples.push(values.len() - 1);
        }
        let examples = spread(examples, PATTERN_SAMPLES);
        let targets: Vec<&Json> = examples.iter().map(|&index| values[index]).collect();
        let pattern = Pattern::learn(&targets, &sources, &|source, example| {
            samples[examples[example]].context.value(source)
        })?;

        let fits_all = samples
            .iter()
            .all(|sample| pattern.fill(&|source| sample.context.value(source)) == sample.value);
        fits_all.then_some(Fill::Text(pattern))
    }

    fn usual_source(&self) -> Option<Node> {
        if self.is_constant {
            return None;
        }
        self.learner.explain_most(self.path, self.samples)
    }

    /// A value that the application made up.
    fn made_up(&self) -> Option<Fill> {
        self.opaque_cursor()
            .or_else(|| self.random_token())
            .or_else(|| self.write_counter())
    }

    fn opaque_cursor(&self) -> Option<Fill> {
        let has_cursor_name = self.hints.is_cursor() && !self.hints.is_size();
        let is_long_enough = self.values[0].as_str()?.len() >= SHORTEST_CURSOR;
        if self.first_context().page.is_none() || !has_cursor_name || !is_long_enough {
            return None;
        }
        if self.path.is_repeated() || self.hints.is_start() {
            Some(Fill::Cursor(Which::Current))
        } else {
            Some(Fill::Cursor(Which::Last))
        }
    }

    fn random_token(&self) -> Option<Fill> {
        let name = self.path.last();
        let context = self.first_context();
        let is_of_new_entity =
            context.is_new && (names::is_identity(name) || CREDENTIAL.are_in(name));
        let is_per_request = PER_REQUEST.are_in(name) || is_of_new_entity;
        // A single value may as well be fixed, unless its name says that each request gets a new one.
        let may_vary = self.values.len() > 1 || is_per_request;
        if !self.is_text() || !may_vary {
            return None;
        }
        let format = TokenFormat::of(self.values)?;
        // The `id` of an error names the incident, and no entity.
        let is_of_error =
            context.asked.is_some() && context.rows.is_empty() && names::IDENTITY.spell(name);
        let is_truly_random = !DIGEST.are_in(name)
            && (is_per_request || is_of_error || context.store.notes.writes > 0);
        Some(Fill::Random(format, is_truly_random))
    }

    /// A number such as `revision` that is always the same amount ahead of the count of writes.
    fn write_counter(&self) -> Option<Fill> {
        let name = self.path.last();
        let has_counter_name = names::is_identity(name) || COUNTER.are_in(name);
        let is_single_after_write =
            self.values.len() == 1 && self.first_context().store.notes.writes > 0;
        let may_count = !self.is_constant || is_single_after_write;
        if !has_counter_name || !may_count {
            return None;
        }
        let leads = self.samples.iter().zip(self.values).map(|(sample, value)| {
            let writes = i64::from(sample.context.store.notes.writes);
            Some(value.to_integer()? - writes)
        });
        let lead = sole(leads).flatten()?;
        let cast = if self.is_text() {
            Cast::Text
        } else {
            Cast::Same
        };
        Some(Fill::Value(Source::Figure(Figure::Writes, lead), cast))
    }

    /// A value that never changed, unless it is of a sort that would: the time of a write, or a duration.
    fn trusted_constant(&self) -> Option<Node> {
        let value = self.values[0];
        let is_time_of_write =
            self.learner.operation.verb != Verb::Read && Clock::of(value).is_some();
        // A fraction does not come twice by chance.
        let is_repeated_fraction =
            self.samples.len() > 1 && value.as_f64().is_some_and(|number| number % 1.0 != 0.0);
        let is_duration =
            self.hints.is_timing() && value.as_f64().is_some() && !is_repeated_fraction;
        if is_time_of_write || (is_duration && self.samples.len() < SAMPLES_FOR_FIXED_TIMING) {
            return None;
        }
        constant(self.values)
    }

    /// A text that is empty under some condition, as a cursor may be on the last page.
    fn text_or_blank(&self) -> Option<Node> {
        if !self.is_text() {
            return None;
        }
        self.learner.choice_by_blankness(self.path, self.samples)
    }

    fn one_of_few(&self) -> Option<Node> {
        if self.hints.is_timing() || distinct(self.values).len() > MOST_ALTERNATIVES {
            return None;
        }
        self.learner.choice_by_value(self.path, self.samples)
    }
}
