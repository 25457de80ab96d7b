//! Finds the template that gives the recorded answers.
//!
//! The values that the answers have at one place go in, each with the context of its call. A [`Node`] that gives them
//! comes out. Learning never fails: a place that no rule explains becomes a guess.

mod array;
mod choice;
mod sample;
mod scalar;
mod sources;

pub use sample::Sample;
use sample::recorded_values;

use super::context::{Condition, Source, Which};
use super::hints::{Direction, Hints};
use super::{Cast, Fill, Node, link, reply};
use crate::field::Field;
use crate::prelude::*;
use crate::schema::Schema;
use crate::schema::view::ViewId;
use crate::store::{KindId, UNSHOWN};
use crate::values::leaves;
use crate::values::pattern::Pattern;
use crate::visit::Operation;

/// An object with more members than this is not learned member by member.
const MOST_MEMBERS: usize = 80;
/// How many recorded calls a guess keeps to choose from.
const MOST_GUESSES: usize = 40;
/// How many calls are searched for an argument that their answers repeat.
const ECHO_SAMPLES: usize = 4;

/// What is known of how a list pages.
#[derive(Clone, Copy, Default)]
pub struct Habits {
    /// Whether its cursors point at entities, and not at offsets.
    pub has_keyed_cursors: bool,
    /// Whether its answers say how many match.
    pub states_total: bool,
}

/// What is known of an operation before its template is learned.
pub struct Learner<'l> {
    pub schema: &'l Schema,
    pub operation: &'l Operation,
    /// The kind of the entities that the calls are about, if there are any.
    pub kind: Option<KindId>,
    /// The places in the body at which those are shown.
    pub subject_paths: &'l [Path],
    /// The places in the body at which other entities are shown.
    pub side_entities: &'l [(Path, KindId, ViewId)],
    pub habits: Habits,
    /// Whether the application's links back to a first page leave the page out.
    pub omits_first_page: bool,
}

impl Learner<'_> {
    /// The template for the place `path`. Samples of other operations are set aside where no rule fits with them.
    pub fn learn(&self, path: &Path, samples: &[Sample<'_>]) -> Node {
        if let Some(node) = self.explain(path, samples) {
            return node;
        }
        let native: Vec<Sample<'_>> = samples
            .iter()
            .filter(|sample| !sample.is_foreign)
            .cloned()
            .collect();
        if native.len() < samples.len() && !native.is_empty() {
            return self.learn(path, &native);
        }
        if let Some(likely) = self.explain_most(path, samples) {
            return likely;
        }
        let recorded = samples
            .iter()
            .map(|sample| (sample.context.call.arguments.clone(), sample.value.clone()))
            .collect();
        Node::Guess(spread(recorded, MOST_GUESSES))
    }

    /// A source that gives a scalar in most samples, and with several values.
    ///
    /// A cursor may be the last identity of the page, and only end in that where the list is sorted by something else.
    fn explain_most(&self, path: &Path, samples: &[Sample<'_>]) -> Option<Node> {
        let first = samples.first()?.value.as_ref()?;
        if !first.is_scalar() {
            return None;
        }
        let cast = Cast::to_type_of(first);
        for source in self.sources(path, &Hints::of(path), &samples[0].context) {
            let (explained, others): (Vec<_>, Vec<_>) = samples
                .iter()
                .partition(|sample| sample.is_given_by(&source, cast));
            let is_most = explained.len() > others.len()
                || others.iter().all(|sample| sample.ends_in(&source));
            if is_most && distinct(explained.iter().map(|sample| &sample.value)).len() > 1 {
                let likely = Node::fill(Fill::Value(source, cast));
                return Some(Node::Likely(likely.into()));
            }
        }
        None
    }

    /// A rule that fits every sample.
    fn explain(&self, path: &Path, samples: &[Sample<'_>]) -> Option<Node> {
        if !samples.is_empty() && samples.iter().all(|sample| sample.value.is_none()) {
            return Some(Node::Absent);
        }
        let Some(values) = recorded_values(samples) else {
            return self.choice_by_type(path, samples);
        };
        let shared_type = sole(values.iter().map(|value| value.type_name()));

        let in_body = reply::in_body(path);
        let is_subject = path.first() == reply::BODY && self.subject_paths.contains(&in_body);
        let is_document = self
            .kind
            .is_some_and(|kind| self.schema.kinds[kind].is_document());
        if is_subject && (is_document || shared_type == Some("object")) {
            return Some(Node::Subject(in_body));
        }

        match shared_type {
            Some("object") => self
                .echo(path, samples, &values)
                .or_else(|| self.object(path, samples)),
            Some("array") => self.array(path, samples, &values),
            Some(_) => self.scalar(path, samples, &values),
            None => self
                .echo(path, samples, &values)
                .or_else(|| self.choice_by_type(path, samples)),
        }
    }

    fn object(&self, path: &Path, samples: &[Sample<'_>]) -> Option<Node> {
        let names: Set<&Name> = samples
            .iter()
            .filter_map(|sample| sample.value.as_ref())
            .flat_map(Json::members)
            .map(|(name, _)| name)
            .collect();
        if names.len() > MOST_MEMBERS {
            let value = sole(samples.iter().map(|sample| &sample.value))?;
            return value.clone().map(Node::Constant);
        }
        let mut members = Map::default();
        for name in names {
            let member_samples: Vec<Sample<'_>> = samples
                .iter()
                .filter_map(|sample| sample.member(name))
                .collect();
            let member = self.learn(&path.then(name.clone()), &member_samples);
            members.insert(name.clone(), member);
        }
        allow_for_unseen_pages(&mut members, samples);
        Some(Node::Object(members))
    }

    /// A value that repeats a whole argument, or a field that is stored beside the entity.
    fn echo(&self, path: &Path, samples: &[Sample<'_>], values: &[&Json]) -> Option<Node> {
        if values.iter().all(|value| value.is_blank()) {
            return None;
        }
        let arguments = samples
            .iter()
            .take(ECHO_SAMPLES)
            .flat_map(|sample| leaves(&sample.context.call.arguments))
            .flat_map(|(argument, _)| [argument.parent(), argument])
            .filter(|argument| argument.0.len() > 1);
        let mut sources = distinct(arguments.map(Source::Argument));
        if self.kind.is_some() {
            let beside = Path::new([UNSHOWN, "beside", path.last()]);
            sources.extend([
                Source::Field(Which::Current, Field::at(&beside)),
                Source::Former,
            ]);
        }
        let fits = |source: &Source| {
            samples
                .iter()
                .zip(values)
                .all(|(sample, value)| sample.context.value(source).unwrap_or_default() == **value)
        };
        let source = sources.into_iter().find(fits)?;
        Some(Node::fill(Fill::Value(source, Cast::Same)))
    }

    /// The part of a link before its query: made from the request's path or its slots, or else fixed.
    pub(super) fn link_base(&self, samples: &[Sample<'_>]) -> Option<Node> {
        let values = recorded_values(samples)?;
        let mut sources = vec![Source::RequestPath];
        for (_, argument) in &self.operation.slots {
            sources.push(Source::Argument(argument.clone()));
        }
        let value = |source: &Source, index: usize| samples[index].context.value(source);
        match Pattern::learn(&values, &sources, &value) {
            Some(pattern) => Some(Node::fill(Fill::Text(pattern))),
            None => constant(&values),
        }
    }
}

/// A constant, if all the values are the same.
fn constant(values: &[&Json]) -> Option<Node> {
    let value = sole(values.iter().copied())?;
    Some(Node::Constant(value.clone()))
}

/// Completes members such as `next` and `previous` where no last page was recorded, or only first pages.
fn allow_for_unseen_pages(members: &mut Map<Name, Node>, samples: &[Sample<'_>]) {
    let mut contexts = samples.iter().map(|sample| &sample.context);
    let always_has_next = contexts
        .clone()
        .all(|context| context.holds(&Condition::HasNext));
    let is_always_first =
        contexts.all(|context| context.page.is_some() && !context.holds(&Condition::HasPrevious));
    if !always_has_next && !is_always_first {
        return;
    }
    let as_learned = members.clone();
    link::complete_directions(members);
    if always_has_next {
        return;
    }
    // A last page was recorded, so what was learned of `next` already covers it.
    for (name, member) in as_learned {
        if Hints::of(&Path::member(&name)).direction == Some(Direction::Next) {
            members.insert(name, member);
        }
    }
}
